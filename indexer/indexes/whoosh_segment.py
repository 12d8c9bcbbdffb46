"""One immutable Whoosh segment, whose postings are read as NumPy arrays. The only module that imports Whoosh.

Whoosh's own searcher is not used: its NOT is wrong once documents are deleted, BM25F scrambles confidences,
and it counts facets hundreds of times slower than NumPy does. Nor is its index writer, which spends most of
its time on stored fields and on lengths for BM25F. Its codec is given the postings directly.
"""

import io
import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from typing import Any

import numpy as np
from whoosh import fields, formats
from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.filedb.filestore import RamStorage
from whoosh.filedb.structfile import StructFile

from annotate.arrays import Array
from indexer.indexes.documents import CACHED_TERMS, POSITION_BITS, Document, Postings, Schema
from indexer.indexes.term_lists import TermList, write_terms

FILE = "whoosh/"
"""Starts the name of each array that is one of Whoosh's files."""
TERMS = "terms/"
FEW_TERMS = 4096
"""A field with no more keeps a list of them. Most terms that a query tries are absent, which a list tells
far sooner than Whoosh does."""
FACET = "facet"

# Postings are read whole, so blocks can be long.
_CODEC = W3Codec(blocklimit=4096)
_SEGMENT = W3Segment(_CODEC, "keywords", segid="0")
_POSITIONS, _WHOLE = formats.Positions(), formats.Existence()

Posting = tuple[int, float, bytes]
"""A document's number, the term's weight there, and its encoded positions."""


class _Storage(RamStorage):  # type: ignore[misc]
    def open_file(self, name: str, **options: Any) -> Any:
        # It shares the bytes, where Whoosh would copy them.
        return StructFile(io.BytesIO(self.files[name]), name)


def write_whoosh(schema: Schema, documents: Iterable[Document]) -> dict[str, Array]:
    """Whoosh's files as arrays of bytes, and what is kept beside them. Documents are numbered in order."""
    inverted, storage = _inverted(documents), _Storage()
    writer = _CODEC.field_writer(storage, _SEGMENT)
    for field, terms in sorted(inverted.items()):
        kind = fields.FieldType(_WHOLE if field in schema.whole_fields else _POSITIONS, None)
        writer.start_field(field, kind)
        for term in sorted(terms):
            writer.start_term(term.encode())
            for number, weight, positions in terms[term]:
                writer.add(number, weight, positions, 0)
            writer.finish_term()
        writer.finish_field()
    writer.close()
    arrays = {FILE + name: np.frombuffer(content, np.uint8) for name, content in storage.files.items()}
    few = {field for field, terms in inverted.items() if len(terms) <= FEW_TERMS and field != FACET}
    arrays |= {TERMS + field: write_terms(inverted[field]) for field in sorted({*few, *schema.spelt_fields})}
    return arrays | _facet_arrays(inverted[FACET])


def _inverted(documents: Iterable[Document]) -> dict[str, dict[str, list[Posting]]]:
    """By field and term."""
    inverted: dict[str, dict[str, list[Posting]]] = defaultdict(lambda: defaultdict(list))
    encoded = cache(_POSITIONS.encode)
    for number, document in enumerate(documents):
        for field, terms in document.terms.items():
            for term, weight in terms.items():
                if term:
                    inverted[field][term].append((number, weight, b""))
        for field, values in document.phrases.items():
            for word, (weight, positions) in _placed(values).items():
                inverted[field][word].append((number, weight, encoded(positions)))
    return inverted


def _placed(values: Iterable[tuple[list[str], float]]) -> dict[str, tuple[float, tuple[int, ...]]]:
    """Each word's greatest weight, and its positions."""
    placed: dict[str, tuple[float, tuple[int, ...]]] = {}
    start = 0
    for words, weight in values:
        for position, word in enumerate(words, start):
            heaviest, earlier = placed.get(word, (weight, ()))
            placed[word] = max(weight, heaviest), (*earlier, position)
        start += len(words) + 1  # the gap keeps a phrase within one value
    return placed


