"""From a word in any language to the English phrase of the concept list that means the same.

The text tower puts "Hund" beside "dog". But it puts "red fox" as near to "fox", so nearness alone does not
tell a translation from a relative. What does is that all other languages lie to one side of English.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from annotate.arrays import Array, read_archive, unit_rows, write_archive
from annotate.concepts.concept_list import ConceptList
from annotate.features.phrases import shipped_phrases
from annotate.siglip.models import ImageTextModel
from annotate.wording import words

FOREIGN_FILE = "foreign.npz"
SAME_WORD = 0.5
"""The least cosine of a word's meaning with its translation's. Of 218 words, 96% reach it."""
SAME_PHRASE = 0.65
"""For several words. Under it, the nearest phrase drops some of them: "Hund am Strand" is a dog swimming."""
NAME_BONUS = 0.08
"""A concept's name wins over a look that is only a little nearer: "Auto" is "car", and not "cars"."""
MOST_WORDS = 4
LONGEST_LINK = 4
"""Letters, of a word such as "und" or "avec" that may stand between two things."""
_KANA = re.compile("[\u30a0-\u30ff]+")


@dataclass(frozen=True, eq=False)
class ForeignSide:
    direction: Array
    """A unit vector, from English words to those of other languages."""
    border: Array
    """A phrase whose product with the direction is greater than this is not English."""

    def holds(self, vector: Array) -> bool:
        return bool(vector @ self.direction > self.border)


@cache
def foreign_side(model: ImageTextModel) -> ForeignSide:
    return ForeignSide(**read_archive("language table", model.artefact(FOREIGN_FILE).read_bytes())[1])


def write_foreign_side(model: ImageTextModel, english: Array, foreign: Array) -> None:
    """From the vectors of some words of each kind. The border lies halfway between the nearest of each."""
    direction = unit_rows(foreign.mean(axis=0) - english.mean(axis=0))
    border = (np.quantile(english @ direction, 0.99) + np.quantile(foreign @ direction, 0.01)) / 2
    arrays = {"direction": direction, "border": np.array([border], np.float32)}
    model.artefact(FOREIGN_FILE).write_bytes(write_archive("language table", {}, arrays))
    foreign_side.cache_clear()


class Translator:
    def __init__(self, model: ImageTextModel, concepts: ConceptList) -> None:
        """It knows the phrases of the list whose vectors are shipped, since others take long to embed."""
        shipped = shipped_phrases(model)
        listed = (phrase for name in concepts.names for phrase in concepts.by_name[name].phrases)
        self._phrases = [phrase for phrase in dict.fromkeys(listed) if phrase in shipped.rows]
        # A word of three letters, such as "hat", is too often another language's too.
        self._english = {word for phrase in shipped.rows for word in phrase.split() if len(word) > 3}
        self._side, self._average = foreign_side(model), shipped.average
        self._meanings = self._meaning(shipped.everyday[[shipped.rows[each] for each in self._phrases]])
        self._is_name = np.array([phrase in concepts.by_name for phrase in self._phrases])

    def things(self, phrase: str, vector_of: Callable[[str], Array]) -> tuple[str, ...]:
        """One for "Hund" or "sac à dos", two for "Hund am Strand", and none for English or a sentence."""
        run = phrase.replace(",", " ").split()
        if len(run) > MOST_WORDS or not self._phrases or self._english.issuperset(run):
            return ()
        if not self._side.holds(vector_of(phrase)):
            return ()
        # In a script without spaces, a longer run of characters is several words.
        is_one_word = len(run) == 1 and (len(words(phrase)) <= MOST_WORDS or _KANA.fullmatch(phrase))
        whole = self._nearest(vector_of(phrase), SAME_WORD if is_one_word else SAME_PHRASE)
        if whole or len(run) == 1:
            return (whole,) if whole else ()
        each = {word: self._nearest(vector_of(word), SAME_WORD) for word in run}
        things = tuple(dict.fromkeys(filter(None, each.values())))
        only_links = all(thing or len(word) <= LONGEST_LINK for word, thing in each.items())
        return things if len(things) > 1 and only_links else ()

    def _nearest(self, vector: Array, least_cosine: float) -> str | None:
        cosines = self._meanings @ self._meaning(vector)
        best = (cosines + NAME_BONUS * self._is_name).argmax()
        return self._phrases[best] if cosines.max() >= least_cosine else None

    def _meaning(self, vectors: Array) -> Array:
        """What is left without the language, and without what all phrases have in common."""
        centred, direction = vectors - self._average, self._side.direction
        return unit_rows(centred - (centred @ direction)[..., None] * direction)


translator = lru_cache(maxsize=4)(Translator)
