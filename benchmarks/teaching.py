"""Teaches kinds, small things, people and classes, and scores what `tag:` and a plain search then find.

Only photos that a lesson did not judge are scored. "Before" is a plain search for the name, untaught.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from annotate.arrays import Array, highest
from annotate.features.kinds import DEFAULT_FEATURES, FEATURE_SETS
from benchmarks import lessons
from benchmarks.lessons import Subject
from benchmarks.support import arguments, average_precision_of_hits, print_table, processor_seconds
from indexer.learning.examples import LessonExamples
from indexer.library import Library
from indexer.records import MAX_LIMIT, IndexOptions

MEANINGLESS = "zorblat"
EXAMPLES = 5
NEAR_MISSES = 20
"""Rejections are drawn from this many wrong photos: those that the name, or else the examples, fit best."""
MARKED = 3
SURE = 0.95


@dataclass(frozen=True)
class Lesson:
    named: bool
    rejections: int = 0
    rounds: int = 0
    marked: bool = False

    def __str__(self) -> str:
        parts = ["own name" if self.named else "meaningless name", f"{EXAMPLES} yes"]
        parts += [f"{self.rejections} no"] * bool(self.rejections) + [f"{MARKED} marked"] * self.marked
        return ", ".join(parts + [f"{10 * self.rounds} answers"] * bool(self.rounds))


@dataclass(frozen=True)
class Course:
    folders: Sequence[str]
    subjects: Callable[[Path], Iterable[Subject]]
    lessons: Sequence[Lesson]
    seeds: int


NAMED = Lesson(True, rejections=5), Lesson(True), Lesson(True, rounds=1)
COURSES = {
    "kinds": Course(["flickr/images"], lessons.kinds, [*NAMED, Lesson(False, rejections=5)], 6),
    "things": Course(
        ["everyday/images"], lessons.things, [*NAMED, Lesson(False), Lesson(False, marked=True)], 1
    ),
    "people": Course(["faces/images"], lessons.people, [Lesson(False), Lesson(False, rejections=5)], 1),
    "scenes": Course(["msrc/*/images"], lessons.scenes, [Lesson(False), Lesson(False, rejections=5)], 3),
    "imagenette": Course(
        ["imagenette/test", "assorted"], lessons.imagenette, [Lesson(False), Lesson(False, rounds=2)], 3
    ),
}
MEASURES = ("precision", "F1", f"right at {SURE}", "search AP", "search F1", "AP before", "F1 before")


class Pupil:
    """A library that is taught one subject, and forgets each lesson afterwards."""

    def __init__(self, library: Library, subject: Subject, ids: Array) -> None:
        """`ids` are those of the subject's paths."""
        self._library, self._subject = library, subject
        self._paths = dict(zip(ids.tolist(), subject.paths, strict=True))
        self._truth = np.zeros(ids.max() + 1, np.int8)
        self._truth[ids] = subject.truth

    def take(self, lesson: Lesson, seed: int) -> list[float]:
        """The `MEASURES`, over the photos that the lesson did not judge."""
        library, name = self._library, self._subject.name if lesson.named else MEANINGLESS
        examples = self._examples(lesson, name, np.random.default_rng(seed))
        truth = self._truth.copy()
        truth[[*examples.yes, *examples.no]] = 0
        before = self._searched(name, truth) if lesson.named else [np.nan, np.nan]
        token = library.teaching.save(name, examples)
        tagged = library.search(f'tag:"{name}"', limit=MAX_LIMIT).hits
        labels = np.array([truth[hit.photo.id] for hit in tagged])
        scores = np.array([max(tag.score * (tag.name == name) for tag in hit.photo.tags) for hit in tagged])
        right, sure = labels[labels != 0] > 0, labels[(labels != 0) & (scores >= SURE)] > 0
        after = self._searched(name, truth)
        library.teaching.delete(name)
        library.corrections.undo(token)
        precision = right.mean() if len(right) else 0.0
        return [precision, _f1(right, truth), sure.mean() if len(sure) else np.nan, *after, *before]

    def _examples(self, lesson: Lesson, name: str, random: np.random.Generator) -> LessonExamples:
        library, truth = self._library, self._truth
        yes = random.choice(np.flatnonzero(truth > 0), EXAMPLES, replace=False).tolist()
        no = (
            random.permutation(self._near_misses(yes))[: lesson.rejections].tolist()
            if lesson.rejections
            else []
        )
        marks = {
            photo: lessons.regions_in(
                library.photos.region_map(photo), self._subject.boxes[self._paths[photo]]
            )
            for photo in yes[: MARKED * lesson.marked]
        }
        examples = LessonExamples().joined_by(yes, no, marks)
        for _ in range(lesson.rounds):
            asked = np.array([photo.id for photo in library.teaching.preview(name, examples).unsure])
            examples = examples.joined_by(*(asked[truth[asked] == side].tolist() for side in (1, -1)))
        return examples

    def _near_misses(self, yes: Sequence[int]) -> Array:
        wrong = self._truth < 0
        if self._library.store.has_text_model and not self._subject.name.isdigit():
            found = self._library.search(self._subject.name, limit=10 * NEAR_MISSES, guesses=True).hits
            ranked = np.array([hit.photo.id for hit in found])
            return ranked.compress(wrong[ranked])[:NEAR_MISSES]
        index = self._library.visual.vector_index()
        return highest(index.similarities(index.vectors(yes).mean(axis=0), wrong), NEAR_MISSES)

    def _searched(self, words: str, truth: Array) -> list[float]:
        """AP and F1 of a plain search's hits."""
        labels = truth[self._library.searcher.ranked_ids(words)]
        right = labels[labels != 0] > 0
        return [average_precision_of_hits(right, (truth > 0).sum()), _f1(right, truth)]


