"""Samples and folds. All are seeded, so that the same photos always give the same model."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from annotate.arrays import Array

Item = TypeVar("Item")


def even_sample(items: Iterable[Item], size: int) -> list[Item]:
    """At most `size` items of a stream of unknown length, each as likely as any other to be kept."""
    random = np.random.default_rng(0)
    kept: list[Item] = []
    for seen, item in enumerate(items):
        if seen < size:
            kept.append(item)
        elif (slot := int(random.integers(seen + 1))) < size:
            kept[slot] = item
    return kept


def shuffled_sample(rows: Array, size: int) -> Array:
    """At most `size` of the rows, in a random order."""
    return rows.take(np.random.default_rng(0).permutation(len(rows))[:size], axis=0)


def drawn(rows: Array, weights: Array, count: int) -> Array:
    """At most `count` of the rows, in order: the weightiest, and among equals a seeded draw."""
    shuffled = np.random.default_rng(0).permutation(len(rows))
    return np.sort(rows[shuffled[np.argsort(-weights[shuffled], kind="stable")[:count]]])


def spread_sample(strata: Array, size: int) -> Array:
    """The numbers of at most `size` rows, in order. Small strata are taken whole."""
    turn = deal_folds(strata, len(strata))
    first = np.full(strata.max() + 1, len(strata))
    np.minimum.at(first, strata, turn)
    chosen: Array = np.sort(np.argsort(turn - first[strata], kind="stable")[:size])
    return chosen


def rarest_class(targets: Array) -> Array:
    """A stratum for each row: its least common class, or one more for rows that have none."""
    shown = targets > 0
    rarity = np.where(shown, 1 / np.maximum(shown.sum(axis=0), 1), 0)
    strata: Array = np.where(shown.any(axis=1), rarity.argmax(axis=1), targets.shape[1])
    return strata


def deal_folds(strata: Array, folds: int) -> Array:
    """A fold number for each row. Every stratum is shuffled, seeded, and dealt evenly over the folds."""
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    dealt = np.empty(len(strata), np.intp)
    dealt[order] = np.arange(len(strata)) % folds
    return dealt
