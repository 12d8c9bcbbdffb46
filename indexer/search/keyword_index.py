"""The keyword index: immutable Whoosh segments that follow the catalog's change log.

A changed photo is written again in a later segment, which overrules the earlier ones. The list of segments is
a setting in the catalog, so it changes atomically. A search never waits for a job: it indexes the few changes
that are not in a segment yet for itself, in memory.
"""

import os
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.records import Progress, no_progress
from indexer.search.documents import Document, absent, document
from indexer.search.generation import Generation, current_documents

if TYPE_CHECKING:
    from indexer.library import Library
    from indexer.search.segment import Segment

LAYOUT = 1
"""Raise it when documents or segments change: the index is then built again."""
SEGMENT_SIZE = 16_384
"""The most that is written at once, which bounds memory and the pause that merging makes."""
MERGE_FACTOR = 8
SIZE_CLASSES = (1, 32, 256, 2048, 8192)
MOST_IN_MEMORY = 300
"""A search that finds more changes than this writes them out, rather than index them again and again."""


@dataclass(frozen=True)
class _Manifest:
    through: int = 0
    """The last change that the segments hold."""
    names: tuple[str, ...] = ()


class _DamagedError(Exception):
    pass


class KeywordIndex:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog
        self._folder = library.path / "keywords"
        self._loaded: dict[str, Segment] = {}
        self._latest: tuple[tuple[_Manifest, int], Generation] | None = None
        self._refreshing = threading.Lock()

    def current(self) -> Generation:
        """Holds every change that was committed before the call."""
        latest = self._latest
        if latest and latest[0] == self._state():
            return latest[1]
        with self._refreshing:
            while True:
                with suppress(_DamagedError), self._catalog.snapshot():
                    if generation := self._generation():
                        return generation
                self.sync()

    def _generation(self) -> Generation | None:
        state = self._state()
        if self._latest is None or self._latest[0] != state:
            manifest = state[0]
            pending = self._catalog.changed_since(manifest.through, MOST_IN_MEMORY + 1)[1]
            if len(pending) > MOST_IN_MEMORY:
                return None
            segments = self._segments(manifest)
            if pending:
                segments.append(self._segment_of(pending))
            self._latest = state, Generation(segments)
        return self._latest[1]

    def sync(self, progress: Progress = no_progress) -> None:
        """Write out the changes, and build the index again if it is damaged."""
        with self._lock():
            manifest = self._manifest()
            try:
                for name in manifest.names:
                    if name not in self._loaded or not (self._folder / name).exists():
                        self._read(name)
            except _DamagedError:
                self._build(progress)
            else:
                for caught_up in self._catch_up(manifest, progress):
                    self._publish(caught_up)

    def rebuild(self, progress: Progress = no_progress) -> None:
        """Searches use the old segments until all the new ones are there."""
        with self._lock():
            self._build(progress)

    def problems(self) -> list[str]:
        with self._lock():
            try:
                for name in self._manifest().names:
                    self._read(name)
            except _DamagedError:
                return ["The keyword index is damaged or incomplete."]
        return []

    def _lock(self) -> FileLock:
        return FileLock(self._library.path / "keywords.lock")

    def _state(self) -> tuple[_Manifest, int]:
        with self._catalog.snapshot():
            return self._manifest(), self._catalog.latest_change()

    def _manifest(self) -> _Manifest:
        layout, through, names = self._catalog.setting("keyword_index", [LAYOUT, 0, []])
        return _Manifest(through, tuple(names)) if layout == LAYOUT else _Manifest()

    def _build(self, progress: Progress) -> None:
        self._publish([_Manifest(), *self._catch_up(_Manifest(), progress)][-1])

    def _publish(self, manifest: _Manifest) -> None:
        self._catalog.set_setting("keyword_index", [LAYOUT, manifest.through, manifest.names])
        for path in self._folder.glob("*"):
            if path.name not in manifest.names:
                with suppress(OSError):  # Windows refuses while a reader has it open: next time, then
                    path.unlink()

    def _catch_up(self, manifest: _Manifest, progress: Progress) -> Iterator[_Manifest]:
        total = self._catalog.value("SELECT count(*) FROM changes WHERE seq > ?", [manifest.through])
        for done in range(0, total, SEGMENT_SIZE):
            progress("Indexing keywords", done, total)
            through, ids = self._catalog.changed_since(manifest.through, SEGMENT_SIZE)
            segments = self._segments(manifest)
            kept, carried = _merge_plan(segments, ids)
            name = self._write(self._segment_of(sorted({*ids, *carried})))
            manifest = _Manifest(through, (*(manifest.names[number] for number in kept), name))
            yield manifest

    def _segment_of(self, photo_ids: Sequence[int]) -> "Segment":
        from indexer.search.segment import Segment  # here, so that a run that changes nothing spares Whoosh

        return Segment.of(self._documents(photo_ids))

    def _documents(self, photo_ids: Sequence[int]) -> Iterator[Document]:
        concepts = set(map(name_key, self._library.concept_list.names))
        for start in range(0, len(photo_ids), 1000):
            ids = photo_ids[start : start + 1000]
            photos = {photo.id: photo for photo in self._library.photos.many(ids)}
            yield from (document(photos[each], concepts) if each in photos else absent(each) for each in ids)

    def _segments(self, manifest: _Manifest) -> list["Segment"]:
        from indexer.search.segment import Segment

        loaded = {
            name: self._loaded.get(name) or Segment.from_bytes(self._read(name)) for name in manifest.names
        }
        self._loaded = loaded
        return list(loaded.values())

    def _read(self, name: str) -> bytes:
        """A file's name ends in its checksum, so damage is found before Whoosh reads a byte."""
        try:
            data = (self._folder / name).read_bytes()
        except FileNotFoundError as error:
            raise _DamagedError from error
        if not name.endswith(_ending(data)):
            raise _DamagedError
        return data

    def _write(self, segment: "Segment") -> str:
        data = segment.to_bytes()
        name = os.urandom(6).hex() + _ending(data)
        try:
            self._folder.mkdir(exist_ok=True)
            with (self._folder / name).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise SightwordsError(
                f"The keyword index {self._folder} cannot be written: {error.strerror}."
            ) from error
        self._loaded = self._loaded | {name: segment}
        return name


def _ending(data: bytes) -> str:
    return f"-{zlib.crc32(data):08x}.zip"


def _merge_plan(segments: Sequence["Segment"], changed: Sequence[int]) -> tuple[list[int], list[int]]:
    """Which segments stay, and the photos of the others, which move to the new one.

    A segment goes when half of it is overruled, or when many of its size have gathered.
    """
    living = [
        segment.photo_ids[current & ~np.isin(segment.photo_ids, changed)]
        for segment, current in zip(segments, current_documents(segments), strict=True)
    ]
    by_size = sorted(range(len(segments)), key=lambda number: len(living[number]))
    leaving = {number for number in by_size if not len(living[number])}
    room = SEGMENT_SIZE - len(changed)
    wanted = [number for number in by_size if 2 * len(living[number]) < len(segments[number].photo_ids)]
    for floor, limit in pairwise(SIZE_CLASSES):
        alike = [number for number in by_size if floor <= len(living[number]) < limit]
        wanted += alike if len(alike) >= MERGE_FACTOR else []
    for number in wanted:
        if number not in leaving and len(living[number]) <= room:
            room -= len(living[number])
            leaving.add(number)
    kept = [number for number in range(len(segments)) if number not in leaving]
    return kept, [photo_id for number in leaving for photo_id in living[number].tolist()]
