"""Shrinks a huge PNG, TIFF or WebP through libvips, which holds a few rows at a time and not the picture."""

import logging
from typing import IO

import pyvips
from PIL import Image

from indexer.files.colour import to_srgb

LOADERS = {"PNG": "VipsForeignLoadPng", "TIFF": "VipsForeignLoadTiff", "WEBP": "VipsForeignLoadWebp"}

pyvips.cache_set_max(0)  # no picture is asked for twice
pyvips.concurrency_set(1)  # each thread has its own rows, and indexing already runs a worker a core
pyvips.operation_block_set("VipsForeignLoad", True)
for _loader in LOADERS.values():
    pyvips.operation_block_set(_loader, False)
logging.getLogger("pyvips").setLevel(logging.ERROR)


def shrink_streaming(file: IO[bytes], format: str, side: int) -> Image.Image:
    """In sRGB. Like Pillow, this turns a TIFF upright and leaves the other formats as stored."""
    file.seek(0)
    source = pyvips.SourceCustom()
    source.on_read(file.read)
    source.on_seek(file.seek)
    image = pyvips.Image.thumbnail_source(
        source, side, height=side, size="down", no_rotate=format != "TIFF", fail_on="truncated"
    )
    profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
    return to_srgb(Image.fromarray(image.cast("uchar").numpy()), profile)
