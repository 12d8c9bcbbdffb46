"""A library's own tagger: its SVMs' margins and the image-text model's cues, as one chance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.chances import Cues, calibration, chance, weighed
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.exemplars import Exemplars
from annotate.concepts.locating import Locator
from annotate.concepts.reading import BATCH, ConceptReader, ConceptReading
from annotate.concepts.second_look import corrections, first_look, with_all_windows
from annotate.concepts.showing import LEAST_HINT, sifted, with_chance
from annotate.description import Description, Windows
from annotate.learning.annotator import Annotator
from annotate.pooling import tags_of_video
from annotate.regions.histograms import region_vectors, window_vectors
from annotate.regions.maps import box_of
from annotate.svm.linear import LinearSvms
from annotate.tag import SHOWN_SCORE, Box, Source, Tag

MASK_SHARE = 0.5
"""A region is in the mask if its margin is above 0 and this share of the best."""

Place = tuple[Box | None, tuple[int, ...]]
"""A tag's box and its regions."""
NOWHERE: Place = None, ()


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

    def _second_look(self, close_ups: Windows, first: Cues) -> tuple[Array, Array]:
        """One photo's new log-odds, and its close-ups' net fits. Only things can be too small to see."""
        assert self.reader
        cues, net_fits = self.reader.read_close_ups(self.codebook, close_ups, first)
        rarity = self.exemplars.rarity if self.exemplars else 1.0
        corrected = corrections(self.reader.model)["concept"].odds(cues, rarity)
        is_thing = self.reader.of_kind("thing") | self.reader.of_kind("group")
        return np.where(is_thing, corrected, first["odds"]), net_fits

    def _tag_batch(self, batch: Sequence[Description]) -> list[list[Tag]]:
        observed = self.observe(batch)
        scores, backed = np.zeros_like(observed.margins), observed.margins > 0
        if self.reader and observed.reading:
            odds, net_window_fits = (
                self.first_odds(batch, observed.cues),
                list(observed.reading.net_window_fits),
            )
            for row, description in enumerate(batch):
                if description.close_ups:
                    first = first_look(observed.cues, odds, row)
                    odds[row], close_up_fits = self._second_look(description.close_ups, first)
                    net_window_fits[row] = np.vstack([net_window_fits[row], close_up_fits])
            observed = replace(observed, reading=replace(observed.reading, net_window_fits=net_window_fits))
            scores[:, : odds.shape[1]] = chance(odds)
        if self.own:
            columns, chances = self._columns(self.own.names), self.own.scores(batch)
            better = (chances >= SHOWN_SCORE) & (chances > scores[:, columns])
            scores[:, columns] = np.where(better, chances, scores[:, columns])
            backed[:, columns] |= better
        net_fits = (
            self.reader.net_region_fits(self.codebook, batch) if self.reader and observed.reading else None
        )
        return [
            self._tags(scores[row], backed[row], self._placer(description, observed, row, net_fits))
            for row, description in enumerate(batch)
        ]

    def _tags(self, scores: Array, backed: Array, place: Callable[[int], Place]) -> list[Tag]:
        """`backed` says of each name whether its SVM agrees."""
        tags = []
        for column in np.flatnonzero(scores >= LEAST_HINT).tolist():
            name, score = self.names[column], float(scores[column])
            by_svm: Source = "region" if name in self._detector else "annotator"
            where = place(column) if score >= SHOWN_SCORE else NOWHERE
            tags.append(Tag(name, score, by_svm if backed[column] else "text", *where))
        return sifted(tags, self._concepts)

    def _placer(
        self, description: Description, observed: Observed, row: int, net_region_fits: Sequence[Array] | None
    ) -> Callable[[int], Place]:
        """A thing is placed by its windows, and background by its detector. A scene has no place."""
        locator = cache(lambda: Locator(self.codebook, with_all_windows(description)))

        def place(column: int) -> Place:
            name = self.names[column]
            concept, detector = self._concepts.by_name.get(name), self._detector.get(name)
            is_thing = concept and concept.kind in ("thing", "group")
            if is_thing and observed.reading and net_region_fits and len(description.windows):
                box = locator().box(
                    observed.reading.net_window_fits[row][:, column], net_region_fits[row][:, column]
                )
                return box, locator().regions(box)
            if detector is None or not observed.margins[row, column] > 0:
                return NOWHERE
            found = _mask(observed.region_margins[row][:, detector])
            return box_of(found[description.region_map]), tuple(np.flatnonzero(found).tolist())

        return place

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


def _mask(margins: Array) -> Array:
    """Of regions. Where only a window has a margin above 0, it is the best region."""
    mask: Array = margins >= min(MASK_SHARE * margins.max(), margins.max())
    return mask
