"""From the evidence in each frame of a video to one chance for the video, and the moments that gave it."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from annotate.arrays import Array
from annotate.tag import SHOWN_SCORE, Tag

DOUBT = 0.15
"""The share of its discount by which a video's best frame must clear the chance of a hit."""
BARELY = 0.05
"""Enough to keep such videos in order."""
MOST_MOMENTS = 12
NEARLY_AS_GOOD = 2.0
"""In log-odds. A frame that is further behind the best is no matching moment."""
UNTAGGED = 0.01
"""The chance of a frame that a tagger did not even give a hint."""
SUREST = 0.9999


def discounts(odds: Array, starts: Array) -> Array:
    """How far each video's mean odds are behind those of its best frame, as a logarithm.

    `odds` are the frames' log-odds, and `starts` has each video's first and then the end. More frames of the
    same cost nothing, and the best of many unrelated frames counts for less than the best of a few.
    """
    counts = np.diff(starts)
    behind = odds - np.repeat(np.maximum.reduceat(odds, starts[:-1]), counts)
    return np.asarray(-np.log(np.add.reduceat(np.exp(behind), starts[:-1]) / counts), np.float32)


def discounted(best: Array, discount: Array, least_chance: float) -> Array:
    """Videos' log-odds, from those of their best frames. `least_chance` is that of a hit.

    One clear moment keeps a film among the hits, though behind those that show more of the thing.
    """
    least = math.log(least_chance / (1 - least_chance))
    clearance = best - DOUBT * discount - least
    floor = np.where(clearance > 0, least + BARELY * clearance, -np.inf)
    return np.asarray(np.maximum(best - discount, floor), np.float32)


def pooled(odds: Array) -> float:
    """One video's log-odds of having a tag, from its frames'."""
    return float(discounted(odds.max(), discounts(odds, np.array([0, len(odds)])), SHOWN_SCORE)[0])


def best_moments(seconds: Array, odds: Array) -> tuple[float, ...]:
    """The best first."""
    order = np.argsort(-odds, kind="stable")[:MOST_MOMENTS]
    return tuple(seconds[order[odds[order] >= odds.max() - NEARLY_AS_GOOD]].tolist())


def agreed_moments(offers: Sequence[Sequence[float]]) -> tuple[float, ...]:
    """Each part of a query offers its moments, the best first. These are the ones that most parts offer."""
    votes = Counter(second for offer in offers for second in set(offer))
    most = [second for second, count in votes.items() if count == max(votes.values())]
    ranks = {second: sum(offer.index(second) for offer in offers if second in offer) for second in most}
    return tuple(sorted(most, key=ranks.__getitem__)[:MOST_MOMENTS])


def tags_of_video(frames: Mapping[float, Sequence[Tag]]) -> list[Tag]:
    """From the tags of each frame, by second. A tag keeps the box of its best frame, and no regions."""
    by_name: defaultdict[str, dict[float, Tag]] = defaultdict(dict)
    for second, tags in frames.items():
        for tag in tags:
            by_name[tag.name][second] = tag
    seconds, found = np.array(list(frames)), []
    for own in by_name.values():
        chances = np.clip([own[at].score if at in own else 0 for at in frames], UNTAGGED, SUREST)
        odds = np.log(chances / (1 - chances))
        moments = tuple(at for at in best_moments(seconds, odds) if at in own)
        score = 1 / (1 + math.exp(-pooled(odds)))
        if moments:
            found.append(replace(own[moments[0]], score=float(score), regions=(), moments=moments))
    return sorted(found, key=lambda tag: -tag.score)
