"""A concept that a person teaches: an SVM on photos, and one on regions if they marked where it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description, first_regions
from annotate.learning.few_examples import guess, learn_from_few
from annotate.learning.photo_vectors import pooled_vectors
from annotate.regions.histograms import region_vectors, stacked_regions
from annotate.regions.maps import box_of
from annotate.svm.calibration import logistic
from annotate.svm.linear import LinearSvms
from annotate.tag import Tag

LEAST_SCORE = 0.1
"""Lower than other models' hints: five examples leave the boundary in more doubt than hundreds do."""
GROUP_PHOTOS = 40
"""The examples and the photos most like them, whose regions are clustered."""
NEGATIVE_PHOTOS = 120
REGION_WEIGHT = 0.3
"""The spread of the best region's margin over the photos, beside that of all the other features together."""


@dataclass(frozen=True, eq=False)
class TaughtTag:
    codebook: Codebook
    name: str
    photos: LinearSvms
    """Gives log-odds from a photo's vector, joined by its best region's margin if there is a `regions`."""
    regions: LinearSvms | None = None

    @property
    def names(self) -> tuple[str]:
        return (self.name,)

    def odds(self, descriptions: Sequence[Description]) -> Array:
        """The log-odds that each photo shows the concept."""
        if not descriptions:
            return np.zeros(0, np.float32)
        vectors = pooled_vectors(self.codebook, descriptions)
        if self.regions is not None:
            vectors = np.column_stack([vectors, _best_margins(self.codebook, self.regions, descriptions)])
        return self.photos.margins(vectors)[:, 0]

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        scores = logistic(self.odds(descriptions)).tolist()
        return [
            [self._tag(description, score)] if score >= LEAST_SCORE else []
            for description, score in zip(descriptions, scores, strict=True)
        ]

    def _tag(self, description: Description, score: float) -> Tag:
        if self.regions is None:
            return Tag(self.name, score, "annotator")
        margins = self.regions.margins(region_vectors(self.codebook, description))[:, 0]
        chosen = margins >= min(0, margins.max())
        box = box_of(chosen[description.region_map])
        return Tag(self.name, score, "region", box, tuple(np.flatnonzero(chosen).tolist()))

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"weights": self.photos.weights, "bias": self.photos.bias}
        if self.regions is not None:
            arrays |= {"region_weights": self.regions.weights, "region_bias": self.regions.bias}
        return {"name": self.name}, arrays

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        def svm(prefix: str) -> LinearSvms:
            weights, bias = arrays[f"{prefix}weights"], arrays[f"{prefix}bias"]
            if weights.shape[1:] != (1,) or bias.shape != (1,) or not np.isfinite(weights + bias).all():
                raise ValueError("the arrays are not one SVM")
            return LinearSvms(weights, bias)

        return cls(
            codebook, str(header["name"]), svm(""), svm("region_") if "region_bias" in arrays else None
        )


def teach(
    codebook: Codebook,
    name: str,
    descriptions: Sequence[Description],
    verdicts: Array,
    marks: Mapping[int, Sequence[int]],
) -> tuple[TaughtTag, Array]:
    """The concept, and its log-odds for these photos.

    `verdicts` has 1 for an example, -1 for a rejected photo and 0 for the rest. `marks` gives, by an
    example's place in `descriptions`, the regions that are the concept.
    """
    vectors = pooled_vectors(codebook, descriptions)
    if not marks:
        photos = learn_from_few(vectors, verdicts)
        return TaughtTag(codebook, name, photos), photos.margins(vectors)[:, 0]
    regions = _learn_regions(codebook, descriptions, verdicts, guess(vectors, verdicts), marks)
    best = _best_margins(codebook, regions, descriptions)
    gain = REGION_WEIGHT * np.sqrt(vectors.var(axis=0).sum()) / max(float(best.std()), 1e-3)
    vectors = np.column_stack([vectors, gain * best])
    photos = learn_from_few(vectors, verdicts)
    scaled = LinearSvms(regions.weights * gain, regions.bias * gain)
    return TaughtTag(codebook, name, photos, scaled), photos.margins(vectors)[:, 0]


def _learn_regions(
    codebook: Codebook,
    descriptions: Sequence[Description],
    verdicts: Array,
    likeness: Array,
    marks: Mapping[int, Sequence[int]],
) -> LinearSvms:
    """The paper's guided-plus selection, with the marked photos as its validation set."""
    from annotate.regions.selection import Marked, Selector

    def regions_of(photos: Array) -> Array:
        return stacked_regions(codebook, [descriptions[photo] for photo in photos])

    leaning = np.where(verdicts, 10 * verdicts, likeness)
    likeliest = np.argsort(-leaning, kind="stable")
    group = regions_of(likeliest[: min(GROUP_PHOTOS, np.count_nonzero(leaning > 0))])
    doubted = likeliest[verdicts[likeliest] <= 0]
    # The likelier half is left out, since it hides the concept's other photos, unless a person said no.
    unlikely = doubted[len(doubted) // 2 :]
    rejected = np.flatnonzero(verdicts < 0)[:NEGATIVE_PHOTOS]
    negatives = regions_of(np.union1d(unlikely[:: 1 + len(unlikely) // NEGATIVE_PHOTOS], rejected))
    clicked = [np.isin(np.arange(descriptions[photo].region_count), marks[photo]) for photo in marks]
    marked = Marked(regions_of(np.array([*marks])), np.concatenate(clicked))

    selector = Selector()
    chosen = selector.choose(group, negatives, marked).positives
    positives = np.concatenate([group[chosen], marked.vectors[marked.positive]])
    negatives = np.concatenate([negatives, marked.vectors[~marked.positive]])
    return selector.fit(positives, negatives, [np.arange(len(positives))])


def _best_margins(codebook: Codebook, regions: LinearSvms, descriptions: Sequence[Description]) -> Array:
    margins = regions.margins(stacked_regions(codebook, descriptions))[:, 0]
    return np.maximum.reduceat(margins, first_regions(descriptions)[:-1])
