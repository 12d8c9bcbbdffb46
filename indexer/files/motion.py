"""The clip in a motion photo: Google's and Samsung's phones put an MP4 after the picture, in its file."""

import os
import re
from pathlib import Path
from typing import IO

from annotate.errors import SightwordsError
from indexer.files.reading import reading

ANNOUNCED = re.compile(rb"MotionPhoto|MicroVideo")
SAMSUNG_TRAILER = b"SEFT"
MP4_START = re.compile(rb"\0\0\0[\x10-\x40]ftyp(?:mp4[12]|iso[m2-6]|qt  |avc1)")
MOST_BYTES = 64 * 2**20


def may_have_clip(file: IO[bytes], xmp: bytes) -> bool:
    """An editor keeps the announcement and drops the clip, so only `clip_start` is proof."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - len(SAMSUNG_TRAILER)))
    return file.read() == SAMSUNG_TRAILER or bool(ANNOUNCED.search(xmp))


def clip_start(file: IO[bytes]) -> int | None:
    """It is searched for, since the offsets that files state go stale when their metadata is edited."""
    file.seek(0)
    data = file.read(MOST_BYTES)
    found = MP4_START.search(data, 1)
    return found.start() if found and b"moov" in data[found.start() :] else None


def clip_of(path: Path) -> bytes:
    with reading(path) as file:
        if (start := clip_start(file)) is None:
            raise SightwordsError("The photo holds no clip.")
        file.seek(start)
        return file.read(MOST_BYTES)
