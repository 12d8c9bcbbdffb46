"""The `full` feature set: SigLIP's patch tokens as visual words, and its embeddings of photo and parts.

A token has too many dimensions for one word to stand for it. So each patch gets four words, one from
each part of a product quantiser, and the sum of their centroids comes near the token.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels, unit_rows
from annotate.codebook import Codebook, naming
from annotate.description import Description, Windows, quantise_direction
from annotate.errors import SightwordsError
from annotate.features.phrases import shipped_phrases
from annotate.features.product_quantiser import ProductQuantiser, learn_parts, principal_axes
from annotate.features.region_codes import learn_region_codes, region_coder, residuals
from annotate.features.windows import distinct_windows, learn_window_codes, window_coder
from annotate.sampling import even_sample
from annotate.segmentation import segment, undivided
from annotate.siglip.models import DEFAULT_MODEL
from annotate.siglip.towers import GRID, ImageTower

PARTS = 4
PART_WORDS = 512
PART_SIZE = 64
BLUR = 0.2
"""Each neighbour's weight. Neighbours share what they show but not their noise, which would waste bits."""
SAMPLE_PHOTOS = 1500
SAMPLE_PATCHES = 64


@dataclass(frozen=True, eq=False)
class _Seen:
    tokens: Array
    """(GRID * GRID, d), blurred."""
    region_map: Array
    photo: Array
    regions: Array
    window_corners: Array
    windows: Array


class PatchWords:
    def __init__(self, codebook: Codebook, model_dir: Path | None = None) -> None:
        self._tower = ImageTower(model_dir, codebook.model or DEFAULT_MODEL)
        self._mean = codebook.arrays["token_mean"].astype(np.float32)
        self._axes = codebook.arrays["token_axes"].astype(np.float32)
        self._words = ProductQuantiser(codebook.arrays["token_parts"])
        self._regions = region_coder(codebook)
        self._windows = window_coder(codebook)

    def describe(self, photos: Sequence[Pixels], regions: bool = True) -> list[Description]:
        return [self._describe(seen) for seen in _look(self._tower, photos, regions)]

    def _describe(self, seen: _Seen) -> Description:
        codes = self._words.encode(unit_rows((seen.tokens - self._mean) @ self._axes))
        return Description(
            words=(codes + PART_WORDS * np.arange(PARTS)).astype(np.uint16).reshape(GRID, GRID, PARTS),
            region_map=seen.region_map,
            embedding=quantise_direction(seen.photo),
            region_codes=self._regions.encode(seen.regions, seen.photo),
            windows=Windows(seen.window_corners, self._windows.encode(seen.windows))
            if self._windows
            else Windows(),
        )

    @classmethod
    def train_codebook(cls, photos: Iterable[Pixels], model_dir: Path | None = None) -> Codebook:
        random = np.random.default_rng(0)
        kept = even_sample(
            (
                (
                    random.permutation(seen.tokens)[:SAMPLE_PATCHES].copy(),
                    residuals(seen.regions, seen.photo),
                    seen.windows,
                )
                for seen in _look(ImageTower(model_dir, DEFAULT_MODEL), photos)
            ),
            SAMPLE_PHOTOS,
        )
        if not kept:
            raise SightwordsError("There are no photos to learn a codebook from.")
        tokens, regions, windows = (np.concatenate(rows) for rows in zip(*kept, strict=True))
        arrays = _learn_words(tokens) | learn_region_codes(regions)
        arrays |= learn_window_codes(windows, shipped_phrases(DEFAULT_MODEL).everyday)
        halved = {name: array.astype(np.float16) for name, array in arrays.items()}
        return Codebook("full", halved | naming(DEFAULT_MODEL))


def _look(tower: ImageTower, photos: Iterable[Pixels], regions: bool = True) -> Iterator[_Seen]:
    remaining = iter(photos)
    while batch := list(islice(remaining, tower.batch)):
        for pixels, tokens in zip(batch, tower.tokens(batch), strict=True):
            region_map = (segment if regions else undivided)(pixels)
            masks, corners = distinct_windows(tokens)
            # Squared, so that patches on a border, which show the neighbour too, count for little.
            shares = _coverage(region_map) ** 2
            photo, of_regions, windows = np.split(
                tower.pool(tokens, np.concatenate([shares, masks])), [1, 1 + len(shares)]
            )
            yield _Seen(_blurred(unit_rows(tokens)), region_map, photo[0], of_regions, corners, windows)


def _coverage(region_map: Array) -> Array:
    """(regions, GRID, GRID): the share of each patch that each region covers."""
    masks = (region_map == np.arange(region_map.max() + 1)[:, None, None]).astype(np.float32)
    down, across = (_overlaps(cells) for cells in region_map.shape)
    coverage: Array = down @ masks @ across.T
    return coverage


def _overlaps(cells: int) -> Array:
    """(GRID, cells): along one axis, the share of each patch that each cell covers."""
    edges = np.linspace(0, GRID, cells + 1, dtype=np.float32)
    overlaps: Array = np.diff(np.clip(edges - np.arange(GRID, dtype=np.float32)[:, None], 0, 1))
    return overlaps


def _blurred(tokens: Array) -> Array:
    neighbours = np.eye(GRID, k=1, dtype=np.float32) + np.eye(GRID, k=-1, dtype=np.float32)
    mixing = BLUR * neighbours + np.diag(1 - BLUR * neighbours.sum(axis=1))
    blurred: Array = mixing @ (mixing @ tokens).reshape(GRID, -1)
    return blurred.reshape(GRID * GRID, -1)


def _learn_words(tokens: Array) -> dict[str, Array]:
    mean = tokens.mean(axis=0)
    tokens -= mean
    axes = principal_axes(unit_rows(tokens), PARTS, PART_SIZE)
    parts = learn_parts(unit_rows(tokens @ axes), PARTS, PART_WORDS)
    # Each word's centroid in the whole space, zero outside its own part, as every codebook offers them.
    centroids = np.einsum("pws,pq->pwqs", parts, np.eye(PARTS)).reshape(PARTS * PART_WORDS, -1)
    return {"token_mean": mean, "token_axes": axes, "token_parts": parts, "centroids": centroids}
