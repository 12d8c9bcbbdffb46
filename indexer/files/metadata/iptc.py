"""Reads IPTC's Information Interchange Model. Pillow's reader drops all datasets when one is damaged."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from indexer.files.containers.blocks import Blocks
from indexer.files.metadata import captions, fields
from indexer.files.metadata.moments import parse_moment
from indexer.files.metadata.statement import Statement
from indexer.metadata import Metadata

DATASET = re.compile(rb"\x1c([\x01-\x09])(.)(..)", re.DOTALL)  # marker, record, number, length
APPLICATION_RECORD = b"\2"
LONG_FORM = 0x8000  # the rest of such a length counts the bytes that hold the real one
TITLE, KEYWORDS, LOCATION_NAME, DATE, TIME, DIGITISED_DATE, DIGITISED_TIME = 5, 25, 27, 55, 60, 62, 63
CREATOR, CITY, SUBLOCATION, STATE, COUNTRY, HEADLINE, RIGHTS, CAPTION = 80, 90, 92, 95, 101, 105, 116, 120
SHORTEST_LIMIT, KEYWORD_LIMIT = 32, 64
"""In bytes. A longer value from XMP is cut to fit."""
LONGEST_LETTER = 4
SHARED_WITH_XMP = ("title", "description", "creator", "rights", "district", "town", "region", "country")


def read_iptc(block: bytes) -> Statement:
    found = _datasets(block)

    def first(number: int) -> str | None:
        return next(filter(None, map(fields.text, found[number])), None)

    said = Metadata(
        district=first(SUBLOCATION),
        town=first(CITY),
        region=first(STATE),
        country=first(COUNTRY),
        other_places=fields.keywords(found[LOCATION_NAME]),
        title=captions.caption(*found[TITLE]),
        description=captions.caption(*found[CAPTION]),
        creator=fields.names(found[CREATOR]),
        rights=first(RIGHTS),
        keywords=fields.keywords(found[KEYWORDS]),
    )
    return Statement(
        said,
        taken=parse_moment(f"{first(DATE)} {first(TIME)}", first(DATE)),
        created=parse_moment(f"{first(DIGITISED_DATE)} {first(DIGITISED_TIME)}", first(DIGITISED_DATE)),
        headline=captions.caption(*found[HEADLINE]),
    )


def later_edits(blocks: Blocks, iptc: Statement, xmp: Statement) -> Statement:
    """What a program that knows no XMP has changed. MWG's guidelines tell that by the digest."""
    if blocks.iptc_digest in (b"", hashlib.md5(blocks.iptc, usedforsecurity=False).digest()):
        return Statement()
    changed = {
        name: value
        for name in SHARED_WITH_XMP
        if (value := getattr(iptc.said, name)) and not _is_copy(value, getattr(xmp.said, name) or "")
    }
    is_redated = iptc.taken and not (xmp.taken and iptc.taken.holds(xmp.taken))
    return Statement(Metadata(**changed), taken=iptc.taken if is_redated else None)


def less_copies(older: Iterable[str], newest: Sequence[str]) -> Iterator[str]:
    """The keywords of an older kind of list that are no cut or mis-encoded copy of one in XMP."""
    cut = {word.encode()[:KEYWORD_LIMIT].decode(errors="ignore").strip() for word in newest}
    # Words with no plain letter all look alike in this way, and only question marks are surely garbled.
    garbled = {_skeleton(word) for word in newest if not word.isascii()} - {"?"}
    return (word for word in older if word.strip("? ") and word not in cut and _skeleton(word) not in garbled)


def _is_copy(older: str, newest: str) -> bool:
    may_be_cut = len(older.encode()) > SHORTEST_LIMIT - LONGEST_LETTER
    own, whole = _skeleton(older), _skeleton(newest)
    return whole.startswith(own) if may_be_cut else whole == own


def _skeleton(text: str) -> str:
    """What is left of it in any wrong encoding."""
    return re.sub(r"[^ -~]+|\?+", "?", text)


def _datasets(block: bytes) -> defaultdict[int, list[bytes]]:
    """Each is looked for from the end of the last, so that padding or stray bytes cost nothing."""
    found: defaultdict[int, list[bytes]] = defaultdict(list)
    position = 0
    while match := DATASET.search(block, position):
        start, length = match.end(), int.from_bytes(match[3])
        if LONG_FORM < length <= LONG_FORM + 4:
            start += length - LONG_FORM
            length = int.from_bytes(block[match.end() : start])
        if start + length > len(block):  # a false marker, or a damaged length
            position = match.start() + 1
            continue
        position = start + length
        if match[1] == APPLICATION_RECORD:
            found[match[2][0]].append(block[start:position])
    return found
