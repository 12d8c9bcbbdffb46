"""Region detectors from weak groups: cluster each group's regions, select the clusters, and fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.groups import PERSON_WEIGHT, HumanLabels
from annotate.description import Description, first_regions
from annotate.regions.histograms import stacked_regions, window_vectors
from annotate.regions.selection import Marked, Selector
from annotate.sampling import drawn, shuffled_sample
from annotate.svm.linear import LinearSvms, balanced, fit_linear

GROUP_PHOTOS = 24
"""Enough to cluster. More examples reach the final detector as labelled regions."""
MOST_LABELLED = 300
BACKGROUND_PHOTOS = 400
GUIDE_NEGATIVES = 500
MOST_ROWS = 16_000
"""Regions in the final fit, which takes time in proportion to rows x concepts."""
MOST_WINDOWS = 10_000
WINDOW_EXAMPLES = 100
"""For each concept. A small thing has no region of its own, so its windows are examples too."""
BACKGROUND_WINDOWS = 8
"""Of each background photo."""
SURE_SHARE = 0.2
DENIED_SHARE = 0.008
"""Between the two, the model's opinion of a region is not used as a label."""
COST = 0.3
"""Low, since some of the labels are wrong."""


@dataclass(frozen=True, eq=False)
class Group:
    targets: Array
    """By photo: above 0 shows the concept, below 0 does not, and the size is the weight."""
    labels: HumanLabels
    shares: Array | None = None
    """By region: the image-text model's opinion, where it knows the concept."""
    best_windows: Array | None = None
    """By photo: the window that the model finds most like the concept."""


class RegionLearner:
    def __init__(self, codebook: Codebook, descriptions: Sequence[Description]) -> None:
        self._codebook, self._descriptions = codebook, descriptions
        self._starts = first_regions(descriptions)
        self._photo_of = np.repeat(np.arange(len(descriptions)), np.diff(self._starts))
        self._vectors = stacked_regions(codebook, descriptions)
        everyone = np.arange(len(descriptions))
        self._background_photos = drawn(everyone, np.zeros_like(everyone), BACKGROUND_PHOTOS)
        self._background = np.isin(self._photo_of, self._background_photos)

    def learn(self, groups: Sequence[Group], done: Callable[[int], None]) -> LinearSvms:
        """One SVM a group. One that has no region for it, or none against it, never fires."""
        labels = np.zeros((len(self._vectors), len(groups)), np.int8)
        for column, group in enumerate(groups):
            labels[:, column] = self._labels(group)
            done(column + 1)
        # One concept's regions are the hardest negatives of the next, so all are fitted on the same rows.
        rarity = ((labels > 0) / np.maximum((labels > 0).sum(axis=0), 1).astype(np.float32)).max(axis=1)
        urgency = np.where(np.abs(labels).max(axis=1) > 1, 2, np.where(self._background, 1, rarity))
        rows = drawn(np.flatnonzero(urgency), urgency[urgency > 0], MOST_ROWS)
        vectors, labels = self._vectors[rows], labels[rows]
        if len(self._descriptions[0].windows):
            windows, window_labels = self._labelled_windows(groups)
            vectors, labels = np.vstack([vectors, windows]), np.vstack([labels, window_labels])
        svms = fit_linear(vectors, balanced(labels), COST)
        usable = (labels > 0).any(axis=0) & (labels < 0).any(axis=0)
        return LinearSvms(svms.weights * usable, np.where(usable, svms.bias, np.float32(0)))

    def _labelled_windows(self, groups: Sequence[Group]) -> tuple[Array, Array]:
        """The best window of a group's photo is a positive, and any window of another photo a negative."""
        counts = [len(description.windows) for description in self._descriptions]
        starts = np.cumsum([0, *counts])
        photo_of = np.repeat(np.arange(len(counts)), counts)
        # The first windows of a photo are the most distinct ones, so the background is drawn evenly.
        background = np.flatnonzero(np.isin(photo_of, self._background_photos))
        urgency = np.zeros(len(photo_of))
        urgency[shuffled_sample(background, BACKGROUND_WINDOWS * len(self._background_photos))] = 1
        examples = {}
        for column, group in enumerate(groups):
            if group.best_windows is not None:
                marked = np.array([*group.labels.marked], int)
                photos = np.setdiff1d(np.flatnonzero(group.targets > 0), marked)
                photos = drawn(photos, group.targets[photos], WINDOW_EXAMPLES)
                examples[column] = rows = starts[photos] + group.best_windows[photos]
                urgency[rows] = np.maximum(urgency[rows], 1 / max(len(rows), 1))
        rows = drawn(np.flatnonzero(urgency), urgency[urgency > 0], MOST_WINDOWS)
        labels = np.stack([np.minimum(group.targets[photo_of[rows]], 0) for group in groups], axis=1)
        for column, positives in examples.items():
            labels[np.isin(rows, positives), column] = 1
        vectors = []
        for photo in np.unique(photo_of[rows]):
            own = rows[photo_of[rows] == photo] - starts[photo]
            vectors.append(window_vectors(self._codebook, self._descriptions[photo])[own])
        return np.concatenate(vectors), labels.astype(np.int8)

    def _labels(self, group: Group) -> Array:
        """Guided-plus: the selected clusters, and the regions that guided their selection."""
        labels = self._guide(group)
        photos = np.flatnonzero(group.targets > 0)
        members = np.isin(self._photo_of, drawn(photos, group.targets[photos], GROUP_PHOTOS))
        others = np.flatnonzero((labels < 0) & ~members & self._background)
        sure = np.flatnonzero(labels > 0)
        kept = drawn(sure, labels[sure], MOST_LABELLED)
        labels[np.setdiff1d(sure, kept)] = 0
        if not (len(others) and len(kept)):
            return labels
        if group.labels.marked:
            kept = kept[labels[kept] > 1]
        against = np.concatenate([np.flatnonzero((labels < 0) & members), others[1::2][:GUIDE_NEGATIVES]])
        guiding = np.concatenate([kept, against])
        guide = Marked(self._vectors[guiding], labels[guiding] > 0)
        choice = Selector().choose(self._vectors[members], self._vectors[others[::2]], guide)
        chosen = np.flatnonzero(members)[choice.positives]
        labels[chosen[labels[chosen] == 0]] = 1
        return labels

    def _guide(self, group: Group) -> Array:
        """Signed weights by region: as a person marked them, else model-labelled."""
        of_photo = group.targets[self._photo_of]
        if group.shares is None:
            labels = -(of_photo < 0).astype(np.int8)
        else:
            labels = ((group.shares > SURE_SHARE) & (of_photo > 0)).astype(np.int8)
            labels[group.shares < DENIED_SHARE] = -1
            for photo in group.labels.positives:
                # A person says that the photo shows it, so the region that is most like it is a positive.
                rows = self._regions(photo)
                labels[rows] = np.maximum(labels[rows], 0)
                labels[rows[group.shares[rows].argmax()]] = 1
        for photo in group.labels.rejected:
            labels[self._regions(photo)] = -PERSON_WEIGHT
        for photo, regions in group.labels.marked.items():
            rows = self._regions(photo)
            labels[rows] = -1
            labels[rows[list(regions)]] = PERSON_WEIGHT
        return labels

    def _regions(self, photo: int) -> Array:
        return np.arange(self._starts[photo], self._starts[photo + 1])
