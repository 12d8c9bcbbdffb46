"""Finding what is in photos: things, pairs, boxes, captions and languages, all through `Library.search`.

Each collection is indexed with default settings and no labels. The weights were fitted on every second
photo, so the figures for the other photos stand beside those for all.

MSRC's shown tags are those that `tag:` finds, so a duck counts as a bird. Many of its chairs are benches, and
its background is often unlabelled. The lists in things/ are model-labelled, from ImageNet's classes and a
look at the photos of the present things, so an absent thing may yet be in some photo's background.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.metrics import average_precision
from annotate.regions.maps import box_overlap
from annotate.tag import Box
from benchmarks import labelled
from benchmarks.labelled import Labelled
from benchmarks.support import arguments, average_precision_of_hits, print_table
from indexer.library import Library
from indexer.records import MAX_LIMIT, IndexOptions
from indexer.results import Hit

FOLDERS = {
    "everyday": "everyday/images",
    "flickr": "flickr/images",
    "assorted": "assorted",
    "msrc": "msrc/*/images",
}
FIRST = 5
LEAST_OVERLAP = 0.3
BANDS = (0.05, 0.2, 0.4, 0.6, 0.8, 1.001)
SOURCES = ("region", "annotator", "text")
UNSEEN_WORDS = ("favorites", "guardian", "vacation2", "invoice number", "unsorted", "legacy")


@dataclass(frozen=True, eq=False)
class Ranking:
    rows: Array
    """Places in the collection's paths, best first: the hits, then the guesses."""
    found: Sequence[Hit]

    @property
    def is_hit(self) -> Array:
        return np.array([not hit.guess for hit in self.found], bool)


def rankings(
    library: Library, asked: Labelled, limit: int = MAX_LIMIT, prefix: str = ""
) -> Iterator[Ranking]:
    places = {str(path): place for place, path in enumerate(asked.paths)}
    for phrase in asked.phrases:
        hits = library.search(prefix.format(phrase) or phrase, limit=limit, guesses=True).hits
        found = [hit for hit in hits if hit.photo.path in places]
        yield Ranking(np.array([places[hit.photo.path] for hit in found], int), found)


def cosines(library: Library, asked: Labelled) -> Array:
    """(phrases, photos), of the whole photos' embeddings."""
    embeddings = library.visual.vector_index().vectors(library.photos.find(path).id for path in asked.paths)
    return library.meaning.embed(asked.phrases) @ embeddings.T


def measures(ranked: Sequence[Ranking], truth: Array) -> list[object]:
    """Means over the phrases: AP with guesses and without; precision, recall and F1; and the phrases lost."""
    rows = []
    for each, column in zip(ranked, truth.T, strict=True):
        judged, wanted = column[each.rows] != 0, int((column > 0).sum())
        right, is_hit = column[each.rows][judged] > 0, each.is_hit[judged]
        found, hits = right[is_hit].sum(), is_hit.sum()
        if wanted:
            precisions = (average_precision_of_hits(marks, wanted) for marks in (right, right[is_hit]))
            rows.append(
                [*precisions, found / hits if hits else np.nan, found / wanted, 2 * found / (hits + wanted)]
            )
    table = np.array(rows)
    return [len(table), *np.nanmean(table, axis=0), int((table[:, 3] < 0.1).sum())]


def report_measures(title: str, ranked: Sequence[Ranking], asked: Labelled) -> None:
    print_table(
        [
            title,
            "queries",
            "mean AP",
            "mean AP, hits only",
            "precision",
            "recall",
            "F1",
            "under a tenth found",
        ],
        [
            ["all photos", *measures(ranked, asked.truth)],
            ["held out", *measures(ranked, asked.truth * asked.held_out[:, None])],
        ],
    )


def report_things(library: Library, data: Path) -> None:
    things, boxes = labelled.everyday(data).common, labelled.everyday_boxes(data)
    ranked = list(rankings(library, things))
    report_measures("things", ranked, things)
    by_model = zip(cosines(library, things), things.truth.T, strict=True)
    alone = [average_precision(truth[truth != 0] > 0, each[truth != 0]) for each, truth in by_model]
    print_table(["things", "mean AP"], [["the model alone", np.mean(alone)]])
    scores, shown, overlaps, is_shown = [], [], [], []
    for each, name, column in zip(ranked, things.phrases, things.truth.T, strict=True):
        for hit, row in zip(each.found, each.rows, strict=True):
            if column[row] and things.held_out[row]:
                scores.append(hit.score)
                shown.append(column[row] > 0)
            if column[row] > 0 and not hit.guess:
                instances = boxes[things.paths[row], name]
                overlaps.append([_overlap(hit.box, instances), _overlap(hit.box, [_around(instances)])])
                is_shown.append(hit.why.startswith("tagged"))
    bands = {
        f"{low} to {high:.1f}": (np.array(scores) >= low) & (np.array(scores) < high)
        for low, high in pairwise(BANDS)
    }
    print_table(
        ["score, held out", "photos", "mean score", "right"],
        [
            [name, band.sum(), np.mean(scores, where=band), np.mean(shown, where=band)]
            for name, band in bands.items()
        ],
    )
    good, everything = np.array(overlaps) >= LEAST_OVERLAP, np.ones(len(overlaps), bool)
    print_table(
        [f"box overlaps, IoU {LEAST_OVERLAP}", "boxes", "one instance", "one instance, or the box round all"],
        [
            [name, rows.sum(), good[rows, 0].mean(), good[rows].any(axis=1).mean()]
            for name, rows in (("right tags", np.array(is_shown)), ("right hits", everything))
        ],
    )


