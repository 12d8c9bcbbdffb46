"""Fits the weights that turn cues into the chance that a photo shows a phrase, on all collections at once.

Only development parts are used, and no thing of things/test.csv. Each collection is a library of its own,
and `assorted` is two, so that each of its things is in one and absent from the other.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotate.arrays import Array, highest, unit_rows
from annotate.codebook import RETIRED, Codebook, read_codebooks, shipped_codebook
from annotate.concepts.chances import CALIBRATION_FILE, Calibration, Cues, Weighing, Weights, calibration
from annotate.concepts.concept_list import read_concept_list
from annotate.concepts.free_text import EXAMINED_PHOTOS, Measured, measure
from annotate.concepts.groups import Sample
from annotate.concepts.learning import learn_tagger
from annotate.concepts.reading import BATCH, ConceptReader
from annotate.concepts.tagger import LibraryTagger
from annotate.concepts.translation import write_foreign_side
from annotate.description import Description
from annotate.features.phrases import shipped_phrases
from benchmarks import labelled
from benchmarks.labelled import Labelled
from benchmarks.support import arguments
from indexer.indexes.windows import best_of_runs
from indexer.search.phrasing import Phrasing
from indexer.search.subjects import is_sentence, tidied
from indexer.training.describing import describe_photos

PAIRS = 150
"""Of those that occur, and as many of those that never do."""
MSRC_WEIGHT = 0.3
"""It has hundreds of photos for each of a few things, and would otherwise speak as loudly as 80 things."""
CONCEPTS = read_concept_list()


@dataclass(frozen=True, eq=False)
class Answers:
    """Pairs of a photo and a phrase. Each array has a value for each pair."""

    cues: Mapping[str, Array]
    shown: Array
    rarity: Array
    weight: float


def answers(cues: Cues, truth: Array, rarity: Array, weight: float) -> Answers:
    def judged(values: Array) -> Array:
        return np.asarray(np.broadcast_to(values, truth.shape)[truth != 0], np.float32)

    return Answers(
        {name: judged(cue) for name, cue in cues.items()}, judged(truth) > 0, judged(rarity), weight
    )


def fit(groups: Sequence[Answers], by_rarity: bool) -> tuple[Weights, Weights]:
    """The weights for common phrases and for rare ones, which differ only if `by_rarity`."""
    names = sorted({name for group in groups for name in group.cues})
    table = np.concatenate(
        [np.stack([each.cues.get(name, 0 * each.rarity) for name in names], axis=1) for each in groups]
    )
    centre, scale = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float) + 1e-6
    rows, rarity = (table - centre) / scale, by_rarity * np.concatenate([each.rarity for each in groups])
    model = LogisticRegression(C=0.3, solver="newton-cholesky").fit(
        np.c_[rows, rarity, rows * rarity[:, None]],
        np.concatenate([each.shown for each in groups]),
        np.concatenate([np.full(len(each.shown), each.weight) for each in groups]),
    )
    common = np.r_[model.intercept_, model.coef_[0, : len(names)]]

    def unscaled(fitted: Array) -> Weights:
        slopes = fitted[1:] / scale
        values = {"constant": fitted[0] - slopes @ centre, **dict(zip(names, slopes, strict=True))}
        return {name: round(float(value), 3) for name, value in values.items()}

    return unscaled(common), unscaled(common + model.coef_[0, len(names) :])


class DescribedPhotos:
    """`annotate.concepts.free_text.Photos`, in memory."""

    def __init__(self, descriptions: Sequence[Description]) -> None:
        self._vectors = np.array([each.vector for each in descriptions])
        self._codes = [each.windows.codes for each in descriptions]

    def products(self, vector: Array) -> Array:
        return np.asarray(self._vectors @ vector)

    def vectors(self, ids: Array) -> Array:
        return np.asarray(self._vectors[ids])

    def best_windows(self, table: Array, ids: Array) -> tuple[Array, Array]:
        codes = [self._codes[each] for each in ids]
        return best_of_runs(table, np.concatenate(codes), np.array([len(each) for each in codes]))


class Fitting:
    def __init__(self, data: Path, codebook: Codebook, phrasing: Phrasing) -> None:
        self._data, self._codebook, self._phrasing = data, codebook, phrasing
        self._reader = ConceptReader.of(phrasing.model, CONCEPTS, phrasing.embed)
        self._describe = cache(self._descriptions)
        classes, untouched = labelled.assorted(data, "classes"), labelled.assorted(data, "test").phrases
        classes = classes.of_phrases(np.isin(classes.phrases, untouched, invert=True))
        self._everyday = labelled.everyday(data).development
        self._assorted = [classes.of_photos(np.arange(len(classes.paths)) % 2 == half) for half in (0, 1)]
        self._things = [
            (self._everyday, 1.0),
            (labelled.msrc(data).development, MSRC_WEIGHT),
            *((half, 1.0) for half in self._assorted),
        ]

    def run(self) -> None:
        """The tagger learns from the chances of photos alone, so those are fitted and written first."""
        self._fit_languages()
        alone = fit(list(self.concept_answers(learned=False)), by_rarity=False)[0]
        measured = list(self.phrase_cues())
        first = fit([answers(*each[:2], np.zeros(()), each[2]) for _, *each in measured], by_rarity=False)[0]
        known = [answers(cues, truth, each.rarity(first), weight) for each, cues, truth, weight in measured]
        fitted = Calibration(
            Weighing(alone, alone, alone),
            Weighing(first, *fit(known, by_rarity=True)),
            fit(list(self.sentence_answers()), by_rarity=False)[0],
        )
        self._write(fitted)
        concept = Weighing(alone, *fit(list(self.concept_answers(learned=True)), by_rarity=True))
        self._write(replace(fitted, concept=concept))

    def concept_answers(self, learned: bool) -> Iterator[Answers]:
        for things, weight in self._things:
            listed = things.of_phrases(np.array([len(CONCEPTS.named(each)) == 1 for each in things.phrases]))
            columns = [CONCEPTS.names.index(CONCEPTS.named(each)[0]) for each in listed.phrases]
            photos, tagger = self._describe(tuple(things.paths)), LibraryTagger(self._codebook, self._reader)
            if learned:
                tagger = learn_tagger(self._codebook, Sample(photos), CONCEPTS, self._reader) or tagger
            rarity = tagger.traits.rarity[columns] if tagger.traits else np.zeros(())
            for start in range(0, len(photos), BATCH):
                cues = tagger.observe(photos[start : start + BATCH]).cues
                cues = {name: cue[:, columns] for name, cue in cues.items()}
                yield answers(cues, listed.truth[start : start + BATCH], rarity, weight)

    def phrase_cues(self) -> Iterator[tuple[Measured, Cues, Array, float]]:
        pairs, kinds = labelled.pairs(self._everyday.common), labelled.kinds(self._data).development
        counts, random = (pairs.truth > 0).sum(axis=0), np.random.default_rng(0)
        never = random.permutation(np.flatnonzero((pairs.truth < 0).all(axis=0)))[:PAIRS]
        others = [pairs.of_phrases(np.r_[highest(counts, PAIRS), never]), kinds]
        others += [labelled.abstract(photos) for photos in (self._everyday, kinds, *self._assorted)]
        for things, weight in (*self._things, *((each, 1.0) for each in others)):
            for measured, truth in self._measure(things, sentences=False):
                yield measured, measured.cues, truth, weight

    def sentence_answers(self) -> Iterator[Answers]:
        """A quarter of each collection's captions are asked of a library that lacks their photos."""
        languages = [("flickr", language) for language in labelled.CAPTION_LANGUAGES[1:]]
        for collection, language in (("everyday", None), ("flickr", None), *languages):
            captions = labelled.captions(self._data, collection, language)
            own = captions.truth.argmax(axis=0)
            library = ~captions.held_out & (np.arange(len(captions.paths)) % 8 != 0)
            asked = captions.of_phrases(~captions.held_out[own]).of_photos(library)
            for measured, truth in self._measure(asked, sentences=True):
                examined = np.zeros_like(truth)
                examined[highest(measured.cues["window"] + measured.cues["photo"], EXAMINED_PHOTOS)] = 1
                yield answers(measured.cues, truth * examined, np.zeros(()), 0.3 if language else 1.0)

    def _measure(self, things: Labelled, sentences: bool) -> Iterator[tuple[Measured, Array]]:
        photos = DescribedPhotos(self._describe(tuple(things.paths)))
        for phrase, truth in zip(map(tidied, things.phrases), things.truth.T, strict=True):
            if is_sentence(phrase) == sentences:
                yield measure(self._codebook, self._phrasing.wording(phrase), photos), truth

    def _fit_languages(self) -> None:
        model, embed = self._phrasing.model, self._phrasing.embed
        foreign = [word.lower() for word, _ in labelled.translations() if not CONCEPTS.named(word)]
        english = [
            shipped_phrases(model).everyday,
            embed([each.lower() for each in self._assorted[0].phrases]),
        ]
        write_foreign_side(model, unit_rows(np.concatenate(english)), embed(foreign))

    def _descriptions(self, paths: tuple[Path, ...]) -> list[Description]:
        described = describe_photos(paths, self._codebook).photos
        return [described[path] for path in paths]

    def _write(self, fitted: Calibration) -> None:
        self._phrasing.model.artefact(CALIBRATION_FILE).write_text(
            json.dumps(asdict(fitted), indent=1) + "\n"
        )
        calibration.cache_clear()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--release", help="fit the model of this earlier release, such as 0.1.0")
    options, codebook = parser.parse_args(), shipped_codebook("full")
    if options.release:
        codebook = read_codebooks((RETIRED / f"full-{options.release}.npz").read_bytes())["full"]
    assert codebook.model
    Fitting(options.data.resolve(), codebook, Phrasing(codebook.model, lambda: CONCEPTS, None)).run()


if __name__ == "__main__":
    main()
