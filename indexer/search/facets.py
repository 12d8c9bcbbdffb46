"""Counts of the values of each kind of facet, over any set of photos."""

from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from annotate.arrays import Array
from annotate.wording import name_key
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.results import Facet
from indexer.search.fields import FACETS, TYPED_FIELDS
from indexer.search.query import exact_key, field_query
from indexer.search.stacks import StackIndex, stack_index

MENU_VALUES = 12
CACHED_KEYS = 2**15
"""Each correction makes a new generation, whose values are nearly all those of the last."""

_tables: WeakKeyDictionary[KeywordGeneration, "FacetTable"] = WeakKeyDictionary()


def facet_table(generation: KeywordGeneration) -> "FacetTable":
    """One for each generation, made when first needed."""
    if generation not in _tables:
        _tables[generation] = FacetTable(generation)
    return _tables[generation]


@lru_cache(CACHED_KEYS)
def _column_key(term: str) -> tuple[str, str]:
    kind, _, value = term.partition(":")
    return kind, exact_key(value) if FACETS[kind][1].exact else name_key(value)


class FacetTable:
    """A sparse matrix of photos by values, so that counting costs what the hits do, not the library."""

    def __init__(self, generation: KeywordGeneration) -> None:
        self._segments, self._size = generation.segments, generation.size
        self._visible, self._stacks = np.flatnonzero(generation.visible), stack_index(generation)
        # Spellings that one query finds, such as "Beach" and "beach", share a column.
        self._terms: dict[tuple[str, str], list[str]] = {}
        known = {term for segment, _ in self._segments for term in segment.facet_terms}
        # Sorted, or which of equally common values a menu shows would depend on the order of indexing.
        for key, term in sorted((_column_key(term), term) for term in known):
            self._terms.setdefault(key, []).append(term)
        self._values = [self._usual(terms).partition(":")[2] for terms in self._terms.values()]
        kinds = np.array([kind for kind, _ in self._terms], str)
        self._columns = {kind: np.flatnonzero(kinds == kind) for kind in FACETS}

    def _usual(self, terms: list[str]) -> str:
        """The spelling that most photos have now. Older segments keep one that has been corrected."""

        def holders(term: str) -> int:
            found = ((segment.postings("facet", term), current) for segment, current in self._segments)
            return sum(int(current[postings[0]].sum()) for postings, current in found if postings)

        return terms[0] if len(terms) == 1 else max(terms, key=holders)

    def terms(self, field: str, key: str) -> list[str]:
        """The index's terms for the values of a field that have this `exact_key`."""
        facet = TYPED_FIELDS[field].facet
        return self._terms.get((facet.name, key), []) if facet else []

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_array

        columns = {term: column for column, terms in enumerate(self._terms.values()) for term in terms}
        rows, cells = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        for segment, current in self._segments:
            numbers = np.array([columns[term] for term in segment.facet_terms], np.int32)
            keep = current[segment.facet_documents]
            rows.append(segment.photo_ids.astype(np.int32)[segment.facet_documents[keep]])
            cells.append(np.repeat(numbers, segment.facet_counts)[keep])
        ids, shape = np.concatenate(rows), (self._size, max(len(self._values), 1))
        return csr_array((np.ones(len(ids), bool), (ids, np.concatenate(cells))), shape)

    @cached_property
    def _everything(self) -> Array:
        return self._count(self._visible, self._stacks)

    def counts(self, photo_ids: Array, stacks: StackIndex) -> Array:
        """Of hits: a stack counts once for each value that any of these of its files has."""
        is_everything = len(photo_ids) == len(self._visible) and stacks is self._stacks
        return self._everything if is_everything else self._count(photo_ids, stacks)

    def _count(self, photo_ids: Array, stacks: StackIndex) -> Array:
        from scipy.sparse import csr_array

        width = self._matrix.shape[1]
        if not stacks.has_any:
            return np.bincount(self._matrix[photo_ids].indices, minlength=width)
        alone, stacked, starts = (each.astype(np.int32) for each in stacks.parted(photo_ids))
        ends = np.append(starts, np.int32(len(stacked)))
        by_stack = csr_array((np.ones(len(stacked), bool), stacked, ends), (len(starts), self._size))
        counted = (self._matrix[alone], by_stack @ self._matrix)
        return np.asarray(sum(np.bincount(rows.indices, minlength=width) for rows in counted))

    def commonest(self, kind: str, counts: Array, limit: int | None = None) -> list[Facet]:
        columns = self._columns[kind][counts[self._columns[kind]] > 0]
        chosen = columns[np.argsort(-counts[columns], kind="stable")[:limit]]
        (field, facet), values = FACETS[kind], [self._values[column] for column in chosen.tolist()]
        return [
            Facet(value, count, field_query(field, facet.typed.get(value, value)))
            for value, count in zip(values, counts[chosen].tolist(), strict=True)
        ]

    def listed(self, kind: str, counts: Array) -> list[Facet]:
        """Every value that is counted, in the order of the kind's menu."""
        values = self.commonest(kind, counts)
        if FACETS[kind][1].listing == "all":
            values.sort(key=lambda each: (each.value.isdigit(), each.value), reverse=True)
        return values

    def menus(self, photo_ids: Array, stacks: StackIndex) -> dict[str, list[Facet]]:
        """By kind, the values to offer for narrowing these photos down."""
        counts, hits, menus = self.counts(photo_ids, stacks), stacks.count(photo_ids), {}
        for kind, (_, facet) in FACETS.items():
            if facet.listing == "all":
                menus[kind] = self.listed(kind, counts)
            elif facet.listing == "narrowing":
                narrowing = self.commonest(kind, np.where(counts < hits, counts, 0), MENU_VALUES)
                menus[kind] = narrowing or sorted(self.listed(kind, counts), key=lambda f: len(f.value))[-1:]
            else:
                menus[kind] = self.commonest(kind, counts, MENU_VALUES)
        return menus

    @cached_property
    def in_library(self) -> dict[str, list[Facet]]:
        """Every value, commonest first."""
        return {kind: self.commonest(kind, self._everything) for kind in FACETS}

    @cached_property
    def searchable(self) -> list[tuple[str, str, Facet]]:
        """Each value's folded words after a space, its kind, and the facet: what completion looks through."""
        return [
            (f" {name_key(facet.value)}", kind, facet)
            for kind, each in self.in_library.items()
            for facet in each
        ]

    @cached_property
    def spellings(self) -> set[str]:
        """The words of tags, places, people, cameras and folders: what a mistyped word may have been."""
        return {word for key, _, _ in self.searchable for word in key.split() if word.isalpha()}
