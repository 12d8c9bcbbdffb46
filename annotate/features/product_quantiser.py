"""Product quantisation (Jégou, Douze and Schmid, 2011): a vector as one word for each of its parts."""

import numpy as np

from annotate.arrays import Array


def principal_axes(centred: Array, parts: int, part_size: int) -> Array:
    """(d, parts * part_size): the strongest axes, dealt back and forth so that the parts vary alike."""
    axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, ::-1]
    dealt = np.arange(parts * part_size).reshape(part_size, parts)
    dealt[1::2] = dealt[1::2, ::-1].copy()
    return axes[:, dealt.T.ravel()].astype(np.float32)


def learn_parts(vectors: Array, parts: int, words: int) -> Array:
    """(parts, words, d / parts) centroids. Words repeat where there are fewer vectors than words."""
    from annotate.kmeans import learn_centroids  # loads faiss, which tagging does not need

    learned = [learn_centroids(part, words) for part in np.split(vectors, parts, axis=1)]
    return np.stack([np.resize(centroids, (words, centroids.shape[1])) for centroids in learned])


class ProductQuantiser:
    def __init__(self, centroids: Array) -> None:
        self._centroids = np.asarray(centroids, np.float32)
        self._columns = np.ascontiguousarray(self._centroids.mT)
        self._half_norms = 0.5 * np.square(self._columns).sum(axis=1, keepdims=True)

    def encode(self, vectors: Array) -> Array:
        """From (n, d) to (n, parts): the nearest word of each part."""
        parts = vectors.reshape(len(vectors), len(self._centroids), -1).swapaxes(0, 1)
        closeness = parts @ self._columns
        closeness -= self._half_norms
        codes: Array = closeness.argmax(axis=2).T
        return codes

    def decode(self, codes: Array) -> Array:
        parts, words, size = self._centroids.shape
        # Taking rows of one table is several times faster than indexing by part and word.
        rows: Array = self._centroids.reshape(-1, size).take(codes + words * np.arange(parts), axis=0)
        return np.asarray(rows.reshape(len(codes), parts * size))
