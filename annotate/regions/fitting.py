"""Training region detectors: select each concept's regions, give each region to one concept, and fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description, first_regions
from annotate.regions.detectors import VECTORS, Detectors, outscores_rivals, photo_evidence
from annotate.regions.recipes import DetectorRecipe
from annotate.regions.selection import ClusterChoice, Marked, Selection, best_thresholds
from annotate.regions.truth import BACKGROUND, VOID
from annotate.sampling import deal_folds, rarest_class, shuffled_sample
from annotate.svm.calibration import Sigmoids, fit_sigmoids
from annotate.svm.kernels import Nystrom, nystrom, rbf
from annotate.svm.linear import balanced, fit_linear, held_out_margins
from annotate.svm.machines import OneAgainstRest
from annotate.svm.solvers import FAR_MARGIN

GROUP_PHOTOS = 500
TRIAL_LANDMARKS = 400
"""Selection fits thousands of SVMs and only compares them, so a kernel with few landmarks is enough."""
LANDMARKS = 1500
FOLDS = 3
LEAST_MARGIN = -0.75
"""A region with a lower margin looks like those of photos without the concept, so it counts as background."""
UNGUIDED_WEIGHT = 0.3
LEAST_UNGUIDED_MARGIN = 0.4
"""Without validation masks, the largest cluster is only a poor guess at the concept. The other regions of
its photos then count as positives too, with this weight. That raises all their margins, so more is asked."""
LOWEST_THRESHOLD = -0.5
"""A lower threshold would tag unknown things, and masks seldom mark those, so tuning would not notice."""


@dataclass(frozen=True, eq=False)
class TrainingRegions:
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
        """(regions, concepts): +1 is the concept, -1 is not; 0 is unknown, as is any unmarked concept."""
        labels = np.full(len(self.photo_of_region), VOID) if self.labels is None else self.labels
        positive = labels[:, None] == np.arange(self.tags.shape[1])
        known = (labels != VOID)[:, None] & positive.any(axis=0)
        return np.asarray(np.where(positive, 1, -1) * known, np.float32)

    def of_concepts(self, kept: Array) -> "TrainingRegions":
        """Without the concepts that `kept` is false for, whose regions become background."""
        renumber = np.concatenate([np.where(kept, np.cumsum(kept) - 1, BACKGROUND), [BACKGROUND, VOID]])
        labels = None if self.labels is None else renumber[self.labels]
        return TrainingRegions(self.descriptions, self.tags[:, kept], labels)


class DetectorTrainer:
    """Holds the training regions' features, which all selections share."""

    def __init__(self, codebook: Codebook, photos: TrainingRegions, recipe: DetectorRecipe) -> None:
        self._codebook, self.photos, self._recipe = codebook, photos, recipe
        self._tagged = photos.tags[photos.photo_of_region]
        self._vectors = self._vectorise(photos)
        # Regions are clustered and selected by their own looks: with context, they would group by photo.
        self._without_context = slice(self._vectors.shape[1] - len(photos.descriptions[0].embedding))
        landmarks = shuffled_sample(np.arange(len(self._vectors)), TRIAL_LANDMARKS)
        self._trial_kernel = self._kernel(self._vectors[landmarks, self._without_context])
        self._trial = self._trial_kernel.features(self._vectors[:, self._without_context])
        self._marked: dict[TrainingRegions, Array] = {}

    def group(self, concept: int) -> Array:
        """The rows of the regions of the concept's photos. A cluster is a list of places in this array."""
        sample = shuffled_sample(np.flatnonzero(self.photos.tags[:, concept]), GROUP_PHOTOS)
        return np.flatnonzero(np.isin(self.photos.photo_of_region, sample))

    def marked(self, concept: int, examples: TrainingRegions) -> Marked:
        """The regions that masks label, in the features that selection uses."""
        known = examples.mask_targets.any(axis=1)
        if examples not in self._marked:
            self._marked[examples] = self._trial_kernel.features(
                self._vectorise(examples)[known, self._without_context]
            )
        return Marked(self._marked[examples], examples.mask_targets[known, concept] > 0)

    def pools(self, concept: int) -> tuple[Array, Array]:
        """The regions of the concept's photos, and those of the others, in the features of selection."""
        return self._trial[self.group(concept)], self._trial[~self._tagged[:, concept]]

    def choose(self, concept: int, validation: TrainingRegions | None) -> ClusterChoice:
        selector = self._recipe.selector
        clusters = selector.cluster(self._vectors[self.group(concept), self._without_context])
        guide = self.marked(concept, validation) if validation else None
        return selector.choose(*self.pools(concept), guide, clusters)

    def train(
        self,
        names: Sequence[str],
        selection: Selection,
        choices: Sequence[ClusterChoice],
        validation: TrainingRegions | None,
    ) -> Detectors:
        """`choices` come from `choose`; a strong selection needs none."""
        parts = [self.photos, *([validation] if validation else [])]
        marks = [part.mask_targets for part in parts]
        marks[0] = marks[0] * selection.strong
        rivals = self._rivals(np.concatenate(marks))
        if selection.strong:
            own = marks[0]
        else:
            own = self._relabelled(choices, rivals) if self._recipe.competes else self._chosen(choices)
        targets = balanced(np.concatenate([own, *(each * selection.adds_validation for each in marks[1:])]))
        vectors = np.concatenate([self._vectors, *map(self._vectorise, parts[1:])])
        landmarks = shuffled_sample(np.flatnonzero(targets.any(axis=1)), LANDMARKS)
        kernel = self._kernel(vectors[landmarks])
        features = kernel.features(vectors)
        svms = kernel.on_kernel(fit_linear(features, targets, bias=FAR_MARGIN))

        tags = np.concatenate([part.tags for part in parts])
        starts = first_regions([each for part in parts for each in part.descriptions])
        folds = np.repeat(deal_folds(rarest_class(tags), FOLDS), np.diff(starts))
        held = held_out_margins(features, targets, folds, bias=FAR_MARGIN)
        nearest_kernel_values = np.zeros(len(vectors), np.float32)
        for fold in range(FOLDS):
            others = kernel.landmarks[folds[landmarks] != fold]
            nearest_kernel_values[folds == fold] = rbf(vectors[folds == fold], others, kernel.gamma).max(
                axis=1, initial=0
            )
        evidence = photo_evidence(held, nearest_kernel_values, starts)[: len(self.photos.tags)]
        return Detectors(
            self._codebook,
            tuple(names),
            self._recipe.vectors,
            OneAgainstRest(kernel.landmarks, np.array(kernel.gamma), svms.weights, svms.bias),
            self._thresholds(held, np.concatenate(marks), rivals),
            rivals,
            _calibrate(evidence, self.photos.tags),
        )

    def _vectorise(self, examples: TrainingRegions) -> Array:
        vectorise = VECTORS[self._recipe.vectors]
        return np.concatenate([vectorise(self._codebook, each) for each in examples.descriptions])

    def _kernel(self, landmarks: Array) -> Nystrom:
        return nystrom(landmarks, self._recipe.gamma / max(2 * float(landmarks.var(axis=0).sum()), 1e-3))

    def _rivals(self, marks: Array) -> Array:
        """Two concepts compete unless one's tag implies the other's, as "dog" does "animal".

        Masks give a pixel one label, so concepts that they tell apart always compete.
        """
        tags, masked = self.photos.tags.astype(np.float32), marks.any(axis=0)
        implies = tags.T @ tags == tags.sum(axis=0)
        rivals: Array = (~(implies | implies.T) | np.outer(masked, masked)) & self._recipe.competes
        np.fill_diagonal(rivals, False)
        return rivals

    def _chosen(self, choices: Sequence[ClusterChoice]) -> Array:
        """Targets: the chosen regions against other photos' regions, or the rest if there are none."""
        targets = np.where(self._tagged & ~self._tagged.all(axis=0), 0, -1).astype(np.float32)
        for concept, choice in enumerate(choices):
            targets[self.group(concept)[choice.positives], concept] = 1
        return targets

    def _relabelled(self, choices: Sequence[ClusterChoice], rivals: Array) -> Array:
        """Targets that give each region to the likeliest of its photo's tags.

        That finds what the clusters missed, and makes hard negatives: the grass beside a cow is not cow.
        """
        chosen, unguided = self._chosen(choices), np.array([not choice.own_f1 for choice in choices])
        guesses = np.where((chosen == 0) & unguided, UNGUIDED_WEIGHT, chosen)
        margins = fit_linear(self._trial, balanced(guesses)).margins(self._trial)
        margins[~self._tagged] = -np.inf
        won = outscores_rivals(margins, rivals) & (
            margins > np.where(unguided, LEAST_UNGUIDED_MARGIN, LEAST_MARGIN)
        )
        return np.where(won.any(axis=0), np.where(won, 1, -1), chosen).astype(np.float32)

    def _thresholds(self, held: Array, marks: Array, rivals: Array) -> Array:
        """The margin with the best F1 on the masked regions, shared by the concepts that they mark."""
        thresholds = np.zeros(len(rivals), np.float32)
        contested = (marks != 0) & outscores_rivals(held, rivals)
        if self._recipe.selector.tuned and (marks[contested] > 0).any():
            cut = best_thresholds(held[contested][:, None], marks[contested] > 0)[1][0]
            thresholds[marks.any(axis=0)] = max(cut, LOWEST_THRESHOLD)
        return thresholds


def _calibrate(evidence: Array, tags: Array) -> Sigmoids:
    """One curve for all concepts: a dozen photos are too few for a curve of their own."""
    # A concept's only photo was judged by an SVM that had never seen the concept.
    targets = np.where(tags, 1, -1) * (tags.sum(axis=0) > 1)
    return fit_sigmoids(evidence.reshape(-1, 1), targets.reshape(-1, 1))
