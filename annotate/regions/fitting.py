"""Training region detectors: select each concept's regions, settle rival claims, fit and calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.learning.calibration import fit_sigmoids
from annotate.learning.kernels import Nystrom, nystrom
from annotate.learning.machines import OneAgainstRest
from annotate.learning.solvers import FAR_MARGIN, rarest_class
from annotate.learning.svm import balanced, deal_folds, fit_linear, held_out_margins
from annotate.regions.detectors import VECTORS, Detectors, first_regions, unbeaten
from annotate.regions.recipes import Recipe
from annotate.regions.selection import Choice, Marked, Selection, best_cuts
from annotate.regions.truth import BACKGROUND, VOID

GROUP_PHOTOS = 500
TRIAL_LANDMARKS = 400
"""Selection fits thousands of SVMs and only compares them, so a coarse kernel serves."""
FOLDS = 3
CLAIM = -0.75
"""A region of a concept's photo with a lower margin looks like other photos' regions, and is background."""
LOWEST_THRESHOLD = -0.5
"""Masks seldom mark the unknown things that a lower threshold would let in."""
GAMMA = 2
BIAS = FAR_MARGIN
BAL = True
NEG = True
ROUNDS = 1


@dataclass(frozen=True, eq=False)
class Examples:
    descriptions: Sequence[Description]
    tags: Array
    """(photos, concepts) booleans."""
    labels: Array | None = None
    """From masks, for the regions of all the photos: a concept's number, BACKGROUND or VOID."""

    @cached_property
    def photo_of_region(self) -> Array:
        return np.repeat(np.arange(len(self.descriptions)), np.diff(first_regions(self.descriptions)))

    @cached_property
    def mask_targets(self) -> Array:
        """(regions, concepts): +1 is the concept, -1 is not, 0 unknown. So are concepts that no mask marks."""
        labels = np.full(len(self.photo_of_region), VOID) if self.labels is None else self.labels
        positive = labels[:, None] == np.arange(self.tags.shape[1])
        known = (labels != VOID)[:, None] & positive.any(axis=0)
        return np.where(positive, 1, -1).astype(np.float32) * known

    def of_concepts(self, kept: Array) -> "Examples":
        """Without the concepts that `kept` is false for, whose regions become background."""
        renumber = np.concatenate([np.where(kept, np.cumsum(kept) - 1, BACKGROUND), [BACKGROUND, VOID]])
        labels = None if self.labels is None else renumber[self.labels]
        return Examples(self.descriptions, self.tags[:, kept], labels)


