"""Which windows of the examples show the thing: those that were marked, that the name fits, or that recur.

Each way gives a direction to compare other windows with, and the same again with each judged photo left out.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from annotate.arrays import Array
from annotate.description import Description
from annotate.features.windows import parts_of
from annotate.sampling import drawn
from annotate.teaching.sample import Sample

MOST_PHOTOS = 32
"""Of the examples, and of the rejected photos. Every window of one is compared with all the others'."""
SHARED_SOFTNESS = 0.035
"""A window that recurs less than a photo's best, by this cosine, counts a third as much."""
FITTING_SOFTNESS = 0.5
"""The same for the name's fit, in standard deviations."""
REJECTED_SHARE = 0.2
"""In what a window must not be like, the part of the rejected photos. Ordinary photos have the rest."""
REJECTED_WEIGHT = 0.4
"""Of the windows that the name fits in rejected photos, against those of the examples."""


class ExampleWindows:
    def __init__(self, sample: Sample, verdicts: Array, marks: Mapping[int, Sequence[int]]) -> None:
        is_marked = np.isin(np.arange(len(verdicts)), [*marks]).astype(int)
        yes, no = (np.flatnonzero(verdicts == side) for side in (1, -1))
        yes, no = drawn(yes, is_marked[yes], MOST_PHOTOS), drawn(no, is_marked[no], MOST_PHOTOS)
        self._sample = sample
        self.rows = np.concatenate([yes, no])
        """The places in the sample of the examples, and then of the rejected photos."""
        self._is_example = verdicts[self.rows] > 0
        self.count = len(yes)
        """Of the examples."""
        parts = [parts_of(sample.codebook, sample.descriptions[row]) for row in self.rows]
        self.windows = [embeddings - sample.average_window for embeddings, _ in parts]
        """Of each of those photos, less the average window."""
        self._allowed = [
            _inside(sample.descriptions[row], marks.get(row), corners)
            for row, (_, corners) in zip(self.rows, parts, strict=True)
        ]
        self._probes = [self._probe(windows) for windows in self.windows]

    def shared(self) -> tuple[Array, Array]:
        """From the windows that have a match in the other examples, and none in most other photos."""
        count = self.count
        probes = np.concatenate(self._probes[:count])
        owners = np.repeat(np.arange(count), [len(each) for each in self._probes[:count]])
        ordinary = [windows - self._sample.average_window for windows in self._sample.ordinary_windows]
        usual = _best_matches(ordinary, probes).mean(axis=0)
        kept = [windows[allowed] for windows, allowed in zip(self.windows, self._allowed, strict=True)]
        matches = _best_matches(kept, probes)

        def direction(used: Array) -> Array:
            others = (used & self._is_example)[:, None] & (np.arange(len(used))[:, None] != owners)
            recurrence = (matches * others).sum(axis=0) / np.maximum(others.sum(axis=0), 1) - usual
            if (rejected := used & ~self._is_example).any():
                recurrence -= REJECTED_SHARE * (matches[rejected].mean(axis=0) - usual)
            chosen = [
                self._blend(photo, recurrence[owners == photo] / SHARED_SOFTNESS)
                for photo in np.flatnonzero(used & self._is_example).tolist()
            ]
            return np.asarray(np.mean(chosen, axis=0))

        held_out = self._leaving_one_out()
        held_out[0, 0] = count == 1  # an only example cannot be left out
        return direction(np.ones(len(self.rows), bool)), np.array([*map(direction, held_out)])

    def fitting(self, name_direction: Array) -> tuple[Array, Array]:
        """From the windows that a name fits best: towards the examples', and away from the rejected ones'."""
        chosen = np.array(
            [
                self._blend(photo, windows @ name_direction / FITTING_SOFTNESS)
                for photo, windows in enumerate(self.windows)
            ]
        )

        def direction(used: Array) -> Array:
            towards, away = chosen[used & self._is_example], chosen[used & ~self._is_example]
            # Means that shrink towards nothing where there are few photos, and more so for the rejected.
            pull, push = towards.sum(axis=0) / (len(towards) + 1), away.sum(axis=0) / (len(away) + 2)
            return np.asarray(pull - REJECTED_WEIGHT * push)

        return direction(np.ones(len(self.rows), bool)), np.array([*map(direction, self._leaving_one_out())])

    def _probe(self, windows: Array) -> Array:
        """Rows whose product with another window is about their cosine, once both are whitened."""
        probes = windows @ self._sample.window_metric
        lengths = np.sqrt(np.maximum((probes * windows).sum(axis=1, keepdims=True), 1e-12))
        return np.asarray(probes / lengths / lengths.mean(), np.float32)

    def _blend(self, photo: int, merits: Array) -> Array:
        """A softmax of a photo's probes, within its marks if it has any."""
        merits = np.where(self._allowed[photo], merits, -np.inf)
        shares = np.exp(merits - merits.max())
        return np.asarray(shares @ self._probes[photo] / shares.sum(), np.float32)

    def _leaving_one_out(self) -> Array:
        """For each photo, a mask of the others."""
        return ~np.eye(len(self.rows), dtype=bool)


def _best_matches(photos: Sequence[Array], probes: Array) -> Array:
    """(photos, probes): each probe's highest product with a window of each photo."""
    return np.array([(windows @ probes.T).max(axis=0) for windows in photos])


def _inside(description: Description, regions: Sequence[int] | None, corners: Array) -> Array:
    """Which windows lie in the marked regions: at least half as much as the one that lies in them most."""
    if not regions:
        return np.ones(len(corners), bool)
    mask = np.isin(description.region_map, regions)
    height, width = mask.shape
    starts = np.floor(corners[:, :2] * (width, height)).astype(int)
    ends = np.ceil(corners[:, 2:] * (width, height)).astype(int)
    shares = np.array(
        [mask[top:bottom, left:right].mean() for left, top, right, bottom in np.hstack([starts, ends])]
    )
    inside: Array = shares >= shares.max() / 2
    return inside
