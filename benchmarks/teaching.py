"""Teaches each Imagenette class under a meaningless name, in a library of imagenette/test and assorted.

python -m benchmarks.teaching --data DIR [--features sift] [--large LIBRARY]
"""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.features.kinds import DEFAULT_FEATURES, FEATURE_SETS
from annotate.learning.model_file import read_model
from annotate.metrics import average_precision
from benchmarks.support import arguments, average_precision_of_hits, median_seconds, print_table
from indexer.learning.examples import LessonExamples
from indexer.library import Library
from indexer.records import IndexOptions

NAME = "zorblat"
EXAMPLES = 5
ROUNDS = 2


def saved_scores(
    library: Library, ids: Array, truth: Array, yes: Sequence[int], no: Sequence[int]
) -> list[float]:
    """Over the unjudged photos: AP of the model, AP of a search for the name, and F1 of the shown tag."""
    library.teaching.save(NAME, LessonExamples().joined_by(yes, no))
    others = ~np.isin(ids, [*yes, *no])
    ids, truth = ids[others], truth[others]
    odds = read_model(library.models.export(NAME)).odds([*library.store.descriptions(ids.tolist()).values()])
    listed = library.searcher.ranked_ids(NAME)
    right = np.isin(listed[np.isin(listed, ids)], ids[truth])
    searched = average_precision_of_hits(right, truth.sum())
    shown = library.searcher.matching(f"tag:{NAME}")[ids]
    return [average_precision(truth, odds), searched, 2 * (shown & truth).sum() / (shown.sum() + truth.sum())]


def lesson(library: Library, ids: Array, truth: Array, seed: int) -> list[float]:
    yes, no = np.random.default_rng(seed).choice(ids[truth], EXAMPLES, replace=False).tolist(), []
    unaided = saved_scores(library, ids, truth, yes, no)
    for _ in range(ROUNDS):
        for photo in library.teaching.preview(yes, no).unsure:
            (yes if photo.id in ids[truth] else no).append(photo.id)
    return unaided + saved_scores(library, ids, truth, yes, no)


def quality(library: Library, data: Path, features: str, seeds: int) -> None:
    classes = data.resolve() / "imagenette" / "test"
    library.index([classes, data / "assorted"], IndexOptions(features=features, text="none"))
    photos = sorted(
        library.photos.many(library.searcher.ranked_ids("").tolist()), key=lambda photo: photo.path
    )
    ids = np.array([photo.id for photo in photos])
    rows = {}
    for folder in sorted(classes.iterdir()):
        truth = np.array([Path(photo.path).parent == folder for photo in photos])
        rows[folder.name] = np.mean([lesson(library, ids, truth, seed) for seed in range(seeds)], axis=0)
    rows["mean"] = np.mean([*rows.values()], axis=0)
    measures = [
        f"{measure}, {when}"
        for when in ("no answers", "20 answers")
        for measure in ("AP", "AP of search", "F1")
    ]
    print_table(["class", *measures], ([name, *row] for name, row in rows.items()))


def speed(library: Library) -> None:
    """Rounds whose examples are a photo's nearest neighbours."""
    visible = library.searcher.matching("")
    starts = np.random.default_rng(0).choice(np.flatnonzero(visible), 5)
    lessons = [
        np.argsort(-library.visual.vector_index().similarities(vector, visible))[:EXAMPLES].tolist()
        for vector in library.visual.vector_index().vectors(starts)
    ]
    preview = library.teaching.preview
    plain = median_seconds(partial(preview, yes) for yes in lessons)
    marked = median_seconds(partial(preview, yes, (), {photo: [0] for photo in yes}) for yes in lessons)
    print_table(["photos", "a round, s", "with marked regions, s"], [[int(visible.sum()), plain, marked]])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--features", choices=FEATURE_SETS, default=DEFAULT_FEATURES)
    parser.add_argument("--seeds", type=int, default=3, help="lessons for each class")
    parser.add_argument("--large", type=Path, help="only time rounds, on this existing library")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        library = Library(options.large or folder)
        if not options.large:
            quality(library, options.data, options.features, options.seeds)
        speed(library)
        library.close()


if __name__ == "__main__":
    main()
