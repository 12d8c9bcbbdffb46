"""What is kept of a photo's text. Reading it back needs no network and no OpenCV."""

import json
import zlib
from dataclasses import dataclass
from typing import Self

from annotate.tag import Box

UNREAD = zlib.compress(b"null")
"""The record of a photo that was passed over. It has no lines, but is not that of a photo with no text."""


@dataclass(frozen=True)
class Transcript:
    lines: tuple[tuple[str, Box], ...] = ()
    """In reading order."""

    def to_bytes(self) -> bytes:
        rows = [(text, *(round(side, 5) for side in box)) for text, box in self.lines]
        return zlib.compress(json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode())

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        rows = json.loads(zlib.decompress(record)) or ()
        return cls(tuple((text, (x, y, width, height)) for text, x, y, width, height in rows))
