"""A JPEG for each photo, named by the photo's content. Each carries a checksum, so damage is never served."""

import struct
import zlib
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

    def path(self, content: bytes) -> Path:
        return self.folder / content[:1].hex() / f"{content.hex()}.jpg"

    def read(self, content: bytes) -> bytes | None:
        """None if it is missing or damaged."""
        try:
            jpeg = self.path(content).read_bytes()
        except OSError:
            return None
        return jpeg if _is_sound(jpeg) else None

    def keep(self, content: bytes, jpeg: bytes) -> None:
        path, body = self.path(content), jpeg.removesuffix(END)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as draft:
            draft.write_bytes(body + CHECKSUM.pack(LABEL, zlib.crc32(body)) + END)

    def discard(self, content: bytes) -> None:
        self.path(content).unlink(missing_ok=True)
