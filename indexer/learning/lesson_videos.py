"""Videos in a lesson. Each counts once, as the frame that bears on the lesson."""

from collections.abc import Iterable

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.description import Description
from annotate.learning.taught_tag import TaughtTag
from annotate.pooling import best_moments, pooled
from indexer.catalog.store import FeatureStore
from indexer.indexes.video_vectors import PhotoVectors
from indexer.learning.examples import LessonExamples

NAME_WEIGHT = 3
"""The cosines of pictures with a name vary about a third as much as those of pictures with each other."""
ROUNDS = 2
FRAMES_SCORED = 6000
"""In a preview. The least likely videos are judged by one frame."""


def sought_direction(
    index: PhotoVectors, store: FeatureStore, examples: LessonExamples, name: Array | None
) -> Array:
    """What the examples have in common. Of a video among them, the frame most like the others counts."""
    direction = np.zeros(1, np.float32) if name is None else NAME_WEIGHT * name
    moments: dict[int, float] = {}
    for _ in range(ROUNDS):
        shown = store.descriptions(examples.yes, moments)
        vectors = {photo: description.vector for photo, description in shown.items()}
        total = np.sum(list(vectors.values()), axis=0)
        for video in index.moments(total, list(vectors)):
            others = direction + unit_rows(total - vectors[video])
            moments |= index.moments(unit_rows(others), [video]) if others.any() else {}
    return unit_rows(direction + unit_rows(total))


def shown_moments(
    index: PhotoVectors, direction: Array, ids: Iterable[int], examples: LessonExamples
) -> dict[int, float]:
    """A video's frame that is most like the examples: the thing itself, or else its nearest miss.

    Regions are marked on a video's cover, so that stays.
    """
    return index.moments(direction, [photo for photo in ids if photo not in examples.regions])


def as_wholes(
    store: FeatureStore, tag: TaughtTag, videos: Iterable[int]
) -> dict[int, tuple[float, tuple[float, ...]]]:
    """For the first of these videos, the log-odds by all frames, as tagging gives them, and the moments."""
    found, room = {}, FRAMES_SCORED
    for video in videos:
        if room > 0 and (frames := store.frames("scene", [video], Description.from_bytes).get(video)):
            odds, room = tag.odds(list(frames.values())), room - len(frames)
            found[video] = pooled(odds), best_moments(np.array(list(frames)), odds)
    return found
