"""Masks, which carry a marked area from one segmentation of a photo to another."""

from collections.abc import Iterable

import numpy as np

from annotate.arrays import Array
from annotate.regions.maps import stretch


def mask_of(segments: Array, regions: Iterable[int]) -> Array:
    return np.isin(segments, list(regions))


def regions_under(segments: Array, mask: Array) -> tuple[int, ...]:
    """The regions that lie mostly in the mask; failing that, the one most covered by it."""
    if not mask.any():
        return ()
    stretched = stretch(mask, segments.shape)
    shares = np.bincount(segments.ravel(), stretched.ravel()) / np.maximum(np.bincount(segments.ravel()), 1)
    return tuple(np.flatnonzero(shares > 0.5).tolist()) or (int(shares.argmax()),)
