from datetime import timedelta

import pytest

from annotate.errors import SightwordsError
from indexer.catalog.details import Shift
from indexer.files.places.lookup import named_place, place_suggestions
from indexer.metadata import Metadata
from indexer.typed_details import typed_edit


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("1985", "1985"),
        ("1985-6", "1985-06"),
        (" June  1985 ", "1985-06"),
        ("1985/06/30", "1985-06-30"),
        ("30.6.1985", "1985-06-30"),
        ("30/06/1985", "1985-06-30"),
        ("6/30/1985", "1985-06-30"),
        ("30th Jun 1985", "1985-06-30"),
        ("June 30, 1985 9:05", "1985-06-30T09:05:00"),
        ("30. März 1985", "1985-03-30"),
        ("1985:06:30 14:05:09", "1985-06-30T14:05:09"),
        ("1985-06-30T00:00:00", "1985-06-30T00:00:00"),
        ("1970-01-01", "1970-01-01"),
        ("None", None),
    ],
)
def test_a_date_is_as_precise_as_it_is_written(text, known):
    assert typed_edit(taken=text).values["taken"].taken_as_known() == known


@pytest.mark.parametrize(
    ("text", "shift"),
    [
        ("+2h", Shift(0, timedelta(hours=2))),
        ("- 1 year 3 days", Shift(-1, timedelta(days=-3))),
        ("−5h30m", Shift(0, -timedelta(hours=5.5))),
    ],
)
def test_shifts(text, shift):
    assert typed_edit(taken=text).shift == shift


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Roma", ("Rome", "Lazio", "Italy")),
        ("paris", ("Paris", "Île-de-France", "France")),
        ("Paris, TX", ("Paris", "Texas", "United States")),
        ("New York, NY", ("New York City", "New York", "United States")),
        ("Our garden, Lyon", ("Our garden", "Lyon", "Auvergne-Rhône-Alpes", "France")),
        ("Hallstatt, Austria", ("Hallstatt", "Upper Austria", "Austria")),
        ("California", ("California", "United States")),
        ("Bali", ("Bali", "Indonesia")),
        ("UK", ("United Kingdom",)),
        ("Home", ("Home",)),
        ("Garden", ("Garden",)),
        ('"Paradise"', ("Paradise",)),
        ("41.9, 12.48", ("Rome", "Lazio", "Italy")),
        ("48°51'29.6\"N 2°17'40.2\"E", ("Paris", "Île-de-France", "France")),
        ("N 48° 51.493’ E 2° 17.670’", ("Paris", "Île-de-France", "France")),
        ("48 deg 51' 29.6\" N, 2 deg 17' 40.2\" E", ("Paris", "Île-de-France", "France")),
        ("S34.6, W58.38", ("Buenos Aires", "Buenos Aires F.D.", "Argentina")),
        ("34.6 S 58.38 W", ("Buenos Aires", "Buenos Aires F.D.", "Argentina")),
    ],
)
def test_places(text, place):
    assert typed_edit(place=text).values["place"].place[-len(place) :] == place


def test_only_a_town_gives_a_position():
    assert [named_place(name).latitude for name in ("Rome", "Lazio", "Italy")] == [41.89, None, None]


@pytest.mark.parametrize("start", ["hall", "san f", "Paris, t", "münch", "st. l"])
def test_a_suggestion_leads_to_the_place_that_it_names(start):
    assert (suggestions := place_suggestions(start))
    assert [", ".join(named_place(each).place) for each in suggestions] == suggestions


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "Give a date"),
        ({"taken": "04/07/2019"}, "not a date"),
        ({"taken": "1985-02-30"}, "not a date"),
        ({"taken": "0985"}, "not a date"),
        ({"taken": "30 Smarch 1985"}, "not a date"),
        ({"taken": "+"}, "not a date"),
        ({"taken": "2919"}, "not come yet"),
        ({"place": "120.5, 41.9"}, "latitude first"),
        ({"place": "41,9 12,48"}, "neither a name nor a position"),
        ({"place": "48°75'N 2°17'E"}, "neither a name nor a position"),
        ({"place": "x" * 201}, "200 characters"),
        ({"caption": "x" * 10_001}, "10,000 characters"),
        ({"rating": 6}, "from 0 to 5"),
        ({"rating": 1, "reset": ["rating"]}, "both set and reset"),
    ],
)
def test_refusals_name_their_cause(given, cause):
    with pytest.raises(SightwordsError, match=cause):
        typed_edit(**given)


def test_nothing_removes_a_detail():
    assert set(typed_edit("", " ", "none", 0).values.values()) == {Metadata()}
