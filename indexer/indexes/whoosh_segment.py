"""One immutable Whoosh index, whose postings are read as NumPy arrays. The only module that imports Whoosh.

Whoosh's own searcher is not used: its NOT is wrong once documents are deleted, BM25F scrambles confidences,
and it counts facets hundreds of times slower than NumPy does.
"""

import io
import threading
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from whoosh import fields, formats
from whoosh.filedb.filestore import RamStorage
from whoosh.filedb.structfile import StructFile

from annotate.arrays import Array
from indexer.indexes.documents import CACHED_TERMS, POSITION_BITS, Document, Postings, Schema
from indexer.indexes.term_lists import TermList, write_terms

FILE = "whoosh/"
"""Starts the name of each array that is one of Whoosh's files."""
TERMS = "terms/"


class _Storage(RamStorage):  # type: ignore[misc]
    def temp_storage(self, name: str | None = None) -> "_Storage":
        return _Storage()  # Whoosh would share one folder of the system's among all processes

    def open_file(self, name: str, **options: Any) -> Any:
        return StructFile(
            io.BytesIO(self.files[name]), name
        )  # shares the bytes, where Whoosh would copy them

    def destroy(self) -> None:
        self.clean()


class _Weighted(fields.FieldType):  # type: ignore[misc]
    """Whole terms, with confidences as posting weights."""

    def __init__(self) -> None:
        super().__init__(formats.Existence(), None)

    def index(self, terms: dict[str, float], **_: Any) -> Iterator[tuple[bytes, int, float, bytes]]:
        return ((term.encode(), 1, weight, b"") for term, weight in terms.items() if term)


class _Positioned(fields.FieldType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(formats.Positions(), None)

    def index(
        self, values: list[tuple[list[str], float]], **_: Any
    ) -> Iterator[tuple[bytes, int, float, bytes]]:
        positions: dict[str, list[int]] = {}
        weights: dict[str, float] = {}
        start = 0
        for words, weight in values:
            for position, word in enumerate(words, start):
                positions.setdefault(word, []).append(position)
                weights[word] = max(weight, weights.get(word, 0))
            start += len(words) + 1  # the gap keeps a phrase within one value
        return (
            (word.encode(), len(at), weights[word], self.format.encode(at)) for word, at in positions.items()
        )


def write_whoosh(schema: Schema, documents: Iterable[Document]) -> dict[str, Array]:
    """Whoosh's files, as arrays of bytes. Documents are numbered in the order given."""
    storage = _Storage()
    kinds = {name: _Positioned() for name in (*schema.word_fields, *schema.spelt_fields)} | {
        name: _Weighted() for name in schema.whole_fields
    }
    writer = storage.create_index(fields.Schema(**kinds)).writer(compound=False, limitmb=1024)
    spelt: dict[str, set[str]] = {name: set() for name in schema.spelt_fields}
    for each in documents:
        for name, terms in spelt.items():
            terms.update(*(words for words, _ in each.phrases.get(name, ())))
        writer.add_document(
            **{name: value for name, value in {**each.phrases, **each.terms}.items() if value}
        )
    writer.commit()
    files = {FILE + name: np.frombuffer(content, np.uint8) for name, content in storage.files.items()}
    return files | {TERMS + name: write_terms(terms) for name, terms in spelt.items()}


class WhooshSegment:
    """Thread-safe. It lives in memory, so its file can be deleted while a request still reads it."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        storage = _Storage()
        storage.files = {
            name.removeprefix(FILE): array.tobytes()
            for name, array in arrays.items()
            if name.startswith(FILE)
        }
        self._reader = storage.open_index().reader()
        self._lock = threading.RLock()
        self.photo_ids = arrays["ids"].astype(np.int64)
        self._fields = set(self._reader.indexed_field_names())
        self.term_lists = {
            name.removeprefix(TERMS): TermList(array)
            for name, array in arrays.items()
            if name.startswith(TERMS)
        }
        self.postings = lru_cache(CACHED_TERMS)(self._postings)
        self.occurrences = lru_cache(CACHED_TERMS // 16)(self._occurrences)

    def terms(self, field: str, prefix: str = "") -> list[str]:
        with self._lock:
            if field not in self._fields:
                return []
            return [term.decode() for term in self._reader.expand_prefix(field, prefix)]

    def _matches(self, field: str, term: str) -> Iterator[Any]:
        """The matcher, at each of the term's postings in turn."""
        if field in self._fields and (field, term) in self._reader:
            matcher = self._reader.postings(field, term)
            while matcher.is_active():
                yield matcher
                matcher.next()

    def has(self, field: str, term: str, among: Array) -> bool:
        """Whether a document that `among` marks has the term. It stops at the first."""
        with self._lock:
            return any(among[matcher.id()] for matcher in self._matches(field, term))

    def _postings(self, field: str, term: str) -> Postings | None:
        with self._lock:
            found = [(matcher.id(), matcher.weight()) for matcher in self._matches(field, term)]
        if not found:
            return None
        numbers, weights = zip(*found, strict=True)
        return np.array(numbers, np.int32), np.array(weights, np.float32)

    def _occurrences(self, field: str, term: str) -> Array:
        """Each place where the word stands, as its document's number above POSITION_BITS of position."""
        with self._lock:
            places = [
                (matcher.id() << POSITION_BITS) + position
                for matcher in self._matches(field, term)
                for position in matcher.value_as("positions")
            ]
        return np.array(places, np.int64)

    @cached_property
    def facet_terms(self) -> list[str]:
        return self.terms("facet")

    @cached_property
    def facets(self) -> tuple[list[str], list[Array]]:
        """Every facet value, and the document numbers that have each."""
        with self._lock:
            values = self.facet_terms
            return values, [
                np.fromiter(self._reader.postings("facet", each).all_ids(), np.int32) for each in values
            ]
