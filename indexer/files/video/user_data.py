"""Takes out of an H.264 or HEVC stream the notes that a recorder put between its pictures.

AVCHD cameras and dashcams keep their position there, and it outlives a copy into another container.
FFmpeg's own filter would take the other messages too, and some of them say where decoding can start.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

USER_DATA = (4, 5)
"""Two types of supplemental enhancement information (SEI): registered, and not."""
MESSAGE = re.compile(rb"(\xff*+.)(\xff*+.)", re.DOTALL)
END = b"\x80"
NEEDS_ESCAPE = re.compile(rb"\0\0(?=[\0-\x03])")
"""A 3 is put after two zeros that could be taken for the start of a unit."""


@dataclass(frozen=True)
class UnitSyntax:
    """Of a codec's NAL units, as MP4, Matroska and FLV store them: each after its length."""

    length_at: int
    """The byte of the stream's header whose last two bits count the bytes of a length, less one."""
    header_bytes: int
    type_mask: int
    supplemental: tuple[int, ...]
    """What the mask leaves of the first byte of an SEI unit."""


SYNTAX = {"h264": UnitSyntax(4, 1, 0x1F, (6,)), "hevc": UnitSyntax(21, 2, 0x7E, (39 << 1, 40 << 1))}


def without_user_data(packet: bytes, syntax: UnitSyntax, stream_header: bytes) -> bytes:
    width, position, kept = (int.from_bytes(stream_header[syntax.length_at :][:1]) & 3) + 1, 0, []
    while (start := position + width) < len(packet):
        position = start + int.from_bytes(packet[position:start])
        unit = packet[start:position]
        if unit and unit[0] & syntax.type_mask in syntax.supplemental:
            messages = b"".join(_other_messages(unit[syntax.header_bytes :]))
            unit = messages and unit[: syntax.header_bytes] + NEEDS_ESCAPE.sub(b"\0\0\x03", messages + END)
        kept += [len(unit).to_bytes(width), unit] if unit else []
    return b"".join(kept)


def _other_messages(body: bytes) -> Iterator[bytes]:
    """Each is a type, a size and so many bytes. A number is the sum of its bytes, of which 255 goes on."""
    body, position = body.replace(b"\0\0\x03", b"\0\0"), 0
    while start := MESSAGE.match(body, position):
        position = start.end() + sum(start[2])
        if sum(start[1]) not in USER_DATA and position < len(body):
            yield body[start.start() : position]
