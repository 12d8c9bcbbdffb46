"""Chooses where to look for a file's blocks of metadata, by its format."""

import io
from dataclasses import replace
from typing import IO

from PIL.ExifTags import Base

from indexer.files import raw
from indexer.files.containers import boxes, chunks, tiff
from indexer.files.containers.blocks import Blocks
from indexer.files.formats import heif_library, open_image


def blocks_of(file: IO[bytes], format: str) -> Blocks:
    file.seek(0)
    return READERS[format](file) if format in READERS else Blocks()


def _heif_blocks(file: IO[bytes]) -> Blocks:
    # Not through its Pillow plugin, which wipes EXIF's orientation.
    info = heif_library().open_heif(file).info
    others = {block["type"]: block["data"] for block in info.get("metadata", ())}
    blocks = Blocks(xmp=info.get("xmp") or b"", iptc=others.get("iptc", b""))
    tiff.add_exif(blocks, info.get("exif") or b"")
    boxes.add_picture_properties(blocks, file)
    return blocks


def _avif_blocks(file: IO[bytes]) -> Blocks:
    """Pillow turns no AVIF, and replaces EXIF's orientation with the file's own, which browsers follow."""
    info = open_image(file, "AVIF").info
    blocks = Blocks(xmp=info.get("xmp") or b"")
    tiff.add_exif(blocks, info.get("exif") or b"")
    boxes.add_picture_properties(blocks, file)
    return replace(blocks, turned_by_decoder=1)


def _raw_blocks(file: IO[bytes]) -> Blocks:
    start = file.read(12)
    if start[4:] == b"ftypcrx ":
        return boxes.cr3_blocks(file)
    if start[:2] in (b"II", b"MM") and start[6:10] != b"HEAP":
        return replace(tiff.tiff_blocks(file), size=None)  # the first directory describes a thumbnail
    with raw.open_raw(file) as camera_file:
        blocks = chunks.jpeg_blocks(io.BytesIO(raw.preview_jpeg(camera_file)))
    # Where the preview has no EXIF, LibRaw writes one, and gives the time of the shot as DateTime.
    blocks.exif.setdefault(Base.DateTimeOriginal, blocks.exif.get(Base.DateTime))
    return blocks


READERS = {
    "JPEG": chunks.jpeg_blocks,
    "PNG": chunks.png_blocks,
    "WEBP": chunks.webp_blocks,
    "GIF": chunks.gif_blocks,
    "TIFF": tiff.tiff_blocks,
    "HEIF": _heif_blocks,
    "AVIF": _avif_blocks,
    "RAW": _raw_blocks,
}
