"""All that people entered, in a form that belongs to no one library."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotate.tables import read_text
from indexer.catalog.concept_file import CONCEPT_LIST
from indexer.catalog.corrections import Corrections, StoredVerdict
from indexer.catalog.database import Catalog
from indexer.catalog.details import Details
from indexer.catalog.files import Files
from indexer.catalog.identities import Identities, Identity
from indexer.catalog.models import Models
from indexer.catalog.people import Naming, People
from indexer.catalog.saved_searches import SavedSearch, SavedSearches
from indexer.catalog.stacks import StackChoice, Stacks
from indexer.catalog.tag_edits import Rename
from indexer.metadata import Detail, Metadata


@dataclass(frozen=True)
class PhotoEntry:
    identity: Identity | None
    paths: tuple[str, ...]
    verdicts: tuple[StoredVerdict, ...]
    hidden: bool = False
    last_path: str | None = None
    """Of a photo that has no file now. Another photo may lie there, so it is never matched."""
    miniature: bytes = b""
    """By which the picture is recognised after its file has been edited."""
    details: Mapping[Detail, Metadata] = field(default_factory=dict)
    namings: tuple[Naming, ...] = ()
    stack_choice: StackChoice | None = None

    @property
    def label(self) -> str:
        return self.paths[0] if self.paths else self.last_path or "A photo without a path"


@dataclass
class Entries:
    photos: list[PhotoEntry] = field(default_factory=list)
    renames: list[Rename] = field(default_factory=list)
    hidden_tags: list[str] = field(default_factory=list)
    taught: list[str] = field(default_factory=list)
    """A taught tag's examples are among the photos' verdicts."""
    concept_list: str | None = None
    saved_searches: list[SavedSearch] = field(default_factory=list)
    shown_names: bool = False
    """A table has the names that people see. An export has the stored ones, and the renames."""


def gather(
    catalog: Catalog, corrections: Corrections, models: Models, only: Sequence[int] | None = None
) -> Entries:
    """From one state of the library, with the photos whose files have vanished.

    With `only`, it is those photos' entries, and the renames that their tags need.
    """
    with catalog.snapshot():
        edits, verdicts = corrections.edits(), corrections.stored_verdicts()
        paths = defaultdict(list)
        for path, photo_id in Files(catalog).paths():
            paths[photo_id].append(path)
        known = Identities(catalog).with_entries()
        if only is not None:
            wanted = set(only)
            known = [photo for photo in known if photo.id in wanted]
        ids = [photo.id for photo in known]
        miniatures = Identities(catalog).miniatures(ids)
        details, namings = Details(catalog).stored(ids), People(catalog).stored(ids)
        stack_choices = Stacks(catalog).choices(ids)
        photos = [
            PhotoEntry(
                photo.identity,
                tuple(paths[photo.id]),
                tuple(verdicts.get(photo.id, ())),
                photo.hidden,
                photo.last_path,
                miniatures[photo.id].data if photo.id in miniatures else b"",
                details.get(photo.id, {}),
                tuple(namings.get(photo.id, ())),
                stack_choices.get(photo.id),
            )
            for photo in known
        ]
        if only is not None:
            return Entries(photos, list(edits.renames.values()))
        searches = SavedSearches(catalog).list()
        taught = [model.name for model in models.stored() if model.origin == "taught"]
    own_list = catalog.path.parent / CONCEPT_LIST
    concept_list = read_text(own_list) if own_list.exists() else None
    return Entries(photos, list(edits.renames.values()), list(edits.hidden), taught, concept_list, searches)
