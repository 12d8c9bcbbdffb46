"""Corrects a photo's chance of showing a phrase by its close-ups, where `--thorough` has made them.

The correction has weights of its own, so photos with close-ups and photos without are judged alike.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.chances import Cues, Weights, directions, prevalence, rival_fits, weighed
from annotate.description import Description, Windows
from annotate.features.windows import window_coder, window_fits
from annotate.siglip.models import ImageTextModel

WEIGHTS_FILE = "second_look.json"
SECOND_LOOK_PHOTOS = 400
"""For a phrase that is no listed concept, the close-ups of this many of the likeliest photos are read."""
SEVERAL_CLOSE_UPS = 4


@dataclass(frozen=True)
class Correction:
    common: Weights
    rare: Weights

    def odds(self, cues: Cues, rarity: Array | float) -> Array:
        """The cue "odds" is what the photo got without its close-ups."""
        return np.asarray(rarity * weighed(self.rare, cues) + (1 - rarity) * weighed(self.common, cues))


@cache
def corrections(model: ImageTextModel) -> Mapping[str, Correction]:
    """For a listed "concept", and for any other "phrase"."""
    stored = json.loads(model.artefact(WEIGHTS_FILE).read_text())
    return {name: Correction(**weights) for name, weights in stored.items()}


def with_all_windows(description: Description) -> Description:
    """For finding where a thing is: one that only a close-up shows has no ordinary window."""
    return replace(description, windows=description.windows + description.close_ups, close_ups=Windows())


def first_look(cues: Cues, odds: Array, row: int) -> Cues:
    """What is kept of one photo's ordinary cues. With its close-ups, its own windows count for less."""
    return {"odds": odds[row]} | {name: cues[name][row] for name in ("window", "windows", "window_rivals")}


def close_up_cues(first: Cues, fits: Array, rivals: Array) -> Cues:
    """`fits` has a row for each close-up, and `rivals` are those of the best."""
    several = np.partition(fits, -SEVERAL_CLOSE_UPS, axis=0)[-SEVERAL_CLOSE_UPS:].mean(axis=0)
    return {**first, "close_up": fits.max(axis=0), "close_ups": several, "close_up_rivals": rivals}


def phrase_cues(codebook: Codebook, vector: Array, odds: Array, close_ups: Mapping[int, Windows]) -> Cues:
    """For the photos that have these close-ups, from all photos' log-odds."""
    coder, model = window_coder(codebook), codebook.model
    assert coder and model
    codes = np.stack([each.codes for each in close_ups.values()])
    fits = window_fits(coder.table(directions(model, vector)), codes)
    best = coder.decode(codes[np.arange(len(codes)), fits.argmax(axis=1)])
    first = {"odds": odds[list(close_ups)]}
    return close_up_cues(first, fits.T, rival_fits(model, best))


def phrase_rarity(odds: Array) -> Array:
    return prevalence(odds[np.isfinite(odds)])[0]


def corrected_odds(codebook: Codebook, vector: Array, odds: Array, close_ups: Mapping[int, Windows]) -> Array:
    """A phrase's log-odds by photo id. Those of photos without close-ups stay as they are."""
    assert codebook.model
    cues, corrected = phrase_cues(codebook, vector, odds, close_ups), odds.copy()
    corrected[list(close_ups)] = corrections(codebook.model)["phrase"].odds(cues, phrase_rarity(odds))
    return corrected
