"""From SVM margins to probabilities, by Platt's sigmoid."""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array

USUAL_SLOPE = 3.0
"""What is assumed where examples are few: 0.5 on the boundary, and 0.95 at the margin."""
PRIOR_WEIGHT = 0.05
MIN_SLOPE = 0.1
"""Scores always rise with the margin, even where chance says otherwise."""
NEWTON_STEPS = 25
MAX_MOVE = 2.0


@dataclass(frozen=True, eq=False)
class Sigmoids:
    slope: Array
    offset: Array
    """Each is (k,), or (1,) where all columns share one curve."""

    def __call__(self, margins: Array) -> Array:
        return logistic(margins * self.slope + self.offset)


def logistic(odds: Array) -> Array:
    chances: Array = 0.5 + 0.5 * np.tanh(0.5 * odds)
    return chances


def fit_sigmoids(margins: Array, targets: Array) -> Sigmoids:
    """One curve a column, from (n, k) held-out margins and signed weights. NaN margins are left out."""
    weights = np.abs(targets) * ~np.isnan(margins)
    margins = np.nan_to_num(margins)
    positive = targets > 0
    positives, negatives = (weights * positive).sum(axis=0), (weights * ~positive).sum(axis=0)
    wanted = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2)).astype(np.float32)
    slope, offset = np.full(len(positives), USUAL_SLOPE, np.float32), np.zeros(len(positives), np.float32)
    for _ in range(NEWTON_STEPS):
        chances = logistic(margins * slope + offset)
        error, curvature = weights * (chances - wanted), weights * chances * (1 - chances)
        by_slope = (error * margins).sum(axis=0) + PRIOR_WEIGHT * (slope - USUAL_SLOPE)
        by_offset = error.sum(axis=0) + PRIOR_WEIGHT * offset
        a = (curvature * margins * margins).sum(axis=0, dtype=np.float64) + PRIOR_WEIGHT
        b = (curvature * margins).sum(axis=0, dtype=np.float64)
        c = curvature.sum(axis=0, dtype=np.float64) + PRIOR_WEIGHT
        move = np.stack([c * by_slope - b * by_offset, a * by_offset - b * by_slope]) / (a * c - b * b)
        size = np.abs(move).max(axis=0)
        if size.max(initial=0) < 1e-3:
            break
        move /= 1 + size / MAX_MOVE  # full Newton steps overshoot from a poor start
        slope, offset = (slope - move[0]).astype(np.float32), (offset - move[1]).astype(np.float32)
    return Sigmoids(np.maximum(slope, MIN_SLOPE), offset)
