"""The same object: a shortlist from the inverted file, then a geometric check of stored keypoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array
from annotate.matching.keypoints import Keypoints
from annotate.matching.pairs import Pairs, pairs_by_descriptor, pairs_by_word
from annotate.matching.quantiser import Quantiser
from annotate.matching.query import Query, View
from annotate.matching.verification import BEYOND_DOUBT, Match, match
from indexer.records import MAX_LIMIT
from indexer.visual.vectors import best

if TYPE_CHECKING:
    from indexer.library import Library

SHORTLIST = 60
"""Checked at a time. The search goes on down the list for as long as it keeps finding matches."""
LOOK_ALIKES = 8
"""The most similar scenes are checked too: a blurred snapshot may keep its looks and lose its words."""
THOROUGH = 6
"""So many of the most promising are compared descriptor by descriptor, at about 2 ms each."""
PROMISING = 3.0
"""Others are compared so only if their words alone agree this strongly and leave a doubt."""


@dataclass(frozen=True, eq=False)
class Candidate:
    photo_id: int
    view: View
    keypoints: Keypoints
    pairs: Pairs
    seed: Pairs


def stored_keypoints(library: "Library", photo_ids: Sequence[int]) -> dict[int, Keypoints]:
    records = library.store.records(library.store.keys[1], photo_ids)
    return {photo_id: Keypoints.from_bytes(record) for photo_id, record in records.items()}


class ObjectSearch:
    def __init__(self, library: "Library", quantiser: Quantiser, query: Query) -> None:
        self._library, self._quantiser, self._query = library, quantiser, query

    def matches(self, allowed: Array, look_alikes: Sequence[int] = ()) -> dict[int, Match]:
        """The verified and the likely matches by photo id, strongest first."""
        index = self._library.visual.keypoint_index()
        plain, mirrored = (index.scores(view, allowed) for view in self._query)
        scores = np.maximum(plain, mirrored)
        ranked = best(scores, MAX_LIMIT)
        ranked = ranked[scores[ranked] > 0].tolist()
        found: dict[int, Match] = {}
        for start in range(0, max(len(ranked), 1), SHORTLIST):
            shortlist = ranked[start : start + SHORTLIST]
            first = [] if start else [*shortlist[:THOROUGH], *look_alikes[:LOOK_ALIKES]]
            candidates = [
                self._candidate(photo_id, keypoints, self._query[int(mirrored[photo_id] > plain[photo_id])])
                if photo_id not in first
                else max((self._candidate(photo_id, keypoints, view) for view in self._query), key=_promise)
                for photo_id, keypoints in stored_keypoints(self._library, first + shortlist).items()
                if photo_id not in found
            ]
            for place, candidate in enumerate(sorted(candidates, key=_promise, reverse=True)):
                if checked := self._check(candidate, thorough=not start and place < THOROUGH):
                    found[candidate.photo_id] = checked
            if not any(each in found and found[each].verified for each in shortlist[SHORTLIST // 2 :]):
                break
        return dict(sorted(found.items(), key=lambda item: (-item[1].inliers.strength, item[0])))

    def match_with(self, photo_id: int) -> Match | None:
        """The better of the example's and its mirror image's verified matches with one photo."""
        checked = [
            self._check(self._candidate(photo_id, keypoints, view), thorough)
            for keypoints in stored_keypoints(self._library, [photo_id]).values()
            for view in self._query
            for thorough in (True, False)
        ]
        verified = [each for each in checked if each and each.verified]
        return max(verified, key=lambda each: each.inliers.strength, default=None)

    @staticmethod
    def _candidate(photo_id: int, keypoints: Keypoints, view: View) -> Candidate:
        pairs = pairs_by_word(view, keypoints)
        return Candidate(photo_id, view, keypoints, pairs, pairs.agreement())

    def _check(self, candidate: Candidate, thorough: bool) -> Match | None:
        view, keypoints, pairs, seed = candidate.view, candidate.keypoints, candidate.pairs, candidate.seed
        if not thorough and seed.strength < PROMISING:
            return None
        if thorough or seed.strength < BEYOND_DOUBT:
            pairs = pairs_by_descriptor(self._quantiser, view, keypoints)
            seed = max(pairs.agreement(), seed, key=lambda each: each.strength)
        found = match(view, keypoints, pairs, seed)
        return found if found and (found.verified or found.likely) else None


def _promise(candidate: Candidate) -> float:
    return candidate.seed.strength
