"""What a library calls things: its places, people, tags and folders. Only photos that are shown count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

import numpy as np

from annotate.concepts.concept_list import ConceptList
from annotate.wording import name_key
from indexer.files.places.names import other_names
from indexer.indexes.documents import MISSING
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.search.documents import SCHEMA
from indexer.search.facets import facet_table
from indexer.search.query import field_query, parse, quoted
from indexer.search.tree import Exactly
from indexer.search.understanding import english
from indexer.search.understanding.continents import CONTINENTS, continents_by_country
from indexer.search.understanding.wording import PLACE_PREFIXES, TITLES

if TYPE_CHECKING:
    from indexer.indexes.whoosh_segment import WhooshSegment

_OF_A_PEOPLE = ("ish", "ian", "can", "ese", "french", "dutch", "swiss", "greek", "czech", "roman")
CACHED_NAMES = 16_384
MOST_TAGS = 12
"""Of the keywords that hold a name, so many are searched beside it."""


@dataclass(frozen=True)
class Name:
    """A value of the `place` or `person` facet, and how some words stand for it."""

    field: Literal["place", "person"]
    value: str
    part: Literal["whole", "first", "last", "continent"] = "whole"


class _SegmentNames:
    """A segment never changes, so its names outlast the corrections that each make a new generation."""

    def __init__(self, places: Sequence[str], people: Sequence[str]) -> None:
        self.names: dict[str, list[Name]] = defaultdict(list)
        for key, name in chain(*map(_names_of_place, places), *map(_names_of_person, people)):
            self.names[key].append(name)

    @cached_property
    def words(self) -> set[str]:
        return {word for key in self.names for word in key.split()}


@lru_cache(CACHED_NAMES)
def _names_of_place(value: str) -> list[tuple[str, Name]]:
    keys = list(dict.fromkeys(map(name_key, (value, *other_names(value)))))
    parts = {part for key in keys for part in (_short_place(key), key.replace(" ", ""))} - set(keys)
    return [
        *((key, Name("place", value)) for key in keys),
        *((part, Name("place", value, "first")) for part in parts),
        *(
            (name_key(each), Name("place", value, "continent"))
            for each in continents_by_country().get(value, ())
        ),
    ]


@lru_cache(CACHED_NAMES)
def _names_of_person(value: str) -> list[tuple[str, Name]]:
    if not (parts := name_key(value).split()):
        return []  # a file may call somebody "_"
    given = next((part for part in parts if part not in TITLES), parts[0])
    shorter = {given, f"{given} {parts[-1]}", " ".join(parts[:2])} if len(parts) > 1 else set()
    return [
        (" ".join(parts), Name("person", value)),
        *((key, Name("person", value, "first")) for key in shorter),
        *[(parts[-1], Name("person", value, "last"))] * (parts[-1] != given),
    ]


def _short_place(key: str) -> str:
    """People say Frankfurt for Frankfurt am Main, but not Saint for Saint Malo, or British for Columbia."""
    first = key.partition(" ")[0]
    return key if first in PLACE_PREFIXES or len(first) < 4 or first.endswith(_OF_A_PEOPLE) else first


_names: WeakKeyDictionary["WhooshSegment", _SegmentNames] = WeakKeyDictionary()
_tags: WeakKeyDictionary["WhooshSegment", list[tuple[str, str]]] = WeakKeyDictionary()


def _names_of(segment: "WhooshSegment") -> _SegmentNames:
    if segment not in _names:
        _names[segment] = _SegmentNames(_values(segment, "place"), _values(segment, "person"))
    return _names[segment]


def _tags_of(segment: "WhooshSegment") -> list[tuple[str, str]]:
    """Each tag's words between spaces, and the tag."""
    if segment not in _tags:
        _tags[segment] = [(f" {name_key(tag)} ", tag) for tag in _values(segment, "tag")]
    return _tags[segment]


def _values(segment: "WhooshSegment", facet: str) -> list[str]:
    return [term.partition(":")[2] for term in segment.terms("facet", f"{facet}:")]


