"""What a map shows of some photos: clusters that do not overlap at its zoom, and the names of towns."""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.search.areas import STEPS_PER_DEGREE, Area

TILE_PIXELS = 256
"""The width of the world at zoom 0, in the Web Mercator projection. Each zoom doubles it."""
MOST_ZOOM = 19
FURTHEST_LATITUDE = 85.05
CLUSTER_PIXELS = 72
LABEL_PIXELS = (130, 40)
MOST_CELLS = 2000
"""A 4K screen has 1,600. An area that would need more is clustered as if from further out."""
TOWNS_CONSIDERED = 400
MOST_TOWNS = 70


@dataclass(frozen=True)
class Cluster:
    latitude: float
    longitude: float
    count: int
    photo: int
    """The id of the newest."""
    area: Area


@dataclass(frozen=True)
class Town:
    name: str
    latitude: float
    longitude: float


@dataclass(frozen=True)
class Positions:
    """Of some photos that have one."""

    ids: Array
    latitudes: Array
    longitudes: Array
    recency: Array

    @classmethod
    def of(cls, ids: Array, generation: KeywordGeneration) -> "Positions":
        north, east = (generation.column(name)[ids] / STEPS_PER_DEGREE for name in ("latitude", "longitude"))
        return cls(ids, north, east, generation.recency[ids])

    @property
    def area(self) -> Area | None:
        north, east = self.latitudes, self.longitudes
        return (
            (north.min().item(), east.min().item(), north.max().item(), east.max().item())
            if len(north)
            else None
        )

    def clusters(self, zoom: int) -> list[Cluster]:
        if not len(self.ids):
            return []
        north, east, recency = self.latitudes, self.longitudes, self.recency
        groups = _grouped(*_pixels(north, east, zoom))
        runs = _Runs(groups)
        counts = runs.counts()
        newest = np.flatnonzero(recency == runs.extremes(np.maximum, recency)[groups])
        covers = self.ids[newest[groups[newest].argsort()]]
        centres = (runs.sums(degrees) / counts for degrees in (north, east))
        edges = np.stack(
            [runs.extremes(side, each) for side in (np.minimum, np.maximum) for each in (north, east)], 1
        )
        columns = (*(each.round(6).tolist() for each in centres), counts.tolist(), covers.tolist())
        return [Cluster(*row) for row in zip(*columns, map(tuple, edges.tolist()), strict=True)]


class _Runs:
    """Totals by group. Photos that follow each other are mostly in one, and are quickly taken together."""

    def __init__(self, groups: Array) -> None:
        self._starts = np.append(0, 1 + np.flatnonzero(groups[1:] != groups[:-1]))
        self._groups, self._length = groups[self._starts], len(groups)

    def counts(self) -> Array:
        return np.bincount(self._groups, np.diff(self._starts, append=self._length)).astype(np.int64)

    def sums(self, values: Array) -> Array:
        return np.bincount(self._groups, np.add.reduceat(values, self._starts))

    def extremes(self, choose: np.ufunc, values: Array) -> Array:
        of_runs = choose.reduceat(values, self._starts)
        chosen = np.empty(self._groups.max() + 1, values.dtype)
        chosen[self._groups] = of_runs
        choose.at(chosen, self._groups, of_runs)
        return chosen


def towns(area: Area, zoom: int) -> list[Town]:
    """The largest whose names do not run into each other."""
    from indexer.files.places.gazetteer import largest_places

    places = [Town(*place) for place in largest_places(*area, TOWNS_CONSIDERED)]
    x, y = _pixels(
        np.array([one.latitude for one in places]), np.array([one.longitude for one in places]), zoom
    )
    owners = _leaders(x / LABEL_PIXELS[0], y / LABEL_PIXELS[1])
    return [place for row, place in enumerate(places) if owners[row] == row][:MOST_TOWNS]


def _pixels(latitudes: Array, longitudes: Array, zoom: int) -> tuple[Array, Array]:
    radians = np.radians(np.clip(latitudes, -FURTHEST_LATITUDE, FURTHEST_LATITUDE))
    width = TILE_PIXELS * 2**zoom
    return longitudes * (width / 360), np.arcsinh(np.tan(radians)) * (width / (2 * np.pi))


def _grouped(x: Array, y: Array) -> Array:
    """Each point's cluster, numbered from 0. The grid is fixed to the world, so it outlasts panning."""
    side = float(CLUSTER_PIXELS)
    width, height = np.ptp(x), np.ptp(y)
    while (width / side + 2) * (height / side + 2) > MOST_CELLS:
        side *= 2
    x, y = x / side, y / side
    columns, rows = ((each - np.floor(each.min())).astype(np.int64) for each in (x, y))
    cells = rows * (columns.max() + 1) + columns
    runs = _Runs(cells)
    counts = runs.counts()
    fullest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    # Photos on both sides of a grid line would otherwise make two markers in one spot.
    owners = _leaders(*(runs.sums(each)[fullest] / counts[fullest] for each in (x, y)))
    numbers = np.zeros(len(counts), np.int64)
    numbers[fullest] = np.unique(owners, return_inverse=True)[1]
    return np.asarray(numbers[cells])


def _leaders(x: Array, y: Array) -> Array:
    """For each point, the first that lies within one unit of it and has not been claimed itself."""
    owners = np.full(len(x), -1)
    for row in range(len(x)):
        if owners[row] < 0:
            owners[(owners < 0) & (np.abs(x - x[row]) < 1) & (np.abs(y - y[row]) < 1)] = row
    return owners
