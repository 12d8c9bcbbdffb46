"""A bounded sample of a stream whose length is not known."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def even_sample(items: Iterable[Item], size: int) -> list[Item]:
    """At most `size` items, each as likely as any other to be kept. Seeded."""
    random = np.random.default_rng(0)
    kept: list[Item] = []
    for seen, item in enumerate(items):
        if seen < size:
            kept.append(item)
        elif (slot := int(random.integers(seen + 1))) < size:
            kept[slot] = item
    return kept
