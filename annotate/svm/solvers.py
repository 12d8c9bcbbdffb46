"""The two ways to fit an annotator's SVMs for one kernel width: each class against the rest, or in pairs."""

import numpy as np

from annotate.arrays import Array
from annotate.sampling import rarest_class, spread_sample
from annotate.svm.kernels import nystrom, rbf
from annotate.svm.linear import balanced, fit_linear, held_out_margins
from annotate.svm.machines import OneAgainstOne, OneAgainstRest, pair_margins

MAX_LANDMARKS = 4096
"""Up to this many photos the kernel SVM is exact. Past it, time and memory grow only linearly."""
CLASSLESS_LANDMARKS = 400
"""Photos of no class can only lower margins, and a few hundred landmarks are enough for that."""
FAR_MARGIN = -1.0
"""The fixed bias of a kernel SVM, which is the margin of a photo unlike every training photo."""
MAX_SEARCHED = 5000
"""libsvm's time grows with the square of the photos, so its grid search reads an even sample."""


class AgainstRest:
    def __init__(self, vectors: Array, targets: Array, gamma: float) -> None:
        self._gamma = gamma
        if gamma:
            count = min(MAX_LANDMARKS, int((targets > 0).any(axis=1).sum()) + CLASSLESS_LANDMARKS)
            self._kernel = nystrom(vectors[spread_sample(rarest_class(targets), count)], gamma)
            self._features, self._targets = self._kernel.features(vectors), targets
        else:
            self._features, self._targets = vectors, balanced(targets)
        self._bias = FAR_MARGIN if gamma else None

    def held_out(self, folds: Array, cost: float) -> Array:
        return held_out_margins(self._features, self._targets, folds, cost, bias=self._bias)

    def fit(self, cost: float) -> OneAgainstRest:
        svms = fit_linear(self._features, self._targets, cost, bias=self._bias)
        if not self._gamma:
            return OneAgainstRest(self._features[:0].copy(), np.array(0.0), svms.weights, svms.bias)
        svms = self._kernel.on_kernel(svms)
        return OneAgainstRest(self._kernel.landmarks, np.array(self._gamma), svms.weights, svms.bias)


class InPairs:
    """libsvm, as in the paper. A photo with several classes is an example of each."""

    def __init__(self, vectors: Array, targets: Array, gamma: float) -> None:
        self._vectors = vectors.astype(np.float16).astype(np.float32)  # rounded as the model stores them
        self._gamma, self._shape = gamma, targets.shape
        self._rows, self._classes = np.nonzero(targets > 0)
        self._searched = spread_sample(self._classes, MAX_SEARCHED)
        sample = self._vectors[self._rows[self._searched]]
        self._gram = rbf(sample, sample, gamma)

    def held_out(self, folds: Array, cost: float) -> Array:
        rows, classes = self._rows[self._searched], self._classes[self._searched]
        margins = np.full(self._shape, np.nan, np.float32)
        for fold in np.unique(folds[folds >= 0]):
            held = folds[rows] == fold
            present = np.unique(classes[~held])
            if len(present) > 1 and held.any():
                support, *parts = _libsvm(self._gram[np.ix_(~held, ~held)], classes[~held], cost)
                kernel = self._gram[np.ix_(held, np.flatnonzero(~held)[support])]
                margins[np.ix_(rows[held], present)] = pair_margins(kernel, *parts)
        return margins

    def fit(self, cost: float) -> OneAgainstOne:
        vectors = self._vectors[self._rows]
        if len(self._searched) == len(vectors):
            support, *parts = _libsvm(self._gram, self._classes, cost)
        else:
            support, *parts = _libsvm(vectors, self._classes, cost, self._gamma)
        return OneAgainstOne(vectors[support], np.array(self._gamma), *parts)


def _libsvm(
    rows: Array, classes: Array, cost: float, gamma: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """Support rows; the counts, weights and bias of `OneAgainstOne`. With no gamma, rows are a kernel."""
    from sklearn.svm import SVC  # a second's import, which only this recipe needs

    svc = (SVC(C=cost, gamma=gamma) if gamma else SVC(C=cost, kernel="precomputed")).fit(rows, classes)
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn flips a lone pair
    weights, bias = (np.asarray(sign * part, np.float32) for part in (svc.dual_coef_, svc.intercept_))
    return svc.support_, svc.n_support_, weights, bias
