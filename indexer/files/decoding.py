"""The one decoder: any supported file to small, upright sRGB pixels, at the least scale that serves."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, TypeGuard

import numpy as np
from PIL import Image, ImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ExifTags import Base

from annotate.arrays import Pixels
from annotate.errors import SightwordsError
from indexer.files import raw
from indexer.files.colour import to_eight_bits, to_srgb, white_level
from indexer.files.containers.blocks import Blocks, ColourCoding, Size
from indexer.files.containers.boxes import is_cut_short, tiled_picture
from indexer.files.formats import check_size, identify, open_image
from indexer.files.metadata.embedded import blocks_of
from indexer.files.orientation import SIDEWAYS, remaining
from indexer.files.reading import Source, reading, suspecting_memory

WORKING_SIDE = 512
SHORTFALL = 7 / 8  # a side this much too short is accepted: it lets a 4000 px JPEG decode at 1/8 scale
STREAMED_FORMATS = ("PNG", "TIFF", "WEBP")
STREAM_FROM_PIXELS = 16_000_000  # below this Pillow's whole copy is under 64 MB
STREAM_FROM_BYTES = 64 * 2**20
BAND_PIXELS = 4_000_000
COPIED_PIXELS = 250_000
MAX_COUNTED_PAGES = 1000
CUT_SHORT = "The file lacks its end, so part of the picture may be missing."

TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What makes a picture upright, by EXIF orientation."""


@dataclass(frozen=True)
class Decoded:
    pixels: Pixels
    width: int
    """Of the whole photo, upright; so is `height`."""
    height: int
    format: str
    notes: tuple[str, ...] = ()


def decode(source: Source, side: int = WORKING_SIDE, orientation: int | None = None) -> Decoded:
    """The first frame, with its longest side at most `side`. A small photo is never enlarged.

    `orientation` takes the place of the file's own. A file that may be sound raises a `SightwordsError`
    that is also an `OSError` or a `MemoryError`.
    """
    with reading(source) as file:
        format = identify(file)
        if format == "RAW":
            return _decode_raw(file, side, orientation)
        with suspecting_memory():
            blocks = blocks_of(file, format)
        notes: list[str] = []
        with suspecting_memory(blocks.size):
            try:
                shrunk = _with_pillow(file, format, side, blocks, notes)
            except (OSError, SyntaxError, ValueError):
                # libvips also reads a TIFF of floats, and a PNG with a damaged comment.
                if format not in STREAMED_FORMATS:
                    raise
                shrunk = None
            small, size = shrunk or _with_libvips(file, format, side, blocks.colour_coding)
        turn = remaining(blocks.turned_by_decoder, orientation or blocks.orientation)
        return _upright(small, size, turn, format, tuple(notes))


def _with_pillow(
    file: IO[bytes], format: str, side: int, blocks: Blocks, notes: list[str]
) -> tuple[Image.Image, Size] | None:
    """The reduced picture and the whole one's size. None for one that is better streamed."""
    file.seek(0)
    image = open_image(file, format)
    size = image.size
    check_size(size, format, in_passes=bool(image.info.get("progressive") or image.info.get("interlace")))
    if format == "JPEG":
        _tolerate_missing_end(image, file, notes)
    if format == "HEIF" and is_cut_short(file):  # libheif leaves the missing tiles black, and says nothing
        notes.append(CUT_SHORT)
    if format == "TIFF" and (pages := _further_pages(image)):
        notes.append(f"Only the first page is indexed; {pages} more {'is' if pages == 1 else 'are'} not.")
    is_large = size[0] * size[1] >= STREAM_FROM_PIXELS
    # Pillow takes a whole TIFF into memory to decode its first page.
    if (is_large and format in STREAMED_FORMATS) or (format == "TIFF" and _length(file) > STREAM_FROM_BYTES):
        return None
    small = _with_ffmpeg(file, image, side, blocks) if format == "HEIF" else None
    return small or _shrink(image, side, blocks.colour_coding), size


def _with_ffmpeg(file: IO[bytes], image: Image.Image, side: int, blocks: Blocks) -> Image.Image | None:
    """As `_shrink` makes it. None for a HEIC that is unusual, is hardly reduced, or has a large preview."""
    is_large = max(image.size) > 2 * side
    has_preview = max(image.info.get("thumbnails", ()), default=0) >= side * SHORTFALL
    if not is_large or has_preview or image.mode != "RGB" or not (picture := tiled_picture(file)):
        return None
    from indexer.files.heic import decode_tiles  # FFmpeg takes time to load

    if (small := decode_tiles(file, picture, _fitted(picture.size, side))) is None:
        return None
    small = to_srgb(small, image.info.get("icc_profile"), blocks.colour_coding)
    return _turned(small, blocks.turned_by_decoder)


def _turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(TRANSPOSES[orientation]) if orientation in TRANSPOSES else image


def _length(file: IO[bytes]) -> int:
    return file.seek(0, os.SEEK_END)


