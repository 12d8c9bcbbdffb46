"""Queries over transcripts that are given, so that each of the reader's faults is there on purpose."""

from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.tag import Tag
from annotate.text.transcript import Transcript
from indexer.analysers.text import KEY
from indexer.catalog.stored_tags import encode_tags
from indexer.metadata import Metadata
from indexer.search.tree import QueryError
from indexer.search.writing import matching
from tests.indexer.search.described import described_library

TEXTS = {
    "a": ["Corner Bakery", "Cake 190.50", "Tea 9.00", "Total 190.50", "25/12/2018 8:13", "Ref X7K9PQ"],
    "b": ["Café Müller", "Summe 1.190,50 €", "03 MAR 2018", "Geöffnet ab 9:00", "Karte 5128 4851 2118"],
    "c": ["GRANDHOTEL", "WELCOME TOTHE LAKE", "Room RM190,50", "2019-07-04"],
    "d": ["Grand Hotel", "please mind", "the gap"],
    "e": ["Restaurent Hoted", "Ref X7K9P0", "spare parts", "190 seats and 50 tables"],
    "f": ["北京欢迎你", "2020年5月7日", "Sam sung"],
    "g": ["DOG", "house", "in the"],
    "h": ["京北", "<b>restaurant</b>", "Samsung", "x" * 70 + " needle " + "y" * 70],
}
KEYWORDS = {"a": ("receipt",), "i": ("dog",), "g": ("beach",)}


def box(row):
    return 0.1, row / 100, 0.5, 0.01


def transcribed(home, texts):
    names = sorted({*texts, *KEYWORDS})
    library = described_library(
        home, {f"{name}.jpg": Metadata(keywords=KEYWORDS.get(name, ())) for name in names}
    )
    library.store.choose({"text": KEY}, [])
    library.store.activate({"text": KEY})
    for photo_id, name in enumerate(names, 1):
        lines = tuple((text, box(row)) for row, text in enumerate(texts.get(name, ())))
        library.store.put(photo_id, {KEY: Transcript(lines).to_bytes()})
        if name == "d":  # so that there are terms in a file and in memory
            library.keywords.sync()
    return library


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with closing(transcribed(tmp_path_factory.mktemp("text"), TEXTS)) as library:
        yield library


def found(library, query):
    return "".join(hit.photo.path[-5] for hit in library.search(query).hits)


@pytest.mark.parametrize(
    ("query", "in_order"),
    [
        ("text:bakery", "a"),
        ("BAKERIES", "a"),
        ("text:receipt", ""),
        ("text:bak*", "a"),
        ("bak*", "a"),
        ('text:"corner bak"*', "a"),
        ('text:"bakery corner"', ""),
        ("bakery corner", "a"),
        ('"mind the gap"', "d"),
        ("text:cafe text:muller", "b"),
        ("geöffnet", "b"),
        ("text:ref -text:total", "e"),
        # Amounts
        ("190.50", "acb"),
        ("190,50", "acb"),
        ("text:$190.50", "acb"),
        ("text:1190.50", "b"),
        ("1,190.50", "b"),
        ("text:90.50", ""),
        ("9.00", "ab"),
        ('"total 190.50"', "a"),
        ("receipt 190.50", "a"),
        # Dates and codes
        ("text:25.12.2018", "a"),
        ("25/12/2018", "a"),
        ("3 March 2018", "b"),
        ("text:2018-12-25", "a"),
        ("text:25/12/18", "a"),
        ("text:3/3/2018", "b"),
        ("text:04/07/2019", "c"),
        ("text:2020-05-07", "f"),
        ("text:24/12/2018", ""),
        ("x7k9pq", "ae"),
        ("text:X7K-9PQ", "ae"),
        ("text:512848512118", "b"),
        ("text:5129", ""),
        # Chinese
        ("北京", "f"),
        ("text:欢迎", "f"),
        # The reader's faults come after what it got right.
        ("text:hotel", "dce"),
        ('text:"grand hotel"', "dc"),
        ('text:"welcome to the lake"', "c"),
        ("text:samsung", "hf"),
        ("text:restaurant", "he"),
        ('text:"restaurant hotel"', "e"),
        ("text:restoorant", ""),
        ("text:party", "e"),
        ("party", ""),
        ("hotel", "dce"),
        ("horse", ""),
        ("text:gas", ""),
        # A word that is only read comes after the thing, and little words complete no sentence.
        ("dog", "ig"),
        ("text:dog", "g"),
        ("house beach", "g"),
        ("in the beach", ""),
        ("50 receipts", ""),
    ],
)
def test_queries(library, query, in_order):
    assert found(library, query) == in_order


@pytest.mark.parametrize(
    ("query", "why", "outlined"),
    [
        ("190,50", "reads “Total 190.50”", box(3)),
        ("receipt 9.00", "tagged receipt, reads “Tea 9.00”", box(2)),
        ('text:"mind the gap"', "reads “please mind the gap”", (0.1, 0.01, 0.5, 0.02)),
        ("text:grandhote", "reads “GRANDHOTEL”", box(0)),
        ("text:needle", f"reads “…{'x' * 14} needle {'y' * 38}…”", box(3)),
    ],
)
def test_a_hit_quotes_and_outlines_its_line(library, query, why, outlined):
    hit = library.search(query).hits[0]
    assert hit.why == why
    assert hit.box == pytest.approx(outlined)


def test_a_word_in_large_letters_comes_after_the_thing_though_the_model_tagged_it(tmp_path):
    with closing(transcribed(tmp_path, {})) as library:
        for photo_id, score, thickness in ((1, 0.95, 0.2), (2, 0.6, 0.01), (3, 0.9, 0.2)):
            library.store.put(photo_id, {KEY: Transcript((("DOG", (0, 0, 0.5, thickness)),)).to_bytes()})
            with library.catalog.write() as db:
                db.execute(
                    "INSERT OR IGNORE INTO models VALUES (1, 'm', 'installed', '', ?, '[]', 1, 0)", [KEY]
                )
                db.execute(
                    "INSERT INTO tags VALUES (?, 1, ?)", [photo_id, encode_tags([Tag("dog", score, "text")])]
                )
        assert found(library, "dog") == "iga"  # i has the keyword, and g's letters are small


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.text("190.5,/ -*(北京²٣éßtoal\\+#", min_size=1, max_size=14),
    st.sampled_from(["{}", 'text:"{}"', "text:{}"]),
)
def test_any_text_is_answered_or_refused_and_every_hit_says_why(library, typed, form):
    with suppress(QueryError):
        hits = library.search(query := form.format(typed)).hits
        assert all("reads “" in hit.why for hit in hits) or not query.startswith('text:"')


def test_a_prefix_of_too_many_words_is_refused_only_where_nothing_else_can_answer(library, monkeypatch):
    monkeypatch.setattr(matching, "MAX_EXPANSION", 2)
    with pytest.raises(QueryError, match="Type more"):
        library.search("text:r*")
    assert found(library, "r*") == "a"


def test_a_hidden_photos_words_reach_nobody(tmp_path):
    with closing(transcribed(tmp_path, {"a": ["Confidential diagnosis"]})) as library:
        library.keywords.sync()
        assert found(library, "text:diagnosis") == "a"
        library.corrections.hide_photos([1], True)
        for query in ("diagnosis", "text:diagnosos", "text:diagn*", "diagnosos"):
            results = library.search(query, facets=True)
            assert (results.total, results.suggestion) == (0, None)
        for typed in ("diagn", "text:", "text:diagn"):
            assert "diagnosis" not in repr(library.searcher.complete(typed)).lower()
