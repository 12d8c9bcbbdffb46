"""Scores region detectors against masks, by segment and by pixel."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from annotate.arrays import Array
from annotate.metrics import average_precision
from annotate.regions.detectors import Detectors
from annotate.regions.truth import VOID, Agreement, agreements, true_labels
from indexer.training.labels.marked_photos import MarkedPhotos
from indexer.training.outcome import failures


@dataclass(frozen=True, eq=False)
class DetectorEvaluation:
    model: Detectors
    marked: MarkedPhotos
    region_map: Agreement
    pixels: Agreement
    scores: Array
    """(photos, concepts), as a library would rank them."""

    def to_json(self) -> dict[str, Any]:
        """Means are over the concepts that the masks mark, on a segment or on a pixel as the mean counts."""
        present = np.flatnonzero(self.pixels.support.any(axis=0)).tolist()
        scored = np.flatnonzero(self.region_map.support.any(axis=0)).tolist() or present
        classes = [self._concept(concept) for concept in range(len(self.model.names))]
        labels = true_labels(self.marked.overlap)
        return {
            "kind": "detectors",
            "photos": len(self.marked.photos),
            "regions": len(labels),
            "scored_regions": int(np.count_nonzero(labels != VOID)),
            "mean_f1": self.region_map.mean_f1(scored),
            "mean_f1_interval": self.region_map.interval(scored),
            "mean_pixel_f1": self.pixels.mean_f1(present),
            "mean_average_precision": float(
                np.mean([classes[each]["average_precision"] for each in present])
            ),
            "classes": classes,
            "failed": failures(self.marked.failed),
        }

    def _concept(self, concept: int) -> dict[str, Any]:
        quality = self.region_map.quality(concept)
        return {
            "name": self.model.names[concept],
            **asdict(quality),
            "support": int(quality.support),
            "f1_interval": self.region_map.interval([concept]),
            "pixel_f1": self.pixels.quality(concept).f1,
            "average_precision": average_precision(
                self.pixels.support[:, concept] > 0, self.scores[:, concept]
            ),
        }


def compare(model: Detectors, marked: MarkedPhotos) -> DetectorEvaluation:
    detections = model.detect(marked.descriptions)
    region_map, pixels = agreements(detections.found, marked.overlap, detections.starts[:-1])
    return DetectorEvaluation(model, marked, region_map, pixels, detections.scores)
