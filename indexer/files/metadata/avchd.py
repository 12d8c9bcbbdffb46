"""The date, camera and position in an MTS file, which AVCHD keeps inside the H.264 stream."""

import re
import struct

from indexer.files.metadata import fields
from indexer.files.metadata.moments import parse_moment
from indexer.files.metadata.statement import Statement
from indexer.metadata import Metadata

MARK = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
"""Then come a count, and so many entries: a byte that names a field, and four of its value."""
ENTRY = struct.Struct("B4s")
LONGEST = 1 + 255 * 2 * ENTRY.size
DATE, LATITUDE, LONGITUDE, MAKE, SONY_MODEL = 0x18, 0xB1, 0xB5, 0xE0, 0xE4
MAKERS = {b"\x01\x03": "Panasonic", b"\x01\x08": "Sony", b"\x10\x11": "Canon", b"\x11\x04": "JVC"}


def read_avchd(packets: bytes) -> Statement:
    # H.264 puts a 3 after any two zeros that could be taken for the start of a unit.
    data = re.sub(b"\0\0\x03", b"\0\0", packets.partition(MARK)[2][:LONGEST])
    if not data:
        return Statement()
    count = min(data[0], (len(data) - 1) // ENTRY.size)
    entries: dict[int, bytes] = dict(ENTRY.iter_unpack(data[1 : 1 + count * ENTRY.size]))

    def joined(first: int, count: int) -> bytes:
        return b"".join(entries.get(name, bytes(4)) for name in range(first, first + count))

    def degrees(first: int) -> float:
        """A letter for the hemisphere, then degrees, minutes and seconds as fractions."""
        parts = [f"{above}/{below}" for above, below in struct.iter_unpack(">HH", joined(first + 1, 3))]
        return fields.degrees(parts, joined(first, 1))

    make = MAKERS.get(joined(MAKE, 1)[:2])
    latitude, longitude = fields.position(degrees(LATITUDE), degrees(LONGITUDE))
    camera = fields.camera(make, joined(SONY_MODEL, 3) if make == "Sony" else None)
    said = Metadata(camera=camera or None, latitude=latitude, longitude=longitude)
    # After a byte for the zone come the digits of the local time, two to a byte.
    return Statement(
        said, taken=parse_moment("{}{}{}{}T{}{}{}".format(*joined(DATE, 2)[1:].hex(" ").split()))
    )
