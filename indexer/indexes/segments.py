"""An index as a chain of immutable segments, each made from a range of the catalog's feature records.

Records are numbered as they are stored and never updated, so a file's name, "after-through", says what it
holds. There is no manifest to keep in step: whatever range has no sound file is read from the catalog.
"""

import re
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from filelock import FileLock

from annotate.arrays import Array
from indexer.catalog.database import Catalog
from indexer.indexes.array_file import DamagedFileError, map_arrays, write_arrays

SEGMENT_PHOTOS = 1 << 15
"""Bounds the memory and time of writing one, and lets 16 bits number its photos."""
READER_WRITES_FROM = 1000
"""A reader that finds this many records in no file saves its work for the next one."""
TIDY_BELOW = 4096
"""A smaller segment is rewritten as soon as it holds a replaced record, and a larger when a quarter are."""
NAME = re.compile(r"(\d+)-(\d+)-(\d+)\.segment")
"""The last number is when it was written: Windows cannot replace a file that a reader has mapped."""
IN_RANGE = "FROM features WHERE codebook = ? AND serial > ? AND serial <= ?"

Reader = TypeVar("Reader")
Builder = Callable[[Iterable[bytes], int], Mapping[str, Array]]
"""Makes a segment's arrays from its records, given how many there are."""


@dataclass(frozen=True, eq=False)
class Segment:
    after: int
    through: int
    arrays: Mapping[str, Array]
    """The builder's, and a row for each photo in "ids", "serials" and "checksums"."""
    path: Path | None = None
    stamp: tuple[int, int] | None = None

    @property
    def ids(self) -> Array:
        return self.arrays["ids"]

    @property
    def intact(self) -> bool:
        """Reading a mapped file that has since been cut short would end the process."""
        return self.path is None or _stamp(self.path) == self.stamp


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Generation:
    """The segments at one moment. A photo that is in several counts in the newest."""

    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        self.size = 1 + max((int(segment.ids.max(initial=0)) for segment in segments), default=0)
        self._homes = np.full(self.size, -1, np.int16)
        self._rows = np.zeros(self.size, np.uint16)
        for number, segment in enumerate(segments):
            self._homes[segment.ids] = number
            self._rows[segment.ids] = np.arange(len(segment.ids))
        self._current = [self._homes[segment.ids] == number for number, segment in enumerate(segments)]

    def wanted(self, allowed: Array) -> Iterator[tuple[int, Array]]:
        """The number of each segment that has allowed photos, and a mask of their rows."""
        padded = np.pad(allowed, (0, max(0, self.size - len(allowed))))
        for number, segment in enumerate(self.segments):
            if (rows := padded.take(segment.ids) & self._current[number]).any():
                yield number, rows

    def locate(self, photo_ids: Array) -> Iterator[tuple[int, Array, Array]]:
        """Each segment that has some of these photos: its number, their places in the list, their rows."""
        known = (photo_ids >= 0) & (photo_ids < self.size)
        homes = np.where(known, self._homes.take(photo_ids, mode="clip"), -1)
        for number in np.unique(homes[homes >= 0]).tolist():
            places = np.flatnonzero(homes == number)
            yield number, places, self._rows[photo_ids[places]]


