"""The chance that each photo of a library shows any phrase.

It takes three steps, each on fewer photos than the last, so that its time hardly grows with the library:
every photo is compared as a whole, then the windows of those that fit best, and then the likeliest photos
are compared with everyday phrases too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from annotate.arrays import Array, highest, unit_rows
from annotate.codebook import Codebook
from annotate.concepts.chances import (
    Calibration,
    Weights,
    directions,
    everyday_directions,
    prevalence,
    rival_fits,
    soft_maxima,
    weighed,
)
from annotate.concepts.translation import foreign_side
from annotate.features.phrases import shipped_phrases
from annotate.features.windows import WindowCoder, average_window, window_coder, window_fits
from annotate.siglip.models import ImageTextModel

SEARCHED_PHOTOS = 5000
"""The windows of this many photos are searched."""
SEARCHED_FOR_SENTENCES = 1000
"""A sentence is mostly about the whole photo."""
EXAMINED_PHOTOS = 100
"""The rivals of this many photos are measured. Other photos get the average of those."""
EXEMPLARS = 5
"""The likeliest photos, whose windows show what the thing looks like in this library."""
TYPICAL_PHOTOS = 250
IMAGINED_PHOTOS, USUAL_LIKENESS = 20, 0.55
"""They join the average, since in a library of a few photos each is mostly compared with itself."""
EDGE_PHOTOS = 200
"""Of the searched photos, those that fit least as wholes. They say what to expect of the unsearched ones."""
ODDS_BY_FIT = 100
"""About how fast log-odds fall with the fit of the whole photo."""


class Embeddings(Protocol):
    """The embeddings of a library's photos and of their windows, by photo id."""

    def products(self, vector: Array) -> Array:
        """With each photo's embedding. Minus infinity for an id that has no photo."""

    def vectors(self, ids: Array) -> Array: ...

    def best_windows(self, table: Array, ids: Array) -> tuple[Array, Array]:
        """Of each photo's windows, the highest sum in a `WindowCoder.table`, and that window's code."""


@dataclass(frozen=True, eq=False)
class Wording:
    """A phrase as the text tower reads it."""

    vector: Array
    parts: Sequence[Array] = ()
    """The vectors of the concepts that it names along with other words: "car", for "red car"."""
    is_sentence: bool = False


@dataclass(frozen=True, eq=False)
class Measured:
    photo_fits: Array
    """By photo id."""
    ids: Array
    """The photos whose windows were searched."""
    cues: dict[str, Array]
    """For those photos."""

    def for_all(self, odds: Array) -> Array:
        """By photo id, from the log-odds of the searched photos."""
        fits = self.photo_fits[self.ids]
        edge = highest(-fits, EDGE_PHOTOS)
        everyone: Array = np.median(odds[edge]) + ODDS_BY_FIT * (self.photo_fits - fits.min())
        everyone[self.ids] = odds
        return everyone

    def prevalence(self, alone: Weights) -> tuple[Array, Array]:
        return prevalence(self.for_all(weighed(alone, self.cues))[np.isfinite(self.photo_fits)])


def phrase_odds(codebook: Codebook, weights: Calibration, wording: Wording, photos: Embeddings) -> Array:
    """Log-odds by photo id."""
    measured = measure(codebook, wording, photos)
    if not len(measured.ids):
        return measured.photo_fits
    if wording.is_sentence:
        return measured.for_all(weighed(weights.sentence, measured.cues))
    # A phrase owes little to its exemplars, so it needs no support from other photos.
    odds = weights.phrase.odds(measured.cues, measured.prevalence(weights.phrase.alone)[0], np.ones(()))
    # A photo that passes the stricter test for rare things does so however many others seem to show it.
    return measured.for_all(np.maximum(odds, weighed(weights.phrase.rare, measured.cues)))


def measure(codebook: Codebook, wording: Wording, photos: Embeddings) -> Measured:
    assert codebook.model is not None
    model, shipped = codebook.model, shipped_phrases(codebook.model)
    direction = directions(model, wording.vector)
    photo_fits = photos.products(direction)
    everyone = np.flatnonzero(np.isfinite(photo_fits))
    most = SEARCHED_FOR_SENTENCES if wording.is_sentence else SEARCHED_PHOTOS
    if not (count := min(len(everyone), most)):
        return Measured(photo_fits, np.zeros(0, np.intp), {})
    ids = np.sort(np.argpartition(photo_fits, -count)[-count:])
    windows = _BestWindows(codebook, photos, direction, ids)
    cues = {
        "window": windows.fits,
        "photo": photo_fits[ids],
        "distinctness": np.asarray(np.linalg.norm(direction)),
        "nonsense": wording.vector @ shipped.nonsense,
    }
    both = cues["window"] + cues["photo"]
    examined = highest(both, EXAMINED_PHOTOS)
    wholes, best = photos.vectors(ids[examined]), windows.embeddings(examined)
    close_cues = {
        "window_rivals": windows.rival_fits(model, examined),
        "photo_rivals": rival_fits(model, wholes),
        "photo_average": wholes @ shipped.average,
        "photo_nonsense": wholes @ shipped.nonsense,
    }
    if wording.is_sentence:
        language = foreign_side(model).direction
        close_cues["photo_language"] = (wording.vector @ language) * (wholes @ language)
        close_cues["photo_typical"] = _typicality(wholes, photos, everyone)
    if len(wording.parts):
        by_parts = (wholes + best) @ directions(model, np.array(wording.parts)).T
        close_cues["beyond_parts"] = both[examined] - by_parts.max(axis=1)
        cues["compound"] = np.ones(())
    for name, values in close_cues.items():
        cues[name] = np.full(len(ids), values.mean())
        cues[name][examined] = values
    if not wording.is_sentence:
        exemplar = unit_rows(best[:EXEMPLARS].mean(axis=0) - average_window(codebook))
        cues["like_exemplars"] = windows.products(exemplar) - exemplar @ average_window(codebook)
    return Measured(photo_fits, ids, cues)


def _typicality(wholes: Array, photos: Embeddings, everyone: Array) -> Array:
    """How like the library's average photo these are. Such a photo is a near miss for many sentences."""
    sample = photos.vectors(everyone[:: -(-len(everyone) // TYPICAL_PHOTOS)])
    total = wholes @ sample.sum(axis=0) + IMAGINED_PHOTOS * USUAL_LIKENESS
    return np.asarray(total / (len(sample) + IMAGINED_PHOTOS))


@lru_cache(maxsize=1)
def _everyday_products(coder: WindowCoder, model: ImageTextModel) -> Callable[[Array], Array]:
    return coder.products_with(everyday_directions(model).T)


class _BestWindows:
    """The window of each photo that a phrase fits best. A photo of release 0.1.0 is its own only window."""

    def __init__(self, codebook: Codebook, photos: Embeddings, direction: Array, ids: Array) -> None:
        self._coder = window_coder(codebook)
        if self._coder:
            self.fits, self._rows = photos.best_windows(self._coder.table(direction), ids)
        else:
            self._rows = photos.vectors(ids)
            self.fits = self._rows @ direction

    def embeddings(self, places: Array) -> Array:
        return self._coder.decode(self._rows[places]) if self._coder else np.asarray(self._rows[places])

    def rival_fits(self, model: ImageTextModel, places: Array) -> Array:
        if self._coder:
            return soft_maxima(_everyday_products(self._coder, model)(self._rows[places]))
        return rival_fits(model, self._rows[places])

    def products(self, vector: Array) -> Array:
        if self._coder:
            return window_fits(self._coder.table(vector), self._rows)
        return np.asarray(self._rows @ vector)
