"""From the evidence in each frame of a video to one chance for the video, and the moments that gave it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from annotate.arrays import Array
from annotate.tag import Tag

TEMPERATURE = 1.0
MOST_MOMENTS = 12
NEARLY_AS_GOOD = 2.0
"""In log-odds. A frame that is further behind the best is no matching moment."""
UNTAGGED = 0.01
"""The chance of a frame that a tagger did not even give a hint."""
SUREST = 0.9999


def pooled(odds: Array, starts: Array) -> Array:
    """The log-odds of each video, from those of its frames. `starts` has each one's first, and then the end.

    It is a soft maximum less the logarithm of the number of frames. So more frames of the same add nothing,
    and the best of many unrelated frames counts for less than the best of a few.
    """
    counts = np.diff(starts)
    best = np.maximum.reduceat(odds, starts[:-1])
    shares = np.add.reduceat(np.exp((odds - np.repeat(best, counts)) / TEMPERATURE), starts[:-1]) / counts
    return np.asarray(best + TEMPERATURE * np.log(shares), np.float32)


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
        score = 1 / (1 + np.exp(-float(pooled(odds, np.array([0, len(odds)]))[0])))
        if moments:
            found.append(replace(own[moments[0]], score=float(score), regions=(), moments=moments))
    return sorted(found, key=lambda tag: -tag.score)
