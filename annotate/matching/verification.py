"""Whether a photo shows the very thing in an example, judged from the photo's stored keypoints."""

from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array
from annotate.matching.geometry import agreeing, consensus, fit, move
from annotate.matching.inverted_file import ranges
from annotate.matching.keypoints import Keypoints
from annotate.matching.quantiser import Quantiser
from annotate.matching.query import CHOICES, View

FARTHEST = 22
"""Of the 64 bits of two signatures. One unrelated pair in a hundred is this close."""
LEAST_COSINE = 0.55
"""Between an example's descriptor and a stored one. Nine true pairs in ten are above it."""
HYPOTHESES = 100
FIRST_SLACK = 2.5
"""A first mapping is right only near the pairs that made it, so it gathers more with this much latitude."""
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Keypoints that look alike, best first: a frame in the example, and one in the photo."""

    sources: Array
    targets: Array
    likeness: Array
    """From 0, no better than chance, to 1."""

    def __getitem__(self, which: Array | slice) -> "Pairs":
        return Pairs(self.sources[which], self.targets[which], self.likeness[which])

    def distinct(self) -> "Pairs":
        """The best pair at each place. SIFT repeats a keypoint for each strong angle that it has."""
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
    near = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= FARTHEST)]
    likeness = np.minimum(1, 1.6 - distances[near] / 18)
    return Pairs(view.frames[probes[near] // CHOICES], photo.frames[targets[near]], likeness)


def pairs_by_descriptor(quantiser: Quantiser, view: View, photo: Keypoints) -> Pairs:
    """Thorough: every keypoint against every other, which finds those that fell into different words."""
    cosines = quantiser.reconstruct(photo.words, photo.signatures) @ view.vectors.T
    near = np.flatnonzero(cosines > LEAST_COSINE)
    near = near[np.argsort(-cosines.take(near))]
    targets, sources = np.unravel_index(near, cosines.shape)
    likeness = np.minimum(1, (cosines.take(near) - 0.5) / 0.35)
    return Pairs(view.frames[sources], photo.frames[targets], likeness)


def agreement(pairs: Pairs) -> Pairs:
    """The most pairs that agree roughly on one placing of the example."""
    best = pairs[:HYPOTHESES]
    return best[consensus(best.sources, best.targets)]


@dataclass(frozen=True, eq=False)
class Match:
    view: View
    extent: Array
    """The photo's."""
    mapping: Array
    inliers: Pairs

    @property
    def strength(self) -> float:
        return float(self.inliers.likeness.sum())


def match(view: View, photo: Keypoints, pairs: Pairs, seed: Pairs) -> Match | None:
    """Fit a mapping to the seed, gather all the pairs that follow it, and fit again."""
    inliers = seed
    for slack in (FIRST_SLACK, 1):
        mapping = fit(inliers.sources, inliers.targets)
        if mapping is None:
            return None
        inliers = pairs[agreeing(mapping, pairs.sources, pairs.targets, slack)].distinct()
    return Match(view, photo.extent, mapping, inliers) if len(inliers.likeness) >= 3 else None
