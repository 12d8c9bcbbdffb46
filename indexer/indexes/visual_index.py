"""The vector index and the inverted file, which sit beside the catalog and can be rebuilt from it."""

import shutil
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from indexer.indexes.postings import KeypointIndex, build_keypoints
from indexer.indexes.segments import SegmentChain
from indexer.indexes.vectors import VectorIndex, build_vectors

if TYPE_CHECKING:
    from indexer.library import Library

PARTS = ((build_vectors, VectorIndex), (build_keypoints, KeypointIndex))
"""How each index is written and read, in the order of `FeatureStore.keys`."""


class VisualIndex:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._folder = library.path / "visual"
        self._open: dict[str, SegmentChain[Any]] = {}
        self._opening = threading.Lock()

    def _chains(self) -> list[SegmentChain[Any]]:
        keys, catalog = self._library.store.keys, self._library.catalog
        with self._opening:
            self._open = {
                key: self._open.get(key) or SegmentChain(catalog, self._folder / key, build, read)
                for key, (build, read) in zip(keys, PARTS, strict=False)
            }
            return list(self._open.values())

    def _reader(self, part: int) -> Any:
        if not (chains := self._chains()):
            raise SightwordsError("The library is empty. Index a folder first.")
        return chains[part].reader()

    def vector_index(self) -> VectorIndex:
        """Has every photo committed so far, and does not change. So too `keypoint_index`."""
        index: VectorIndex = self._reader(0)
        return index

    def keypoint_index(self) -> KeypointIndex:
        index: KeypointIndex = self._reader(1)
        return index

    def similarities(self, vector: Array, allowed: Array) -> Array:
        """The cosine of each photo's embedding with a unit vector, by photo id; -1 where not allowed."""
        if not allowed.any():
            return np.full(len(allowed), -1, np.float32)
        return self.vector_index().similarities(np.asarray(vector, np.float32), allowed)

    def vectors(self, photo_ids: Iterable[int]) -> Array:
        """A unit row for each id; zeros for a photo that has not been described."""
        return self.vector_index().vectors(np.fromiter(photo_ids, np.intp))

    def sync(self) -> None:
        self._write(afresh=False)

    def rebuild(self) -> None:
        self._write(afresh=True)

    def _write(self, afresh: bool) -> None:
        try:
            for chain in self._chains():
                chain.sync(afresh=afresh)
        except OSError as error:
            raise SightwordsError(
                f"The visual index in {self._folder} cannot be written: {error.strerror}. "
                "The photos indexed so far are kept."
            ) from error
        for folder in self._folder.glob("*"):
            if folder.name not in self._library.store.keys:
                shutil.rmtree(folder, ignore_errors=True)

    def problems(self) -> list[str]:
        return [problem for chain in self._chains() for problem in chain.problems()]
