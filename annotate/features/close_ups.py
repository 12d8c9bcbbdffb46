"""Close-ups: the windows of a photo's four corners, each enlarged to fill the model's view.

A cup that is one patch of the whole photo is three in a corner. It takes four more runs of the tower.
A corner's own embedding adds nothing to its windows, and fewer windows find less.
"""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.codebook import Codebook
from annotate.description import Windows
from annotate.features.windows import distinct_windows, window_coder
from annotate.siglip.towers import ImageTower

TILE_SHARE = 0.56
"""Of each side. The tiles overlap, so that a small thing in the middle is whole in one of them."""
ORIGINS = tuple(product((0, 1 - TILE_SHARE), repeat=2))
"""Each tile's top and left, as fractions of the photo."""


class CloseUps:
    def __init__(self, codebook: Codebook, model_dir: Path | None = None) -> None:
        coder = window_coder(codebook)
        assert coder and codebook.model
        self._coder, self._tower = coder, ImageTower(model_dir, codebook.model)

    def describe(self, photos: Sequence[Pixels]) -> list[Windows]:
        return [self.of_tiles(self._tower.tokens(_tiles(pixels))) for pixels in photos]

    def of_tiles(self, tiles: Array) -> Windows:
        """From the tokens of each of a photo's tiles."""
        found = Windows()
        for (top, left), tokens in zip(ORIGINS, tiles, strict=True):
            masks, corners = distinct_windows(tokens)
            in_photo = np.rint(TILE_SHARE * corners + 255 * np.array([left, top, left, top])).astype(np.uint8)
            found += Windows(in_photo, self._coder.encode(self._tower.pool(tokens, masks)[1:]))
        return found


def _tiles(pixels: Pixels) -> list[Pixels]:
    height, width = (max(round(TILE_SHARE * side), 1) for side in pixels.shape[:2])
    rows, columns = (slice(height), slice(-height, None)), (slice(width), slice(-width, None))
    return [np.ascontiguousarray(pixels[tile]) for tile in product(rows, columns)]
