"""Phrases as the text model's vectors. Those of the shipped concept list are shipped too.

After a change to that list, `python -m annotate.concepts.phrases` writes them again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from annotate.arrays import Array, read_archive, unit_rows, write_archive
from annotate.concepts.concept_list import read_concept_list
from annotate.description import quantise_direction

SHIPPED_PHRASES = Path(__file__).with_name("phrases.npz")
LONGEST_NAME = 3
"""Words. A longer phrase is a description, which is a caption already."""
DETERMINERS = frozenset({"a", "an", "the", "my", "our", "some", "one", "two", "three", "four", "five"})
NONSENSE = ("qwzx", "blorf", "kjhgf", "zzyv", "mnbv", "plugh", "frobnitz", "ab12")

Embed = Callable[[Sequence[str]], Array]


def is_name(phrase: str) -> bool:
    return len(phrase.split()) <= LONGEST_NAME


def prompt(phrase: str) -> str:
    """A name becomes a caption. The concept list and queries share the wording, so their scores compare."""
    words = phrase.lower().split()
    if words and is_name(phrase):
        words.insert(0, "a photo of" if words[0] in DETERMINERS else "a photo of a")
    return " ".join(words)


@dataclass(frozen=True, eq=False)
class Shipped:
    rows: dict[str, int]
    """By prompt."""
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
def shipped_phrases() -> Shipped:
    header, arrays = read_archive("phrase table", SHIPPED_PHRASES.read_bytes())
    return Shipped({text: row for row, text in enumerate(header["prompts"])}, **arrays)


def phrase_vectors(phrases: Sequence[str], embed: Embed) -> Array:
    """(phrases, d) int8 directions. `embed` is called only if some are not shipped."""
    rows, shipped = shipped_phrases().rows, shipped_phrases().vectors
    prompts = [prompt(phrase) for phrase in phrases]
    fresh = [text for text in dict.fromkeys(prompts) if text not in rows]
    computed = dict(zip(fresh, map(quantise_direction, embed(fresh)), strict=True)) if fresh else {}
    vectors = [shipped[rows[text]] if text in rows else computed[text] for text in prompts]
    return np.array(vectors, np.int8).reshape(len(prompts), shipped.shape[1])


def write_shipped(embed: Embed) -> None:
    prompts = [prompt(phrase) for phrase in read_concept_list().phrases]
    arrays = {
        "vectors": np.array([quantise_direction(vector) for vector in embed(prompts)]),
        "nonsense": unit_rows(embed([prompt(word) for word in NONSENSE]).mean(axis=0)),
    }
    SHIPPED_PHRASES.write_bytes(write_archive("phrase table", {"prompts": prompts}, arrays))


if __name__ == "__main__":
    from annotate.siglip.towers import TextTower

    write_shipped(TextTower().embed)
