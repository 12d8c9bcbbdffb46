"""Similar scenes: a shortlist by embedding, put in order by embedding and visual words together."""

from collections.abc import Sequence

import numpy as np

from annotate.arrays import Array
from annotate.description import Description
from annotate.matching.scenes import WORDS_SHARE, embeddings, expanded, refined, scene_vectors
from indexer.catalog.store import FeatureStore, Moments
from indexer.indexes.video_vectors import PhotoVectors

SHORTLIST = 100
"""Photos further down keep the order of their embeddings."""


class SceneSearch:
    def __init__(
        self,
        store: FeatureStore,
        index: PhotoVectors,
        example: Description,
        more: Sequence[int],
        less: Sequence[int],
    ) -> None:
        self._store, self._index = store, index
        self._idf = self._index.idf[: len(self._store.codebook.arrays["centroids"])]
        self._share = WORDS_SHARE[self._store.codebook.kind]
        # What was liked or disliked of a video is the moment that the example found in it.
        judged = index.moments(example.vector, [*more, *less])
        wanted = [example, *self._store.descriptions(more, judged).values()]
        examples = [*wanted, *self._store.descriptions(less, judged).values()]
        self._embedding = refined(embeddings(examples), len(wanted))
        self._vector = refined(scene_vectors(examples, self._idf, self._share), len(wanted))

    def ranking(self, allowed: Array, count: int) -> dict[int, float]:
        """The similarity of at least `count` photos, if so many are allowed, by id, highest first."""
        nearest = self._index.nearest(self._embedding, allowed, max(count, SHORTLIST))
        ids, vectors = self._vectors(nearest[:SHORTLIST].tolist())
        if not ids:
            return {}
        scores = vectors @ expanded(self._vector, vectors)
        ranked = {ids[place]: float(scores[place]) for place in np.argsort(-scores, kind="stable")}
        cosines = self._index.cosines(self._embedding, nearest[SHORTLIST - 1 :])
        further = cosines[1:] - cosines[:1] + scores.min()
        return ranked | dict(zip(nearest[SHORTLIST:].tolist(), further.tolist(), strict=True))

    def moments(self, photo_ids: Sequence[int]) -> Moments:
        """The second of each video's most similar frame, and None for a still."""
        return dict.fromkeys(photo_ids) | self._index.moments(self._embedding, photo_ids)

    def similarities(self, photo_ids: Sequence[int]) -> dict[int, float]:
        ids, vectors = self._vectors(photo_ids)
        return dict(zip(ids, (vectors @ self._vector).tolist(), strict=True))

    def _vectors(self, photo_ids: Sequence[int]) -> tuple[list[int], Array]:
        found = self._store.descriptions(photo_ids, self.moments(photo_ids))
        if not found:
            return [], np.zeros((0, len(self._vector)), np.float32)
        return list(found), scene_vectors(list(found.values()), self._idf, self._share)
