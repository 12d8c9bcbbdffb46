"""Plain questions against their fielded forms, on a library that has metadata and tags but no pictures.

The tables are model-written. A question with no fielded form must stay words.
"""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

import pytest

from indexer.metadata import Metadata, Person
from indexer.search.editing import narrowed
from indexer.search.query import parse
from indexer.search.tree import QueryError
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.question import understand
from tests.indexer.search.described import described_library

TODAY = date(2024, 3, 15)
PLACES = [
    (None, "Paris", "Île-de-France", "France", 48.9),
    (None, "Nice", "Provence-Alpes-Côte d'Azur", "France", 43.7),
    ("Trastevere", "Rome", "Lazio", "Italy", 41.9),
    (None, "Rome", "Lazio", "Italy", 41.9),
    (None, "Florence", "Tuscany", "Italy", 43.8),
    ("Glacier Point", None, "California", "United States", 37.7),
    (None, "Orange", "California", "United States", 33.8),
    (None, "San Francisco", "California", "United States", 37.8),
    ("Central Park", "New York City", "New York", "United States", 40.8),
    (None, "York", "England", "United Kingdom", 54.0),
    (None, "Reading", "England", "United Kingdom", 51.5),
    (None, "Bath", "England", "United Kingdom", 51.4),
    (None, "Frankfurt am Main", "Hesse", "Germany", 50.1),
    (None, "Split", None, "Croatia", 43.5),
    (None, "Istanbul", None, "Turkey", 41.0),
    (None, "Beijing", None, "China", 39.9),
    (None, "Kyoto", None, "Japan", 35.0),
    (None, "São Paulo", None, "Brazil", -23.5),
    (None, "Sydney", "New South Wales", "Australia", -33.9),
    (None, None, None, None, None),
]
PEOPLE = ["Anna Berg", "Anna Novak", "Tom Baker", "Rose", "Zoë", "Bill", "May Chen", "Mark", "Grandma"]
THINGS = [
    "dog",
    "cat",
    "beach",
    "cake",
    "car",
    "garden",
    "smiling",
    "birthday",
    "person",
    "snow",
    "temple",
    "rose",
]
DAYS = """
    1985-06-01 1992-02-02 1999-12-31 2016-05-05 2017-07-14 2018-06-20 2018-08-10 2019-05-06 2019-06-05
    2019-04-21 2020-12-24 2020-12-25 2021-03-04 2021-04-03 2021-12-31 2022-02-14 2022-10-31 2023-07-04
    2023-12-25 2024-01-01 2024-02-20 2024-03-09 2024-03-14 2024-03-15
"""


def made_up_photos():
    rng = random.Random(0)
    for number in range(2500):
        *chain, latitude = rng.choice(PLACES)
        day = rng.choice(DAYS.split()) if number % 3 else date(2015, 1, 1) + timedelta(rng.randrange(3360))
        yield (
            f"shot-{number}x.jpg",
            Metadata(
                taken=f"{day}T12:00:00" if number % 50 else None,
                latitude=latitude,
                longitude=latitude and 0.5,
                **dict(zip(("district", "town", "region", "country"), chain, strict=True)),
                people=tuple(map(Person, rng.sample(PEOPLE, rng.randrange(4)))),
                keywords=tuple(rng.sample(THINGS, rng.randrange(1, 5))),
                rating=rng.choice([None, None, 1, 2, 3, 4, 5]),
                screenshot=number % 9 == 0,
            ),
        )
    long_ago = "2001-01-01T00:00:00"
    yield "2019/scan.jpg", Metadata(long_ago)
    yield "IMG_2019.jpg", Metadata(long_ago)
    yield "keyword.jpg", Metadata(long_ago, keywords=("2019",))


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    library = described_library(tmp_path_factory.mktemp("questions"), dict(made_up_photos()))
    yield library
    library.close()


def question(library, text):
    return understand(text, Lexicon(library.keywords.current(), library.concept_list), TODAY)


def hits(library, tree):
    generation = library.keywords.current()
    return set(library.searcher._evaluator(generation).scores(tree, generation.visible).nonzero()[0].tolist())


def rows(name):
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return [(row["question"], row["fielded"]) for row in csv.DictReader(file)]


