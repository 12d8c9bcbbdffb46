"""What the keyword index is given of a photo, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from annotate.arrays import Array

MISSING = -(2**62)
"""In a column, stands for no value. A photo without a "moment" is hidden or has no file."""
POSITION_BITS = 32
CACHED_TERMS = 2048

Postings = tuple[Array, Array]
"""Document numbers or photo ids, and their float32 weights."""


@dataclass(frozen=True)
class Schema:
    word_fields: tuple[str, ...]
    """Their words have positions, so that phrases can be found."""
    whole_fields: tuple[str, ...]
    """Their terms are whole names."""
    columns: tuple[str, ...]
    """A whole number for each photo."""
    version: str
    """Differs whenever a photo's document would, so that the index is then built again."""
    spelt_fields: tuple[str, ...] = ()
    """Word fields of their own, which also keep their `FieldTerms`."""


@dataclass(frozen=True)
class Document:
    """An empty one only overrules the photo's older documents."""

    phrases: Mapping[str, list[tuple[list[str], float]]] = field(default_factory=dict)
    """For each word field, its values' words with their weight."""
    terms: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    numbers: Mapping[str, int | None] = field(default_factory=dict)
