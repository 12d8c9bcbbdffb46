"""Fits the weights that turn cues into the chance that a photo shows a phrase, on all collections at once.

Only the labels of development parts are used, and no thing of things/test.csv. Each collection is a library
of its own, and `assorted` is also two, so that each of its things is in one and absent from the other.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotate.arrays import Array, highest, unit_rows
from annotate.codebook import RETIRED, Codebook, shipped_codebook, shipped_with_key
from annotate.concepts.chances import (
    CALIBRATION_FILE,
    Calibration,
    Cues,
    Weighing,
    Weights,
    calibration,
    weighed,
)
from annotate.concepts.concept_list import read_concept_list
from annotate.concepts.free_text import Measured, measure, phrase_odds
from annotate.concepts.groups import LabelledSample
from annotate.concepts.learning import learn_tagger
from annotate.concepts.reading import BATCH, ConceptReader
from annotate.concepts.second_look import (
    SECOND_LOOK_PHOTOS,
    WEIGHTS_FILE,
    Correction,
    first_look,
    phrase_cues,
    phrase_rarity,
)
from annotate.concepts.tagger import LibraryTagger
from annotate.concepts.translation import write_foreign_side
from annotate.description import Description
from annotate.features.close_ups import CloseUps
from annotate.features.phrases import shipped_phrases
from benchmarks import labelled
from benchmarks.labelled import Labelled
from benchmarks.support import arguments
from indexer.analysers.thorough import SIDE
from indexer.files.decoding import decode
from indexer.indexes.windows import best_of_runs
from indexer.search.phrasing import Phrasing
from indexer.search.subjects import tidied
from indexer.training.describing import describe_photos

PHRASE_CUES = ("distinctness", "nonsense")
"""They are the same for every photo."""
RIVAL_PHOTOS = 25
"""The likeliest for a caption, among which its own photo is ranked."""
CONCEPTS = read_concept_list()
LISTED_CUES = ("background", "commonplace", "very_commonplace")
LIBRARY_CUES = (
    "learned",
    "region_margin",
    "window_margin",
    "like_exemplars",
    "like_their_photos",
    "exemplar_windows",
    "exemplar_photos",
)
"""Both kinds mean nothing where a phrase is rare."""


@dataclass(frozen=True)
class Say:
    """How much a collection's answers count, in each of the three fits of a `Weighing`."""

    alone: float = 1
    common: float = 1
    rare: float = 1


MSRC_SAY = Say(0.3, 0.3, 0.3)
"""It has hundreds of photos for each of a few things, and would otherwise count as much as 80 things."""
ASSORTED_SAY = Say(0.2, 0.05, 1)
"""Only each photo's subject is labelled, so a thing that is common there is mostly unlabelled."""
FULL_SAY = Say()
PEOPLE_SAY = Say(0.15, 0.15, 0)
"""Only `everyday` has small people, but it has no photo without a person."""
ABSTRACT_SAY = Say(rare=0.2)
"""Abstract words are always absent, and would make every rare phrase seem so."""
ASKED_FOR = 2.5
"""A photo that shows a typed phrase counts this much more: people mostly type what they know they have."""


@dataclass(frozen=True, eq=False)
class Answers:
    """Pairs of a photo and a phrase. Each array has a value for each pair."""

    cues: Mapping[str, Array]
    shown: Array
    rarity: Array
    say: Say


def answers(cues: Cues, truth: Array, say: Say, rarity: Array | float = 0) -> Answers:
    def judged(values: Array | float) -> Array:
        return np.asarray(np.broadcast_to(values, truth.shape)[truth != 0], np.float32)

    return Answers({name: judged(cue) for name, cue in cues.items()}, judged(truth) > 0, judged(rarity), say)


def fit(
    groups: Sequence[Answers], weight: Callable[[Answers], Array], without: Sequence[str] = ()
) -> Weights:
    names = sorted({name for group in groups for name in group.cues}.difference(without))
    table = np.concatenate(
        [np.stack([each.cues.get(name, 0 * each.rarity) for name in names], axis=1) for each in groups]
    )
    centre, scale = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float) + 1e-6
    model = LogisticRegression(C=0.3, solver="newton-cholesky").fit(
        (table - centre) / scale,
        np.concatenate([each.shown for each in groups]),
        np.concatenate([weight(each) for each in groups]),
    )
    slopes = model.coef_[0] / scale
    values = {"constant": model.intercept_[0] - slopes @ centre, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(value), 3) for name, value in values.items()}


def fit_alone(groups: Sequence[Answers]) -> Weights:
    return fit(groups, lambda each: np.full(len(each.shown), each.say.alone), without=LIBRARY_CUES)