class Trainer:
    """Holds the training regions' features, which all selections share."""

    def __init__(self, codebook: Codebook, photos: Examples, recipe: Recipe) -> None:
        self._codebook, self.photos, self._recipe = codebook, photos, recipe
        self._tagged = photos.tags[photos.photo_of_region]
        self._vectors = self._vectorise(photos)
        # Regions are clustered and selected by their own looks: with context, they would group by photo.
        self._own = slice(self._vectors.shape[1] - len(photos.descriptions[0].embedding))
        self._trial_kernel = _kernel(self._vectors[:, self._own], TRIAL_LANDMARKS)
        self._trial = self._trial_kernel.features(self._vectors[:, self._own])
        self._marked: dict[Examples, Array] = {}

    def group(self, concept: int) -> Array:
        """The rows of the regions that the concept's clusters number."""
        photos = np.flatnonzero(self.photos.tags[:, concept])
        sample = np.random.default_rng(0).permutation(photos)[:GROUP_PHOTOS]
        return np.flatnonzero(np.isin(self.photos.photo_of_region, sample))

    def marked(self, concept: int, examples: Examples) -> Marked:
        """The regions that masks label, as selection sees them."""
        known = examples.mask_targets.any(axis=1)
        if examples not in self._marked:
            self._marked[examples] = self._trial_kernel.features(self._vectorise(examples)[known, self._own])
        return Marked(self._marked[examples], examples.mask_targets[known, concept] > 0)

    def pools(self, concept: int) -> tuple[Array, Array]:
        """The regions of the concept's photos, and those of the others, as selection sees them."""
        return self._trial[self.group(concept)], self._trial[~self._tagged[:, concept]]

    def choose(self, concept: int, validation: Examples | None) -> Choice:
        selector = self._recipe.selector
        clusters = selector.cluster(self._vectors[self.group(concept), self._own])
        guide = self.marked(concept, validation) if validation else None
        return selector.choose(*self.pools(concept), guide, clusters)

    def train(
        self,
        names: Sequence[str],
        selection: Selection,
        choices: Sequence[Choice],
        validation: Examples | None,
    ) -> Detectors:
        """`choices` come from `choose`; a strong selection needs none."""
        parts = [self.photos, *([validation] if validation else [])]
        marks = [part.mask_targets for part in parts]
        if not selection.strong:
            marks[0] = np.zeros_like(marks[0])
        rivals = self._rivals(np.concatenate(marks).any(axis=0))
        targets = [marks[0] if selection.strong else self._weak_targets(choices, rivals)]
        if validation:
            targets.append(marks[1] * selection.adds_validation)
        vectors = np.concatenate([self._vectors, *map(self._vectorise, parts[1:])])
        learned = np.concatenate(targets)

        kernel = _kernel(vectors[learned.any(axis=1)], self._recipe.landmarks)
        features, weighed = kernel.features(vectors), balanced(learned) if BAL else learned
        svms = kernel.on_kernel(fit_linear(features, weighed, self._recipe.cost, bias=BIAS))

        tags = np.concatenate([part.tags for part in parts])
        starts = first_regions([each for part in parts for each in part.descriptions])
        folds = np.repeat(deal_folds(rarest_class(tags), FOLDS), np.diff(starts))
        held = held_out_margins(features, weighed, folds, self._recipe.cost, bias=BIAS)
        # One curve for all concepts: a dozen photos are too few for a curve of their own.
        count = len(self.photos.descriptions)
        best = np.maximum.reduceat(held, starts[:-1])[:count]
        sigmoids = fit_sigmoids(best.reshape(-1, 1), np.where(tags[:count], 1, -1).reshape(-1, 1))
        return Detectors(
            self._codebook,
            tuple(names),
            self._recipe.vectors,
            OneAgainstRest(kernel.landmarks, np.array(kernel.gamma), svms.weights, svms.bias),
            self._thresholds(held, np.concatenate(marks), rivals),
            rivals,
            sigmoids,
        )

    def _vectorise(self, examples: Examples) -> Array:
        vectorise = VECTORS[self._recipe.vectors]
        return np.concatenate([vectorise(self._codebook, each) for each in examples.descriptions])

    def _rivals(self, masked: Array) -> Array:
        """Two concepts compete unless one's tag implies the other's, as "dog" does "animal".

        Masks give a pixel one label, so concepts that they tell apart always compete.
        """
        tags = self.photos.tags.astype(np.float32)
        implies = tags.T @ tags == tags.sum(axis=0)
        rivals: Array = (~(implies | implies.T) | np.outer(masked, masked)) & self._recipe.competes
        np.fill_diagonal(rivals, False)
        return rivals

    def _weak_targets(self, choices: Sequence[Choice], rivals: Array) -> Array:
        targets = np.where(self._tagged, 0, -1).astype(np.float32)
        for concept, choice in enumerate(choices):
            if self._tagged[:, concept].all():
                targets[:, concept] = -1
            targets[self.group(concept)[choice.positives], concept] = 1
        if not self._recipe.competes:
            return targets
        # Clusters miss much of a concept. So each region goes to the likeliest of its photo's tags, and
        # becomes a hard negative for the others: the grass beside a cow is no longer taken for cow.
        for _ in range(ROUNDS):
            margins = fit_linear(self._trial, balanced(targets)).margins(self._trial)
            margins[~self._tagged] = -np.inf
            won = unbeaten(margins, rivals) & (margins > CLAIM)
            new = np.where(
                won, 1, np.where(NEG | ~self._tagged | won.any(axis=1, keepdims=True), -1, 0)
            ).astype(np.float32)
            targets = np.where(won.any(axis=0), new, targets)
        return targets

    def _thresholds(self, held: Array, marks: Array, rivals: Array) -> Array:
        """The margin with the best F1 on the masked regions, shared by the concepts that they mark."""
        thresholds = np.zeros(len(rivals), np.float32)
        contested = (marks != 0) & unbeaten(held, rivals)
        if self._recipe.selector.tuned and (marks[contested] > 0).any():
            cut = best_cuts(held[contested][:, None], marks[contested] > 0)[1][0]
            thresholds[marks.any(axis=0)] = max(cut, LOWEST_THRESHOLD)
        return thresholds


def _kernel(vectors: Array, landmarks: int) -> Nystrom:
    """An RBF kernel as wide as the mean squared distance between regions."""
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:landmarks]]
    return nystrom(sample, GAMMA / max(2 * float(sample.var(axis=0).sum()), 1e-3))
