"""Phrases as the text tower's vectors. Those of the shipped concept list are shipped too.

A phrase goes to the tower as it stands. A prompt such as "a photo of a" finds no more with this model, and
finds less in other languages. After a change to the list, `python -m benchmarks.shipped.phrases` writes the
vectors again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from annotate.arrays import Array, read_archive, unit_rows, write_archive
from annotate.description import quantise_direction
from annotate.siglip.models import ImageTextModel

PHRASES_FILE = "phrases.npz"
NONSENSE = ("qwzx", "blorf", "kjhgf", "zzyv", "mnbv", "plugh", "frobnitz", "ab12")

Embed = Callable[[Sequence[str]], Array]


@dataclass(frozen=True, eq=False)
class ShippedPhrases:
    rows: dict[str, int]
    vectors: Array
    """int8."""
    nonsense: Array
    """A unit vector: what the model makes of a word that it does not know."""

    @cached_property
    def everyday(self) -> Array:
        """The phrases as unit rows: a yardstick of how well ordinary words fit a photo."""
        return unit_rows(self.vectors)

    @cached_property
    def average(self) -> Array:
        mean: Array = self.everyday.mean(axis=0)
        return mean


@cache
def shipped_phrases(model: ImageTextModel) -> ShippedPhrases:
    header, arrays = read_archive("phrase table", model.artefact(PHRASES_FILE).read_bytes())
    return ShippedPhrases({text: row for row, text in enumerate(header["phrases"])}, **arrays)


def phrase_vectors(model: ImageTextModel, phrases: Sequence[str], embed: Embed) -> Array:
    """(phrases, d) int8 directions. `embed` is called only if some are not shipped."""
    rows, shipped = shipped_phrases(model).rows, shipped_phrases(model).vectors
    texts = [phrase.lower() for phrase in phrases]
    fresh = [text for text in dict.fromkeys(texts) if text not in rows]
    computed = dict(zip(fresh, map(quantise_direction, embed(fresh)), strict=True)) if fresh else {}
    vectors = [shipped[rows[text]] if text in rows else computed[text] for text in texts]
    return np.array(vectors, np.int8).reshape(len(texts), shipped.shape[1])


def write_shipped_phrases(model: ImageTextModel, phrases: Sequence[str], embed: Embed) -> None:
    arrays = {
        "vectors": np.array([quantise_direction(vector) for vector in embed(phrases)]),
        "nonsense": unit_rows(embed(NONSENSE).mean(axis=0)),
    }
    model.artefact(PHRASES_FILE).write_bytes(write_archive("phrase table", {"phrases": phrases}, arrays))
