"""One immutable Whoosh index, whose postings are read as NumPy arrays. The only module that imports Whoosh.

Whoosh's own searcher is not used: its NOT is wrong once documents are deleted, BM25F scrambles confidences,
and it counts facets hundreds of times slower than NumPy does.
"""

import io
import threading
import zipfile
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from whoosh import columns, fields, formats
from whoosh.filedb.filestore import RamStorage
from whoosh.filedb.structfile import StructFile

from annotate.arrays import Array
from indexer.search.documents import WHOLE_FIELDS, WORD_FIELDS, Document
from indexer.search.generation import CACHED_TERMS, POSITION_BITS, Postings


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


_COLUMNS = {"photo_id": "q", "moment": "q", "state": "b"}


def _schema() -> Any:
    return fields.Schema(
        **{name: _Positioned() for name in WORD_FIELDS},
        **{name: _Weighted() for name in WHOLE_FIELDS},
        # Whoosh leaves out a column's trailing defaults, so the default is a value that never occurs.
        **{name: fields.COLUMN(columns.NumericColumn(code, default=-127)) for name, code in _COLUMNS.items()},
    )


class Segment:
    """Thread-safe. It lives in memory, so its file can be deleted while a request still reads it."""

    def __init__(self, storage: _Storage) -> None:
        self._storage = storage
        self._reader = storage.open_index().reader()
        self._lock = threading.RLock()
        self.photo_ids, self.moments, self.states = (self._column(name) for name in _COLUMNS)
        self._fields = set(self._reader.indexed_field_names())
        self.postings = lru_cache(CACHED_TERMS)(self._postings)
        self.occurrences = lru_cache(CACHED_TERMS // 16)(self._occurrences)

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        storage = _Storage()
        writer = storage.create_index(_schema()).writer(compound=False, limitmb=1024)
        for each in documents:
            values = {name: value for name, value in (each.phrases | each.terms).items() if value}
            writer.add_document(photo_id=each.photo_id, moment=each.moment, state=int(each.state), **values)
        writer.commit()
        return cls(storage)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        storage = _Storage()
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            storage.files = {name: archive.read(name) for name in archive.namelist()}
        return cls(storage)

    def to_bytes(self) -> bytes:
        """Whoosh's files in a zip file."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in self._storage.files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    def _column(self, name: str) -> Array:
        """Its file is the big-endian values and nothing else. Whoosh would read them one at a time."""
        (data,) = (data for file, data in self._storage.files.items() if file.endswith(f".{name}.col"))
        return np.frombuffer(data, f">{_COLUMNS[name]}").astype(_COLUMNS[name])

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
    def facets(self) -> tuple[list[str], list[Array]]:
        """Every facet value, and the document numbers that have each."""
        with self._lock:
            values = self.terms("facet")
            return values, [
                np.fromiter(self._reader.postings("facet", each).all_ids(), np.int32) for each in values
            ]
