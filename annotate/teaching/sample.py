"""The photos that a lesson learns from, and what is ordinary among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.features.windows import parts_of
from annotate.learning.photo_vectors import pooled_vectors
from annotate.sampling import drawn

DAMPING = 160
"""A direction that holds one part in this many of the library's variance counts half."""
DAMPING_FROM = 300
"""Photos. With fewer, the directions in which they vary are little more than the photos themselves."""
ORDINARY_PHOTOS = 128
"""The windows of this many photos stand for those of the library."""


@dataclass(frozen=True, eq=False)
class Sample:
    codebook: Codebook
    descriptions: Sequence[Description]
    counts: Array
    """How many of the library's photos each stands for."""

    @cached_property
    def vectors(self) -> Array:
        return pooled_vectors(self.codebook, self.descriptions)

    @cached_property
    def whitening(self) -> Array:
        """A matrix that shrinks the directions in which the library's photos vary most.

        Those tell dogs from beaches. What is left tells one dog from another.
        """
        covariance = self._covariance(self.vectors, self.counts)
        matrix = self._inverse_root(covariance)
        return np.asarray(matrix / max(np.sqrt(np.vdot(covariance @ matrix, matrix)), 1e-3), np.float32)

    @cached_property
    def whitened(self) -> Array:
        whitened: Array = self.vectors @ self.whitening
        return whitened

    @cached_property
    def ordinary_windows(self) -> list[Array]:
        rows = drawn(np.arange(len(self.counts)), self.counts, ORDINARY_PHOTOS)
        return [parts_of(self.codebook, self.descriptions[row])[0] for row in rows]

    @cached_property
    def average_window(self) -> Array:
        mean: Array = np.concatenate(self.ordinary_windows).mean(axis=0)
        return mean

    @cached_property
    def window_metric(self) -> Array:
        """`a @ window_metric @ b` is the product of two windows after a whitening like that of photos."""
        windows = np.concatenate(self.ordinary_windows)
        root = self._inverse_root(self._covariance(windows, np.ones(len(windows))))
        metric: Array = root @ root.T
        return metric

    def _inverse_root(self, covariance: Array) -> Array:
        """The inverse of the Cholesky factor of the covariance, once that is blended with the identity."""
        strength = DAMPING * min(1, len(self.counts) / DAMPING_FROM) ** 2
        scaled = covariance * np.float32(strength / max(np.trace(covariance), 1e-9))
        identity = np.eye(len(covariance), dtype=np.float32)
        return np.asarray(solve_triangular(cholesky(identity + scaled), identity), np.float32)

    @staticmethod
    def _covariance(rows: Array, counts: Array) -> Array:
        shares = (counts / counts.sum()).astype(np.float32)
        centred = (rows - shares @ rows) * np.sqrt(shares)[:, None]
        covariance: Array = centred.T @ centred
        return covariance
