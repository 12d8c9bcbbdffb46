"""Difference-of-Gaussians keypoints with SIFT descriptors (Lowe, 2004), spread over the whole picture."""

import math

import cv2
import numpy as np

from annotate.arrays import Array, Pixels

SIFT_LENGTH = 128
CONTRAST = 0.002
"""A twentieth of OpenCV's default, so that lawns, clouds and dim photos have keypoints too."""
GRID = 8
"""Keypoints compete within the cells of a grid of this many rows and columns."""
CROWDING = 2.0
"""The nth best keypoint of a cell has its strength divided by n to this power."""

MIRRORED_BINS = np.roll(np.arange(SIFT_LENGTH).reshape(4, 4, 8)[::-1, :, ::-1], 1, axis=2).ravel()
"""`descriptors[:, MIRRORED_BINS]` describes the same keypoints in the picture's mirror image."""


def detect(pixels: Pixels, area: int, count: int) -> tuple[Array, Array]:
    """The (n, 4) frames and (n, 128) uint8 SIFT descriptors of at most `count` keypoints.

    A frame is x, y and diameter, in units of the picture's longer side, and a clockwise angle in radians.
    The picture is first reduced to `area` pixels. OpenCV doubles what it is given, so a quarter of the
    picture's own area leaves out the doubled first octave, and with it three quarters of the work.
    """
    height, width = pixels.shape[:2]
    scale = min(1.0, math.sqrt(area / (height * width)))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    sift = cv2.SIFT.create(contrastThreshold=CONTRAST, enable_precise_upscale=True)
    found = sift.detect(grey, None)
    if not found:
        return np.zeros((0, 4), np.float32), np.zeros((0, SIFT_LENGTH), np.uint8)
    table = np.array([(*point.pt, point.size, point.angle, point.response) for point in found], np.float32)
    places = (table[:, :2] + 0.5) / size
    chosen = _spread(places, table[:, 4] * np.sqrt(table[:, 2]), count)
    descriptors = sift.compute(grey, [found[number] for number in chosen])[1]
    extent = np.array([width, height]) / max(width, height)
    frames = np.column_stack([places * extent, table[:, 2] / max(size), np.radians(table[:, 3])])
    return frames[chosen].astype(np.float32), np.asarray(descriptors).astype(np.uint8)


def _spread(places: Array, strengths: Array, count: int) -> Array:
    """The strongest keypoints, but some everywhere: any part of a photo may be what is searched for."""
    cells = (places * GRID).astype(np.intp) @ np.array([1, GRID])
    order = np.lexsort((-strengths, cells))
    rank = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    chosen: Array = order[np.argsort(-strengths[order] / (1 + rank) ** CROWDING, kind="stable")[:count]]
    return chosen


def root_sift(descriptors: Array) -> Array:
    """Unit float32 rows whose dot product is the Hellinger kernel (Arandjelovic and Zisserman, 2012)."""
    floats = descriptors.astype(np.float32)
    rooted: Array = np.sqrt(floats / np.maximum(floats.sum(axis=1, keepdims=True), 1))
    return rooted
