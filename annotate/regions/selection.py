"""Which regions of a concept's photos are the concept: the four selections, on plain arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.regions.communities import communities
from annotate.sampling import shuffled_sample
from annotate.svm.linear import LinearSvms, balanced, fit_linear

TRIAL_NEGATIVES = 500
"""A sample of this many negatives ranks the clusters as well as mining hard negatives does."""
REPEATED_SHARE = 0.7
MOST_CLUSTERS = 64
MOST_STEPS = 24


@dataclass(frozen=True)
class Selection:
    guided: bool = False
    """Validation regions choose the clusters."""
    adds_validation: bool = False
    strong: bool = False
    """Masks of the training photos label their regions, and nothing is clustered."""


SELECTIONS = {
    "population": Selection(),
    "guided": Selection(guided=True),
    "guided-plus": Selection(guided=True, adds_validation=True),
    "strong": Selection(strong=True),
}


@dataclass(frozen=True, eq=False)
class Marked:
    """Regions that are known to be the concept, or known not to be."""

    vectors: Array
    positive: Array


@dataclass(frozen=True, eq=False)
class ClusterChoice:
    """The clusters of a concept's regions, best first. The first `kept` are taken for the concept."""

    clusters: Sequence[Array]
    kept: int
    own_f1: Sequence[float] = ()
    """On the validation regions, of a detector trained on each cluster alone."""
    merged_f1: Sequence[float] = ()
    """The same after each merge step: of the first cluster, of the first two, and so on."""

    @property
    def positives(self) -> Array:
        return np.unique(np.concatenate(self.clusters[: self.kept]))


@dataclass(frozen=True)
class Selector:
    cluster: Callable[[Array], list[Array]] = communities
    tuned: bool = True
    """Bounds the clusters and merge steps, and takes F1 at a detector's best threshold instead of at 0."""

    def choose(
        self,
        group: Array,
        negatives: Array,
        validation: Marked | None = None,
        clusters: Sequence[Array] | None = None,
    ) -> ClusterChoice:
        """Equation 2 of the paper; or equation 1, the largest cluster, where nothing can guide it.

        `group` holds the regions of photos that show the concept, and `negatives` those of other photos.
        The group is clustered here unless `clusters` are given.
        """
        found = self.cluster(group) if clusters is None else clusters
        ranked = sorted(found, key=len, reverse=True) or [np.arange(len(group))]
        if self.tuned:
            ranked = distinct(ranked, len(group))[:MOST_CLUSTERS]
        if validation is None or not validation.positive.any():
            return ClusterChoice(ranked, kept=1)
        negatives = trial_negatives(negatives)
        own, order = self.rank(self.fit(group, negatives, ranked), validation)
        ranked = [ranked[number] for number in order]
        steps = max(1, int(np.count_nonzero(own[order][: MOST_STEPS if self.tuned else None])))
        merged, best = self.rank(self.fit(group, negatives, prefixes(ranked[:steps])), validation)
        return ClusterChoice(ranked, int(best[0]) + 1, own[order].tolist(), merged.tolist())

    def fit(self, group: Array, negatives: Array, positives: Sequence[Array]) -> LinearSvms:
        """One SVM for each set of the group's rows, against the negatives, or else the group's other rows."""
        targets = np.zeros((len(group) + len(negatives), len(positives)), np.float32)
        targets[len(group) if len(negatives) else 0 :] = -1
        for column, rows in enumerate(positives):
            targets[rows, column] = 1
        used = targets.any(axis=1)
        return fit_linear(np.concatenate([group, negatives])[used], balanced(targets[used]))

    def rank(self, svms: LinearSvms, marked: Marked) -> tuple[Array, Array]:
        """Each SVM's F1, and the SVMs' numbers, best first. Ties go to the better F1 at threshold 0."""
        margins = svms.margins(marked.vectors)
        hits = (margins[marked.positive] > 0).sum(axis=0)
        at_zero = 2 * hits / np.maximum((margins > 0).sum(axis=0) + marked.positive.sum(), 1)
        f1 = best_thresholds(margins, marked.positive)[0] if self.tuned else at_zero
        return f1, np.lexsort((-at_zero, -f1))


def trial_negatives(negatives: Array) -> Array:
    return shuffled_sample(negatives, TRIAL_NEGATIVES)


def distinct(clusters: Sequence[Array], rows: int) -> list[Array]:
    """Drops clusters that mostly repeat earlier ones, as those grown from neighbouring seeds do."""
    seen, kept = np.zeros(rows, bool), []
    for cluster in clusters:
        if seen[cluster].mean() <= REPEATED_SHARE:
            seen[cluster] = True
            kept.append(cluster)
    return kept


def prefixes(clusters: Sequence[Array]) -> list[Array]:
    return [np.concatenate(clusters[: step + 1]) for step in range(len(clusters))]


def best_thresholds(margins: Array, positive: Array) -> tuple[Array, Array]:
    """For each column of (n, k) margins: its highest F1, and the threshold that gives it."""
    order = np.argsort(-margins, axis=0)
    falling = np.take_along_axis(margins, order, axis=0)
    following = np.concatenate([falling[1:], falling[-1:] - 1])
    f1 = 2 * positive[order].cumsum(axis=0) / (np.arange(1, len(order) + 1)[:, None] + positive.sum())
    f1[falling == following] = 0  # no threshold can separate equal margins
    best = f1.argmax(axis=0), np.arange(margins.shape[1])
    return f1[best], (falling[best] + following[best]) / 2
