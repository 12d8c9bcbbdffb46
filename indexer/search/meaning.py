"""Asks the image-text model about a phrase: which photos show it, where, and what it is in English."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, highest, unit_rows
from annotate.concepts.chances import LIKELY, LIKELY_KIND, LIKELY_SENTENCE, calibration, chance, directions
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.free_text import phrase_odds
from annotate.concepts.phrase_boxes import locate
from annotate.concepts.second_look import SECOND_LOOK_PHOTOS, corrected_odds, with_all_windows
from annotate.description import Description
from annotate.siglip.models import SIGLIP_1
from annotate.tag import Box
from annotate.wording import forms
from indexer.catalog.store import COVERS, FeatureStore, Moments
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.one_core import blas_on_one_core
from indexer.search.phrasing import Phrasing
from indexer.search.subjects import COLOURS
from indexer.search.video_fits import VideoFits

if TYPE_CHECKING:
    from indexer.indexes.video_vectors import PhotoVectors

KINDS_OF_PEOPLE = frozenset({"man", "woman", "child", "boy", "girl"})


class _VisiblePhotos:
    """The vector index, as `annotate.concepts.free_text.Embeddings`. A video is its best frame."""

    def __init__(self, index: "PhotoVectors", videos: VideoFits, visible: Array) -> None:
        self._covers, self._frames = index.covers, index.frames.vectors
        self._videos, self._visible = videos, visible
        self._frame_of = np.full(len(visible), -1, np.int32)
        self._frame_of[videos.ids] = videos.frames

    def products(self, vector: Array) -> Array:
        cosines = self._covers.similarities(unit_rows(vector), self._visible)
        products = np.where(cosines > -1, cosines * np.linalg.norm(vector), np.float32(-np.inf))
        products[self._videos.ids] = self._videos.fits
        return products

    def vectors(self, ids: Array) -> Array:
        vectors, frames = self._covers.vectors(ids), self._frame_of[ids]
        if (moving := frames >= 0).any():
            vectors[moving] = self._frames.vectors(frames[moving])
        return vectors

    def best_windows(self, table: Array, ids: Array) -> tuple[Array, Array]:
        (sums, codes), frames = self._covers.best_windows(table, ids), self._frame_of[ids]
        sums[frames >= 0], codes[frames >= 0] = self._frames.best_windows(table, frames[frames >= 0])
        return sums, codes


class Meaning:
    def __init__(
        self,
        store: FeatureStore,
        visual: VisualIndexes,
        concept_list: Callable[[], ConceptList],
        tagged_concepts: Callable[[], Collection[str]],
        taught_names: Callable[[], Collection[str]],
        model_dir: Path | None,
    ) -> None:
        """`tagged_concepts` are those that the library's tagger knows. The list may have more by now."""
        self._store, self._visual = store, visual
        self._concept_list, self.tagged_concepts = concept_list, tagged_concepts
        self.taught_names = taught_names
        self._phrasing = lru_cache(maxsize=1)(lambda model: Phrasing(model, concept_list, model_dir))

    @property
    def concepts(self) -> ConceptList:
        return self._concept_list()

    @property
    def tagger_sees_more(self) -> bool:
        """Than a search does. Not with the earlier model, whose tags alone miss half of what it can find."""
        return self.phrasing.model is not SIGLIP_1

    @blas_on_one_core()
    def chances(self, phrase: str, visible: Array) -> Array:
        """By photo id, the chance that it shows the phrase. Only a photo that is not visible gets 0."""
        index, phrasing = self._visual.vector_index(), self.phrasing
        videos = self._video_fits(index, phrase, visible)
        photos = _VisiblePhotos(index, videos, visible)
        odds = phrase_odds(
            self._store.codebook, calibration(phrasing.model), phrasing.wording(phrase), photos
        )
        if "thorough" in self._store.active and not phrasing.is_sentence(phrase):
            likeliest = highest(odds, SECOND_LOOK_PHOTOS).tolist()
            if close_ups := self._store.close_ups(each for each in likeliest if visible[each]):
                odds = corrected_odds(self._store.codebook, phrasing.vector(phrase), odds, close_ups)
        odds[videos.ids] = videos.odds(odds[videos.ids], self.least_chance(phrase))
        return chance(odds) * visible

    def least_chance(self, phrase: str) -> float:
        """Of a hit."""
        if self.phrasing.is_sentence(phrase):
            return LIKELY_SENTENCE
        is_kind = phrase.partition(" ")[0] in COLOURS or not KINDS_OF_PEOPLE.isdisjoint(forms(phrase))
        return LIKELY_KIND if is_kind else LIKELY

    def moments(self, phrase: str, videos: Array) -> dict[int, tuple[float, ...]]:
        """For the videos of a mask, the seconds that fit the phrase best."""
        return self._video_fits(self._visual.vector_index(), phrase, videos).moments()

    def _video_fits(self, index: "PhotoVectors", phrase: str, allowed: Array) -> VideoFits:
        direction = directions(self.phrasing.model, self.phrasing.vector(phrase))
        return VideoFits(index.frames, self._store.codebook, direction, allowed)

    def kind_of(self, concept: str) -> str | None:
        return next((self.concepts.by_name[name].kind for name in self.concepts.named(concept)), None)

    def boxes(self, phrase: str, photo_ids: Iterable[int], at: Moments = COVERS) -> dict[int, Box]:
        """Where each photo fits the phrase best. A sentence or a scene is the whole photo's, and has none."""
        if self.phrasing.is_sentence(phrase) or self.kind_of(phrase) == "scene":
            return {}
        descriptions = self._store.descriptions(photo_ids, at)
        descriptions |= self._store.with_close_ups(descriptions)
        found = self.locate(phrase, list(map(with_all_windows, descriptions.values())))
        return {photo_id: box for photo_id, (box, _) in zip(descriptions, found, strict=True)}

    def locate(self, phrase: str, descriptions: Sequence[Description]) -> list[tuple[Box, float]]:
        """For each picture, the part that fits the phrase best, and how well the picture fits."""
        phrasing = self.phrasing
        return locate(self._store.codebook, descriptions, directions(phrasing.model, phrasing.vector(phrase)))

    def vector(self, phrase: str) -> Array:
        return self.phrasing.vector(phrase)

    def embed(self, texts: Sequence[str]) -> Array:
        return self.phrasing.embed(texts)

    @property
    def phrasing(self) -> Phrasing:
        """That of the library's model, which changes when the library moves to a newer one."""
        model = self._store.codebook.model
        assert model
        return self._phrasing(model)