def _with_libvips(
    file: IO[bytes], format: str, side: int, coding: ColourCoding | None
) -> tuple[Image.Image, Size]:
    from indexer.files.streaming import shrink_streaming  # libvips takes time to load

    return shrink_streaming(file, format, side, coding)


def _decode_raw(file: IO[bytes], side: int, orientation: int | None) -> Decoded:
    with suspecting_memory(), raw.open_raw(file) as camera_file:
        size, own_orientation = raw.geometry(camera_file)
        check_size(size, "RAW")
        preview = raw.preview(camera_file)
    orientation = orientation or own_orientation
    is_large_enough = preview is not None and max(preview.size) >= min(side, max(size) / 2) * SHORTFALL
    small = None
    with suppress(OSError, SyntaxError), suspecting_memory():  # a damaged preview leaves the sensor data
        small = preview and _shrink(preview, side)
    if small and is_large_enough:
        return _upright(small, size, orientation, "RAW", ())
    try:
        with suspecting_memory(size), raw.open_raw(file) as camera_file:
            return _upright(_shrink(raw.develop(camera_file), side), size, orientation, "RAW", ())
    except SightwordsError:
        if not small:
            raise
    note = "The sensor data cannot be read, so the camera's small preview stands in for it."
    return _upright(small, size, orientation, "RAW", (note,))


def _tolerate_missing_end(image: ImageFile.ImageFile, file: IO[bytes], notes: list[str]) -> None:
    """Supply the end marker if the decoder runs out of file. Pillow's own switch is global and silent."""

    def read(count: int) -> bytes:
        data = file.read(count)
        if data or notes:
            return data
        notes.append(CUT_SHORT)
        return b"\xff\xd9"

    vars(image)["load_read"] = read


def _further_pages(image: ImageFile.ImageFile) -> int:
    """Reduced copies and masks, which scanners add, are no pages."""
    pages = 0
    with suppress(Exception):  # the last page, or a damaged one
        for number in range(1, MAX_COUNTED_PAGES):
            image.seek(number)
            pages += not image.getexif().get(Base.NewSubfileType, 0) & 0b101
    image.seek(0)
    return pages


def _shrink(image: Image.Image, side: int, coding: ColourCoding | None = None) -> Image.Image:
    """Decode and reduce. Colours are converted last, on the few pixels that remain."""
    profile = image.info.get("icc_profile")
    target = _fitted(image.size, side)
    image.draft(None, (max(1, int(target[0] * SHORTFALL)), max(1, int(target[1] * SHORTFALL))))
    if not _is_plain_bmp(image):
        image.load()
    if max(image.size) <= side:
        target = image.size
    image = _reduce(image, factor=max(1, max(image.size) // (2 * side)))
    if image.size != target:  # Pillow would copy it
        image = image.resize(target, Image.Resampling.LANCZOS)
    return to_srgb(image, profile, coding)


def _fitted(size: Size, side: int) -> Size:
    scale = min(1.0, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _reduce(image: Image.Image, factor: int) -> Image.Image:
    """Average blocks of pixels, a band at a time so that a change of mode never copies the whole picture."""
    white = white_level(image)
    if factor == 1:
        return to_eight_bits(image, white)
    rows = factor * max(1, BAND_PIXELS // (image.width * factor))
    bands = [
        to_eight_bits(_band(image, top, min(top + rows, image.height)), white).reduce(factor)
        for top in range(0, image.height, rows)
    ]
    reduced = Image.new(bands[0].mode, (bands[0].width, math.ceil(image.height / factor)))
    for number, band in enumerate(bands):
        reduced.paste(band, (0, number * rows // factor))
    return reduced


def _is_plain_bmp(image: Image.Image) -> TypeGuard[BmpImageFile]:
    return isinstance(image, BmpImageFile) and image.mode != "P" and [t[0] for t in image.tile] == ["raw"]


def _band(image: Image.Image, top: int, bottom: int) -> Image.Image:
    """Some rows of the picture. Those of an uncompressed BMP come straight from the file."""
    if not _is_plain_bmp(image):
        return image.crop((0, top, image.width, bottom))
    _, _, offset, layout = image.tile[0]
    assert image.fp is not None and isinstance(layout, tuple)
    _, stride, direction = layout
    image.fp.seek(offset + stride * (top if direction > 0 else image.height - bottom))
    rows = image.fp.read(stride * (bottom - top))
    return Image.frombytes(image.mode, (image.width, bottom - top), rows, "raw", *layout)


def _upright(
    image: Image.Image, size: Size, orientation: int, format: str, notes: tuple[str, ...]
) -> Decoded:
    width, height = size[::-1] if orientation in SIDEWAYS else size
    return Decoded(_pixels_of(_turned(image, orientation)), width, height, format, notes)


def _pixels_of(image: Image.Image) -> Pixels:
    """A band at a time, since `np.array` makes three copies of the whole."""
    pixels, rows = np.empty((image.height, image.width, 3), np.uint8), max(1, COPIED_PIXELS // image.width)
    for top in range(0, image.height, rows):
        pixels[top : top + rows] = np.asarray(
            image.crop((0, top, image.width, min(top + rows, image.height)))
        )
    return pixels
