"""Reads what a video says of itself: its container's tags, and what cameras put beside them."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice

from defusedxml.ElementTree import ParseError, fromstring

from indexer.files.containers.blocks import Blocks
from indexer.files.containers.boxes import XMP_BOX, boxes
from indexer.files.containers.tiff import add_exif
from indexer.files.metadata import avchd, captions, fields
from indexer.files.metadata.exif import read_exif
from indexer.files.metadata.moments import Moment, at_instant, parse_moment
from indexer.files.metadata.statement import Statement
from indexer.files.reading import Source, opened
from indexer.files.video.opening import open_video
from indexer.metadata import EPOCH, Metadata

APPLE = "com.apple.quicktime."
ISO_6709 = re.compile(r"([+-]\d+(?:\.\d*)?)([+-]\d+(?:\.\d*)?)", re.ASCII)
EXIF_IN_JPEG = re.compile(rb"\xff\xe1..Exif\0\0", re.DOTALL)
PHONE_TAGS = ("com.android.", "com.samsung.android.", APPLE)
ACTION_CAMERAS = re.compile("GoPro|Ambarella")
"""They name themselves in a track's handler, and write their clock's time where UTC belongs."""
FIRST_PACKETS = 2
"""AVCHD repeats its details with every keyframe."""


def read_video(source: Source) -> tuple[Blocks, Statement]:
    """Its XMP, and all else that it says. Only its header and first frame are read."""
    with open_video(source) as video:
        # PyAV takes every tag for UTF-8, and escapes the bytes that are not, as in an AVI's Windows-1252.
        tags = {
            name.lower(): value.encode(errors="surrogateescape")
            for name, value in video.container.metadata.items()
        }
        handler = video.stream.metadata.get("handler_name", "")
        format = video.format
        first = b"".join(map(bytes, islice(video.packets(), FIRST_PACKETS))) if format == "mpegts" else b""
    blocks, by_camera = Blocks(xmp=tags.get("xmp", b"")), avchd.read_avchd(first)
    if format == "mov":
        by_camera = _from_boxes(source, blocks)
    is_local = format == "avi" or bool(ACTION_CAMERAS.search(handler))
    tagged = _from_tags(tags, is_local)
    said = {name: value for name, value in vars(by_camera.said).items() if value}
    return blocks, replace(tagged, said=replace(tagged.said, **said), taken=tagged.taken or by_camera.taken)


def _from_tags(tags: Mapping[str, bytes], is_local: bool) -> Statement:
    """`is_local`: the time of creation is on the camera's clock, and not in UTC."""

    def tag(*names: str) -> str | None:
        """Programs that copy a QuickTime file's tags keep some of their names, and shorten others."""
        spellings = (prefix + name for name in names for prefix in (*PHONE_TAGS, ""))
        return next(filter(None, (fields.text(tags.get(each)) for each in spellings)), None)

    latitude, longitude = _position(tag("location.iso6709", "location") or "")
    said = Metadata(
        camera=fields.camera(tag("make", "manufacturer"), tag("model")),
        latitude=latitude,
        longitude=longitude,
        title=captions.caption(tag("title"), tag("displayname")),
        description=captions.caption(tag("description")),
        creator=tag("author", "artist"),
        rights=tag("copyright"),
        keywords=fields.keywords((tag("keywords") or "").split(",")),
        live_id=tag("content.identifier"),
    )
    return replace(_dates(tag, is_local), said=said, comment=captions.comment(tag("comment")))


def _dates(tag: Callable[..., str | None], is_local: bool) -> Statement:
    """Apple's date outlives an export, which renews the container's. Samsung states the zone apart."""
    text = tag("creationdate", "date") or ""
    stated, written = parse_moment(text), parse_moment(tag("creation_time"))
    if text.endswith("Z"):
        stated, written, is_local = None, stated or written, False
    if not written or (stated and stated.precision == "second"):
        return Statement(taken=stated)
    if is_local:
        return Statement(taken=Moment(written.local))
    instant = int((written.local - EPOCH).total_seconds())
    with suppress(ValueError):
        stated = at_instant(instant, datetime.strptime(tag("utc_offset") or "", "%z").tzinfo)
    return Statement(taken=stated, instant=instant)


def _position(text: str) -> tuple[float, float] | tuple[None, None]:
    """As "+49.1989+016.6071+222.469/". Further digits before the point are minutes, and then seconds."""
    if not (match := ISO_6709.match(text)):
        return None, None

    def degrees(number: str, width: int) -> float:
        whole, _, fraction = number[1:].partition(".")
        width = width if len(whole) - width in (2, 4) else len(whole)
        parts = [whole[:width], *re.findall("..", whole[width:])]
        return fields.degrees([*parts[:-1], f"{parts[-1]}.{fraction}"], "S" if number[0] == "-" else "N")

    return fields.position(degrees(match[1], 2), degrees(match[2], 3))


def _from_boxes(source: Source, blocks: Blocks) -> Statement:
    """Canon and Panasonic keep a small JPEG with EXIF in an MP4 or MOV, and Sony a page of XML."""
    by_sony = Statement()
    with opened(source) as file:
        for kind, data in boxes(file, (b"moov", b"uuid", b"meta")):
            if kind == b"uuid" and data.startswith(XMP_BOX):
                blocks.xmp = blocks.xmp or data[len(XMP_BOX) :]
            elif kind == b"meta" and (start := data.find(b"<NonRealTimeMeta")) >= 0:
                by_sony = _from_sony(data[start:].rstrip(b"\0"))
            for _, notes in boxes(io.BytesIO(data), (b"udta",)) if kind == b"moov" else ():
                if exif := EXIF_IN_JPEG.search(notes):
                    add_exif(blocks, notes[exif.end() :])
    return read_exif(blocks) if blocks.exif else by_sony


def _from_sony(page: bytes) -> Statement:
    with suppress(ParseError, ValueError):
        elements = {each.tag.rpartition("}")[2]: each.attrib for each in fromstring(page)}
        device = elements.get("Device", {})
        said = Metadata(camera=fields.camera(device.get("manufacturer"), device.get("modelName")))
        return Statement(said, taken=parse_moment(elements.get("CreationDate", {}).get("value")))
    return Statement()
