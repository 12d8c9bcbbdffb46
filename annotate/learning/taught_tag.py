"""A tag that a person taught: linear scores of a photo, of its best windows and of its best region."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description, first_regions
from annotate.features.windows import parts_of, window_coder
from annotate.learning.photo_vectors import pooled_vectors
from annotate.regions.histograms import region_vectors, stacked_regions
from annotate.regions.maps import box_of
from annotate.svm.calibration import logistic
from annotate.svm.linear import LinearSvms
from annotate.tag import Tag

LEAST_SCORE = 0.1
"""Lower than other models' hints: five examples leave the boundary in more doubt than hundreds do."""
SURE_ODDS = 3.0
"""Past about these log-odds, a photo is hardly more often right for scoring higher, so scores level off."""
BATCH = 128
"""Photos whose windows are decoded together."""


@dataclass(frozen=True, eq=False)
class TaughtTag:
    codebook: Codebook
    name: str
    photos: LinearSvms
    """Gives log-odds from a photo's vector, joined by its best region's margin if there is a `regions`."""
    regions: LinearSvms | None = None
    windows: Array | None = None
    """(k, d). Each row's highest product with a window of the photo is added to the log-odds."""
    rejections: LinearSvms | None = None
    """One for each rejected photo, positive near it. The highest margin is taken from the log-odds."""
    least_score: float = LEAST_SCORE
    """A photo that scores less gets not even a hint."""

    @property
    def names(self) -> tuple[str]:
        return (self.name,)

    def odds(self, descriptions: Sequence[Description]) -> Array:
        """The log-odds that each photo shows the concept."""
        if not descriptions:
            return np.zeros(0, np.float32)
        features = vectors = pooled_vectors(self.codebook, descriptions)
        if self.regions is not None:
            features = np.column_stack([vectors, best_margins(self.codebook, self.regions, descriptions)])
        odds = self.photos.margins(features)[:, 0]
        if self.windows is not None:
            odds += best_window_products(self.codebook, descriptions, self.windows).sum(axis=1)
        return self.finished(odds, vectors)

    def finished(self, odds: Array, vectors: Array) -> Array:
        """From the sum of the linear scores: lowered near rejected photos, and levelled off at the top."""
        if self.rejections is not None:
            odds = odds - self.rejections.margins(vectors).max(axis=1, initial=0)
        return np.minimum(odds, 0) + SURE_ODDS * np.log1p(np.maximum(odds, 0) / SURE_ODDS)

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        scores = logistic(self.odds(descriptions)).tolist()
        return [
            [self._tag(description, score)] if score >= self.least_score else []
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
        arrays = {} if self.windows is None else {"windows": self.windows}
        for prefix, svms in ("", self.photos), ("region_", self.regions), ("rejection_", self.rejections):
            if svms is not None:
                arrays |= {f"{prefix}weights": svms.weights, f"{prefix}bias": svms.bias}
        return {"name": self.name, "least_score": self.least_score}, arrays

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        """A file of release 0.1.0 has only the SVMs on photos and regions."""

        def svms(prefix: str, count: int = 1) -> LinearSvms:
            weights, bias = arrays[f"{prefix}weights"], arrays[f"{prefix}bias"]
            if weights.shape[1:] != (count,) or bias.shape != (count,):
                raise ValueError("the arrays are not SVMs")
            return LinearSvms(weights, bias)

        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("a weight is not a number")
        windows = arrays.get("windows")
        if windows is not None and windows.shape[1:] != codebook.arrays["region_mean"].shape:
            raise ValueError("the windows are not those of the codebook")
        return cls(
            codebook,
            str(header["name"]),
            svms(""),
            svms("region_") if "region_bias" in arrays else None,
            windows,
            svms("rejection_", len(arrays["rejection_bias"])) if "rejection_bias" in arrays else None,
            float(header.get("least_score", LEAST_SCORE)),
        )


def best_margins(codebook: Codebook, regions: LinearSvms, descriptions: Sequence[Description]) -> Array:
    """Of each photo's best region."""
    margins = regions.margins(stacked_regions(codebook, descriptions))[:, 0]
    return np.maximum.reduceat(margins, first_regions(descriptions)[:-1])


def best_window_products(codebook: Codebook, descriptions: Sequence[Description], weights: Array) -> Array:
    """(photos, rows of `weights`): the highest product of each row with a window of each photo."""
    if not (coder := window_coder(codebook)):
        return np.array([(parts_of(codebook, each)[0] @ weights.T).max(axis=0) for each in descriptions])
    best = []
    for start in range(0, len(descriptions), BATCH):
        codes = [each.windows.codes for each in descriptions[start : start + BATCH]]
        firsts = np.cumsum([0, *map(len, codes[:-1])])
        best.append(np.maximum.reduceat(coder.products(np.concatenate(codes), weights), firsts))
    return np.concatenate(best)
