"""Measures of how well predictions match the truth."""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array


@dataclass(frozen=True)
class Quality:
    precision: float
    recall: float
    f1: float
    support: float
    """How many truly are positive, or their total weight."""


def quality(truth: Array, predicted: Array, weights: Array | None = None) -> Quality:
    """Compares two boolean vectors. A ratio whose denominator is 0 is given as 0."""
    counts = np.ones(len(truth)) if weights is None else weights
    hits, predicted_count, support = (
        float(counts[chosen].sum()) for chosen in (truth & predicted, predicted, truth)
    )
    if not hits:
        return Quality(0.0, 0.0, 0.0, support)
    return Quality(hits / predicted_count, hits / support, 2 * hits / (predicted_count + support), support)


def confusion_matrix(truth: Array, predicted: Array, classes: int) -> Array:
    """Counts, with a row for each true class and a column for each predicted one."""
    return np.bincount(truth * classes + predicted, minlength=classes * classes).reshape(classes, classes)


def average_precision(truth: Array, scores: Array) -> float:
    """The mean precision at each true item, ranking by falling score. Tied items share the worst rank."""
    if not truth.any():
        return 0.0
    wanted = np.sort(scores[truth])
    found = len(wanted) - np.searchsorted(wanted, wanted)
    returned = len(scores) - np.searchsorted(np.sort(scores), wanted)
    return float(np.mean(found / returned))


def calibration_error(truth: Array, scores: Array, bins: int = 10) -> float:
    """The mean gap between a score and how often scores like it are right."""
    places = np.minimum((scores * bins).astype(np.intp), bins - 1)
    return float(np.abs(np.bincount(places, scores - truth)).sum() / max(len(scores), 1))
