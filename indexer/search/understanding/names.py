"""Reads the library's places and people."""

from collections.abc import Sequence

from annotate.wording import name_key
from indexer.search.query import field_query, quoted
from indexer.search.understanding import english
from indexer.search.understanding.lexicon import Lexicon, Name
from indexer.search.understanding.sentence import Doubt, Sentence, WordReading
from indexer.search.understanding.wording import LINKS, ONESELF, RELATIVES

LONGEST_NAME = 6
"""Words."""
ANOTHER_PLACE = r"new \S+|(?:north|south|central|latin) (?:america|korea)"
"""New Mexico is not in Mexico, nor South America in America."""


def read_names(sentence: Sentence, at: int, lexicon: Lexicon) -> list[WordReading]:
    """The longest name that starts at this word, as a place, a person, or both."""
    words = sentence.words[at : at + LONGEST_NAME]
    count = next((number for number, word in enumerate(words) if not word.key), len(words))
    for end in range(at + count, at, -1):
        key = name_key(" ".join(word.key for word in sentence.words[at:end]))
        names = lexicon.names(key)
        if not names and key.endswith("s") and _has_lost_its_apostrophe(key.rpartition(" ")[2]):
            key = key[:-1]
            names = [name for name in lexicon.names(key) if name.field == "person"]
        if (len(key) < 2 and key.isascii()) or key.isdigit() or (key in LINKS and key not in ONESELF):
            continue
        places, people = ([name for name in names if name.field == field] for field in ("place", "person"))
        if sentence.is_foreign or (end == at + 1 and words[0].is_put_right):
            places = [name for name in places if name.part != "first" or " " in key]
        if at and sentence.match(ANOTHER_PLACE, at - 1):
            places = []
        readings = [
            _place(places, key, at, end) if places else None,
            _person(people, key, at, end) if people else None,
        ]
        if any(readings):
            return [reading for reading in readings if reading]
    return []


def _has_lost_its_apostrophe(word: str) -> bool:
    """As "annas" and "toms" have, but not "roses" or "Andreas"."""
    return not (english.is_ordinary(word[:-1]) or english.is_only_a_name(word))


def _doubt(key: str) -> Doubt | None:
    """The single letters of U.S.A. are no words."""
    return "name" if all(len(word) > 1 and english.is_ordinary(word) for word in key.split()) else None


def _place(names: Sequence[Name], key: str, at: int, end: int) -> WordReading | None:
    """York is not New York, but where no place has the whole name, Frankfurt is Frankfurt am Main."""
    whole = [name.value for name in names if name.part == "whole"]
    is_a_continent = any(name.part == "continent" for name in names)
    values = whole or [name.value for name in names if is_a_continent or not english.is_ordinary(key)]
    if not values:
        return None
    queries = tuple(dict.fromkeys(field_query("place", value) for value in values))
    label = min(values, key=len) if whole or (len(queries) == 1 and not is_a_continent) else key.title()
    return WordReading(at, end, "place", queries, label, _doubt(key))


def _person(names: Sequence[Name], key: str, at: int, end: int) -> WordReading:
    """A first name means everyone who has it, and not those whose surname it is."""
    called = [name for name in names if name.part != "last"]
    values = list(dict.fromkeys(name.value for name in called or names))
    doubt = None if key in RELATIVES or key in ONESELF else _doubt(key)
    is_all_that_have_it = len(values) > 1 and len(called) in (0, len(names)) and " " not in key
    queries = (
        [f"person:{quoted(key)}"] if is_all_that_have_it else [field_query("person", each) for each in values]
    )
    label = values[0] if len(values) == 1 else key.title()
    return WordReading(at, end, "person", tuple(queries), label, doubt if called or not doubt else "surname")
