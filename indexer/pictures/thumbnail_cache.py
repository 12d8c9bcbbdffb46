"""A JPEG for each photo, and for each chosen frame of a video, named by the photo's content.

Each carries a checksum, so damage is never served.
"""

import shutil
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

from indexer.files.replacing import replacing

START, END = b"\xff\xd8", b"\xff\xd9"
CHECKSUM = struct.Struct(">6sI")
LABEL = b"\xff\xfe\x00\x08SW"
"""A JPEG comment of six bytes, which stands just before the end: two letters and the checksum."""
ZEROED = bytes(256)


def _is_sound(jpeg: bytes) -> bool:
    body, trailer = jpeg[: -CHECKSUM.size - len(END)], jpeg[-CHECKSUM.size - len(END) :]
    if trailer.startswith(LABEL):
        return trailer == CHECKSUM.pack(LABEL, zlib.crc32(body)) + END
    # Format 1 wrote no checksum. A failing disk leaves a file cut short, or zeroes a sector of it.
    return jpeg.startswith(START) and jpeg.endswith(END) and ZEROED not in jpeg


class ThumbnailCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, content: bytes, at: float | None = None) -> Path:
        name = content.hex() if at is None else f"{content.hex()}/{round(at * 1000)}"
        return self.folder / content[:1].hex() / f"{name}.jpg"

    def read(self, content: bytes, at: float | None = None) -> bytes | None:
        """None if it is missing or damaged."""
        try:
            jpeg = self.path(content, at).read_bytes()
        except OSError:
            return None
        return jpeg if _is_sound(jpeg) else None

    def keep(self, content: bytes, jpeg: bytes, at: float | None = None) -> None:
        path, body = self.path(content, at), jpeg.removesuffix(END)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as draft:
            draft.write_bytes(body + CHECKSUM.pack(LABEL, zlib.crc32(body)) + END)

    def keep_frames(self, content: bytes, jpegs: Mapping[float, bytes]) -> None:
        for at, jpeg in jpegs.items():
            self.keep(content, jpeg, at)

    def discard(self, content: bytes) -> None:
        shutil.rmtree(self.path(content, 0).parent, ignore_errors=True)
        self.path(content).unlink(missing_ok=True)