def fit_by_rarity(alone: Weights, groups: Sequence[Answers], right: float = 1) -> Weighing:
    """A photo that shows its phrase has the weight `right`."""
    common = fit(groups, lambda each: each.say.common * (1 - each.rarity) * np.where(each.shown, right, 1))
    return Weighing(
        alone,
        common,
        fit(
            groups,
            lambda each: each.say.rare * each.rarity * np.where(each.shown, right, 1),
            LISTED_CUES + LIBRARY_CUES,
        ),
    )


def fit_sentences(groups: Sequence[Answers]) -> Weights:
    """Each group is one caption. Its photo should beat the others, and only then is the scale fitted."""
    names = sorted(name for name in groups[0].cues if name.startswith(("photo", "window")))
    differences, says = [], []
    for group in (each for each in groups if each.shown.any()):
        table = np.stack([group.cues[name] for name in names], axis=1)
        differences.append(100 * (table[group.shown] - table[~group.shown]))
        says += [group.say.alone] * len(differences[-1])
    rows = np.concatenate(differences)
    signs = np.arange(len(rows)) % 2 * 2 - 1  # a classifier needs two classes
    ranker = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    slopes = ranker.fit(rows * signs[:, None], signs, says).coef_[0]
    ranking = {"constant": 0.0, **dict(zip(names, slopes.tolist(), strict=True))}
    ranked = [
        replace(
            each,
            cues={"rank": weighed(ranking, each.cues), **{name: each.cues[name] for name in PHRASE_CUES}},
        )
        for each in groups
    ]
    scale = dict(fit_alone(ranked))
    factor = scale.pop("rank")
    return {name: round(factor * slope, 3) for name, slope in ranking.items()} | scale


class DescribedPhotos:
    """`annotate.concepts.free_text.Embeddings`, in memory."""

    def __init__(self, descriptions: Sequence[Description]) -> None:
        self._vectors = np.array([each.vector for each in descriptions])
        self._codes = np.concatenate([each.windows.codes for each in descriptions])
        self._counts = np.array([len(each.windows) for each in descriptions])

    def products(self, vector: Array) -> Array:
        return np.asarray(self._vectors @ vector)

    def vectors(self, ids: Array) -> Array:
        return np.asarray(self._vectors[ids])

    def best_windows(self, table: Array, ids: Array) -> tuple[Array, Array]:
        first = np.cumsum(self._counts) - self._counts
        return best_of_runs(table, self._codes, first[ids], self._counts[ids])


