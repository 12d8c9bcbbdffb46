"""Each region's embedding in a few dozen bytes: what is left of it once the photo's own is taken away."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.features.product_quantiser import ProductQuantiser, learn_parts, principal_axes

CODE_BYTES = 60
PART_SIZE = 6
"""More axes than these 360 gain nothing at this length of code."""
PHOTO_SHARE = 0.5
"""How much of the photo's embedding a region's is expected to hold."""


def residuals(regions: Array, photo: Array) -> Array:
    rest: Array = regions - PHOTO_SHARE * photo
    return rest


def learn_region_codes(sample: Array) -> dict[str, Array]:
    """The codebook's arrays, from a sample of residuals."""
    mean = sample.mean(axis=0)
    axes = principal_axes(sample - mean, CODE_BYTES, PART_SIZE)
    parts = learn_parts((sample - mean) @ axes, CODE_BYTES, 256)
    return {"region_mean": mean, "region_axes": axes, "region_parts": parts}


class RegionCoder:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._mean = arrays["region_mean"].astype(np.float32)
        self._axes = arrays["region_axes"].astype(np.float32)
        self._quantiser = ProductQuantiser(arrays["region_parts"])

    def encode(self, regions: Array, photo: Array) -> Array:
        return self._quantiser.encode((residuals(regions, photo) - self._mean) @ self._axes).astype(np.uint8)

    def decode(self, codes: Array, photo: Array) -> Array:
        return unit_rows(self._quantiser.decode(codes) @ self._axes.T + (self._mean + PHOTO_SHARE * photo))


@lru_cache(maxsize=4)
def region_coder(codebook: Codebook) -> RegionCoder:
    return RegionCoder(codebook.arrays)


def region_embeddings(codebook: Codebook, description: Description) -> Array:
    """(regions, 768) unit rows, comparable with the text tower's embeddings."""
    return region_coder(codebook).decode(description.region_codes, description.vector)
