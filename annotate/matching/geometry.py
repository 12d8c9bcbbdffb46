"""The mapping between two views of a flat thing, from pairs of keypoints of which most may be wrong."""

import cv2
import numpy as np

from annotate.arrays import Array

TURN_TOLERANCE = 0.5
"""In radians. With `SIZE_TOLERANCE`, how far a keypoint's own frame may differ from the mapping's."""
SIZE_TOLERANCE = 0.45
"""As a natural logarithm."""
PLACE_TOLERANCE = 0.012
"""In units of the photo's longer side: six pixels of a working picture."""
DRIFT = 0.25
"""One pair predicts where another lies to within this share of the distance between them."""
MOST_STRETCH = 2.5
"""A flat thing seen from over 65 degrees aside has no keypoints in common with its front view."""
RANSAC_TRIALS = 200


def _places(frames: Array) -> Array:
    places: Array = frames[:, 0] + 1j * frames[:, 1]
    return places


def similarities(sources: Array, targets: Array) -> tuple[Array, Array]:
    """The mapping that each pair of frames implies, as complex numbers: place -> turn * place + shift."""
    turns = targets[:, 2] / sources[:, 2] * np.exp(1j * (targets[:, 3] - sources[:, 3]))
    return turns, _places(targets) - turns * _places(sources)


def consensus(sources: Array, targets: Array) -> Array:
    """A mask of the most pairs of frames that agree with one pair's shift, turn and scale.

    Each is tried as the hypothesis (Philbin and others, 2007), so three right ones in a hundred suffice.
    """
    start, end, turn = _places(sources), _places(targets), similarities(sources, targets)[0]
    size, expected = np.abs(turn)[:, None], turn[:, None] * (start - start[:, None])
    agree = np.abs(turn - turn[:, None]) < TURN_TOLERANCE * size
    agree &= np.abs(end - end[:, None] - expected) < PLACE_TOLERANCE + DRIFT * np.abs(expected)
    mask: Array = agree[agree.sum(axis=1).argmax()]
    return mask


def _homography(start: Array, end: Array) -> Array | None:
    return cv2.findHomography(start, end, cv2.USAC_DEFAULT, PLACE_TOLERANCE, maxIters=RANSAC_TRIALS)[0]


def _affine(start: Array, end: Array) -> Array | None:
    return cv2.estimateAffine2D(start, end, None, cv2.RANSAC, PLACE_TOLERANCE, RANSAC_TRIALS)[0]


def _similarity(start: Array, end: Array) -> Array | None:
    return cv2.estimateAffinePartial2D(start, end, None, cv2.RANSAC, PLACE_TOLERANCE, RANSAC_TRIALS)[0]


MODELS = ((12, _homography), (6, _affine), (2, _similarity))
"""Each kind of mapping, with the pairs that it needs. With fewer, its parameters would fit their noise."""


def fit(sources: Array, targets: Array) -> Array | None:
    """A 3 x 3 mapping by RANSAC: the most general kind that has enough pairs and gives a plausible view."""
    start, end = (np.ascontiguousarray(frames[:, :2]) for frames in (sources, targets))
    for needed, estimate in MODELS:
        if len(start) >= needed and (found := estimate(start, end)) is not None:
            mapping = np.eye(3)
            mapping[: len(found)] = found
            if _plausible(mapping, start):
                return mapping
    return None


def _plausible(mapping: Array, points: Array) -> bool:
    """Nothing is folded over, or squashed towards a line."""
    if not np.isfinite(mapping).all():
        return False
    (a, b), (c, d) = _local(mapping, points)[1]
    area = a * d - b * c
    limit = MOST_STRETCH + 1 / MOST_STRETCH
    return bool(np.all(a * a + b * b + c * c + d * d < limit * area))


def _local(mapping: Array, points: Array) -> tuple[Array, Array]:
    """Where the (n, 2) points go, and the (2, 2, n) derivatives there."""
    lifted = mapping[:, :2] @ points.T + mapping[:, 2:]
    depth = np.where(np.abs(lifted[2]) < 1e-9, 1e-9, lifted[2])
    moved = lifted[:2] / depth
    return moved.T, (mapping[:2, :2, None] - moved[:, None] * mapping[2, :2, None]) / depth


def move(mapping: Array, points: Array) -> Array:
    return _local(mapping, points)[0]


def agreeing(mapping: Array, sources: Array, targets: Array, slack: float = 1) -> Array:
    """A mask of the pairs whose places, sizes and angles all follow the mapping."""
    moved, ((a, b), (c, d)) = _local(mapping, sources[:, :2])
    cosine, sine = np.cos(sources[:, 3]), np.sin(sources[:, 3])
    # A keypoint's angle is that of a gradient, which turns by the inverse transpose.
    turned = np.arctan2(a * sine - b * cosine, d * cosine - c * sine)
    grown = np.maximum(a * d - b * c, 1e-12) * np.square(sources[:, 2] / targets[:, 2])
    mask: Array = (
        (np.hypot(*(moved - targets[:, :2]).T) < slack * PLACE_TOLERANCE)
        & (np.cos(turned - targets[:, 3]) > np.cos(TURN_TOLERANCE))
        & (np.abs(np.log(grown)) < 2 * SIZE_TOLERANCE)
    )
    return mask
