"""From any pixel layout and colour profile to 8-bit sRGB without transparency."""

import io
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageCms

from indexer.files import hdr
from indexer.files.containers.blocks import ColourCoding

DEEP_MODES = ("I", "F", "I;16", "I;16B", "I;16L", "I;16N")
HEADROOM = 2
"""Sharpening and bright lights overshoot white. Taken for the next range, the picture would be black."""
PALE = 225  # a grey level that can hardly be told from white
DARK_BACKDROP = (96, 96, 96)  # both white and black show on it
PROBE_LEVELS = (0, 24, 64, 128, 192, 230, 255)


def white_level(image: Image.Image) -> float:
    """The value of white. Formats of 32 bits do not state it, so it is the usual range that fits."""
    if image.mode not in ("I", "F"):
        return 65535.0 if image.mode in DEEP_MODES else 255.0
    values = np.asarray(image)
    brightest = float(values.max(initial=0, where=np.isfinite(values)))
    return next((level for level in (1.0, 255.0, 65535.0) if brightest <= HEADROOM * level), brightest)


def to_eight_bits(image: Image.Image, white: float) -> Image.Image:
    """In a mode that can be resampled: L, RGB, CMYK, or with transparency LA or RGBA."""
    if image.mode in DEEP_MODES:  # Pillow's own conversion clips these instead of scaling them
        values = np.asarray(image)
        grey = np.nan_to_num(values * np.float32(255 / white) + np.float32(0.5)).clip(0, 255).astype(np.uint8)
        if isinstance(clear := image.info.get("transparency"), int):
            grey[values == clear] = 255
        return Image.fromarray(grey)
    if image.has_transparency_data:
        mode = "LA" if image.mode in ("1", "L", "LA") else "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    return image if image.mode == mode else image.convert(mode)


def to_srgb(image: Image.Image, profile: object, coding: ColourCoding | None = None) -> Image.Image:
    """`image` comes from `to_eight_bits`, and `profile` is whatever its file gave as an ICC profile."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha is not None:
        image = image.convert(image.mode.removesuffix("A"))
    if coding and (hdr.is_hdr(coding) if profile else hdr.differs_from_srgb(coding)):
        image = hdr.coded_to_srgb(image, coding)
    elif isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, _backdrop(image, alpha)), alpha)
    return image


def _backdrop(image: Image.Image, alpha: Image.Image) -> tuple[int, int, int]:
    """White, unless much of the picture would vanish on it, as a white logo would.

    Both the outline and the body must be pale: a cut-out often has a white fringe, and a white card
    inside a dark frame shows well enough. Rounded corners alone do not count.
    """
    opacity = np.asarray(alpha, np.float32) / 255
    is_pale = np.asarray(image.convert("L")) >= PALE
    around = np.pad(opacity, 1, mode="edge")
    clearest = np.minimum.reduce([around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]])
    outline = opacity * (1 - clearest)
    vanishes = all(weights[is_pale].sum() > weights.sum() / 5 for weights in (outline, opacity))
    return DARK_BACKDROP if vanishes and opacity.mean() < 0.95 else (255, 255, 255)


@lru_cache(maxsize=8)  # a collection has few profiles, and building a transform costs more than using it
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the pixels are sRGB already, and for a profile that is damaged or for another mode."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    # A profile's name proves nothing: Xiaomi calls a wide one "sRGB EOTF with DCI-P3 Color Gamut".
    probe = np.array([list(product(PROBE_LEVELS, repeat=3))], np.uint8)
    if (
        mode == "RGB"
        and np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe).mean() < 0.5
    ):
        return None
    return transform
