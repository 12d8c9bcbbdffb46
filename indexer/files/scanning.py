"""Lists the photos under a root, and says what was left out or could not be seen. No file is opened."""

import fnmatch
import os
import re
import stat
import unicodedata
import zlib
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.files.sidecars import sidecar_names

Stamp = tuple[int, int, int]
"""Size, time of change in nanoseconds, and a checksum of both for the sidecars (0 for none)."""

# Names only choose what to look at. A file's content decides its format.
PHOTO_EXTENSIONS = frozenset(
    """jpg jpeg jpe jfif mpo png apng webp avif gif bmp tif tiff heic heif hif
    dng cr2 cr3 crw nef nrw arw sr2 srf raf orf rw2 rwl pef srw 3fr iiq erf kdc dcr mrw""".split()  # noqa: SIM905
)
VIDEO_EXTENSIONS = frozenset("mp4 m4v mov avi mkv webm mts m2ts mpg mpeg 3gp wmv flv".split())  # noqa: SIM905
UNREAD_EXTENSIONS = frozenset(("jxl", "jp2", "psd", "xcf", "x3f"))
SIDECAR_EXTENSIONS = frozenset(("xmp", "json"))
SYSTEM_FOLDERS = re.compile(
    r"\..*|@eadir|[@#$]recycle(\.bin)?|recycle[rd]|#snapshot|@recently-snapshot|@__thumb|__macosx"
    r"|system volume information|lost\+found|.*\.lrdata",
    re.IGNORECASE | re.DOTALL,
)
"""Hidden folders, recycle bins, snapshots, and the previews of a NAS or of Lightroom."""

VIDEO = "Videos are not indexed."
UNREAD_FORMAT = "This image format is not supported."
OUTSIDE_LINK = "This link leads outside the library's folders, and is not followed."
BROKEN_LINK = "This link leads nowhere."
NOT_A_FILE = "This is not a regular file."


