"""Teaching the library a tag from a few photos. The examples are corrections, and the result is a model."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, highest, unit_rows
from annotate.errors import NotFoundError, SightwordsError
from annotate.learning.taught_tag import TaughtTag, teach
from annotate.sampling import shuffled_sample
from annotate.svm.calibration import logistic
from annotate.wording import name_key
from indexer.catalog.corrections import clean_name
from indexer.records import Hit, Photo, Progress, no_progress

if TYPE_CHECKING:
    from indexer.library import Library

SAMPLE = 1500
"""Unjudged photos to learn from, so that a round costs the same in a library of any size."""
BORDERLINE = 500
"""Of the other photos, this many near the boundary are scored in full, as are the best."""
QUESTIONS = 10
RIDGE = 0.3

Marks = Mapping[int, Sequence[int]]
"""By photo id, the regions that are the concept."""


@dataclass(frozen=True)
class LessonExamples:
    yes: tuple[int, ...]
    no: tuple[int, ...] = ()
    regions: Mapping[int, tuple[int, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Lesson:
    found: tuple[Hit, ...]
    """The best of the unjudged photos that would get the tag."""
    unsure: tuple[Photo, ...]
    """The photos whose answers would teach it most."""
    total: int
    """How many unjudged photos would get the tag. An estimate beyond a few thousand photos."""


class Teacher:
    def __init__(self, library: "Library") -> None:
        self._library = library

    def preview(
        self, yes: Iterable[int], no: Iterable[int] = (), regions: Marks | None = None, limit: int = 50
    ) -> Lesson:
        """What these examples would find. Nothing is stored."""
        examples = self._checked(yes, no, regions)
        unjudged = self._unjudged(examples)
        concept, sampled, known = self._learn("", examples, unjudged)
        odds = self._estimate(sampled, known, unjudged)
        rough = np.setdiff1d(np.flatnonzero(unjudged), sampled, assume_unique=True)
        wanted = np.union1d(highest(odds[rough], 2 * limit + 1), highest(-np.abs(odds[rough]), BORDERLINE))
        described = self._library.store.descriptions(rough[wanted].tolist())
        odds[[*described]] = concept.odds([*described.values()])
        odds[sampled] = known

        scored = np.concatenate([sampled, np.fromiter(described, np.intp)])
        ranked = scored[np.argsort(-odds[scored], kind="stable")][:limit]
        found = self._library.photos.many(ranked[odds[ranked] >= 0].tolist())
        unsure = scored[np.argsort(np.abs(odds[scored]), kind="stable")][:QUESTIONS]
        return Lesson(
            tuple(
                Hit(photo, round(float(logistic(odds[photo.id])), 4), "like your examples") for photo in found
            ),
            tuple(self._library.photos.many(unsure.tolist())),
            int(np.count_nonzero(odds[unjudged] >= 0)),
        )

    def save(
        self,
        name: str,
        yes: Iterable[int],
        no: Iterable[int] = (),
        regions: Marks | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """Learn the tag and apply it to the library. These examples replace any that it had."""
        name, examples = self._own_name(name), self._checked(yes, no, regions)
        earlier = self.examples(name)
        concept = self._learn(name, examples, self._unjudged(examples))[0]
        corrections = self._library.corrections
        with self._library.catalog.write():
            self._library.models.store(name, "taught", concept)
            marked_anew = [
                photo for photo in examples.yes if examples.regions.get(photo) != earlier.regions.get(photo)
            ]
            if withdrawn := {*earlier.yes, *earlier.no} - {*examples.yes, *examples.no} | {*marked_anew}:
                corrections.set(name, withdrawn, None)
            corrections.set(name, examples.yes, True)
            corrections.set(name, examples.no, False)
            for photo in marked_anew:
                corrections.set(name, [photo], True, examples.regions.get(photo, ()))
        self._library.jobs.retag(progress)

    def examples(self, name: str) -> LessonExamples:
        """All that people have said of a tag, whether in a lesson or on a photo's page."""
        verdicts = self._library.corrections.about(name)
        return LessonExamples(
            tuple(sorted(photo for photo, verdict in verdicts.items() if verdict.confirmed)),
            tuple(sorted(photo for photo, verdict in verdicts.items() if not verdict.confirmed)),
            {photo: verdict.regions for photo, verdict in verdicts.items() if verdict.regions},
        )

    def list(self) -> tuple[str, ...]:
        """The names of the taught concepts' models."""
        return tuple(model.name for model in self._library.models.list() if model.origin == "taught")

    def delete(self, name: str) -> None:
        """Remove the model and its tags. The examples keep the tag, since a person gave it to them."""
        if (own := self._own_name(name)) not in self.list():
            raise NotFoundError(f'No concept named "{name}" has been taught.')
        self._library.models.remove(own)

    def relearn(self, name: str) -> None:
        """Learn from the stored verdicts and store the model, for the running job or the next to tag with."""
        name = self._own_name(name)
        examples = self.examples(name)
        self._library.models.store(name, "taught", self._learn(name, examples, self._unjudged(examples))[0])

    def refit_all(self) -> None:
        for name in self.list():
            with suppress(SightwordsError):  # its examples are gone, and its present model is all there is
                self.relearn(name)

    def _own_name(self, name: str) -> str:
        """That of the concept's model, if it was taught under another spelling or has been renamed since."""
        name = clean_name(name)
        edits = self._library.corrections.edits()
        key = name_key(edits.shown(name))
        return next((own for own in self.list() if name_key(edits.shown(own)) == key), name)

    def _checked(self, yes: Iterable[int], no: Iterable[int], regions: Marks | None) -> LessonExamples:
        marks = {photo: tuple(sorted(set(marked))) for photo, marked in (regions or {}).items() if marked}
        examples = LessonExamples(tuple(dict.fromkeys([*yes, *marks])), tuple(dict.fromkeys(no)), marks)
        if both := set(examples.yes) & set(examples.no):
            raise SightwordsError(f"Photo {min(both)} is given both as an example and as a counter-example.")
        judged = {*examples.yes, *examples.no}
        if unknown := judged - {photo.id for photo in self._library.photos.many(judged)}:
            raise NotFoundError(f"The library has no photo {min(unknown)}.")
        for photo, marked in marks.items():
            if strays := set(marked) - set(range(int(self._library.photos.region_map(photo).max()) + 1)):
                raise SightwordsError(f"Photo {photo} has no region {min(strays)}.")
        return examples

    def _unjudged(self, examples: LessonExamples) -> Array:
        """A mask by photo id."""
        mask = self._library.searcher.matching("")
        mask[[photo for photo in (*examples.yes, *examples.no) if photo < len(mask)]] = False
        return mask

    def _learn(self, name: str, examples: LessonExamples, unjudged: Array) -> tuple[TaughtTag, Array, Array]:
        """The concept, the unjudged photos that it learned from, and their log-odds."""
        sample = shuffled_sample(np.flatnonzero(unjudged), SAMPLE)
        said = dict.fromkeys(sorted(examples.yes), 1) | dict.fromkeys(sorted(examples.no), -1)
        described = self._library.store.descriptions([*said, *np.sort(sample).tolist()])
        verdicts = np.array([said.get(photo, 0) for photo in described], np.int8)
        if not (verdicts > 0).any():
            raise SightwordsError("Teaching needs at least one indexed photo that shows the concept.")
        if (verdicts > 0).all():
            raise SightwordsError("Teaching needs a photo that is not an example, to compare them with.")
        marks = {
            row: examples.regions[photo] for row, photo in enumerate(described) if photo in examples.regions
        }
        concept, odds = teach(self._library.store.codebook, name, [*described.values()], verdicts, marks)
        return concept, np.array([*described])[verdicts == 0], odds[verdicts == 0]

    def _estimate(self, sampled: Array, odds: Array, unjudged: Array) -> Array:
        """Log-odds by photo id from the vector index alone, by a ridge regression on the sample's."""
        if len(sampled) in (0, np.count_nonzero(unjudged)):
            return np.full(len(unjudged), -np.inf, np.float32)
        vectors = self._library.visual.vectors(sampled)
        mean = vectors.mean(axis=0)
        centred = vectors - mean
        weights = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(len(mean)), centred.T @ odds)
        cosines = self._library.visual.similarities(unit_rows(weights), unjudged)
        estimate: Array = cosines * np.linalg.norm(weights) + (odds.mean() - mean @ weights)
        return estimate
