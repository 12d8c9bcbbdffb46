"""Free text: which photos mean a phrase, and one ranking for those and the keyword hits.

The few likeliest photos are looked at closely, and decide whether the library has the phrase at all. If it
has, the hits run on for as long as photos fit nearly as well. Filters play no part in either step, so a
filter only ever removes hits.
"""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, highest, unit_rows
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.groups import FEWEST_EXAMPLES
from annotate.concepts.leads import CONCEPT, DESCRIPTION, NAME, rough_direction
from annotate.concepts.phrases import DETERMINERS, is_name, phrase_vectors, prompt, shipped_phrases
from annotate.tag import SHOWN_SCORE
from annotate.wording import fold, forms, name_key
from indexer.catalog.store import FeatureStore
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.indexes.visual_indexes import VisualIndexes

if TYPE_CHECKING:
    from annotate.siglip.towers import TextTower

CANDIDATES = 12
LEAST_FIT = 0.08
LEAST_FIT_IF_LEARNED = 0.1
"""Where the tagger has learned this very concept, what it passed over needs to fit better."""
BEHIND_BEST = 0.06
"""Hits end at the least fit, or this far behind the best photo's."""
BEHIND_IF_COMMON = 0.04
"""A broad word fits no photo well, so its hits run on this far, even under the least fit."""
HALF_FIT = 0.12
"""The fit that counts as half sure."""
TIE_BREAK = 0.15
"""The weight of meaning among sure keyword hits."""


class Meaning:
    def __init__(
        self,
        store: FeatureStore,
        visual: VisualIndexes,
        concept_list: Callable[[], ConceptList],
        model_dir: Path | None,
    ) -> None:
        self._store, self._visual = store, visual
        self._concept_list, self._model_dir = concept_list, model_dir
        self._tower: TextTower | None = None
        self._loading = threading.Lock()
        self._vector = lru_cache(maxsize=1024)(self._vector_of)

    def scores(self, generation: KeywordGeneration, phrase: str, words: Array, allowed: Array) -> Array:
        """By photo id, 0 for no match: sure keyword hits score 0.5 or more, and all other hits less."""
        if not any(map(str.isalpha, phrase)):
            return words
        everyone = generation.visible
        vector = self._vector(self._wording(phrase))
        fits = self._fits(vector, everyone)
        matched = self._match(generation, phrase, vector, fits, everyone) & allowed
        hits = np.flatnonzero(matched | (words > 0))
        fused = np.zeros(len(allowed), np.float32)
        fused[hits] = _fused(words[hits], fits[hits])
        return fused

    def nearest(self, phrase: str, allowed: Array, count: int) -> Array:
        return _best(self._fits(self._vector(self._wording(phrase)), allowed), count)

    def is_english(self, word: str) -> bool:
        """Whether the model knows it as one token, as it does the commoner English words."""
        tower = self._text_tower()
        return any(len(set(tower.token_ids(form))) == 2 for form in forms(word))  # itself, and the padding

    def embed(self, texts: Sequence[str]) -> Array:
        return self._text_tower().embed(texts)

    def _match(
        self, generation: KeywordGeneration, phrase: str, vector: Array, fits: Array, everyone: Array
    ) -> Array:
        """The photos that mean the phrase. Also reorders the best `fits` by the closer look."""
        store = self._store
        descriptions = store.descriptions(_best(fits, CANDIDATES).tolist())
        ids = np.fromiter(descriptions, np.intp)
        listed = bool(self._concept_list().named(phrase))
        standard = CONCEPT if listed else NAME if is_name(phrase) else DESCRIPTION
        leads = standard.leads(vector, store.codebook, list(descriptions.values()))
        alone, together = standard.cut_offs(int(np.count_nonzero(everyone)))
        common = len(ids) == CANDIDATES and leads.mean() >= together
        if not (common or (leads >= alone).any()):
            return np.zeros(len(fits), bool)
        least = min(LEAST_FIT, fits[ids[0]] - BEHIND_IF_COMMON) if common else LEAST_FIT
        if self._is_learned(generation, phrase):
            least = LEAST_FIT_IF_LEARNED
        matched: Array = fits >= max(least, fits[ids[0]] - BEHIND_BEST)
        matched[ids[leads >= alone]] = True
        fits[ids[np.argsort(-leads, kind="stable")]] = fits[ids]
        return matched

    def _is_learned(self, generation: KeywordGeneration, phrase: str) -> bool:
        tagged = (generation.postings("tag", name_key(name)) for name in self._concept_list().named(phrase))
        return any(len(ids) >= FEWEST_EXAMPLES for ids, _ in filter(None, tagged))

    def _fits(self, vector: Array, allowed: Array) -> Array:
        """By photo id; minus infinity for a photo that is not allowed."""
        direction = rough_direction(vector)
        cosines = self._visual.vector_index().similarities(unit_rows(direction), allowed)
        return np.where(cosines > -1, cosines * np.linalg.norm(direction), np.float32(-np.inf))

    def _wording(self, phrase: str) -> str:
        """One wording for all spellings of a concept or look, whose vector is shipped and needs no model."""
        named = self._concept_list().named(phrase)
        if len(named) == 1:
            return named[0]
        phrase = " ".join(fold(phrase).split())
        known = [form for form in forms(phrase) if prompt(form) in shipped_phrases().rows]
        return min(known, key=lambda form: (len(form), form), default=phrase)

    def _vector_of(self, phrase: str) -> Array:
        return unit_rows(phrase_vectors([self._singular(phrase)], self.embed)[0])

    def _singular(self, phrase: str) -> str:
        """Of a name's possible singulars, the one that the model knows best: "boxes" is not "boxe"."""
        if prompt(phrase) in shipped_phrases().rows:
            return phrase
        shorter = [form for form in forms(phrase) if len(form) < len(phrase) and phrase.endswith("s")]
        if not (shorter and is_name(phrase)) or phrase.split()[0] in DETERMINERS:
            return phrase
        tower = self._text_tower()
        return min([*shorter, phrase], key=lambda form: len(set(tower.token_ids(form))))

    def _text_tower(self) -> "TextTower":
        with self._loading:
            model = self._store.codebook.model  # it changes when the library moves to a newer one
            if self._tower is None or self._tower.model is not model:
                from annotate.siglip.towers import TextTower

                assert model
                self._tower = TextTower(self._model_dir, model)
            return self._tower


def _best(fits: Array, count: int) -> Array:
    """The ids of the photos that fit best, in order."""
    ids = highest(fits, count)
    return ids[np.isfinite(fits[ids])]


def _fused(words: Array, fits: Array) -> Array:
    fourth = (np.maximum(fits, 0) / HALF_FIT) ** 4
    meant = fourth / (1 + fourth)
    sureness = (words - SHOWN_SCORE) / (1 - SHOWN_SCORE)
    sure = SHOWN_SCORE + (1 - SHOWN_SCORE) * ((1 - TIE_BREAK) * sureness + TIE_BREAK * meant)
    unsure = words + (SHOWN_SCORE - words) * meant / 2
    fused: Array = np.where(words >= SHOWN_SCORE, sure, np.maximum(unsure, np.finfo(np.float32).eps))
    return fused