def _facet_arrays(postings: Mapping[str, list[Posting]]) -> dict[str, Array]:
    """Counting needs every facet's postings at once, and Whoosh gives them one by one."""
    terms = sorted(postings)
    return {
        "facet/terms": np.frombuffer(json.dumps(terms).encode(), np.uint8),
        "facet/counts": np.array([len(postings[term]) for term in terms], np.uint32),
        "facet/documents": np.array([each[0] for term in terms for each in postings[term]], np.uint16),
    }


class WhooshSegment:
    """Thread-safe. It lives in memory, so its file can be deleted while a request still reads it."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        storage = _Storage()
        storage.files = {name: array.tobytes() for name, array in _named(arrays, FILE)}
        self._reader = _CODEC.terms_reader(storage, _SEGMENT)
        self._lock = threading.RLock()
        self.photo_ids = arrays["ids"].astype(np.int64)
        self._fields = set(self._reader.indexed_field_names())
        self.term_lists = {field: TermList(array) for field, array in _named(arrays, TERMS)}
        self._facet_terms = arrays["facet/terms"].tobytes()
        self.facet_counts = arrays["facet/counts"].copy()
        self.facet_documents = arrays["facet/documents"].copy()
        """The numbers of the documents that have each of `facet_terms` in turn, `facet_counts` of each."""
        self._known_postings = lru_cache(CACHED_TERMS)(self._postings)
        self.occurrences = lru_cache(CACHED_TERMS // 16)(self._occurrences)

    @cached_property
    def facet_terms(self) -> list[str]:
        return list(json.loads(self._facet_terms))

    def terms(self, field: str, prefix: str = "") -> list[str]:
        if field == FACET:
            return [term for term in self.facet_terms if term.startswith(prefix)]
        if field not in self._fields:
            return []
        start = prefix.encode()
        with self._lock:
            following = self._reader.terms_from(field, start)
            fitting = takewhile(lambda each: each[0] == field and each[1].startswith(start), following)
            return [term.decode() for _, term in fitting]

    def postings(self, field: str, term: str) -> Postings | None:
        return self._known_postings(field, term) if self._may_have(field, term) else None

    def has(self, field: str, term: str, among: Array) -> bool:
        """Whether a document that `among` marks has the term. It stops at the first."""
        with self._lock:
            return any(among[matcher.id()] for matcher in self._matches(field, term))

    def _may_have(self, field: str, term: str) -> bool:
        listed = self.term_lists.get(field)
        return term in listed.terms if listed else field in self._fields

    def _matches(self, field: str, term: str, format: Any = _WHOLE) -> Iterator[Any]:
        """The matcher, at each of the term's postings in turn."""
        if self._may_have(field, term) and (field, text := term.encode()) in self._reader:
            matcher = self._reader.matcher(field, text, format)
            step = matcher.next
            for _ in range(self._reader.doc_frequency(field, text)):
                yield matcher
                step()

    def _postings(self, field: str, term: str) -> Postings | None:
        numbers, weights = [], []
        with self._lock:
            for matcher in self._matches(field, term):
                numbers.append(matcher.id())
                weights.append(matcher.weight())
        return (np.array(numbers, np.uint16), np.array(weights, np.float32)) if numbers else None

    def _occurrences(self, field: str, term: str) -> Array:
        """Each place where the word stands, as its document's number above POSITION_BITS of position."""
        decoded = cache(_POSITIONS.decode_positions)
        with self._lock:
            places = [
                (matcher.id() << POSITION_BITS) + position
                for matcher in self._matches(field, term, _POSITIONS)
                for position in decoded(matcher.value())
            ]
        return np.array(places, np.int64)


def _named(arrays: Mapping[str, Array], prefix: str) -> Iterator[tuple[str, Array]]:
    return ((name.removeprefix(prefix), array) for name, array in arrays.items() if name.startswith(prefix))
