"""Whether a photo shows the very thing in an example, and where, judged from its stored keypoints."""

from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array
from annotate.matching.colours import LEAST_COLOUR_FIT, colour_fit
from annotate.matching.geometry import agreeing, fit, move
from annotate.matching.keypoints import Keypoints
from annotate.matching.pairs import Pairs
from annotate.matching.query import View

FIRST_SLACK = 2.5
"""A first mapping is right only near the pairs that made it, so its tolerance is this many times larger."""
LEAST_STRENGTH = 6.0
"""The strongest of 2,500 chance alignments between unrelated photos was 4.3."""
SURE_STRENGTH = 22.0
"""A logo or a line of print that two different things share gave up to 13."""
LEAST_EXPLAINED = 0.025
"""A match between those two strengths needs fitting colours, or `share` times `spread` of at least this."""
LEAST_SPREAD = 0.12
"""With less, the mapping holds for one object only, and says nothing of where the example's corners go."""
CENTRAL_SHARE = 0.75
"""Spread is measured on this share of the points, nearest their middle: one stray must not double it."""
FULL_SHARE = 0.15
LIKELY_STRENGTH = 2.0
"""A weak match is still likely if a good share of the few keypoints that it overlaps are inliers."""
MOSTLY_INSIDE = 0.75
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True, eq=False)
class Match:
    view: View
    extent: Array
    """The photo's width and height, in units of its longer side."""
    mapping: Array
    inliers: Pairs
    share: float
    """Of the photo's keypoints in the area that both pictures show, the part that are inliers."""
    spread: float
    """The part of the smaller picture that the inliers cover."""
    colour_fit: float

    @property
    def verified(self) -> bool:
        whole = self.share * self.spread >= LEAST_EXPLAINED or self.colour_fit >= LEAST_COLOUR_FIT
        return self.inliers.strength >= (LEAST_STRENGTH if whole else SURE_STRENGTH)

    @property
    def likely(self) -> bool:
        return self.inliers.strength * min(1, self.share / FULL_SHARE) >= LIKELY_STRENGTH

    def points(self) -> tuple[Array, Array]:
        """The inliers as fractions of the example, the right way round, and of the photo."""
        sources = self.inliers.sources[:, :2] / self.view.extent
        if self.view.mirrored:
            sources[:, 0] = 1 - sources[:, 0]
        return sources, self.inliers.targets[:, :2] / self.extent

    def outline(self) -> Array:
        """(4, 2) fractions of the photo: where the example's corners fall, clockwise from its top left.

        If the example shows much that the photo does not, it is the upright box round what they share.
        """
        corners = UNIT_SQUARE[[1, 0, 3, 2]] if self.view.mirrored else UNIT_SQUARE
        quad = (move(self.mapping, corners * self.view.extent) / self.extent).astype(np.float32)
        shared = self.points()[1]
        if (self.spread >= LEAST_SPREAD or self.colour_fit >= LEAST_COLOUR_FIT) and cv2.isContourConvex(quad):
            area, overlap = cv2.intersectConvexConvex(quad, UNIT_SQUARE)
            if area >= MOSTLY_INSIDE * cv2.contourArea(quad):
                return np.clip(quad, 0, 1)
            if area > 0:
                shared = overlap.reshape(-1, 2)
        low, high = np.clip([shared.min(axis=0), shared.max(axis=0)], 0, 1)
        box: Array = low + UNIT_SQUARE * (high - low)
        return box


def match(view: View, photo: Keypoints, pairs: Pairs, seed: Pairs) -> Match | None:
    """Fit a mapping to the seed, gather all the pairs that follow it, and do both again."""
    inliers = seed
    for slack in (FIRST_SLACK, 1):
        mapping = fit(inliers.sources, inliers.targets)
        if mapping is None:
            return None
        inliers = pairs[agreeing(mapping, pairs.sources, pairs.targets, slack)].distinct()
    if mapping is None or len(inliers.similarity) < 3:
        return None
    places = photo.frames[:, :2]
    shared = places[_within(move(np.linalg.inv(mapping), places), view.extent)]
    share = len(inliers.similarity) / max(len(shared), 1)
    there = move(mapping, view.frames[:, :2])
    overlap = max(len(shared) / len(places), float(_within(there, photo.extent).mean()))
    spread = overlap * _area(inliers.targets[:, :2]) / max(_area(shared), 1e-6)
    return Match(view, photo.extent, mapping, inliers, share, spread, colour_fit(view, photo, inliers))


def _within(points: Array, extent: Array) -> Array:
    inside: Array = np.all((points >= 0) & (points <= extent), axis=1)
    return inside


def _area(points: Array) -> float:
    """In proportion to the area that most of the points cover."""
    if len(points) < 3:
        return 0
    distances = np.square(points - points.mean(axis=0)).sum(axis=1)
    core = points[np.argsort(distances)[: max(3, round(CENTRAL_SHARE * len(points)))]]
    core = core - core.mean(axis=0)
    (across, both), (_, down) = core.T @ core / len(core)
    return float(np.sqrt(max(across * down - both * both, 0)))
