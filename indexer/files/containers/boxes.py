"""The formats that are made of nested boxes: HEIF, AVIF, Canon's CR3, MP4 and MOV."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from PIL.ExifTags import Base

from indexer.files.containers.blocks import MAX_BLOCK_BYTES, Blocks, ColourCoding, Size
from indexer.files.containers.tiff import GPS_TAGS, Directories, add_exif
from indexer.files.orientation import SIDEWAYS, then

MAX_BOXES = 10_000
QUARTER_TURNS = (1, 8, 3, 6)  # EXIF's codes for none to three turns against the clock
MIRRORS = (4, 2)  # top to bottom, left to right
CROP = struct.Struct(">4I")  # a width and a height, as fractions
CANON_BOX = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
XMP_BOX = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


class TiledPicture(NamedTuple):
    size: Size
    """As it is stored."""
    tiles: tuple[int, ...]
    """The numbers of their items, row by row. A picture that is no grid is its own one tile."""
    matrix: tuple[int, bool] | None
    """H.273's number for the matrix from YCbCr, and whether the range is full. It overrules the tiles'."""


def add_picture_properties(blocks: Blocks, file: IO[bytes]) -> None:
    """The size, turn and colour coding of a HEIF's or AVIF's main picture. EXIF must have been added."""
    turn = None
    for kind, data in _properties(file):
        if kind == b"ispe":
            blocks.size = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
        elif kind == b"clap" and len(data) >= CROP.size:  # an encoder pads a picture to whole blocks
            width, per_width, height, per_height = CROP.unpack_from(data)
            blocks.size = width // (per_width or 1), height // (per_height or 1)
        elif kind == b"irot" and data:
            turn = then(turn or 1, QUARTER_TURNS[data[0] & 3])
        elif kind == b"imir" and data:
            turn = then(turn or 1, MIRRORS[data[0] & 1])
        elif kind == b"colr" and data.startswith(b"nclx"):
            blocks.colour_coding = ColourCoding(int.from_bytes(data[4:6]), int.from_bytes(data[6:8]))
    blocks.turned_by_decoder = turn or 1
    # The standard says to ignore EXIF's turn, but Samsung's phones state no other. A converter that turned
    # the pixels and copied EXIF unchanged gives itself away by EXIF's size.
    exif_size = blocks.exif.get(Base.ExifImageHeight), blocks.exif.get(Base.ExifImageWidth)
    is_stale = blocks.orientation in SIDEWAYS and exif_size == blocks.size and exif_size[0] != exif_size[1]
    blocks.orientation = turn or (1 if is_stale else blocks.orientation)


def tiled_picture(file: IO[bytes]) -> TiledPicture | None:
    """A HEIF's main picture. None if it is cropped, or if its tiles cannot be told."""
    properties = _properties(file)
    sizes = [data for kind, data in properties if kind == b"ispe"]
    if not sizes or any(kind == b"clap" for kind, _ in properties):
        return None
    with suppress(KeyError, IndexError, struct.error):
        parts = _meta_parts(file)
        main, references = int.from_bytes(parts[b"pitm"][4:]), parts.get(b"iref", bytes(4))
        tiles, code = (main,), "I" if references[0] else "H"
        if main in _items_of_kind(parts[b"iinf"], b"grid"):
            for _, data in boxes(io.BytesIO(references[4:]), (b"dimg",)):
                source, count = (head := struct.Struct(f">{code}H")).unpack_from(data)
                if source == main:
                    tiles = struct.unpack_from(f">{count}{code}", data, head.size)
        codings = [data for kind, data in properties if kind == b"colr" and data.startswith(b"nclx")]
        matrix = (int.from_bytes(codings[0][8:10]), codings[0][10] >= 0x80) if codings else None
        return TiledPicture(struct.unpack_from(">2I", sizes[0], 4), tiles, matrix) if tiles else None
    return None


