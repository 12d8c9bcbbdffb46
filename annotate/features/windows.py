"""Windows: the small squares of a photo that differ most from each other, each embedded in 48 bytes.

The embedding of a whole photo is about its subject, and says little of a cup on a table. The tower's token
for the cup's patches does, and the pooling head turns it into an embedding for little more work.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.features.product_quantiser import ProductQuantiser, learn_parts, principal_axes
from annotate.features.region_codes import region_embeddings

WINDOW_PATCHES = 2
"""A side. Larger squares find fewer small things, and a large thing shows in its pieces too."""
WINDOWS = 32
"""Of the 169 squares. Keeping them all raises the mean average precision of a search by only 0.01."""
CODE_BYTES = 48
PART_SIZE = 5
UNUSED_DIRECTIONS = 0.1
"""The weight, against the average, of directions in which no everyday phrase differs from another."""


@cache
def _squares(grid: int) -> tuple[Array, Array]:
    """Every square of a grid of patches: (n, grid * grid) masks, and (n, 4) corners as fractions."""
    starts = np.arange(grid - WINDOW_PATCHES + 1)
    spans = (np.arange(grid) >= starts[:, None]) & (np.arange(grid) < starts[:, None] + WINDOW_PATCHES)
    top, left = np.indices((len(starts), len(starts))).reshape(2, -1)
    corners = np.stack([left, top, left + WINDOW_PATCHES, top + WINDOW_PATCHES], axis=1) / grid
    return np.kron(spans, spans).astype(np.float32), corners


def distinct_windows(tokens: Array, count: int = WINDOWS) -> tuple[Array, Array]:
    """From (grid, grid, d) tokens: the windows' (count, grid, grid) masks, and their `Windows.corners`.

    Each is the square that is least like all those before it, so a plain sky takes one and a cup another.
    """
    grid = len(tokens)
    masks, corners = _squares(grid)
    squares = unit_rows(masks @ tokens.reshape(grid * grid, -1))
    chosen = [int((squares @ squares.mean(axis=0)).argmin())]
    likeness = np.full(len(squares), -1, np.float32)
    while len(chosen) < count:
        np.maximum(likeness, squares @ squares[chosen[-1]], out=likeness)
        chosen.append(int(likeness.argmin()))
    return masks[chosen].reshape(count, grid, grid), np.rint(255 * corners[chosen]).astype(np.uint8)


def learn_window_codes(sample: Array, phrases: Array) -> dict[str, Array]:
    """The codebook's arrays, from a sample of windows' embeddings and the vectors of everyday phrases.

    A window is only ever compared with phrases. So the bits go to the directions in which phrases differ,
    which leaves a quarter less error in a cosine than plain principal axes do.
    """
    variances, directions = np.linalg.eigh(np.cov(phrases.T))
    weights = np.sqrt(np.maximum(variances / variances.mean(), 0) + UNUSED_DIRECTIONS)
    stretch = ((directions * weights) @ directions.T).astype(np.float32)
    mean = sample.mean(axis=0)
    centred = sample - mean
    axes = stretch @ principal_axes(centred @ stretch, CODE_BYTES, PART_SIZE)
    projected = centred @ axes
    return {
        "window_mean": mean,
        "window_axes": axes,
        "window_parts": learn_parts(projected, CODE_BYTES, 256),
        "window_expansion": np.linalg.lstsq(projected, centred, rcond=1e-4)[0],
    }


class WindowCoder:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.mean = arrays["window_mean"].astype(np.float32)
        """The embedding of the average window."""
        self._axes = arrays["window_axes"].astype(np.float32)
        self._expansion = arrays["window_expansion"].astype(np.float32)
        self._parts = arrays["window_parts"].astype(np.float32)
        self._quantiser = ProductQuantiser(self._parts)

    def encode(self, embeddings: Array) -> Array:
        return self._quantiser.encode((embeddings - self.mean) @ self._axes).astype(np.uint8)

    def decode(self, codes: Array) -> Array:
        """(n, 768): near the embeddings in all that matters to phrases, and a little shorter."""
        embeddings: Array = self._quantiser.decode(codes) @ self._expansion + self.mean
        return embeddings

    def products(self, codes: Array, vectors: Array) -> Array:
        """(codes, vectors): `decode(codes) @ vectors.T`, in a third of the time."""
        return self.products_with(vectors)(codes)

    def products_with(self, vectors: Array) -> Callable[[Array], Array]:
        """`products` as a function of the codes, for vectors that are used again."""
        shortened, constants = self._expansion @ vectors.T, vectors @ self.mean
        return lambda codes: self._quantiser.decode(codes) @ shortened + constants

    def table(self, vector: Array) -> Array:
        """(CODE_BYTES, 256). A window's product with the vector is the sum of the entries for its bytes."""
        by_part = (self._expansion @ vector).reshape(len(self._parts), -1, 1)
        table: Array = (self._parts @ by_part)[..., 0] + vector @ self.mean / len(self._parts)
        return table


def window_fits(table: Array, codes: Array) -> Array:
    """Each code's sum in a `WindowCoder.table`. The last axis of `codes` is a code's bytes."""
    return np.asarray(table[np.arange(len(table)), codes].sum(axis=-1))


@lru_cache(maxsize=4)
def window_coder(codebook: Codebook) -> WindowCoder | None:
    """None for a codebook whose records have no windows."""
    return WindowCoder(codebook.arrays) if "window_mean" in codebook.arrays else None


def parts_of(codebook: Codebook, description: Description) -> tuple[Array, Array]:
    """The (n, 768) embeddings of a photo's windows, and their (n, 4) corners as fractions of the photo.

    The records of release 0.1.0 have no windows, so there the regions stand in.
    """
    if coder := window_coder(codebook):
        return coder.decode(description.windows.codes), description.windows.fractions
    masks = description.region_map == np.arange(description.region_count)[:, None, None]
    rows, columns = masks.any(axis=2), masks.any(axis=1)
    firsts = [axis.argmax(axis=1) / axis.shape[1] for axis in (columns, rows)]
    lasts = [1 - axis[:, ::-1].argmax(axis=1) / axis.shape[1] for axis in (columns, rows)]
    return region_embeddings(codebook, description), np.stack([*firsts, *lasts], axis=1)


def average_window(codebook: Codebook) -> Array:
    """The mean embedding of whatever `parts_of` gives."""
    coder = window_coder(codebook)
    return coder.mean if coder else codebook.arrays["region_mean"].astype(np.float32)
