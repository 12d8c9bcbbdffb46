"""Lists the photos and videos under a root, and says what was left out or could not be seen."""

import mimetypes
import os
import stat
import sys
import zlib
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.files import naming
from indexer.files.exclusions import Exclusions
from indexer.files.naming import MEDIA_EXTENSIONS, SIDECAR_EXTENSIONS
from indexer.files.sidecars import sidecar_key, sidecars_of
from indexer.files.signatures import HEAD_BYTES, is_picture

Stamp = tuple[int, int, int]
"""Size, time of change in nanoseconds, and a checksum of both for the sidecars (0 for none)."""

IN_THE_CLOUD = 0x441000
"""Windows' attributes of a file that is offline, or is recalled when it is opened or read."""

VIDEO = "It is a video, and only stills are used here."
UNREAD_FORMAT = "This image format is not supported."
OUTSIDE_LINK = "This link leads outside the library's folders, and is not followed."
BROKEN_LINK = "This link leads nowhere."
NOT_A_FILE = "This is not a regular file."
HIDDEN_NAME = "Its name starts with a dot, which hides it. Rename it to have it indexed."
IN_ICLOUD = "This photo is in iCloud, and not on this computer. Download it to have it indexed."
LEFTOVER = "Its name marks it as a backup or an unfinished download. Rename it to have it indexed."
MISNAMED = "It is a picture, but its extension says otherwise. Rename it to have it indexed."
PACKAGE = (
    "Another program keeps this folder, and mixes previews with its photos. To bring them in, export them "
    "from that program with their metadata (in Photos: File > Export > Export Unmodified Originals, with "
    "IPTC as XMP). Or add this folder itself to the library, which takes its originals alone."
)


