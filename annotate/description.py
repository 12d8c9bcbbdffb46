"""What is kept of a photo for tagging, teaching and finding similar scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from annotate.arrays import Array, pack, unit_rows, unpack


def _nothing() -> Array:
    return np.zeros((0, 2), np.uint8)


@dataclass(frozen=True, eq=False)
class Windows:
    """Small squares of a photo, each with an embedding that can be compared with a phrase's."""

    corners: Array = field(default_factory=lambda: np.zeros((0, 4), np.uint8))
    """uint8 (n, 4): left, top, right and bottom, in 255ths of the photo."""
    codes: Array = field(default_factory=_nothing)
    """uint8 (n, m): the embeddings, as `annotate.features.windows.WindowCoder` shortens them."""

    @property
    def fractions(self) -> Array:
        """The corners as float32 fractions of the photo."""
        return self.corners / np.float32(255)

    def __len__(self) -> int:
        return len(self.codes)

    def __add__(self, other: "Windows") -> "Windows":
        if not (len(self) and len(other)):
            return self if len(self) else other
        return Windows(np.vstack([self.corners, other.corners]), np.vstack([self.codes, other.codes]))

    def to_bytes(self) -> bytes:
        return pack(self.corners, self.codes)

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        return cls(*unpack(record))


@dataclass(frozen=True, eq=False)
class Description:
    words: Array
    """uint16 rows of the codebook's centroids, k to a place: (rows, columns, k) on a grid, else (n, k)."""
    region_map: Array
    """uint8 (height, width), stretched over the whole photo: the region of each cell, numbered from 0."""
    embedding: Array
    """int8 (d,): the direction of one vector for the whole photo."""
    positions: Array = field(default_factory=_nothing)
    """uint8 (n, 2): x and y in 256ths of the photo, for words that are not on a grid."""
    region_codes: Array = field(default_factory=_nothing)
    """(regions, m): a compact summary of each region, which the feature set can expand."""
    windows: Windows = field(default_factory=Windows)
    """Empty without an image-text model, and in the records of release 0.1.0."""
    close_ups: Windows = field(default_factory=Windows)
    """The windows of enlarged parts. A later pass makes them, so they are a record of their own."""

    @property
    def region_count(self) -> int:
        return int(self.region_map.max()) + 1

    @property
    def vector(self) -> Array:
        """The embedding as a float32 unit vector."""
        return unit_rows(self.embedding)

    def to_bytes(self) -> bytes:
        windows = (self.windows.corners, self.windows.codes) if len(self.windows) else ()
        return pack(self.words, self.region_map, self.embedding, self.positions, self.region_codes, *windows)

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        words, region_map, embedding, positions, region_codes, *windows = unpack(record)
        return cls(words, region_map, embedding, positions, region_codes, Windows(*windows))


def quantise_direction(vector: Array) -> Array:
    """int8 with the largest component at 127; the length is not kept."""
    scaled: Array = np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-12)))
    return scaled.astype(np.int8)


def first_regions(descriptions: Sequence[Description]) -> Array:
    """Where each photo's rows begin when all regions are stacked, and then where the last ends."""
    return np.cumsum([0, *(description.region_count for description in descriptions)])
