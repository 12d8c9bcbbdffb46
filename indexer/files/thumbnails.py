"""The JPEGs that pages show. They are made from pixels alone, so they carry no position or other metadata."""

import io

from PIL import ExifTags, Image

from annotate.arrays import Pixels

PREVIEW_SIDE = 2048
DETAIL_SIDE = 8192
"""For zooming in. It holds every pixel of 45 megapixels, and bounds the memory that a request takes."""
THUMBNAIL_QUALITY = 80  # a grid shows them at about half their size, which hides the loss
PREVIEW_QUALITY = 86


def encode_thumbnail(pixels: Pixels) -> bytes:
    """At the working size, so that it stays sharp on a screen of double density."""
    return encode_jpeg(pixels, THUMBNAIL_QUALITY)


def encode_jpeg(pixels: Pixels, quality: int, taken: str | None = None) -> bytes:
    """`taken` is ISO 8601. With it, other programs sort a copy among their own photos."""
    buffer, exif = io.BytesIO(), Image.Exif()
    if taken:
        spelt = taken.replace("-", ":").replace("T", " ")
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = spelt
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, optimize=True, exif=exif if taken else b"")
    return buffer.getvalue()
