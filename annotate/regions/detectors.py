"""Region detectors: SVMs that say which regions of a photo are each concept, in NumPy alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description, first_regions
from annotate.features.region_codes import region_embeddings
from annotate.regions.histograms import region_histograms, region_places, region_vectors
from annotate.regions.maps import box_of
from annotate.svm.calibration import Sigmoids
from annotate.svm.kernels import rbf
from annotate.svm.machines import OneAgainstRest
from annotate.tag import HINT_SCORE, Tag
from annotate.wording import keywords

LOOKS_WEIGHT = 0.7
PLACE_WEIGHT = 0.8
CONTEXT_WEIGHT = 0.9
"""Looks, place and context then make about 50%, 10% and 40% of the distance between two regions."""
USUAL_KERNEL_VALUE = 0.45
"""A typical region's kernel value at its nearest landmark. Calibration corrects any error in it."""
BATCH = 128


def vectors_in_context(codebook: Codebook, description: Description) -> Array:
    """A region's words, code and place, then the photo's embedding, which tells a lake from a blue car."""
    codes = region_embeddings(codebook, description) if codebook.model else description.region_codes
    parts = (
        LOOKS_WEIGHT * region_vectors(codebook, description),
        LOOKS_WEIGHT * unit_rows(codes),
        PLACE_WEIGHT * region_places(description),
        CONTEXT_WEIGHT * np.tile(description.vector, (description.region_count, 1)),
    )
    return np.hstack(parts)


VECTORS: dict[str, Callable[[Codebook, Description], Array]] = {
    "histogram": region_histograms,
    "in context": vectors_in_context,
}


def outscores_rivals(margins: Array, rivals: Array) -> Array:
    """(regions, concepts): whether the concept's margin is at least that of each concept it competes with."""
    best = margins.argmax(axis=1)
    wins: Array = ~rivals[best]
    # If the region's best concept does not compete with this one, a lower-scoring concept still may.
    for concept in np.flatnonzero(rivals.any(axis=1) & (rivals.sum(axis=1) < len(rivals) - 1)):
        wins[:, concept] = margins[:, concept] >= margins[:, rivals[concept]].max(axis=1)
    return wins


def photo_evidence(margins: Array, nearest_kernel_values: Array, starts: Array) -> Array:
    """(photos, concepts): the best region's margin, drawn towards -1 in a photo unlike the training photos.

    `nearest_kernel_values` has each region's kernel value at its nearest landmark. An SVM that knows twenty
    things finds one of them in most photos of other things, and this halves the number of such wrong tags.
    """
    familiarity = np.add.reduceat(nearest_kernel_values, starts[:-1]) / np.diff(starts) / USUAL_KERNEL_VALUE
    evidence: Array = (np.maximum.reduceat(margins, starts[:-1]) + 1) * familiarity[:, None] - 1
    return evidence


@dataclass(frozen=True, eq=False)
class Detections:
    starts: Array
    """See `first_regions`."""
    margins: Array
    found: Array
    """Each is (regions of all the photos, concepts)."""
    scores: Array
    """(photos, concepts): the chance that the photo shows the concept."""


@dataclass(frozen=True, eq=False)
class Detectors:
    codebook: Codebook
    names: tuple[str, ...]
    vectors: str
    """A key of `VECTORS`."""
    machine: OneAgainstRest
    thresholds: Array
    rivals: Array
    """(concepts, concepts), symmetric: the pairs that cannot be the same region."""
    sigmoids: Sigmoids
    """From `photo_evidence` to the chance that the photo shows the concept."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """How it was trained, as JSON values for its report."""

    def detect(self, descriptions: Sequence[Description]) -> Detections:
        """Needs at least one photo."""
        machine, vectorise = self.machine, VECTORS[self.vectors]
        responses, nearest = [], []
        for start in range(0, len(descriptions), BATCH):
            batch = descriptions[start : start + BATCH]
            vectors = np.concatenate([vectorise(self.codebook, each) for each in batch])
            kernel = rbf(vectors, machine.landmarks, float(machine.gamma))
            responses.append(kernel @ machine.weights + machine.bias)
            nearest.append(kernel.max(axis=1))
        margins, starts = np.concatenate(responses), first_regions(descriptions)
        scores = self.sigmoids(photo_evidence(margins, np.concatenate(nearest), starts))
        return Detections(
            starts, margins, (margins > self.thresholds) & outscores_rivals(margins, self.rivals), scores
        )

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        """Best first, each with the regions that are the concept and the box round them."""
        if not descriptions:
            return []
        detections = self.detect(descriptions)
        return [self._tags(detections, photo, each.region_map) for photo, each in enumerate(descriptions)]

    def _tags(self, detections: Detections, photo: int, region_map: Array) -> list[Tag]:
        scores, rows = detections.scores[photo], slice(*detections.starts[photo : photo + 2])
        tags: dict[str, Tag] = {}
        for concept in sorted(np.flatnonzero(scores >= HINT_SCORE), key=lambda concept: -scores[concept]):
            chosen, margins = detections.found[rows, concept], detections.margins[rows, concept]
            chosen = chosen if chosen.any() else margins == margins.max()
            box, regions = box_of(chosen[region_map]), tuple(np.flatnonzero(chosen).tolist())
            for keyword in keywords(self.names[concept]):
                tags.setdefault(keyword, Tag(keyword, float(scores[concept]), "region", box, regions))
        return list(tags.values())

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {
            **vars(self.machine),
            **vars(self.sigmoids),
            "landmarks": self.machine.landmarks.astype(np.float16),
            "thresholds": self.thresholds,
            "rivals": self.rivals,
        }
        return {"names": self.names, "vectors": self.vectors, "training": self.training}, arrays

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        detectors = cls(
            codebook,
            tuple(map(str, header["names"])),
            header["vectors"],
            OneAgainstRest(*(arrays[part.name].astype(np.float32) for part in fields(OneAgainstRest))),
            arrays["thresholds"],
            arrays["rivals"].astype(bool),
            Sigmoids(arrays["slope"], arrays["offset"]),
            dict(header["training"]),
        )
        count = len(detectors.names)
        trial = detectors.sigmoids(detectors.machine.margins(detectors.machine.landmarks[:1]))
        shapes = trial.shape, detectors.thresholds.shape, detectors.rivals.shape
        expected = (1, count), (count,), (count, count)
        if detectors.vectors not in VECTORS or shapes != expected or not np.isfinite(trial).all():
            raise ValueError("the arrays do not score these concepts")
        return detectors
