"""Stand-ins for the photos of a library that show none of an annotator's classes.

Sightwords ships the mean and main directions of ordinary, unlabelled photos for each shipped codebook.
Vectors drawn from that Gaussian join the negatives of every class.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from annotate.arrays import Array, read_archive, unit_rows, write_archive
from annotate.codebook import SHIPPED, Codebook
from annotate.description import Description
from annotate.learning.photo_vectors import pooled_vectors

STATISTICS = SHIPPED / "ordinary_photos.npz"
DIRECTIONS = 160
COUNT = 3000


def write_statistics(photos: Mapping[Codebook, Sequence[Description]]) -> bytes:
    """For each codebook: the mean, the spread that the main directions leave over, and those directions."""
    arrays = {}
    for codebook, descriptions in photos.items():
        vectors = pooled_vectors(codebook, descriptions)
        centred = (vectors - vectors.mean(axis=0)) / len(vectors) ** 0.5
        _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
        directions = spreads[:, None] * axes
        rest = np.linalg.norm(directions[DIRECTIONS:], axis=0)
        arrays[codebook.key] = np.vstack([vectors.mean(axis=0), rest, directions[:DIRECTIONS]]).astype(
            np.float16
        )
    return write_archive("statistics", {}, arrays)


def background_negatives(codebook: Codebook) -> list[Array]:
    """Seeded pooled vectors; none for a codebook that is not shipped."""
    if (statistics := _shipped().get(codebook.key)) is None:
        return []
    mean, rest, directions = statistics[0], statistics[1], statistics[2:].astype(np.float32)
    random = np.random.default_rng(0)
    along = random.standard_normal((COUNT, len(directions)), np.float32) @ directions
    return list(unit_rows(mean + along + random.standard_normal(along.shape, np.float32) * rest))


@cache
def _shipped() -> dict[str, Array]:
    return read_archive("statistics", STATISTICS.read_bytes())[1]
