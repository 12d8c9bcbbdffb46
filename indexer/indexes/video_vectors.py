"""The vector index of a library that has videos.

Among the photos' rows a video has its cover's. All its frames are in a second index within the same
segments, in which each is a photo of its own. So stills cost no more for the videos beside them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotate.arrays import Array, best_rows, highest
from indexer.catalog.frames import Frame, frame_table, frames_of
from indexer.indexes.segments import Generation
from indexer.indexes.vectors import VectorIndex, build_vectors

PREFIX = "frames."

Reader = Callable[[bytes], Array]


def build_with_frames(
    records: Iterable[bytes], vectors: Reader, words: Reader | None, windows: Reader | None
) -> dict[str, Array]:
    videos: dict[int, list[Frame]] = {}

    def covers() -> Iterator[bytes]:
        for row, frames in enumerate(map(frames_of, records)):
            if frames[0].at is not None:
                videos[row] = frames
            yield frames[0].record

    arrays = build_vectors(covers(), vectors, words, windows)
    if not videos:
        return arrays
    own = build_vectors(
        (each.record for frames in videos.values() for each in frames), vectors, None, windows
    )
    own |= frame_table([[each.at for each in frames] for frames in videos.values()])
    own["videos"] = np.array(list(videos), np.uint32)
    return arrays | {PREFIX + name: array for name, array in own.items() if name != "users"}


class FrameIndex:
    """Frames are numbered from 0, and those of one video follow each other."""

    def __init__(self, generation: Generation) -> None:
        segments, ids, counts, seconds, first = [], [], [], [], 0
        for segment, current in zip(generation.segments, generation.current, strict=True):
            own = {
                name.removeprefix(PREFIX): each
                for name, each in segment.arrays.items()
                if name.startswith(PREFIX)
            }
            if own:
                numbers = first + np.arange(len(own["seconds"]), dtype=np.uint32)
                segments.append(replace(segment, arrays=own | {"ids": numbers}))
                ids.append(np.where(current[own["videos"]], segment.ids[own["videos"]], 0))
                counts.append(np.diff(own["frame_starts"]))
                seconds.append(own["seconds"])
                first += len(numbers)
        self.vectors = VectorIndex(Generation(segments))
        self.video_ids: Array = np.concatenate([np.zeros(0, np.intp), *ids], dtype=np.intp)
        """0, which is no photo's id, for a record that has been replaced."""
        self.counts: Array = np.concatenate([np.zeros(0, np.intp), *counts], dtype=np.intp)
        self.seconds: Array = np.concatenate([np.zeros(0), *seconds])

    def among(self, allowed: Array) -> tuple[Array, Array, Array]:
        """The ids of the allowed videos, a mask of their frames, and where each one's begin among those."""
        wanted = (self.video_ids > 0) & (self.video_ids < len(allowed))
        wanted[wanted] = allowed[self.video_ids[wanted]]
        return (
            self.video_ids[wanted],
            np.repeat(wanted, self.counts),
            np.append(0, np.cumsum(self.counts[wanted])),
        )

    def best(self, vector: Array, allowed: Array) -> tuple[Array, Array, Array]:
        """The ids of the allowed videos, and the cosine and the second of each one's most similar frame."""
        ids, frames, starts = self.among(allowed)
        if not len(ids):
            return ids, np.zeros(0, np.float32), np.zeros(0)
        cosines = self.vectors.similarities(vector, frames)[frames]
        best = best_rows(cosines, starts)
        return ids, cosines[best], self.seconds[frames][best]


class PhotoVectors:
    """A video is as similar to a vector as its best frame is. `VectorIndex` explains the methods."""

    def __init__(self, generation: Generation) -> None:
        self.covers = VectorIndex(generation)
        """In which each video is its cover."""
        self.frames = FrameIndex(generation)

    @property
    def idf(self) -> Array:
        return self.covers.idf

    def vectors(self, photo_ids: Iterable[int]) -> Array:
        return self.covers.vectors(photo_ids)

    def similarities(self, vector: Array, allowed: Array) -> Array:
        scores = self.covers.similarities(vector, allowed)
        ids, cosines, _ = self.frames.best(vector, allowed)
        scores[ids] = cosines
        return scores

    def cosines(self, vector: Array, photo_ids: Array) -> Array:
        cosines = self.covers.cosines(vector, photo_ids)
        ids, best, _ = self.frames.best(vector, _mask(photo_ids))
        order = np.argsort(photo_ids)
        cosines[order[np.searchsorted(photo_ids, ids, sorter=order)]] = best
        return cosines

    def nearest(self, vector: Array, allowed: Array, count: int) -> Array:
        found = self.covers.nearest(vector, allowed, count)
        ids, cosines, _ = self.frames.best(vector, allowed)
        if not len(ids):
            return found
        found = np.union1d(found, ids[highest(cosines, count)])
        return np.asarray(found[highest(self.cosines(vector, found), count)])

    def moments(self, vector: Array, photo_ids: Sequence[int]) -> dict[int, float]:
        """For the videos among these, the second of the most similar frame."""
        ids, _, seconds = self.frames.best(vector, _mask(np.array(photo_ids, np.intp)))
        return dict(zip(ids.tolist(), seconds.tolist(), strict=True))


def _mask(photo_ids: Array) -> Array:
    mask = np.zeros(photo_ids.max(initial=0) + 1, bool)
    mask[photo_ids[photo_ids > 0]] = True
    return mask
