"""Finds the lines of text in an area of a picture, and the places that deserve a closer look.

The network marks the core of each line (Liao et al., "Real-time scene text detection with differentiable
binarization", 2020). Its cost goes with the pixels that it sees. It notices letters 3 pixels high, but
needs about 8 to tell their lines apart.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.text.networks import DETECTOR, Network

STRIDE = 32
"""The network takes sizes that are multiples of this."""
TILE = 1344
"""The longest side that the network sees at once, which bounds its memory."""
TILE_MARGIN = 64
CORE = 0.2
SURE_CORE = 0.4
"""A pixel is in a core above the first chance, and a core is a line if its mean is above the second."""
SHORTEST_TRACE = 6
GROWTH = 1.6
"""A line is its core, grown by this many times the core's area over its perimeter."""
AROUND = (32, 16)
"""A closer look takes in this many of the network's pixels, along and across a trace."""

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, in the picture's pixels."""


@dataclass(frozen=True, eq=False)
class ChanceMap:
    area: Area
    chances: Array
    """For each pixel that the network saw, the chance that it is in a line's core."""

    @property
    def _origin(self) -> Array:
        return np.array(self.area[:2], np.float32)

    @property
    def _stretch(self) -> Array:
        stretch: Array = ((self.area[2:] - self._origin) / self.chances.shape[::-1]).astype(np.float32)
        return stretch

    def share_of(self, areas: Sequence[Area]) -> float:
        return sum(map(_pixels_in, areas)) / _pixels_in(self.area)

    def strongest_part(self, area: Area, share: float) -> Area:
        """Of the same shape, and at most this share of all that was seen."""
        if (scale := math.sqrt(share / self.share_of([area]))) >= 1:
            return area
        start, end = np.rint((np.reshape(area, (2, 2)) - self._origin) / self._stretch).astype(int)
        size = np.maximum(np.rint(scale * (end - start)), 1).astype(int)
        sums = cv2.integral(self.chances[start[1] : end[1], start[0] : end[0]])
        across, down = size
        within = sums[down:, across:] - sums[:-down, across:] - sums[down:, :-across] + sums[:-down, :-across]
        corner = start + np.unravel_index(within.argmax(), within.shape)[::-1]
        (left, top), (right, bottom) = (
            np.rint([corner, corner + size] * self._stretch + self._origin).astype(int).tolist()
        )
        return left, top, right, bottom

    def lines(self) -> Iterator[Array]:
        """Quads in the picture's pixels, which do not yet say which way each is read."""
        for outline in _outlines(self.chances > CORE):
            (x, y), (across, down), angle = cv2.minAreaRect(outline)
            across, down = across + 1, down + 1  # an outline runs through the middle of its pixels
            left, top, columns, rows = cv2.boundingRect(outline)
            own = self.chances[top : top + rows, left : left + columns]
            if min(across, down) >= 3 and own[own > CORE].mean() > SURE_CORE:
                growth = GROWTH * across * down / (across + down)
                corners = cv2.boxPoints(((x + 0.5, y + 0.5), (across + growth, down + growth), angle))
                yield corners * self._stretch + self._origin

    def doubtful_areas(self, explained: Sequence[Array], faintest: float, thickest: float) -> list[Area]:
        """Around the traces of text outside these quads. `thickest` is in the network's pixels."""
        traces = (self.chances > faintest).astype(np.uint8)
        for quad in explained:
            cv2.fillConvexPoly(traces, np.rint((quad - self._origin) / self._stretch).astype(np.int32), (0,))
        wanted = np.zeros(traces.shape, bool)
        for outline in _outlines(traces):
            x, y, columns, rows = cv2.boundingRect(outline)
            if max(columns, rows) >= SHORTEST_TRACE and min(cv2.minAreaRect(outline)[1]) < thickest:
                wider, higher = AROUND if columns >= rows else AROUND[::-1]
                wanted[max(0, y - higher) : y + rows + higher, max(0, x - wider) : x + columns + wider] = True
        placed = np.rint(_rectangles(wanted) * self._stretch + self._origin).astype(int).tolist()
        return [(left, top, right, bottom) for (left, top), (right, bottom) in placed]


class LineDetector:
    def __init__(self) -> None:
        self._network = Network(DETECTOR)

    def look(self, pixels: Pixels, area: Area, scale: float) -> ChanceMap:
        left, top, right, bottom = area
        columns, rows = (
            max(1, round(side * scale / STRIDE)) * STRIDE for side in (right - left, bottom - top)
        )
        scaled = pixels[top:bottom, left:right]
        while min(scaled.shape[0] / rows, scaled.shape[1] / columns) > 1.5:  # far quicker than in one step
            scaled = np.asarray(
                cv2.resize(scaled, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8
            )
        scaled = np.asarray(cv2.resize(scaled, (columns, rows)), np.uint8)
        chances = np.empty((rows, columns), np.float32)
        for down, across in itertools.product(_tiles(rows), _tiles(columns)):
            seen, kept, within = zip(down, across, strict=True)
            chances[kept] = self._network(scaled[seen])[0][within]
        return ChanceMap(area, chances)


def _pixels_in(area: Area) -> int:
    return (area[2] - area[0]) * (area[3] - area[1])


def _tiles(side: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one axis, for each tile: what it sees, what it answers for, and where that lies within it."""
    count = 1 if side <= TILE else math.ceil(side / (TILE - 2 * TILE_MARGIN))
    edges = [round(side * number / count / STRIDE) * STRIDE for number in range(count + 1)]
    for start, end in itertools.pairwise(edges):
        first = max(0, start - TILE_MARGIN)
        yield slice(first, end + TILE_MARGIN), slice(start, end), slice(start - first, end - first)


def _outlines(mask: Array) -> Sequence[Array]:
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _rectangles(mask: Array) -> Array:
    """(n, 2, 2): corners of rectangles that cover the mask and do not touch, so no line is in two."""
    while True:
        boxes = [cv2.boundingRect(outline) for outline in _outlines(mask)]
        if all(mask[y : y + rows, x : x + columns].all() for x, y, columns, rows in boxes):
            return np.array(boxes).reshape(-1, 2, 2).cumsum(axis=1)
        for x, y, columns, rows in boxes:
            mask[y : y + rows, x : x + columns] = True
