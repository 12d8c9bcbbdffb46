"""The photo-level annotator: SVMs on visual words, with calibrated scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.learning.photo_vectors import VECTORS
from annotate.svm.calibration import Sigmoids
from annotate.svm.machines import MACHINES, Machine
from annotate.tag import HINT_SCORE, Tag
from annotate.wording import keywords

BATCH = 512


@dataclass(frozen=True, eq=False)
class Annotator:
    codebook: Codebook
    names: tuple[str, ...]
    recipe: str
    vectors: str
    """A key of `VECTORS`."""
    machine: Machine
    sigmoids: Sigmoids
    training: Mapping[str, float]
    """The settings that were chosen, and how they did in cross-validation."""

    def margins(self, descriptions: Sequence[Description]) -> Array:
        """(photos, classes)."""
        margins = np.empty((len(descriptions), len(self.names)), np.float32)
        for start in range(0, len(descriptions), BATCH):
            vectors = VECTORS[self.vectors](self.codebook, descriptions[start : start + BATCH], None)
            margins[start : start + BATCH] = self.machine.margins(vectors)
        return margins

    def scores(self, descriptions: Sequence[Description]) -> Array:
        """(photos, classes): the chance that the photo shows the class. They need not add up to 1."""
        return self.sigmoids(self.margins(descriptions))

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        """Best first. A photo that shows none of the classes gets none."""
        return [self._tags(scores) for scores in self.scores(descriptions)]

    def _tags(self, scores: Array) -> list[Tag]:
        tags: dict[str, Tag] = {}
        for number in sorted(np.flatnonzero(scores >= HINT_SCORE), key=lambda number: -scores[number]):
            for keyword in keywords(self.names[number]):
                tags.setdefault(keyword, Tag(keyword, float(scores[number]), "annotator"))
        return list(tags.values())

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        machine = next(name for name, kind in MACHINES.items() if isinstance(self.machine, kind))
        header: dict[str, Any] = {
            "names": self.names,
            "recipe": self.recipe,
            "vectors": self.vectors,
            "machine": machine,
        }
        header["training"] = dict(self.training)
        arrays = {field.name: getattr(self.machine, field.name) for field in fields(self.machine)}
        arrays["landmarks"] = arrays["landmarks"].astype(np.float16)
        return header, arrays | {"slope": self.sigmoids.slope, "offset": self.sigmoids.offset}

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        kind = MACHINES[header["machine"]]
        parts = {field.name: arrays[field.name] for field in fields(kind)}
        machine = kind(**parts | {"landmarks": parts["landmarks"].astype(np.float32)})
        sigmoids = Sigmoids(arrays["slope"], arrays["offset"])
        names = tuple(map(str, header["names"]))
        width = machine.landmarks.shape[1]
        trial = sigmoids(machine.margins(np.zeros((1, width), np.float32)))
        if header["vectors"] not in VECTORS or trial.shape != (1, len(names)) or not np.isfinite(trial).all():
            raise ValueError("the arrays do not score these classes")
        return cls(
            codebook,
            names,
            str(header["recipe"]),
            header["vectors"],
            machine,
            sigmoids,
            dict(header["training"]),
        )
