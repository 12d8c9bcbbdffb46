"""Free text: which photos mean a phrase, and one ranking for those and the keyword hits."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.concepts.phrases import everyday_vectors, phrase_vectors

if TYPE_CHECKING:
    from annotate.siglip.towers import TextTower
    from indexer.library import Library


class Meaning:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._tower: TextTower | None = None
        self._loading = threading.Lock()
        self._direction = lru_cache(maxsize=1024)(self._direction_of)

    def embed(self, texts: Sequence[str]) -> Array:
        with self._loading:
            if self._tower is None:
                from annotate.siglip.towers import TextTower

                self._tower = TextTower(self._library.model_dir)
        return self._tower.embed(texts)

    def _direction_of(self, phrase: str) -> Array:
        vector: Array = unit_rows(phrase_vectors([phrase], self.embed))[0] - 0.8 * everyday_vectors().mean(0)
        return vector

    def _fits(self, phrase: str, allowed: Array) -> Array:
        direction = self._direction(phrase)
        return self._library.visual.similarities(unit_rows(direction), allowed) * np.linalg.norm(direction)

    def scores(self, phrase: str, words: Array, allowed: Array) -> Array:
        fits = self._fits(phrase, allowed)
        return np.maximum(words, np.where(fits > 0.1, 4 * fits, 0)).astype(np.float32)

    def nearest(self, phrase: str, allowed: Array, count: int) -> Array:
        order = np.argsort(-self._fits(phrase, allowed))[:count]
        return order[allowed[order]]
