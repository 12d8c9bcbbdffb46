"""What a library as a whole says of each concept: how rare it is there, and what it looks like there.

A phrase is only a rough guide to the cups of one household. The photos that it finds most surely are a
second guide, both to the thing and to the kind of photo in which it appears.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from annotate.arrays import Array, highest, unit_rows
from annotate.codebook import Codebook
from annotate.concepts.chances import Cues, chance, prevalence
from annotate.concepts.reading import ConceptReading
from annotate.description import Description
from annotate.features.windows import average_window, parts_of

EXEMPLARS = 30
"""The likeliest photos of a concept. Each counts by its chance."""
LARGE_ARRAYS = ("windows", "photos", "rejected")
"""Stored at half precision."""
LEAST_LIKENESS = 0.3
"""A photo whose cosine with the rejected ones is lower has nothing to do with them."""
REJECTION_ODDS = 15
"""For a whole unit of cosine. A close copy of a rejected photo then loses even a sure tag."""


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Each array but the last has a row for each concept."""

    rarity: Array
    support: Array
    windows: Array
    """The weighted sum of the exemplars' best windows, each less the average window."""
    photos: Array
    """The weighted sum of their embeddings, each less `average_photo`."""
    rejected: Array
    """The direction of the photos on which people rejected it. It is shorter where they are few."""
    fits: Array
    """(concepts, 2): how well the concept fits their best windows, and their wholes.

    The model is never as sure of a cup as of a snowboard, so each is judged against its own best.
    """
    checksums: Array
    """(concepts, exemplars). They tell which photos are in the sums, so that none vouches for itself."""
    shares: Array
    """(concepts, exemplars): the weights."""
    average_photo: Array

    @classmethod
    def of(
        cls,
        codebook: Codebook,
        sample: Sequence[Description],
        odds: Array,
        fits: Array,
        best_windows: Array,
        rejected: Array,
    ) -> Self:
        """The arrays are (photos, concepts), but for `fits`, which is (photos, concepts, 2)."""
        likeliest = np.array([highest(column, EXEMPLARS) for column in odds.T])
        shares = chance(np.take_along_axis(odds.T, likeliest, axis=1))
        vectors = np.array([each.vector for each in sample])
        average_photo, rejections = vectors.mean(axis=0), rejected.sum(axis=0, dtype=np.float32)[:, None]
        against = unit_rows(rejected.T @ (vectors - average_photo)) * rejections / (rejections + 1)
        windows, photos = np.zeros((2, len(likeliest), len(average_photo)), np.float32)
        for row in np.unique(likeliest):
            concepts, places = np.nonzero(likeliest == row)
            parts, weights = parts_of(codebook, sample[row])[0], shares[concepts, places, None]
            windows[concepts] += weights * (parts[best_windows[row, concepts]] - average_window(codebook))
            photos[concepts] += weights * (sample[row].vector - average_photo)
        best_fits = fits[likeliest, np.arange(len(likeliest))[:, None]]
        mean_fits = (best_fits * shares[..., None]).sum(axis=1) / shares.sum(axis=1, keepdims=True)
        exact = cls(
            *prevalence(odds),
            windows,
            photos,
            against,
            mean_fits,
            _checksums(sample)[likeliest],
            shares,
            average_photo,
        )
        return cls.from_arrays(exact.to_arrays())  # so that it tags as it will once it has been stored

    def cues(
        self, codebook: Codebook, batch: Sequence[Description], reading: ConceptReading
    ) -> dict[str, Array]:
        own = (self.shares * (self.checksums == _checksums(batch)[:, None, None])).max(axis=2)
        photos = np.array([each.vector for each in batch]) - self.average_photo
        parts = [each - average_window(codebook) for each in reading.windows]
        best, concepts = list(zip(parts, reading.best_windows, strict=True)), np.arange(len(self.rarity))
        products = np.array([(each @ self.windows.T)[rows, concepts] for each, rows in best])
        squares = np.array([np.vecdot(each, each)[rows] for each, rows in best])
        return {
            "exemplar_windows": np.broadcast_to(self.fits[:, 0], own.shape),
            "exemplar_photos": np.broadcast_to(self.fits[:, 1], own.shape),
            "like_exemplars": _likeness(products, squares, self.windows, own),
            "like_their_photos": _likeness(
                photos @ self.photos.T, np.vecdot(photos, photos)[:, None], self.photos, own
            ),
        }

    def doubts(self, batch: Sequence[Description], cues: Cues) -> Array:
        """The log-odds that each photo loses by being more like the rejected ones than the exemplars."""
        photos = np.array([each.vector for each in batch]) - self.average_photo
        lengths = np.linalg.norm(photos, axis=1, keepdims=True) + 1e-6
        otherwise = np.maximum(cues["like_their_photos"] / lengths, LEAST_LIKENESS)
        return np.asarray(REJECTION_ODDS * np.maximum(photos @ self.rejected.T / lengths - otherwise, 0))

    def to_arrays(self) -> dict[str, Array]:
        return vars(self) | {name: getattr(self, name).astype(np.float16) for name in LARGE_ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        stored = {each.name: arrays[each.name] for each in fields(cls)}
        return cls(**stored | {name: stored[name].astype(np.float32) for name in LARGE_ARRAYS})

    def check(self, concepts: int, dimensions: int) -> None:
        sums, members = (concepts, dimensions), (concepts, self.shares.shape[-1])
        wanted = [(concepts,), (concepts,), sums, sums, sums, (concepts, 2), members, members, (dimensions,)]
        if [array.shape for array in vars(self).values()] != wanted:
            raise ValueError("the exemplars are not those of these concepts")


def _likeness(products: Array, squares: Array, sums: Array, own: Array) -> Array:
    """A vector's length along a sum, once its `own` share of that sum is taken out.

    It is computed from the vector's products with the sum and with itself.
    """
    rest = np.vecdot(sums, sums) - 2 * own * products + own**2 * squares
    likeness: Array = (products - own * squares) / np.sqrt(np.maximum(rest, 0) + 1e-4)
    return likeness


def _checksums(descriptions: Sequence[Description]) -> Array:
    return np.array([zlib.crc32(each.embedding.tobytes()) for each in descriptions], np.uint32)
