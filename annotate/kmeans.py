"""k-means vocabularies and the assignment of descriptors to their words."""

import faiss
import numpy as np

from annotate.arrays import Array


def learn_centroids(descriptors: Array, words: int, iterations: int = 12) -> Array:
    """(words, d) float32 centroids of (n, d) descriptors; n of them where n is less than `words`."""
    points = np.ascontiguousarray(descriptors, np.float32)
    kmeans = faiss.Kmeans(
        points.shape[1], min(words, len(points)), niter=iterations, seed=0, min_points_per_centroid=1
    )
    kmeans.train(points)
    return np.asarray(kmeans.centroids)


class Vocabulary:
    def __init__(self, centroids: Array) -> None:
        self.centroids = np.asarray(centroids, np.float32)
        self._half_norms = 0.5 * np.square(self.centroids).sum(axis=1)

    def nearest(self, descriptors: Array) -> Array:
        closeness = np.asarray(descriptors, np.float32) @ self.centroids.T
        closeness -= self._half_norms  # so it rises as the Euclidean distance falls
        words: Array = closeness.argmax(axis=1)
        return words
