"""From typed phrases to the vectors of one model's text tower."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.concepts.compounds import has_new_meaning
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.free_text import Wording
from annotate.concepts.translation import translator
from annotate.features.phrases import phrase_vectors, shipped_phrases
from annotate.siglip.models import ImageTextModel
from annotate.wording import forms
from indexer.search.subjects import is_activity, is_sentence
from indexer.search.understanding.english import is_ordinary

if TYPE_CHECKING:
    from annotate.siglip.towers import TextTower

NUMBERS = frozenset({"two", "three", "four", "five", "many", "several", "2", "3", "4", "5"})
"""After these, the plural is meant."""


class Phrasing:
    """The tower is loaded only for a phrase whose vector is not shipped."""

    def __init__(
        self, model: ImageTextModel, concept_list: Callable[[], ConceptList], model_dir: Path | None
    ) -> None:
        self.model, self._concept_list, self._model_dir = model, concept_list, model_dir
        self._tower: TextTower | None = None
        self._loading = threading.Lock()
        self._cached_vector = lru_cache(maxsize=1024)(self._vector_of)

    def vector(self, phrase: str) -> Array:
        """All spellings of a concept have the vector of its name."""
        named = self._concept_list().named(phrase)
        return self._cached_vector(named[0].lower() if len(named) == 1 else phrase)

    def is_sentence(self, phrase: str) -> bool:
        """An activity is judged as one, however short: no one window shows it."""
        return is_sentence(phrase) or is_activity(phrase, self._concept_list().knows)

    def wording(self, phrase: str) -> Wording:
        if self.is_sentence(phrase):
            return Wording(self.vector(phrase), is_sentence=True)
        run, knows = phrase.split(), self._concept_list().knows
        pieces = (" ".join(run[start:end]) for end in range(1, len(run) + 1) for start in range(end))
        parts = [] if self._concept_list().named(phrase) else [each for each in pieces if each != phrase]
        return Wording(self.vector(phrase), [self.vector(part) for part in parts if knows(part)])

    def is_compound(self, things: Sequence[str]) -> bool:
        return has_new_meaning(
            self.model, self.vector(" ".join(things)), np.array([*map(self.vector, things)])
        )

    def translations(self, phrase: str) -> tuple[str, ...]:
        """The listed things that a few words of another language name."""
        return translator(self.model, self._concept_list()).things(phrase, self.vector)

    def embed(self, texts: Sequence[str]) -> Array:
        return self._text_tower().embed(texts)

    def _vector_of(self, phrase: str) -> Array:
        return unit_rows(phrase_vectors(self.model, [self._singular(phrase)], self.embed)[0])

    def _singular(self, phrase: str) -> str:
        """A name's singular, if that is a word: "boxes" is not "boxe", nor "nautilus" "nautilu"."""
        if shipped := [form for form in forms(phrase) if form in shipped_phrases(self.model).rows]:
            return min(shipped, key=lambda form: (len(form), form))
        if not phrase.endswith("s") or is_sentence(phrase) or phrase.split()[0] in NUMBERS:
            return phrase
        shorter = (form for form in forms(phrase) if len(form) < len(phrase))
        return next((form for form in shorter if is_ordinary(form.split()[-1])), phrase)

    def _text_tower(self) -> "TextTower":
        with self._loading:
            if self._tower is None:
                from annotate.siglip.store import refuse_download
                from annotate.siglip.towers import TextTower

                refuse_download(self._model_dir, self.model)
                self._tower = TextTower(self._model_dir, self.model)
            return self._tower