class Fitting:
    def __init__(self, data: Path, codebook: Codebook, phrasing: Phrasing) -> None:
        self._data, self._codebook, self._phrasing = data, codebook, phrasing
        self._reader = ConceptReader.of(phrasing.model, CONCEPTS, phrasing.embed)
        self._describe = describe = cache(self._descriptions)
        self._learn = cache(
            lambda paths: learn_tagger(codebook, LabelledSample(describe(paths)), CONCEPTS, self._reader)
        )
        looker = cache(lambda: CloseUps(codebook))
        self._close_ups = cache(lambda path: looker().describe([decode(path, SIDE).pixels])[0])
        classes, untouched = labelled.assorted(data, "classes"), labelled.assorted(data, "test").phrases
        classes = classes.of_phrases(np.isin(classes.phrases, untouched, invert=True))
        self._everyday = labelled.everyday(data).development
        self._assorted = [classes.of_photos(np.arange(len(classes.paths)) % 2 == half) for half in (0, 1)]
        listed = labelled.assorted(data, "development")
        self._things = [
            (self._everyday, FULL_SAY),
            (labelled.everyday(data, people=True).development, PEOPLE_SAY),
            (labelled.msrc(data).development, MSRC_SAY),
            *((each, ASSORTED_SAY) for each in (*self._assorted, listed)),
        ]

    def run(self) -> None:
        """The tagger learns from the chances of photos alone, so those are fitted and written first."""
        self._fit_languages()
        alone, measured = fit_alone(list(self.concept_answers(learned=False))), list(self.phrase_cues())
        first = fit_alone([answers(each.cues, truth, say) for each, truth, say in measured])
        known = [answers(each.cues, truth, say, each.prevalence(first)[0]) for each, truth, say in measured]
        sentence = fit_sentences(list(self.sentence_answers()))
        fitted = Calibration(Weighing(alone, alone, alone), fit_by_rarity(first, known, ASKED_FOR), sentence)
        self._write(fitted)
        self._write(replace(fitted, concept=fit_by_rarity(alone, list(self.concept_answers(learned=True)))))

    def fit_second_look(self) -> None:
        """Last, since it corrects what the other weights give."""
        fitted = {
            name: Correction(*astuple(fit_by_rarity({}, list(groups), right))[1:])
            for name, groups, right in (
                ("concept", self.close_concept_answers(), 1),
                ("phrase", self.close_phrase_answers(), ASKED_FOR),
            )
        }
        stored = {name: asdict(each) for name, each in fitted.items()}
        self._phrasing.model.artefact(WEIGHTS_FILE).write_text(json.dumps(stored, indent=1) + "\n")

    def close_concept_answers(self) -> Iterator[Answers]:
        names = np.array(CONCEPTS.names)[self._reader.are_things]
        for things, say in self._things:
            named = [CONCEPTS.named(each) for each in things.phrases]
            listed = things.of_phrases(np.array([len(each) == 1 and each[0] in names for each in named]))
            columns = [CONCEPTS.names.index(CONCEPTS.named(each)[0]) for each in listed.phrases]
            photos = self._describe(tuple(things.paths))
            tagger = self._learn(tuple(things.paths))
            for start in range(0, len(photos), BATCH):
                batch = photos[start : start + BATCH]
                ordinary = tagger.observe(batch).cues
                odds = tagger.first_odds(batch, ordinary)
                for row in range(start, start + len(batch)):
                    close_ups, first = (
                        self._close_ups(things.paths[row]),
                        first_look(ordinary, odds, row - start),
                    )
                    cues = self._reader.read_close_ups(self._codebook, close_ups, first)[0]
                    cues = {name: cue[columns] for name, cue in cues.items()}
                    yield answers(cues, listed.truth[row], say, tagger.exemplars.rarity[columns])

    def close_phrase_answers(self) -> Iterator[Answers]:
        weights = calibration(self._phrasing.model)
        abstract = [(labelled.abstract(each), ABSTRACT_SAY) for each in (self._everyday, *self._assorted)]
        for things, say in (*self._things, *abstract):
            photos = DescribedPhotos(self._describe(tuple(things.paths)))
            for phrase, truth in zip(map(tidied, things.phrases), things.truth.T, strict=True):
                if not (wording := self._phrasing.wording(phrase)).is_sentence:
                    odds = phrase_odds(self._codebook, weights, wording, photos)
                    rows = highest(odds, SECOND_LOOK_PHOTOS // 4).tolist()  # these libraries are small
                    close_ups = {row: self._close_ups(things.paths[row]) for row in rows}
                    cues = phrase_cues(self._codebook, wording.vector, odds, close_ups)
                    yield answers(cues, truth[rows], say, phrase_rarity(odds))

    def concept_answers(self, learned: bool) -> Iterator[Answers]:
        for things, say in self._things:
            listed = things.of_phrases(np.array([len(CONCEPTS.named(each)) == 1 for each in things.phrases]))
            columns = [CONCEPTS.names.index(CONCEPTS.named(each)[0]) for each in listed.phrases]
            photos, tagger = self._describe(tuple(things.paths)), LibraryTagger(self._codebook, self._reader)
            if learned:
                tagger = self._learn(tuple(things.paths)) or tagger
            rarity = tagger.exemplars.rarity[columns] if tagger.exemplars else 0
            for start in range(0, len(photos), BATCH):
                cues = tagger.observe(photos[start : start + BATCH]).cues
                cues = {name: cue[:, columns] for name, cue in cues.items()}
                yield answers(cues, listed.truth[start : start + BATCH], say, rarity)

    def phrase_cues(self) -> Iterator[tuple[Measured, Array, Say]]:
        kinds = labelled.kinds(self._data).development
        abstract = [
            (labelled.abstract(each), ABSTRACT_SAY) for each in (self._everyday, kinds, *self._assorted)
        ]
        for things, say in (*self._things, (kinds, FULL_SAY), *abstract):
            for measured, truth in self._measure(things, sentences=False):
                yield measured, truth, say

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
                examined[highest(measured.cues["window"] + measured.cues["photo"], RIVAL_PHOTOS)] = 1
                yield answers(measured.cues, truth * examined, Say(0.3 if language else 1))

    def _measure(self, things: Labelled, sentences: bool) -> Iterator[tuple[Measured, Array]]:
        photos = DescribedPhotos(self._describe(tuple(things.paths)))
        for phrase, truth in zip(map(tidied, things.phrases), things.truth.T, strict=True):
            if self._phrasing.is_sentence(phrase) == sentences:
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
    parser.add_argument("--retired", choices=RETIRED, help="fit the model of this earlier codebook instead")
    options = parser.parse_args()
    codebook = shipped_with_key(options.retired) if options.retired else shipped_codebook("full")
    assert codebook and codebook.model
    fitting = Fitting(options.data.resolve(), codebook, Phrasing(codebook.model, lambda: CONCEPTS, None))
    fitting.run()
    if not options.retired:
        fitting.fit_second_look()


if __name__ == "__main__":
    main()
