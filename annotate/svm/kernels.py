"""The RBF kernel, and Nyström features on which a linear SVM is a kernel SVM."""

from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.svm.linear import LinearSvms

JITTER = 1e-3
"""Added to the kernel's diagonal, so that duplicate landmarks still have a Cholesky factor in float32."""
BLOCK = 4096


def squared_distances(rows: Array, others: Array) -> Array:
    distances: Array = rows @ others.T
    distances *= -2
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances


def rbf(rows: Array, landmarks: Array, gamma: float) -> Array:
    """(n, m): exp(-gamma |row - landmark|²)."""
    values = squared_distances(rows, landmarks)
    values *= -gamma
    np.exp(values, out=values)
    return values


@dataclass(frozen=True, eq=False)
class Nystrom:
    """Exact for SVMs whose training rows are all landmarks. With fewer, time stays linear in the rows."""

    landmarks: Array
    gamma: float
    whitening: Array

    def features(self, rows: Array) -> Array:
        mapped = np.empty((len(rows), len(self.landmarks)), np.float32)
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            mapped[block] = rbf(rows[block], self.landmarks, self.gamma) @ self.whitening
        return mapped

    def on_kernel(self, svms: LinearSvms) -> LinearSvms:
        """SVMs fitted on `features`, made to read `rbf(rows, landmarks, gamma)` directly."""
        return LinearSvms(self.whitening @ svms.weights, svms.bias)


def nystrom(landmarks: Array, gamma: float) -> Nystrom:
    """Landmarks are rounded to float16, as models store them."""
    from scipy.linalg import cholesky, lapack  # tagging imports this module, and needs no SciPy

    points = landmarks.astype(np.float16).astype(np.float32)
    gram = rbf(points, points, gamma).astype(np.float64)
    gram[np.diag_indices_from(gram)] += JITTER
    factor = cholesky(gram, overwrite_a=True, check_finite=False)
    return Nystrom(points, gamma, lapack.dtrtri(factor, overwrite_c=True)[0].astype(np.float32))
