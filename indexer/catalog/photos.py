"""Photos as callers see them: files, metadata, and tags after people's corrections."""

import calendar
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

from annotate.arrays import Array, unpack
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.showing import as_hint
from annotate.errors import NotFoundError
from annotate.regions.maps import box_of
from annotate.tag import SHOWN_SCORE, Tag
from annotate.wording import forms, name_key
from indexer.catalog.database import AMONG, Catalog, among
from indexer.catalog.folders import Folders
from indexer.catalog.masks import regions_under
from indexer.catalog.settling import Settling
from indexer.catalog.stacks import Stacks
from indexer.catalog.store import FeatureStore
from indexer.catalog.stored_tags import decode_tags, one_for_each_name
from indexer.catalog.tag_edits import TagEdits
from indexer.metadata import Metadata, seconds_of
from indexer.paths import typed_path
from indexer.records import MAX_LIMIT, Line, Photo

_SCORE = attrgetter("score")


class Photos:
    def __init__(
        self,
        catalog: Catalog,
        folders: Folders,
        store: FeatureStore,
        concept_list: Callable[[], ConceptList],
        line_readers: Mapping[str, Callable[[bytes], Sequence[Line]]],
    ) -> None:
        """`line_readers` has, for each analyser that finds words, how to read them from its records."""
        self._catalog, self._folders, self._store = catalog, folders, store
        self._concept_list, self._line_readers = concept_list, line_readers

    def count(self) -> int:
        """The photos that have a file, hidden ones too."""
        sql = (
            "SELECT (SELECT count(*) FROM photos) - (SELECT count(*) FROM photos WHERE vanished IS NOT NULL)"
        )
        return int(self._catalog.value(sql))

    def shuffled_ids(self) -> list[int]:
        """As `ids`, by content hash: as good as random, and the same in whatever order they were indexed."""
        sql = "SELECT id FROM photos WHERE vanished IS NULL AND NOT hidden ORDER BY content"
        return [photo_id for (photo_id,) in self._catalog.read(sql)]

    def contents(self, photo_ids: Iterable[int] | None = None) -> dict[int, bytes]:
        """The content hash of each of these photos that has a file; by default, of all."""
        sql = "SELECT id, content FROM photos WHERE vanished IS NULL"
        if photo_ids is None:
            return dict(self._catalog.read(sql))
        return dict(self._catalog.read(f"{sql} AND id {AMONG}", [among(photo_ids)]))

    def ids(self) -> list[int]:
        """Every photo that has a file and is not hidden."""
        sql = "SELECT id FROM photos WHERE vanished IS NULL AND NOT hidden ORDER BY id"
        return [photo_id for (photo_id,) in self._catalog.read(sql)]

    def hidden_ids(self) -> list[int]:
        sql = "SELECT id FROM photos WHERE hidden AND vanished IS NULL ORDER BY id DESC"
        return [photo_id for (photo_id,) in self._catalog.read(sql)]

    def get(self, photo_id: int) -> Photo:
        """A hidden photo too: the caller decides who may see it."""
        found = self.many([photo_id])
        if not found:
            raise NotFoundError(f"The library has no photo {photo_id}.")
        return found[0]

    def find(self, reference: str | int | Path) -> Photo:
        """By path, else by id."""
        if not isinstance(reference, int):
            given = typed_path(reference).absolute()
            for path in (given.parent.resolve() / given.name, *self._through_roots(given), given.resolve()):
                if (photo_id := self._id_at(path)) is not None:
                    return self.get(photo_id)
            if not (str(reference).isascii() and str(reference).isdigit() and len(str(reference)) < 19):
                raise NotFoundError(f"{reference} is not in the library. Index its folder first.")
        return self.get(int(str(reference)))

    @staticmethod
    def _through_roots(path: Path) -> Iterable[Path]:
        # A root is stored resolved, while a link below it is stored under its own name.
        return (parent.resolve() / path.relative_to(parent) for parent in path.parents)

    def _id_at(self, path: Path) -> int | None:
        """A Live Photo's clip stands for its still."""
        sql = " UNION ALL ".join(
            f"SELECT photo_id FROM {table} WHERE folder_id = ?1 AND path = ?2" for table in ("files", "clips")
        )
        for folder_id, root in self._folders.roots().items():
            if path.is_relative_to(root):
                relative = os.fsencode(path.relative_to(root).as_posix())
                if (photo_id := self._catalog.value(sql, [folder_id, relative])) is not None:
                    return int(photo_id)
        return None

    def with_text(self, photo_ids: Sequence[int]) -> Iterator[Photo]:
        """As `each`, less those in which no words were found."""
        found = [self._store.frames(name, photo_ids, read) for name, read in self._line_readers.items()]
        return self.each(
            [each for each in photo_ids if any(any(frames.get(each, {}).values()) for frames in found)]
        )

    def each(self, photo_ids: Sequence[int], at_once: int = MAX_LIMIT) -> Iterator[Photo]:
        """As `many`, for more photos than should be in memory together."""
        for start in range(0, len(photo_ids), at_once):
            yield from self.many(photo_ids[start : start + at_once])

    def many(self, photo_ids: Iterable[int], hints: bool = False) -> list[Photo]:
        """In the order given, less those that have no file. `hints` double the time, and few need them."""
        ids = [int(each) for each in photo_ids]
        wanted = among(ids)

        def by_photo(sql: str) -> dict[int, list[Any]]:
            grouped = defaultdict(list)
            for row in self._catalog.read(sql, [wanted]):
                grouped[row[0]].append(row[1:])
            return grouped

        with self._catalog.snapshot():
            roots = {key: (str(root / "_")[:-1], root.name) for key, root in self._folders.roots().items()}
            edits, library_id = TagEdits(self._catalog), self._catalog.library_id()
            rows = by_photo(
                "SELECT id, content, width, height, size, notes, hidden, kind, duration,"
                f" EXISTS (SELECT 1 FROM clips WHERE photo_id = id) FROM photos WHERE id {AMONG}"
            )
            files = by_photo(
                f"SELECT photo_id, folder_id, path, mtime_ns, metadata FROM files WHERE photo_id {AMONG}"
            )
            tags = by_photo(
                "SELECT photo_id, tags, model_id IN (SELECT id FROM models WHERE origin = 'learned')"
                f" FROM tags WHERE photo_id {AMONG}"
            )
            taught = {
                name_key(name)
                for (name,) in self._catalog.read("SELECT name FROM models WHERE origin = 'taught'")
            }
            corrections = by_photo(
                f"SELECT photo_id, name, verdict, mask FROM corrections WHERE photo_id {AMONG} ORDER BY id"
            )
            stack_places = Stacks(self._catalog).places(ids)
            settling = Settling(self._catalog, ids, library_id)
            lines = [self._store.frames(name, ids, read) for name, read in self._line_readers.items()]

        def photo(photo_id: int) -> Photo:
            content, width, height, size, notes, hidden, kind, duration, has_clip = rows[photo_id][0]
            paths, folders, times, texts = [], [], [], []
            for key, stored_path, mtime_ns, text in sorted(files[photo_id]):
                (prefix, root_name), path = roots[key], os.fsdecode(stored_path)
                paths.append(prefix + path.replace("/", os.sep))
                folders.append(f"{root_name}/{path}".rpartition("/")[0])
                times.append(mtime_ns)
                texts.append(text)
            settled = settling.of(photo_id, texts)
            metadata = settled.metadata
            said = [Tag(keyword, 1.0, "file") for keyword in metadata.keywords]
            said += metadata.tags_of_other_libraries(library_id)
            for text, is_learned in tags[photo_id]:
                stored = decode_tags(text, 0 if hints else SHOWN_SCORE)
                if is_learned and taught:
                    stored = [as_hint(tag) if name_key(tag.name) in taught else tag for tag in stored]
                said += stored
            kept, rejected = self._corrected(photo_id, said, corrections[photo_id], edits)
            if edits.hidden:
                shown = (each for each in metadata.keywords if not edits.is_hidden(edits.shown(each)))
                metadata = replace(metadata, keywords=tuple(shown))
                rejected = tuple(name for name in rejected if not edits.is_hidden(name))
            return Photo(
                id=photo_id,
                content=content.hex(),
                paths=tuple(paths),
                folders=tuple(folders),
                width=width,
                height=height,
                size=size,
                moment=_moment(metadata, min(times)),
                metadata=metadata,
                tags=tuple([tag for tag in kept if tag.score >= SHOWN_SCORE]),
                hints=tuple([tag for tag in kept if tag.score < SHOWN_SCORE]) if hints else (),
                rejected=rejected,
                notes=tuple(notes.splitlines()),
                hidden=bool(hidden),
                lines=tuple(
                    [line for found in lines if photo_id in found for line in _lines(found[photo_id])]
                ),
                kind=kind,
                duration=duration,
                live=bool(has_clip) or metadata.motion,
                corrected=settled.corrected,
                inferred=settled.inferred,
                named=settled.named,
                not_there=settled.not_there,
                stacking=stack_places.get(photo_id),
            )

        return [photo(photo_id) for photo_id in ids if photo_id in files]

    def _corrected(
        self, photo_id: int, said: Sequence[Tag], corrections: Sequence[Any], edits: TagEdits
    ) -> tuple[list[Tag], tuple[str, ...]]:
        """One tag for each name, surest first, and the rejected names."""
        ranked = sorted(said, key=_SCORE, reverse=True)
        if not corrections:
            return one_for_each_name(ranked, edits), ()
        verdicts = {name_key(edits.shown(name)): (name, verdict, mask) for name, verdict, mask in corrections}
        rejected = tuple(edits.shown(name) for name, verdict, _ in verdicts.values() if not verdict)
        vetoed = set(map(name_key, rejected))
        # To a model, "dogs" is the concept "dog". To people, "Andrea" and "Andreas" are two names.
        plurals = {form for key in vetoed if self._concept_list().named(key) for form in forms(key)}

        def stands(tag: Tag) -> bool:
            key = name_key(edits.shown(tag.name))
            return key not in vetoed and (key not in plurals or tag.source in ("user", "file"))

        confirmed = [
            self._user_tag(photo_id, name, mask) for name, verdict, mask in verdicts.values() if verdict
        ]
        return one_for_each_name(filter(stands, confirmed + ranked), edits), rejected

    def _user_tag(self, photo_id: int, name: str, packed_mask: bytes | None) -> Tag:
        if packed_mask is None:
            return Tag(name, 1.0, "user")
        (mask,) = unpack(packed_mask)
        description = self._store.descriptions([photo_id]).get(photo_id)
        return Tag(
            name,
            1.0,
            "user",
            box_of(mask),
            regions_under(description.region_map, mask) if description else (),
        )

    def region_map(self, photo_id: int) -> Array:
        """The map that `Tag.regions` refers to."""
        description = self._store.descriptions([photo_id]).get(photo_id)
        if description is None:
            raise NotFoundError(f"Photo {photo_id} has no regions yet. Update the library first.")
        return description.region_map


def _moment(metadata: Metadata, mtime_ns: int) -> int:
    if metadata.taken:
        return seconds_of(datetime.fromisoformat(metadata.taken))
    return calendar.timegm(time.localtime(max(mtime_ns, 0) // 10**9))


def _lines(frames: Mapping[float | None, Sequence[Line]]) -> Sequence[Line]:
    """Of a video, each line where it first shows."""
    if None in frames:
        return frames[None]
    firsts: dict[str, Line] = {}
    for at in sorted(second for second in frames if second is not None):
        firsts |= {line.text: replace(line, at=at) for line in frames[at] if line.text not in firsts}
    return list(firsts.values())
