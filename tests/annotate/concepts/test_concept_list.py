import numpy as np
import pytest

from annotate.arrays import unit_rows
from annotate.concepts.concept_list import MAX_LOOKS, read_concept_list
from annotate.errors import SightwordsError
from annotate.features.phrases import phrase_vectors, shipped_phrases
from annotate.siglip.models import DEFAULT_MODEL
from annotate.siglip.towers import TextTower

SHIPPED = read_concept_list()
HEADER = "name,kind,parent,synonyms,looks\n"


def written(tmp_path, text, encoding="utf-8"):
    (tmp_path / "concepts.csv").write_text(text, encoding)
    return read_concept_list(tmp_path / "concepts.csv")


@pytest.mark.parametrize(
    ("phrase", "concept"),
    [
        ("aeroplane", "airplane"),
        ("AEROPLANES", "airplane"),
        ("animal", "dog"),
        ("animals", "duck"),
        ("people", "person"),
        ("Café", "cafe"),
        ("geese", "goose"),
        ("hot-dogs", "hot dog"),
        ("football", "soccer"),
        ("football", "american football"),
    ],
)
def test_a_phrase_covers(phrase, concept):
    assert concept in SHIPPED.covered(phrase)


@pytest.mark.parametrize(
    ("phrase", "concept"), [("dog", "hot dog"), ("duck", "bird"), ("poodle", "dog"), ("glass", "glasses")]
)
def test_a_phrase_does_not_cover(phrase, concept):
    assert concept not in SHIPPED.covered(phrase)


def test_the_shipped_list_has_no_loops_and_guesses_nothing_about_people():
    assert all(
        name not in SHIPPED.ancestors(parent) for name in SHIPPED.names for parent in SHIPPED.ancestors(name)
    )
    for word in ("man", "woman", "boy", "girl", "child", "baby", "bride", "wheelchair", "backdrop"):
        assert SHIPPED.covered(word) == ()


def test_the_shipped_vectors_are_those_of_the_shipped_list():
    assert list(shipped_phrases(DEFAULT_MODEL).rows) == list(SHIPPED.phrases)
    some = SHIPPED.phrases[::300]
    fresh = TextTower().embed(some)
    assert (unit_rows(phrase_vectors(DEFAULT_MODEL, some, embed=None)) * fresh).sum(axis=1).min() > 0.98


def test_only_phrases_that_are_not_shipped_are_embedded():
    asked = []
    vectors = phrase_vectors(
        DEFAULT_MODEL, ["dog", "sundial", "Sundial"], lambda texts: asked.extend(texts) or np.eye(1, 768)
    )
    assert asked == ["sundial"]
    assert vectors[1:, 0].tolist() == [127, 127]


def test_a_list_from_a_spreadsheet_needs_only_names(tmp_path):
    concepts = written(tmp_path, 'Name;Parent;Synonyms\r\nTier;;\r\nMöwe ;tier;"gull; seagull"\r\n', "utf-16")
    assert concepts.covered("TIER") == ("Tier", "Möwe")
    assert concepts.named("mowe") == concepts.named("gulls") == ("Möwe",)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("dog,,,,\nDog,,,,", 'line 3: "Dog" is on line 2 too'),
        ("dog,,pet,,", 'line 2: the parent "pet" has no row'),
        ("dog,beast,,,", 'line 2: the kind "beast"'),
        ("a,,b,,\nb,,a,,", 'line 2: "a" is a kind of itself'),
        ("a,,a,,", 'line 2: "a" is a kind of itself'),
        (",thing,,,", "line 2: this concept has no name"),
        ("a,,,," + ";".join(map(str, range(MAX_LOOKS))), "more than the limit"),
    ],
    ids=["twice", "parent", "kind", "loop", "own parent", "nameless", "too many"],
)
def test_a_faulty_list_is_refused(tmp_path, rows, message):
    with pytest.raises(SightwordsError, match=message):
        written(tmp_path, HEADER + rows)


def test_a_column_that_stands_twice_is_refused(tmp_path):
    with pytest.raises(SightwordsError, match='two columns named "synonyms"'):
        written(tmp_path, "name,synonyms,synonyms\ndog,hound,pooch")


def test_a_list_that_does_not_say_what_is_commonplace_takes_the_shipped_lists_word(tmp_path):
    silent = written(tmp_path, "name\nSky\nsundial")
    assert [concept.commonplace for concept in silent.all] == [2, 0]
    assert written(tmp_path, "name,commonplace\nsky,").all[0].commonplace == 0
