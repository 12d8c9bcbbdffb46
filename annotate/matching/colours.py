"""Whether an example's very colours lie somewhere in a photo, as those of a crop of it do.

A crop of sky or lawn has too few keypoints to be verified. One pair of keypoints is enough to say where it
would lie, though, and the photo's miniature then says whether it does.
"""

import cv2
import numpy as np

from annotate.arrays import Array
from annotate.matching.geometry import similarities
from annotate.matching.keypoints import Keypoints
from annotate.matching.miniature import COLOUR_SIDE, GREY_SIDE, planes
from annotate.matching.pairs import Pairs
from annotate.matching.query import View

PLACINGS = 30
UNRELATED = 20
"""In levels of 255, summed over brightness and colour: cells that differ by more are simply different."""
FITTING = 0.27
"""The best of 60 shortlisted photos fitted under 0.25 for each of 110 examples that came from none."""
BLACK, WHITE = 8, 250
"""Cells beyond these say nothing: shadows, blank paper and the padding of a turned picture are all alike."""
LEAST_CELLS = 16
BLIND_SIZE = 0.4
BLIND_PLACES = np.linspace(0, 1 - BLIND_SIZE, 4)
"""A part with no keypoint at all is tried at this size and these places. Being plain, it need not align."""
BLIND_HANDICAP = 0.25
"""With no keypoint to vouch for a placing, most of the example must fit, not only its background."""


def _grid(across: Array, down: Array, extent: Array) -> Array:
    points: Array = (across * extent[0] + 1j * down[:, None] * extent[1]).ravel()
    return points


def colour_fit(view: View, photo: Keypoints, pairs: Pairs) -> float:
    """From 0 to 1: how well the example's colours match the photo's at the best placing."""
    centres = (np.arange(COLOUR_SIDE) + 0.5) / COLOUR_SIDE
    colours = view.colours.reshape(-1, 3)
    telling = (colours[:, 0] > BLACK) & (colours[:, 0] < WHITE)
    if np.count_nonzero(telling) < LEAST_CELLS:
        return 0
    turns, shifts = similarities(pairs.sources[:PLACINGS], pairs.targets[:PLACINGS])
    blind = _grid(BLIND_PLACES, BLIND_PLACES, photo.extent)
    turns, shifts = np.append(turns, np.full(len(blind), BLIND_SIZE)), np.append(shifts, blind)
    places = turns[:, None] * _grid(centres, centres, view.extent)[telling] + shifts[:, None]
    x, y = places.real / photo.extent[0], places.imag / photo.extent[1]
    cells = [(axis * GREY_SIDE - 0.5).astype(np.float32) for axis in (x, y)]
    there = cv2.remap(
        planes(photo.miniature, GREY_SIDE), cells[0], cells[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    fits = np.maximum(1 - np.abs(there - colours[telling]) @ np.full(3, 1 / UNRELATED, np.float32), 0)
    inside = np.maximum(np.abs(x - 0.5), np.abs(y - 0.5)) < 0.5 + 0.5 / GREY_SIDE
    means = (fits * inside).mean(axis=1)
    means[-len(blind) :] -= BLIND_HANDICAP
    return max(float(means.max()), 0)