@dataclass(frozen=True)
class Scan:
    """Every path is relative to the root, with "/" between its parts. The root itself is ""."""

    files: dict[str, Stamp] = field(default_factory=dict)
    sidecars: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Files and folders whose state is unknown, with the reason. Nothing in them may be taken as gone."""
    skipped: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    """The real path of each folder that was listed."""
    excluded: set[str] = field(default_factory=set)
    """The files and folders that a pattern left out. What such a folder holds is not named."""
    matched_patterns: set[str] = field(default_factory=set)
    """The patterns, as they were given, that left something out."""


def scan(
    root: str,
    *,
    excluded: Sequence[str] = (),
    skip: Collection[str] = (),
    follow_links: bool = False,
    roots: Sequence[str] = (),
    videos: bool = False,
) -> Scan:
    """`excluded` holds patterns and `skip` folders. Any of `roots` inside `root` is left to its own scan.

    Without `videos`, as for training, those are reported as skipped.
    """
    found = _Walk(root, excluded, skip, follow_links, roots).run()
    for path in [] if videos else list(filter(naming.is_video_name, found.files)):
        del found.files[path]
        found.skipped[path] = VIDEO
    return found


class _Walk:
    def __init__(
        self, root: str, excluded: Sequence[str], skip: Collection[str], follow: bool, roots: Sequence[str]
    ) -> None:
        self.root = os.path.realpath(root)
        self.roots = {self.root, *map(os.path.realpath, roots)}
        self.exclusions = Exclusions(excluded, self.root, sorted(self.roots))
        self.found = Scan(matched_patterns=self.exclusions.matched)
        self.follow = follow
        self.skip = {os.path.realpath(folder) for folder in skip}
        self.seen = self.skip | self.roots
        # Real paths, so that a loop of links ends. Linked folders wait, so a folder gets its plainest name.
        self.pending = deque([(self.root, "")])

    def run(self) -> Scan:
        if self.exclusions.covers_from_above(self.root, is_folder=True):
            self.found.excluded.add("")
            return self.found
        while self.pending:
            folder, prefix = self.pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError as error:
                self.found.unreadable[prefix.removesuffix("/")] = _reason(error)
                continue
            self.found.folders[prefix.removesuffix("/")] = folder
            if not prefix and naming.PACKAGES.fullmatch(Path(folder).name):
                originals = [one for one in entries if one.name.lower() in naming.ORIGINALS_IN_PACKAGES]
                entries = originals or entries
            self._list(entries, prefix)
        self._forget_thumbnails()
        return self.found

    def _forget_thumbnails(self) -> None:
        """A camera saves a small JPEG, `MVI_0042.THM`, beside each video. One that is alone is reported."""
        skipped = self.found.skipped
        if thumbnails := [path for path in skipped if path.lower().endswith(".thm")]:
            stems = {path.rpartition(".")[0] for path in self.found.files}
            for path in (each for each in thumbnails if each[:-4] in stems):
                del skipped[path]

    def _list(self, entries: list[os.DirEntry[str]], prefix: str) -> None:
        files, has_patterns = self.found.files, bool(self.exclusions)
        sidecars: dict[str, tuple[str, os.stat_result]] = {}
        folders, links = [], []
        for entry in entries:
            name = entry.name
            path = prefix + name
            try:
                is_file = entry.is_file(follow_symlinks=False)
                if has_patterns and self._is_excluded(entry, path, is_file):
                    self.found.excluded.add(path)
                    continue
                if name[0] == ".":
                    self._report_hidden(name.lower(), path)
                    continue
                stem, _, extension = name.rpartition(".")
                extension = extension.lower() if stem else ""
                if not is_file:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append((entry.path, path))
                        continue
                    target = self._target(entry, path, extension)
                    if target is None:
                        continue
                    if entry.is_dir():
                        links.append((target, path))
                        continue
                if extension in SIDECAR_EXTENSIONS:
                    sidecars[sidecar_key(name)] = (path, entry.stat())
                elif extension in MEDIA_EXTENSIONS or self._is_photo_after_all(entry, path, extension):
                    status = entry.stat()
                    files[path] = (status.st_size, status.st_mtime_ns, 0)
            except FileNotFoundError:
                continue  # gone since the folder was listed
            except OSError as error:
                self.found.unreadable[path] = _reason(error)
        self.pending.extend(self._unseen(folders))
        self.pending.extendleft(self._unseen(links))
        if sidecars:
            self._attach(entries, prefix, sidecars)

    def _is_excluded(self, entry: os.DirEntry[str], path: str, is_file: bool) -> bool:
        is_folder = not is_file and os.path.isdir(entry)  # noqa: PTH112
        if self.exclusions.covers(path, entry.path, is_folder):
            return True
        return entry.is_symlink() and self.exclusions.covers_from_above(os.path.realpath(entry), is_folder)

    def _report_hidden(self, name: str, path: str) -> None:
        """macOS keeps a file's attributes in `._name`, and a note in `.name.icloud` for one that is away."""
        extension = name.removesuffix(".icloud").rpartition(".")[2]
        if extension in MEDIA_EXTENSIONS and not name.startswith("._"):
            self.found.skipped[path] = IN_ICLOUD if name.endswith(".icloud") else HIDDEN_NAME

    def _is_photo_after_all(self, entry: os.DirEntry[str], path: str, extension: str) -> bool:
        """For a file without a photo's extension. A picture that will not be indexed is reported here."""
        if extension in naming.UNREAD_EXTENSIONS:
            self.found.skipped[path] = UNREAD_FORMAT
        elif extension in naming.COMPANION_EXTENSIONS:
            pass
        elif not _says_nothing(extension):
            # It is not indexed, since the name may be meant to keep it out of sight.
            if _is_on_disk(entry) and _starts_as_picture(entry.path):
                self.found.skipped[path] = MISNAMED
        elif _starts_as_picture(entry.path):
            if not naming.LEFTOVER.fullmatch(entry.name.lower()):
                return True
            self.found.skipped[path] = LEFTOVER
        return False

    def _unseen(self, folders: list[tuple[str, str]]) -> list[tuple[str, str]]:
        wanted = []
        for real, path in sorted(folders):
            name = path.rpartition("/")[2]
            if naming.SYSTEM_FOLDERS.fullmatch(name) or real in self.seen:
                continue
            self.seen.add(real)
            if naming.PACKAGES.fullmatch(name) or naming.PACKAGES.fullmatch(real.rpartition(os.sep)[2]):
                self.found.skipped[path] = PACKAGE
            else:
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
            if extension in MEDIA_EXTENSIONS:
                self.found.skipped[path] = NOT_A_FILE
            return None
        if _within(target, self.skip):
            return None
        if _within(target, self.roots):
            return None if is_folder else target  # the folder is listed under its own name
        if self.follow:
            return target
        if is_folder or extension in MEDIA_EXTENSIONS or extension in SIDECAR_EXTENSIONS:
            self.found.skipped[path] = OUTSIDE_LINK
        return None

    def _attach(
        self, entries: list[os.DirEntry[str]], prefix: str, sidecars: dict[str, tuple[str, os.stat_result]]
    ) -> None:
        for entry in entries:
            path = prefix + entry.name
            if stamp := self.found.files.get(path):
                own = [sidecars[key] for key in sidecars_of(entry.name, sidecars)]
                if own:
                    # Without their names, so that a photo renamed with its sidecars is unchanged.
                    states = [(status.st_size, status.st_mtime_ns) for _, status in own]
                    self.found.files[path] = (stamp[0], stamp[1], zlib.crc32(repr(states).encode()) or 1)
                    self.found.sidecars[path] = tuple(sidecar for sidecar, _ in own)


def _says_nothing(extension: str) -> bool:
    """True of `IMG_0042`, `photo.jpg_large` and `Scan 3.5.2019`."""
    if extension in naming.OTHER_EXTENSIONS:
        return False
    kind = mimetypes.types_map.get(f".{extension}")
    return (
        kind is None
        or kind in ("application/octet-stream", "application/x-trash")
        or kind.startswith("image/")
    )


def _is_on_disk(entry: os.DirEntry[str]) -> bool:
    """Opening a cloud drive's placeholder would download the whole document."""
    status = entry.stat()
    if sys.platform == "win32":
        return not status.st_file_attributes & IN_THE_CLOUD
    return status.st_blocks > 0


def _starts_as_picture(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return is_picture(file.read(HEAD_BYTES))
    except PermissionError:
        return False  # nothing suggests that it is a photo


def _within(path: str, folders: Collection[str]) -> bool:
    return any(Path(path).is_relative_to(folder) for folder in folders)


def _reason(error: OSError) -> str:
    return f"{error.strerror}."
