"""The photos' windows, kept in the segments of the vector index so that any phrase can be sought in them."""

from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array
from indexer.indexes.segments import Generation

SCAN_ROWS = 8192
"""Windows are summed in pieces that stay in the processor's cache."""


def build_windows(codes: Sequence[Array]) -> dict[str, Array]:
    """From the codes of each photo's windows, of which it may have any number."""
    if not (filled := [each for each in codes if len(each)]):
        return {}
    starts = np.cumsum([0, *map(len, codes)], dtype=np.uint32)
    return {"window_codes": np.concatenate(filled), "window_starts": starts}


def best_windows(generation: Generation, table: Array, photo_ids: Array) -> tuple[Array, Array]:
    """Of each photo's windows, the highest sum in the table, and its code. Zeros where a photo has none."""
    sums, codes = np.zeros(len(photo_ids), np.float32), np.zeros((len(photo_ids), len(table)), np.uint8)
    for number, places, rows in generation.locate(photo_ids):
        arrays = generation.segments[number].arrays
        if "window_starts" in arrays:
            first, end = (
                arrays["window_starts"][rows.astype(np.intp) + side].astype(np.intp) for side in (0, 1)
            )
            places, first, counts = (each[end > first] for each in (places, first, end - first))
            wanted = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
            if len(wanted):
                found = arrays["window_codes"].take(wanted, axis=0)
                sums[places], codes[places] = best_of_runs(table, found, counts)
    return sums, codes


def best_of_runs(table: Array, codes: Array, counts: Array) -> tuple[Array, Array]:
    """Of each run of `counts` codes, none of them empty: the highest sum in the table, and that code."""
    sums = np.zeros(len(codes), np.float32)
    for start in range(0, len(codes), SCAN_ROWS):
        piece = sums[start : start + SCAN_ROWS]
        for entries, column in zip(table, codes[start : start + SCAN_ROWS].T, strict=True):
            piece += entries.take(column, mode="wrap")
    starts = np.cumsum(counts) - counts
    highest = np.maximum.reduceat(sums, starts)
    places = np.flatnonzero(sums == np.repeat(highest, counts))
    return highest, codes[places[np.searchsorted(places, starts)]]
