"""A large vocabulary for SIFT descriptors, with Hamming embedding (Jegou, Douze and Schmid, 2008).

A descriptor becomes a word, which says roughly where it lies, and a signature, whose bits say on which
side of the word's centroid it lies along each axis.
"""

import faiss
import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.errors import SightwordsError
from annotate.kmeans import Vocabulary, learn_centroids
from annotate.matching.detection import MIRRORED_BINS, root_sift

DIMENSIONS = 64
WORDS = 1 << 16
WORDS_PER_CELL = 128
DESCRIPTORS_PER_WORD = 16
"""Fewer training descriptors than this for each word make a smaller vocabulary."""
CELLS_SEARCHED = 3
WHITENING = 0.25
"""Axes are divided by their variance to this power. Full whitening, at 0.5, would amplify noise."""
STEP = 0.03
"""Centroids are stored as multiples of this from their cell's centre: a ninth of the size of floats."""
CHUNK = 1 << 15


class Quantiser:
    def __init__(self, codebook: Codebook) -> None:
        arrays = codebook.arrays
        self._mean, self._projection = arrays["mean"], arrays["projection"]
        self._mirror = np.linalg.pinv(self._projection) @ self._projection[MIRRORED_BINS]
        self._spread = float(arrays["spread"][0])
        cells = np.repeat(np.arange(len(arrays["cells"])), arrays["cell_sizes"])
        self._centroids = arrays["cells"][cells] + np.float32(STEP) * arrays["centroids"]
        coarse = faiss.IndexFlatL2(DIMENSIONS)
        coarse.add(arrays["cells"])
        self._index = faiss.IndexIVFFlat(coarse, DIMENSIONS, coarse.ntotal)
        self._index.add_core(len(cells), faiss.swig_ptr(self._centroids), None, faiss.swig_ptr(cells))
        self._index.nprobe = CELLS_SEARCHED

    def project(self, descriptors: Array) -> Array:
        """SIFT descriptors as the (n, 64) unit vectors that the other methods take."""
        return _project(descriptors, self._mean, self._projection)

    def mirror(self, vectors: Array) -> Array:
        return unit_rows(vectors @ self._mirror)

    def words(self, vectors: Array, choices: int = 1) -> Array:
        """(n, choices): the nearest words, looked for in the nearest few cells alone."""
        found: Array = self._index.search(vectors, choices)[1]
        return np.where(found < 0, found[:, :1], found).astype(np.uint16)

    def signatures(self, vectors: Array, words: Array) -> Array:
        """One uint64 for each of the (n, choices) words."""
        sides = vectors[:, None, :] > self._centroids[words]
        return np.packbits(sides, axis=-1, bitorder="little").view("<u8")[..., 0]

    def reconstruct(self, words: Array, signatures: Array) -> Array:
        """The likeliest vectors to have given these (n,) words and signatures."""
        octets = np.ascontiguousarray(signatures, "<u8").view(np.uint8)
        sides = np.unpackbits(octets, bitorder="little").reshape(-1, DIMENSIONS).astype(np.float32)
        return unit_rows(self._centroids[words] + (2 * sides - 1) * self._spread)


def _project(descriptors: Array, mean: Array, projection: Array) -> Array:
    return unit_rows((root_sift(descriptors) - mean) @ projection)


def learn_codebook(descriptors: Array) -> Codebook:
    """Two levels of k-means on shuffled SIFT descriptors. Fuller cells get more words, so lists are even."""
    if len(descriptors) < 2 * DIMENSIONS:
        raise SightwordsError("These photos have too little detail to learn visual words from. Add more.")
    mean, projection = _learn_projection(descriptors[: 4 * CHUNK])
    words = min(WORDS, len(descriptors) // DESCRIPTORS_PER_WORD)
    centres = learn_centroids(
        _project(descriptors[: 4 * CHUNK], mean, projection), -(-words // WORDS_PER_CELL)
    )
    coarse = Vocabulary(centres)
    parts = np.array_split(descriptors, -(-len(descriptors) // CHUNK))
    cells = np.concatenate([coarse.nearest(_project(part, mean, projection)) for part in parts])
    used, counts = np.unique(cells, return_counts=True)
    sizes = 1 + counts * (words - len(used)) // len(cells)
    steps, spreads = [], []
    for cell, size in zip(used, sizes, strict=True):
        residuals = _project(descriptors[cells == cell], mean, projection) - centres[cell]
        steps.append(np.rint(learn_centroids(residuals, int(size), iterations=8) / STEP).astype(np.int8))
        fine = Vocabulary(steps[-1] * STEP)
        spreads.append(np.abs(residuals - fine.centroids[fine.nearest(residuals)]).mean())
    arrays = {
        "mean": mean,
        "projection": projection,
        "cells": centres[used],
        "cell_sizes": np.array([len(part) for part in steps], np.int32),
        "centroids": np.concatenate(steps),
        "spread": np.array([np.average(spreads, weights=counts)], np.float32),
    }
    return Codebook("keypoints", arrays)


def _learn_projection(descriptors: Array) -> tuple[Array, Array]:
    """PCA, turned at random so that every signature bit tells as much as any other.

    Learning from the mirror images too makes mirroring a linear map within the reduced space.
    """
    rooted = root_sift(np.concatenate([descriptors, descriptors[:, MIRRORED_BINS]]))
    variances, axes = np.linalg.eigh(np.cov(rooted, rowvar=False))
    scaled = axes[:, -DIMENSIONS:] / np.maximum(variances[-DIMENSIONS:], 1e-6) ** WHITENING
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    return rooted.mean(axis=0, dtype=np.float64).astype(np.float32), (scaled @ turn).astype(np.float32)