@pytest.mark.parametrize("table", ["questions.csv", "untidy_questions.csv"])
def test_questions_give_what_their_fielded_forms_give(made_up, table):
    wrong, with_hits = [], 0
    for text, fielded in rows(table):
        read = question(made_up, text)
        expected = hits(made_up, parse(fielded or text))
        with_hits += bool(fielded and expected)
        if hits(made_up, read.tree) != expected or (not fielded and read.tree != parse(text)):
            wrong.append(f"{text}  ->  {read.fielded}  ->  {fielded}")
    assert wrong == []
    assert with_hits > 0.9 * sum(bool(fielded) for _, fielded in rows(table))


def test_a_readings_query_says_what_it_did_and_its_literal_takes_it_back(made_up):
    for text, _ in [*rows("questions.csv"), *rows("untidy_questions.csv")]:
        read = question(made_up, text)
        for each in read.understood:
            assert each.text in text
            assert " or " in text or hits(made_up, read.tree) <= hits(
                made_up, question(made_up, each.query).tree
            )
            assert each.text not in [other.text for other in question(made_up, each.literal).understood], text


def test_questions_mix_with_the_query_language(made_up):
    expected = {
        "tag:dog or tag:cat": "tag:dog OR tag:cat",
        "photos of person:anna not in place:=Paris": "person:anna -place:=Paris",
        "dog -paris": "dog -place:=Paris",
        "NOT anna in paris": "-(person:anna place:=Paris)",
        "NOT NOT paris": "place:=Paris",
        "(dog OR cat) in 2018": "(dog OR cat) taken:2018",
        "beach without (dog OR cat)": "beach -dog -cat",
        "anna 2018 OR tom 2021": "person:anna taken:2018 OR person:tom taken:2021",
        "paris or rome tag:dog": "(place:=Paris OR place:=Rome) tag:dog",
        "Italy2018": "place:italy taken:2018",
        '"2018"': '"2018"',
        'words:"york 2018"': "york 2018",
        "words:york in 2018": "york taken:2018",
    }
    for text, fielded in expected.items():
        assert hits(made_up, question(made_up, text).tree) == hits(made_up, parse(fielded)), text


def test_each_facet_of_a_question_finds_what_it_counts(made_up):
    for text in "2019", "summer", "rose", "dog photos", "dog in paris or cat in rome", "beach no dogs":
        for values in made_up.search(text, limit=0, facets=True).facets.values():
            for facet in values[-2:]:
                assert made_up.search(narrowed(text, facet.query), limit=0).total == facet.count, text


@pytest.mark.parametrize(
    ("text", "fielded"),
    [
        ("june or early july", "(taken:june OR taken:july-1..july-12)"),
        ("christmas or last easter", "(taken:december-24..december-26 OR taken:2023-04-07..2023-04-10)"),
        ("late 90s", "taken:1996..1999"),
        ("late 2019-21", "taken:2020..2021"),
        ("mid 2019", "taken:2019-05..2019-08"),
        ("mid q1 2019", "taken:2019-02"),
        ("late second half of 2019", "taken:2019-11..2019-12"),
        ("june 85", "taken:1985-06"),
    ],
)
def test_qualified_dates(made_up, text, fielded):
    assert question(made_up, text).fielded == fielded


def test_a_day_that_does_not_exist_is_not_taken_for_a_year(made_up):
    assert "193" not in question(made_up, "june 31 2019").fielded + question(made_up, "feb 30").fielded


TABLE_WORDS = [
    *(word for text, _ in rows("untidy_questions.csv") + rows("questions.csv") for word in text.split()),
    *[*"()-,;'*+&.★", "OR", "NOT", "AND", "or", "no", "to", "tag:dog", '"a b"', "words:or", "29 feb", "0"]
    * 8,
]
DATE_WORDS = """
    june may feb or and to last this past early late mid before since between 2019 '19 31 5th christmas easter
    summer fall of the 90s 2019-21 years ago few today weekend q1 not onwards around
""".split()  # noqa: SIM905


