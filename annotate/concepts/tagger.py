"""The tagger that a library learns for itself: its SVMs' margins and the text model's evidence, as one score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.evidence import TextModel
from annotate.concepts.showing import sifted
from annotate.concepts.vocabulary import Concepts
from annotate.description import Description
from annotate.learning.annotator import Annotator
from annotate.learning.calibration import logistic
from annotate.learning.svm import LinearSvms
from annotate.regions.detectors import first_regions
from annotate.regions.histograms import box_of, region_vectors
from annotate.tag import SHOWN_SCORE, Source, Tag

# For a learned concept, log-odds = TEXT_WEIGHT x the text model's + MARGIN_WEIGHT x (margin - EVEN_MARGIN).
TEXT_WEIGHT = 0.7
MARGIN_WEIGHT = 1.5
EVEN_MARGIN = 0.9
UNLEARNED_ODDS = -0.5
"""A concept that a library has hardly any examples of is less likely in any one photo."""
HINT_SCORE = 0.06
"""Of a learned concept. Others give no hints: a library that has no giraffe must not answer "giraffe"."""
MASK_SHARE = 0.5
"""A region is in the mask if its margin is above 0 and this share of the best."""


@dataclass(frozen=True, eq=False)
class LibraryTagger:
    codebook: Codebook
    text: TextModel | None
    scenes: Annotator | None = None
    """For concepts of the whole photo."""
    own: Annotator | None = None
    """For tags learned from people alone. Its scores stand as they are."""
    detected: tuple[str, ...] = ()
    detectors: LinearSvms | None = None
    """On `region_vectors`, one for each of `detected`."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._concepts.names, *(self.own.names if self.own else ()))))

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        if not descriptions:
            return []
        starts = first_regions(descriptions)
        by_region = np.zeros((starts[-1], 0), np.float32)
        if self.detectors:
            vectors = np.concatenate([region_vectors(self.codebook, each) for each in descriptions])
            by_region = self.detectors.margins(vectors)
        scores, backed = self._scores(descriptions, np.maximum.reduceat(by_region, starts[:-1]))
        return [
            self._tags(description, scores[row], backed[row], by_region[starts[row] : starts[row + 1]])
            for row, description in enumerate(descriptions)
        ]

    def _scores(self, descriptions: Sequence[Description], best_regions: Array) -> tuple[Array, Array]:
        """(photos, names) twice: the score, 0 where it is too low to keep, and whether an SVM agrees."""
        margins = np.full((len(descriptions), len(self.names)), np.nan, np.float32)
        margins[:, self._columns(self.detected)] = best_regions
        if self.scenes:
            margins[:, self._columns(self.scenes.names)] = self.scenes.margins(descriptions)
        scores, backed = np.zeros_like(margins), margins > 0
        if self.text:
            odds = self.text.evidence(self.codebook, descriptions).odds
            listed = margins[:, : odds.shape[1]]
            learned = ~np.isnan(listed)
            fused = TEXT_WEIGHT * odds + MARGIN_WEIGHT * (listed - EVEN_MARGIN)
            chances = logistic(np.where(learned, fused, odds + UNLEARNED_ODDS))
            scores[:, : odds.shape[1]] = chances * (chances >= np.where(learned, HINT_SCORE, SHOWN_SCORE))
        if self.own:
            columns, chances = self._columns(self.own.names), self.own.scores(descriptions)
            better = (chances >= SHOWN_SCORE) & (chances > scores[:, columns])
            scores[:, columns] = np.where(better, chances, scores[:, columns])
            backed[:, columns] |= better
        return scores, backed

    def _tags(self, description: Description, scores: Array, backed: Array, by_region: Array) -> list[Tag]:
        tags = []
        for column in np.flatnonzero(scores):
            name, score = self.names[column], float(scores[column])
            margins = by_region[:, self._detector[name]] if name in self._detector else np.zeros(1)
            if margins.max() > 0:
                mask = margins >= MASK_SHARE * margins.max()
                box = box_of(mask[description.segments]) if score >= SHOWN_SCORE else None
                tags.append(Tag(name, score, "region", box, tuple(np.flatnonzero(mask).tolist())))
            else:
                source: Source = "annotator" if backed[column] else "text"
                tags.append(Tag(name, score, source))
        return sifted(tags, self._concepts)

    def _columns(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    @cached_property
    def _detector(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.detected)}

    @cached_property
    def _concepts(self) -> Concepts:
        return self.text.concepts if self.text else Concepts(())

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header: dict[str, Any] = {"detected": self.detected}
        arrays = dict(vars(self.detectors)) if self.detectors else {}
        for label, part in (("text", self.text), ("scenes", self.scenes), ("own", self.own)):
            if part:
                header[label], inner = part.to_parts()
                arrays |= {f"{label}.{name}": array for name, array in inner.items()}
        return header, arrays

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        def inner(label: str) -> dict[str, Array]:
            return {name.partition(".")[2]: each for name, each in arrays.items() if name.startswith(label)}

        def annotator(label: str) -> Annotator | None:
            return Annotator.from_parts(codebook, header[label], inner(label)) if label in header else None

        text = TextModel.from_parts(header["text"], inner("text")) if "text" in header else None
        detected = tuple(map(str, header["detected"]))
        detectors = LinearSvms(arrays["weights"], arrays["bias"]) if detected else None
        tagger = cls(codebook, text, annotator("scenes"), annotator("own"), detected, detectors)
        tagger._columns((*detected, *(tagger.scenes.names if tagger.scenes else ())))
        if detectors and not detectors.weights.shape[1:] == detectors.bias.shape == (len(detected),):
            raise ValueError("the detectors are not those of these concepts")
        return tagger
