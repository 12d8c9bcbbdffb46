"""A library's own tagger: its SVMs' margins and the image-text model's cues, as one chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.chances import calibration, chance, weighed
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.locating import Locator
from annotate.concepts.reading import BATCH, ConceptReader, Reading
from annotate.concepts.showing import LEAST_HINT, sifted
from annotate.description import Description
from annotate.features.windows import average_window
from annotate.learning.annotator import Annotator
from annotate.regions.histograms import region_vectors, window_vectors
from annotate.regions.maps import box_of
from annotate.svm.linear import LinearSvms
from annotate.tag import SHOWN_SCORE, Source, Tag

MASK_SHARE = 0.5
"""A region is in the mask if its margin is above 0 and this share of the best."""


@dataclass(frozen=True, eq=False)
class LibraryTraits:
    """What a library as a whole says of each concept of the list."""

    rarity: Array
    exemplars: Array
    """Unit rows: how the windows of the concept's likeliest photos differ from the average window."""


@dataclass(frozen=True, eq=False)
class Observed:
    """All that is measured of a few photos."""

    reading: Reading | None
    cues: dict[str, Array]
    """Each is (photos, concepts of the list)."""
    region_margins: Sequence[Array]
    """For each photo, (regions, detectors)."""
    margins: Array
    """(photos, names): the best margin of each name's SVM, and NaN where it has none."""


@dataclass(frozen=True, eq=False)
class LibraryTagger:
    codebook: Codebook
    reader: ConceptReader | None
    scenes: Annotator | None = None
    """For concepts of the whole photo."""
    own: Annotator | None = None
    """For tags learned from people alone. Its scores stand as they are."""
    detected: tuple[str, ...] = ()
    detectors: LinearSvms | None = None
    """On `region_vectors` and `window_vectors`, one for each of `detected`."""
    traits: LibraryTraits | None = None
    """None before the library has learned. Each photo is then judged alone."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._concepts.names, *(self.own.names if self.own else ()))))

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        batches = (descriptions[start : start + BATCH] for start in range(0, len(descriptions), BATCH))
        return [tags for batch in batches for tags in self._tag_batch(batch)]

    def observe(self, batch: Sequence[Description]) -> Observed:
        by_region, by_window = np.full((2, len(batch), len(self.names)), np.nan, np.float32)
        region_margins = []
        if self.detectors:
            columns = self._columns(self.detected)
            for row, each in enumerate(batch):
                region_margins.append(self.detectors.margins(region_vectors(self.codebook, each)))
                by_region[row, columns] = by_window[row, columns] = region_margins[-1].max(axis=0)
                if len(each.windows):
                    by_window[row, columns] = self.detectors.margins(window_vectors(self.codebook, each)).max(
                        0
                    )
        if self.scenes:
            columns = self._columns(self.scenes.names)
            by_region[:, columns] = by_window[:, columns] = self.scenes.margins(batch)
        reading, cues = None, {}
        if self.reader and (listed := len(self._concepts.names)):
            reading = self.reader.read(self.codebook, batch)
            cues = reading.cues | {
                "learned": np.isfinite(by_region[:, :listed]).astype(np.float32),
                "region_margin": np.nan_to_num(by_region[:, :listed]),
                "window_margin": np.nan_to_num(by_window[:, :listed]),
            }
            if self.traits:
                average, exemplars = average_window(self.codebook), self.traits.exemplars.astype(np.float32)
                best = zip(reading.windows, reading.best_windows, strict=True)
                cues["exemplar"] = np.array(
                    [np.vecdot((each - average)[rows], exemplars) for each, rows in best]
                )
        return Observed(reading, cues, region_margins, np.maximum(by_region, by_window))

    def _tag_batch(self, batch: Sequence[Description]) -> list[list[Tag]]:
        observed = self.observe(batch)
        scores, backed = np.zeros_like(observed.margins), observed.margins > 0
        if self.reader and observed.reading:
            weights = calibration(self.reader.model).concept
            if self.traits:
                odds = weights.odds(observed.cues, self.traits.rarity)
            else:
                odds = weighed(weights.alone, observed.cues)
            scores[:, : odds.shape[1]] = chance(odds)
        if self.own:
            columns, chances = self._columns(self.own.names), self.own.scores(batch)
            better = (chances >= SHOWN_SCORE) & (chances > scores[:, columns])
            scores[:, columns] = np.where(better, chances, scores[:, columns])
            backed[:, columns] |= better
        return [self._tags(batch, row, observed, scores[row], backed[row]) for row in range(len(batch))]

    def _tags(
        self, batch: Sequence[Description], row: int, observed: Observed, scores: Array, backed: Array
    ) -> list[Tag]:
        description, locator, tags = batch[row], Locator(self.codebook, batch[row]), []
        for column in np.flatnonzero(scores >= LEAST_HINT):
            name, score = self.names[column], float(scores[column])
            concept, detector = self._concepts.by_name.get(name), self._detector.get(name)
            source: Source = "text" if not backed[column] else "annotator" if detector is None else "region"
            box, regions = None, ()
            if score >= SHOWN_SCORE:
                if concept and concept.kind == "thing" and observed.reading and len(description.windows):
                    box, regions = locator.box_and_regions(observed.reading.window_fits[row][:, column])
                elif detector is not None and source == "region":
                    found = _mask(observed.region_margins[row][:, detector])
                    box, regions = (
                        box_of(found[description.region_map]),
                        tuple(np.flatnonzero(found).tolist()),
                    )
            tags.append(Tag(name, score, source, box, regions))
        return sifted(tags, self._concepts)

    def _columns(self, names: Sequence[str]) -> list[int]:
        return [self._column[name] for name in names]

    @cached_property
    def _column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _detector(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.detected)}

    @cached_property
    def _concepts(self) -> ConceptList:
        return self.reader.concepts if self.reader else ConceptList(())

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header: dict[str, Any] = {"detected": self.detected}
        arrays = dict(vars(self.detectors)) if self.detectors else {}
        if self.traits:
            arrays |= vars(self.traits)
        for label, part in (("text", self.reader), ("scenes", self.scenes), ("own", self.own)):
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

        reader = traits = None
        if "text" in header and codebook.model:
            reader = ConceptReader.from_parts(codebook.model, header["text"], inner("text"))
            if "rarity" in arrays:
                traits = LibraryTraits(arrays["rarity"], arrays["exemplars"])
                listed, dimensions = len(reader.concepts.names), reader.vectors.shape[1]
                if (traits.rarity.shape, traits.exemplars.shape) != ((listed,), (listed, dimensions)):
                    raise ValueError("the traits are not those of these concepts")
        detected = tuple(map(str, header["detected"]))
        detectors = LinearSvms(arrays["weights"], arrays["bias"]) if detected else None
        tagger = cls(codebook, reader, annotator("scenes"), annotator("own"), detected, detectors, traits)
        # Raises KeyError for an SVM of a name that the tagger lacks.
        tagger._columns((*detected, *(tagger.scenes.names if tagger.scenes else ())))
        if detectors and not detectors.weights.shape[1:] == detectors.bias.shape == (len(detected),):
            raise ValueError("the detectors are not those of these concepts")
        return tagger


def _mask(margins: Array) -> Array:
    """Of regions. Where only a window has a margin above 0, it is the best region."""
    mask: Array = margins >= min(MASK_SHARE * margins.max(), margins.max())
    return mask
