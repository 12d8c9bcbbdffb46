"""Many linear SVMs on the same rows, fitted at once.

Each column of a `targets` matrix is one SVM. Its sign marks a row positive or negative, its size is the
row's weight, and 0 leaves the row out. So classes, folds and costs are all just more columns, and the
work is a few dozen matrix products however many there are.
"""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array

MAX_STEPS = 150
TOLERANCE = 2e-4
"""A step that lowers the objective by less than this share, twice running, ends the fit."""
LINE_STEPS = 2
MOST_COLUMNS = 128
"""Folds are fitted together up to this many columns, since reading the rows costs more than a few columns."""


@dataclass(frozen=True, eq=False)
class LinearSvms:
    weights: Array
    """(d, k) float32."""
    bias: Array
    """(k,) float32."""

    def margins(self, features: Array) -> Array:
        """(n, k): positive on the side of the positives, and about ±1 at the margin."""
        values: Array = np.asarray(features, np.float32) @ self.weights + self.bias
        return values


def balanced(targets: Array) -> Array:
    """Reweigh so that each column's positives weigh as much as its negatives, and the total is kept."""
    positive, negative = np.maximum(targets, 0), np.minimum(targets, 0)
    positives, negatives = positive.sum(axis=0), -negative.sum(axis=0)
    half = (positives + negatives) / 2
    up, down = (half / np.maximum(total, 1e-9) for total in (positives, negatives))
    return np.asarray(positive * up + negative * down, np.float32)


def fit_linear(
    features: Array, targets: Array, cost: float | Array = 1.0, *, bias: float | None = None
) -> LinearSvms:
    """Minimise |w|²/2 + cost Σ weight · hinge², as liblinear does, by conjugate gradients in the primal.

    `features` is (n, d), with rows of about unit length; `targets` is (n, k); `cost` is one number or
    (k,). The bias is learned, unless `bias` fixes it.
    """
    rows = np.asarray(features, np.float32)
    signs = np.sign(targets).astype(np.float32)
    penalties = np.asarray(2 * np.abs(targets) * cost, np.float32)
    if bias is not None:
        weights = _minimise(rows, signs, penalties, 1 - signs * np.float32(bias))
        return LinearSvms(weights, np.full(signs.shape[1], bias, np.float32))
    centre = rows.mean(axis=0)  # centring keeps the bias small, so regularising it does no harm
    padded = np.ones((len(rows), rows.shape[1] + 1), np.float32)
    np.subtract(rows, centre, out=padded[:, :-1])
    weights = _minimise(padded, signs, penalties, np.ones_like(signs))
    return LinearSvms(weights[:-1], weights[-1] - centre @ weights[:-1])


def _minimise(rows: Array, signs: Array, penalties: Array, slack: Array) -> Array:
    """Polak-Ribière steps. `slack` is 1 - sign · margin at zero weights, and is kept up to date."""
    result = np.zeros((rows.shape[1], signs.shape[1]), np.float32)
    unfinished = np.arange(signs.shape[1])
    weights, direction, previous = (np.zeros_like(result) for _ in range(3))
    objective = np.full((2, len(unfinished)), np.inf, np.float32)
    for _ in range(MAX_STEPS):
        pull = penalties * np.maximum(slack, 0)
        reached = _dots(weights, weights) + _dots(pull, slack)
        improving = reached * (1 + 2 * TOLERANCE) < objective[0]
        objective = np.stack([objective[1], reached])
        if not improving.any():
            break
        if not improving.all():
            unfinished = unfinished[improving]
            state = weights, direction, previous, objective, signs, penalties, slack, pull
            weights, direction, previous, objective, signs, penalties, slack, pull = (
                array.compress(improving, axis=1) for array in state
            )
        gradient = weights - ((pull * signs).T @ rows).T
        turn = _dots(gradient, gradient - previous) / np.maximum(_dots(previous, previous), 1e-12)
        direction = np.maximum(turn, 0) * direction - gradient
        previous = gradient
        gain = (rows @ direction) * signs
        weights += direction * _line_search(weights, direction, gain, penalties, slack)
        result[:, unfinished] = weights
    return result


def _line_search(weights: Array, direction: Array, gain: Array, penalties: Array, slack: Array) -> Array:
    """Newton's method on a piecewise quadratic. Returns each column's step, and moves `slack` by it."""
    length = _dots(direction, direction) + 1e-20
    along = _dots(weights, direction)
    weighed = penalties * gain
    step = np.zeros_like(length)
    for _ in range(LINE_STEPS):
        active = weighed * (slack > 0)
        change = (_dots(active, slack) - along - step * length) / (length + _dots(active, gain))
        slack -= gain * change
        step += change
    return step


def _dots(first: Array, second: Array) -> Array:
    products: Array = np.einsum("ij,ij->j", first, second)
    return products


def held_out_margins(
    features: Array, targets: Array, folds: Array, cost: float | Array = 1.0, *, bias: float | None = None
) -> Array:
    """(n, k) margins from SVMs that never saw the row's fold. Rows of fold -1 always train, and get NaN."""
    margins = np.full(targets.shape, np.nan, np.float32)
    numbers = np.unique(folds[folds >= 0])
    together = max(1, MOST_COLUMNS // targets.shape[1])
    for start in range(0, len(numbers), together):
        held_out = [folds == fold for fold in numbers[start : start + together]]
        columns = np.hstack([targets * ~held[:, None] for held in held_out])
        costs = np.tile(np.broadcast_to(cost, targets.shape[1]), len(held_out))
        found = fit_linear(features, columns, costs, bias=bias).margins(features)
        for held, part in zip(held_out, np.hsplit(found, len(held_out)), strict=True):
            margins[held] = part[held]
    return margins
