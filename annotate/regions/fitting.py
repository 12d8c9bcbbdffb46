"""Training region detectors: select each concept's regions, settle rival claims, fit and calibrate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.learning.calibration import fit_sigmoids
from annotate.learning.kernels import Nystrom, nystrom
from annotate.learning.machines import OneAgainstRest
from annotate.learning.svm import balanced, deal_folds, fit_linear, held_out_margins
from annotate.regions.detectors import VECTORS, Detectors, first_regions, unbeaten
from annotate.regions.recipes import Recipe
from annotate.regions.selection import Choice, Marked, Selection, best_cuts
from annotate.regions.truth import VOID

TRIAL_LANDMARKS = 400
"""Selection fits thousands of SVMs and only compares them, so a coarse kernel serves."""
FOLDS = 3
CLAIM = -0.6
"""A region of a concept's photo with a lower margin looks like other photos' regions, and is background."""
LOWEST_THRESHOLD = -0.5
"""Masks seldom mark the unknown things that a lower threshold would let in."""
GAMMA=1
NEG=True
ROUNDS=1


@dataclass(frozen=True, eq=False)
class Examples:
    descriptions: Sequence[Description]
    tags: Array
    """(photos, concepts) booleans."""
    labels: Array | None = None
    """From masks, for the regions of all the photos: a concept's number, BACKGROUND or VOID."""

    @property
    def photo_of_region(self) -> Array:
        return np.repeat(np.arange(len(self.descriptions)), np.diff(first_regions(self.descriptions)))

    def mask_targets(self) -> Array:
        """(regions, concepts): +1 is the concept, -1 is not, 0 unknown. So are concepts that no mask marks."""
        labels = np.full(len(self.photo_of_region), VOID) if self.labels is None else self.labels
        positive = labels[:, None] == np.arange(self.tags.shape[1])
        known = (labels != VOID)[:, None] & positive.any(axis=0)
        return np.where(positive, 1, -1).astype(np.float32) * known


class Trainer:
    """Holds the training regions' features, which all selections share."""

    def __init__(self, codebook: Codebook, photos: Examples, recipe: Recipe) -> None:
        self._codebook, self._photos, self._recipe = codebook, photos, recipe
        self._tagged = photos.tags[photos.photo_of_region]
        self._vectors = self._vectorise(photos)
        # Regions are clustered and selected by their own looks: with context, they would group by photo.
        self._own = slice(self._vectors.shape[1] - len(photos.descriptions[0].embedding))
        self._trial_kernel = _kernel(self._vectors[:, self._own], TRIAL_LANDMARKS)
        self._trial = self._trial_kernel.features(self._vectors[:, self._own])

    def marked(self, examples: Examples) -> list[Marked]:
        """For each concept, the regions that masks label, as selection sees them."""
        targets = examples.mask_targets()
        known = targets.any(axis=1)
        features = self._trial_kernel.features(self._vectorise(examples)[known, self._own])
        return [Marked(features, column > 0) for column in targets[known].T]

    def pools(self, concept: int) -> tuple[Array, Array]:
        """The regions of the concept's photos, and those of the others, as selection sees them."""
        return self._trial[self._tagged[:, concept]], self._trial[~self._tagged[:, concept]]

    def choose(self, validation: Examples | None, done: Callable[[int], None] = lambda _: None) -> list[Choice]:
        """Each concept's clusters, as rows of all the training regions. `done` hears of each concept."""
        guides = self.marked(validation) if validation else [None] * self._tagged.shape[1]
        choices = []
        for concept, guide in enumerate(guides):
            group = np.flatnonzero(self._tagged[:, concept])
            clusters = self._recipe.selector.cluster(self._vectors[group, self._own])
            choices.append(self._recipe.selector.choose(*self.pools(concept), guide, clusters))
            done(concept + 1)
        return choices

    def train(
        self, names: Sequence[str], selection: Selection, choices: Sequence[Choice], validation: Examples | None
    ) -> Detectors:
        """`choices` come from `choose`; a strong selection needs none."""
        parts = [self._photos, *([validation] if validation else [])]
        marks = [part.mask_targets() for part in parts]
        if not selection.strong:
            marks[0][:] = 0
        rivals = self._rivals(np.concatenate(marks).any(axis=0))
        targets = [marks[0] if selection.strong else self._weak_targets(choices, rivals)]
        if validation:
            targets.append(marks[1] * selection.adds_validation)
        vectors = np.concatenate([self._vectors, *map(self._vectorise, parts[1:])])
        learned = np.concatenate(targets)

        kernel = _kernel(vectors[learned.any(axis=1)], self._recipe.landmarks)
        features, weighed = kernel.features(vectors), balanced(learned)
        svms = kernel.on_kernel(fit_linear(features, weighed, self._recipe.cost))

        tags = np.concatenate([part.tags for part in parts])
        starts = first_regions([each for part in parts for each in part.descriptions])
        rarest = (tags / np.maximum(tags.sum(axis=0), 1)).argmax(axis=1)
        folds = np.repeat(deal_folds(rarest, FOLDS), np.diff(starts))
        held = held_out_margins(features, weighed, folds, self._recipe.cost)
        # One curve for all concepts: a dozen photos are too few for a curve of their own.
        count = len(self._photos.descriptions)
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
        tags = self._photos.tags.astype(np.float32)
        implies = tags.T @ tags == tags.sum(axis=0)
        rivals: Array = (~(implies | implies.T) | np.outer(masked, masked)) & self._recipe.competes
        np.fill_diagonal(rivals, False)
        return rivals

    def _weak_targets(self, choices: Sequence[Choice], rivals: Array) -> Array:
        targets = np.where(self._tagged, 0, -1).astype(np.float32)
        for concept, choice in enumerate(choices):
            if self._tagged[:, concept].all():
                targets[:, concept] = -1
            targets[np.flatnonzero(self._tagged[:, concept])[choice.positives], concept] = 1
        if not self._recipe.competes:
            return targets
        # Clusters miss much of a concept. So each region goes to the likeliest of its photo's tags, and
        # becomes a hard negative for the others: the grass beside a cow is no longer taken for cow.
        for _ in range(ROUNDS):
            margins = fit_linear(self._trial, balanced(targets)).margins(self._trial)
            margins[~self._tagged] = -np.inf
            won = unbeaten(margins, rivals) & (margins > CLAIM)
            new = np.where(won, 1, np.where(NEG|~self._tagged|won.any(axis=1,keepdims=True),-1,0)).astype(np.float32)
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
