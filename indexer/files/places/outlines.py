"""The region that a position lies well inside. In open country, the nearest town may be in another.

`outlines.npz` holds the states and provinces of Natural Earth (naturalearthdata.com, public domain), as runs
of equal cells in a grid over the world. `benchmarks/shipped/outlines.py` makes it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from annotate.arrays import Array

FILE = Path(__file__).with_name("outlines.npz")
CELLS_PER_DEGREE = 20  # about 5 km


def cell_of(latitude: float, longitude: float) -> int:
    row = min(int((latitude + 90) * CELLS_PER_DEGREE), 180 * CELLS_PER_DEGREE - 1)
    return row * 360 * CELLS_PER_DEGREE + int((longitude + 180) % 360 * CELLS_PER_DEGREE)


def region_around(latitude: float, longitude: float) -> str:
    """A country's code and a region, with a tab between them. Empty at sea and near a border."""
    starts, regions, names = _runs()
    return names[int(regions[np.searchsorted(starts, np.int32(cell_of(latitude, longitude)), "right") - 1])]


@cache
def _runs() -> tuple[Array, Array, list[str]]:
    with np.load(FILE) as stored:
        starts = stored["start_steps"].cumsum(dtype=np.int32)
        return starts, stored["regions"], stored["names"].tobytes().decode().split("\n")
