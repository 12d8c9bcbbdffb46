"""The `sift` feature set: dense RootSIFT and colour, which needs no download.

Shape and colour each have two vocabularies. A fine one gives the words on a grid. A coarse, Gaussian one
gives Fisher vectors, whose principal components are the photo's embedding and its regions' codes.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.codebook import Codebook
from annotate.description import Description, quantise_direction
from annotate.features.dense_sift import WINDOW, Patches, colour_patches, sift_patches, to_lab, working_size
from annotate.features.fisher import Mixture
from annotate.features.vocabulary import Vocabulary
from annotate.regions.segmentation import segment

PLACES = 22 * 22
"""Two words at each of these take about 1.4 KB."""
CODE_PEAK = 15
"""A region's code is rounded to whole numbers up to this, which compress to about four bits each."""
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

    def encode(self, pixels: Pixels, segments: Array) -> tuple[Array, list[Array]]:
        """The joined Fisher vectors of the photo and its regions, and each channel's grid of descriptors."""
        lab = to_lab(working_size(pixels))
        vectors, grids = [], []
        for name, channel in CHANNELS.items():
            scales = channel.patches(lab)
            found = [descriptors(channel, patches, self._bases[name]) for patches in scales]
            rows = np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in found])
            importance = np.concatenate([_importance(patches.context).ravel() for patches in scales])
            owners = np.concatenate([_owners(segments, grid).ravel() for grid in found])
            fishers = self._mixtures[name].encode(rows, importance, owners, int(segments.max()) + 1)
            vectors.append(channel.share * fishers)
            grids.append(found[channel.word_scale])
        return np.hstack(vectors), grids


class _Projection:
    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self._mean = arrays[f"{name}_mean"].astype(np.float32)
        self._axes = arrays[f"{name}_axes"] * arrays[f"{name}_steps"][:, None]

    def __call__(self, fishers: Array) -> Array:
        components: Array = (fishers - self._mean) @ self._axes.T
        return components


class DenseWords:
    def __init__(self, codebook: Codebook, model_dir: Path | None = None) -> None:
        arrays = codebook.arrays
        self._encoder = FisherEncoder(arrays)
        self._embed, self._summarise = _Projection(arrays, "photo"), _Projection(arrays, "region")
        self._vocabularies = []
        word = column = 0
        for channel in CHANNELS.values():
            width = channel.components + len(channel.word_context)
            centroids = arrays["centroids"][word : word + channel.words, column : column + width]
            self._vocabularies.append((word, Vocabulary(centroids / arrays["centroid_gains"][word])))
            word, column = word + channel.words, column + width

    def describe(self, photos: Sequence[Pixels]) -> list[Description]:
        return [self._describe(pixels) for pixels in photos]

    def _describe(self, pixels: Pixels) -> Description:
        segments = segment(pixels)
        fishers, grids = self._encoder.encode(pixels, segments)
        words = []
        for channel, grid, (first, vocabulary) in zip(
            CHANNELS.values(), grids, self._vocabularies, strict=True
        ):
            places = word_space(channel, _at_places(grid))
            nearest = vocabulary.nearest(places.reshape(-1, places.shape[-1]))
            words.append(first + nearest.reshape(places.shape[:2]))
        codes = self._summarise(fishers[1:])
        codes *= CODE_PEAK / np.maximum(np.abs(codes).max(axis=1, keepdims=True), 1e-12)
        return Description(
            words=np.stack(words, axis=-1).astype(np.uint16),
            segments=segments,
            embedding=quantise_direction(self._embed(fishers[0])),
            region_codes=np.rint(codes).astype(np.int8),
        )

    @classmethod
    def train_codebook(cls, photos: Iterable[Pixels], model_dir: Path | None = None) -> Codebook:
        from annotate.features.dense_codebook import learn_codebook  # which imports this module

        return learn_codebook(photos)


def _importance(context: Array) -> Array:
    """Central, contrasty and coarse patches count most; coarse ones because there are fewer of them."""
    contrast, across, down, scale = np.moveaxis(context[..., 3:], -1, 0)
    central = np.exp(-CENTRE_FALLOFF * (np.square((across + 1) / 2) + np.square(down)))
    weights: Array = central * np.exp2(-scale) * np.clip(contrast + 1, 0.2, 1.5)
    return weights


def _owners(segments: Array, grid: Array) -> Array:
    """The region under the centre of each patch."""
    for axis, count in enumerate(grid.shape[:2]):
        centres = (np.arange(count) + WINDOW / 2) / (count + WINDOW - 1)
        segments = segments.take((centres * segments.shape[axis]).astype(np.intp), axis=axis)
    return segments


def _at_places(grid: Array) -> Array:
    """The patches nearest the centres of about PLACES equal cells that cover the whole photo."""
    margin = (WINDOW - 1) / 2  # from the photo's edge to the first patch, in patch steps
    height, width = grid.shape[0] + 2 * margin, grid.shape[1] + 2 * margin
    step = math.sqrt(height * width / PLACES)
    for axis, side in enumerate((height, width)):
        count = round(side / step)
        nearest = ((np.arange(count) + 0.5) * side / count - margin).astype(np.intp)
        grid = grid.take(nearest, axis=axis, mode="clip")
    return grid
