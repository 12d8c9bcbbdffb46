"""The phrases of the default model, and how a name differs from a description."""

from collections.abc import Sequence

from annotate.arrays import Array
from annotate.features import phrases
from annotate.features.phrases import Embed as Embed
from annotate.siglip.models import DEFAULT_MODEL

LONGEST_NAME = 3
"""Words. A longer phrase is a description."""
DETERMINERS = frozenset({"a", "an", "the", "my", "our", "some", "one", "two", "three", "four", "five"})


def is_name(phrase: str) -> bool:
    return len(phrase.split()) <= LONGEST_NAME


def prompt(phrase: str) -> str:
    return phrase.lower()


def shipped_phrases() -> phrases.ShippedPhrases:
    return phrases.shipped_phrases(DEFAULT_MODEL)


def phrase_vectors(texts: Sequence[str], embed: Embed) -> Array:
    return phrases.phrase_vectors(DEFAULT_MODEL, texts, embed)