def _items_of_kind(listing: bytes, kind: bytes) -> Iterator[int]:
    for _, entry in boxes(io.BytesIO(listing[8 if listing[0] else 6 :]), (b"infe",)):
        item, own_kind = struct.unpack_from(">I2x4s" if entry[0] == 3 else ">H2x4s", entry, 4)
        if own_kind == kind:
            yield item


def cr3_blocks(file: IO[bytes]) -> Blocks:
    """Each of EXIF's directories is a small TIFF in a box of its own."""
    blocks = Blocks()
    for kind, data in boxes(file, (b"moov", b"uuid")):
        if kind == b"uuid" and data.startswith(XMP_BOX):
            blocks.xmp = data[len(XMP_BOX) :]
        for _, inner in boxes(io.BytesIO(data), (b"uuid",)) if kind == b"moov" else ():
            if inner.startswith(CANON_BOX):
                parts = dict(boxes(io.BytesIO(inner[len(CANON_BOX) :])))
                add_exif(blocks, parts.get(b"CMT1", b""))
                add_exif(blocks, parts.get(b"CMT2", b""))
                blocks.gps = Directories(io.BytesIO(parts.get(b"CMT4", b""))).first(GPS_TAGS)
    return blocks


def _properties(file: IO[bytes]) -> list[tuple[bytes, bytes]]:
    """Those of the main picture, in the order in which they apply. Tiles may hold its colour coding."""
    with suppress(KeyError, IndexError, struct.error):
        parts = _meta_parts(file)
        lists = dict(boxes(io.BytesIO(parts[b"iprp"])))
        everything = list(boxes(io.BytesIO(lists[b"ipco"])))
        numbers = _associations(lists[b"ipma"])[int.from_bytes(parts[b"pitm"][4:])]
        own = [everything[number - 1] for number in numbers if number]
        if any(kind == b"colr" for kind, _ in own):
            return own
        return own + [box for box in everything if box[0] == b"colr"][:1]
    return []


def _meta_parts(file: IO[bytes]) -> dict[bytes, bytes]:
    _, meta = next(boxes(file, (b"meta",)), (b"", b""))
    return dict(boxes(io.BytesIO(meta[4:])))


def _associations(box: bytes) -> dict[int, list[int]]:
    """Each item's properties, counted from 1. The top bit of each says only whether it is essential."""
    item = struct.Struct(">IB" if box[0] else ">HB")
    code, mask = ("H", 0x7FFF) if box[3] & 1 else ("B", 0x7F)
    found, position = {}, 8
    for _ in range(min(int.from_bytes(box[4:8]), MAX_BOXES)):
        item_id, count = item.unpack_from(box, position)
        numbers = struct.Struct(f">{count}{code}")
        found[item_id] = [number & mask for number in numbers.unpack_from(box, position + item.size)]
        position += item.size + numbers.size
    return found


def is_cut_short(file: IO[bytes]) -> bool:
    """Whether the file ends before its coded pictures do."""
    length = file.seek(0, io.SEEK_END)
    return any(kind == b"mdat" and end > length for kind, end in _heads(file, length))


def boxes(file: IO[bytes], wanted: tuple[bytes, ...] = ()) -> Iterator[tuple[bytes, bytes]]:
    """The kind and content of the boxes at one level: those that are `wanted`, or all."""
    length = file.seek(0, io.SEEK_END)
    for kind, end in _heads(file, length):
        if not wanted or kind in wanted:
            yield kind, file.read(min(min(end, length) - file.tell(), MAX_BLOCK_BYTES))


def _heads(file: IO[bytes], file_length: int) -> Iterator[tuple[bytes, int]]:
    """Each box's kind, and where it says that it ends. The file then stands at its content."""
    position = 0
    for _ in range(MAX_BOXES):
        if position + 8 > file_length:
            return
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            length = int.from_bytes(file.read(8))
        position = position + length if length else file_length
        if position < file.tell():
            return
        yield kind, position
