"""The SVM that finds a taught tag's regions, from those that a person marked."""

from collections.abc import Mapping, Sequence

import numpy as np

from annotate.arrays import Array
from annotate.regions.histograms import stacked_regions
from annotate.regions.selection import Marked, Selector
from annotate.svm.linear import LinearSvms
from annotate.teaching.sample import Sample

GROUP_PHOTOS = 40
"""The examples and the photos most like them, whose regions are clustered."""
NEGATIVE_PHOTOS = 120


def learn_regions(
    sample: Sample, verdicts: Array, odds: Array, marks: Mapping[int, Sequence[int]]
) -> LinearSvms:
    """The paper's guided-plus selection, with the marked photos as its validation set."""
    descriptions = sample.descriptions

    def regions_of(photos: Array) -> Array:
        return stacked_regions(sample.codebook, [descriptions[photo] for photo in photos])

    leaning = np.where(verdicts, np.copysign(np.inf, verdicts), odds)
    likeliest = np.argsort(-leaning, kind="stable")
    group = regions_of(likeliest[: min(GROUP_PHOTOS, np.count_nonzero(leaning > 0))])
    doubted = likeliest[verdicts[likeliest] <= 0]
    # The likelier half is left out, since it hides the concept's other photos, unless a person said no.
    unlikely = doubted[len(doubted) // 2 :]
    rejected = np.flatnonzero(verdicts < 0)[:NEGATIVE_PHOTOS]
    negatives = regions_of(np.union1d(unlikely[:: 1 + len(unlikely) // NEGATIVE_PHOTOS], rejected))
    clicked = [np.isin(np.arange(descriptions[photo].region_count), marks[photo]) for photo in marks]
    marked = Marked(regions_of(np.array([*marks])), np.concatenate(clicked))

    selector = Selector()
    chosen = selector.choose(group, negatives, marked).positives
    positives = np.concatenate([group[chosen], marked.vectors[marked.positive]])
    negatives = np.concatenate([negatives, marked.vectors[~marked.positive]])
    return selector.fit(positives, negatives, [np.arange(len(positives))])
