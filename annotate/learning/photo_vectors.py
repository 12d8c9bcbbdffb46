"""A photo's description as the one vector that an annotator's SVMs read."""

from collections.abc import Callable, Sequence

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.regions.histograms import centred_words
from annotate.tag import Box

WORD_SHARE = 0.3
"""The length of the words' part of a vector, beside an embedding of length 1."""
BATCH = 128
"""Photos whose words are pooled in one matrix product."""

Boxes = Sequence[Box | None] | None


def word_counts(codebook: Codebook, description: Description) -> Array:
    return np.bincount(description.words.ravel(), minlength=len(codebook.arrays["centroids"]))


def histogram_vectors(codebook: Codebook, descriptions: Sequence[Description], boxes: Boxes = None) -> Array:
    """As in the paper: a unit histogram of words, joined by the object's box.

    Only training passes `boxes`. Without one, the box round the photo's keypoints stands in.
    """
    vectors = np.zeros((len(descriptions), len(codebook.arrays["centroids"]) + 4), np.float32)
    for row, description in enumerate(descriptions):
        vectors[row, :-4] = unit_rows(word_counts(codebook, description))
        vectors[row, -4:] = (boxes and boxes[row]) or _extent(description.positions)
    return vectors


def pooled_vectors(codebook: Codebook, descriptions: Sequence[Description], boxes: Boxes = None) -> Array:
    """Unit rows: the embedding, joined by the mean of the words' centroids.

    In the mean, unlike a histogram, similar words count as similar. A word counts by the root of its count,
    so that a large plain background does not drown the subject.
    """
    centroids = centred_words(codebook)
    size = len(descriptions[0].embedding)
    vectors = np.empty((len(descriptions), size + centroids.shape[1]), np.float32)
    for start in range(0, len(descriptions), BATCH):
        batch, rows = descriptions[start : start + BATCH], vectors[start : start + BATCH]
        counts = np.array([word_counts(codebook, each) for each in batch], np.float32)
        rows[:, :size] = unit_rows(np.array([each.embedding for each in batch]))
        rows[:, size:] = WORD_SHARE * unit_rows(np.sqrt(counts) @ centroids)
    vectors /= np.sqrt(1 + WORD_SHARE**2)
    return vectors


VECTORS: dict[str, Callable[[Codebook, Sequence[Description], Boxes], Array]] = {
    "histogram": histogram_vectors,
    "pooled": pooled_vectors,
}


def _extent(positions: Array) -> Array | Box:
    if not len(positions):
        return 0.0, 0.0, 1.0, 1.0
    corner = positions.min(axis=0) / 256
    return np.concatenate([corner, (positions.max(axis=0) + 1.0) / 256 - corner])
