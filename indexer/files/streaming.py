"""Shrinks a huge PNG, TIFF or WebP through libvips, which holds a few rows at a time and not the picture."""

import logging
from typing import IO

import pyvips
from PIL import Image

from annotate.errors import SightwordsError
from indexer.files.colour import to_srgb
from indexer.files.containers.blocks import ColourCoding, Size
from indexer.files.formats import check_size
from indexer.files.orientation import SIDEWAYS

LOADERS = {"PNG": "VipsForeignLoadPng", "TIFF": "VipsForeignLoadTiff", "WEBP": "VipsForeignLoadWebp"}

pyvips.cache_set_max(0)  # no picture is asked for twice
pyvips.concurrency_set(1)  # each thread has its own rows, and indexing already runs a worker a core
pyvips.operation_block_set("VipsForeignLoad", True)
for _loader in LOADERS.values():
    pyvips.operation_block_set(_loader, False)
logging.getLogger("pyvips").setLevel(logging.ERROR)


def shrink_streaming(
    file: IO[bytes], format: str, side: int, coding: ColourCoding | None
) -> tuple[Image.Image, Size]:
    """In sRGB, with the whole picture's size. Like Pillow, this turns a TIFF upright and no other format."""
    file.seek(0)
    source = pyvips.SourceCustom()
    source.on_read(lambda count: _read(file, count))
    source.on_seek(lambda offset, whence: _seek(file, offset, whence))
    try:
        header = pyvips.Image.new_from_source(source, "", access="sequential")
        size = header.width, header.height
        check_size(size, format, in_passes=bool(_field(header, "interlaced")))
        image = pyvips.Image.thumbnail_source(
            source,
            side,
            height=side,
            size="down",
            no_rotate=format != "TIFF",
            option_string="fail_on=truncated",
        )
        small = Image.fromarray(image.cast("uchar").numpy())
    except pyvips.Error as error:
        raise SightwordsError(
            "The image is damaged or cut short, or of a kind that cannot be read."
        ) from error
    turned = format == "TIFF" and _field(header, "orientation") in SIDEWAYS
    return to_srgb(small, _field(image, "icc-profile-data"), coding), size[::-1] if turned else size


def _read(file: IO[bytes], count: int) -> bytes:
    try:
        return file.read(count)
    except OSError:  # `reading` has noted it, and raises it once libvips has returned
        return b""


def _seek(file: IO[bytes], offset: int, whence: int) -> int:
    try:
        return file.seek(offset, whence)
    except (OSError, ValueError):  # an exception cannot cross into C
        return -1


def _field(image: pyvips.Image, name: str) -> object:
    return image.get(name) if image.get_typeof(name) else None
