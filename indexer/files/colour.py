"""From any pixel layout and colour profile to 8-bit sRGB on white."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

DEEP_MODES = ("I", "F", "I;16", "I;16B", "I;16L", "I;16N")
HEADROOM = 2
"""Sharpening and bright lights overshoot white. Taken for the next range, the picture would be black."""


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


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """`image` comes from `to_eight_bits`, and `profile` is whatever its file gave as an ICC profile."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha is not None:
        image = image.convert(image.mode.removesuffix("A"))
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    if transform is not None:
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return image


@lru_cache(maxsize=8)  # a collection has few profiles, and building a transform costs more than using it
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the pixels are sRGB already, and for a profile that is damaged or for another mode."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        name = (source.profile.profile_description or "").lower()
        if name.startswith("srgb") and "linear" not in name:
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
