from pathlib import Path

import pytest

from annotate.errors import SightwordsError
from indexer.search.query import And, Not, Or, Phrase, Plain, QueryError, parse

FIRSTS = "ball-0 fence-0 kite-0"


def names(library, query, **options):
    return [Path(hit.photo.path).stem for hit in library.search(query, **options).hits]


def photo_id(library, name):
    return library.search(f"name:{name}").hits[0].photo.id


def test_hits(library):
    for name, tag in [("ball-1", "dog"), ("ball-2", "Hot Dog"), ("kite-1", "airplane"), ("kite-2", "Straße")]:
        library.corrections.set(tag, [photo_id(library, name)], True)
    for name, tag in [("fence-1", "東京タワー"), ("fence-2", "C++"), ("fence-3", "the"), ("fence-4", "X")]:
        library.corrections.set(tag, [photo_id(library, name)], True)
    expected = {
        "holiday": FIRSTS,
        "HOLIDAYS": FIRSTS,
        "hólidáy ball": "ball-0",
        "holiday AND ball": "ball-0",
        "holiday and ball": "",
        "holiday -ball": "fence-0 kite-0",
        "holiday NOT (ball OR kite)": "fence-0",
        "-ball holiday": "fence-0 kite-0",
        "york": FIRSTS,
        '"new york"': FIRSTS,
        "“new york”": FIRSTS,
        '"york new"': "",
        '"holiday new"': "",
        "holi*": FIRSTS,
        'tag:"new york"': FIRSTS,
        "tag:york": "",
        "tag:ball": "",
        "camera:pinhole folder:kites": "kite-0",
        'folder:"photos/kites" taken:2016': "kite-1",
        "name:ball-3.jpg": "ball-3",
        "ball taken:2018-06..2030": "ball-3 ball-4",
        "ball taken:..2015": "ball-0",
        "taken:2019-06-11": "fence-4",
        "taken:2001": "",
        "-taken:1900..": "ball-5 fence-5 kite-5",
        "dog": "ball-1",
        "hot dogs": "ball-2",
        "dog's ball": "ball-1",
        "animal": "ball-1",
        "tag:aeroplanes": "kite-1",
        "strasse": "kite-2",
        "東京": "fence-1",
        "c++": "fence-2",
        "c": "",
        "the OR x": "fence-3 fence-4",
    }
    assert {query: " ".join(sorted(names(library, query))) for query in expected} == expected


def test_order_and_paging(library):
    newest = names(library, "")
    assert newest[:4] == ["kite-4", "fence-4", "ball-4", "kite-3"]
    assert newest[-3:] == ["kite-5", "fence-5", "ball-5"]
    assert names(library, "", sort="oldest") == newest[-4::-1] + newest[:-4:-1]  # undated ones stay last
    assert [
        name for offset in range(0, 18, 5) for name in names(library, "", limit=5, offset=offset)
    ] == newest
    assert library.search("", limit=0).total == 18
    with pytest.raises(SightwordsError, match="1,000"):
        library.search("", limit=1001)


def test_a_tag_ranks_above_a_file_name_and_each_says_why(library):
    library.corrections.set("ball", [photo_id(library, "kite-5")], True)
    first, second = library.search("ball").hits[:2]
    assert (Path(first.photo.path).stem, first.why) == ("kite-5", "tagged ball")
    assert second.why == "in its file name, in its folder"


def test_each_facet_counts_what_its_query_finds(library):
    library.corrections.set("dog", [1, 2], True)
    library.corrections.set("animal", [3], True)
    facets = library.search("-ball", facets=True).facets
    assert {facet.value for facet in facets["folder"]} == {"photos/fences", "photos/kites"}
    assert [facet.value for facet in facets["year"]] == ["2019", "2018", "2017", "2016", "2015", "Undated"]
    for facet in (facet for each in facets.values() for facet in each):
        assert library.search(f"-ball {facet.query}").total == facet.count


def test_completion_and_respelling(library):
    def completed(text):
        return [(each.query, each.count) for each in library.searcher.complete(text)]

    assert completed("ball -holi") == [("ball -tag:holiday", 3)]
    assert completed("new yo") == [('tag:"New York"', 3)]
    assert completed("camera:") == [('camera:="Pinhole One"', 3)]
    assert completed("fol") == [("folder:", None)]
    assert library.search("ball holliday").suggestion == "ball holiday"
    assert library.search("ball kite").suggestion is None


def test_runs_of_plain_words_are_one_leaf():
    assert parse("a child on a swing -red cow OR tag:dog") == Or(
        (And((Plain("a child on a swing"), Not(Plain("red")), Plain("cow"))), Phrase(("dog",), "tag"))
    )
    assert parse("at 12:30 , a t-shirt - or not") == Plain("at 12:30 , a t-shirt - or not")


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("(dog", "not closed"),
        ("dog)", "no opening"),
        ('"dog', "quotation mark"),
        ("dog OR", "should follow"),
        ("OR dog", "missing before OR"),
        ("tag:", "needs a value"),
        ("taken:soon", "not a date"),
        ("taken:june-31", "not a date"),
        ("taken:2019..june", "not a date"),
        ("area:1,2,3", "south, west"),
        ("area:50,2,40,3", "south, west"),
        ("area:nan,nan,1,inf", "south, west"),
        ("taken:2019-13", "not a date"),
        ("taken:2020..2019", "ends before"),
        ("d*g", "only end a word"),
        ("?!", "letter or a digit"),
        ("(" * 30 + "dog" + ")" * 30, "nested"),
        ("dog OR " * 70 + "cat", "parts at most"),
        ("a" * 2001, "characters at most"),
    ],
)
def test_a_malformed_query_gets_a_hint(query, hint):
    with pytest.raises(QueryError, match=hint):
        parse(query)


def test_a_word_used_twice_gives_the_true_reason_each_time(library):
    hits = library.search("(holiday name:ball) OR (holiday name:kite)").hits
    assert [hit.why for hit in hits] == ["tagged holiday, in its file name"] * 2


@pytest.mark.parametrize(
    ("query", "gist"),
    [("holiday", None), ("tag:holiday taken:2015", "tagged holiday"), ("taken:2015 folder:kites", "")],
)
def test_the_gist_of_a_reason_leaves_out_the_filters(library, query, gist):
    assert {hit.gist for hit in library.search(query).hits} == {gist}
