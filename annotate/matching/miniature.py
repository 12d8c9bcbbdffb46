"""A photo in 384 bytes, which resizing and re-saving leave almost as they were."""

import cv2
import numpy as np

from annotate.arrays import Array, Pixels

GREY_SIDE = 16
COLOUR_SIDE = 8
MINIATURE_BYTES = GREY_SIDE**2 + 2 * COLOUR_SIDE**2
COARSEST_WAVES = np.argsort(np.hypot(*np.indices((GREY_SIDE, GREY_SIDE))).ravel(), kind="stable")[1:65]
ROUNDING = 4
"""A contrast this small between a cell and its four neighbours may come from rounding alone."""


def miniature(pixels: Pixels) -> Array:
    """uint8: 16 x 16 means of brightness, then 8 x 8 x 2 of colour."""
    small = cv2.resize(pixels, (GREY_SIDE, GREY_SIDE), interpolation=cv2.INTER_AREA)
    converted = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb)
    colour = cv2.resize(converted, (COLOUR_SIDE, COLOUR_SIDE), interpolation=cv2.INTER_AREA)[..., 1:]
    return np.concatenate([converted[..., 0].ravel(), colour.ravel()])


def planes(small: Array, side: int) -> Array:
    """A miniature as a float32 (side, side, 3) picture of brightness and colour."""
    grey, colour = np.split(small.astype(np.float32), [GREY_SIDE**2])
    parts = grey.reshape(GREY_SIDE, GREY_SIDE), colour.reshape(COLOUR_SIDE, COLOUR_SIDE, 2)
    return np.dstack([cv2.resize(part, (side, side)) for part in parts])


def miniature_hash(small: Array) -> int:
    """64 bits: the signs of the coarsest cosine waves in the brightness."""
    waves = cv2.dct(small[: GREY_SIDE**2].reshape(GREY_SIDE, GREY_SIDE).astype(np.float32)).ravel()
    return int.from_bytes(np.packbits(waves[COARSEST_WAVES] > 0).tobytes())


def orientations(small: Array) -> Array:
    """(8, MINIATURE_BYTES): the miniature as it is, then turned and mirrored in every other way."""
    grey = small[: GREY_SIDE**2].reshape(GREY_SIDE, GREY_SIDE)
    colour = small[GREY_SIDE**2 :].reshape(COLOUR_SIDE, COLOUR_SIDE, 2)
    return np.array(
        [
            np.concatenate([np.rot90(plane[:, ::step], turns).ravel() for plane in (grey, colour)])
            for step in (1, -1)
            for turns in range(4)
        ]
    )


def patterns(miniatures: Array) -> Array:
    """Unit float32 rows, whose dot products are high for one picture under another exposure or colouring.

    Each cell is compared with its neighbours, since most photos are alike in being bright above and dark
    below. Square roots keep one strong edge, such as a caption's, from outweighing all the others.
    """
    grey = miniatures[:, : GREY_SIDE**2].reshape(-1, GREY_SIDE, GREY_SIDE).astype(np.int16)
    padded = np.pad(grey, ((0, 0), (1, 1), (1, 1)), "edge")
    around = padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1] + padded[:, 1:-1, :-2] + padded[:, 1:-1, 2:]
    contrast = (4 * grey - around).reshape(-1, GREY_SIDE**2).astype(np.float32)
    contrast /= np.sqrt(np.abs(contrast) + ROUNDING)
    contrast /= np.maximum(np.linalg.norm(contrast, axis=1, keepdims=True), 1e-6)
    return contrast
