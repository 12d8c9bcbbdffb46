"""What speaks for a photo in a lesson: the tag's name, the examples as wholes, and the windows they share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotate.arrays import Array, highest
from annotate.concepts.chances import directions
from annotate.features.phrases import shipped_phrases
from annotate.learning.taught_tag import best_window_products
from annotate.siglip.models import ImageTextModel
from annotate.teaching.boundary import FIRST_EXAMPLES, spread
from annotate.teaching.example_windows import ExampleWindows
from annotate.teaching.few_examples import learn_from_few
from annotate.teaching.sample import Sample

RELATED_PHRASES = 8
"""The everyday phrases nearest to a name, which stand for its class."""
SAME_PHRASE = 0.99
"""A shipped phrase with this cosine is the name itself."""
RELATED_SHARE = 0.45
"""This much of those phrases' mean is taken from the name."""
NAME_WINDOW_SHARE = 0.6
"""The best window's part in how well the name fits. The whole photo has the rest."""
NAMED_WINDOWS_WEIGHT = 0.4
"""Of the examples' windows that the name fits, beside the name. Fewer than five count less."""
STAND_IN_RANK = 3
"""An only example cannot be scored by the others. The photo of this rank is taken for a second one."""
STAND_IN_FROM = 10
"""Among fewer unjudged photos than this, it would too often show something else."""
REGION_WEIGHT = 0.3
"""The spread of the best region's margin over the photos, beside that of all the other features together."""


@dataclass(frozen=True, eq=False)
class Cue:
    """A score for any photo, as a `TaughtTag` computes it."""

    photo_weights: Array
    window_weights: tuple[Array, ...]
    region_weight: float
    scores: Array
    """Of the sample. A judged photo has the score that it would get had nobody judged it."""

    def __add__(self, other: "Cue") -> "Cue":
        return Cue(
            self.photo_weights + other.photo_weights,
            self.window_weights + other.window_weights,
            self.region_weight + other.region_weight,
            self.scores + other.scores,
        )

    def __mul__(self, factor: float) -> Self:
        """The factor must not be negative, since another window would then be the best."""
        return replace(
            self,
            photo_weights=self.photo_weights * np.float32(factor),
            window_weights=tuple(weights * np.float32(factor) for weights in self.window_weights if factor),
            region_weight=self.region_weight * factor,
            scores=self.scores * np.float32(factor),
        )

    def standardised(self, sample: Sample) -> Self:
        return self * (1 / spread(self.scores, sample.counts))


def whole_photo_cue(sample: Sample, verdicts: Array, region_margins: Array | None) -> Cue:
    """An SVM on the photos' vectors, and on their best region's margin where regions were marked."""
    features, gain = sample.whitened, 0.0
    if region_margins is not None:
        gain = REGION_WEIGHT / max(spread(region_margins, sample.counts), 1e-3)
        features = np.column_stack([features, np.float32(gain) * region_margins])
    svm, held_out = learn_from_few(features, verdicts)
    weights, region_weights = np.split(svm.weights[:, 0], [len(sample.whitening)])
    scores = np.where(verdicts, held_out, svm.margins(features)[:, 0]) - svm.bias[0]
    cue = Cue(sample.whitening @ weights, (), gain * float(region_weights.sum()), scores)
    return _with_stand_in(cue, verdicts).standardised(sample)


def shared_window_cue(sample: Sample, verdicts: Array, examples: ExampleWindows) -> Cue:
    """The likeness of a photo's best window to those that the examples have in common."""
    return _with_stand_in(_window_cue(sample, examples, *examples.shared()), verdicts).standardised(sample)


def name_cue(sample: Sample, examples: ExampleWindows, name_vector: Array) -> Cue:
    """How well the name fits a photo and its best window. The examples show what it looks like here."""
    assert sample.codebook.model is not None
    direction = _kind_direction(sample.codebook.model, name_vector)
    ordinary = np.concatenate(sample.ordinary_windows)
    deviation = max((ordinary @ direction).std(), 1e-6)
    seen, held_out = examples.fitting(direction / deviation)
    weight = NAMED_WINDOWS_WEIGHT * min(1, examples.count / FIRST_EXAMPLES)
    gain = weight * deviation / max((ordinary @ seen).std(), 1e-6)
    windows = _window_cue(sample, examples, direction + gain * seen, direction + gain * held_out)
    embeddings = sample.vectors[:, : len(direction)]
    photo_weights = np.zeros(sample.vectors.shape[1], np.float32)
    photo_weights[: len(direction)] = direction
    whole = Cue(photo_weights, (), 0.0, embeddings @ direction)
    return (windows * NAME_WINDOW_SHARE + whole * (1 - NAME_WINDOW_SHARE)).standardised(sample)


def _kind_direction(model: ImageTextModel, name_vector: Array) -> Array:
    """The name less the everyday phrases nearest to it: what sets a black dog apart from dogs and puppies."""
    shipped = shipped_phrases(model)
    cosines = shipped.everyday @ name_vector
    related = shipped.everyday[highest(np.where(cosines < SAME_PHRASE, cosines, -1), RELATED_PHRASES)]
    return directions(model, name_vector - RELATED_SHARE * (related.mean(axis=0) - shipped.average))


def _window_cue(sample: Sample, examples: ExampleWindows, direction: Array, held_out: Array) -> Cue:
    """`held_out` has, for each of the judged photos, the direction that the others give."""
    scores = best_window_products(sample.codebook, sample.descriptions, direction[None])[:, 0]
    average = sample.average_window
    for row, windows, own in zip(examples.rows, examples.windows, held_out, strict=True):
        scores[row] = (windows @ own).max() + average @ direction
    return Cue(np.zeros(sample.vectors.shape[1], np.float32), (direction,), 0.0, scores)


def _with_stand_in(cue: Cue, verdicts: Array) -> Cue:
    unjudged = np.sort(cue.scores[verdicts == 0])
    if np.count_nonzero(verdicts > 0) > 1 or len(unjudged) < STAND_IN_FROM:
        return cue
    return replace(cue, scores=np.where(verdicts > 0, unjudged[-STAND_IN_RANK], cue.scores))
