"""What the home page brings back: this day in earlier years, and trips."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from weakref import WeakKeyDictionary

import numpy as np

from annotate.arrays import Array
from indexer.catalog.photos import Photos
from indexer.globe import are_near, unit_vectors
from indexer.indexes.documents import MISSING
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.metadata import EPOCH
from indexer.records import Photo
from indexer.search.areas import STEPS_PER_DEGREE
from indexer.search.stacks import stack_index
from indexer.search.trips import find_trips

DAY_SECONDS = 24 * 3600
FEWEST_TRIP_PHOTOS = 5
"""With a position. Fewer are more likely pictures that someone sent."""
NAMING_PHOTOS = 9
MOST_OF_A_TRIP = 2 / 3
AROUND_KM = 20


@dataclass(frozen=True)
class Occasion:
    title: str
    first: str
    last: str
    """Its days, in ISO 8601."""
    count: int
    cover: int
    """The id of a photo."""

    @property
    def query(self) -> str:
        return f"taken:{self.first}" if self.first == self.last else f"taken:{self.first}..{self.last}"


class Occasions:
    def __init__(self, generation: Callable[[], KeywordGeneration], photos: Photos) -> None:
        self._generation, self._photos = generation, photos
        self._trips: WeakKeyDictionary[KeywordGeneration, list[Array]] = WeakKeyDictionary()

    def on_this_day(self, today: date) -> list[Occasion]:
        """One for each earlier year, the latest first."""
        generation, day = self._generation(), 100 * today.month + today.day
        ids = np.flatnonzero((generation.column("first_day") == day) & (generation.column("last_day") == day))
        ids = ids[(generation.column("screenshot")[ids] == 0)]
        years = generation.column("month")[ids] // 12
        return [
            _occasion(f"{ago} year{'s' * (ago > 1)} ago", ids[years == year], generation)
            for year in np.unique(years)[::-1].tolist()
            if (ago := today.year - year) > 0
        ]

    def trips(self, limit: int, offset: int = 0) -> tuple[int, list[Occasion]]:
        """How many there are, and some of them, the latest first."""
        generation = self._generation()
        if generation not in self._trips:
            self._trips[generation] = _trips_of(generation)
        trips = self._trips[generation]
        samples = [(ids, _spread(ids, NAMING_PHOTOS)) for ids in trips[offset : offset + limit]]
        return len(trips), [
            _occasion(_destination(self._photos.many(sample)), ids, generation) for ids, sample in samples
        ]


def _trips_of(generation: KeywordGeneration) -> list[Array]:
    taken, latitudes = generation.column("taken"), generation.column("latitude")
    has_day = (taken != MISSING) & (taken == generation.column("taken_until"))
    ids = np.flatnonzero(has_day & (latitudes != MISSING))
    positions = (generation.column(name)[ids] / STEPS_PER_DEGREE for name in ("latitude", "longitude"))
    found = find_trips(taken[ids] // DAY_SECONDS, *positions)
    return [ids[rows] for rows in found if len(rows) >= FEWEST_TRIP_PHOTOS]


def _spread(ids: Array, count: int) -> Array:
    return np.asarray(ids[np.unique(np.linspace(0, len(ids) - 1, count).astype(int))])


def _occasion(title: str, ids: Array, generation: KeywordGeneration) -> Occasion:
    """It counts all the photos of its days, as its query does: a second camera may record no position."""
    taken, ratings = generation.column("taken"), generation.column("rating")[ids]
    first, last = (int(seconds) // DAY_SECONDS for seconds in (taken[ids].min(), taken[ids].max()))
    within = (taken >= first * DAY_SECONDS) & (generation.column("taken_until") < (last + 1) * DAY_SECONDS)
    best = ids[ratings == ratings.max()]
    days = ((EPOCH + timedelta(day)).date().isoformat() for day in (first, last))
    count = stack_index(generation).count(np.flatnonzero(within))
    return Occasion(title, next(days), next(days), count, int(best[len(best) // 2]))


def _destination(photos: Sequence[Photo]) -> str:
    """The smallest place that holds most of them, else their countries."""
    counts: Counter[str] = Counter()
    for link in "town", "region", "country":
        counts = Counter(filter(None, (getattr(photo.metadata, link) for photo in photos)))
        for name, count in counts.most_common(1):
            if (_around(name, photos) if link == "town" else count) >= MOST_OF_A_TRIP * len(photos):
                return name
    return " and ".join(name for name, _ in counts.most_common(2)) or "Away"


def _around(town: str, photos: Sequence[Photo]) -> int:
    """How many were taken in or near it. A week among neighbouring villages is no tour of their country."""
    said = [photo.metadata for photo in photos]
    points = unit_vectors(*np.array([(each.latitude, each.longitude) for each in said], float).T)
    inside = np.array([each.town == town for each in said])
    return int((inside | are_near(points, points[inside], AROUND_KM).any(axis=1)).sum())
