"""The order of hits. Undated photos come after the dated ones, whichever way the dates run."""

import numpy as np

from annotate.arrays import Array, highest
from indexer.indexes.documents import MISSING
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.records import Photo, Sort

UNDATED_OFFSET = -(10**11)
"""Seconds. It puts any file's time before the earliest date that a photo can have."""


def sorting_moment(photo: Photo) -> int:
    """Keeps together the undated photos, and those of which only the year is known, for a heading each."""
    if not photo.taken:
        return photo.moment + UNDATED_OFFSET
    opens_january = photo.taken.endswith("-01-01T00:00:00") and photo.metadata.taken_precision != "year"
    return photo.moment + opens_january


def runs_by_date(sort: Sort, scores: Array) -> bool:
    """Given the hits' scores. All of a person's, a year's or an album's photos match alike."""
    return sort in ("newest", "oldest") or (sort == "relevance" and bool((scores == scores[:1]).all()))


def ranked(ids: Array, scores: Array, generation: KeywordGeneration, sort: Sort, count: int) -> Array:
    """The first `count` of the ids in order, without sorting the rest. Equal scores go newest first."""
    recency = generation.recency
    if not count:
        return ids[:0]
    if sort == "newest":
        return np.asarray(ids[highest(recency[ids], count)])
    if sort == "oldest":
        undated = generation.column("taken")[ids] == MISSING
        return np.asarray(ids[highest(4 * UNDATED_OFFSET * generation.size * undated - recency[ids], count)])
    if sort == "rating":
        scores = generation.column("rating")
    if count < len(ids):
        own = scores[ids]
        edge = np.partition(own, -count)[-count]
        above, tied = ids[own > edge], ids[own == edge]
        ids = np.concatenate([above, tied[highest(recency[tied], count - len(above))]])
    return ids[np.lexsort((-recency[ids], -scores[ids]))][:count]
