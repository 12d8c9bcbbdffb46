"""All that people entered, in a form that belongs to no one library."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from annotate.arrays import Array, unpack
from annotate.tables import read_text
from annotate.wording import name_key

if TYPE_CHECKING:
    from indexer.library import Library

CONCEPT_LIST = "concepts.csv"


@dataclass(frozen=True)
class TagEntry:
    """A person's word on one tag of one photo."""

    name: str
    confirmed: bool
    mask: Array | None = None


@dataclass(frozen=True)
class Identity:
    """Enough to keep a photo's place in a library that its file has yet to reach."""

    content: bytes
    size: int
    width: int
    height: int


@dataclass(frozen=True)
class PhotoEntry:
    identity: Identity | None
    paths: tuple[str, ...]
    said: tuple[TagEntry, ...]
    hidden: bool = False
    last_path: str | None = None
    """Of a photo that has no file now. Another photo may lie there, so it is never matched."""

    @property
    def label(self) -> str:
        return self.paths[0] if self.paths else self.last_path or "A photo without a path"


@dataclass
class Entries:
    photos: list[PhotoEntry] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    hidden_tags: list[str] = field(default_factory=list)
    taught: list[str] = field(default_factory=list)
    """A taught concept's examples are among what was said of the photos."""
    concept_list: str | None = None


def gather(library: "Library") -> Entries:
    """From one state of the library, with the photos whose files have vanished."""
    catalog = library.catalog
    with catalog.snapshot():
        edits, roots = library.corrections.edits(), library.folders.roots()
        said: dict[int, dict[str, TagEntry]] = defaultdict(dict)
        for photo_id, name, verdict, mask in catalog.read(
            "SELECT photo_id, name, verdict, mask FROM corrections ORDER BY id"
        ):
            # Where a merge has left two words on one tag, the later counts.
            word = TagEntry(name, bool(verdict), unpack(mask)[0] if mask else None)
            said[photo_id][name_key(edits.shown(name))] = word
        paths = defaultdict(list)
        for photo_id, folder_id, path in catalog.read("SELECT photo_id, folder_id, path FROM files"):
            paths[photo_id].append((folder_id, os.fsdecode(path)))
        rows = catalog.read(
            "SELECT id, hidden, last_path, content, size, width, height FROM photos"
            " WHERE hidden OR id IN (SELECT photo_id FROM corrections) ORDER BY id"
        )
        taught = [model.name for model in library.models.list() if model.origin == "taught"]
    photos = [
        PhotoEntry(
            Identity(*identity),
            tuple(str(roots[folder_id] / path) for folder_id, path in paths[photo_id]),
            tuple(said[photo_id].values()),
            bool(hidden),
            last_path and os.fsdecode(last_path),
        )
        for photo_id, hidden, last_path, *identity in rows
    ]
    own_list = library.path / CONCEPT_LIST
    concept_list = read_text(own_list) if own_list.exists() else None
    return Entries(photos, edits.renamed, list(edits.hidden), taught, concept_list)
