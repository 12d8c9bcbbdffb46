"""Teaching the library a tag from a few photos. The examples are corrections, and the result is a model."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from annotate.arrays import Array
from annotate.errors import NotFoundError, SightwordsError
from annotate.learning.taught_tag import TaughtTag
from annotate.svm.calibration import logistic
from annotate.teaching.lesson import teach
from annotate.teaching.sample import Sample
from annotate.wording import name_key
from indexer.catalog.corrections import Corrections, Verdict
from indexer.catalog.identities import Identities
from indexer.catalog.models import Models
from indexer.catalog.photos import Photos
from indexer.catalog.renaming import clean_name, refuse_hidden
from indexer.catalog.store import FeatureStore
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.learning import lesson_photos, lesson_videos
from indexer.learning.examples import LessonExamples
from indexer.records import Photo, Progress, no_progress
from indexer.results import Hit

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
    moments: Mapping[int, float]
    """For the videos among the unsure, the second that it is unsure of."""


class Names(Protocol):
    """What the library's image-text model makes of a name."""

    def vector(self, phrase: str) -> Array: ...

    def chances(self, phrase: str, visible: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class _Learned:
    tag: TaughtTag
    ids: Array
    """The unjudged photos that it learned from."""
    odds: Array
    counts: Array
    """How many unjudged photos each of them stands for."""
    direction: Array
    """By which each video's frame was chosen."""


class Teacher:
    """Names are those that people see."""

    def __init__(
        self,
        store: FeatureStore,
        photos: Photos,
        corrections: Corrections,
        models: Models,
        identities: Identities,
        visual: VisualIndexes,
        names: Names,
        visible: Callable[[], Array],
        retag: Callable[[Progress], None],
    ) -> None:
        """`visible` gives a fresh mask by photo id, and `retag` applies the stored models."""
        self._store, self._photos, self._corrections, self._models = store, photos, corrections, models
        self._identities, self._visual, self._names = identities, visual, names
        self._visible, self._retag = visible, retag

    def preview(self, name: str, examples: LessonExamples, limit: int = 50) -> Lesson:
        """What saving these examples would find. Nothing is stored. The name may be empty."""
        name, examples = name and clean_name(name), self._checked(examples)
        unjudged = self._unjudged(examples)
        learned = self._learn(name, examples, unjudged)
        odds, total = self._survey(learned, unjudged)
        videos = self._visual.vector_index().moments(learned.direction, list(odds))
        moments: dict[int, tuple[float, ...]] = {video: (at,) for video, at in videos.items()}
        likeliest = sorted(videos, key=lambda video: -odds[video])
        for video, (whole, seconds) in lesson_videos.as_wholes(self._store, learned.tag, likeliest).items():
            total += (whole >= 0) - (odds[video] >= 0)
            odds[video], moments[video] = whole, seconds
        ranked = sorted(odds, key=lambda photo: -odds[photo])
        found = self._photos.many([photo for photo in ranked[:limit] if odds[photo] >= 0])
        doubtful = sorted(odds, key=lambda photo: abs(odds[photo]))
        unsure = lesson_photos.questions(self._identities, doubtful, [*examples.yes, *examples.no])
        scores = logistic(np.array([odds[photo.id] for photo in found])).round(4).tolist()
        return Lesson(
            tuple(
                Hit(photo, score, "like your examples", moments=moments.get(photo.id, ()))
                for photo, score in zip(found, scores, strict=True)
            ),
            tuple(self._photos.many(unsure)),
            total,
            {video: moments[video][0] for video in unsure if video in moments},
        )

    def save(self, name: str, examples: LessonExamples, progress: Progress = no_progress) -> int:
        """Learn the tag from exactly these examples, and apply it.

        Returns the token that undoes the verdicts.
        """
        name, examples = clean_name(name), self._checked(examples)
        refuse_hidden(self._corrections.edits(), name)
        taught = self._learn(name, examples, self._unjudged(examples)).tag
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
        names = [model.name for model in self._models.list() if model.origin == "taught"]
        return tuple({name_key(name): name for name in names}.values())

    def delete(self, name: str) -> None:
        """Remove the model and its tags. The examples keep the tag, since a person gave it to them."""
        if not (models := self._models.taught_as(clean_name(name))):
            raise NotFoundError(f'No concept named "{name}" has been taught.')
        for model in models:
            self._models.discard(model.id)

    def relearn(self, name: str) -> None:
        """Learn from the stored verdicts and store the model, for the running job or the next to tag with."""
        examples = _examples(self._corrections.about(name, absent_too=True))
        self._store_model(name, self._learn(name, examples, self._unjudged(examples)).tag)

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

    def _learn(self, name: str, examples: LessonExamples, unjudged: Array) -> _Learned:
        is_read = bool(name) and self._store.has_text_model
        said = dict.fromkeys(sorted(examples.yes), 1) | dict.fromkeys(sorted(examples.no), -1)
        if not (yes := list(self._store.descriptions(sorted(examples.yes)))):
            raise SightwordsError("Teaching needs at least one indexed photo that shows the concept.")
        index, name_vector = self._visual.vector_index(), self._names.vector(name) if is_read else None
        direction = lesson_videos.sought_direction(index, self._store, examples, name_vector)
        chosen = np.flatnonzero(unjudged)
        if len(chosen) > lesson_photos.SAMPLE + 2 * lesson_photos.LIKELIEST:
            chances = self._names.chances(name, unjudged) if is_read else None
            chosen = lesson_photos.likeliest(index, yes, chances, unjudged)
        stands_for = lesson_photos.with_lot(chosen, unjudged)
        moments = lesson_videos.shown_moments(index, direction, [*said, *stands_for], examples)
        described = self._store.descriptions([*said, *stands_for], moments)
        if len(yes) == len(described):
            raise SightwordsError("Teaching needs a photo that is not an example, to compare them with.")
        verdicts = np.array([said.get(photo, 0) for photo in described], np.int8)
        counts = np.array([stands_for.get(photo, 1.0) for photo in described])
        marks = {
            row: examples.regions[photo] for row, photo in enumerate(described) if photo in examples.regions
        }
        sample = Sample(self._store.codebook, [*described.values()], counts)
        tag, odds = teach(sample, name, name_vector, verdicts, marks)
        return _Learned(tag, np.array([*described])[verdicts == 0], odds, counts[verdicts == 0], direction)

    def _survey(self, learned: _Learned, unjudged: Array) -> tuple[dict[int, float], int]:
        """The log-odds of the sample and of the most promising other photos, and how many get the tag."""
        odds = dict(zip(learned.ids.tolist(), learned.odds.tolist(), strict=True))
        if not (by_lot := learned.counts > 1).any():
            return odds, int(np.count_nonzero(learned.odds >= 0))
        others = unjudged.copy()
        others[learned.ids[~by_lot]] = False
        promising = lesson_photos.promising(self._visual.vector_index(), learned.ids, learned.odds, others)
        moments = self._visual.vector_index().moments(learned.direction, promising.tolist())
        described = self._store.descriptions(promising.tolist(), moments)
        odds |= zip(described, learned.tag.odds([*described.values()]).tolist(), strict=True)
        # The photos drawn by lot speak for those that were not promising. Every other one speaks for itself.
        speakers = by_lot & ~np.isin(learned.ids, promising)
        each = (np.count_nonzero(others) - len(promising)) / max(int(speakers.sum()), 1)
        unseen = (each - 1) * np.count_nonzero(learned.odds[speakers] >= 0)
        return odds, sum(value >= 0 for value in odds.values()) + round(unseen)


def _examples(verdicts: Mapping[int, Verdict]) -> LessonExamples:
    return LessonExamples(
        tuple(sorted(photo for photo, verdict in verdicts.items() if verdict.confirmed)),
        tuple(sorted(photo for photo, verdict in verdicts.items() if not verdict.confirmed)),
        {photo: verdict.regions for photo, verdict in verdicts.items() if verdict.regions},
    )
