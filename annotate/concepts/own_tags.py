"""Tags that people's keywords and corrections alone can teach, kept only where they prove learnable."""

from dataclasses import replace

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.groups import FEWEST_EXAMPLES, LabelledSample, people_targets
from annotate.learning.annotator import Annotator
from annotate.learning.fitting import train_annotator
from annotate.learning.photo_vectors import VECTORS
from annotate.learning.recipes import LIBRARY
from annotate.svm.calibration import Sigmoids
from annotate.svm.solvers import AgainstRest

MOST_NAMES = 100
FOLDS = 3
PRECISION = 0.95
LEAST_MARGIN = 0.2
"""Labelled photos cannot vouch for kinds of photo that nobody labelled, which lie near the boundary."""
LEAST_RECALL = 0.3
"""A model that finds less has learned a few photos, not the tag."""
FEWEST_NEGATIVES = 10
"""With fewer labelled photos to be wrong about, it is judged on the unlabelled ones too."""


def learn_own_tags(codebook: Codebook, sample: LabelledSample, concepts: ConceptList) -> Annotator | None:
    """An annotator of the tags that it gets right in cross-validation. "Holiday" is not one."""
    counts = {name: len(labels.positives) for name, labels in sample.labels.items()}
    commonest = sorted(counts, key=lambda name: (-counts[name], name))
    names = [name for name in commonest if FEWEST_EXAMPLES <= counts[name] < len(sample.descriptions)]
    if not (names := names[:MOST_NAMES]):
        return None
    targets = people_targets(sample, names, concepts)
    vectors = VECTORS[LIBRARY.vectors](codebook, sample.descriptions, None)
    held = AgainstRest(vectors, targets, LIBRARY.gammas[0]).held_out(_folds(targets), LIBRARY.costs[0])
    cuts = np.array([_sure_cut(*columns) for columns in zip(held.T, targets.T, strict=True)], np.float32)
    proven = np.flatnonzero(np.isfinite(cuts))
    if not len(proven):
        return None
    names = [names[column] for column in proven]
    annotator = train_annotator(codebook, sample.descriptions, names, targets[:, proven], LIBRARY)
    # Unlabelled photos of the thing counted against it in calibration, so the curve is centred anew.
    slope = np.broadcast_to(annotator.sigmoids.slope, len(proven)).copy()
    return replace(annotator, sigmoids=Sigmoids(slope, -slope * cuts[proven]))


def _folds(targets: Array) -> Array:
    """Each tag's photos in runs, not shuffled, so that a burst of shots does not vouch for itself."""
    positive = targets > 0
    strata = np.where(positive.any(axis=1), (positive / positive.sum(axis=0)).argmax(axis=1), -1)
    folds = np.empty(len(targets), np.intp)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        folds[rows] = np.arange(len(rows)) * FOLDS // len(rows)
    return folds


def _sure_cut(margins: Array, targets: Array) -> float:
    """The least margin above which held-out photos are precisely right; infinity if none is."""
    judged = (np.abs(targets) >= 1) | (np.count_nonzero(targets <= -1) < FEWEST_NEGATIVES)
    order = np.argsort(-margins[judged])
    falling, right = margins[judged][order], targets[judged][order] > 0
    # A tag that nearly every photo has is easy to guess, so the few without it count for as many.
    weight = max(1.0, right.sum() / max(int(np.count_nonzero(~right)), 1))
    found, wrong = right.cumsum(), weight * (~right).cumsum()
    enough = found >= max(FEWEST_EXAMPLES - 1, LEAST_RECALL * right.sum())
    sure = np.flatnonzero(right & enough & (falling > LEAST_MARGIN) & (found >= PRECISION * (found + wrong)))
    if right.all() or not len(sure):
        return np.inf
    # Halfway down to the next photo, or to the least margin.
    last = sure[-1]
    return float(falling[last] + falling[last + 1 : last + 2].max(initial=LEAST_MARGIN)) / 2
