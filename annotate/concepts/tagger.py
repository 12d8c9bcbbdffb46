"""A library's own tagger: its SVMs' margins and the text model's evidence, as one score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.evidence import Evidence, TextModel
from annotate.concepts.showing import sifted
from annotate.description import Description, first_regions
from annotate.learning.annotator import Annotator
from annotate.regions.histograms import stacked_regions
from annotate.regions.maps import box_of
from annotate.svm.calibration import logistic
from annotate.svm.linear import LinearSvms
from annotate.tag import SHOWN_SCORE, Tag

# For a learned concept, log-odds = TEXT_WEIGHT x the text model's + MARGIN_WEIGHT x (margin - EVEN_MARGIN).
TEXT_WEIGHT = 0.7
MARGIN_WEIGHT = 1.5
EVEN_MARGIN = 1.2
"""Past the SVM's own margin of 1, since it is applied to the very photos that it learned from."""
UNLEARNED_ODDS = -1.0
"""A concept that a library has hardly any examples of is less likely in any one photo."""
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
    least_scores: Array | None = None
    """For each concept of the list, the score under which it is not even a hint. None keeps no hints."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._concepts.names, *(self.own.names if self.own else ()))))

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        if not descriptions:
            return []
        starts = first_regions(descriptions)
        by_region = np.zeros((starts[-1], 0), np.float32)
        if self.detectors:
            vectors = stacked_regions(self.codebook, descriptions)
            by_region = self.detectors.margins(vectors)
        evidence = self.text.evidence(self.codebook, descriptions) if self.text else None
        scores, backed = self._scores(descriptions, evidence, np.maximum.reduceat(by_region, starts[:-1]))
        shares = evidence.shares if evidence else by_region[:, :0]
        return [
            self._tags(descriptions[row], scores[row], backed[row], by_region[regions], shares[regions])
            for row, regions in enumerate(map(slice, starts, starts[1:]))
        ]

    def _scores(
        self, descriptions: Sequence[Description], evidence: Evidence | None, best_regions: Array
    ) -> tuple[Array, Array]:
        """(photos, names) twice: the score, 0 where it is too low to keep, and whether an SVM agrees."""
        margins = np.full((len(descriptions), len(self.names)), np.nan, np.float32)
        margins[:, self._columns(self.detected)] = best_regions
        if self.scenes:
            margins[:, self._columns(self.scenes.names)] = self.scenes.margins(descriptions)
        scores, backed = np.zeros_like(margins), margins > 0
        if evidence:
            odds, listed = evidence.odds, slice(evidence.odds.shape[1])
            learned = ~np.isnan(margins[:, listed])
            fused = TEXT_WEIGHT * odds + MARGIN_WEIGHT * (margins[:, listed] - EVEN_MARGIN)
            chances = logistic(np.where(learned, fused, odds + UNLEARNED_ODDS))
            least = SHOWN_SCORE if self.least_scores is None else self.least_scores
            scores[:, listed] = chances * (chances >= least)
        if self.own:
            columns, chances = self._columns(self.own.names), self.own.scores(descriptions)
            better = (chances >= SHOWN_SCORE) & (chances > scores[:, columns])
            scores[:, columns] = np.where(better, chances, scores[:, columns])
            backed[:, columns] |= better
        return scores, backed

    def _tags(
        self, description: Description, scores: Array, backed: Array, margins: Array, shares: Array
    ) -> list[Tag]:
        """`margins` are the detectors' and `shares` the text model's, both by region."""
        tags = []
        for column in np.flatnonzero(scores):
            name, score = self.names[column], float(scores[column])
            if name in self._detector and (found := _mask(margins[:, self._detector[name]])).any():
                box = box_of(found[description.region_map]) if score >= SHOWN_SCORE else None
                tags.append(Tag(name, score, "region", box, _numbers(found)))
            else:
                regions = _numbers(_mask(shares[:, column])) if column < shares.shape[1] else ()
                tags.append(Tag(name, score, "annotator" if backed[column] else "text", None, regions))
        return sifted(tags, self._concepts)

    def _columns(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    @cached_property
    def _detector(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.detected)}

    @cached_property
    def _concepts(self) -> ConceptList:
        return self.text.concepts if self.text else ConceptList(())

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header: dict[str, Any] = {"detected": self.detected}
        arrays = dict(vars(self.detectors)) if self.detectors else {}
        if self.least_scores is not None:
            arrays["least"] = self.least_scores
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
        tagger = cls(
            codebook, text, annotator("scenes"), annotator("own"), detected, detectors, arrays.get("least")
        )
        # Raises ValueError for an SVM of a name that the tagger lacks.
        tagger._columns((*detected, *(tagger.scenes.names if tagger.scenes else ())))
        if detectors and not detectors.weights.shape[1:] == detectors.bias.shape == (len(detected),):
            raise ValueError("the detectors are not those of these concepts")
        if tagger.least_scores is not None and tagger.least_scores.shape != (len(tagger._concepts.names),):
            raise ValueError("the least scores are not those of these concepts")
        return tagger


def _mask(by_region: Array) -> Array:
    mask: Array = (by_region > 0) & (by_region >= MASK_SHARE * by_region.max())
    return mask


def _numbers(mask: Array) -> tuple[int, ...]:
    return tuple(np.flatnonzero(mask).tolist())
