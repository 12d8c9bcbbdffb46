"""Reads lines, each cut from the picture at its full size, and works out which way up they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.text.networks import DIRECTION_CLASSIFIER, RECOGNISER, Network
from annotate.text.quads import direction, facing, height, length, turned

STRIP_HEIGHT = 48
LONGEST_STRIP = 80 * STRIP_HEIGHT
CLASSIFIED_LENGTH = 192
RIGHT = np.array([1, 0], np.float32)
ELONGATED = 1.8
"""A line runs along its longer side if that is so many times the other. Else it runs as most lines do."""
VOTERS = 12
"""The longest lines, which say which way up a page is."""
SURE = 0.9
"""Below this confidence, a line may be upside down, or too small, and gets another try."""
LEGIBLE = 0.6
LEGIBLE_IF_SHORT = 0.9
"""Wheels, windows and leaves are often taken for a character or two."""


@dataclass(frozen=True, eq=False)
class ReadLine:
    text: str
    quad: Array
    confidence: float


class LineRecogniser:
    def __init__(self) -> None:
        self._network, self._classifier = Network(RECOGNISER), Network(DIRECTION_CLASSIFIER)
        self._alphabet = ["", *self._network.metadata["character"].splitlines(), " "]

    def read(self, pixels: Pixels, quads: Sequence[Array]) -> list[ReadLine]:
        """The legible lines."""
        level = [facing(quad, RIGHT) for quad in quads]
        across = [quad for quad in level if length(quad) > ELONGATED * height(quad)]
        down = [turned(quad, 1) for quad in level if height(quad) > ELONGATED * length(quad)]
        squat = [quad for quad in level if 1 / ELONGATED <= length(quad) / height(quad) <= ELONGATED]
        across, down = self._upright(pixels, across), self._upright(pixels, down)
        most = max(across, down, key=lambda lines: sum(map(length, lines)))
        usual = direction(most[0]) if len(most) > 1 else RIGHT
        lines = [*across, *down, *(facing(quad, usual) for quad in squat)]
        readings = [self._best(pixels, quad, usual) for quad in lines]
        return [reading for reading in readings if _is_legible(reading)]

    def _upright(self, pixels: Pixels, quads: list[Array]) -> list[Array]:
        """Lines that run alike, longest first, and all turned round if most of them are upside down."""
        quads = sorted(quads, key=length, reverse=True)
        votes = [self._chance_upside_down(pixels, quad) for quad in quads[:VOTERS]]
        return [turned(quad, 2) for quad in quads] if votes and np.mean(votes) > 0.5 else quads

    def _chance_upside_down(self, pixels: Pixels, quad: Array) -> float:
        start = _strip(pixels, quad)[:, :CLASSIFIED_LENGTH]
        padding = ((0, 0), (0, CLASSIFIED_LENGTH - start.shape[1]), (0, 0))
        return float(self._classifier(np.pad(start, padding, constant_values=128))[1])

    def _best(self, pixels: Pixels, quad: Array, usual: Array) -> ReadLine:
        """The classifier errs, and a picture may hold lines that run in several directions."""
        readings = [self._spell(pixels, quad)]
        is_level = direction(quad) @ RIGHT > 0.7
        if readings[0].confidence < SURE and (not is_level or self._chance_upside_down(pixels, quad) > SURE):
            readings.append(self._spell(pixels, turned(quad, 2)))
        if abs(direction(quad) @ usual) < 0.5 and length(quad) < 2 * ELONGATED * height(quad):
            readings.append(self._spell(pixels, facing(quad, usual)))  # perhaps a lone 1, or an I
        return max(readings, key=lambda reading: reading.confidence)

    def _spell(self, pixels: Pixels, quad: Array) -> ReadLine:
        """The likeliest character at each step, less blanks and repeats (connectionist temporal decoding)."""
        chances = self._network(_strip(pixels, quad))
        likeliest = chances.argmax(axis=1)
        steps = np.flatnonzero((likeliest > 0) & (np.diff(likeliest, prepend=0) != 0))
        text = " ".join("".join(self._alphabet[each] for each in likeliest[steps]).split())
        return ReadLine(text, quad, float(chances[steps, likeliest[steps]].mean()) if text else 0.0)


def _is_legible(reading: ReadLine) -> bool:
    characters = sum(map(str.isalnum, reading.text))
    return characters > 0 and reading.confidence >= (LEGIBLE if characters > 2 else LEGIBLE_IF_SHORT)


def _strip_length(quad: Array) -> int:
    return min(LONGEST_STRIP, max(16, 8 * round(STRIP_HEIGHT * length(quad) / height(quad) / 8)))


def _strip(pixels: Pixels, quad: Array) -> Pixels:
    """The line, level and STRIP_HEIGHT high. A large one is cut larger and then averaged down."""
    finer = max(1, min(4, int(height(quad) / STRIP_HEIGHT)))
    columns, rows = finer * _strip_length(quad), finer * STRIP_HEIGHT
    # Only the line's surroundings are handed over, since OpenCV refuses a side of 32,767 pixels.
    size = np.array(pixels.shape[1::-1])
    left, top = np.clip(quad.min(axis=0).astype(int) - 2, 0, size - 1)
    right, bottom = quad.max(axis=0).astype(int) + 3
    corners = np.array([(0, 0), (columns, 0), (0, rows)], np.float32)
    source = (quad[[0, 1, 3]] - (left, top)).astype(np.float32)
    strip = cv2.warpAffine(
        pixels[top:bottom, left:right],
        cv2.getAffineTransform(source - 0.5, corners - 0.5),
        (columns, rows),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(
        cv2.resize(strip, (columns // finer, STRIP_HEIGHT), interpolation=cv2.INTER_AREA), np.uint8
    )
