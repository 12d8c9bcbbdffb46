"""Teaching the library a tag from a few photos. The examples are corrections, and the result is a model."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from annotate.arrays import Array, highest, unit_rows
from annotate.errors import NotFoundError, SightwordsError
from annotate.learning.taught_tag import TaughtTag, teach
from annotate.sampling import shuffled_sample
from annotate.svm.calibration import logistic
from annotate.wording import name_key
from indexer.catalog.corrections import Corrections, Verdict
from indexer.catalog.models import Models
from indexer.catalog.photos import Photos
from indexer.catalog.renaming import clean_name, refuse_hidden
from indexer.catalog.store import FeatureStore
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.learning.examples import LessonExamples, Marks
from indexer.records import Hit, Photo, Progress, no_progress

SAMPLE = 1500
"""Unjudged photos to learn from, so that a round costs the same in a library of any size."""
BORDERLINE = 500
"""Of the other photos, this many near the boundary are scored in full, as are the best."""
QUESTIONS = 10
RIDGE = 0.3
LEAST_SHARE_LEFT = 0.75
"""With fewer of its examples than this to be had, a taught tag keeps the model that it has."""


@dataclass(frozen=True)
class Lesson:
    found: tuple[Hit, ...]
    """The best of the unjudged photos that would get the tag."""
    unsure: tuple[Photo, ...]
    """The photos whose answers would teach it most."""
    total: int
    """How many unjudged photos would get the tag. An estimate beyond a few thousand photos."""


class Teacher:
    """Names are those that people see."""

    def __init__(
        self,
        store: FeatureStore,
        photos: Photos,
        corrections: Corrections,
        models: Models,
        visual: VisualIndexes,
        visible: Callable[[], Array],
        retag: Callable[[Progress], None],
    ) -> None:
        """`visible` gives a fresh mask by photo id, and `retag` applies the stored models."""
        self._store, self._photos, self._corrections, self._models = store, photos, corrections, models
        self._visual, self._visible, self._retag = visual, visible, retag

    def preview(
        self, yes: Iterable[int], no: Iterable[int] = (), regions: Marks | None = None, limit: int = 50
    ) -> Lesson:
        """What these examples would find. Nothing is stored."""
        examples = self._checked(LessonExamples().joined_by(yes, no, regions))
        unjudged = self._unjudged(examples)
        concept, sampled, known = self._learn("", examples, unjudged)
        odds = self._estimate(sampled, known, unjudged)
        rough = np.setdiff1d(np.flatnonzero(unjudged), sampled, assume_unique=True)
        wanted = np.union1d(highest(odds[rough], 2 * limit + 1), highest(-np.abs(odds[rough]), BORDERLINE))
        described = self._store.descriptions(rough[wanted].tolist())
        odds[[*described]] = concept.odds([*described.values()])
        odds[sampled] = known

        scored = np.concatenate([sampled, np.fromiter(described, np.intp)])
        ranked = scored[np.argsort(-odds[scored], kind="stable")][:limit]
        found = self._photos.many(ranked[odds[ranked] >= 0].tolist())
        unsure = scored[np.argsort(np.abs(odds[scored]), kind="stable")][:QUESTIONS]
        return Lesson(
            tuple(
                Hit(photo, round(float(logistic(odds[photo.id])), 4), "like your examples") for photo in found
            ),
            tuple(self._photos.many(unsure.tolist())),
            int(np.count_nonzero(odds[unjudged] >= 0)),
        )

    def save(self, name: str, examples: LessonExamples, progress: Progress = no_progress) -> int:
        """Learn the tag from exactly these examples, and apply it.

        Returns the token that undoes the verdicts.
        """
        name, examples = clean_name(name), self._checked(examples)
        refuse_hidden(self._corrections.edits(), name)
        taught = self._learn(name, examples, self._unjudged(examples))[0]
        wanted = {
            photo: Verdict(True, examples.regions.get(photo, ()), lesson=True) for photo in examples.yes
        }
        wanted |= dict.fromkeys(examples.no, Verdict(False, lesson=True))
        with self._corrections.changing() as change:
            earlier = self._corrections.about(name)
            changed: dict[int, Verdict | None] = dict.fromkeys(earlier.keys() - wanted.keys())
            for photo, verdict in wanted.items():
                if photo in earlier and earlier[photo].confirmed == verdict.confirmed:
                    verdict = replace(verdict, lesson=earlier[photo].lesson)
                if verdict != earlier.get(photo):
                    changed[photo] = verdict
            self._corrections.put(change, name, changed)
            self._store_model(name, taught)
        self._retag(progress)
        return change.token

    def examples(self, name: str, by_hand_only: bool = False) -> LessonExamples:
        """All that people have said of a tag: on a photo's page and, unless `by_hand_only`, in lessons."""
        verdicts = self._corrections.about(name)
        return _examples(
            {photo: each for photo, each in verdicts.items() if not (by_hand_only and each.lesson)}
        )

    def list(self) -> tuple[str, ...]:
        """The names of the taught tags."""
        return tuple(
            {
                name_key(model.name): model.name for model in self._models.list() if model.origin == "taught"
            }.values()
        )

    def delete(self, name: str) -> None:
        """Remove the model and its tags. The examples keep the tag, since a person gave it to them."""
        if not (models := self._models.taught_as(clean_name(name))):
            raise NotFoundError(f'No concept named "{name}" has been taught.')
        for model in models:
            self._models.discard(model.id)

    def relearn(self, name: str) -> None:
        """Learn from the stored verdicts and store the model, for the running job or the next to tag with."""
        examples = _examples(self._corrections.about(name, absent_too=True))
        self._store_model(name, self._learn(name, examples, self._unjudged(examples))[0])

    def refit_all(self) -> None:
        for name in self.list():
            yes = _examples(self._corrections.about(name, absent_too=True)).yes
            described = self._store.records(scene := self._store.active["scene"], yes)
            model = self._models.taught_as(name)[0]
            if (
                len(described) < LEAST_SHARE_LEFT * len(yes)
                and model.codebook_key == scene
                and self._models.tagger(model)
            ):
                continue
            with suppress(SightwordsError):  # its examples are gone, and its present model is all there is
                self.relearn(name)

    def _store_model(self, name: str, taught: TaughtTag) -> None:
        """Under the tag's stored name. Tags that have been merged share one model from now on."""
        models = self._models.taught_as(name)
        stored = models[0].name if models else self._corrections.edits().stored_names(name)[0]
        self._models.store(stored, "taught", replace(taught, name=stored))
        for model in models[1:]:
            self._models.discard(model.id)

    def _checked(self, examples: LessonExamples) -> LessonExamples:
        judged = {*examples.yes, *examples.no}
        if unknown := judged - {photo.id for photo in self._photos.many(judged)}:
            raise NotFoundError(f"The library has no photo {min(unknown)}.")
        for photo, marked in examples.regions.items():
            if strays := set(marked) - set(range(int(self._photos.region_map(photo).max()) + 1)):
                raise SightwordsError(f"Photo {photo} has no region {min(strays)}.")
        return examples

    def _unjudged(self, examples: LessonExamples) -> Array:
        """A mask by photo id."""
        mask = self._visible()
        mask[[photo for photo in (*examples.yes, *examples.no) if photo < len(mask)]] = False
        return mask

    def _learn(self, name: str, examples: LessonExamples, unjudged: Array) -> tuple[TaughtTag, Array, Array]:
        """The concept, the unjudged photos that it learned from, and their log-odds."""
        sample = shuffled_sample(np.flatnonzero(unjudged), SAMPLE)
        said = dict.fromkeys(sorted(examples.yes), 1) | dict.fromkeys(sorted(examples.no), -1)
        described = self._store.descriptions([*said, *np.sort(sample).tolist()])
        verdicts = np.array([said.get(photo, 0) for photo in described], np.int8)
        if not (verdicts > 0).any():
            raise SightwordsError("Teaching needs at least one indexed photo that shows the concept.")
        if (verdicts > 0).all():
            raise SightwordsError("Teaching needs a photo that is not an example, to compare them with.")
        marks = {
            row: examples.regions[photo] for row, photo in enumerate(described) if photo in examples.regions
        }
        concept, odds = teach(self._store.codebook, name, [*described.values()], verdicts, marks)
        return concept, np.array([*described])[verdicts == 0], odds[verdicts == 0]

    def _estimate(self, sampled: Array, odds: Array, unjudged: Array) -> Array:
        """Log-odds by photo id from the vector index alone, by a ridge regression on the sample's."""
        if len(sampled) in (0, np.count_nonzero(unjudged)):
            return np.full(len(unjudged), -np.inf, np.float32)
        vectors = self._visual.vector_index().vectors(sampled)
        mean = vectors.mean(axis=0)
        centred = vectors - mean
        weights = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(len(mean)), centred.T @ odds)
        cosines = self._visual.vector_index().similarities(unit_rows(weights), unjudged)
        estimate: Array = cosines * np.linalg.norm(weights) + (odds.mean() - mean @ weights)
        return estimate


def _examples(verdicts: Mapping[int, Verdict]) -> LessonExamples:
    return LessonExamples(
        tuple(sorted(photo for photo, verdict in verdicts.items() if verdict.confirmed)),
        tuple(sorted(photo for photo, verdict in verdicts.items() if not verdict.confirmed)),
        {photo: verdict.regions for photo, verdict in verdicts.items() if verdict.regions},
    )
