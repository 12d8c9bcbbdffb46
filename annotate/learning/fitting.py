"""Training an annotator: vectors, a cross-validated grid search, the final SVMs, and their calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.learning.annotator import Annotator
from annotate.learning.background_negatives import background_negatives
from annotate.learning.photo_vectors import VECTORS
from annotate.learning.recipes import TUNED, AnnotatorRecipe
from annotate.sampling import deal_folds, rarest_class
from annotate.svm.calibration import Sigmoids, fit_sigmoids
from annotate.svm.solvers import AgainstRest, InPairs
from annotate.tag import Box

ENOUGH_HELD_OUT = 8000
"""Once this many photos have been held out, further folds cost time and add no precision."""
BACKGROUND_WEIGHT = 3
"""Background negatives weigh at most this many times the photos, or they would swamp a small class."""
BACKGROUND_PER_PHOTO = 30
"""Scores are calibrated for a library with this many ordinary photos to each photo of the classes."""
LEAST_LOSS, LOSS_PER_ERROR = 0.1, 3
"""To keep ordinary photos untagged, a class's threshold may rise until it loses this share of its photos,
plus this many times the error rate. There is a limit because ordinary photos really do show some classes."""
HIGHEST_THRESHOLD = 0.5
"""A photo with a higher margin is always tagged, even if the class's training photos all scored more."""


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
    recipe: AnnotatorRecipe = TUNED,
    crops: Sequence[Crop] = (),
) -> Annotator:
    """`targets` is (photos, classes): above 0 shows the class, below 0 does not; the size is a weight."""
    photos, others = len(descriptions), background_negatives(codebook) if recipe.background_negatives else []
    everything = [*descriptions, *(crop.description for crop in crops)]
    vectors = VECTORS[recipe.vectors](codebook, everything, [None] * photos + [crop.box for crop in crops])
    vectors = np.vstack([vectors, *others])
    negatives = np.full((len(others), len(names)), -min(1, BACKGROUND_WEIGHT * photos / max(len(others), 1)))
    rows = np.vstack(
        [targets, *(_crop_targets(crop, targets) for crop in crops), negatives], dtype=np.float32
    )
    folds = deal_folds(rarest_class(targets), recipe.folds)
    # A crop is held out with its photo. Accuracy is measured on whole photos, since tagging has no boxes.
    folds = np.concatenate(
        [folds, folds[[crop.photo for crop in crops]], np.arange(len(others)) % recipe.folds]
    )
    folds[folds * photos >= ENOUGH_HELD_OUT * recipe.folds] = -1

    accuracy, gamma, cost, held, solver = max(
        _trials(vectors, rows, folds, recipe, photos), key=itemgetter(0)
    )
    sigmoids = _calibrate(held[:photos], rows[:photos], held[len(everything) :], recipe.missed)
    training = {"cost": cost, "gamma": gamma, "cross_validated_accuracy": accuracy}
    return Annotator(
        codebook, tuple(names), recipe.name, recipe.vectors, solver.fit(cost), sigmoids, training
    )


def _trials(
    vectors: Array, rows: Array, folds: Array, recipe: AnnotatorRecipe, photos: int
) -> Iterator[tuple[float, float, float, Array, InPairs | AgainstRest]]:
    for gamma in recipe.gammas:
        solver = (InPairs if recipe.pairwise else AgainstRest)(vectors, rows, gamma)
        for cost in recipe.costs:
            held = solver.held_out(folds, cost)
            yield _accuracy(held[:photos], rows[:photos]), gamma, cost, held, solver


def _crop_targets(crop: Crop, targets: Array) -> Array:
    """The photo's other classes may or may not be inside the box."""
    row: Array = np.minimum(targets[crop.photo], 0)
    row[crop.label] = 1
    return row


def _accuracy(held: Array, targets: Array) -> float:
    """The share of held-out, labelled photos whose best class is one of theirs."""
    judged = (targets > 0).any(axis=1) & ~np.isnan(held).all(axis=1)
    best = np.nan_to_num(held, nan=-np.inf).argmax(axis=1)
    return float((judged & (targets[np.arange(len(held)), best] > 0)).sum() / max(int(judged.sum()), 1))


def _calibrate(held: Array, targets: Array, held_background: Array, missed: float) -> Sigmoids:
    """The labelled photos set each curve's slope. It reaches 0.5 at the highest of three thresholds."""
    weight = BACKGROUND_PER_PHOTO * len(held) / max(len(held_background), 1)
    affordable = min(1.0, LEAST_LOSS + LOSS_PER_ERROR * (1 - _accuracy(held, targets)))
    # The only example of a class was judged by an SVM that had never seen the class.
    held = np.where((targets > 0).sum(axis=0) > 1, held, np.nan)
    if ((targets > 0).sum(axis=1) <= 1).all() and (targets != 0).all():
        # Classes that exclude each other share one curve, so the highest margin has the highest score.
        held, targets, held_background = (each.reshape(-1, 1) for each in (held, targets, held_background))
    fitted = fit_sigmoids(held, targets)
    thresholds = -fitted.offset / fitted.slope
    if len(held_background):
        weights = np.vstack([targets, np.full_like(held_background, -weight)])
        with_background = fit_sigmoids(np.vstack([held, held_background]), weights)
        thresholds = np.maximum(
            thresholds,
            np.minimum(
                -with_background.offset / with_background.slope,
                _positives_quantile(held, targets, affordable),
            ),
        )
    if missed:
        # The negatives seldom include near relatives, such as another breed of dog. Where the classes are
        # easy to tell apart, the other thresholds would tag those relatives. This one lies just under the
        # margins of the class's own photos.
        thresholds = np.maximum(
            thresholds, np.minimum(_positives_quantile(held, targets, missed), HIGHEST_THRESHOLD)
        )
    return Sigmoids(fitted.slope, -fitted.slope * thresholds)


def _positives_quantile(held: Array, targets: Array, share: float) -> Array:
    """For each column, the margin under which `share` of its held-out positives fall."""
    columns = (margins[~np.isnan(margins)] for margins in np.where(targets > 0, held, np.nan).T)
    return np.array([np.quantile(each, share) if len(each) else -np.inf for each in columns], np.float32)
