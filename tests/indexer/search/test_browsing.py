"""The library by month, by place and by occasion."""

from datetime import date

import numpy as np
import pytest

from indexer.search.map_view import CLUSTER_PIXELS, Positions, towns
from indexer.search.trips import find_trips
from tests.placing import FIJI, LONDON, PARIS, ROME, place

HOME_DAYS = list(range(0, 1000, 9))


def trips_of(*stays):
    """Each stay is a position and its days. Gives each trip's first and last day."""
    days = np.array([day for _, each in stays for day in each])
    latitudes, longitudes = np.array([position for position, each in stays for _ in each]).T
    return [(days[rows].min(), days[rows].max()) for rows in find_trips(days, latitudes, longitudes)]


@pytest.mark.parametrize(
    ("stays", "expected"),
    [
        ([(LONDON, HOME_DAYS)], []),
        # An outing
        ([(LONDON, HOME_DAYS), ((51.75, -0.34), [100, 101])], []),
        ([(LONDON, HOME_DAYS), (PARIS, [99, 100, 103]), (ROME, [104, 108])], [(99, 108)]),
        # Home between
        ([(LONDON, HOME_DAYS), (PARIS, [106, 107]), (ROME, [109, 110])], [(109, 110), (106, 107)]),
        # Each year
        ([(LONDON, HOME_DAYS), (ROME, [200, 201, 565, 566, 930])], [(930, 930), (565, 566), (200, 201)]),
        # After moving house
        ([(LONDON, HOME_DAYS), (PARIS, range(1000, 2000, 9)), (LONDON, [1702])], [(1702, 1702)]),
        # A second home
        ([(LONDON, HOME_DAYS), (PARIS, range(4, 1000, 27))], []),
        # A camera that is only used away
        ([(PARIS, [10, 11]), (ROME, [300, 301])], [(300, 301), (10, 11)]),
        ([(FIJI, HOME_DAYS), ((FIJI[0], -179.95), [100])], []),
    ],
)
def test_trips_are_days_away_from_what_was_usual_then(stays, expected):
    assert trips_of(*stays) == expected


def test_occasions_lead_to_their_photos_and_leave_out_the_hidden(library):
    rome = place(library, "folder:kites", ROME, "2021-05-30", "2021-06-02")
    place(library, "name:ball-5", None, "2021-06-01")
    total, (trip,) = library.occasions.trips(5)
    assert (total, trip.title, trip.query, trip.count) == (1, "Rome", "taken:2021-05-30..2021-06-02", 7)
    assert trip.cover in rome and library.search(trip.query).total == 7
    library.corrections.hide_photos(rome[:2])
    assert library.occasions.trips(5) == (0, [])

    day = library.photos.find(library.search("name:ball-0").hits[0].photo.path).taken
    found = library.occasions.on_this_day(date.fromisoformat(day[:10]).replace(year=2018))
    assert [(each.title, each.count) for each in found] == [
        (f"{n} year{'s' * (n > 1)} ago", 1) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("stops", "titles"),
    [
        ([(50.2108, -5.4806), (50.1186, -5.5371), (50.1839, -5.4214)], {"St Ives", "Penzance", "Hayle"}),
        ([(50.2108, -5.4806), (53.96, -1.08), LONDON], {"England"}),
    ],
)
def test_a_trip_among_neighbouring_towns_is_named_after_one(stops, titles, library):
    for folder, stop in zip(("kites", "balls", "fences"), stops, strict=True):
        place(library, f"folder:{folder}", stop, "2021-05-30")
    (trip,) = library.occasions.trips(5)[1]
    assert trip.title in titles


@pytest.mark.parametrize(
    ("query", "sort"),
    [("", "relevance"), ("", "oldest"), ("-name:kite-1", "newest"), ("folder:balls", "relevance")],
)
def test_each_month_says_where_it_begins(query, sort, library):
    place(library, "name:ball-1", None, "2016-01-01")
    place(library, "name:ball-2", None, "2016")
    results = library.search(query, sort=sort, facets=True)
    listed = [hit.photo.taken and hit.photo.taken[:7] for hit in results.hits]
    expected = [(month, listed.index(month), listed.count(month)) for month in dict.fromkeys(listed)]
    assert [(each.month, each.position, each.count) for each in results.months] == expected
    assert expected[-1][0] is None
    assert not library.search("kites", facets=True).months


@pytest.mark.parametrize("zoom", [0, 3, 8, 19])
def test_clusters_hold_every_photo_once_and_keep_apart(zoom):
    random = np.random.default_rng(zoom)
    spots = random.uniform((-60, -170), (70, 170), (30, 2))
    north, east = (spots[random.integers(30, size=3000)] + random.normal(0, 0.5, (3000, 2))).T
    found = Positions(np.arange(3000), north, east, np.arange(3000)).clusters(zoom)
    assert sum(each.count for each in found) == 3000 and len(found) <= 2000
    assert max(each.photo for each in found) == 2999
    for each in found:
        south, west, top, right = each.area
        assert south <= north[each.photo] <= top and west <= east[each.photo] <= right
    centres = np.array([(each.latitude, each.longitude) for each in found]) * 256 * 2**zoom / 360
    apart = np.abs(centres[:, None] - centres).max(axis=2) + 1e9 * np.eye(len(found))
    assert apart.min() > CLUSTER_PIXELS / 4


def test_a_view_may_cross_the_180th_meridian(library):
    west, east = place(library, "name:ball-0", FIJI), place(library, "name:ball-1", (FIJI[0], -179.9))
    place(library, "name:ball-2", (FIJI[0], 0))
    clusters = library.searcher.positions("", (-20, 170, -10, -170)).clusters(6)
    assert sorted(each.photo for each in clusters) == sorted(west + east)
    assert {"Labasa", "Apia"} < {town.name for town in towns((-20, 170, -10, -170), 6)}
    assert towns((48.5, 1.8, 49.2, 2.9), 9)[0].name == "Paris"
    assert towns((-40, -140, -39, -139), 9) == []
