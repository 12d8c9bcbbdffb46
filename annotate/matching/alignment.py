"""Where one picture lies on another, if one was made from the other by turning, resizing or cropping."""

from collections.abc import Iterator

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.detection import MIRRORED_BINS, detect, root_sift
from annotate.matching.geometry import consensus
from annotate.matching.miniature import GREY_SIDE, miniature, orientations, patterns

WHOLE_FRAME_CORRELATION = 0.6
"""Miniatures that correlate less than this are not worth laying over each other corner to corner."""
SLIDING_SIDE, LEAST_SLIDING_SIDE = 80, 12
"""In pixels: the size at which crops are looked for, and the least that can be told from chance."""
CROP_SHARES = 0.95 ** np.arange(26)
"""The sizes tried, as shares of the largest crop of that shape: down to about a quarter."""
SLIDING_CORRELATION = 0.7
AREA = 256 * 192
KEYPOINTS = 400
RATIO = 0.9
"""A keypoint's nearest descriptor must be this much nearer than the next (Lowe, 2004)."""
MOST_PAIRS = 120
LEAST_PAIRS = 4
TOLERANCE = 2.0
"""In pixels: how far a keypoint may lie from where the mapping puts it."""
SCALES = (1 / 12, 12)
TRACKED_POINTS = 120


def alignments(earlier: Pixels, later: Pixels) -> Iterator[Array]:
    """2 x 3 mappings from the earlier picture's pixels to the later one's, the cheapest to find first."""
    if (mapping := _whole_frame(earlier, later)) is not None:
        yield mapping
    for search in (_by_sliding, _by_keypoints):
        if (mapping := search(earlier, later)) is not None:
            yield _refined(earlier, later, mapping)


def _whole_frame(earlier: Pixels, later: Pixels) -> Array | None:
    """Corner to corner, in whichever of the eight orientations fits best."""
    correlations = patterns(orientations(miniature(earlier))) @ patterns(miniature(later)[None])[0]
    best = int(correlations.argmax())
    if correlations[best] < WHOLE_FRAME_CORRELATION:
        return None
    # Turning a miniature whose cells hold their own numbers shows where three of its corners came from.
    numbered = np.zeros_like(miniature(later))
    numbered[: GREY_SIDE**2] = np.arange(GREY_SIDE**2)
    origins = orientations(numbered)[best, [0, GREY_SIDE - 1, GREY_SIDE**2 - 1]]
    corners = np.column_stack(np.divmod(origins, GREY_SIDE)[::-1]) / (GREY_SIDE - 1)
    start = corners * earlier.shape[1::-1] - 0.5
    end = np.array([[0, 0], [1, 0], [1, 1]]) * later.shape[1::-1] - 0.5
    return cv2.getAffineTransform(start.astype(np.float32), end.astype(np.float32))


def _by_sliding(earlier: Pixels, later: Pixels) -> Array | None:
    """An upright crop, found by trying each size at each place. A plain crop has few keypoints."""
    reduction = SLIDING_SIDE / max(earlier.shape[:2])
    size = np.rint(np.multiply(earlier.shape[1::-1], reduction)).astype(int)
    if size.min() < LEAST_SLIDING_SIDE:
        return None
    whole = _contrast(
        cv2.resize(cv2.cvtColor(earlier, cv2.COLOR_RGB2GRAY), tuple(size), interpolation=cv2.INTER_AREA)
    )
    grey, later_size = cv2.cvtColor(later, cv2.COLOR_RGB2GRAY), np.array(later.shape[1::-1])
    largest = later_size * (size / later_size).min()
    if largest.min() < LEAST_SLIDING_SIDE:
        return None
    grey = cv2.resize(grey, tuple(np.rint(2 * largest).astype(int)), interpolation=cv2.INTER_AREA)
    best, mapping = SLIDING_CORRELATION, None
    for share in CROP_SHARES:
        part_size = np.rint(largest * share).astype(int)
        if part_size.min() < LEAST_SLIDING_SIDE:
            break
        part = _contrast(cv2.resize(grey, tuple(part_size), interpolation=cv2.INTER_AREA))
        _, correlation, _, corner = cv2.minMaxLoc(cv2.matchTemplate(whole, part, cv2.TM_CCORR_NORMED))
        if correlation > best:
            scale = float(np.mean(later_size / part_size)) * reduction
            shift = later_size / 2 - scale * (corner + part_size / 2) / reduction + (scale - 1) / 2
            best, mapping = correlation, np.column_stack([scale * np.eye(2), shift])
    return mapping


