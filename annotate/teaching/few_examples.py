"""An SVM from a few examples and many photos that nobody has judged.

The unjudged photos are the only large supply of negatives, yet the very photos that are sought lie among
them. So their likeness to the examples labels them, lightly, and the doubtful ones are left out.
"""

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.sampling import deal_folds
from annotate.svm.linear import LinearSvms, balanced, fit_linear

FOLDS = 4
COST = 1.0
GUESS_WEIGHT = 0.06
"""Of a guessed label, beside a person's."""

# The rest are on a scale where the ordinary photo scores 0 and the ordinary example 1.
USUAL_CUT = 0.72
CUT_SPREAD = 0.12
DOUBT = 0.15
"""Photos this near the cut get no guessed label."""
SLOPE = 10.0
"""Log-odds for each unit."""
CUTS = np.linspace(0.05, 1.2, 116, dtype=np.float32)


def learn_from_few(vectors: Array, verdicts: Array) -> tuple[LinearSvms, Array]:
    """The mean of the folds' SVMs, and each row's margin from the one that left it out.

    `verdicts` are 1, -1, or 0 for unjudged; some must not be 1.
    """
    beyond = _guess(vectors, verdicts)
    beyond[np.where(verdicts > 0, np.inf, beyond).argmin()] = -1  # there is always one negative
    targets = np.where(verdicts, verdicts, GUESS_WEIGHT * np.sign(beyond) * (np.abs(beyond) > DOUBT))
    folds = deal_folds(targets, FOLDS)
    trains = folds[:, None] != np.arange(FOLDS)
    for side in (targets > 0, targets < 0):
        if side.sum() == 1:
            trains[side] = True
    svms = fit_linear(vectors, balanced(targets[:, None] * trains), COST)
    mean = LinearSvms(svms.weights.mean(axis=1, keepdims=True), svms.bias.mean(keepdims=True))
    return mean, svms.margins(vectors)[np.arange(len(folds)), folds]


def _guess(vectors: Array, verdicts: Array) -> Array:
    """How far each row is beyond the likeliest cut, judged by its likeness to the examples alone."""
    centred, is_example = unit_rows(vectors - vectors.mean(axis=0)), verdicts > 0
    likeness: Array = centred @ centred[is_example].mean(axis=0)
    if (count := int(is_example.sum())) > 1:  # an example's likeness to itself says nothing
        likeness[is_example] = (likeness[is_example] * count - 1) / (count - 1)
    likeness -= np.median(likeness[~is_example])
    likeness /= max(float(np.median(likeness[is_example])), float(likeness.std()), 1e-3)
    judged = verdicts != 0
    odds = SLOPE * (likeness[judged, None] - CUTS) * verdicts[judged, None]
    surprise = np.logaddexp(0, -odds).sum(axis=0) + 0.5 * np.square((CUTS - USUAL_CUT) / CUT_SPREAD)
    beyond: Array = likeness - CUTS[surprise.argmin()]
    return beyond
