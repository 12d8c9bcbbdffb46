"""Photos as a ZIP file that is sent while it is made, so that it takes no disk and little memory."""

import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import BinaryIO, Literal

from annotate.errors import SightwordsError
from indexer.metadata import EPOCH
from indexer.pictures.originals import Pictures
from indexer.pictures.playback import Playback
from indexer.records import Photo, Problem

Contents = Literal["originals", "resized", "anonymous"]
"""Resized copies keep their names and dates, and no other metadata. Anonymous ones lose those too."""

CHUNK_BYTES = 2**20
LEFT_OUT = "Not included.txt"
EARLIEST, LATEST = datetime(1980, 1, 1), datetime(2107, 12, 31)
"""The dates that the format can hold."""
LONGEST_STEM_BYTES = 200
_UNPORTABLE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|^[. ]')
_WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))")


class _Outlet(io.RawIOBase):
    """It cannot seek, so `zipfile` writes each size after its data."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


class Archive:
    """Iterate over it once, for the file's bytes."""

    def __init__(
        self, photos: Iterable[Photo], pictures: Pictures, playback: Playback, contents: Contents
    ) -> None:
        self._playback = playback
        self._photos, self._pictures, self._contents = photos, pictures, contents
        self._uses = Counter([LEFT_OUT.casefold()])
        self.included = 0
        self.left_out: list[Problem] = []

    def __iter__(self) -> Iterator[bytes]:
        outlet = _Outlet()
        with zipfile.ZipFile(outlet, "w") as archive:
            for number, photo in enumerate(self._photos, 1):
                name = f"photo-{number}" if self._contents == "anonymous" else PurePath(photo.path).stem
                try:
                    opened = self._open(photo)
                except (SightwordsError, OSError):
                    reason = "Its drive is offline, or it has changed since it was indexed."
                    self.left_out.append(Problem(_portable(name), reason))
                    continue
                files = [opened, *self._clip(photo)]
                names = self._unused(name, [suffix for _, suffix in files])
                for (source, _), file_name in zip(files, names, strict=True):
                    with source, archive.open(self._entry(photo, file_name, source), "w") as member:
                        while chunk := source.read(CHUNK_BYTES):
                            member.write(chunk)
                            yield outlet.drain()
                self.included += 1
            if self.left_out:
                archive.writestr(LEFT_OUT, "".join(f"{one.path}: {one.reason}\r\n" for one in self.left_out))
        yield outlet.drain()

    def _open(self, photo: Photo) -> tuple[BinaryIO, str]:
        if self._contents == "originals":
            path = self._pictures.original(photo.id)
            return path.open("rb"), path.suffix
        if photo.kind == "video":
            return self._playback.bare_file(photo).open("rb"), ".mp4"
        taken = photo.taken if self._contents == "resized" else None
        return io.BytesIO(self._pictures.resized(photo.id, taken)), ".jpg"

    def _clip(self, photo: Photo) -> Iterator[tuple[BinaryIO, str]]:
        """A Live Photo's original is two files."""
        if self._contents == "originals" and photo.live:
            with suppress(SightwordsError, OSError):
                path = self._pictures.clip(photo.id)
                yield path.open("rb"), path.suffix

    def _entry(self, photo: Photo, name: str, source: BinaryIO) -> zipfile.ZipInfo:
        moment = datetime.now() if self._contents == "anonymous" else EPOCH + timedelta(seconds=photo.moment)
        entry = zipfile.ZipInfo(name, min(max(moment, EARLIEST), LATEST).timetuple()[:6])
        entry.external_attr = 0o644 << 16
        entry.file_size = source.seek(0, io.SEEK_END)  # it decides whether 64-bit sizes are needed
        source.seek(0)
        return entry

    def _unused(self, name: str, suffixes: Sequence[str]) -> list[str]:
        """A photo's files share a stem, by which other programs pair them.

        Windows and macOS would unpack names that differ only in case over each other.
        """
        stem, suffixes = _portable(name), [each[:1] + _portable(each[1:]) for each in suffixes]
        while True:
            keys = {(stem + suffix).casefold() for suffix in suffixes}
            self._uses.update(keys)
            if (uses := max(self._uses[key] for key in keys)) == 1:
                return [stem + suffix for suffix in suffixes]
            stem += f" ({uses})"


def _portable(name: str) -> str:
    name = _WINDOWS_DEVICE.sub("_", _UNPORTABLE.sub("_", unicodedata.normalize("NFC", name)))
    return name.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
