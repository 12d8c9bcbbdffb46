"""A quad is a line's turned rectangle: float32 (4, 2), in pixels, clockwise from the top left of its text."""

import numpy as np

from annotate.arrays import Array


def length(quad: Array) -> float:
    return float(np.hypot(*(quad[1] - quad[0])))


def height(quad: Array) -> float:
    return float(np.hypot(*(quad[3] - quad[0])))


def thickness(quad: Array) -> float:
    """The height of its letters, whichever way they run."""
    return min(length(quad), height(quad))


def direction(quad: Array) -> Array:
    """The unit vector along which it is read."""
    unit: Array = (quad[1] - quad[0]) / length(quad)
    return unit


def turned(quad: Array, quarters: int) -> Array:
    """The same rectangle, read along a direction that is so many quarter turns further clockwise."""
    return np.roll(quad, -quarters, axis=0)


def facing(quad: Array, towards: Array) -> Array:
    """Turned so that it is read as nearly as possible in this direction."""
    edges = np.roll(quad, -1, axis=0) - quad
    return turned(quad, int((edges @ towards / np.hypot(*edges.T)).argmax()))


def covers(quads: Array, point: Array) -> Array:
    """Whether the point lies in each of (n, 4, 2) quads."""
    edges, offsets = np.roll(quads, -1, axis=1) - quads, point - quads
    inside: Array = np.all((edges * offsets).sum(axis=2) >= 0, axis=1)
    return inside
