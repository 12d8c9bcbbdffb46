"""Reads IPTC's Information Interchange Model. Pillow's reader drops all datasets when one is damaged."""

import struct
from collections import defaultdict

from indexer.files.metadata import fields
from indexer.files.metadata.record import Metadata, Statement

DATASET = struct.Struct(">BBBH")  # marker, record, number, length
MARKER, APPLICATION_RECORD = 0x1C, 2
TITLE, KEYWORDS, DATE, TIME, CREATOR, CITY, COUNTRY, RIGHTS, CAPTION = 5, 25, 55, 60, 80, 90, 101, 116, 120


def read_iptc(block: bytes) -> Statement:
    found = _datasets(block)

    def first(number: int) -> str | None:
        return fields.text(found[number][0]) if found[number] else None

    said = Metadata(
        taken=fields.date(f"{first(DATE)} {first(TIME)}", first(DATE)),
        town=first(CITY),
        country=first(COUNTRY),
        title=first(TITLE),
        description=fields.caption(first(CAPTION)),
        creator=fields.names(found[CREATOR]),
        rights=first(RIGHTS),
        keywords=fields.keywords(found[KEYWORDS]),
    )
    return Statement(said)


def _datasets(block: bytes) -> defaultdict[int, list[bytes]]:
    found: defaultdict[int, list[bytes]] = defaultdict(list)
    offset = block.find(MARKER)  # in a PNG, Photoshop's resource header stands first
    while 0 <= offset <= len(block) - DATASET.size:
        marker, record, number, length = DATASET.unpack_from(block, offset)
        if marker != MARKER:
            break
        offset += DATASET.size + length
        if record == APPLICATION_RECORD:
            found[number].append(block[offset - length : offset])
    return found
