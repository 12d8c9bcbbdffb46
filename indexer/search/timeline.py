"""Where each month begins in a list of photos that runs by date."""

import numpy as np

from annotate.arrays import Array
from indexer.indexes.documents import MISSING
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.results import Month


def months(ids: Array, generation: KeywordGeneration, oldest_first: bool) -> tuple[Month, ...]:
    """Only those that have photos. The undated come last in either order."""
    numbers = generation.column("month")[ids]
    counts = np.bincount(numbers[numbers != MISSING])
    present = np.flatnonzero(counts)[:: 1 if oldest_first else -1]
    ends = counts[present].cumsum()
    found = [
        Month(f"{number // 12:04}-{number % 12 + 1:02}", end - count, count)
        for number, count, end in zip(present.tolist(), counts[present].tolist(), ends.tolist(), strict=True)
    ]
    dated = int(counts.sum())
    return (*found, Month(None, dated, len(ids) - dated)) if dated < len(ids) else tuple(found)
