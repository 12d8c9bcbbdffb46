"""The vector index or the inverted file of each analyser that has one."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotate.arrays import Array
from annotate.errors import SightwordsError
from indexer.analysers.table import ANALYSERS
from indexer.catalog.frames import is_sound
from indexer.catalog.logs import LogEntry
from indexer.catalog.store import FeatureStore
from indexer.indexes.segments import Generation, MergePolicy, SegmentChain, remove_all_but
from indexer.records import Progress, no_progress

if TYPE_CHECKING:
    from indexer.indexes.postings import KeypointIndex
    from indexer.indexes.video_vectors import PhotoVectors

# Replaced records count in the words' weights, so small segments are kept free of them.
POLICY = MergePolicy(most_photos=1 << 15, fan_in=2, reader_writes_from=1000, tidy_below=4096)


class VisualIndexes:
    """faiss and OpenCV are imported only when a segment is built or read."""

    def __init__(self, folder: Path, store: FeatureStore) -> None:
        self._folder, self._store = folder, store
        self._open: dict[str, SegmentChain[Any]] = {}
        self._opening = threading.Lock()

    def vector_index(self, analyser: str = "scene") -> "PhotoVectors":
        """Has every photo committed so far, and does not change. So too `keypoint_index`."""
        index: PhotoVectors = self._reader(analyser)
        return index

    def keypoint_index(self) -> "KeypointIndex":
        index: KeypointIndex = self._reader("keypoints")
        return index

    def sync(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        for chain in self._chains().values():
            chain.sync(progress, afresh)
        remove_all_but(self._folder, self._store.active.values())

    def problems(self) -> list[str]:
        return [problem for chain in self._chains().values() for problem in chain.problems()]

    def _reader(self, analyser: str) -> Any:
        if (chain := self._chains().get(analyser)) is None:
            raise SightwordsError("The library is empty. Index a folder first.")
        return chain.reader()

    def _chains(self) -> dict[str, SegmentChain[Any]]:
        """By analyser."""
        active = self._store.active
        keys = {
            name: active[name]
            for name, analyser in ANALYSERS.items()
            if name in active and (analyser.vectors or analyser.has_keypoints)
        }
        with self._opening:
            self._open = {key: self._open.get(key) or self._chain(name, key) for name, key in keys.items()}
            return {name: self._open[key] for name, key in keys.items()}

    def _chain(self, name: str, key: str) -> SegmentChain[Any]:
        analyser = ANALYSERS[name]

        def build(entries: Iterable[LogEntry]) -> Mapping[str, Array]:
            from indexer.indexes.postings import build_keypoints
            from indexer.indexes.video_vectors import build_with_frames

            records = (entry.data for entry in entries)
            if analyser.vectors:
                return build_with_frames(records, analyser.vectors, analyser.words, analyser.windows)
            return build_keypoints(records)

        def read(generation: Generation) -> object:
            if analyser.vectors:
                from indexer.indexes.video_vectors import PhotoVectors

                return PhotoVectors(generation)
            from indexer.indexes.postings import KeypointIndex

            return KeypointIndex(generation)

        def is_usable(entry: LogEntry) -> bool:
            if not (sound := is_sound(entry.data)):
                self._store.drop_damaged(key, entry.photo_id)
            return sound

        log = self._store.log(key)
        return SegmentChain("visual index", self._folder / key, log, POLICY, build, read, is_usable)
