"""A video's record: those of its frames, one after another, and then their index. A still is one frame.

The cover comes first. It is the frame of the thumbnail, and stands for the video wherever one record for
each photo is wanted, as in learning.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotate.arrays import Array, pack, unpack

MARK = b"\0frames\0"
TRAILER = struct.Struct("<I8s")
"""The index's length, and the mark."""


class Frame(NamedTuple):
    at: float | None
    """Its second. None for a still."""
    record: bytes


def join_frames(frames: Sequence[Frame], cover: float) -> bytes:
    ordered = sorted(frames, key=lambda frame: frame.at != cover)
    index = pack(
        np.array([frame.at for frame in ordered], np.float64),
        np.cumsum([len(frame.record) for frame in ordered], dtype=np.uint32),
    )
    return b"".join([*(frame.record for frame in ordered), index, TRAILER.pack(len(index), MARK)])


def frames_of(record: bytes) -> list[Frame]:
    """The cover, and then the others in order of time."""
    if not record.endswith(MARK):
        return [Frame(None, record)]
    length, _ = TRAILER.unpack(record[-TRAILER.size :])
    index = unpack(record[-TRAILER.size - length : -TRAILER.size])
    if len(index) != 2:
        raise zlib.error("The index of frames is damaged.")
    seconds, ends = (array.tolist() for array in index)
    return [Frame(at, record[start:end]) for at, start, end in zip(seconds, [0, *ends], ends, strict=False)]


def frame_table(seconds: Sequence[Sequence[float | None]]) -> dict[str, Array]:
    """For an index whose rows are frames: where each photo's begin, and each row's second, or NaN.

    Stills alone need none.
    """
    if all(list(own) == [None] for own in seconds):
        return {}
    return {
        "frame_starts": np.cumsum([0, *map(len, seconds)], dtype=np.uint32),
        "seconds": np.array([np.nan if at is None else at for own in seconds for at in own], np.float64),
    }


def frame_near(record: bytes, second: float | None) -> Frame:
    """Without a second, the cover."""
    frames = frames_of(record)
    return frames[0] if second is None else min(frames, key=lambda frame: abs((frame.at or 0) - second))


def is_sound(record: bytes) -> bool:
    """Every frame's record is one zlib stream, which carries a checksum."""
    try:
        for frame in frames_of(record):
            stream = zlib.decompressobj()
            stream.decompress(frame.record)
            if stream.unused_data or not stream.eof:
                return False
    except (zlib.error, TypeError, AttributeError, struct.error):
        return False
    return True