def _f1(right: Array, truth: Array) -> float:
    return float(2 * right.sum() / (len(right) + (truth > 0).sum()))


def quality(library: Library, data: Path, course: Course, test_only: bool) -> None:
    subjects = [subject for subject in course.subjects(data) if subject.is_test or not test_only]
    ids = np.array([library.photos.find(path).id for path in subjects[0].paths])
    results: defaultdict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for subject in subjects:
        pupil = Pupil(library, subject, ids)
        for lesson in course.lessons:
            taken = [pupil.take(lesson, seed) for seed in range(course.seeds)]
            results["test" if subject.is_test else "development", str(lesson)] += taken
            if len(subjects) <= 5:
                results[subject.name, str(lesson)] += taken
    means = ([*key, *map(_mean, zip(*rows, strict=True))] for key, rows in sorted(results.items()))
    print_table(["subjects", "lesson", *MEASURES], means)


def _mean(values: Sequence[float]) -> float | str:
    measured = [value for value in values if not np.isnan(value)]
    return float(np.mean(measured)) if measured else ""


def speed(library: Library) -> None:
    """Rounds whose examples are a photo's nearest neighbours, in processor time."""
    visible, index = library.searcher.matching(""), library.visual.vector_index()
    starts = index.vectors(np.random.default_rng(0).choice(np.flatnonzero(visible), 5))
    yeses = [highest(index.similarities(vector, visible), EXAMPLES).tolist() for vector in starts]
    preview, examples = partial(library.teaching.preview, "black dog"), LessonExamples().joined_by
    plain, marked = (
        np.median([processor_seconds(partial(preview, each)) for each in rounds])
        for rounds in (
            map(examples, yeses),
            [examples(yes, (), {each: [0] for each in yes}) for yes in yeses],
        )
    )
    print_table(["photos", "a round, s", "with marked regions, s"], [[int(visible.sum()), plain, marked]])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=COURSES, default=COURSES)
    parser.add_argument("--test-only", action="store_true", help="leave out the development subjects")
    parser.add_argument("--seeds", type=int, help="lessons of each sort for each subject")
    parser.add_argument("--features", choices=FEATURE_SETS, default=DEFAULT_FEATURES)
    parser.add_argument("--work", type=Path, help="keeps the libraries for the next run")
    parser.add_argument("--large", type=Path, help="only time rounds, on this existing library")
    options = parser.parse_args()
    if options.large:
        with closing(Library(options.large)) as library:
            speed(library)
        return
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.only:
            course, path = COURSES[name], (options.work or Path(temporary)) / f"{name}-{options.features}"
            with closing(Library(path)) as library:
                if not library.count():
                    folders = [folder for pattern in course.folders for folder in sorted(data.glob(pattern))]
                    library.index(folders, IndexOptions(features=options.features, text="none"))
                print(f"{name}\n")
                quality(
                    library, data, replace(course, seeds=options.seeds or course.seeds), options.test_only
                )


if __name__ == "__main__":
    main()
