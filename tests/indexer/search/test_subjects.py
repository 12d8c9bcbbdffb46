import pytest

from annotate.concepts.compounds import is_known_compound
from annotate.concepts.concept_list import read_concept_list
from indexer.search.subjects import subject_of

CONCEPTS = read_concept_list()
TRANSLATIONS = {"hund": ["dog"], "hund am strand": ["dog", "beach"]}


@pytest.mark.parametrize(
    ("text", "things", "whole"),
    [
        ("Dogs", ["dogs"], None),
        ("the hot dog", ["hot dog"], None),
        ("red car", [], "red car"),
        ("orange cat", ["orange", "cat"], "orange cat"),
        ("black and white dog", [], "black and white dog"),
        ("dog and cat", ["dog", "cat"], None),
        ("a dog on the beach.", ["dog", "beach"], None),
        ("apple, orange & banana", ["apple", "orange", "banana"], None),
        ("red car and dog", ["red car", "dog"], None),
        ("hot dog wine glass", ["hot dog", "wine glass"], None),
        ("giraffe beach", ["giraffe", "beach"], None),
        ("tiger beetle", ["tiger", "beetle"], "tiger beetle"),
        ("pool tables and a dog", ["pool tables", "dog"], None),
        ("narwhal and boat", ["narwhal", "boat"], "narwhal and boat"),
        ("dog outdoors", [], "dog outdoors"),
        ("a woman in red", [], "a woman in red"),
        ("A man riding a horse on the beach", [], "a man riding a horse on the beach"),
        ("A person on a surfboard in the water", [], "a person on a surfboard in the water"),
        ("Hund", ["dog"], None),
        ("Hund am Strand", ["dog", "beach"], None),
        ("и\u0306ога", [], "йога"),
        ("🐶", ["dog"], None),
        ("🐕🍕", ["dog", "pizza"], None),
        ("cat 🚲", ["cat", "bicycle"], None),
        ("🏄🏽\u200d♀️", ["surfer"], None),
        ("20490", [], None),
    ],
)
def test_what_plain_words_ask_for(text, things, whole):
    def is_thing(phrase):
        return bool(CONCEPTS.named(phrase)) or CONCEPTS.knows(phrase) or is_known_compound(phrase)

    sought = subject_of(
        text,
        is_thing,
        lambda things: things == ["tiger", "beetle"],
        lambda phrase: TRANSLATIONS.get(phrase, ()),
    )
    assert (list(sought.things), sought.whole) == (things, whole)
