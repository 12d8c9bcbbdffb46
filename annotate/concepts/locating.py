"""Where in a photo a tagged thing lies, from how well it fits each window and region."""

import numpy as np
from scipy import ndimage

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.regions.histograms import patch_vectors, window_masks
from annotate.regions.maps import stretch
from annotate.tag import Box

WORD_SHARPNESS = 10
"""A patch takes its fit from the windows whose words are most like its own."""
REGION_WEIGHT = 0.5
"""Regions are coarser than windows, but follow the edges of things."""
PLAINNESS_WEIGHT = 0.025
"""The sky round a kite fits "kite" too. So a patch loses by its likeness to the rest of its photo."""
EDGE_WEIGHT = 0.04
"""For the share of a patch that lies on the edges of regions. Things have more of them than background."""
CORNER_WEIGHT = 0.008
"""Photographers keep things near the middle."""
TIGHTNESS = 0.9
"""A thing's fit spills into the patches round it."""
BACKGROUND_QUANTILE = 0.2
LEVEL = 0.5
"""A patch is part of the thing if its fit is this far from the background's towards the best."""
INSIDE = 0.7
"""A region is part of the thing if this share of it lies in the box."""
FILLING = 0.4
"""The share of the box that such regions must fill. A thing that is smaller than any region has none."""


class Locator:
    """For one photo that has windows."""

    def __init__(self, codebook: Codebook, description: Description) -> None:
        self._region_map, self._grid = description.region_map, description.words.shape[:2]
        patches = patch_vectors(codebook, description)
        patches = unit_rows(patches.reshape(-1, patches.shape[2]))
        windows = unit_rows(window_masks(description).reshape(-1, len(patches)) @ patches)
        weights = np.exp(WORD_SHARPNESS * (patches @ windows.T))
        self._blend = weights / weights.sum(axis=1, keepdims=True)
        plainness = (patches @ patches.mean(axis=0)).reshape(self._grid)
        rows, columns = (np.square(np.linspace(-1, 1, size)) for size in self._grid)
        self._prior = (
            EDGE_WEIGHT * stretch(_edge_density(self._region_map), self._grid)
            - PLAINNESS_WEIGHT * plainness
            - CORNER_WEIGHT * (rows[:, None] + columns)
        )

    def box(self, window_fits: Array, region_fits: Array) -> Box:
        """Round the connected patches that fit best."""
        heat = (self._blend @ window_fits).reshape(self._grid) + self._prior
        heat += REGION_WEIGHT * region_fits[stretch(self._region_map, self._grid)]
        background = np.sort(heat, axis=None)[int(BACKGROUND_QUANTILE * heat.size)]
        excess = np.maximum(heat - (LEVEL * heat.max() + (1 - LEVEL) * background) + 1e-6, 0)
        pieces = ndimage.label(excess > 0)[0]
        weights = excess * (pieces == np.bincount(pieces.ravel(), np.square(excess).ravel()).argmax())
        (left, right), (top, bottom) = _extent(weights.sum(axis=0)), _extent(weights.sum(axis=1))
        return left, top, round(right - left, 3), round(bottom - top, 3)

    def regions(self, box: Box) -> tuple[int, ...]:
        """Those that make up the thing in this box, if any do."""
        (rows, columns), (x, y, width, height) = self._region_map.shape, box
        cells = self._region_map[
            round(y * rows) : round((y + height) * rows), round(x * columns) : round((x + width) * columns)
        ]
        areas = np.bincount(self._region_map.ravel())
        inside = np.bincount(cells.ravel(), minlength=len(areas))
        regions = np.flatnonzero(inside >= INSIDE * areas)
        return tuple(regions.tolist()) if inside[regions].sum() >= FILLING * cells.size else ()


def _edge_density(region_map: Array) -> Array:
    """Round each cell, the share of the cells within a tenth of the photo that begin another region."""
    edges = np.zeros(region_map.shape, bool)
    edges[1:] = region_map[1:] != region_map[:-1]
    edges[:, 1:] |= region_map[:, 1:] != region_map[:, :-1]
    sizes = [max(side // 10, 1) for side in region_map.shape]
    return np.asarray(ndimage.uniform_filter(edges.astype(np.float32), sizes))


def _extent(weights: Array) -> tuple[float, float]:
    """As fractions, the even stretch that has the same mean and variance. A stray patch moves it little."""
    shares, centres = weights / weights.sum(), (np.arange(len(weights)) + 0.5) / len(weights)
    middle = float(shares @ centres)
    reach = TIGHTNESS * float(3 * shares @ np.square(centres - middle) + 0.25 / len(weights) ** 2) ** 0.5
    return round(max(middle - reach, 0), 3), round(min(middle + reach, 1), 3)