def _contrast(grey: Array) -> Array:
    floats = grey.astype(np.float32)
    return cv2.subtract(cv2.GaussianBlur(floats, (0, 0), 0.7), cv2.GaussianBlur(floats, (0, 0), 2))


def _by_keypoints(earlier: Pixels, later: Pixels) -> Array | None:
    """A shift, turn and scale, perhaps after mirroring. No edit changes the viewpoint."""
    (sources, descriptors), (targets, wanted) = (detect(each, AREA, KEYPOINTS) for each in (earlier, later))
    if min(len(sources), len(targets)) < LEAST_PAIRS:
        return None
    known, wanted = root_sift(descriptors), root_sift(wanted)
    width = earlier.shape[1]
    mirrored = sources * (-1, 1, 1, -1) + (width / max(earlier.shape[:2]), 0, 0, np.pi)
    plain_pairs = _agreeing_pairs(sources, targets, known @ wanted.T)
    mirrored_pairs = _agreeing_pairs(mirrored, targets, known[:, MIRRORED_BINS] @ wanted.T)
    is_mirrored = len(mirrored_pairs[0]) > len(plain_pairs[0])
    start, end = mirrored_pairs if is_mirrored else plain_pairs
    if len(start) < LEAST_PAIRS:
        return None
    start, end = start * max(earlier.shape[:2]) - 0.5, end * max(later.shape[:2]) - 0.5
    mapping, inliers = cv2.estimateAffinePartial2D(start, end, None, cv2.RANSAC, TOLERANCE)
    if mapping is None or inliers.sum() < LEAST_PAIRS or not SCALES[0] < scale_of(mapping) < SCALES[1]:
        return None
    mirror = np.array([[-1, 0, width - 1], [0, 1, 0], [0, 0, 1]])
    return np.asarray(mapping @ mirror if is_mirrored else mapping)


def _refined(earlier: Pixels, later: Pixels, mapping: Array) -> Array:
    """Keypoints may all lie in one corner. Following a grid of points makes the mapping true everywhere."""
    old, new = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (earlier, later))
    moved = cv2.warpAffine(old, mapping, new.shape[::-1], flags=cv2.INTER_CUBIC)
    shared = cv2.warpAffine(np.ones_like(old), mapping, new.shape[::-1], flags=cv2.INTER_NEAREST)
    start = cv2.goodFeaturesToTrack(moved, TRACKED_POINTS, 0.001, max(new.shape) / 16, mask=shared)
    if start is None:
        return mapping
    # Tracking assumes equal brightness, which the local contrasts have even after a change of exposure.
    contrasts = [cv2.addWeighted(each, 1, cv2.blur(each, (15, 15)), -1, 128) for each in (moved, new)]
    end, followed, _ = cv2.calcOpticalFlowPyrLK(contrasts[0], contrasts[1], start, start.copy(), maxLevel=2)
    if followed.sum() < LEAST_PAIRS:
        return mapping
    correction = cv2.estimateAffinePartial2D(start[followed > 0], end[followed > 0], None, cv2.RANSAC, 0.7)[0]
    return mapping if correction is None else np.asarray(correction @ np.vstack([mapping, (0, 0, 1)]))


def _agreeing_pairs(sources: Array, targets: Array, cosines: Array) -> tuple[Array, Array]:
    """The places of keypoints that look alike and agree roughly on one mapping."""
    nearest = cosines.argmax(axis=0)
    second, first = np.sqrt(np.maximum(2 - 2 * np.partition(cosines, -2, axis=0)[-2:], 1e-9))
    chosen = np.argsort(first / second)[:MOST_PAIRS]
    chosen = chosen[first[chosen] < RATIO * second[chosen]]
    start, end = sources[nearest[chosen]], targets[chosen]
    agree = consensus(start, end) if len(chosen) else chosen
    return start[agree, :2], end[agree, :2]


def scale_of(mapping: Array) -> float:
    return float(np.sqrt(abs(np.linalg.det(mapping[:, :2]))))
