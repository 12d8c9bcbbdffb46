"""Chooses the frames that stand for a video: one for each shot, and more for a long shot that changes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from indexer.files.video.opening import Video
from indexer.files.video.sampling import expected_duration, samples
from indexer.files.video.shaping import Shaper

MOST_FRAMES = 300
MOST_A_SECOND = 1.0
PACE = 0.7
"""A changing shot gets a frame every so many seconds, times the root of the video's length."""
SLOWEST_PACE = 6.0
STRETCH = 32
"""Samples that are held, and weighed against each other, at once."""
LOOK_SIDE = 64
COLOUR_LEVELS = 6
CUT = 0.3
"""The distance between the colours of two samples from which they are of different shots."""
NOISE = 10
"""In levels of 255."""
LEAST_CHANGE = 0.005
"""The share of a picture that must differ by more than noise. A new line on a slide is about this much."""


@dataclass(frozen=True, eq=False)
class Look:
    """Enough of a frame to compare it with others."""

    small: Array
    colours: Array
    """The root of each colour's share, so that a dot product is Bhattacharyya's coefficient."""

    @classmethod
    def of(cls, pixels: Pixels) -> "Look":
        small = cv2.resize(pixels, (LOOK_SIDE, LOOK_SIDE), interpolation=cv2.INTER_AREA)
        counts = cv2.calcHist([small], [0, 1, 2], None, [COLOUR_LEVELS] * 3, [0, 256] * 3).ravel()
        return cls(small, np.sqrt(counts / counts.sum()))

    @property
    def is_blank(self) -> bool:
        return bool(np.ptp(self.small, axis=(0, 1)).max() <= 2 * NOISE)

    def distance(self, other: "Look") -> float:
        """Between their colours, from 0 to 1. A pan changes it slowly, and a cut at once."""
        return math.sqrt(max(0, 1 - float(self.colours @ other.colours)))

    def repeats(self, other: "Look") -> bool:
        if self.distance(other) > CUT:
            return False
        changed = cv2.absdiff(self.small, other.small).max(axis=2) > NOISE
        return bool(changed.mean() < LEAST_CHANGE)


@dataclass(frozen=True, eq=False)
class Still:
    at: float
    pixels: Pixels
    look: Look


def chosen_frames(video: Video, shaper: Shaper) -> Iterator[list[Still]]:
    """In order, a few at a time, so that a long video takes no more memory than a short one."""
    stream = (_still(at, shaper.pixels(frame)) for at, frame in samples(video))
    kept: list[Look] = []
    first = None
    while stretch := list(islice(stream, STRETCH)):
        first = first or stretch[0]
        duration = max(expected_duration(video), stretch[-1].at)
        reached = stretch[-1].at if len(stretch) == STRETCH else duration
        allowed = min(MOST_FRAMES, math.ceil(min(MOST_FRAMES / duration, MOST_A_SECOND) * reached))
        offers = _paced(stretch, pace=min(SLOWEST_PACE, PACE * math.sqrt(duration)))
        if chosen := _most_novel(offers, kept, allowed - len(kept)):
            kept += [still.look for still in chosen]
            yield chosen
    if first and not kept:  # all of it is blank
        yield [first]


def cover_among(looks: Sequence[Look]) -> int:
    """The place of the most typical frame, which is seldom a title or a fade."""
    colours = np.array([look.colours for look in looks])
    return int(np.argmax(colours @ colours.sum(axis=0)))


def _still(at: float, pixels: Pixels) -> Still:
    return Still(at, pixels, Look.of(pixels))


def _paced(stretch: Sequence[Still], pace: float) -> list[tuple[Still, float]]:
    """The middles of equal parts of each shot, with the seconds that each stands for."""
    step = (stretch[-1].at - stretch[0].at) / max(1, len(stretch) - 1)
    cuts = [n for n in range(1, len(stretch)) if stretch[n].look.distance(stretch[n - 1].look) > CUT]
    offers = []
    for start, end in pairwise([0, *cuts, len(stretch)]):
        if shot := [still for still in stretch[start:end] if not still.look.is_blank]:
            seconds = max(shot[-1].at - shot[0].at + step, 1e-3)
            parts = min(len(shot), max(1, round(seconds / pace)))
            offers += [(shot[int((n + 0.5) * len(shot) / parts)], seconds / parts) for n in range(parts)]
    return offers


def _most_novel(offers: Iterable[tuple[Still, float]], kept: Sequence[Look], count: int) -> list[Still]:
    """One after another, the frame that lasts longest and is least like those before. None is a repeat."""
    left = {still: seconds for still, seconds in offers if not any(map(still.look.repeats, kept))}
    novelty = {still: min(map(still.look.distance, kept), default=1.0) for still in left}
    chosen: list[Still] = []
    while left and len(chosen) < count:
        chosen.append(best := max(left, key=lambda still: novelty[still] * math.sqrt(left[still])))
        left = {still: seconds for still, seconds in left.items() if not still.look.repeats(best.look)}
        novelty = {still: min(novelty[still], still.look.distance(best.look)) for still in left}
    return sorted(chosen, key=lambda still: still.at)
