"""Multi-class SVMs, once trained: photo vectors in, one margin a class out, in NumPy alone."""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.svm.kernels import rbf


@dataclass(frozen=True, eq=False)
class OneAgainstRest:
    landmarks: Array
    """(m, d) for an RBF kernel; empty where the SVMs are linear."""
    gamma: Array
    weights: Array
    bias: Array

    def margins(self, vectors: Array) -> Array:
        features = rbf(vectors, self.landmarks, float(self.gamma)) if len(self.landmarks) else vectors
        values: Array = features @ self.weights + self.bias
        return values


@dataclass(frozen=True, eq=False)
class OneAgainstOne:
    """An RBF SVM for each pair of classes, laid out as libsvm does."""

    landmarks: Array
    """The support vectors, class by class."""
    gamma: Array
    counts: Array
    """How many of them each class has."""
    weights: Array
    """(classes - 1, support vectors): each one's weight against every other class."""
    bias: Array
    """For the pairs (0, 1), (0, 2) ... (1, 2) ...; positive favours the first."""

    def margins(self, vectors: Array) -> Array:
        return pair_margins(
            rbf(vectors, self.landmarks, float(self.gamma)), self.counts, self.weights, self.bias
        )


Machine = OneAgainstRest | OneAgainstOne
MACHINES: dict[str, type[Machine]] = {"one-against-rest": OneAgainstRest, "one-against-one": OneAgainstOne}


def pair_margins(kernel: Array, counts: Array, weights: Array, bias: Array) -> Array:
    """Each class's lowest margin against any other class, capped so that the class with most votes leads."""
    edges = np.cumsum(counts)[:-1]
    blocks = zip(np.split(kernel, edges, axis=1), np.split(weights, edges, axis=1), strict=True)
    sums = np.stack([values @ weight.T for values, weight in blocks], axis=1)
    first, second = np.triu_indices(len(counts), 1)
    pairs = np.full((len(kernel), len(counts), len(counts)), np.inf, np.float32)
    pairs[:, first, second] = sums[:, first, second - 1] + sums[:, second, first] + bias
    pairs[:, second, first] = -pairs[:, first, second]
    closest = pairs.min(axis=2)
    winners = np.arange(len(kernel)), ((pairs > 0).sum(axis=2) + np.tanh(closest) / 2).argmax(axis=1)
    margins: Array = np.minimum(closest, closest[winners][:, None] - 1e-3)
    margins[winners] = closest[winners]
    return margins
