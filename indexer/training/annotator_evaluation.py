"""How well an annotator does on labelled photos. Boxes in the labels are never read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.learning.annotator import Annotator
from annotate.metrics import average_precision, confusion_matrix, quality
from annotate.tag import SHOWN_SCORE
from indexer.records import Progress, no_progress
from indexer.training.describing import describe_photos
from indexer.training.labels.tags import class_key, read_labels
from indexer.training.outcome import failures


@dataclass(frozen=True, eq=False)
class AnnotatorEvaluation:
    """Each array is (photos, the model's classes)."""

    names: Sequence[str]
    photos: Sequence[Path]
    truth: Array
    margins: Array
    scores: Array
    unknown: Sequence[str]
    """Classes in the labels that the model lacks. Their photos should get no tag."""
    failed: Mapping[Path, str]

    @cached_property
    def exclusive(self) -> bool:
        """Whether no photo has two classes."""
        return bool(self.truth.sum(axis=1).max() <= 1)

    @cached_property
    def known(self) -> Array:
        """The photos that show one of the model's classes."""
        return np.asarray(self.truth.any(axis=1))

    @cached_property
    def best(self) -> Array:
        """True at each photo's best class. Margins part the scores that round to the same 0 or 1."""
        top = self.scores == self.scores.max(axis=1, keepdims=True)
        chosen: Array = np.where(top, self.margins, -np.inf).argmax(axis=1)[:, None] == np.arange(
            len(self.names)
        )
        return chosen

    @cached_property
    def shown(self) -> Array:
        """The tags that a library would show."""
        return self.scores >= SHOWN_SCORE

    @property
    def confusion(self) -> Array:
        truth, best = self.truth[self.known].argmax(axis=1), self.best[self.known].argmax(axis=1)
        return confusion_matrix(truth, best, len(self.names))

    def classes(self) -> list[dict[str, Any]]:
        """By each photo's best class, as the paper counts; where photos have several, by the tags shown."""
        claimed = self.best & (self.known[:, None] | self.shown) if self.exclusive else self.shown
        return [
            {
                "name": name,
                **asdict(quality(truth, claimed[:, place])),
                "support": int(truth.sum()),
                "average_precision": average_precision(truth, self.scores[:, place]),
            }
            for place, (name, truth) in enumerate(zip(self.names, self.truth.T, strict=True))
        ]

    def to_json(self) -> dict[str, Any]:
        classes = self.classes()
        present = [each for each in classes if each["support"]]
        right = self.best & self.truth
        untagged = self.shown[~self.known].sum(axis=1) == 0
        return {
            "photos": len(self.photos),
            "accuracy": float(right.sum() / self.known.sum()),
            "tagged_rightly": float((right & self.shown).sum() / self.known.sum()),
            "others_untagged": float(untagged.mean()) if len(untagged) else None,
            "mean_f1": float(np.mean([each["f1"] for each in present])),
            "mean_average_precision": float(np.mean([each["average_precision"] for each in present])),
            "classes": classes,
            "confusion": self.confusion.tolist() if self.exclusive else None,
            "unknown_classes": list(self.unknown),
            "failed": failures(self.failed),
        }


def evaluate_annotator(
    annotator: Annotator, source: Path, *, model_dir: Path | None = None, progress: Progress = no_progress
) -> AnnotatorEvaluation:
    labels = read_labels(source)
    places = {class_key(name): place for place, name in enumerate(annotator.names)}
    shared = {label: places[key] for label, key in enumerate(map(class_key, labels.names)) if key in places}
    if not shared:
        raise SightwordsError(
            f'{source} has none of this model\'s classes: it has "{labels.names[0]}" and the like, '
            f'and the model knows "{annotator.names[0]}" and the like.'
        )
    described = describe_photos(list(labels.photos), annotator.codebook, model_dir, progress, regions=False)
    photos = list(described.photos)
    truth = np.zeros((len(photos), len(places)), bool)
    truth[:, list(shared.values())] = labels.truth(photos)[:, list(shared)]
    if not truth.any():
        photo, reason = next(iter(described.failed.items()))
        raise SightwordsError(f"No photo of this model's classes can be read. {photo}: {reason}")
    margins = annotator.margins(list(described.photos.values()))
    unknown = [name for label, name in enumerate(labels.names) if label not in shared]
    failed = {**labels.skipped, **described.failed}
    return AnnotatorEvaluation(
        annotator.names, photos, truth, margins, annotator.sigmoids(margins), unknown, failed
    )
