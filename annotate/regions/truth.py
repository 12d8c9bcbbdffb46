"""What masks say about regions, and how well detections agree with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.metrics import Quality, quality
from annotate.regions.maps import stretch

BACKGROUND = -2
"""A pixel or region that is known to be none of the concepts."""
VOID = -1
"""One that nobody labelled. It is neither learned from nor scored."""
RESAMPLES = 1000


def overlaps(region_map: Array, labels: Array, concepts: int) -> Array:
    """(regions, concepts + 2) pixels of each label in each region. Negative labels index the end."""
    columns = concepts + 2
    cells = stretch(region_map, labels.shape).astype(np.intp) * columns + labels % columns
    return np.bincount(cells.ravel(), minlength=(int(region_map.max()) + 1) * columns).reshape(-1, columns)


def true_labels(overlap: Array) -> Array:
    """For each region, the label that covers more than two thirds of it, or VOID."""
    concepts = overlap.shape[1] - 2
    best = overlap.argmax(axis=1)
    labels = np.where(best < concepts, best, best - overlap.shape[1])
    return np.where(3 * overlap.max(axis=1) > 2 * overlap.sum(axis=1), labels, VOID)


@dataclass(frozen=True, eq=False)
class Agreement:
    """(photos, concepts) counts of regions or of pixels. Those that nobody labelled are in none of them."""

    hits: Array
    claimed: Array
    support: Array

    def quality(self, concept: int) -> Quality:
        hits, claimed, support = (part[:, concept].sum() for part in (self.hits, self.claimed, self.support))
        truth, predicted = np.array([(True, False, True), (True, True, False)])
        return quality(truth, predicted, np.array([hits, claimed - hits, support - hits]))

    def mean_f1(self, concepts: Sequence[int]) -> float:
        return float(np.mean([self.quality(concept).f1 for concept in concepts]))

    def interval(self, concepts: Sequence[int]) -> tuple[float, float]:
        """The 95% interval of `mean_f1`. Photos are resampled whole, as their regions' errors correlate."""
        photos = len(self.hits)
        draws = np.random.default_rng(0).multinomial(photos, np.full(photos, 1 / photos), RESAMPLES)
        hits, claimed, support = (
            draws.astype(np.float64) @ part[:, concepts] for part in (self.hits, self.claimed, self.support)
        )
        present = np.count_nonzero(support, axis=1)
        sums = (2 * hits / np.maximum(claimed + support, 1)).sum(axis=1)
        if not present.any():
            return 0.0, 0.0
        low, high = np.percentile(sums[present > 0] / present[present > 0], (2.5, 97.5)).tolist()
        return low, high


def agreements(detected: Array, overlap: Array, starts: Array) -> tuple[Agreement, Agreement]:
    """Counted by region, then by pixel. `starts` has each photo's first row of `detected` and `overlap`."""
    concepts = detected.shape[1]
    labels = true_labels(overlap)

    def count(truth: Array, labelled: Array) -> Agreement:
        parts = truth * detected, labelled[:, None] * detected, truth
        return Agreement(*(np.add.reduceat(part, starts, dtype=np.int64) for part in parts))

    return (
        count(labels[:, None] == np.arange(concepts), labels != VOID),
        count(overlap[:, :concepts], overlap[:, :VOID].sum(axis=1)),
    )
