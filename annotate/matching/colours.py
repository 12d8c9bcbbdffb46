"""Whether an example's colours match those at some place in a photo, as a crop's would.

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
UNRELATED_DIFFERENCE = 20
"""In levels of 255, summed over brightness and colour: cells that differ by more are simply different."""
LEAST_COLOUR_FIT = 0.27
"""For 110 examples that were cut from no photo in the library, the best fit was always under 0.25."""
BLACK, WHITE = 8, 250
"""Cells beyond these say nothing: shadows, blank paper and the padding of a turned picture are all alike."""
LEAST_CELLS = 16
GUESSED_SIZE = 0.4
GUESSED_PLACES = np.linspace(0, 1 - GUESSED_SIZE, 4)
"""A crop with no keypoints is tried at this size and these places. It is plain, so a rough place will do."""
GUESS_PENALTY = 0.25
"""Where no keypoint supports a placing, most of the example must fit, not only its background."""


def _grid(across: Array, down: Array, extent: Array) -> Array:
    points: Array = (across * extent[0] + 1j * down[:, None] * extent[1]).ravel()
    return points


def colour_fit(view: View, photo: Keypoints, pairs: Pairs) -> float:
    """From 0 to 1: how well the example's colours match the photo's at the best placing."""
    centres = (np.arange(COLOUR_SIDE) + 0.5) / COLOUR_SIDE
    colours = view.colours.reshape(-1, 3)
    informative = (colours[:, 0] > BLACK) & (colours[:, 0] < WHITE)
    if np.count_nonzero(informative) < LEAST_CELLS:
        return 0
    turns, shifts = similarities(pairs.sources[:PLACINGS], pairs.targets[:PLACINGS])
    guessed = _grid(GUESSED_PLACES, GUESSED_PLACES, photo.extent)
    turns, shifts = np.append(turns, np.full(len(guessed), GUESSED_SIZE)), np.append(shifts, guessed)
    places = turns[:, None] * _grid(centres, centres, view.extent)[informative] + shifts[:, None]
    x, y = places.real / photo.extent[0], places.imag / photo.extent[1]
    cells = [(axis * GREY_SIDE - 0.5).astype(np.float32) for axis in (x, y)]
    there = cv2.remap(
        planes(photo.miniature, GREY_SIDE), cells[0], cells[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    fits = np.maximum(
        1 - np.abs(there - colours[informative]) @ np.full(3, 1 / UNRELATED_DIFFERENCE, np.float32), 0
    )
    inside = np.maximum(np.abs(x - 0.5), np.abs(y - 0.5)) < 0.5 + 0.5 / GREY_SIDE
    means = (fits * inside).mean(axis=1)
    means[-len(guessed) :] -= GUESS_PENALTY
    return max(float(means.max()), 0)
