"""The `sift` feature set: dense RootSIFT and colour, which needs no download.

Shape and colour each have two vocabularies. A fine one gives the words on a grid. A coarse, Gaussian one
gives Fisher vectors, whose principal components are the photo's embedding and its regions' codes.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.codebook import Codebook
from annotate.description import Description, quantise_direction
from annotate.features.dense.codebook import learn_codebook
from annotate.features.dense.encoder import CHANNELS, FisherEncoder, word_space
from annotate.features.dense.patches import PATCH_CELLS
from annotate.kmeans import Vocabulary
from annotate.segmentation import segment, undivided

PLACES = 22 * 22
"""The places in a photo that get words. Two words at each take about 1.4 KB."""
CODE_PEAK = 15
"""A region's code is rounded to whole numbers up to this, which compress to about four bits each."""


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

    def describe(self, photos: Sequence[Pixels], regions: bool = True) -> list[Description]:
        return [self._describe(pixels, regions) for pixels in photos]

    def _describe(self, pixels: Pixels, regions: bool) -> Description:
        region_map = (segment if regions else undivided)(pixels)
        fishers, grids = self._encoder.encode(pixels, region_map if regions else None)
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
            region_map=region_map,
            embedding=quantise_direction(self._embed(fishers[0])),
            region_codes=np.rint(codes).astype(np.int8),
        )

    @classmethod
    def train_codebook(cls, photos: Iterable[Pixels], model_dir: Path | None = None) -> Codebook:
        return learn_codebook(photos)


def _at_places(grid: Array) -> Array:
    """The patches nearest the centres of about PLACES equal cells that cover the whole photo."""
    margin = (PATCH_CELLS - 1) / 2  # from the photo's edge to the first patch, in patch steps
    height, width = grid.shape[0] + 2 * margin, grid.shape[1] + 2 * margin
    step = math.sqrt(height * width / PLACES)
    for axis, side in enumerate((height, width)):
        count = round(side / step)
        nearest = ((np.arange(count) + 0.5) * side / count - margin).astype(np.intp)
        grid = grid.take(nearest, axis=axis, mode="clip")
    return grid
