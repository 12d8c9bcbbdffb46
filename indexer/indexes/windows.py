"""The photos' windows, kept in the segments of the vector index so that any phrase can be sought in them."""

from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array
from indexer.indexes.dot_products import table_sums
from indexer.indexes.segments import Generation

SCAN_PHOTOS = 256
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
            starts, rows = arrays["window_starts"], rows.astype(np.intp)
            first, counts = starts[rows].astype(np.intp), (starts[rows + 1] - starts[rows]).astype(np.intp)
            places, first, counts = places[counts > 0], first[counts > 0], counts[counts > 0]
            sums[places], codes[places] = best_of_runs(table, arrays["window_codes"], first, counts)
    return sums, codes


def best_of_runs(table: Array, codes: Array, first: Array, counts: Array) -> tuple[Array, Array]:
    """Of each run of `counts` codes from its `first`, none empty: the highest sum in the table, and code."""
    highest, best, summed = np.empty(len(first), np.float32), np.empty(len(first), np.intp), table_sums(table)
    for start in range(0, len(first), SCAN_PHOTOS):
        piece = slice(start, start + SCAN_PHOTOS)
        starts = np.cumsum(counts[piece]) - counts[piece]
        rows = np.arange(counts[piece].sum()) + np.repeat(first[piece] - starts, counts[piece])
        sums = summed(codes.take(rows, axis=0))
        highest[piece] = np.maximum.reduceat(sums, starts)
        places = np.flatnonzero(sums == np.repeat(highest[piece], counts[piece]))
        best[piece] = rows[places[np.searchsorted(places, starts)]]
    return highest, codes[best]
