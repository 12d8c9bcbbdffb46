"""From a picture to its lines of text: a look at all of it, then closer ones wherever print is too small."""

import math
from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.tag import Box
from annotate.text.detection import Area, ChanceMap, LineDetector
from annotate.text.layout import in_reading_order
from annotate.text.quads import covers, facing, height, length, thickness
from annotate.text.recognition import SURE, LineRecogniser, ReadLine
from annotate.text.transcript import Transcript

FIRST_LOOK_SIDE = 768
"""The shorter side at the first look. A smaller picture is enlarged towards it only for a closer one."""
SMALLEST_PICTURE = 8
WORTH_A_LOOK = 1.25
"""A closer look magnifies at least this much, and about twice if it can."""
SMALL_LINE = 14
"""A line that is thinner in the network's pixels may be cut short, or merged with the next."""
TRACE = 0.05
"""Print that is too small to find mostly leaves a chance of this much."""
FAINT_TRACES = (0.003, 0.006, 0.012, 0.025, TRACE)
"""At the first look. The faintest is all that a dense paragraph may leave in a reduced picture."""
TRIAL_SHARE = 0.15
"""Of the picture. A closer look at so much costs less than the first look at all of it."""
SAMPLE = 4
MOST_EXTENSIONS = 4
"""Of a line that a closer look cut off. Each can make it three times as long."""
MOST_LENGTH = 20_000
"""Of all a picture's lines, in their own heights. That is 40,000 letters, and takes under a minute."""


class TextReader:
    def __init__(self) -> None:
        self._detector, self._recogniser = LineDetector(), LineRecogniser()

    def describe(self, photos: Sequence[Pixels]) -> list[Transcript]:
        return [self.read(pixels) for pixels in photos]

    def read(self, pixels: Pixels) -> Transcript:
        if min(pixels.shape[:2]) < SMALLEST_PICTURE:
            return Transcript()
        rows = in_reading_order(_Perusal(self._detector, self._recogniser, pixels).whole())
        return Transcript(tuple((row.text, _box(row.corners, pixels)) for row in rows))


