"""`taken:`, `area:` and frame numbers, and adding or removing a term."""

from datetime import date
from pathlib import Path

import pytest

from indexer.metadata import Metadata
from indexer.search.editing import narrowed, without
from indexer.search.periods import feast_days
from tests.indexer.search.described import described_library

PHOTOS = {
    "paris.jpg": Metadata("2019-07-14T23:59:59", latitude=48.85, longitude=2.35),
    "sydney.jpg": Metadata("2019-07-01T00:00:00", latitude=-33.87, longitude=151.21),
    "perth.jpg": Metadata("2020-01-01T10:00:00", country="Australia"),
    "fiji.jpg": Metadata("2020-12-31T10:00:00", latitude=-16.8, longitude=-179.9),
    "eggs.jpg": Metadata("2019-04-21T10:00:00"),
    "year.jpg": Metadata("1985-01-01T00:00:00", taken_precision="year"),
    "month.jpg": Metadata("1985-02-01T00:00:00", taken_precision="month"),
    "DSC04821.jpg": Metadata(),
    "_MG4822.jpg": Metadata(),
    "P1004823.jpg": Metadata(),
    "IMG_0042.jpg": Metadata(),
}


def test_hits(tmp_path):
    library = described_library(tmp_path, PHOTOS)
    expected = {
        "taken:summer": "fiji paris perth",
        "taken:Winter": "month sydney",
        "taken:fall": "",
        "taken:july": "paris sydney",
        "taken:jul-14": "paris",
        "taken:january": "perth",
        "taken:february": "month",
        "taken:february-1": "",
        "taken:december-31..january-1": "fiji perth",
        "taken:october..": "fiji",
        "taken:july-15..july-14": "eggs fiji month paris perth sydney",
        "taken:easter": "eggs",
        "taken:1985": "month year",
        "taken:1985-01..1985-06": "month",
        "taken:1984-06..1986": "month year",
        "taken:1985-02-01": "",
        "taken:none": "DSC04821 IMG_0042 P1004823 _MG4822",
        "area:48,2,49,3": "paris",
        "area:48.85,2.35,48.85,2.35": "paris",
        "area:-40,150,0,-170": "fiji sydney",
        "area:-40,150,0,190": "fiji sydney",
        "area:-90,-200,90,200": "fiji paris sydney",
        "4821": "DSC04821",
        "04821": "DSC04821",
        "4822 OR 4823 OR 42": "IMG_0042 P1004823 _MG4822",
        "482": "",
    }
    found = {
        query: sorted(Path(hit.photo.path).stem for hit in library.search(query).hits) for query in expected
    }
    assert {query: " ".join(names) for query, names in found.items()} == expected
    assert [hit.why for hit in library.search("taken:1985").hits] == ["taken 1985-02", "taken 1985"]
    library.close()


def test_feasts():
    sundays = [
        "1954-04-18",
        "1981-04-19",
        "2000-04-23",
        "2008-03-23",
        "2024-03-31",
        "2025-04-20",
        "2038-04-25",
    ]
    for sunday in map(date.fromisoformat, sundays):
        assert [(day - sunday).days for day in feast_days("easter", sunday.year)] == [-2, 1]
    assert [feast_days("thanksgiving", year)[0].day for year in (2018, 2019, 2023)] == [22, 28, 23]


@pytest.mark.parametrize(
    ("query", "left"),
    [
        ("dog AND tag:beach", "dog"),
        ("tag:beach AND dog", "dog"),
        ("dog AND tag:beach AND cat", "dog AND cat"),
        ("dog  tag:beach -cat", "dog -cat"),
        ("tag:beach", ""),
        ("(dog OR cat) tag:beach", "dog OR cat"),
        ("(dog) (cat) tag:beach", "(dog) (cat)"),
        ("dog OR tag:beach", None),
        ("dog or tag:beach", None),
        ("dog NOT tag:beach", None),
        ("dog without tag:beach", None),
        ("dog -tag:beach", None),
        ("dog -(cat tag:beach )", None),
        ('"a tag:beach b"', None),
        ("tag:beaches", None),
    ],
)
def test_removing_a_term_leaves_a_whole_query(query, left):
    assert without(query, "tag:beach") == left


def test_a_term_narrows_all_of_a_query():
    queries = ["", "dog", "dog OR cat", "(dog)OR(cat)", "(dog OR cat)", "dog or cat"]
    assert [narrowed(query, "x:y") for query in queries] == [
        "x:y",
        "dog x:y",
        "(dog OR cat) x:y",
        "((dog)OR(cat)) x:y",
        "(dog OR cat) x:y",
        "(dog or cat) x:y",
    ]