class Lexicon:
    def __init__(self, generation: KeywordGeneration, concept_list: ConceptList) -> None:
        self._generation, self.concept_list = generation, concept_list

    @cached_property
    def _segments(self) -> list[_SegmentNames]:
        return [_names_of(segment) for segment, _ in self._generation.segments]

    def names(self, key: str) -> list[Name]:
        """A segment still lists the names of photos that were hidden since, so each is checked."""
        if not self._may_be_a_name(key):
            return []
        listed = dict.fromkeys(name for each in self._segments for name in each.names.get(key, ()))
        return [name for name in listed if self._generation.has("facet", f"{name.field}:{name.value}")]

    def _may_be_a_name(self, key: str) -> bool:
        """Spares a command that looks for "dog beach" the listing of every name."""
        has, words = self._generation.has, key.split()
        if all(has("place", word) or has("person", word) for word in words):
            return bool(words)
        is_abbreviated = all(len(word) <= 2 for word in words)  # the index leaves out US and LA
        return is_abbreviated or key in CONTINENTS or (len(words) == 1 and not english.is_ordinary(key))

    def words_of_names(self, among: set[str]) -> set[str]:
        listed = {word for each in self._segments for word in among & each.words}
        has = self._generation.has
        return {word for word in listed if has("place", word) or has("person", word)}

    def is_indexed(self, word: str) -> bool:
        return any(self._generation.has(field, word) for field in ("tag", "hint", *SCHEMA.word_fields))

    def is_unknown(self, word: str) -> bool:
        """Whether a folded word is neither English nor the library's."""
        return self.may_be_mistyped(word) and not english.is_listed(word)

    def may_be_mistyped(self, word: str) -> bool:
        """It is unknown, or so rare that "hors" is more likely a horse."""
        if (
            not (word.isascii() and word.isalpha())
            or english.is_ordinary(word)
            or english.is_only_a_name(word)
        ):
            return False
        return not (self.concept_list.named(word) or self.is_indexed(word))

    def kinds_of_concept(self, phrase: str) -> set[str]:
        return {self.concept_list.by_name[name].kind for name in self.concept_list.named(phrase)}

    def greatest(self, column: str) -> int:
        return int(self._generation.column(column).max(initial=MISSING))

    @property
    def has_dates(self) -> bool:
        return self.greatest("taken") != MISSING

    @property
    def has_text(self) -> bool:
        return bool(self._generation.field_terms("text"))

    def has_phrase(self, words: Sequence[str]) -> bool:
        """Whether some photo has these very words side by side, other than as its place or people."""
        return self._generation.has("tag", " ".join(words)) or any(
            self._holders(field, words) for field in ("keyword", "caption", "name", "folder", "text")
        )

    def written(self, words: Sequence[str], fields: Sequence[str], most: float = 1) -> Iterator[str]:
        """Queries for the photos that have these words in these fields, unless over `most` of all have."""
        key, generation = " ".join(words), self._generation
        for field in fields:
            if field == "tag" and generation.has("tag", key):
                yield f"tag:{quoted(key)}"
            elif field == "keyword" and all(generation.has("keyword", word) for word in words):
                holding = {
                    tag
                    for each, _ in generation.segments
                    for text, tag in _tags_of(each)
                    if f" {key} " in text
                }
                shown = [tag for tag in sorted(holding) if generation.has("facet", f"tag:{tag}")]
                yield from (field_query("tag", tag) for tag in shown[:MOST_TAGS] if name_key(tag) != key)
            elif field not in ("tag", "keyword") and 0 < self._holders(field, words) <= most * self._shown:
                yield f"{field}:{quoted(key)}"

    def share_a_photo(self, *places: str) -> bool:
        """Of two queries such as `place:=Paris`."""
        table = facet_table(self._generation)
        terms = [
            table.terms(leaf.field, leaf.value) for leaf in map(parse, places) if isinstance(leaf, Exactly)
        ]
        one, other = (self._generation.holders("facet", tuple(each)) for each in terms)
        return bool(len(np.intersect1d(one, other, assume_unique=True)))

    @cached_property
    def _shown(self) -> int:
        return int(np.count_nonzero(self._generation.visible))

    def _holders(self, field: str, words: Sequence[str]) -> int:
        if not all(self._generation.has(field, word) for word in words):
            return 0  # without reading all that have a common word of them
        return sum(len(ids) for ids, _ in self._generation.phrase(field, [[word] for word in words]))
