"""The chance that a photo shows a phrase: a logistic function of a few measurements, here called cues.

`python -m benchmarks.shipped.calibration` fits the weights on several labelled collections at once. No
weight belongs to one thing or one collection. The cues are:

- `window`, `photo`: the fit of the best window, and of the whole. A concept's is a soft maximum over its
  looks and kinds. `windows` is a concept's mean fit with its four best windows.
- `window_rivals`, `photo_rivals`: the soft maximum of all listed phrases on the same two.
- `breadth`, `background`, `commonplace`, `very_commonplace`: how many phrases the list has for a concept,
  whether it is `stuff`, and how usual it is.
- `like_exemplars`, `like_their_photos`: likeness to the best windows of the library's likeliest photos, and
  to those photos. For a concept, no photo vouches for itself.
- `exemplar_windows`, `exemplar_photos`: how well the concept fits those, so that each has its own standard.
- `learned`, `region_margin`, `window_margin`: whether the library has an SVM for it, and its best margins.
- `distinctness`, `nonsense`: how unlike the average phrase free text is, and how like a made-up word.
  `photo_average` and `photo_nonsense` are how well those two fit the photo.
- `compound`, `beyond_parts`: whether free text holds a concept's name, and how much better it fits.
- `photo_typical`, `photo_language`: for a sentence, likeness to the library's average photo, and the part of
  the fit that comes from the language alone.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from annotate.arrays import Array
from annotate.features.phrases import shipped_phrases
from annotate.siglip.models import ImageTextModel

CALIBRATION_FILE = "calibration.json"
LIKELY = 0.5
"""The chance from which a photo is a hit."""
LIKELY_BACKGROUND = 0.1
"""Sky or grass is labelled only where it is prominent, so it is there more often than its chance says."""
LIKELY_KIND = 0.25
"""For "man" or "red car". The thing itself is a rival that fits as well, which keeps their chance too low."""
LIKELY_SENTENCE = 0.015
"""A sentence's chance is that of being the very photo that it was written for. More photos than that fit."""
AVERAGE_SHARE = 0.9
"""This much of the average phrase is taken from each, so that a photo which fits all words gains nothing."""
SHARPNESS = 70
"""The scale of fits in a softmax. The model's own is higher, but windows are noisier than photos."""
COMMON_SHARE = 0.0035
"""Rarity is a half where this share of a library's photos seem to show a phrase."""
ENOUGH_PHOTOS = 3.5
"""Support is a half where this many do."""
FAINT = 0.1
"""Lower chances say nothing of how common a phrase is: there are many of them in any library."""

Cues = Mapping[str, Array]
"""Arrays that broadcast to (photos, phrases), or to (photos,) for one phrase. A cue that is missing is 0."""
Weights = Mapping[str, float]
"""By cue, and a "constant"."""


@dataclass(frozen=True)
class Weighing:
    alone: Weights
    """For a photo on its own, before anything is known of its library."""
    common: Weights
    rare: Weights
    """Where a library seems to hold a thing only once or twice, those photos are often near misses."""

    def odds(self, cues: Cues, rarity: Array, support: Array) -> Array:
        """Log-odds. In a small library, a thing of one photo is neither rare nor common, and stands alone."""
        common = np.minimum(1 - rarity, support)
        shares = (self.rare, rarity), (self.common, common), (self.alone, 1 - rarity - common)
        return np.asarray(sum(share * weighed(weights, cues) for weights, share in shares), np.float32)


@dataclass(frozen=True)
class Calibration:
    concept: Weighing
    """For the tagger, which knows the concept list."""
    phrase: Weighing
    """For any other name."""
    sentence: Weights


@cache
def calibration(model: ImageTextModel) -> Calibration:
    stored = json.loads(model.artefact(CALIBRATION_FILE).read_text())
    return Calibration(Weighing(**stored["concept"]), Weighing(**stored["phrase"]), stored["sentence"])


def weighed(weights: Weights, cues: Cues) -> Array:
    """Log-odds."""
    terms = (weights[name] * cues[name] for name in weights if name in cues)
    return np.asarray(sum(terms, np.float32(weights["constant"])), np.float32)


def chance(odds: Array) -> Array:
    """From log-odds. It is never quite 0, so that even the unlikeliest photos keep their order."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(odds, -60))), np.float32)


def prevalence(odds: Array) -> tuple[Array, Array]:
    """Each phrase's rarity and support, from 0 to 1, by the log-odds that a library's photos get alone.

    Rarity goes by the share of the photos that seem to show it, and support by their number.
    """
    chances = chance(odds)
    expected = chances.sum(axis=0, where=chances > FAINT)
    rarity, lack = (1 / (1 + (expected / half) ** 4) for half in (COMMON_SHARE * len(odds), ENOUGH_PHOTOS))
    return np.asarray(rarity, np.float32), np.asarray(1 - lack, np.float32)


def directions(model: ImageTextModel, vectors: Array) -> Array:
    """From phrases' unit vectors. A direction's product with an embedding is how well the phrase fits."""
    shifted: Array = vectors - np.float32(AVERAGE_SHARE) * shipped_phrases(model).average
    return shifted


def rival_fits(model: ImageTextModel, embeddings: Array) -> Array:
    """How well everyday phrases fit each row: near the best of them, and higher where several come close."""
    return soft_maxima(embeddings @ everyday_directions(model))


def soft_maxima(fits: Array) -> Array:
    return np.asarray(np.log(np.exp(np.float32(SHARPNESS) * fits).sum(axis=-1)) / SHARPNESS)


@cache
def everyday_directions(model: ImageTextModel) -> Array:
    return np.ascontiguousarray(directions(model, shipped_phrases(model).everyday).T)
