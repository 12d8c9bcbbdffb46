"""The keypoint index: an inverted file and the miniatures' hashes, for each segment."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from annotate.arrays import Array, best_rows
from annotate.matching.inverted_file import InvertedFile, build_inverted_file
from annotate.matching.keypoints import Keypoints
from annotate.matching.miniature import miniature_hash
from annotate.matching.quantiser import WORDS
from annotate.matching.query import View
from indexer.catalog.frames import frame_table, frames_of
from indexer.indexes.segments import Generation


def build_keypoints(records: Iterable[bytes]) -> dict[str, Array]:
    """The inverted file has a row for each frame."""
    hashes, seconds = [], []

    def pictures() -> Iterator[Keypoints]:
        for frames in map(frames_of, records):
            keypoints = [Keypoints.from_bytes(frame.record) for frame in frames]
            hashes.append(miniature_hash(keypoints[0].miniature))
            seconds.append([frame.at for frame in frames])
            yield from keypoints

    return {**build_inverted_file(pictures()), "hashes": np.array(hashes, np.uint64), **frame_table(seconds)}


class KeypointIndex:
    def __init__(self, generation: Generation) -> None:
        self._generation = generation

    @cached_property
    def _files(self) -> list[InvertedFile]:
        return [InvertedFile(segment.arrays) for segment in self._generation.segments]

    @cached_property
    def _idf(self) -> Array:
        lengths = sum((file.lengths for file in self._files), np.zeros(WORDS, np.uint32))
        photos = sum(len(segment.arrays["sizes"]) for segment in self._generation.segments)
        weights: Array = np.log1p((1 + photos) / (1 + lengths)).astype(np.float32)
        return weights

    def scores(self, view: View, allowed: Array) -> tuple[Array, Array]:
        """By photo id: how strongly its words agree with an example's, or 0 where it is not allowed.

        Also the second of each video's best frame, or NaN.
        """
        order, starts = view.by_word
        words, signatures = view.words.ravel()[order], view.signatures.ravel()[order]
        # A word that recurs in the example, as in a fence or a wall of bricks, is no more evidence for that.
        weights = np.square(self._idf[words]) / np.sqrt(np.diff(starts)[words])
        scores = np.zeros(max(len(allowed), self._generation.size), np.float32)
        seconds = np.full(len(scores), np.nan)
        for number, wanted in self._generation.wanted(allowed):
            segment = self._generation.segments[number]
            found = self._files[number].scores(words, signatures, weights)
            if (frame_starts := segment.arrays.get("frame_starts")) is not None:
                best = best_rows(found, frame_starts)
                found, seconds[segment.ids[wanted]] = found[best], segment.arrays["seconds"][best[wanted]]
            scores[segment.ids[wanted]] = found[wanted]
        return scores[: len(allowed)], seconds[: len(allowed)]

    def hashes(self, allowed: Array) -> tuple[Array, Array]:
        """The ids of the allowed stills, and the hashes of their miniatures.

        Videos are left out, since one frame in common does not make a copy.
        """
        ids, hashes = [np.zeros(0, np.uint32)], [np.zeros(0, np.uint64)]
        for number, wanted in self._generation.wanted(allowed):
            segment = self._generation.segments[number]
            if (starts := segment.arrays.get("frame_starts")) is not None:
                wanted = wanted & np.isnan(segment.arrays["seconds"][starts[:-1]])
            ids.append(segment.ids[wanted])
            hashes.append(segment.arrays["hashes"][wanted])
        return np.concatenate(ids), np.concatenate(hashes)
