"""Where in a photo a thing lies, from how well it fits each window."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.features.region_codes import region_embeddings
from annotate.features.windows import window_coder
from annotate.regions.histograms import patch_vectors, window_masks
from annotate.regions.maps import box_of, stretch
from annotate.tag import Box

WORD_SHARPNESS = 10
"""A patch takes its fit from the windows whose words are most like its own."""
NEAR_BEST = 0.6
"""A patch is part of the thing if its fit is this far from the photo's usual one towards the best."""
USUAL_QUANTILE = 0.2
MOST_DROP = 0.04
"""Of a fit. A thing that fills its photo has no background to stand out from."""
LEAST_DROP = 0.012
REGION_SHARE = 0.6
"""The thing has the regions that it covers by this much, if those make up as much of it."""


def locate(
    codebook: Codebook, descriptions: Sequence[Description], direction: Array
) -> list[tuple[Box, float]]:
    """For each photo, where a phrase fits best, and the sum of its fits there and with the whole."""
    coder, found = window_coder(codebook), []
    for each in descriptions:
        if coder and len(each.windows):
            fits = coder.products(each.windows.codes, direction[None])[:, 0]
            box = Locator(codebook, each).box(fits)
        else:
            fits = region_embeddings(codebook, each) @ direction
            box = box_of(each.region_map == fits.argmax())
        found.append((box, float(fits.max() + each.vector @ direction)))
    return found


class Locator:
    """For one photo that has windows."""

    def __init__(self, codebook: Codebook, description: Description) -> None:
        self._codebook, self._description = codebook, description

    @cached_property
    def _blend(self) -> Array:
        """(rows, columns, windows): the weight of each window in each patch."""
        patches = patch_vectors(self._codebook, self._description)
        windows = unit_rows(np.tensordot(window_masks(self._description), patches, 2))
        weights = np.exp(WORD_SHARPNESS * unit_rows(patches) @ windows.T)
        blend: Array = weights / weights.sum(axis=2, keepdims=True)
        return blend

    def patches(self, window_fits: Array) -> Array:
        """A mask of the connected patches around the best one that fit nearly as well."""
        heat = self._blend @ window_fits
        drop = (1 - NEAR_BEST) * (heat.max() - np.quantile(heat, USUAL_QUANTILE))
        pieces = ndimage.label(heat >= heat.max() - np.clip(drop, LEAST_DROP, MOST_DROP))[0]
        mask: Array = pieces == pieces.flat[heat.argmax()]
        return mask

    def box(self, window_fits: Array) -> Box:
        return box_of(self.patches(window_fits))

    def box_and_regions(self, window_fits: Array) -> tuple[Box, tuple[int, ...]]:
        """A thing that is smaller than any region, or cuts across regions, has a box alone."""
        patches, region_map = self.patches(window_fits), self._description.region_map
        cells = stretch(patches, region_map.shape).ravel()
        covered = np.bincount(region_map.ravel(), cells)
        regions = np.flatnonzero(covered >= REGION_SHARE * np.bincount(region_map.ravel()))
        if not len(regions) or covered[regions].sum() < REGION_SHARE * cells.sum():
            return box_of(patches), ()
        return box_of(np.isin(region_map, regions)), tuple(regions.tolist())
