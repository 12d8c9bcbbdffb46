"""The formats that are read, how each is recognised by its content, and the limits on a file."""

import io
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image, ImageFile, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from annotate.errors import SightwordsError
from indexer.files.signatures import HEAD_BYTES, format_of

Source = Path | bytes
Size = tuple[int, int]

MAX_FILE_BYTES = 2 * 2**30  # an uncompressed 16-bit TIFF of 200 megapixels has 1.2 GB
MAX_PIXELS = 500_000_000  # pixel-shift cameras reach 400 megapixels
MAX_WHOLE_PIXELS = 250_000_000  # for what no decoder can read piece by piece
MAX_SIDE = 200_000  # decoders hold whole rows, hundreds at a time
SIDEWAYS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""

# Pillow's limits are global, so they are set here once and never per call.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = 32 * 2**20  # Photoshop's edit history outgrows the default of 1 MiB
warnings.filterwarnings("ignore", module=r"PIL\.")  # about damaged fields, which are simply left out

# Most RAW formats are TIFFs whose first picture is a thumbnail. These values mark sensor data.
SENSOR_PHOTOMETRICS = (32803, 34892)  # colour filter array, linear raw
SENSOR_COMPRESSIONS = (32767, 34713, 65535)  # Sony, Nikon, Pentax


class DeliveryError(SightwordsError, OSError):
    """The disk or share did not deliver the file, which may well be sound."""

    def __str__(self) -> str:
        return f"The file cannot be read: {self.strerror}."


class ShortOfMemoryError(SightwordsError, MemoryError):
    """The file may well be sound."""

    def __str__(self) -> str:
        return "There is not enough memory to decode this image."


@contextmanager
def reading(source: Source) -> Iterator[IO[bytes]]:
    """Open read-only. Whatever a decoder raises on bad bytes leaves as a `SightwordsError`."""
    try:
        with _open(source) as file:
            size = file.seek(0, os.SEEK_END)
            if size == 0:
                raise SightwordsError("The file is empty.")
            if size > MAX_FILE_BYTES:
                raise SightwordsError(f"The file is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB.")
            file.seek(0)
            yield file
    except SightwordsError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(MAX_PIXELS) from error
    except MemoryError as error:
        raise ShortOfMemoryError from error
    except UnidentifiedImageError as error:
        raise SightwordsError("The image's header is damaged, or of a kind that cannot be read.") from error
    except Exception as error:  # decoders raise every type, from SyntaxError to ZeroDivisionError
        if isinstance(error, OSError) and error.strerror:
            raise DeliveryError(error.errno, error.strerror) from error
        raise SightwordsError(f"The image is damaged: {' '.join(str(error).split())}") from error


def check_size(size: Size, format: str, in_passes: bool = False) -> None:
    """`in_passes`: it is a progressive JPEG or an interlaced PNG."""
    limit = MAX_PIXELS if format in ("JPEG", "PNG", "TIFF") and not in_passes else MAX_WHOLE_PIXELS
    if size[0] * size[1] > limit:
        raise _too_many_pixels(limit)
    if max(size) > MAX_SIDE:
        raise SightwordsError(f"A side of the image is longer than the limit of {MAX_SIDE:,} pixels.")


def _too_many_pixels(limit: int) -> SightwordsError:
    return SightwordsError(f"The image is larger than the limit of {limit // 10**6} megapixels.")


def needs_extra(what: str, extra: str) -> SightwordsError:
    return SightwordsError(f"{what} need the {extra} extra: pip install 'sightwords[{extra}]'")


def identify(file: IO[bytes]) -> str:
    """A key of `signatures.SIGNATURES`. The file's name plays no part."""
    found = format_of(file.read(HEAD_BYTES))
    if found == "video":
        raise SightwordsError("This is a video. Videos are not indexed.")
    if found is None:
        raise SightwordsError("This is not a JPEG, PNG, WebP, AVIF, GIF, BMP, TIFF, HEIC or RAW image.")
    if found == "TIFF" and _holds_sensor_data(file):
        found = "RAW"
    file.seek(0)
    return found


def open_image(file: IO[bytes], format: str) -> ImageFile.ImageFile:
    """Read the header with that format's plugin alone: some of Pillow's others run programs."""
    if format == "HEIF":
        try:
            from pillow_heif import HeifImageFile
        except ImportError as error:
            raise needs_extra("HEIC photos", "heic") from error
        return HeifImageFile(file)  # type: ignore[no-untyped-call]
    return Image.open(file, formats=[format])


def _open(source: Source) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not stat.S_ISREG(source.stat().st_mode):  # opening a named pipe would wait for ever
        raise SightwordsError("This is not a regular file.")
    return source.open("rb")


def _holds_sensor_data(file: IO[bytes]) -> bool:
    file.seek(0)
    header = file.read(8)
    if b"+" in header[2:4]:  # no camera writes BigTIFF
        return False

    def directory(offset: int | None = None) -> TiffImagePlugin.ImageFileDirectory_v2:
        tags = TiffImagePlugin.ImageFileDirectory_v2(header)
        file.seek(tags.next if offset is None else offset)
        tags.load(file)
        return tags

    first = directory()
    return Base.DNGVersion in first or any(
        tags.get(Base.PhotometricInterpretation) in SENSOR_PHOTOMETRICS
        or tags.get(Base.Compression) in SENSOR_COMPRESSIONS
        for tags in (first, *map(directory, first.get(Base.SubIFDs, ())[:8]))
    )
