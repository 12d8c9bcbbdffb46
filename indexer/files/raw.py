"""Camera RAW files, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast

from PIL import Image

from annotate.errors import SightwordsError
from indexer.files.formats import needs_extra, open_image
from indexer.files.reading import require_memory

ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's "flip"
STARTING_BYTES = 16 * 2**20


@contextmanager
def open_raw(file: IO[bytes]) -> Iterator[Any]:
    try:
        import rawpy
    except ImportError as error:
        raise needs_extra("Camera RAW files", "raw") from error
    require_memory(STARTING_BYTES)  # LibRaw ends the whole process if it finds no room as it starts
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
    data = _thumbnail(raw)
    if not isinstance(data, bytes):
        return None if data is None else Image.fromarray(data.squeeze())
    try:
        return open_image(io.BytesIO(data), "JPEG")
    except OSError:
        return None


def preview_jpeg(raw: Any) -> bytes:
    data = _thumbnail(raw)
    return data if isinstance(data, bytes) else b""


def _thumbnail(raw: Any) -> Any:
    """A JPEG's bytes, or pixels. None for a preview that is absent, damaged, or in H.265 or JPEG XL."""
    import rawpy

    try:
        return raw.extract_thumb().data
    except (rawpy.LibRawError, NotImplementedError):
        return None


def develop(raw: Any) -> Image.Image:
    """At half size, which needs no demosaicing, and as stored."""
    return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0).squeeze())
