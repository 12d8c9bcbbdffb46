"""An index as a chain of immutable segments, each made from a range of one of the catalog's logs.

A file's name, "after-through", says which serials it holds. There is no manifest to keep in step: whatever
range has no sound file is read from the catalog. So a reader never waits for a writer, and needs no disk
to write to.
"""

import re
import shutil
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from filelock import FileLock

from annotate.arrays import Array
from annotate.errors import SightwordsError
from indexer.catalog.logs import Log, LogEntry
from indexer.indexes.array_file import DamagedFileError, map_arrays, write_arrays
from indexer.records import Progress, no_progress

NAME = re.compile(r"(\d+)-(\d+)-(\d+)\.segment")
"""The last number is when it was written: Windows cannot replace a file that a reader has mapped."""

Reader = TypeVar("Reader")
Range = tuple[int, int]


@dataclass(frozen=True)
class MergePolicy:
    most_photos: int
    """In one segment. It bounds the memory and time of writing one, and 16 bits must number its photos."""
    fan_in: int
    """A segment is merged with those after it once together they are this many times its size."""
    reader_writes_from: int
    """A reader that finds this many entries in no file saves its work for the next one."""
    tidy_below: int
    """A smaller segment is rewritten as soon as it holds a replaced entry, and a larger when a quarter
    are.
    """
    checks_all: bool = False
    """Whether opening a file verifies every byte, and not only its small arrays."""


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
        self._homes = np.full(self.size, -1, np.int32)
        self._rows = np.zeros(self.size, np.uint32)
        for number, segment in enumerate(segments):
            self._homes[segment.ids] = number
            self._rows[segment.ids] = np.arange(len(segment.ids))
        self.current = [self._homes[segment.ids] == number for number, segment in enumerate(segments)]
        """For each segment, a mask of the rows that no later one overrules."""

    def wanted(self, allowed: Array) -> Iterator[tuple[int, Array]]:
        """The number of each segment that has allowed photos, and a mask of their rows."""
        padded = np.pad(allowed, (0, max(0, self.size - len(allowed))))
        for number, segment in enumerate(self.segments):
            if (rows := padded.take(segment.ids) & self.current[number]).any():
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
        self,
        title: str,
        folder: Path,
        log: Log,
        policy: MergePolicy,
        build: Callable[[Iterable[LogEntry]], Mapping[str, Array]],
        read: Callable[[Generation], Reader],
        is_usable: Callable[[LogEntry], bool] = lambda _: True,
    ) -> None:
        """`build` makes a segment's arrays from its entries, and `read` a reader of all the segments."""
        self._title, self._folder, self._log, self._policy = title, folder, log, policy
        self._build, self._read, self._is_usable = build, read, is_usable
        self._refreshing = threading.Lock()
        self._files: list[Segment] = []
        self._segments: list[Segment] = []
        self._cached: tuple[int, Reader] | None = None

    def reader(self) -> Reader:
        """Has every entry committed so far, and never changes."""
        with self._refreshing:
            fresh = self._cached and self._cached[0] == self._log.latest()
            if not (self._cached and fresh and all(segment.intact for segment in self._segments)):
                latest, self._segments = self._complete()
                self._cached = latest, self._read(Generation(self._segments))
            return self._cached[1]

    def _complete(self) -> tuple[int, list[Segment]]:
        if self._count_missing() >= self._policy.reader_writes_from:
            # A busy lock, a full disk or a read-only one only means building in memory.
            with suppress(OSError):
                self._write(wait=False, afresh=False, progress=no_progress)
        opened = self._opened()  # before the snapshot, so that no file is ahead of it
        with self._log.snapshot():
            latest, chain = self._log.latest(), self._chain(opened)
            built = [self._segment(*part) for gap in _gaps(chain, latest) for part in self._split(*gap)]
        return latest, sorted(chain + built, key=lambda segment: segment.through)

    def sync(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        """Write what is missing, and merge. Each step leaves files that readers can use."""
        try:
            self._write(True, afresh, progress)
        except OSError as error:
            raise SightwordsError(
                f"The {self._title} in {self._folder} cannot be written: {error.strerror}. "
                "The photos indexed so far are kept."
            ) from error

    def _write(self, wait: bool, afresh: bool, progress: Progress) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock", timeout=-1 if wait else 0):
            latest = self._log.latest()
            kept = [] if afresh else self._worth_keeping(self._chain(self._opened()), latest)
            wanted = {self._folder / "lock", *(segment.path for segment in kept)}
            parts = [part for gap in _gaps(kept, latest) for part in self._split(*gap)]
            for done, (after, through) in enumerate(parts):
                progress(f"Writing the {self._title}", done, len(parts))
                wanted.add(path := self._folder / f"{after}-{through}-{time.time_ns()}.segment")
                write_arrays(path, self._segment(after, through).arrays)
            for path in [each for each in self._folder.iterdir() if each not in wanted]:
                with suppress(OSError):  # Windows keeps a file while it is mapped: a later run removes it
                    path.unlink()

    def _worth_keeping(self, chain: list[Segment], latest: int) -> list[Segment]:
        """All but the stale, and those that what follows them has outgrown.

        Sizes so fall along the chain, and each entry is rewritten only a few times in all.
        """
        kept: list[Segment] = []
        end = latest
        for segment in reversed([each for each in chain if not self._stale(each)]):
            size = len(segment.ids)
            if 2 * size > self._policy.most_photos:  # merging it again would cost much and gain little
                end = segment.after
                kept.append(segment)
            elif self._log.count(segment.through, end) >= (self._policy.fan_in - 1) * size:
                kept = [later for later in kept if later.after >= end]
            else:
                kept.append(segment)
        return kept[::-1]

    def _stale(self, segment: Segment) -> bool:
        size = len(segment.ids)
        replaced = size - self._log.count(segment.after, segment.through)
        return replaced > (0 if size < self._policy.tidy_below else size // 4)

    def problems(self, complete: bool = True) -> list[str]:
        """`complete` counts entries that are in no file as a problem."""
        found = []
        for _, _, path in self._listed():
            try:
                map_arrays(path, thorough=True)
            except DamagedFileError:
                found.append(f"The {self._title} file {path} is damaged.")
            except FileNotFoundError:
                continue  # merged away just now
        if complete and (missing := self._count_missing()):
            found.append(f"The {self._title} in {self._folder} lacks {missing} of the photos.")
        return found

    def _count_missing(self) -> int:
        chain = self._chain(self._opened())
        return sum(self._log.count(*gap) for gap in _gaps(chain, self._log.latest()))

    def _listed(self) -> list[tuple[int, int, Path]]:
        """In order of range; of those that start together, the widest and then the newest comes first."""
        names = [name for path in self._folder.glob("*.segment") if (name := NAME.fullmatch(path.name))]
        names.sort(key=lambda name: (int(name[1]), -int(name[2]), -int(name[3])))
        return [(int(name[1]), int(name[2]), self._folder / name[0]) for name in names]

    def _opened(self) -> list[Segment]:
        """The sound files, in the order listed."""
        known = {segment.path: segment for segment in self._files if segment.intact}
        while True:
            listed = self._listed()
            found = [known.get(path) or self._open(after, through, path) for after, through, path in listed]
            if all(found) or listed == self._listed():  # else a merge replaced some while they were opened
                self._files = files = [segment for segment in found if segment]
                return files

    def _open(self, after: int, through: int, path: Path) -> Segment | None:
        try:
            stamp = _stamp(path)
            return Segment(after, through, map_arrays(path, self._policy.checks_all), path, stamp)
        except (OSError, DamagedFileError):
            return None

    def _chain(self, opened: list[Segment]) -> list[Segment]:
        """Those that agree with the catalog, less those that another covers."""
        issued = self._log.issued()
        chain: list[Segment] = []
        for segment in opened:
            if (chain[-1].through if chain else 0) < segment.through <= issued and self._agrees(segment):
                chain.append(segment)
        return chain

    def _agrees(self, segment: Segment) -> bool:
        """A catalog restored from a backup gives the same serials to other entries."""
        if (entry := self._log.last(segment.after, segment.through)) is None:
            return False
        row = segment.arrays["serials"] == entry.serial
        stored = segment.ids[row].tolist() + segment.arrays["checksums"][row].tolist()
        return bool(stored == [entry.photo_id, zlib.crc32(entry.data)])

    def _split(self, after: int, through: int) -> Iterator[Range]:
        while self._log.last(after, through):
            end = self._log.nth_serial(after, through, self._policy.most_photos) or through
            yield after, end
            after = end

    def _segment(self, after: int, through: int) -> Segment:
        rows: list[tuple[int, int, int]] = []

        def entries() -> Iterator[LogEntry]:
            for entry in filter(self._is_usable, self._log.entries(after, through)):
                rows.append((entry.serial, entry.photo_id, zlib.crc32(entry.data)))
                yield entry

        with self._log.snapshot():
            arrays = self._build(entries())
        serials, ids, checksums = np.array(rows, np.int64).reshape(-1, 3).T
        numbers: dict[str, Array] = {
            "serials": serials,
            "ids": ids.astype(np.uint32),
            "checksums": checksums.astype(np.uint32),
        }
        return Segment(after, through, {**arrays, **numbers})


def _gaps(chain: list[Segment], latest: int) -> list[Range]:
    starts = [0, *(segment.through for segment in chain)]
    ends = [*(segment.after for segment in chain), latest]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def remove_all_but(folder: Path, names: Collection[str]) -> None:
    """Delete the indexes of versions that the library no longer has."""
    for path in folder.glob("*"):
        if path.name not in names:
            with suppress(OSError):  # Windows keeps a file while it is mapped: a later run removes it
                shutil.rmtree(path) if path.is_dir() else path.unlink()
