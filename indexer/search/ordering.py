"""The order of hits. Undated photos come after the dated ones, whichever way the dates run."""

from collections.abc import Callable

import numpy as np

from annotate.arrays import Array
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


def ranked(ids: Array, scores: Array, generation: KeywordGeneration, sort: Sort, wanted: slice) -> Array:
    """A stretch of the ids in order, without sorting the rest. Equal scores go newest first."""
    start, stop, _ = wanted.indices(len(ids))
    if start >= stop:
        return ids[:0]
    recency = generation.recency
    if sort == "oldest":
        undated = generation.column("taken")[ids] == MISSING
        keys = 4 * UNDATED_OFFSET * generation.size * undated - recency[ids]
    else:
        keys = {"newest": recency, "rating": generation.column("rating"), "relevance": scores}[sort][ids]
    places = _foremost(keys, stop, lambda tied: recency[ids[tied]])
    ids, keys = ids[places], keys[places]
    places = _foremost(-keys, stop - start, lambda tied: -recency[ids[tied]])
    ids, keys = ids[places], keys[places]
    return ids[np.lexsort((-recency[ids], -keys))]


def _foremost(keys: Array, count: int, tie_breakers: Callable[[Array], Array]) -> Array:
    """The places of the greatest keys, in no order."""
    if count >= len(keys):
        return np.arange(len(keys))
    edge = np.partition(keys, -count)[-count]
    above, tied = np.flatnonzero(keys > edge), np.flatnonzero(keys == edge)
    room = count - len(above)
    return np.concatenate([above, tied[np.argpartition(tie_breakers(tied), -room)[-room:]]])
