"""Videos that have been made playable, in a cache of bounded size, and the processes that are making more."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from annotate.errors import SightwordsError
from indexer.files.replacing import replacing

MOST_BYTES = 8 * 2**30
AT_ONCE = 2
FORGOTTEN_SECONDS = 5
"""A conversion for which nobody has asked for this long gives way to one that somebody waits for.

A stream then stops in any case, since it is cheap to start again.
"""
FAILURE_SECONDS = 60
"""For this long a failure is reported, and not tried again."""
NAME = re.compile(r"([0-9a-f]{32})-")
"""A file's name starts with its photo's content hash."""
CRASHED = "The video cannot be converted: it crashed the converter."


@dataclass
class _Conversion:
    reserved: int
    is_stream: bool
    draft: Path | None = None
    asked: float = field(default_factory=time.monotonic)
    done: float = 0
    process: "subprocess.Popen[str] | None" = None
    is_stopped: bool = False
    thread: threading.Thread | None = None

    @property
    def is_forgotten(self) -> bool:
        return time.monotonic() - self.asked > FORGOTTEN_SECONDS

    def stop(self) -> None:
        self.is_stopped = True
        if self.process:
            self.process.kill()


class Conversions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._running: dict[str, _Conversion] = {}
        self._failed: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def room(self) -> int:
        """The cache takes no more than half of what the disk could give it."""
        free = shutil.disk_usage(self.folder.parent).free
        return min(MOST_BYTES, (free + sum(size for _, size, _ in self._files())) // 2)

    def finished(self, name: str) -> Path | None:
        path = self.folder / name
        with suppress(OSError):
            os.utime(path)  # the least lately played go first
        return path if path.is_file() else None

    def failure(self, name: str) -> str | None:
        when, reason = self._failed.get(name, (-FAILURE_SECONDS, None))
        return reason if time.monotonic() - when < FAILURE_SECONDS else None

    def work_on(self, name: str, orders: Mapping[str, object], most_bytes: int, is_stream: bool) -> float:
        """Starts it, if it is not under way and its turn has come. Returns the share that is done."""
        with self._lock:
            if conversion := self._running.get(name):
                conversion.asked = time.monotonic()
                return conversion.done
            if (self.folder / name).exists():  # it has finished this very moment
                return 1
            room = self.room() - most_bytes - sum(each.reserved for each in self._running.values())
            if len(self._running) >= AT_ONCE or (room < 0 and self._running):
                stalest = min(self._running.values(), key=lambda each: each.asked)
                if stalest.is_forgotten:
                    stalest.stop()
                return 0
            self._shrink_to(room)
            conversion = self._running[name] = _Conversion(most_bytes, is_stream)
            conversion.thread = threading.Thread(
                target=self._run, args=(name, conversion, orders), daemon=True
            )
            conversion.thread.start()
        return 0

    def read(self, name: str, offset: int, count: int) -> tuple[bytes, int | None] | None:
        """Part of a file that may still be growing, and its length once it is whole. None without a file."""
        if conversion := self._running.get(name):
            conversion.asked = time.monotonic()
        whole = self.finished(name)
        if path := whole or (conversion and conversion.draft):
            with suppress(FileNotFoundError), path.open("rb") as file:  # a draft comes, and is renamed
                file.seek(offset)
                return file.read(count), file.seek(0, os.SEEK_END) if whole else None
        return (b"", None) if conversion else None

    def keep_only(self, is_wanted: Callable[[bytes], bool]) -> None:
        """`is_wanted` is given each file's content hash."""
        for _, _, path in self._files():
            if (name := NAME.match(path.name)) and not is_wanted(bytes.fromhex(name[1])):
                _delete(path)

    def close(self) -> None:
        for conversion in list(self._running.values()):
            conversion.stop()
            if conversion.thread:
                conversion.thread.join()

    def _run(self, name: str, conversion: _Conversion, orders: Mapping[str, object]) -> None:
        try:
            self.folder.mkdir(exist_ok=True)
            with replacing(self.folder / name) as draft:
                conversion.draft = draft
                _convert(conversion, {**orders, "target": str(draft)})
        except (SightwordsError, OSError) as error:
            if not conversion.is_stopped:
                self._failed[name] = time.monotonic(), str(error)
        finally:
            with self._lock:
                del self._running[name]

    def _files(self) -> list[tuple[float, int, Path]]:
        found = []
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return found

    def _shrink_to(self, room: int) -> None:
        for played, size, path in sorted(self._files(), reverse=True):
            is_being_written = path.name.startswith(".") and time.time() - played < FAILURE_SECONDS
            if not is_being_written and (room := room - size) < 0:
                _delete(path)


def _convert(conversion: _Conversion, orders: Mapping[str, object]) -> None:
    command = [sys.executable, "-P", "-m", "indexer.files.video.conversion", json.dumps(orders)]
    reason = CRASHED
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        conversion.process = process
        if conversion.is_stopped:
            process.kill()
        for line in map(str.strip, process.stdout or ()):
            if conversion.is_stream and conversion.is_forgotten:
                conversion.stop()
            if line.isdigit():
                conversion.done = int(line) / 100
            else:
                reason = line
    if process.returncode:
        raise SightwordsError(reason)


def _delete(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is being played
        path.unlink()
