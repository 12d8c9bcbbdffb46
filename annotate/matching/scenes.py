"""How alike two scenes are: by their embeddings, and by their tf-idf bags of visual words."""

from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.description import Description

WORDS_SHARE = {"full": 0.2, "sift": 0.1}
"""The part of a similarity that comes from the words. The `sift` embedding already pools those patches."""
NEGATIVE_FEEDBACK = 0.5
"""How far "less like this" moves the example, as a share of its distance from those photos."""
EXPANSION = 8
"""The example is moved towards this many of its nearest photos, which evens out what is peculiar to it."""


def embeddings(descriptions: Sequence[Description]) -> Array:
    return unit_rows(np.array([description.embedding for description in descriptions]))


def word_vectors(descriptions: Sequence[Description], idf: Array) -> Array:
    """Unit tf-idf rows. The root of a count keeps a large plain area from outweighing everything else."""
    counts = [np.bincount(description.words.ravel(), minlength=len(idf)) for description in descriptions]
    return unit_rows(np.sqrt(np.array(counts, np.float32)) * idf)


def scene_vectors(descriptions: Sequence[Description], idf: Array, words_share: float) -> Array:
    """Unit rows whose dot products are the similarities."""
    parts = (embeddings(descriptions), 1 - words_share), (word_vectors(descriptions, idf), words_share)
    return np.hstack([vectors * np.float32(share**0.5) for vectors, share in parts])


def refined(vectors: Array, wanted: int) -> Array:
    """One vector towards the first `wanted` rows and away from the rest (Rocchio's relevance feedback)."""
    centre = vectors[:wanted].mean(axis=0)
    return unit_rows(
        centre + NEGATIVE_FEEDBACK * (centre - vectors[wanted:].mean(axis=0))
        if len(vectors) > wanted
        else centre
    )


def expanded(vector: Array, candidates: Array) -> Array:
    similarities = candidates @ vector
    nearest = np.argsort(-similarities)[:EXPANSION]
    weights = np.maximum(similarities[nearest], 0) ** 3
    return unit_rows(vector + weights @ candidates[nearest] / max(1, weights.sum()))
