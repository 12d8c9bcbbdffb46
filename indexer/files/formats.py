"""The formats that are read, how each is recognised by its content, and the limits on a file."""

import warnings
from types import ModuleType
from typing import IO

from PIL import Image, ImageFile, PngImagePlugin
from PIL.ExifTags import Base

from annotate.errors import SightwordsError
from indexer.files.containers.blocks import MAX_BLOCK_BYTES, Size
from indexer.files.containers.tiff import Directories
from indexer.files.signatures import HEAD_BYTES, container_of, format_of

MAX_FILE_BYTES = 2 * 2**30  # an uncompressed 16-bit TIFF of 200 megapixels has 1.2 GB
MAX_PIXELS = 500_000_000  # pixel-shift cameras reach 400 megapixels
MAX_WHOLE_PIXELS = 250_000_000  # for what no decoder can read piece by piece
MAX_SIDE = 200_000  # decoders hold whole rows, hundreds at a time

# Pillow's limits are global, so they are set here once and never per call.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = MAX_BLOCK_BYTES
warnings.filterwarnings("ignore", module=r"PIL\.")  # about damaged fields, which are simply left out

# Most RAW formats are TIFFs whose first picture is a thumbnail. These values mark sensor data.
SENSOR_PHOTOMETRICS = (32803, 34892)  # colour filter array, linear raw
SENSOR_COMPRESSIONS = (32767, 34713, 65535)  # Sony, Nikon, Pentax


def check_size(size: Size, format: str, in_passes: bool = False) -> None:
    """`in_passes`: it is a progressive JPEG or an interlaced PNG."""
    limit = MAX_PIXELS if format in ("JPEG", "PNG", "TIFF") and not in_passes else MAX_WHOLE_PIXELS
    if size[0] * size[1] > limit:
        raise too_many_pixels(limit)
    if max(size) > MAX_SIDE:
        raise SightwordsError(f"A side of the image is longer than the limit of {MAX_SIDE:,} pixels.")


def too_many_pixels(limit: int) -> SightwordsError:
    return SightwordsError(f"The image is larger than the limit of {limit // 10**6} megapixels.")


def needs_extra(what: str, extra: str) -> SightwordsError:
    return SightwordsError(f"{what} need the {extra} extra: pip install 'sightwords[{extra}]'")


def identify(file: IO[bytes]) -> str:
    """A key of `signatures.SIGNATURES`. The file's name plays no part."""
    found = format_of(head := file.read(HEAD_BYTES))
    if container_of(head):
        raise SightwordsError("This is a video, and a still picture is needed here.")
    if found is None:
        raise SightwordsError("This is not a JPEG, PNG, WebP, AVIF, GIF, BMP, TIFF, HEIC or RAW image.")
    if found == "TIFF" and _holds_sensor_data(file):
        found = "RAW"
    file.seek(0)
    return found


def open_image(file: IO[bytes], format: str) -> ImageFile.ImageFile:
    """Read the header with that format's plugin alone: some of Pillow's others run programs."""
    if format == "HEIF":
        image: ImageFile.ImageFile = heif_library().HeifImageFile(file)
        return image
    return Image.open(file, formats=[format])


def heif_library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError as error:
        raise needs_extra("HEIC photos", "heic") from error
    return pillow_heif


def _holds_sensor_data(file: IO[bytes]) -> bool:
    directories = Directories(file)
    wanted = (Base.DNGVersion, Base.PhotometricInterpretation, Base.Compression, Base.SubIFDs)
    first = directories.first(wanted)
    offsets = first.get(Base.SubIFDs)
    others = [
        directories.at(offset, wanted) for offset in (offsets if isinstance(offsets, tuple) else [offsets])
    ]
    return Base.DNGVersion in first or any(
        tags.get(Base.PhotometricInterpretation) in SENSOR_PHOTOMETRICS
        or tags.get(Base.Compression) in SENSOR_COMPRESSIONS
        for tags in (first, *others)
    )
