"""A photo's patches of shape and colour, as descriptors and as Fisher vectors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.features.dense.fisher import Mixture
from annotate.features.dense.patches import (
    PATCH_CELLS,
    Patches,
    colour_patches,
    sift_patches,
    to_lab,
    working_size,
)

CENTRE_FALLOFF = 1.2
"""Subjects tend to be central: a patch at the middle of an edge counts exp(-1.2) of one at the centre."""


@dataclass(frozen=True)
class Channel:
    patches: Callable[[Array], list[Patches]]
    components: int
    """Principal components kept of a patch's appearance."""
    context_weight: float
    gaussians: int
    share: float
    """Its weight in the embedding."""
    words: int
    word_scale: int
    """Which of its scales the grid words are read from."""
    word_context: tuple[float, ...]
    """How much more each part of the context counts in a grid word than in a Fisher vector."""


CHANNELS = {
    "shape": Channel(sift_patches, 57, 0.08, 64, 1.0, 1024, 1, (1, 2, 2, 2, 0, 1, 0)),
    "colour": Channel(colour_patches, 25, 0.3, 32, 0.7, 512, 0, (3, 10, 10, 6, 1, 4, 0)),
}


def descriptors(channel: Channel, patches: Patches, basis: Array) -> Array:
    """(rows, columns, d). The last row of `basis` is added; the others project the appearance."""
    flat = patches.appearance.reshape(-1, len(basis) - 1) @ basis[:-1] + basis[-1]
    projected = flat.reshape(*patches.context.shape[:2], -1)
    return np.concatenate([projected, patches.context * channel.context_weight], axis=-1)


def word_space(channel: Channel, found: Array) -> Array:
    weights = np.array((1,) * channel.components + channel.word_context, np.float32)
    scaled: Array = found * weights
    return scaled


class FisherEncoder:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._bases = {name: arrays[f"{name}_basis"] for name in CHANNELS}
        self._mixtures = {name: Mixture(arrays[f"{name}_mixture"]) for name in CHANNELS}

    def encode(self, pixels: Pixels, region_map: Array | None) -> tuple[Array, list[Array]]:
        """The joined Fisher vectors of the photo and its regions, and each channel's grid of descriptors."""
        lab = to_lab(working_size(pixels))
        vectors, grids = [], []
        for name, channel in CHANNELS.items():
            scales = channel.patches(lab)
            found = [descriptors(channel, patches, self._bases[name]) for patches in scales]
            rows = np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in found])
            importance = np.concatenate([_importance(patches.context).ravel() for patches in scales])
            if region_map is None:
                fishers = self._mixtures[name].encode(rows, importance)
            else:
                regions_of_rows = np.concatenate(
                    [_regions_of_patches(region_map, grid).ravel() for grid in found]
                )
                fishers = self._mixtures[name].encode(
                    rows, importance, regions_of_rows, int(region_map.max()) + 1
                )
            vectors.append(channel.share * fishers)
            grids.append(found[channel.word_scale])
        return np.hstack(vectors), grids


def _importance(context: Array) -> Array:
    """Central, contrasty and coarse patches count most; coarse ones because there are fewer of them."""
    contrast, across, down, scale = np.moveaxis(context[..., 3:], -1, 0)
    central = np.exp(-CENTRE_FALLOFF * (np.square((across + 1) / 2) + np.square(down)))
    weights: Array = central * np.exp2(-scale) * np.clip(contrast + 1, 0.2, 1.5)
    return weights


def _regions_of_patches(region_map: Array, grid: Array) -> Array:
    """The region under the centre of each patch."""
    for axis, count in enumerate(grid.shape[:2]):
        centres = (np.arange(count) + PATCH_CELLS / 2) / (count + PATCH_CELLS - 1)
        region_map = region_map.take((centres * region_map.shape[axis]).astype(np.intp), axis=axis)
    return region_map
