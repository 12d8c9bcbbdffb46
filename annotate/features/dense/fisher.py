"""Fisher vectors: how a photo's descriptors differ from a Gaussian vocabulary.

Perronnin, Sánchez and Mensink, 2010. A mixture is one array, (words, 2 d + 1): means, deviations, weight.
"""

from itertools import pairwise

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.kmeans import Vocabulary, learn_centroids

EM_STEPS = 8
VARIANCE_FLOOR = 0.02
"""Of the mean variance. Without it, a word of flat patches collapses and its residuals swamp the rest."""
NEGLIGIBLE = -20.0
"""Log-odds are cut off here, because arithmetic on denormal numbers is very slow."""


class Mixture:
    def __init__(self, parameters: Array) -> None:
        self.means, self.deviations = np.split(parameters[:, :-1].astype(np.float32), 2, axis=1)
        self.weights = parameters[:, -1].astype(np.float32)
        precision = self.deviations**-2
        self._slopes = np.hstack([self.means * precision, -0.5 * precision])
        constant = np.log(self.deviations) + 0.5 * np.square(self.means) * precision
        self._offsets = (np.log(self.weights) - constant.sum(axis=1))[:, None]

    def posteriors(self, moments: Array) -> Array:
        """(words, n) soft assignments of descriptors, given with their squares as by `with_squares`."""
        odds: Array = self._slopes @ moments.T
        odds += self._offsets
        odds -= odds.max(axis=0)
        np.exp(np.maximum(odds, NEGLIGIBLE, out=odds), out=odds)
        odds /= odds.sum(axis=0)
        return odds

    def encode(
        self, descriptors: Array, importance: Array, regions_of_rows: Array | None = None, regions: int = 0
    ) -> Array:
        """Unit, power-normalised Fisher vectors of (n, d) descriptors: the photo's, then each region's.

        In the photo's, a descriptor counts by its `importance`. `regions_of_rows` gives each one's region.
        """
        edges = np.zeros(0, np.intp)
        if regions_of_rows is not None:
            order = np.argsort(regions_of_rows, kind="stable")
            descriptors, importance = descriptors[order], importance[order]
            edges = np.searchsorted(regions_of_rows[order], np.arange(regions + 1))
        moments = with_squares(descriptors)
        shares = self.posteriors(moments)
        groups = [(shares * importance, moments)]
        groups += [(shares[:, start:end], moments[start:end]) for start, end in pairwise(edges)]
        mass = np.stack([weights.sum(axis=1, keepdims=True) for weights, _ in groups])
        first, second = np.split(np.stack([weights @ values for weights, values in groups]), 2, axis=-1)
        shift = (first - mass * self.means) / self.deviations
        scatter = (second - 2 * self.means * first + mass * np.square(self.means)) / self.deviations**2
        gradient = np.dstack([shift, (scatter - mass) * 0.5**0.5]) / np.sqrt(self.weights)[:, None]
        return unit_rows(np.copysign(np.sqrt(np.abs(gradient)), gradient).reshape(len(groups), -1))


def with_squares(descriptors: Array) -> Array:
    moments = np.empty((len(descriptors), 2, descriptors.shape[1]), descriptors.dtype)
    moments[:, 0] = descriptors
    np.square(descriptors, out=moments[:, 1])
    return moments.reshape(len(descriptors), -1)


def learn_mixture(descriptors: Array, words: int) -> Array:
    """k-means, refined by expectation-maximisation."""
    centroids = learn_centroids(descriptors, words)
    shares = np.eye(len(centroids), dtype=np.float32)[:, Vocabulary(centroids).nearest(descriptors)]
    moments = with_squares(descriptors)
    floor = VARIANCE_FLOOR * float(descriptors.var(axis=0).mean()) + 1e-6
    for _ in range(EM_STEPS):
        mass = shares.sum(axis=1, keepdims=True) + 1e-3
        means, squares = np.split(shares @ moments / mass, 2, axis=1)
        deviations = np.sqrt(np.maximum(squares - np.square(means), floor))
        parameters = np.hstack([means, deviations, mass / mass.sum()]).astype(np.float32)
        shares = Mixture(parameters).posteriors(moments)
    return parameters
