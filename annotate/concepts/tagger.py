"""A library's own tagger: its SVMs' margins and the image-text model's cues, as one chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.chances import Cues, calibration, chance, weighed
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.exemplars import Exemplars
from annotate.concepts.placing import NetFits, Placer, TagPlace
from annotate.concepts.reading import BATCH, ConceptReader, ConceptReading
from annotate.concepts.second_look import corrections, first_look
from annotate.concepts.showing import LEAST_HINT, sifted, with_chance
from annotate.description import Description
from annotate.learning.annotator import Annotator
from annotate.pooling import tags_of_video
from annotate.regions.histograms import region_vectors, window_vectors
from annotate.svm.linear import LinearSvms
from annotate.tag import SHOWN_SCORE, Source, Tag


@dataclass(frozen=True, eq=False)
class Observed:
    """All that is measured of a few photos."""

    reading: ConceptReading | None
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
    exemplars: Exemplars | None = None
    """None before the library has learned. Each photo is then judged alone."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._concepts.names, *(self.own.names if self.own else ()))))

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        batches = (descriptions[start : start + BATCH] for start in range(0, len(descriptions), BATCH))
        return [tags for batch in batches for tags in self._tag_batch(batch)]

    def pool(self, frames: Mapping[float, Sequence[Tag]]) -> list[Tag]:
        """The tags of a video, from those of its frames."""
        pooled = tags_of_video({at: [*map(with_chance, tags)] for at, tags in frames.items()})
        return sifted([tag for tag in pooled if tag.score >= LEAST_HINT], self._concepts)

    def observe(self, batch: Sequence[Description]) -> Observed:
        by_region, by_window = np.full((2, len(batch), len(self.names)), np.nan, np.float32)
        region_margins = []
        if self.detectors:
            columns = self._columns(self.detected)
            for row, each in enumerate(batch):
                region_margins.append(self.detectors.margins(region_vectors(self.codebook, each)))
                by_region[row, columns] = by_window[row, columns] = region_margins[-1].max(axis=0)
                if len(each.windows):
                    margins = self.detectors.margins(window_vectors(self.codebook, each))
                    by_window[row, columns] = margins.max(axis=0)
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
            if self.exemplars:
                cues |= self.exemplars.cues(self.codebook, batch, reading)
        return Observed(reading, cues, region_margins, np.maximum(by_region, by_window))

    def first_odds(self, batch: Sequence[Description], cues: Cues) -> Array:
        """(photos, concepts of the list): log-odds, before any close-ups."""
        assert self.reader
        weights = calibration(self.reader.model).concept
        if not self.exemplars:
            return weighed(weights.alone, cues)
        odds = weights.odds(cues, self.exemplars.rarity, self.exemplars.support)
        return np.asarray(odds - self.exemplars.doubts(batch, cues))

    def _read(
        self, batch: Sequence[Description], cues: Cues, reading: ConceptReading
    ) -> tuple[Array, list[NetFits]]:
        """The log-odds of the listed concepts, corrected by any close-ups, and each photo's net fits."""
        assert self.reader
        odds, window_fits = self.first_odds(batch, cues), list(reading.net_window_fits)
        rarity = self.exemplars.rarity if self.exemplars else 1.0
        for row, description in enumerate(batch):
            if description.close_ups:
                first = first_look(cues, odds, row)
                close_cues, fits = self.reader.read_close_ups(self.codebook, description.close_ups, first)
                corrected = corrections(self.reader.model)["concept"].odds(close_cues, rarity)
                # Only things can be too small to see.
                odds[row] = np.where(self.reader.are_things, corrected, odds[row])
                window_fits[row] = np.vstack([window_fits[row], fits])
        return odds, list(map(NetFits, window_fits, self.reader.net_region_fits(self.codebook, batch)))

    def _tag_batch(self, batch: Sequence[Description]) -> list[list[Tag]]:
        observed = self.observe(batch)
        scores, fired = np.zeros_like(observed.margins), observed.margins > 0
        net_fits: Sequence[NetFits | None] = [None] * len(batch)
        if observed.reading:
            odds, net_fits = self._read(batch, observed.cues, observed.reading)
            scores[:, : odds.shape[1]] = chance(odds)
        backed = fired.copy()
        if self.own:
            columns, chances = self._columns(self.own.names), self.own.scores(batch)
            better = (chances >= SHOWN_SCORE) & (chances > scores[:, columns])
            scores[:, columns] = np.where(better, chances, scores[:, columns])
            backed[:, columns] |= better
        placers = (
            Placer(
                self.codebook, each, net_fits[row], observed.region_margins[row] if self.detectors else None
            )
            for row, each in enumerate(batch)
        )
        return list(map(self._tags, scores, fired, backed, placers))

    def _tags(self, scores: Array, fired: Array, backed: Array, placer: Placer) -> list[Tag]:
        """By name, `fired` says whether its detector or scene SVM agrees, and `backed` whether any does."""
        tags = []
        for column in np.flatnonzero(scores >= LEAST_HINT).tolist():
            name, score = self.names[column], float(scores[column])
            by_svm: Source = "region" if name in self._detector else "annotator"
            place = self._place(column, fired[column], placer) if score >= SHOWN_SCORE else TagPlace()
            tags.append(Tag(name, score, by_svm if backed[column] else "text", *place))
        return sifted(tags, self._concepts)

    def _place(self, column: int, fired: bool, placer: Placer) -> TagPlace:
        """A scene has none."""
        name = self.names[column]
        concept = self._concepts.by_name.get(name)
        if concept and concept.is_thing and (place := placer.by_windows(column)):
            return place
        return placer.by_detector(self._detector[name]) if fired and name in self._detector else TagPlace()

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
        if self.exemplars:
            arrays |= self.exemplars.to_arrays()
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

        reader = exemplars = None
        if "text" in header and codebook.model:
            reader = ConceptReader.from_parts(codebook.model, header["text"], inner("text"))
            if "support" in arrays:
                exemplars = Exemplars.from_arrays(arrays)
                exemplars.check(len(reader.concepts.names), reader.vectors.shape[1])
        detected = tuple(map(str, header["detected"]))
        detectors = LinearSvms(arrays["weights"], arrays["bias"]) if detected else None
        tagger = cls(codebook, reader, annotator("scenes"), annotator("own"), detected, detectors, exemplars)
        # Raises KeyError for an SVM of a name that the tagger lacks.
        tagger._columns((*detected, *(tagger.scenes.names if tagger.scenes else ())))
        if detectors and not detectors.weights.shape[1:] == detectors.bias.shape == (len(detected),):
            raise ValueError("the detectors are not those of these concepts")
        return tagger
