"""Counts of tags, years, places, folders and cameras, over any set of photos."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from annotate.arrays import Array
from annotate.wording import name_key
from indexer.records import Facet
from indexer.search.query import FACET_FIELDS, field_query

if TYPE_CHECKING:
    from indexer.search.generation import Generation


class FacetTable:
    """A sparse matrix of photos by values, so that counting costs what the hits do, not the library."""

    def __init__(self, generation: "Generation") -> None:
        # Spellings of one tag, such as "Beach" and "beach", share a column.
        columns: dict[tuple[str, str], int] = {}
        self._values: list[str] = []
        rows, cells = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        for segment, current in generation.segments:
            terms, holders = segment.facets
            if not terms:
                continue
            numbers = []
            for kind, _, value in (term.partition(":") for term in terms):
                numbers.append(
                    columns.setdefault((kind, name_key(value) if kind == "tag" else value), len(columns))
                )
                if len(columns) > len(self._values):
                    self._values.append(value)
            documents = np.concatenate(holders)
            keep = current[documents]
            rows.append(segment.photo_ids[documents[keep]])
            cells.append(np.repeat(np.array(numbers, np.int32), [len(each) for each in holders])[keep])
        ids = np.concatenate(rows).astype(np.int32)
        shape = (generation.size, max(len(columns), 1))
        self._matrix = csr_array((np.ones(len(ids), bool), (ids, np.concatenate(cells))), shape)
        kinds = np.array([kind for kind, _ in columns], str)
        self._columns = {kind: np.flatnonzero(kinds == kind) for kind in FACET_FIELDS}
        self._everything = np.bincount(self._matrix.indices, minlength=shape[1])
        self._visible = int(generation.visible.sum())

    def counts(self, photo_ids: Array) -> Array:
        if len(photo_ids) == self._visible:
            return self._everything
        return np.bincount(self._matrix[photo_ids].indices, minlength=len(self._everything))

    def commonest(self, kind: str, counts: Array, limit: int | None = None) -> list[Facet]:
        columns = self._columns[kind][counts[self._columns[kind]] > 0]
        chosen = columns[np.argsort(-counts[columns], kind="stable")[:limit]]
        return [
            Facet(
                self._values[column],
                int(counts[column]),
                field_query(FACET_FIELDS[kind], self._values[column]),
            )
            for column in chosen.tolist()
        ]

    @cached_property
    def in_library(self) -> dict[str, list[Facet]]:
        """Every value, commonest first."""
        return {kind: self.commonest(kind, self._everything) for kind in FACET_FIELDS}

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
        """The words of tags and places: what a mistyped word may have been."""
        return {word for key, kind, _ in self.searchable if kind in ("tag", "place") for word in key.split()}
