"""The keyword index: immutable Whoosh segments that follow the catalog's change log.

A changed photo is written again in a later segment, which overrules the earlier ones.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from annotate.arrays import Array
from indexer.catalog.logs import Log, LogEntry
from indexer.indexes.documents import MISSING, Document, Schema
from indexer.indexes.keyword_generation import COLUMN, KeywordGeneration
from indexer.indexes.segments import Generation, MergePolicy, Segment, SegmentChain, remove_all_but
from indexer.records import Progress, no_progress

if TYPE_CHECKING:
    from indexer.indexes.whoosh_segment import WhooshSegment

# Whoosh writes slowly, so segments merge seldom. It would misread a damaged file, so every byte is checked.
POLICY = MergePolicy(most_photos=16_384, fan_in=8, reader_writes_from=300, tidy_below=0, checks_all=True)
PHOTOS_AT_ONCE = 1000


class KeywordIndex:
    def __init__(
        self,
        folder: Path,
        changes: Log,
        schema: Schema,
        documents: Callable[[Sequence[int]], Iterable[Document]],
    ) -> None:
        """`documents` gives one for each photo id, in order."""
        self._schema, self._documents = schema, documents
        self._folder = folder / f"{zlib.crc32(repr(schema).encode()):08x}"
        self._chain = SegmentChain("keyword index", self._folder, changes, POLICY, self._build, self._read)
        self._readers: WeakKeyDictionary[Segment, WhooshSegment] = WeakKeyDictionary()

    def current(self) -> KeywordGeneration:
        """Holds every change that was committed before the call."""
        return self._chain.reader()

    def sync(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        """Write out the changes, and whatever is damaged. With `afresh`, write everything again."""
        self._chain.sync(progress, afresh)
        remove_all_but(self._folder.parent, [self._folder.name])

    def problems(self) -> list[str]:
        # Corrections are normally in no file until the next job.
        return self._chain.problems(complete=False)

    def _build(self, entries: Iterable[LogEntry]) -> dict[str, Array]:
        from indexer.indexes.whoosh_segment import write_whoosh  # a run that changes nothing spares Whoosh

        numbers: dict[str, list[int]] = {name: [] for name in self._schema.columns}

        def documents() -> Iterator[Document]:
            remaining = iter(entries)
            while ids := [entry.photo_id for entry in islice(remaining, PHOTOS_AT_ONCE)]:
                for document in self._documents(ids):
                    for name, column in numbers.items():
                        column.append(MISSING if (number := document.numbers.get(name)) is None else number)
                    yield document

        files = write_whoosh(self._schema, documents())
        return files | {COLUMN + name: np.array(column, np.int64) for name, column in numbers.items()}

    def _read(self, generation: Generation) -> KeywordGeneration:
        from indexer.indexes.whoosh_segment import WhooshSegment

        for segment in generation.segments:
            if segment not in self._readers:
                self._readers[segment] = WhooshSegment(segment.arrays)
        return KeywordGeneration(generation, [self._readers[segment] for segment in generation.segments])
