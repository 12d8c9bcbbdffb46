"""Finds trips: days spent away from the places that were usual at the time."""

import numpy as np

from annotate.arrays import Array
from indexer.globe import are_near, unit_vectors

CELL_DEGREES = 0.25
NEAR_KM = 60
"""An afternoon's outing is no trip."""
DAYS_A_MONTH = 30
MONTHS_AROUND = 12
"""People move house, so a place is judged by the year before and the year after."""
USUAL_MONTHS = 5
"""Photos in this many of those months make a place usual. A yearly holiday that spans two months does not."""
LONGEST_GAP_DAYS = 4
CELLS_AT_ONCE = 500


def find_trips(days: Array, latitudes: Array, longitudes: Array) -> list[Array]:
    """From each photo's day number and position: the rows of each trip's photos, the latest trip first."""
    if not len(days):
        return []
    away = np.flatnonzero(_is_away(days, latitudes, longitudes))
    away = away[np.argsort(days[away], kind="stable")]
    if not len(away):
        return []
    # A day of photos at home ends a trip, but not the day on which it began or ended there.
    at_home = np.setdiff1d(days, days[away])
    ends = (np.diff(days[away]) > LONGEST_GAP_DAYS) | (np.diff(np.searchsorted(at_home, days[away])) > 0)
    return np.split(away, np.flatnonzero(ends) + 1)[::-1]


def _is_away(days: Array, latitudes: Array, longitudes: Array) -> Array:
    rows, columns = (np.rint(degrees / CELL_DEGREES).astype(np.int64) for degrees in (latitudes, longitudes))
    _, firsts, cells = np.unique(rows * 10_000 + columns, return_index=True, return_inverse=True)
    month_numbers, months = np.unique(days // DAYS_A_MONTH, return_inverse=True)
    visited = np.zeros((len(firsts), len(month_numbers)), np.float32)
    visited[cells, months] = 1

    points = unit_vectors(latitudes[firsts], longitudes[firsts])
    nearby = np.vstack(
        [
            are_near(points[start : start + CELLS_AT_ONCE], points, NEAR_KM).astype(np.float32) @ visited > 0
            for start in range(0, len(points), CELLS_AT_ONCE)
        ]
    )
    around = np.abs(month_numbers[:, None] - month_numbers) <= MONTHS_AROUND
    visits = nearby.astype(np.float32) @ around.astype(np.float32)
    # Where photos are few, home is the place that has them in the most months, if that is more than two.
    needed = np.clip(visits.max(axis=0), 3, USUAL_MONTHS)
    is_away: Array = visits[cells, months] < needed[months]
    return is_away
