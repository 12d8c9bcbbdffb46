"""Says when the folders deserve another scan: soon after they change, and on a timer."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import watchfiles

from indexer.files.naming import PHOTO_EXTENSIONS, SIDECAR_EXTENSIONS, SYSTEM_FOLDERS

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


def _events(watched: Sequence[Path], stop: threading.Event, skip: Sequence[str]) -> Iterator[bool]:
    def matters(change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        inside = next((path.relative_to(root) for root in watched if path.is_relative_to(root)), Path())
        if any(map(path.is_relative_to, skip)) or any(map(SYSTEM_FOLDERS.fullmatch, inside.parts)):
            return False
        if path.suffix[1:].lower() in PHOTO_EXTENSIONS | SIDECAR_EXTENSIONS:
            return True
        return change != watchfiles.Change.modified and not path.is_file()  # it is, or was, a folder

    worked = False
    try:
        if watched:
            for batch in watchfiles.watch(
                *watched,
                watch_filter=matters,
                stop_event=stop,
                rust_timeout=int(TICK_SECONDS * 1000),
                yield_on_timeout=True,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                worked = True
                yield bool(batch)
    except (OSError, RuntimeError):
        # An event named a file that is not UTF-8, or the system has no watches left.
        yield True
    for _ in range(0 if worked else int(RETRY_SECONDS / TICK_SECONDS)):
        if stop.wait(TICK_SECONDS):
            return
        yield False