def _overlap(box: Box | None, instances: Sequence[Box]) -> float:
    return max(box_overlap(box, each) for each in instances) if box else 0


def _around(boxes: Sequence[Box]) -> Box:
    left, top = (min(each[axis] for each in boxes) for axis in (0, 1))
    right, bottom = (max(each[axis] + each[axis + 2] for each in boxes) for axis in (0, 1))
    return left, top, right - left, bottom - top


def report_pairs(library: Library, data: Path) -> None:
    pairs = labelled.pairs(labelled.everyday(data).common)
    occurring = pairs.common
    report_measures("pairs that occur", list(rankings(library, occurring)), occurring)
    never = pairs.of_phrases((pairs.truth < 0).all(axis=0)).phrases[::4]
    empty = np.mean([not library.search(each, limit=0).total for each in never])
    print_table(["pairs that never occur", "no hit"], [[len(never), empty]])
    totals = [library.search(word, limit=0).total for word in UNSEEN_WORDS]
    print_table(["word", *UNSEEN_WORDS], [["hits", *totals]])


def caption_row(library: Library, asked: Labelled, count: int) -> list[object]:
    """Recall among the first `count`: of the model alone, of search, held out, and of the hits alone."""
    own = asked.truth.argmax(axis=0)
    by_model = np.argsort(-cosines(library, asked), axis=1)[:, :count]
    ranked = list(zip(rankings(library, asked, count), own, strict=True))
    found = np.array([row in each.rows for each, row in ranked])
    as_hit = np.mean([row in each.rows[each.is_hit] for each, row in ranked])
    alone = (by_model == own[:, None]).any(axis=1)
    return [len(own), alone.mean(), found.mean(), found[asked.held_out[own]].mean(), as_hit]


def report_captions(collection: str) -> Callable[[Library, Path], None]:
    def report(library: Library, data: Path) -> None:
        print_table(
            ["recall at 1", "captions", "the model alone", "search", "held out", "hits only"],
            [[collection, *caption_row(library, labelled.captions(data, collection), 1)]],
        )

    return report


def report_languages(library: Library, data: Path) -> None:
    print_table(
        [f"recall at {FIRST}", "captions", "the model alone", "search", "held out", "hits only"],
        (
            [language, *caption_row(library, labelled.captions(data, "flickr", language), FIRST)]
            for language in labelled.CAPTION_LANGUAGES
        ),
    )


def report_kinds(library: Library, data: Path) -> None:
    kinds = labelled.kinds(data)
    report_measures("compounds, untaught", list(rankings(library, kinds)), kinds)


def report_lists(library: Library, data: Path) -> None:
    rows = []
    for name in ("development", "test"):
        things = labelled.assorted(data, name)
        answered, missed, present = [], [], (things.truth > 0).any(axis=0)
        for each, thing, column in zip(
            rankings(library, things, FIRST), things.phrases, things.truth.T, strict=True
        ):
            hits = column[each.rows[each.is_hit]]
            answered += [thing] if len(hits) and column.max() < 0 else []
            missed += [thing] if column.max() > 0 and not (hits > 0).any() else []
        shares = 1 - len(answered) / (~present).sum(), 1 - len(missed) / present.sum()
        rows.append([name, *shares, ", ".join(answered), ", ".join(missed)])
    print_table(
        ["list", "absent: no hit", f"present: in the first {FIRST} hits", "wrongly answered", "missed"], rows
    )


def report_msrc(library: Library, data: Path) -> None:
    msrc = labelled.msrc(data)
    # Two of its files are copies of others, and a hit has the path of one copy.
    msrc = msrc.of_photos(np.array([library.photos.find(path).path == str(path) for path in msrc.paths]))
    report_measures("MSRC, plain words", list(rankings(library, msrc)), msrc)
    report_measures("MSRC, shown tags", list(rankings(library, msrc, prefix="tag:{}")), msrc)


def report_sources(library: Library, data: Path) -> None:
    photos = library.photos.many(library.photos.ids(), hints=True)
    counts = Counter(tag.source for photo in photos for tag in photo.tags if tag.source in SOURCES)
    hints, total = sum(len(photo.hints) for photo in photos), counts.total()
    row = [len(photos), total / len(photos), hints / len(photos), *(counts[each] / total for each in SOURCES)]
    print_table(["photos", "shown a photo", "hints a photo", *SOURCES], [row])


REPORTS = {
    "things": ("everyday", report_things),
    "pairs": ("everyday", report_pairs),
    "everyday-captions": ("everyday", report_captions("everyday")),
    "flickr-captions": ("flickr", report_captions("flickr")),
    "languages": ("flickr", report_languages),
    "kinds": ("flickr", report_kinds),
    "lists": ("assorted", report_lists),
    "msrc": ("msrc", report_msrc),
    **{f"{collection}-sources": (collection, report_sources) for collection in FOLDERS},
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, help="keeps the libraries for the next run")
    parser.add_argument("--thorough", action="store_true", help="with the closer look")
    parser.add_argument("--only", nargs="+", choices=REPORTS, default=REPORTS)
    options = parser.parse_args()
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.only:
            collection, report = REPORTS[name]
            path = (options.work or Path(temporary)) / (collection + "-thorough" * options.thorough)
            with closing(Library(path)) as library:
                if not library.count():
                    settings = IndexOptions(text="none", thorough=options.thorough)
                    library.index(sorted(data.glob(FOLDERS[collection])), settings)
                print(f"{name}\n")
                report(library, data)


if __name__ == "__main__":
    main()
