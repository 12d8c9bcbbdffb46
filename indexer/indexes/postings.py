"""The keypoint index: an inverted file and the miniatures' hashes, for each segment."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from annotate.arrays import Array
from annotate.matching.inverted_file import InvertedFile, build_inverted_file
from annotate.matching.keypoints import Keypoints
from annotate.matching.miniature import miniature_hash
from annotate.matching.quantiser import WORDS
from annotate.matching.query import View
from indexer.indexes.segments import Generation


def build_keypoints(records: Iterable[bytes]) -> dict[str, Array]:
    hashes = []

    def photos() -> Iterator[Keypoints]:
        for keypoints in map(Keypoints.from_bytes, records):
            hashes.append(miniature_hash(keypoints.miniature))
            yield keypoints

    return {**build_inverted_file(photos()), "hashes": np.array(hashes, np.uint64)}


class KeypointIndex:
    def __init__(self, generation: Generation) -> None:
        self._generation = generation

    @cached_property
    def _files(self) -> list[InvertedFile]:
        return [InvertedFile(segment.arrays) for segment in self._generation.segments]

    @cached_property
    def _idf(self) -> Array:
        lengths = sum((file.lengths for file in self._files), np.zeros(WORDS, np.uint32))
        photos = sum(len(segment.ids) for segment in self._generation.segments)
        weights: Array = np.log1p((1 + photos) / (1 + lengths)).astype(np.float32)
        return weights

    def scores(self, view: View, allowed: Array) -> Array:
        """How strongly each photo's words agree with an example's, by photo id; 0 where it is not allowed."""
        order, starts = view.by_word
        words, signatures = view.words.ravel()[order], view.signatures.ravel()[order]
        # A word that recurs in the example, as in a fence or a wall of bricks, is no more evidence for that.
        weights = np.square(self._idf[words]) / np.sqrt(np.diff(starts)[words])
        scores = np.zeros(max(len(allowed), self._generation.size), np.float32)
        for number, wanted in self._generation.wanted(allowed):
            ids = self._generation.segments[number].ids
            scores[ids[wanted]] = self._files[number].scores(words, signatures, weights)[wanted]
        return scores[: len(allowed)]

    def hashes(self, allowed: Array) -> tuple[Array, Array]:
        """The ids of the allowed photos, and the hashes of their miniatures."""
        ids, hashes = [np.zeros(0, np.uint32)], [np.zeros(0, np.uint64)]
        for number, wanted in self._generation.wanted(allowed):
            segment = self._generation.segments[number]
            ids.append(segment.ids[wanted])
            hashes.append(segment.arrays["hashes"][wanted])
        return np.concatenate(ids), np.concatenate(hashes)
