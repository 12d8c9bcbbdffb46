"""Asks the image-text model about a phrase: which photos show it, where, and what it is in English."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.concepts.chances import calibration, chance, directions
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.free_text import phrase_odds
from annotate.description import Description
from annotate.tag import Box
from indexer.catalog.store import FeatureStore
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.search.phrasing import Phrasing
from indexer.search.subjects import is_sentence

if TYPE_CHECKING:
    from indexer.indexes.vectors import VectorIndex


@dataclass(frozen=True, eq=False)
class _VisiblePhotos:
    """The vector index, as `annotate.concepts.free_text.Photos`."""

    index: "VectorIndex"
    visible: Array

    def products(self, vector: Array) -> Array:
        cosines = self.index.similarities(unit_rows(vector), self.visible)
        return np.where(cosines > -1, cosines * np.linalg.norm(vector), np.float32(-np.inf))

    def vectors(self, ids: Array) -> Array:
        return self.index.vectors(ids)

    def best_windows(self, table: Array, ids: Array) -> tuple[Array, Array]:
        return self.index.best_windows(table, ids)


class Meaning:
    def __init__(
        self,
        store: FeatureStore,
        visual: VisualIndexes,
        concept_list: Callable[[], ConceptList],
        tagged_concepts: Callable[[], Collection[str]],
        model_dir: Path | None,
    ) -> None:
        """`tagged_concepts` are those that the library's tagger knows. The list may have more by now."""
        self._store, self._visual = store, visual
        self._concept_list, self.tagged_concepts = concept_list, tagged_concepts
        self._phrasing = lru_cache(maxsize=1)(lambda model: Phrasing(model, concept_list, model_dir))

    @property
    def concepts(self) -> ConceptList:
        return self._concept_list()

    def chances(self, phrase: str, visible: Array) -> Array:
        """By photo id, the chance that it shows the phrase. Only a photo that is not visible gets 0."""
        photos, phrasing = _VisiblePhotos(self._visual.vector_index(), visible), self.phrasing
        odds = phrase_odds(
            self._store.codebook, calibration(phrasing.model), phrasing.wording(phrase), photos
        )
        return chance(odds) * visible

    def kind_of(self, concept: str) -> str | None:
        return next((self.concepts.by_name[name].kind for name in self.concepts.named(concept)), None)

    def boxes(self, phrase: str, photo_ids: Iterable[int]) -> dict[int, Box]:
        """Where each photo fits the phrase best. A sentence or a scene is the whole photo's, and has none."""
        if is_sentence(phrase) or self.kind_of(phrase) == "scene":
            return {}
        descriptions = self._store.descriptions(photo_ids)
        found = self.locate(phrase, list(descriptions.values()))
        return {photo_id: box for photo_id, (box, _) in zip(descriptions, found, strict=True)}

    def locate(self, phrase: str, descriptions: Sequence[Description]) -> list[tuple[Box, float]]:
        """For each picture, the part that fits the phrase best, and how well the picture fits."""
        from annotate.concepts.locating import locate  # loads SciPy

        phrasing = self.phrasing
        return locate(self._store.codebook, descriptions, directions(phrasing.model, phrasing.vector(phrase)))

    def embed(self, texts: Sequence[str]) -> Array:
        return self.phrasing.embed(texts)

    @property
    def phrasing(self) -> Phrasing:
        """That of the library's model, which changes when the library moves to a newer one."""
        model = self._store.codebook.model
        assert model
        return self._phrasing(model)
