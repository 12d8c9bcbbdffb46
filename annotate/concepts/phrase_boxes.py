"""Where in a photo a phrase fits, from its windows alone.

It is a little less exact than `locating.py`, and quick enough for every hit on a page.
"""

from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.features.region_codes import region_embeddings
from annotate.features.windows import window_coder, window_fits
from annotate.regions.maps import box_of
from annotate.tag import Box

BACKGROUND_QUANTILE = 0.2
LEVEL = 0.55
"""A window is part of the thing if its fit is this far from the background's towards the best."""
REACH = 0.4
"""Of the photo. Windows that lie further from the best ones count for less."""


def locate(
    codebook: Codebook, descriptions: Sequence[Description], direction: Array
) -> list[tuple[Box, float]]:
    """For each photo, where a phrase fits best, and the sum of its fits there and with the whole."""
    coder, found = window_coder(codebook), []
    table = coder.table(direction) if coder else np.zeros(0)
    for each in descriptions:
        if len(each.windows):
            fits = window_fits(table, each.windows.codes)
            box = _round_best(each.windows.fractions, fits)
        else:
            fits = region_embeddings(codebook, each) @ direction
            box = box_of(each.region_map == fits.argmax())
        found.append((box, float(fits.max() + each.vector @ direction)))
    return found


def _round_best(corners: Array, fits: Array) -> Box:
    """The box that has the mean and variance of the windows that fit best."""
    background = np.sort(fits)[int(BACKGROUND_QUANTILE * len(fits))]
    excess = fits - (LEVEL * fits.max() + (1 - LEVEL) * background) + 1e-6
    corners, excess = corners[excess > 0], excess[excess > 0]
    centres, halves = (corners[:, 2:] + corners[:, :2]) / 2, (corners[:, 2:] - corners[:, :2]) / 2
    nearness = np.exp(np.square(centres[:, None] - centres).sum(axis=2) / (-2 * REACH**2))
    weights = excess * nearness[(excess * (nearness @ excess)).argmax()]
    weights /= weights.sum()
    middle = weights @ centres
    reach = np.sqrt(weights @ (3 * np.square(centres - middle) + np.square(halves)))
    left, top = np.maximum(middle - reach, 0).tolist()
    right, bottom = np.minimum(middle + reach, 1).tolist()
    return round(left, 3), round(top, 3), round(right - left, 3), round(bottom - top, 3)
