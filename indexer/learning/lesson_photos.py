"""Which of a library's photos a lesson reads, so that a round costs the same in a library of any size."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from annotate.arrays import Array, highest, unit_rows
from annotate.matching.copies import miniature_distances
from annotate.matching.miniature import MINIATURE_BYTES, orientations
from annotate.sampling import shuffled_sample
from indexer.catalog.identities import Identities
from indexer.indexes.video_vectors import PhotoVectors

SAMPLE = 1200
"""Unjudged photos that are drawn by lot."""
LIKELIEST = 400
"""Those most like the examples, and as many that fit the name best. A rare thing is in no sample by lot."""
RESCORED = 800
"""Of the photos outside the sample, a preview scores this many in full."""
RIDGE = 0.3
QUESTIONS = 10
QUESTION_CANDIDATES = 200


def likeliest(index: PhotoVectors, yes: Sequence[int], name_chances: Array | None, unjudged: Array) -> Array:
    """The ids of the unjudged photos among which the tag's own, and its near misses, will mostly be."""
    ids = np.flatnonzero(unjudged)
    ordinary = index.vectors(shuffled_sample(ids, SAMPLE)).mean(axis=0)
    orders = [index.similarities(unit_rows(index.vectors(yes).mean(axis=0) - ordinary), unjudged)]
    orders += [] if name_chances is None else [name_chances]
    return np.asarray(ids[np.unique([highest(scores[ids], LIKELIEST) for scores in orders])])


def with_lot(chosen: Array, unjudged: Array) -> dict[int, float]:
    """Those photos and a sample of the others, each with the number of photos that it stands for."""
    others = np.setdiff1d(np.flatnonzero(unjudged), chosen, assume_unique=True)
    drawn = shuffled_sample(others, SAMPLE).tolist()
    counts = dict.fromkeys(chosen.tolist(), 1.0) | {photo: len(others) / len(drawn) for photo in drawn}
    return dict(sorted(counts.items()))


def promising(index: PhotoVectors, sampled: Array, odds: Array, among: Array) -> Array:
    """The ids in a mask that rank highest in the index, by a ridge regression on the sample's odds."""
    ids = np.flatnonzero(among)
    if len(ids) <= RESCORED:
        return ids
    centred = (vectors := index.vectors(sampled)) - vectors.mean(axis=0)
    scatter = centred.T @ centred + RIDGE * np.eye(centred.shape[1], dtype=np.float32)
    weights = cho_solve(cho_factor(scatter), centred.T @ odds.astype(np.float32))
    return ids[highest(index.similarities(unit_rows(weights), among)[ids], RESCORED)]


def questions(identities: Identities, doubtful: Sequence[int], judged: Iterable[int]) -> list[int]:
    """The first of the doubtful photos that are no copy of each other, nor of one that has been judged."""
    candidates = doubtful[:QUESTION_CANDIDATES]
    miniatures = identities.miniatures(candidates)
    known = b"".join(each.data for each in identities.miniatures(judged).values())
    asked: list[int] = []
    for photo in candidates:
        if len(asked) == QUESTIONS:
            break
        if miniature := miniatures.get(photo):
            others = np.frombuffer(known, np.uint8).reshape(-1, 1, MINIATURE_BYTES)
            turned = orientations(np.frombuffer(miniature.data, np.uint8))
            if (miniature_distances(others, turned) <= 1).any():
                continue
            known += miniature.data
        asked.append(photo)
    return asked
