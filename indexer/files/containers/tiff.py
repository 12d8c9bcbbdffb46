"""Reads TIFF directories, which are also the form of EXIF and of most RAW files."""

import io
import math
import re
import struct
from collections.abc import Collection
from typing import IO, Any

from PIL.ExifTags import GPS, IFD, Base

from indexer.files.containers.blocks import MAX_BLOCK_BYTES, Blocks, Tags
from indexer.files.containers.photoshop import add_resources
from indexer.files.orientation import known_orientation

HEADER = re.compile(rb"II\*\0|MM\0\*")
NUMBER_CODES = {
    3: "H",
    4: "I",
    5: "II",
    8: "h",
    9: "i",
    10: "ii",
    11: "f",
    12: "d",
    13: "I",
    16: "Q",
    18: "Q",
}
"""By TIFF's field type. Two codes are a fraction. Every other type is taken as bytes."""
MAX_ENTRIES = 1000
MAX_NUMBERS = 16
# Photoshop declares these bytes as integers.
ALWAYS_BYTES = (Base.IPTCNAA, Base.XMLPacket, Base.ImageResources)
IMAGE_TITLE, PHOTOGRAPHER = 0xA436, 0xA437  # new in EXIF 3
EXIF_TAGS = frozenset(
    (
        *(Base.ImageWidth, Base.ImageLength, Base.ExifImageWidth, Base.ExifImageHeight, Base.Orientation),
        *(Base.Make, Base.Model, Base.Software, Base.Artist, PHOTOGRAPHER, Base.Copyright),
        *(Base.ImageDescription, IMAGE_TITLE, Base.UserComment, Base.Rating, Base.RatingPercent),
        *(Base.DateTimeOriginal, Base.OffsetTimeOriginal, Base.DateTimeDigitized, Base.DateTime),
        *(Base.XPTitle, Base.XPSubject, Base.XPComment, Base.XPAuthor, Base.XPKeywords),
        *(IFD.Exif, IFD.GPSInfo, Base.MakerNote, *ALWAYS_BYTES),
    )
)
GPS_TAGS = frozenset((*range(GPS.GPSLatitudeRef, GPS.GPSLongitude + 1), GPS.GPSDateStamp, GPS.GPSTimeStamp))


class Directories:
    """The directories of one TIFF. Olympus and Panasonic change its signature, so that is not checked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._length = file.seek(0, io.SEEK_END)
        header = self._bytes(0, 16).ljust(16, b"\0")
        self._order = "<" if header.startswith(b"II") else ">"
        is_big = b"+" in header[2:4]
        self._count_code, self._offset_code = ("Q", "Q") if is_big else ("H", "I")
        (self._first,) = struct.unpack_from(self._order + self._offset_code, header, 8 if is_big else 4)

    def first(self, wanted: Collection[int]) -> Tags:
        return self.at(self._first, wanted)

    def at(self, offset: object, wanted: Collection[int]) -> Tags:
        """Those of the `wanted` tags that are there and sound."""
        counter = struct.Struct(self._order + self._count_code)
        if not isinstance(offset, int) or not 0 < offset <= self._length - counter.size:
            return {}
        entry = struct.Struct(f"{self._order}HH{self._offset_code}{struct.calcsize(self._offset_code)}s")
        count = min(counter.unpack(self._bytes(offset, counter.size))[0], MAX_ENTRIES)
        table = self._bytes(offset + counter.size, count * entry.size)
        found: Tags = {}
        for tag, kind, number, field in entry.iter_unpack(table[: len(table) - len(table) % entry.size]):
            if tag in wanted and tag not in found:
                found[tag] = self._value(tag, kind, number, field)
        return {tag: value for tag, value in found.items() if value not in (b"", ())}

    def _value(self, tag: int, kind: int, count: int, field: bytes) -> Any:
        code = NUMBER_CODES.get(kind, "B")
        width = struct.calcsize(self._order + code)
        length = count * width
        if length <= len(field):
            data = field[:length]
        else:
            data = self._bytes(struct.unpack(self._order + self._offset_code, field)[0], length)
        if kind not in NUMBER_CODES or tag in ALWAYS_BYTES:
            return data
        whole = data[: min(len(data) // width, MAX_NUMBERS) * width]
        numbers = tuple(_number(*parts) for parts in struct.iter_unpack(self._order + code, whole))
        return numbers[0] if len(numbers) == 1 else numbers

    def _bytes(self, offset: int, length: int) -> bytes:
        if offset >= self._length:
            return b""
        self._file.seek(offset)
        return self._file.read(min(length, self._length - offset, MAX_BLOCK_BYTES))


def _number(value: float, divisor: int | None = None) -> float:
    if divisor is None:
        return value
    return value / divisor if divisor else math.nan


def tiff_blocks(file: IO[bytes]) -> Blocks:
    blocks = Blocks()
    _add_directories(blocks, Directories(file))
    size = blocks.exif.get(Base.ImageWidth), blocks.exif.get(Base.ImageLength)
    if isinstance(size[0], int) and isinstance(size[1], int):
        blocks.size = size[0], size[1]
    blocks.turned_by_decoder = blocks.orientation
    return blocks


def add_exif(blocks: Blocks, data: bytes) -> None:
    """Writers put all sorts of things before the header. What an earlier block said stands."""
    if header := HEADER.search(data):
        _add_directories(blocks, Directories(io.BytesIO(data[header.start() :])))


def _add_directories(blocks: Blocks, directories: Directories) -> None:
    first = directories.first(EXIF_TAGS)
    details = directories.at(first.get(IFD.Exif), EXIF_TAGS - {Base.Orientation})
    blocks.exif = first | details | blocks.exif
    blocks.gps = blocks.gps or directories.at((details | first).get(IFD.GPSInfo), GPS_TAGS)
    blocks.orientation = known_orientation(blocks.exif.get(Base.Orientation)) or 1
    blocks.xmp += first.get(Base.XMLPacket, b"")
    blocks.iptc = blocks.iptc or first.get(Base.IPTCNAA, b"")
    add_resources(blocks, first.get(Base.ImageResources, b""))
