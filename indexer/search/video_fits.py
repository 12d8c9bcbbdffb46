"""How well a phrase fits the frames of videos.

Each video is judged as its best frame would be as a photo, so it counts once in what the library is taken
to hold. Its chance is then lowered by how little of the rest agrees.
"""

from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, best_rows, highest, unit_rows
from annotate.codebook import Codebook
from annotate.concepts.free_text import SEARCHED_PHOTOS
from annotate.features.windows import window_coder
from annotate.pooling import best_moments, discounted, discounts

if TYPE_CHECKING:
    from indexer.indexes.video_vectors import FrameIndex

ODDS_BY_FIT = 50
"""About how fast log-odds rise with the sum of a picture's fit and its best window's."""


class VideoFits:
    def __init__(self, frames: "FrameIndex", codebook: Codebook, direction: Array, allowed: Array) -> None:
        self.ids, mask, self._starts = frames.among(allowed)
        numbers = np.flatnonzero(mask)
        wholes = frames.vectors.similarities(unit_rows(direction), mask)[numbers] * np.linalg.norm(direction)
        windows = wholes.copy()
        if len(numbers) and (coder := window_coder(codebook)):
            searched = highest(wholes, SEARCHED_PHOTOS)
            fits = frames.vectors.best_windows(coder.table(direction), numbers[searched])[0]
            windows[:], windows[searched] = fits.min(), fits
        self._seconds, self._odds = frames.seconds[numbers], ODDS_BY_FIT * (wholes + windows)
        best = best_rows(self._odds, self._starts)
        self.frames, self.fits = numbers[best], wholes[best]
        """For each video, the number of its best frame, and how well that fits as a whole."""

    def odds(self, of_best_frames: Array, least_chance: float) -> Array:
        return discounted(of_best_frames, discounts(self._odds, self._starts), least_chance)

    def moments(self) -> dict[int, tuple[float, ...]]:
        runs = map(slice, self._starts, self._starts[1:])
        found = (best_moments(self._seconds[run], self._odds[run]) for run in runs)
        return dict(zip(self.ids.tolist(), found, strict=True))