@pytest.mark.parametrize("pool", [TABLE_WORDS, DATE_WORDS], ids=["any", "dates"])
def test_any_words_give_a_query_or_the_hint_that_they_had_anyway(made_up, pool):
    rng, readings = random.Random(0), 0
    for _ in range(1500):
        text = "".join(word + rng.choice("   ,-") for word in rng.choices(pool, k=rng.randrange(1, 7)))
        try:
            parse(text)
        except QueryError:
            continue
        for each in question(made_up, text).understood:
            parse(each.query)
            parse(each.literal)
            readings += 1
    assert readings > 500


def names(library, query):
    return " ".join(sorted(Path(hit.photo.path).stem for hit in library.search(query).hits))


def test_what_people_wrote_is_still_found(tmp_path):
    anna, summer = (Person("Anna Berg"),), "2015-07-01T00:00:00"
    photos = {
        "gps.jpg": Metadata("2019-07-01T00:00:00", town="Paris", people=anna, keywords=("dog",)),
        "Paris trip/folder.jpg": Metadata(summer, keywords=("dog",)),
        "keyword.jpg": Metadata(summer, keywords=("Anna", "dog", "Regatta 2019")),
        "by.jpg": Metadata(summer, creator="Anna Berg", keywords=("dog",)),
        "Christmas 2020/early.jpg": Metadata("2020-12-20T00:00:00"),
        "IMG_2019.jpg": Metadata(summer, keywords=("dog",)),
        "title.jpg": Metadata(summer, title="Dogs not cats"),
    }
    library = described_library(tmp_path, photos)
    expected = {
        "dog in paris": "folder gps",
        "anna": "by gps keyword",
        "anna dog": "gps keyword",
        "2019": "IMG_2019 gps keyword",
        "dog 2019": "gps keyword",
        "dog in 2019": "gps",
        "IMG_2019": "IMG_2019",
        "regatta 2019": "keyword",
        "photos from christmas 2020": "early",
        "dogs not cats": "IMG_2019 by folder gps keyword title",
    }
    assert {query: names(library, query) for query in expected} == expected
    library.close()


def test_a_person_whose_name_has_no_word_spoils_no_question(tmp_path):
    library = described_library(tmp_path, {"a.jpg": Metadata(people=(Person("_"), Person("Anna")))})
    assert names(library, "photos of anna") == "a"
    library.close()


def test_hints(library):
    library.corrections.set("dog", [1], True)
    expected = {
        "year:2008": "taken:2008",
        "ball date:yesterday": "ball yesterday",
        "before:2017": "before 2017",
        "camra:pinhole": "camera:pinhole",
        "pinnhole": "pinhole",
        "camera:pinnhole": "camera:pinhole",
        "dgo": "dog",
        "dgo in 2015": "dog in 2015",
        "dig": None,
        "12:30": None,
        '"year:2008"': None,
    }
    assert {query: library.search(query).suggestion for query in expected} == expected
    assert "No photo is known to be from Tokyo" in library.search("ball in tokyo").message


def test_a_hidden_photos_names_leave_no_trace(tmp_path):
    plain = {"open.jpg": Metadata(town="Paris", people=(Person("Anna Berg"),), keywords=("dog",))}
    secret = Metadata(
        "2019-01-01T00:00:00",
        camera="Hasselblad",
        town="Reykjavik",
        country="Iceland",
        people=(Person("Anna Novak"), Person("Quentin")),
        keywords=("Paris affair",),
        rating=5,
    )
    (tmp_path / "hiding").mkdir()
    (tmp_path / "never").mkdir()
    hiding = described_library(tmp_path / "hiding", plain | {"Paris/secret.jpg": secret})
    never = described_library(tmp_path / "never", plain)
    queries = [
        "reykjavik",
        "dog in iceland",
        "reykjavk",
        "reyk",
        "quentin",
        "quentn",
        "anna",
        "novak",
        "paris",
        "hasselbad",
        "in winter",
        "best photos",
    ]

    def answers(library):
        for query in queries:
            results, searcher = library.search(query), library.searcher
            yield (
                results.understood,
                results.suggestion,
                results.message,
                searcher.complete(query),
                searcher.finish(query),
            )

    assert all(shown != absent for shown, absent in zip(answers(hiding), answers(never), strict=True))
    hiding.corrections.hide_photos([2])
    assert list(answers(hiding)) == list(answers(never))
    hiding.close()
    never.close()
