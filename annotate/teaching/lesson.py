"""From a name, verdicts and marked regions to a taught tag."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add

import numpy as np

from annotate.arrays import Array, highest
from annotate.concepts.chances import LIKELY
from annotate.features.phrases import shipped_phrases
from annotate.learning.taught_tag import LEAST_SCORE, TaughtTag, best_margins
from annotate.siglip.models import ImageTextModel
from annotate.svm.linear import LinearSvms
from annotate.teaching.boundary import Boundary, Expectation, Reading, place_boundary
from annotate.teaching.cues import Cue, name_cue, shared_window_cue, whole_photo_cue
from annotate.teaching.example_windows import ExampleWindows
from annotate.teaching.marked_regions import learn_regions
from annotate.teaching.sample import Sample

BY_NAME = Expectation(cut=0.73, cut_spread=0.09, cut_decline=0.25, slope=10, caution=0.9, rare_share=0.05)
BY_EXAMPLES = Expectation(cut=0.47, cut_spread=0.15, cut_decline=0.12, slope=8, caution=0.9, rare_share=0.02)
BY_WORDS_ALONE = Expectation(cut=0.25, cut_spread=0.15, cut_decline=0.12, slope=5, caution=0, rare_share=1)
"""Without an image-text model there are neither names nor windows."""
EXAMPLES_BESIDE_NAME = 0.13
"""The weight of the examples' likeness where the name says what is meant."""
NAME_PRIOR = 2.8
"""Log-odds that a name like an everyday phrase says what is meant, before the examples are seen."""
NONSENSE_PRIOR = -2.1
"""Added for each standard deviation by which a name reads more like nonsense than everyday phrases do."""
MOST_NONSENSE = 1.5
"""In those deviations, either way."""

MOST_REJECTIONS = 200
REJECTION_MARGIN = 0.15
"""A photo loses odds once it is this much more like a rejected one than any example is."""
REJECTION_SLOPE = 14.0
"""Log-odds lost for each unit of likeness past that margin. A resized copy is about 0.7 nearer."""


def teach(
    sample: Sample, name: str, name_vector: Array | None, verdicts: Array, marks: Mapping[int, Sequence[int]]
) -> tuple[TaughtTag, Array]:
    """The tag, and its log-odds for the sample's unjudged photos.

    `verdicts` has 1 for an example, -1 for a rejected photo and 0 for the rest. `marks` gives, by an
    example's place in the sample, the regions that are the thing.
    """
    lesson = _Lesson(sample, name_vector, verdicts, marks)
    regions, (cue, boundary) = None, lesson.weigh(None)
    if marks:
        regions = learn_regions(sample, verdicts, cue.scores + boundary.bias, marks)
        cue, boundary = lesson.weigh(best_margins(sample.codebook, regions, sample.descriptions))
    weights = np.append(cue.photo_weights, [cue.region_weight] if marks else [])
    tag = TaughtTag(
        sample.codebook,
        name,
        LinearSvms(weights.astype(np.float32)[:, None], np.array([boundary.bias], np.float32)),
        regions,
        np.array(cue.window_weights, np.float32) if cue.window_weights else None,
        _rejections(sample, verdicts, cue.scores),
        # A search for a name that means something finds the less likely photos by that meaning.
        LEAST_SCORE + (LIKELY - LEAST_SCORE) * float(boundary.beliefs[1:].sum()),
    )
    return tag, tag.finished(cue.scores + np.float32(boundary.bias), sample.vectors)[verdicts == 0]


class _Lesson:
    def __init__(
        self, sample: Sample, name_vector: Array | None, verdicts: Array, marks: Mapping[int, Sequence[int]]
    ) -> None:
        self._sample, self._verdicts = sample, verdicts
        self._shared: Cue | None = None
        self._named: Cue | None = None
        self._name_prior = 0.0
        if model := sample.codebook.model:
            windows = ExampleWindows(sample, verdicts, marks)
            self._shared = shared_window_cue(sample, verdicts, windows)
            if name_vector is not None:
                self._named = name_cue(sample, windows, name_vector)
                self._name_prior = _name_prior(model, name_vector)

    def weigh(self, region_margins: Array | None) -> tuple[Cue, Boundary]:
        """The cue that gives log-odds with the boundary's bias. The first reading is that by examples."""
        alike = whole_photo_cue(self._sample, self._verdicts, region_margins)
        if self._shared:
            alike = (alike + self._shared).standardised(self._sample)
        cues, readings = [alike], [Reading(alike.scores, BY_EXAMPLES if self._shared else BY_WORDS_ALONE)]
        if self._named:
            cues.append(self._named + alike * EXAMPLES_BESIDE_NAME)
            readings.append(Reading(cues[-1].scores, BY_NAME, self._name_prior))
        boundary = place_boundary(readings, self._verdicts, self._sample.counts)
        return reduce(add, map(Cue.__mul__, cues, boundary.gains.tolist())), boundary


def _name_prior(model: ImageTextModel, name_vector: Array) -> float:
    """Pets' and people's names, and words that the model does not know, lie near its vector for nonsense."""
    shipped = shipped_phrases(model)
    usual = shipped.everyday @ shipped.nonsense
    deviations = (name_vector @ shipped.nonsense - usual.mean()) / usual.std()
    return NAME_PRIOR + NONSENSE_PRIOR * float(np.clip(deviations, -MOST_NONSENSE, MOST_NONSENSE))


def _rejections(sample: Sample, verdicts: Array, scores: Array) -> LinearSvms | None:
    """What keeps the tag off the copies of a rejected photo and off the other shots of its scene."""
    rows = np.flatnonzero(verdicts < 0)
    if not len(rows):
        return None
    centre = np.average(sample.whitened, axis=0, weights=sample.counts).astype(np.float32)
    rejected = sample.whitened[rows[highest(scores[rows], MOST_REJECTIONS)]] - centre
    # Likeness is 1 for the rejected photo itself and 0 for the average one. Most are 1 away from that.
    likeness = rejected.T / np.maximum(np.square(rejected).sum(axis=1), 0.5)
    reach = np.maximum((sample.whitened[verdicts > 0] - centre) @ likeness, 0).max(axis=0) + REJECTION_MARGIN
    return LinearSvms(
        REJECTION_SLOPE * sample.whitening @ likeness, -REJECTION_SLOPE * (centre @ likeness + reach)
    )
