"""One consistent state of the keyword index. Scores and masks are arrays indexed by photo id."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array
from indexer.indexes.documents import CACHED_TERMS, MISSING, POSITION_BITS, Postings
from indexer.indexes.segments import Generation
from indexer.indexes.term_lists import FieldTerms

if TYPE_CHECKING:
    from indexer.indexes.whoosh_segment import WhooshSegment

COLUMN = "column/"
"""Starts the name of each array that holds a number for each of a segment's photos."""


class KeywordGeneration:
    def __init__(self, generation: Generation, readers: Sequence["WhooshSegment"]) -> None:
        """`readers` has one for each of the generation's segments."""
        self._generation, self.size = generation, generation.size
        self.segments = list(zip(readers, generation.current, strict=True))
        self.column = cache(self._column)
        self.moments = self.column("moment")
        self.visible: Array = self.moments != MISSING
        self.visible.flags.writeable = False
        self.postings = lru_cache(CACHED_TERMS)(self._postings)
        self.has = lru_cache(CACHED_TERMS)(self._has)
        self.holders = lru_cache(CACHED_TERMS)(self._holders)

    def _column(self, name: str) -> Array:
        """int64 by photo id, and MISSING where a photo has no value."""
        values = np.full(self.size, MISSING, np.int64)
        for segment in self._generation.segments:
            values[segment.ids] = segment.arrays[COLUMN + name]
        return values

    def within(self, bounds: Iterable[tuple[str, int, int]]) -> Array:
        """A mask by photo id. Each bound is a column's name, its least value, and the first beyond.

        Where the least is the greater, the range runs round the column's end.
        """
        mask = np.ones(self.size, bool)
        for name, least, beyond in bounds:
            column = self.column(name)
            from_least, below = column >= least, column < beyond
            mask &= from_least & below if least <= beyond else from_least | (below & (column != MISSING))
        return mask

    @cached_property
    def recency(self) -> Array:
        """Unique, and greater for the newer photo: the moment, then the id."""
        order: Array = self.moments * self.visible * self.size + np.arange(self.size)
        return order

    def _postings(self, field: str, term: str) -> Postings | None:
        """Photo ids and weights."""
        return _joined(
            _current(segment, current, found)
            for segment, current in self.segments
            if (found := segment.postings(field, term))
        )

    def _has(self, field: str, term: str) -> bool:
        return any(segment.has(field, term, current) for segment, current in self.segments)

    def _holders(self, field: str, terms: tuple[str, ...]) -> Array:
        """The ids of the photos that have any of the terms, rising."""
        if not (found := [postings for term in terms if (postings := self.postings(field, term))]):
            return np.zeros(0, np.int32)
        held = np.zeros(self.size, bool)
        for ids, _ in found:
            held[ids] = True
        return np.flatnonzero(held).astype(np.int32)

    def expand(self, field: str, prefix: str, most: int) -> list[str]:
        """The terms that start so. It stops looking once it has more than `most`."""
        terms: set[str] = set()
        for segment, _ in self.segments:
            terms.update(segment.terms(field, prefix))
            if len(terms) > most:
                break
        return sorted(terms)

    def field_terms(self, field: str) -> FieldTerms:
        return FieldTerms([segment.term_lists[field] for segment, _ in self.segments])

    def phrase(self, field: str, choices: Sequence[Sequence[str]]) -> list[Postings]:
        """The photos in which one word of each choice stands, in this order and with none between."""
        present = []
        for choice in choices:
            present.append([term for term in choice if self.postings(field, term)])
            if not present[-1]:
                return []
        if len(present) == 1:
            return [found for term in present[0] if (found := self.postings(field, term))]
        return [
            _current(segment, current, found)
            for segment, current in self.segments
            if (found := _phrase_in(segment, field, present))
        ]

    def scores(self, postings: Iterable[Postings | None]) -> Array | None:
        """Each photo's greatest weight, 0 where it has none; None where no photo has any."""
        scores = None
        for ids, weights in filter(None, postings):
            if scores is None:
                scores = np.zeros(self.size, np.float32)
                scores[ids] = weights
            else:
                scores[ids] = np.maximum(scores[ids], weights)
        return scores


def _current(segment: "WhooshSegment", current: Array, postings: Postings) -> Postings:
    numbers, weights = postings
    keep = current[numbers]
    return segment.photo_ids[numbers[keep]], weights[keep]


def _joined(parts: Iterable[Postings]) -> Postings | None:
    filled = [part for part in parts if len(part[0])]
    return (
        (np.concatenate([p[0] for p in filled]), np.concatenate([p[1] for p in filled])) if filled else None
    )


def _phrase_in(segment: "WhooshSegment", field: str, choices: Sequence[Sequence[str]]) -> Postings | None:
    """A phrase weighs what its lightest word does."""
    weights = np.ones(len(segment.photo_ids), np.float32)
    for choice in choices:
        heaviest = np.zeros_like(weights)
        for numbers, found in filter(None, (segment.postings(field, term) for term in choice)):
            heaviest[numbers] = np.maximum(heaviest[numbers], found)
        weights = np.minimum(weights, heaviest)
    if not (has_all := weights > 0).any():
        return None
    starts = None
    for offset, choice in enumerate(choices):
        here = np.concatenate([segment.occurrences(field, term) for term in choice])
        here = here[has_all[here >> POSITION_BITS]] - offset
        starts = here if starts is None else np.intersect1d(starts, here)
    assert starts is not None
    numbers = np.unique(starts >> POSITION_BITS)
    return numbers, weights[numbers]
