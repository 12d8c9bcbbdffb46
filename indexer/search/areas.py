"""The values of `area:`: a rectangle on the map."""

import math

from indexer.search.tree import Bounds, QueryError

HELP = "the south, west, north and east edges of an area, in degrees"
STEPS_PER_DEGREE = 10**6  # about 10 cm
Area = tuple[float, float, float, float]
"""South, west, north and east. One whose west is the greater crosses the 180th meridian."""
WORLD = (-90.0, -180.0, 90.0, 180.0)


def steps(degrees: float | None) -> int | None:
    return None if degrees is None else round(degrees * STEPS_PER_DEGREE)


def parse_area(text: str) -> Area:
    try:
        south, west, north, east = map(float, text.split(","))
        if not (math.isfinite(west - east) and max(abs(south), abs(north)) <= 90 and south <= north):
            raise ValueError(text)
    except ValueError:
        raise QueryError(f"area: needs {HELP}, as in area:48.8,2.2,48.9,2.5.") from None
    # A map that was dragged round the world counts on past 180.
    west, east = (-180, 180) if east - west >= 360 else (_within_180(west), _within_180(east))
    return south, west, north, east


def area_bounds(text: str) -> Bounds:
    return bounds_of(parse_area(text))


def bounds_of(area: Area) -> Bounds:
    south, west, north, east = area
    return (
        ("latitude", round(south * STEPS_PER_DEGREE), round(north * STEPS_PER_DEGREE) + 1),
        ("longitude", round(west * STEPS_PER_DEGREE), round(east * STEPS_PER_DEGREE) + 1),
    )


def _within_180(longitude: float) -> float:
    return math.remainder(longitude, 360)