class _Perusal:
    """Of one picture."""

    def __init__(self, detector: LineDetector, recogniser: LineRecogniser, pixels: Pixels) -> None:
        self._detector, self._recogniser, self._pixels = detector, recogniser, pixels
        fitting = FIRST_LOOK_SIDE / min(pixels.shape[:2])
        self._first = 1.0 if fitting * WORTH_A_LOOK > 1 else fitting
        self._closest = min(2.0, max(1.0, fitting))
        self._length_left: float = MOST_LENGTH
        self._cut_off: list[tuple[Array, float]] = []
        """The lines that ran over the edge of a closer look, each with its scale."""

    def whole(self) -> list[ReadLine]:
        rows, columns = self._pixels.shape[:2]
        found = self._completed(self._area((0, 0, columns, rows), self._first, []))
        return found if any(len(each.text) > 1 for each in found) else []  # a lone stroke is a branch

    def _area(self, area: Area, scale: float, known: list[Array]) -> list[ReadLine]:
        """`known` are the quads of lines that need no second reading."""
        if self._length_left <= 0:
            return []
        look = self._detector.look(self._pixels, area, scale)
        quads = _apart_from(list(look.lines()), known)
        self._cut_off += [(quad, scale) for quad in quads if self._runs_over(quad, area)]
        if scale * WORTH_A_LOOK > self._closest:
            return self._read(quads)
        if scale > self._first and not self._shows_words(quads):
            return []
        large = self._read([quad for quad in quads if thickness(quad) * scale >= SMALL_LINE])
        levels = FAINT_TRACES if scale == self._first < 1 else (TRACE,)
        found = self._with_closer(large, look, scale, known, levels)
        small = [quad for quad in quads if thickness(quad) * scale < SMALL_LINE]
        return found + self._read(_apart_from(small, [each.quad for each in found]))

    def _with_closer(
        self,
        lines: list[ReadLine],
        look: ChanceMap,
        scale: float,
        known: list[Array],
        levels: Sequence[float],
    ) -> list[ReadLine]:
        """These lines, and what closer looks at the doubtful places add to them or read better.

        Stone and foliage leave faint traces all over. So the strongest traces are tried first, and those
        down to the first of the `levels` only if that finds words.
        """
        sure = [each for each in lines if each.confidence >= SURE]
        settled = [*known, *(each.quad for each in sure)]
        # An illegible line may be a paragraph of small print, unless the picture has no more pixels to show.
        thickest = SMALL_LINE if scale >= 1 else math.inf
        for level in levels:
            if look.share_of(areas := look.doubtful_areas(settled, level, thickest)) <= TRIAL_SHARE:
                break
        if is_trial := level > levels[0]:
            areas = [look.strongest_part(area, TRIAL_SHARE) for area in areas]
        next_scale = self._closest if 2 * scale * WORTH_A_LOOK > self._closest else 2 * scale
        closer = [each for area in areas for each in self._area(area, next_scale, settled)]
        found = sure + _surer_of([each for each in lines if each.confidence < SURE], closer)
        if is_trial and any(len(each.text) > 2 for each in closer):
            return self._with_closer(found, look, scale, known, levels[:1])
        return found

    def _completed(self, lines: list[ReadLine]) -> list[ReadLine]:
        """A line may have left a trace along only a part of itself, and the closer look then saw no more."""
        for quad, scale in self._cut_off:
            centre = quad.mean(axis=0)
            piece = next((each for each in lines if np.allclose(each.quad.mean(axis=0), centre)), None)
            if piece is None or piece.confidence < SURE or len(piece.text) <= 2:
                continue
            longer = self._followed(piece.quad, scale)
            for line in self._read([longer]) if length(longer) > length(piece.quad) else ():
                pieces = [each for each in lines if covers(longer[None], each.quad.mean(axis=0))[0]]
                if line.confidence >= SURE and all(len(line.text) > len(each.text) for each in pieces):
                    lines = [line, *(each for each in lines if each not in pieces)]
        return lines

    def _followed(self, quad: Array, scale: float) -> Array:
        """The whole line of which this is a piece."""
        for _ in range(MOST_EXTENSIONS):
            along, centre = quad[1] - quad[0], quad.mean(axis=0)
            reach, margin = np.concatenate([quad - along, quad + along]), height(quad)
            corners = np.clip([reach.min(0) - margin, reach.max(0) + margin], 0, self._pixels.shape[1::-1])
            left, top, right, bottom = corners.astype(int).ravel().tolist()
            area = left, top, right, bottom
            lines = self._detector.look(self._pixels, area, scale).lines()
            quad = next((facing(each, along) for each in lines if covers(each[None], centre)[0]), quad)
            if not self._runs_over(quad, area):
                break
        return quad

    def _runs_over(self, quad: Array, area: Area) -> bool:
        """Whether either end reaches an edge of the area that is not the picture's own."""
        ends = (quad + np.roll(quad, 1, axis=0)) / 2
        ends = ends[::2] if length(quad) > height(quad) else ends[1::2]
        start, end, slack = np.array(area[:2]), np.array(area[2:]), thickness(quad) / 2
        is_before = (ends < start + slack) & (start > 0)
        return bool((is_before | ((ends > end - slack) & (end < self._pixels.shape[1::-1]))).any())

    def _shows_words(self, quads: list[Array]) -> bool:
        """Foliage and gravel look a little like print at any scale, but do not read as words."""
        likeliest = sorted(quads, key=lambda quad: max(length(quad), height(quad)) / thickness(quad))[
            -SAMPLE:
        ]
        return any(len(each.text) > 2 for each in self._recogniser.read(self._pixels, likeliest))

    def _read(self, quads: list[Array]) -> list[ReadLine]:
        affordable = []
        for quad in sorted(quads, key=thickness, reverse=True):
            if self._length_left > 0:
                self._length_left -= max(length(quad), height(quad)) / thickness(quad)
                affordable.append(quad)
        return self._recogniser.read(self._pixels, affordable)


def _apart_from(quads: list[Array], others: list[Array]) -> list[Array]:
    """Those that are not one of the other lines again, nor a piece of one."""
    stacked = np.array(others).reshape(-1, 4, 2)
    return [quad for quad in quads if not covers(stacked, quad.mean(axis=0)).any()]


def _surer_of(earlier: list[ReadLine], closer: list[ReadLine]) -> list[ReadLine]:
    """Where a closer look has read a line again, whole or in pieces, the surer reading stands."""
    for reading in earlier:
        again = [each for each in closer if _overlap(reading.quad, each.quad)]
        weights = [len(each.text) for each in again]
        if not again or reading.confidence > np.average([each.confidence for each in again], weights=weights):
            closer = [reading, *(each for each in closer if each not in again)]
    return closer


def _overlap(one: Array, other: Array) -> bool:
    return bool(covers(one[None], other.mean(axis=0))[0] or covers(other[None], one.mean(axis=0))[0])


def _box(corners: Array, pixels: Pixels) -> Box:
    fractions = np.clip(corners / pixels.shape[1::-1], 0, 1)
    (left, top), (right, bottom) = fractions.min(axis=0).tolist(), fractions.max(axis=0).tolist()
    return left, top, right - left, bottom - top
