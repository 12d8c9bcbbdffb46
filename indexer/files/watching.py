"""Says when the folders deserve another scan: soon after they change, and on a timer."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import watchfiles

from indexer.files.naming import MEDIA_EXTENSIONS, PACKAGES, SIDECAR_EXTENSIONS, SYSTEM_FOLDERS

TICK_SECONDS = 0.5
QUIET_SECONDS = 1.0  # a burst of changes gets one scan
LONGEST_WAIT_SECONDS = 30.0  # a long copy is indexed as it goes
RETRY_SECONDS = 30.0  # folders that cannot be watched are scanned this often


def changes(
    roots: Callable[[], Sequence[str]],
    stop: threading.Event,
    rescan_seconds: float,
    skip: Sequence[str] = (),
) -> Iterator[None]:
    """Yields until `stop` is set. Network drives send no events, so the timer runs whatever else happens.

    `skip` holds folders whose changes mean nothing, such as the library's own.
    """
    # When the changes that no scan has seen began and ended. Anything may have come before the watch.
    scanned = first = last = time.monotonic()
    for changed in _ticks(roots, stop, skip):
        now = time.monotonic()
        if changed:
            first, last = min(first, now), now
        if now >= min(last + QUIET_SECONDS, first + LONGEST_WAIT_SECONDS, scanned + rescan_seconds):
            yield
            scanned, first, last = time.monotonic(), math.inf, math.inf


def _ticks(roots: Callable[[], Sequence[str]], stop: threading.Event, skip: Sequence[str]) -> Iterator[bool]:
    """At least once a tick: whether anything has changed. A root that comes or goes is a change."""

    def present() -> list[Path]:
        return [Path(root) for root in roots() if Path(root).is_dir()]

    while not stop.is_set():
        watched = present()
        for changed in _events(watched, stop, skip):
            yield changed
            if present() != watched:
                yield True
                break


def _events(roots: Sequence[Path], stop: threading.Event, skip: Sequence[str]) -> Iterator[bool]:
    """Ends when the watch has to be set up again. A watch covers every folder, or none and scans take over.

    watchfiles can be told to ignore a folder that it may not read, but it then ignores every other error
    too, and leaves the rest of the tree unwatched without a word.
    """
    is_watching = False
    try:
        for changed in _watch(roots, stop, skip):
            is_watching = True
            yield changed
    except (OSError, RuntimeError):
        # An event named a file that is not UTF-8, or the system has no watches left.
        yield True
    for _ in range(0 if is_watching else int(RETRY_SECONDS / TICK_SECONDS)):
        if stop.wait(TICK_SECONDS):
            return
        yield False


def _watch(roots: Sequence[Path], stop: threading.Event, skip: Sequence[str]) -> Iterator[bool]:
    if not roots:
        return
    try:
        yield from _watch_folders(roots, _Filter(roots, skip), stop, recursive=True)
    except OSError:
        # Most drives have a `lost+found` that only root may read, and a NAS's previews use up watches.
        folders = [folder for root in roots for folder in _readable_folders(root, skip)]
        if not folders:
            raise
        yield from _watch_folders(folders, _Filter(roots, skip), stop, recursive=False)


def _watch_folders(
    folders: Sequence[Path], matters: "_Filter", stop: threading.Event, recursive: bool
) -> Iterator[bool]:
    for batch in watchfiles.watch(
        *folders,
        watch_filter=matters,
        stop_event=stop,
        rust_timeout=int(TICK_SECONDS * 1000),
        yield_on_timeout=True,
        force_polling=False,
        recursive=recursive,
        ignore_permission_denied=False,
    ):
        yield bool(batch)
        if matters.saw_new_folder and not batch:
            # A folder that comes later gets no watch if there is none left, and nothing says so.
            yield True
            return


class _Filter:
    """Says which events deserve a scan."""

    def __init__(self, roots: Sequence[Path], skip: Sequence[str]) -> None:
        self._roots, self._skip = roots, skip
        self.saw_new_folder = False

    def __call__(self, change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        inside = next((path.relative_to(root) for root in self._roots if path.is_relative_to(root)), Path())
        if any(map(path.is_relative_to, self._skip)) or any(map(_is_left_out, inside.parts)):
            return False
        if os.path.isdir(path):  # noqa: PTH112 (pathlib's raises where a folder may not be read)
            # Windows calls a folder modified whenever a file in it is. On Linux its permissions changed.
            is_new = change != watchfiles.Change.modified or sys.platform == "linux"
            self.saw_new_folder |= is_new
            return is_new
        extension = path.suffix[1:].lower()
        may_have_been_folder = change == watchfiles.Change.deleted
        return not extension or extension in MEDIA_EXTENSIONS | SIDECAR_EXTENSIONS or may_have_been_folder


def _is_left_out(name: str) -> bool:
    return bool(SYSTEM_FOLDERS.fullmatch(name) or PACKAGES.fullmatch(name))


def _readable_folders(root: Path, skip: Sequence[str]) -> Iterator[Path]:
    for folder, names, _ in os.walk(root):
        names[:] = [name for name in names if not _is_left_out(name) and str(Path(folder, name)) not in skip]
        yield Path(folder)
