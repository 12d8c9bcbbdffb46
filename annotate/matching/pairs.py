"""Tentative pairs of keypoints, one in an example and one in a photo, by their looks alone."""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.matching.geometry import consensus
from annotate.matching.inverted_file import ranges
from annotate.matching.keypoints import Keypoints
from annotate.matching.quantiser import Quantiser
from annotate.matching.query import CHOICES, View

MOST_DIFFERING_BITS = 22
"""Of the 64 bits of two signatures. One unrelated pair in a hundred is this close."""
LEAST_COSINE = 0.55
"""Between an example's descriptor and a stored one. Nine true pairs in ten are above it."""
CHANCE_BITS, SURE_BITS = 29, 11
CHANCE_COSINE, SURE_COSINE = 0.5, 0.85
"""A pair's similarity rises from 0 to 1 between these, by either measure."""
HYPOTHESES = 100


@dataclass(frozen=True, eq=False)
class Pairs:
    """Keypoints that look alike, best first: a frame in the example, and one in the photo."""

    sources: Array
    targets: Array
    similarity: Array
    """From 0, no better than chance, to 1."""

    def __getitem__(self, which: Array | slice) -> "Pairs":
        return Pairs(self.sources[which], self.targets[which], self.similarity[which])

    @property
    def strength(self) -> float:
        """The number of pairs, each counted by its similarity."""
        return float(self.similarity.sum())

    def agreement(self) -> "Pairs":
        """The most pairs that agree roughly on one placing of the example."""
        if len(self.similarity) < 2:
            return self
        best = self[:HYPOTHESES]
        return best[consensus(best.sources, best.targets)].distinct()

    def distinct(self) -> "Pairs":
        """The best pair at each place. SIFT repeats a keypoint for each strong angle that it has."""
        if len(self.similarity) < 2:
            return self
        pairs = self
        for side in ("targets", "sources"):
            places = np.ascontiguousarray(getattr(pairs, side)[:, :2]).view(np.uint64)
            pairs = pairs[np.sort(np.unique(places, return_index=True)[1])]
        return pairs


def pairs_by_word(view: View, photo: Keypoints) -> Pairs:
    """Quick: keypoints that share a word and most of a signature."""
    order, starts = view.by_word
    words = photo.words.astype(np.intp)
    listed, targets = ranges(starts[words], starts[words + 1] - starts[words])
    probes = order[listed]
    distances = np.bitwise_count(view.signatures.ravel()[probes] ^ photo.signatures[targets])
    near = distances <= MOST_DIFFERING_BITS
    return _pairs(
        view,
        photo,
        probes[near] // CHOICES,
        targets[near],
        (CHANCE_BITS - distances[near]) / (CHANCE_BITS - SURE_BITS),
    )


def pairs_by_descriptor(quantiser: Quantiser, view: View, photo: Keypoints) -> Pairs:
    """Thorough: every keypoint against every other, which finds those that fell into different words."""
    cosines = quantiser.reconstruct(photo.words, photo.signatures) @ view.vectors.T
    near = np.flatnonzero(cosines > LEAST_COSINE)
    targets, sources = np.unravel_index(near, cosines.shape)
    return _pairs(
        view, photo, sources, targets, (cosines.take(near) - CHANCE_COSINE) / (SURE_COSINE - CHANCE_COSINE)
    )


def _pairs(view: View, photo: Keypoints, sources: Array, targets: Array, closeness: Array) -> Pairs:
    """A keypoint that resembles many, as in a grille or a line of print, shares its weight among them."""
    weights = np.square(np.square(closeness))
    competing = np.maximum(np.bincount(sources, weights)[sources], np.bincount(targets, weights)[targets])
    similarity = np.minimum(closeness, 1) * np.sqrt(weights / competing)
    order = np.argsort(-similarity, kind="stable")
    return Pairs(view.frames[sources[order]], photo.frames[targets[order]], similarity[order])
