"""Whether two pictures show one view a moment apart, and how sharp each is.

Optical flow takes out what has moved, the camera or the subject. What is left of two frames then agrees in
its detail. Two pictures of like things agree only in their layout.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.alignment import alignments

VIEW = (128, 96)
"""In pixels. At this size a hand's shake is within the flow's reach, and noise is gone."""
FINE, COARSE = 0.6, 1.5
NOISE = 2.0
"""In levels of 255. Above it, detail counts by its square root, so that no one edge decides."""
NEIGHBOURHOOD, LEAST_STRENGTH = 15, 0.12
"""Detail is compared in squares of this side, where it is at least so strong."""
MOST_RECOLOURED = 0.3
"""The mean difference that may be left, as a share of the picture's contrast."""
LEAST_SHARED = 0.5
"""Of an edit. The rest may be a frame, or what straightening has filled in."""

STROKE = 7
"""In pixels of a thumbnail: print is thinner than this."""
INK, PAPER, PAPER_RANGE, PAPER_TINT = 25, 120, 30, 50
"""In levels of 255: how much darker print is than its paper, and how bright, even and colourless that is."""
BARE, BARE_SHARE = 8, 0.4
"""Paper is bare where it is darkened by less than the first, and must be so for the second share."""


@dataclass(frozen=True, eq=False)
class Glance:
    """All that the comparison of frames needs of a picture."""

    view: Pixels
    sharpness: float
    """It only compares pictures of one view and size."""
    print_share: float
    """The share of it that is thin dark strokes on one even, bright and colourless sheet."""

    @classmethod
    def of(cls, thumbnail: Pixels) -> "Glance":
        grey = _grey(thumbnail)
        view = _view(thumbnail)
        return cls(view, _sharpness(grey), _print_share(grey, view))


def continuity(earlier: Glance, later: Glance) -> float:
    """Near 1 for frames of one view, and near 0 for unrelated pictures. The exposure may differ."""
    moved = _moved_onto(earlier.view, later.view)
    return 0.0 if _recoloured(earlier.view, moved) > MOST_RECOLOURED else _agreement(earlier.view, moved)


def view_agreement(original: Pixels, later: Pixels, enough: float) -> float:
    """As `continuity`, but the later may be turned, cropped and recoloured. It stops once it has `enough`."""
    best, size = 0.0, later.shape[1::-1]
    for mapping in alignments(original, later):
        shared = cv2.warpAffine(np.ones(original.shape[:2], np.uint8), mapping, size)
        if shared.mean() >= LEAST_SHARED:
            x, y, width, height = cv2.boundingRect(shared)
            warped = cv2.warpAffine(original, mapping, size, borderMode=cv2.BORDER_REPLICATE)
            view, laid = (_view(each[y : y + height, x : x + width]) for each in (later, warped))
            if (best := max(best, _agreement(view, _moved_onto(view, laid)))) >= enough:
                break
    return best


def _view(pixels: Array) -> Array:
    return cv2.resize(pixels, VIEW, interpolation=cv2.INTER_AREA)


def _moved_onto(target: Array, view: Array) -> Array:
    first, second = (cv2.equalizeHist(_grey(each)) for each in (target, view))
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    flow = finder.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    down, across = np.indices(first.shape, np.float32) + flow.transpose(2, 0, 1)[::-1]
    return cv2.remap(view, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _agreement(first: Array, second: Array) -> float:
    """The typical correlation of their detail, so that no moving subject or shared horizon decides."""
    one, other = _detail(first), _detail(second)
    strength = np.sqrt(np.maximum(_mean(one * one) * _mean(other * other), 0))
    detailed = strength > LEAST_STRENGTH
    return float(np.median(_mean(one * other)[detailed] / strength[detailed])) if detailed.any() else 0.0


def _mean(values: Array) -> Array:
    return cv2.blur(values, (NEIGHBOURHOOD, NEIGHBOURHOOD))


def _grey(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _detail(pixels: Array) -> Array:
    grey = _grey(pixels).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), FINE) - cv2.GaussianBlur(grey, (0, 0), COARSE)
    weighed: Array = detail / np.sqrt(np.abs(detail) + NOISE)
    return weighed


def _recoloured(first: Array, second: Array) -> float:
    one, other = (each.astype(np.float32) - each.mean(dtype=np.float32) for each in (first, second))
    return float(np.abs(one / (one.std() + NOISE) - other / (other.std() + NOISE)).mean())


def _sharpness(grey: Array) -> float:
    """Shake blurs one direction only, so the finest detail across is multiplied by that down."""
    across, down = (cv2.norm(cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1)) for order in ((2, 0), (0, 2)))
    return float(np.sqrt(across * down / grey.size))


def _print_share(grey: Array, view: Array) -> float:
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((STROKE, STROKE), np.uint8))
    unevenness = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, np.ones((2 * STROKE + 1,) * 2, np.uint8))
    tint = cv2.resize(cv2.cvtColor(view, cv2.COLOR_RGB2HSV)[..., 1], grey.shape[::-1])
    is_paper = (ground > PAPER) & (unevenness < PAPER_RANGE) & (tint < PAPER_TINT)
    # Between its strokes, print leaves most of the paper bare. Gravel and foliage leave none.
    darkening = cv2.subtract(ground, grey)
    is_bare = cv2.blur((darkening < BARE).astype(np.float32), (4 * STROKE,) * 2) > BARE_SHARE
    _, sheets = cv2.connectedComponents((is_paper & is_bare).astype(np.uint8))
    return float(np.bincount(sheets[darkening > INK], minlength=2)[1:].max() / grey.size)
