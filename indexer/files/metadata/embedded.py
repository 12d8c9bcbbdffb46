"""Finds the EXIF, XMP and IPTC blocks in each format, without decoding a pixel."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base

from indexer.files.formats import open_image

IPTC_RESOURCE = 0x0404  # among a JPEG's Photoshop resources
PNG_METADATA_CHUNKS = (b"eXIf", b"iTXt", b"tEXt", b"zTXt")
EXIF_TAGS = (
    *(Base.Orientation, Base.Make, Base.Model, Base.ImageDescription, Base.Artist, Base.Copyright),
    *(Base.DateTimeOriginal, Base.DateTimeDigitized, Base.DateTime, Base.XMLPacket),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords),
)


@dataclass(frozen=True)
class Blocks:
    exif: Mapping[int, Any] = field(default_factory=dict)
    gps: Mapping[int, Any] = field(default_factory=dict)
    xmp: bytes = b""
    iptc: bytes = b""
    texts: Mapping[str, Any] = field(default_factory=dict)
    """A PNG's own "Title", "Description", "Author" and "Copyright"."""


def blocks_of(file: IO[bytes], format: str) -> Blocks:
    if format == "TIFF":
        return _tiff_blocks(file)
    file.seek(0)
    info: dict[Any, Any] = _png_chunks(file) if format == "PNG" else open_image(file, format).info
    exif = Image.Exif()
    with suppress(Exception):  # a damaged block costs that block alone
        exif.load(info.get("exif") or _raw_profile(info, "exif") or _raw_profile(info, "APP1"))
    xmp = info.get("xmp") or _raw_profile(info, "xmp")
    iptc = info.get("photoshop", {}).get(IPTC_RESOURCE) or _raw_profile(info, "iptc")
    for block in info.get("metadata", ()) if format == "HEIF" else ():
        if block["type"] == "iptc":
            iptc = block["data"]
    return Blocks(*_exif_values(exif), xmp, iptc, info if format == "PNG" else {})


def _tiff_blocks(file: IO[bytes]) -> Blocks:
    """The blocks of a TIFF, or of a RAW file that is built like one."""
    exif, iptc = Image.Exif(), b""
    file.seek(0)
    header = file.read(4)
    exif.bigtiff = b"+" in header[2:]
    file.seek(0)
    with suppress(Exception):
        exif.load_from_fp(file)
        # Photoshop declares these bytes as integers, so Pillow's decoded value is of no use.
        iptc = exif._info._tagdata.get(Base.IPTCNAA, b"") if exif._info else b""
    values, gps = _exif_values(exif)
    xmp = values.get(Base.XMLPacket)
    return Blocks(values, gps, xmp if isinstance(xmp, bytes) else str(xmp or "").encode(), iptc)


def _exif_values(exif: Image.Exif) -> tuple[dict[int, Any], dict[int, Any]]:
    values: dict[int, Any] = {}
    gps: dict[int, Any] = {}
    for tag in EXIF_TAGS:
        with suppress(Exception):  # absent, or damaged
            values[tag] = exif[tag]
    with suppress(Exception):
        values |= {tag: value for tag, value in exif.get_ifd(IFD.Exif).items() if tag in EXIF_TAGS[1:]}
    with suppress(Exception):
        gps = exif.get_ifd(IFD.GPSInfo)
    return values, gps


def _png_chunks(file: IO[bytes]) -> dict[Any, Any]:
    """Metadata may follow the pixels, and Pillow would decode them all to get there."""
    file.seek(8)
    stream = PngImagePlugin.PngStream(file)
    with suppress(Exception):  # the end of the file, or of its sound part
        while True:
            kind, position, length = stream.read()
            if kind in PNG_METADATA_CHUNKS:
                with suppress(ValueError, SyntaxError):
                    stream.call(kind, position, length)
            file.seek(position + length + 4)
    return stream.im_info


def _raw_profile(info: Mapping[Any, Any], name: str) -> bytes:
    """ImageMagick and Exiv2 keep a block in a PNG as text: its name, its length, then hexadecimal."""
    with suppress(ValueError, IndexError):
        return bytes.fromhex(str(info.get(f"Raw profile type {name}", "")).split(maxsplit=2)[2])
    return b""
