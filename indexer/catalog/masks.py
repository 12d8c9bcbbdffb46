"""Masks, which carry a marked area from one segmentation of a photo to another."""

from collections.abc import Iterable

import numpy as np

from annotate.arrays import Array
from annotate.regions.maps import stretch


def mask_of(region_map: Array, regions: Iterable[int]) -> Array:
    return np.isin(region_map, list(regions))


def regions_under(region_map: Array, mask: Array) -> tuple[int, ...]:
    """The regions that lie mostly in the mask; failing that, the one most covered by it."""
    if not mask.any():
        return ()
    stretched = stretch(mask, region_map.shape)
    areas = np.bincount(region_map.ravel())
    shares = np.bincount(region_map.ravel(), stretched.ravel()) / np.maximum(areas, 1)
    return tuple(np.flatnonzero(shares > 0.5).tolist()) or (int(shares.argmax()),)
