"""The same object: a shortlist from the inverted file, then a geometric check of stored keypoints."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotate.arrays import Array, highest
from annotate.matching.colours import LEAST_COLOUR_FIT, colour_fit
from annotate.matching.keypoints import Keypoints
from annotate.matching.pairs import Pairs, pairs_by_descriptor, pairs_by_word
from annotate.matching.query import View
from annotate.matching.verification import SURE_STRENGTH, Match, match
from indexer.catalog.store import FeatureStore, Moments
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.records import MAX_LIMIT
from indexer.search.by_example.example import Example, stored_keypoints

SHORTLIST = 50
"""Checked at a time. The search goes on down the list for as long as it keeps finding matches."""
LOOK_ALIKES = 5
"""The most similar scenes are checked too: a blurred snapshot may keep its looks and lose its words."""
THOROUGH = 5
"""So many of the most promising are compared descriptor by descriptor, at about 2 ms each."""
PROMISING = 3.0
"""Others are compared so only if their words alone agree this strongly and leave a doubt."""
PLAIN = 600
"""An example with fewer keypoints than this may be a crop that only its colours can place."""
BARE = 300
"""With fewer than this its embedding says little either, so a looser fit of colours is the best guess."""
LOOK_ALIKES_IF_PLAIN = 60
COLOUR_WORTH = 20
"""In pairs of keypoints. It puts the photo that a crop was cut from ahead of other shots of the place."""


@dataclass(frozen=True, eq=False)
class Finding:
    match: Match | None
    """None where only the colours fit."""
    colour_fit: float
    at: float | None
    """The second of a video's frame."""

    @property
    def verified(self) -> bool:
        return self.match is not None and self.match.verified

    @property
    def sureness(self) -> float:
        """From 0 to 1."""
        strength = self.match.inliers.strength if self.match else 0
        evidence = strength + self.colour_fit * max(COLOUR_WORTH, strength)
        return evidence / (evidence + SURE_STRENGTH)


@dataclass(frozen=True, eq=False)
class Candidate:
    photo_id: int
    at: float | None
    view: View
    keypoints: Keypoints
    pairs: Pairs
    seed: Pairs


class Lead(NamedTuple):
    """The view of the example, and the frame of a video, whose words agree most."""

    view: View
    at: float | None


class ObjectSearch:
    def __init__(self, store: FeatureStore, visual: VisualIndexes, example: Example) -> None:
        self._store, self._visual, self._example = store, visual, example

    def by_words(self, allowed: Array) -> dict[int, Lead]:
        """The photos whose words agree most, best first."""
        index = self._visual.keypoint_index()
        (plain, plain_at), (mirrored, mirrored_at) = (
            index.scores(view, allowed) for view in self._example.query
        )
        scores = np.maximum(plain, mirrored)
        ids = np.flatnonzero(scores)
        ids = ids[highest(scores[ids], MAX_LIMIT)]
        sides = mirrored[ids] > plain[ids]
        seconds = np.where(sides, mirrored_at[ids], plain_at[ids])
        return {
            photo_id: Lead(self._example.query[side], None if math.isnan(at) else at)
            for photo_id, side, at in zip(ids.tolist(), sides.tolist(), seconds.tolist(), strict=True)
        }

    def findings(self, by_words: Mapping[int, Lead], scenes: Moments) -> dict[int, Finding]:
        """The verified and the likely matches, by photo id. `scenes` has the look-alikes, best first."""
        ranked, look_alikes, query = list(by_words), list(scenes), self._example.query
        leading = {**scenes, **{each: lead.at for each, lead in by_words.items()}}

        def candidates(photo_ids: Sequence[int], both_ways: Sequence[int]) -> Iterator[Candidate]:
            ids = [*both_ways, *photo_ids]
            # A video's most similar frame may be another than the one whose words agree most.
            differing = [each for each in ids if scenes.get(each, leading[each]) != leading[each]]
            others = stored_keypoints(self._store, differing, scenes) if differing else {}
            for each, keypoints in stored_keypoints(self._store, ids, leading).items():
                views = (
                    query if each in both_ways else [by_words[each].view if each in by_words else query[0]]
                )
                frames = {leading[each]: keypoints} | ({scenes[each]: others[each]} if each in others else {})
                yield max(
                    (_candidate(each, *frame, view) for frame in frames.items() for view in views),
                    key=_promise,
                )

        shortlist = ranked[:SHORTLIST]
        first = list(candidates(shortlist, [*shortlist[:THOROUGH], *look_alikes[:LOOK_ALIKES]]))
        first.sort(key=_promise, reverse=True)
        found = self._checked(first[:THOROUGH], thorough=True) | self._checked(first[THOROUGH:])
        for start in range(SHORTLIST, len(ranked), SHORTLIST):
            weakest = ranked[start - SHORTLIST // 2 : start]
            if not any(found[each].verified for each in weakest if each in found):
                break
            found = self._checked(candidates(ranked[start : start + SHORTLIST], ())) | found
        detail = len(query[0].frames)
        if detail < PLAIN and not any(each.verified for each in found.values()):
            further = look_alikes[LOOK_ALIKES:LOOK_ALIKES_IF_PLAIN]
            found = (
                _by_colour([*candidates(further, ()), *first], LEAST_COLOUR_FIT * min(1, detail / BARE))
                | found
            )
        return found

    def _checked(self, candidates: Iterable[Candidate], thorough: bool = False) -> dict[int, Finding]:
        return {
            candidate.photo_id: Finding(found, found.colour_fit, candidate.at)
            for candidate in candidates
            if (found := self._check(candidate, thorough))
        }

    def match_with(self, photo_id: int, at: float | None) -> Match | None:
        """The better of the example's and its mirror image's verified matches with one photo."""
        checked = [
            self._check(_candidate(photo_id, at, keypoints, view), thorough)
            for keypoints in stored_keypoints(self._store, [photo_id], {photo_id: at}).values()
            for view in self._example.query
            for thorough in (True, False)
        ]
        verified = [each for each in checked if each and each.verified]
        return max(verified, key=lambda each: each.inliers.strength, default=None)

    def _check(self, candidate: Candidate, thorough: bool) -> Match | None:
        view, keypoints, pairs, seed = candidate.view, candidate.keypoints, candidate.pairs, candidate.seed
        if not thorough and seed.strength < PROMISING:
            return None
        if thorough or seed.strength < SURE_STRENGTH:
            pairs = pairs_by_descriptor(self._example.quantiser, view, keypoints)
            seed = max(pairs.agreement(), seed, key=lambda each: each.strength)
        found = match(view, keypoints, pairs, seed)
        return found if found and (found.verified or found.likely) else None


def _candidate(photo_id: int, at: float | None, keypoints: Keypoints, view: View) -> Candidate:
    pairs = pairs_by_word(view, keypoints)
    return Candidate(photo_id, at, view, keypoints, pairs, pairs.agreement())


def _by_colour(candidates: Iterable[Candidate], least: float) -> dict[int, Finding]:
    """One guess at most: a crop has one source, and more would push similar scenes down the page."""
    fits = {each: colour_fit(each.view, each.keypoints, each.pairs) for each in candidates}
    fittest = sorted(fits, key=lambda each: -fits[each])[:1]
    return {each.photo_id: Finding(None, fits[each], each.at) for each in fittest if fits[each] > least}


def _promise(candidate: Candidate) -> float:
    return candidate.seed.strength
