"""Whether two things side by side are one: "pool table" is, and "giraffe beach" is not.

No photo tells. A giraffe alone fits "giraffe beach" about as well as a pool table fits its name.
"""

from functools import cache
from pathlib import Path

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.features.phrases import shipped_phrases
from annotate.siglip.models import ImageTextModel
from annotate.wording import forms, name_key

COMPOUNDS = Path(__file__).with_name("compounds.txt")
"""Everyday ones whose words are both in the concept list."""
NEW_MEANING = 0.58
"""The cosine of a phrase with the nearest blend of its words. Of 600 pairs of things, 3% fall under it."""


def is_known_compound(phrase: str) -> bool:
    return not _compounds().isdisjoint(forms(name_key(phrase)))


def has_new_meaning(model: ImageTextModel, whole: Array, parts: Array) -> bool:
    """Whether the vector of a phrase is far from those of its parts, as that of "sea lion" is."""
    average = shipped_phrases(model).average
    plane = np.linalg.qr((parts - average).T)[0]
    return bool(np.linalg.norm(unit_rows(whole - average) @ plane) < NEW_MEANING)


@cache
def _compounds() -> frozenset[str]:
    return frozenset(COMPOUNDS.read_text().splitlines())
