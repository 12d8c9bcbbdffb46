"""What a library calls things: its places, people, tags and folders. Only photos that are shown count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from indexer.search.understanding.continents import continents_by_country
from indexer.search.understanding.wording import PLACE_PREFIXES, TITLES

if TYPE_CHECKING:
    from indexer.indexes.whoosh_segment import WhooshSegment

_OF_A_PEOPLE = ("ish", "ian", "can", "ese", "french", "dutch", "swiss", "greek", "czech", "roman")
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

    def __init__(self, places: Sequence[str], people: Sequence[str], tags: Sequence[str]) -> None:
        self.tags = tags
        self.names: dict[str, list[Name]] = defaultdict(list)
        for value in places:
            for continent in continents_by_country().get(value, ()):
                self.names[name_key(continent)].append(Name("place", value, "continent"))
            for key in dict.fromkeys(map(name_key, (value, *other_names(value)))):
                self.names[key].append(Name("place", value))
                if " " in key:
                    self.names[key.replace(" ", "")].append(Name("place", value, "first"))
                if (short := _short_place(key)) != key:
                    self.names[short].append(Name("place", value, "first"))
        for value in people:
            parts = name_key(value).split()
            self.names[" ".join(parts)].append(Name("person", value))
            given = next((part for part in parts if part not in TITLES), parts[0])
            for key in {given, f"{given} {parts[-1]}", " ".join(parts[:2])} if len(parts) > 1 else ():
                self.names[key].append(Name("person", value, "first"))
            if len(parts) > 1 and parts[-1] != given:
                self.names[parts[-1]].append(Name("person", value, "last"))

    @cached_property
    def words(self) -> set[str]:
        return {word for key in self.names for word in key.split()}

    @cached_property
    def tag_keys(self) -> list[tuple[str, str]]:
        return [(f" {name_key(tag)} ", tag) for tag in self.tags]


def _short_place(key: str) -> str:
    """People say Frankfurt for Frankfurt am Main, but not Saint for Saint Malo, or British for Columbia."""
    first = key.partition(" ")[0]
    return key if first in PLACE_PREFIXES or len(first) < 4 or first.endswith(_OF_A_PEOPLE) else first


_names: WeakKeyDictionary["WhooshSegment", _SegmentNames] = WeakKeyDictionary()


def _names_of(segment: "WhooshSegment") -> _SegmentNames:
    if segment not in _names:
        kinds = (segment.terms("facet", f"{kind}:") for kind in ("place", "person", "tag"))
        _names[segment] = _SegmentNames(*([term.partition(":")[2] for term in terms] for terms in kinds))
    return _names[segment]


class Lexicon:
    def __init__(self, generation: KeywordGeneration, concept_list: ConceptList) -> None:
        self._generation, self.concept_list = generation, concept_list

    @cached_property
    def _segments(self) -> list[_SegmentNames]:
        return [_names_of(segment) for segment, _ in self._generation.segments]

    def names(self, key: str) -> list[Name]:
        """A segment still lists the names of photos that were hidden since, so each is checked."""
        listed = dict.fromkeys(name for each in self._segments for name in each.names.get(key, ()))
        return [name for name in listed if self._generation.postings("facet", f"{name.field}:{name.value}")]

    def words_of_names(self, among: set[str]) -> set[str]:
        listed = {word for each in self._segments for word in among & each.words}
        postings = self._generation.postings
        return {word for word in listed if postings("place", word) or postings("person", word)}

    def is_indexed(self, word: str) -> bool:
        return any(self._generation.postings(field, word) for field in ("tag", "hint", *SCHEMA.word_fields))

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
        return bool(self._generation.postings("tag", " ".join(words))) or any(
            self._holders(field, words) for field in ("keyword", "caption", "name", "folder", "text")
        )

    def written(self, words: Sequence[str], fields: Sequence[str], most: float = 1) -> Iterator[str]:
        """Queries for the photos that have these words in these fields, unless over `most` of all have."""
        key, generation = " ".join(words), self._generation
        for field in fields:
            if field == "tag" and generation.postings("tag", key):
                yield f"tag:{quoted(key)}"
            elif field == "keyword" and all(generation.postings("keyword", word) for word in words):
                holding = {
                    tag for each in self._segments for text, tag in each.tag_keys if f" {key} " in text
                }
                shown = [tag for tag in sorted(holding) if generation.postings("facet", f"tag:{tag}")]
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
        return sum(len(ids) for ids, _ in self._generation.phrase(field, [[word] for word in words]))
