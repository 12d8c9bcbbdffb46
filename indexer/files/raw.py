"""Camera RAW files, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any, BinaryIO, cast

from PIL import Image
from PIL.ExifTags import Base

from annotate.errors import SightwordsError
from indexer.files.formats import needs_extra, open_image
from indexer.files.metadata.embedded import Blocks, blocks_of

ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's "flip"
TIFF_HEADERS = {b"II": b"II*\0", b"MM": b"MM\0*"}
HEADER_BYTES = 4 * 2**20  # Olympus and Panasonic keep their EXIF well within this


@contextmanager
def open_raw(file: IO[bytes]) -> Iterator[Any]:
    try:
        import rawpy
    except ImportError as error:
        raise needs_extra("Camera RAW files", "raw") from error
    file.seek(0)
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(cast(BinaryIO, file))  # not unpacked yet: a preview may make that needless
            yield raw
    except rawpy.LibRawError as error:
        raise SightwordsError(
            "This RAW file is damaged, or from a camera that LibRaw cannot read."
        ) from error


def geometry(raw: Any) -> tuple[tuple[int, int], int]:
    """The size that the camera means the photo to have, as stored, and its EXIF orientation."""
    sizes = raw.sizes
    cropped = 0 < sizes.crop_width <= sizes.width and 0 < sizes.crop_height <= sizes.height
    size = (sizes.crop_width, sizes.crop_height) if cropped else (sizes.width, sizes.height)
    return size, ORIENTATIONS[sizes.flip % 8]


def preview(raw: Any) -> Image.Image | None:
    """The camera's own rendering, not yet decoded. It is what the photographer saw, and far cheaper."""
    import rawpy

    try:
        thumbnail = raw.extract_thumb()
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
        return None
    if thumbnail.format == rawpy.ThumbFormat.JPEG:
        return open_image(io.BytesIO(thumbnail.data), "JPEG")
    return Image.fromarray(thumbnail.data.squeeze())


def develop(raw: Any) -> Image.Image:
    """At half size, which needs no demosaicing, and as stored."""
    return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0).squeeze())


def raw_blocks(file: IO[bytes]) -> Blocks:
    file.seek(0)
    start = file.read(4)
    if start in TIFF_HEADERS.values():
        return blocks_of(file, "TIFF")
    if start[:2] in TIFF_HEADERS and start[2:3] in b"ORU":  # a TIFF under a maker's own signature
        return blocks_of(io.BytesIO(TIFF_HEADERS[start[:2]] + file.read(HEADER_BYTES)), "TIFF")
    with open_raw(file) as raw:
        jpeg = io.BytesIO(raw.extract_thumb().data)
    # Where the preview has no EXIF, LibRaw writes one, and gives the time of the shot as DateTime.
    blocks = blocks_of(jpeg, "JPEG")
    return replace(blocks, exif={Base.DateTimeOriginal: blocks.exif.get(Base.DateTime), **blocks.exif})