class SegmentChain(Generic[Reader]):
    def __init__(
        self, catalog: Catalog, folder: Path, build: Builder, read: Callable[[Generation], Reader]
    ) -> None:
        """The folder is named for the codebook whose records are indexed."""
        self._catalog, self._folder, self._key = catalog, folder, folder.name
        self._build, self._read = build, read
        self._refreshing = threading.Lock()
        self._segments: list[Segment] = []
        self._cached: tuple[int, Reader] | None = None

    def reader(self) -> Reader:
        """Has every record committed so far, and never changes. It does not wait for a writer."""
        with self._refreshing:
            latest = self._latest()
            if not (self._cached and self._cached[0] == latest and all(s.intact for s in self._segments)):
                self._segments = self._complete(latest)
                self._cached = latest, self._read(Generation(self._segments))
            return self._cached[1]

    def _complete(self, latest: int) -> list[Segment]:
        chain = self._chain(latest)
        if sum(self._count(*gap) for gap in _gaps(chain, latest)) >= READER_WRITES_FROM:
            # A busy lock, a full disk or a read-only one only means building in memory.
            with suppress(OSError):
                self.sync(wait=False)
            chain = self._chain(latest)
        built = [self._segment(*part) for gap in _gaps(chain, latest) for part in self._split(*gap)]
        return sorted(chain + built, key=lambda segment: segment.through)

    def sync(self, wait: bool = True, afresh: bool = False) -> None:
        """Write what is missing, and merge. Each step leaves files that readers can use."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock", timeout=-1 if wait else 0):
            latest = self._latest()
            kept = [] if afresh else self._worth_keeping(self._chain(latest), latest)
            wanted = {self._folder / "lock", *(segment.path for segment in kept)}
            for after, through in [part for gap in _gaps(kept, latest) for part in self._split(*gap)]:
                wanted.add(path := self._folder / f"{after}-{through}-{time.time_ns()}.segment")
                write_arrays(path, self._segment(after, through).arrays)
            for path in [each for each in self._folder.iterdir() if each not in wanted]:
                with suppress(OSError):  # Windows keeps a file while it is mapped: a later run removes it
                    path.unlink()

    def _worth_keeping(self, chain: list[Segment], latest: int) -> list[Segment]:
        """All but the stale, and the last few where what follows them has outgrown them.

        Sizes so fall by half along the chain, and each record is rewritten a few times in all.
        """
        kept = [segment for segment in chain if segment.through <= latest and not self._stale(segment)]
        while kept and len(kept[-1].ids) < SEGMENT_PHOTOS:
            if len(kept[-1].ids) > self._count(kept[-1].through, latest):
                break
            kept.pop()
        return kept

    def _stale(self, segment: Segment) -> bool:
        size = len(segment.ids)
        return size - self._count(segment.after, segment.through) > (0 if size < TIDY_BELOW else size // 4)

    def problems(self) -> list[str]:
        found = []
        for _, _, path in self._listed():
            try:
                map_arrays(path, thorough=True)
            except DamagedFileError:
                found.append(f"The visual index file {path} is damaged.")
            except FileNotFoundError:
                continue  # merged away just now
        latest = self._latest()
        if missing := sum(self._count(*gap) for gap in _gaps(self._chain(latest), latest)):
            found.append(f"The visual index in {self._folder} lacks {missing} of the photos.")
        return found

    def _latest(self) -> int:
        return int(
            self._catalog.value("SELECT max(serial) FROM features WHERE codebook = ?", [self._key]) or 0
        )

    def _count(self, after: int, through: int) -> int:
        return int(self._catalog.value(f"SELECT count(*) {IN_RANGE}", [self._key, after, through]))

    def _listed(self) -> list[tuple[int, int, Path]]:
        """In order of range; of those that start together, the widest and then the newest comes first."""
        names = [name for path in self._folder.glob("*.segment") if (name := NAME.fullmatch(path.name))]
        names.sort(key=lambda name: (int(name[1]), -int(name[2]), -int(name[3])))
        return [(int(name[1]), int(name[2]), self._folder / name[0]) for name in names]

    def _chain(self, latest: int) -> list[Segment]:
        """The sound files in order, less those that another covers."""
        opened = {segment.path: segment for segment in self._segments if segment.intact}
        chain: list[Segment] = []
        for after, through, path in self._listed():
            if after < latest and not (chain and through <= chain[-1].through):
                segment = opened.get(path) or _open(after, through, path)
                if segment and self._agrees(segment):
                    chain.append(segment)
        return chain

    def _agrees(self, segment: Segment) -> bool:
        """A catalog restored from a backup gives the same numbers to other records."""
        sql = f"SELECT serial, photo_id, data {IN_RANGE} ORDER BY serial DESC LIMIT 1"
        for serial, photo_id, record in self._catalog.read(sql, [self._key, segment.after, segment.through]):
            row = segment.arrays["serials"] == serial
            stored = segment.ids[row].tolist() + segment.arrays["checksums"][row].tolist()
            return bool(stored == [photo_id, zlib.crc32(record)])
        return not len(segment.ids)

    def _split(self, after: int, through: int) -> Iterator[tuple[int, int]]:
        sql = f"SELECT serial {IN_RANGE} ORDER BY serial LIMIT 1 OFFSET {SEGMENT_PHOTOS - 1}"
        while self._count(after, through):
            end = self._catalog.value(sql, [self._key, after, through]) or through
            yield after, end
            after = end

    def _segment(self, after: int, through: int) -> Segment:
        rows: list[tuple[int, int, int]] = []
        with self._catalog.snapshot() as db:

            def records() -> Iterator[bytes]:
                sql = f"SELECT serial, photo_id, data {IN_RANGE} ORDER BY serial"
                for serial, photo_id, record in db.execute(sql, [self._key, after, through]):
                    rows.append((serial, photo_id, zlib.crc32(record)))
                    yield record

            arrays = self._build(records(), self._count(after, through))
        serials, ids, checksums = np.array(rows, np.uint32).reshape(-1, 3).T
        return Segment(after, through, {**arrays, "serials": serials, "ids": ids, "checksums": checksums})


def _open(after: int, through: int, path: Path) -> Segment | None:
    try:
        return Segment(after, through, stamp=_stamp(path), arrays=map_arrays(path), path=path)
    except (OSError, DamagedFileError):
        return None


def _gaps(chain: list[Segment], latest: int) -> list[tuple[int, int]]:
    starts, ends = (
        [0] + [segment.through for segment in chain],
        [segment.after for segment in chain] + [latest],
    )
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]
