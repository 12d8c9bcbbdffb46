"""Training an annotator: vectors, a cross-validated grid search, the final SVMs, and their calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.learning.annotator import Annotator
from annotate.learning.calibration import Sigmoids, fit_sigmoids
from annotate.learning.photo_vectors import VECTORS
from annotate.learning.recipes import TUNED, Recipe
from annotate.learning.solvers import AgainstRest, InPairs, rarest_class
from annotate.learning.svm import deal_folds
from annotate.tag import Box

ENOUGH_HELD_OUT = 8000
"""Photos. Once this many have been held out, further folds add time and no precision."""


@dataclass(frozen=True, eq=False)
class Crop:
    """An object cut out of a training photo: one more example of its class."""

    description: Description
    box: Box
    photo: int
    label: int


def train_annotator(
    codebook: Codebook,
    descriptions: Sequence[Description],
    names: Sequence[str],
    targets: Array,
    recipe: Recipe = TUNED,
    crops: Sequence[Crop] = (),
) -> Annotator:
    """`targets` is (photos, classes): above 0 shows the class, below 0 does not; the size is a weight."""
    photos = len(descriptions)
    everything = [*descriptions, *(crop.description for crop in crops)]
    vectors = VECTORS[recipe.vectors](codebook, everything, [None] * photos + [crop.box for crop in crops])
    rows = np.vstack([targets, *(_crop_targets(crop, targets) for crop in crops)]).astype(np.float32)
    folds = deal_folds(rarest_class(targets), recipe.folds)
    folds[folds * photos >= ENOUGH_HELD_OUT * recipe.folds] = -1
    folds = np.concatenate([folds, folds[[crop.photo for crop in crops]]])  # a crop goes with its photo

    best = None
    for gamma in recipe.gammas:
        solver = (InPairs if recipe.pairwise else AgainstRest)(vectors, rows, gamma)
        for cost in recipe.costs:
            held = solver.held_out(folds, cost)[
                :photos
            ]  # whole photos alone judge, as prediction has no boxes
            accuracy = _accuracy(held, targets)
            if best is None or accuracy > best[0]:
                best = accuracy, gamma, cost, held, solver
    assert best is not None
    accuracy, gamma, cost, held, solver = best
    training = {"cost": cost, "gamma": gamma, "cross_validated_accuracy": accuracy}
    sigmoids = _calibrate(held, targets)
    return Annotator(
        codebook, tuple(names), recipe.name, recipe.vectors, solver.fit(cost), sigmoids, training
    )


def _crop_targets(crop: Crop, targets: Array) -> Array:
    """The photo's other classes may or may not be inside the box."""
    row: Array = np.minimum(targets[crop.photo], 0)
    row[crop.label] = 1
    return row


def _accuracy(held: Array, targets: Array) -> float:
    """The share of held-out, labelled photos whose best class is one of theirs."""
    judged = (targets > 0).any(axis=1) & ~np.isnan(held).all(axis=1)
    best = np.nan_to_num(held, nan=-np.inf).argmax(axis=1)
    return float((judged & (targets[np.arange(len(held)), best] > 0)).sum() / max(judged.sum(), 1))


def _calibrate(held: Array, targets: Array) -> Sigmoids:
    # The only example of a class was judged by an SVM that had never seen the class.
    held = np.where((targets > 0).sum(axis=0) > 1, held, np.nan)
    if ((targets > 0).sum(axis=1) <= 1).all() and (targets != 0).all():
        # Rival classes share one curve, so the best score is always the best margin.
        return fit_sigmoids(held.reshape(-1, 1), targets.reshape(-1, 1))
    return fit_sigmoids(held, targets)
