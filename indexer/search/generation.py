"""One consistent state of the keyword index. Scores and masks are arrays indexed by photo id."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array
from indexer.search.documents import State
from indexer.search.query import QueryError

if TYPE_CHECKING:
    from indexer.search.facets import FacetTable
    from indexer.search.segment import Segment

MAX_EXPANSION = 2000
"""The words that a prefix may stand for."""
CACHED_TERMS = 2048
CACHED_UNIONS = 256
POSITION_BITS = 32

Postings = tuple[Array, Array]
"""Document numbers or photo ids, and their float32 weights."""


def current_documents(segments: Sequence["Segment"]) -> list[Array]:
    """A mask of each segment's documents that no later segment overrules."""
    latest = np.zeros(max((int(each.photo_ids.max()) for each in segments), default=0) + 1, np.int32)
    for number, segment in enumerate(segments):
        latest[segment.photo_ids] = number
    return [latest[segment.photo_ids] == number for number, segment in enumerate(segments)]


class Generation:
    def __init__(self, segments: Sequence["Segment"]) -> None:
        self.size = max((int(each.photo_ids.max()) for each in segments), default=0) + 1
        self.moments = np.zeros(self.size, np.int64)
        states = np.zeros(self.size, np.int8)
        for segment in segments:
            self.moments[segment.photo_ids], states[segment.photo_ids] = segment.moments, segment.states
        self.visible: Array = states != State.ABSENT
        self.dated: Array = states == State.DATED
        self.visible.flags.writeable = False
        self.segments = list(zip(segments, current_documents(segments), strict=True))
        self.postings = lru_cache(CACHED_TERMS)(self._postings)
        self.holders = lru_cache(CACHED_UNIONS)(self._holders)

    @cached_property
    def facets(self) -> "FacetTable":
        from indexer.search.facets import FacetTable

        return FacetTable(self)

    @cached_property
    def recency(self) -> Array:
        """Unique, and greater for the newer photo: the moment, then the id."""
        return self.moments * self.size + np.arange(self.size)

    def _postings(self, field: str, term: str) -> Postings | None:
        """Photo ids and weights."""
        return _joined(
            _current(segment, current, found)
            for segment, current in self.segments
            if (found := segment.postings(field, term))
        )

    def _holders(self, field: str, terms: tuple[str, ...]) -> Array:
        """The ids of the photos that have any of the terms, rising."""
        scores = self.scores(self.postings(field, term) for term in terms)
        return np.zeros(0, np.int32) if scores is None else np.flatnonzero(scores > 0).astype(np.int32)

    def expand(self, field: str, prefix: str) -> list[str]:
        terms: set[str] = set()
        for segment, _ in self.segments:
            terms.update(segment.terms(field, prefix))
            if len(terms) > MAX_EXPANSION:
                raise QueryError(f"{prefix}* stands for over {MAX_EXPANSION:,} words. Type more of the word.")
        return sorted(terms)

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


def _current(segment: "Segment", current: Array, postings: Postings) -> Postings:
    numbers, weights = postings
    keep = current[numbers]
    return segment.photo_ids[numbers[keep]], weights[keep]


def _joined(parts: Iterable[Postings]) -> Postings | None:
    filled = [part for part in parts if len(part[0])]
    return (
        (np.concatenate([p[0] for p in filled]), np.concatenate([p[1] for p in filled])) if filled else None
    )


def _phrase_in(segment: "Segment", field: str, choices: Sequence[Sequence[str]]) -> Postings | None:
    """A phrase weighs what its lightest word does."""
    weights = np.ones(len(segment.photo_ids), np.float32)
    for choice in choices:
        heaviest = np.zeros_like(weights)
        for numbers, found in filter(None, (segment.postings(field, term) for term in choice)):
            heaviest[numbers] = np.maximum(heaviest[numbers], found)
        weights = np.minimum(weights, heaviest)
    if not weights.any():
        return None
    starts = None
    for offset, choice in enumerate(choices):
        here = np.concatenate([segment.occurrences(field, term) for term in choice]) - offset
        starts = here if starts is None else np.intersect1d(starts, here)
    assert starts is not None
    numbers = np.unique(starts >> POSITION_BITS)
    return numbers, weights[numbers]
