"""Training an annotator: vectors, a cross-validated grid search, the final SVMs, and their calibration."""

from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.learning.annotator import Annotator
from annotate.learning.calibration import fit_sigmoids
from annotate.learning.kernels import nystrom
from annotate.learning.machines import OneAgainstRest
from annotate.learning.photo_vectors import VECTORS
from annotate.learning.recipes import TUNED, Recipe
from annotate.learning.svm import balanced, deal_folds, fit_linear, held_out_margins


def train_annotator(
    codebook: Codebook,
    descriptions: Sequence[Description],
    names: Sequence[str],
    targets: Array,
    recipe: Recipe = TUNED,
) -> Annotator:
    """`targets` is (photos, classes): +1 shows the class, -1 does not, 0 unknown."""
    vectors = VECTORS[recipe.vectors](codebook, descriptions, None)
    folds = deal_folds(targets.argmax(axis=1), recipe.folds)
    gamma, cost = recipe.gammas[0], recipe.costs[0]
    kernel = nystrom(vectors[:4096], gamma) if gamma else None
    features = kernel.features(vectors) if kernel else vectors
    held = held_out_margins(features, balanced(targets), folds, cost)
    svms = fit_linear(features, balanced(targets), cost)
    svms = kernel.on_kernel(svms) if kernel else svms
    machine = OneAgainstRest(
        kernel.landmarks if kernel else vectors[:0], np.array(gamma), svms.weights, svms.bias
    )
    return Annotator(
        codebook, tuple(names), recipe.name, recipe.vectors, machine, fit_sigmoids(held, targets)
    )
