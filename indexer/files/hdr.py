"""From the colour spaces of video, in which HDR photos are stored, to sRGB. The curves are BT.2100's."""

import numpy as np
from PIL import Image

from annotate.arrays import Array
from indexer.files.containers.blocks import ColourCoding

PQ, HLG = 16, 18
TO_SRGB_PRIMARIES = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),  # BT.2020
    12: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),  # Display P3
}
WHITE_NITS = 203  # BT.2408 puts a white sheet of paper here; lamps and the sky are brighter
PQ_PEAK_NITS, HLG_PEAK_NITS = 10_000, 1000
BT2020_LUMINANCE = (0.2627, 0.6780, 0.0593)
KNEE = 0.75
"""Light up to this share of white is kept as it is. All that is brighter shares the range above it."""


def is_hdr(coding: ColourCoding) -> bool:
    return coding.transfer in (PQ, HLG)


def differs_from_srgb(coding: ColourCoding) -> bool:
    return is_hdr(coding) or coding.primaries in TO_SRGB_PRIMARIES


def coded_to_srgb(image: Image.Image, coding: ColourCoding) -> Image.Image:
    light = _light(np.asarray(image.convert("RGB")), coding.transfer)
    if matrix := TO_SRGB_PRIMARIES.get(coding.primaries):
        light = np.maximum(light @ np.array(matrix, np.float32).T, 0)
    if is_hdr(coding):
        # All three channels are dimmed alike, which keeps a highlight's hue.
        brightest = np.maximum(light.max(axis=2, keepdims=True), KNEE)
        excess = (brightest - KNEE) / (1 - KNEE)
        light *= (KNEE + (1 - KNEE) * excess / (1 + excess)) / brightest
    light = light.clip(0, 1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray((signal * 255 + 0.5).astype(np.uint8))


def _light(pixels: Array, transfer: int) -> Array:
    """Linear light, with white at 1."""
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        levels = share * (PQ_PEAK_NITS / WHITE_NITS)
    elif transfer == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        levels = np.where(signal <= 0.5, signal**2 / 3, upper)
    else:
        levels = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    light: Array = levels[pixels]
    if transfer == HLG:  # it stores the scene's light, to which a screen adds contrast
        luminance = light @ np.array(BT2020_LUMINANCE, np.float32)
        light *= luminance[..., None] ** 0.2 * (HLG_PEAK_NITS / WHITE_NITS)
    return light
