"""Reads EXIF, with the fields that Windows adds to it, and a PNG's or JPEG's own texts."""

import io
import math
from contextlib import suppress
from email.utils import parsedate_to_datetime

from PIL.ExifTags import GPS, Base

from indexer.files.containers.blocks import Blocks, Tags
from indexer.files.containers.tiff import IMAGE_TITLE, PHOTOGRAPHER, Directories
from indexer.files.metadata import captions, fields, screenshots
from indexer.files.metadata.moments import Moment, moment_of, parse_moment
from indexer.files.metadata.statement import Statement
from indexer.metadata import EPOCH, Metadata

APPLE_NOTE = b"Apple iOS\0\0\x01MM"
BURST_UUID, CONTENT_IDENTIFIER = 0x0B, 0x11


def read_exif(blocks: Blocks) -> Statement:
    exif, gps = blocks.exif, blocks.gps

    def windows(tag: int) -> str | None:
        value = exif.get(tag)
        return fields.text(value.decode("utf-16-le", "ignore")) if isinstance(value, bytes) else None

    latitude, longitude = fields.position(
        fields.degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
        fields.degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
    )
    user_comment = _user_comment(exif.get(Base.UserComment))
    said = Metadata(
        camera=fields.camera(exif.get(Base.Make), exif.get(Base.Model)),
        latitude=latitude,
        longitude=longitude,
        title=captions.caption(windows(Base.XPTitle), exif.get(IMAGE_TITLE)),
        description=captions.caption(exif.get(Base.ImageDescription), windows(Base.XPComment)),
        creator=fields.text(exif.get(Base.Artist))
        or fields.text(exif.get(PHOTOGRAPHER))
        or windows(Base.XPAuthor),
        rights=fields.text(exif.get(Base.Copyright)),
        keywords=fields.keywords([windows(Base.XPKeywords)]),
        rating=fields.rating(exif.get(Base.Rating), exif.get(Base.RatingPercent)),
        screenshot=screenshots.is_marked(
            user_comment, exif.get(Base.ImageDescription), program=exif.get(Base.Software)
        ),
        live_id=_apple_text(exif.get(Base.MakerNote), CONTENT_IDENTIFIER),
        burst_id=_apple_text(exif.get(Base.MakerNote), BURST_UUID),
    )
    return Statement(
        said,
        taken=parse_moment(exif.get(Base.DateTimeOriginal), offset=exif.get(Base.OffsetTimeOriginal)),
        created=parse_moment(exif.get(Base.DateTimeDigitized)),
        modified=parse_moment(exif.get(Base.DateTime)),
        instant=_satellite_time(gps),
        headline=captions.caption(windows(Base.XPSubject)),
        comment=captions.comment(user_comment),
    )


def read_texts(blocks: Blocks) -> Statement:
    texts = blocks.texts
    said = Metadata(
        title=captions.caption(texts.get("title")),
        description=captions.caption(texts.get("description")),
        creator=fields.text(texts.get("author")),
        rights=fields.text(texts.get("copyright")),
        screenshot=screenshots.is_marked(texts.get("comment"), program=texts.get("software")),
    )
    created = _creation_time(fields.text(texts.get("creation time")))
    return Statement(said, created=created, comment=captions.comment(texts.get("comment")))


def _apple_text(note: object, tag: int) -> str | None:
    """Apple's maker note is a TIFF directory that begins after a header of its own."""
    if not (isinstance(note, bytes) and note.startswith(APPLE_NOTE)):
        return None
    as_tiff = b"MM\0*" + len(APPLE_NOTE).to_bytes(4) + note[8:]
    return fields.text(Directories(io.BytesIO(as_tiff)).first([tag]).get(tag))


def _user_comment(value: object) -> str | bytes | None:
    """Its first eight bytes name the encoding."""
    if not isinstance(value, bytes):
        return None
    encoding, data = value[:8].rstrip(b"\0 ").upper(), value[8:]
    if encoding == b"UNICODE":
        # Writers disagree on the byte order. In any one script, the high bytes vary less than the low ones.
        is_big_endian = data.startswith(b"\xfe\xff") or _spread(data[0::2]) < _spread(data[1::2])
        return data.decode("utf-16-be" if is_big_endian else "utf-16-le", "ignore")
    if encoding == b"JIS":
        return data.decode("iso2022_jp" if b"\x1b" in data else "shift_jis", "ignore")
    return data if encoding in (b"ASCII", b"") else value


def _spread(half: bytes) -> tuple[int, int]:
    values = set(half) or {0}
    return len(values), max(values) - min(values)


def _satellite_time(gps: Tags) -> int | None:
    day, clock = parse_moment(gps.get(GPS.GPSDateStamp)), gps.get(GPS.GPSTimeStamp)
    if not day or day.local.year < 1990 or not isinstance(clock, tuple) or len(clock) != 3:
        return None
    seconds = clock[0] * 3600 + clock[1] * 60 + clock[2]
    return int((day.local - EPOCH).total_seconds() + seconds) if math.isfinite(seconds) else None


def _creation_time(text: str | None) -> Moment | None:
    """PNG recommends the form of an e-mail's date, and most programs write EXIF's."""
    with suppress(ValueError, OverflowError):
        return parse_moment(text) or moment_of(*parsedate_to_datetime(text or "").timetuple()[:6])
    return None