@dataclass(frozen=True)
class Scan:
    """Every path is relative to the root, with "/" between its parts. The root itself is ""."""

    files: dict[str, Stamp] = field(default_factory=dict)
    sidecars: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Files and folders whose state is unknown, with the reason. Nothing in them may be taken as gone."""
    skipped: dict[str, str] = field(default_factory=dict)


def scan(
    root: str,
    *,
    excluded: Sequence[str] = (),
    skip: Collection[str] = (),
    follow_links: bool = False,
    roots: Sequence[str] = (),
) -> Scan:
    """`excluded` holds patterns and `skip` folders. Any of `roots` inside `root` is left to its own scan."""
    return _Walk(root, excluded, skip, follow_links, roots).run()


def exclusions(root: str, patterns: Sequence[str]) -> re.Pattern[str] | None:
    """Matches "/" + a relative path. A pattern applies at any depth unless it starts with "/"."""
    parts = []
    for pattern in filter(None, map(str.strip, patterns)):
        pattern = unicodedata.normalize("NFC", pattern)
        if pattern.startswith(root + os.sep):
            pattern = pattern.removeprefix(root)
        pattern = re.sub(r"^\./", "/", pattern.replace("\\", "/"))
        pattern = pattern.replace("[", "[[]")  # brackets are common in folder names, and rare as a wildcard
        parts.append(fnmatch.translate(pattern if pattern.startswith(("/", "*")) else f"*/{pattern}"))
    return re.compile("|".join(parts), re.IGNORECASE) if parts else None


class _Walk:
    def __init__(
        self, root: str, excluded: Sequence[str], skip: Collection[str], follow: bool, roots: Sequence[str]
    ) -> None:
        self.found = Scan()
        self.excluded = exclusions(root, excluded)
        self.follow = follow
        self.skip = {os.path.realpath(folder) for folder in skip}
        self.roots = {os.path.realpath(folder) for folder in (root, *roots)}
        self.seen = self.skip | self.roots
        # Real paths, so that a loop of links ends. Linked folders wait, so a folder gets its plainest name.
        self.pending = deque([(os.path.realpath(root), "")])

    def run(self) -> Scan:
        while self.pending:
            folder, prefix = self.pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError as error:
                self.found.unreadable[prefix.removesuffix("/")] = _reason(error)
            else:
                self._list(entries, prefix)
        return self.found

    def _list(self, entries: list[os.DirEntry[str]], prefix: str) -> None:
        files, excluded = self.found.files, self.excluded
        sidecars: dict[str, tuple[str, os.stat_result]] = {}
        folders, links = [], []
        for entry in entries:
            name = entry.name
            path = prefix + name
            if name[0] == "." or (excluded and self._is_excluded(path)):
                continue
            stem, _, extension = name.lower().rpartition(".")
            if not stem:
                extension = ""
            try:
                if not entry.is_file(follow_symlinks=False):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append((entry.path, path))
                        continue
                    target = self._target(entry, path, extension)
                    if target is None:
                        continue
                    if entry.is_dir():
                        links.append((target, path))
                        continue
                if extension in PHOTO_EXTENSIONS:
                    status = entry.stat()
                    files[path] = (status.st_size, status.st_mtime_ns, 0)
                elif extension in SIDECAR_EXTENSIONS:
                    sidecars[name.lower()] = (path, entry.stat())
                elif extension in VIDEO_EXTENSIONS:
                    self.found.skipped[path] = VIDEO
                elif extension in UNREAD_EXTENSIONS:
                    self.found.skipped[path] = UNREAD_FORMAT
            except FileNotFoundError:
                continue  # gone since the folder was listed
            except OSError as error:
                self.found.unreadable[path] = _reason(error)
        self.pending.extend(self._unseen(folders))
        self.pending.extendleft(self._unseen(links))
        if sidecars:
            self._attach(entries, prefix, sidecars)

    def _is_excluded(self, path: str) -> bool:
        return bool(self.excluded and self.excluded.match(unicodedata.normalize("NFC", f"/{path}")))

    def _unseen(self, folders: list[tuple[str, str]]) -> list[tuple[str, str]]:
        wanted = []
        for real, path in sorted(folders):
            left_out = SYSTEM_FOLDERS.fullmatch(path.rpartition("/")[2]) or self._is_excluded(f"{path}/")
            if not left_out and real not in self.seen:
                self.seen.add(real)
                wanted.append((real, f"{path}/"))
        return wanted

    def _target(self, entry: os.DirEntry[str], path: str, extension: str) -> str | None:
        """Where a link leads, if it is to be followed. Pipes and devices end here too."""
        try:
            mode = entry.stat().st_mode
        except OSError:
            # A link that was followed may lead to a drive that is only unplugged.
            (self.found.unreadable if self.follow else self.found.skipped)[path] = BROKEN_LINK
            return None
        is_folder, target = stat.S_ISDIR(mode), os.path.realpath(entry.path)
        if not is_folder and not stat.S_ISREG(mode):
            if extension in PHOTO_EXTENSIONS:
                self.found.skipped[path] = NOT_A_FILE
            return None
        if _within(target, self.skip):
            return None
        if _within(target, self.roots):
            return None if is_folder else target  # the folder is listed under its own name
        if self.follow:
            return target
        if is_folder or extension in PHOTO_EXTENSIONS or extension in SIDECAR_EXTENSIONS:
            self.found.skipped[path] = OUTSIDE_LINK
        return None

    def _attach(
        self, entries: list[os.DirEntry[str]], prefix: str, sidecars: dict[str, tuple[str, os.stat_result]]
    ) -> None:
        for entry in entries:
            path = prefix + entry.name
            if stamp := self.found.files.get(path):
                own = [sidecars[name] for name in sidecar_names(entry.name.lower()) if name in sidecars]
                if own:
                    # Without their names, so that a photo renamed with its sidecars is unchanged.
                    states = [(status.st_size, status.st_mtime_ns) for _, status in own]
                    self.found.files[path] = (stamp[0], stamp[1], zlib.crc32(repr(states).encode()) or 1)
                    self.found.sidecars[path] = tuple(sidecar for sidecar, _ in own)


def _within(path: str, folders: Collection[str]) -> bool:
    return any(Path(path).is_relative_to(folder) for folder in folders)


def _reason(error: OSError) -> str:
    return f"{error.strerror}."
