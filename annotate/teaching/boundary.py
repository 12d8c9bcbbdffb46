"""Where a taught tag ends, and which reading of the lesson to believe.

A lesson can be read in more than one way: the name says what is meant, or only the examples do. Each reading
orders the photos, and each cut through that order is a guess at the tag. Bayes' rule weighs the guesses.
Examples are taken to be drawn from the tag, so a guess that takes in four times as many photos explains each
example a quarter as well. That is what prefers black dogs to dogs before anybody has said no.

The constants were chosen on lessons from several collections at once: see benchmarks/lessons.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from annotate.arrays import Array

# Scores are put on a scale where an ordinary photo has 0 and the usual example 1. The lead is that
# distance, in standard deviations of the library's scores.
ORDINARY_QUANTILE = 0.25
"""Under the median, since half of a library may show the family's dog."""
USUAL_LEAD = 3.0
LEAST_LEAD = 1.2
SLOPE_GROWTH = 0.7
"""The slope grows as this power of the lead."""
CUTS = np.linspace(0.1, 1.5, 29)
STRAY_EXAMPLES = 0.3
"""The share of examples that say nothing of the cut, since the thing is too small or hidden in them."""
WRONG_REJECTIONS = 0.02
REJECTION_WEIGHT = 0.4
"""People reject the very worst mistakes, so a rejected photo overstates how many like it are wrong."""
FIRST_EXAMPLES = 5
"""After these, about as many examples as rejections are answers to questions, which lie near the cut."""
COMMONEST = 5.0
"""A tag that is this many times too common to be rare gains no more by being commoner."""
IMAGINED_PHOTOS = 200
"""Without the tag. They join the library, since a handful of photos is no sign that a tag is common."""


@dataclass(frozen=True)
class Expectation:
    """What lessons that were read in one way have been like, at the usual lead."""

    cut: float
    cut_spread: float
    cut_decline: float
    """For each unit of the lead's logarithm: examples that stand far out are better than most of the tag."""
    slope: float
    """Log-odds for each unit of the scale."""
    caution: float
    """Log-odds that are taken off, since a library has more near misses than a lesson shows."""
    rare_share: float
    """Near misses seldom outnumber a tag that takes in more of the library, so its odds grow in step."""


@dataclass(frozen=True, eq=False)
class Reading:
    scores: Array
    expectation: Expectation
    prior: float = 0.0
    """The logarithm of how likely this reading is beforehand, beside the others."""


@dataclass(frozen=True, eq=False)
class Boundary:
    """A photo's log-odds are its scores times `gains`, plus `bias`."""

    gains: Array
    bias: float
    beliefs: Array
    """The chance of each reading."""


def place_boundary(readings: Sequence[Reading], verdicts: Array, counts: Array) -> Boundary:
    """`counts` says how many of the library's photos each row stands for."""
    guesses = [_guesses(reading, verdicts, counts) for reading in readings]
    gains, biases, evidence = map(np.array, zip(*guesses, strict=True))
    chances = softmax(evidence)
    beliefs = chances.sum(axis=1)
    return Boundary(beliefs * gains, float((chances * biases).sum()), beliefs)


def spread(scores: Array, counts: Array) -> float:
    """The standard deviation that these scores would have over the library."""
    deviations = scores - np.average(scores, weights=counts)
    return max(float(np.sqrt(np.average(np.square(deviations), weights=counts))), 1e-6)


def _guesses(reading: Reading, verdicts: Array, counts: Array) -> tuple[float, Array, Array]:
    """The gain from score to log-odds, and for each cut its bias and the logarithm of its chance."""
    scores, expected = reading.scores.astype(np.float64), reading.expectation
    yes, no = verdicts > 0, verdicts < 0
    drawn = int(max(min(yes.sum(), FIRST_EXAMPLES), yes.sum() - no.sum()))
    ordinary = np.quantile(scores[~yes], ORDINARY_QUANTILE, weights=counts[~yes], method="inverted_cdf")
    deviation = spread(scores, counts)
    lead = max((np.sort(scores[yes])[-drawn:].mean() - ordinary) / deviation, LEAST_LEAD)
    slope = expected.slope * (lead / USUAL_LEAD) ** SLOPE_GROWTH
    gain = slope / (lead * deviation)
    biases = -gain * ordinary - slope * CUTS

    tagged = expit(gain * scores[:, None] + biases)
    share = np.average(tagged[~no], axis=0, weights=counts[~no]) + 1e-9
    unjudged = verdicts == 0
    found_share = counts[unjudged] @ tagged[unjudged] / (counts[~no].sum() + IMAGINED_PHOTOS)
    commonness = np.log(np.clip(found_share / expected.rare_share, 1, COMMONEST))
    mistaken = expit(gain * scores[no, None] + biases + commonness)
    usual_cut = expected.cut - expected.cut_decline * np.log(lead / USUAL_LEAD)
    evidence = (
        np.log((1 - STRAY_EXAMPLES) * tagged[yes] + STRAY_EXAMPLES * share).sum(axis=0)
        - drawn * np.log(share)
        + REJECTION_WEIGHT * np.log1p((WRONG_REJECTIONS - 1) * mistaken).sum(axis=0)
        - 0.5 * np.square((CUTS - usual_cut) / expected.cut_spread)
        - np.log(expected.cut_spread)
        + reading.prior
    )
    return gain, biases - expected.caution + commonness, evidence
