"""What understanding plain words costs: recall of captions, and time in a large library.

--work holds the libraries of benchmarks.finding and benchmarks.search_speed, or they are made there.
"""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from annotate.tables import read_table
from benchmarks import labelled
from benchmarks.finding import FOLDERS
from benchmarks.support import arguments, print_table
from benchmarks.synthetic import grown_library, made_up_metadata, real_library
from indexer.library import Library
from indexer.records import IndexOptions
from indexer.search.query import parse
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.question import Question, understand

TABLES = Path(__file__).parents[1] / "tests" / "indexer" / "search"
SIZE = 100_000
TOWNS = (
    "Beach", "Street", "Snow", "Orange", "Bath", "Reading", "Nice", "Split", "Sunset", "Mobile", "Buffalo",
    "Rugby", "Downtown", "Old Town", "Long Beach", "White", "Surf", "Ball", "Field", "Turkey", "China",
)  # fmt: skip
"""Places whose names are in many a caption."""


def question_of(library: Library, text: str) -> Question:
    return understand(text, Lexicon(library.keywords.current(), library.concept_list), date.today())


def add_metadata(library: Library) -> None:
    """It has nothing to do with the pictures, so a caption that is misread loses its photo."""
    with library.catalog.write():
        for number, photo_id in enumerate(library.photos.ids()):
            metadata = made_up_metadata(number, number)
            if number % 10 == 0:
                metadata = replace(metadata, town=TOWNS[number // 10 % len(TOWNS)])
            for file in library.files.of(photo_id):
                library.files.link(file.location, photo_id, file.stamp, metadata)


def caption_row(library: Library, captions: labelled.Labelled) -> list[object]:
    """Only a caption whose tree changes can fare otherwise, so only those are searched, both ways."""

    def is_first(query: str, column: int) -> bool:
        own = str(captions.paths[captions.truth[:, column].argmax()])
        return [hit.photo.path for hit in library.search(query, limit=1, guesses=True).hits] == [own]

    read = {column: question_of(library, text) for column, text in enumerate(captions.phrases)}
    changed = [column for column, each in read.items() if each.tree != parse(captions.phrases[column])]
    before = sum(is_first(f'words:"{captions.phrases[column]}"', column) for column in changed)
    after = sum(is_first(captions.phrases[column], column) for column in changed)
    filtered = sum(bool(each.understood) for each in read.values())
    return [len(read), len(changed), filtered, before, after, (after - before) / len(read)]


def report_captions(data: Path, work: Path) -> None:
    rows = []
    for collection in ("everyday", "flickr"):
        with closing(Library(work / collection)) as library:
            if not library.count():
                library.index([data / FOLDERS[collection]], IndexOptions(text="none"))
        with tempfile.TemporaryDirectory() as home:
            copy = shutil.copytree(work / collection, Path(home, "library"))
            with closing(Library(copy)) as library:
                captions = labelled.captions(data, collection)
                rows.append([collection, *caption_row(library, captions)])
                add_metadata(library)
                rows.append([f"{collection}, with metadata", *caption_row(library, captions)])
    header = ["captions", "changed", "with a filter", "first before", "first after", "change in recall at 1"]
    print_table(["library", *header], rows)


def processor_ms(call: Callable[..., object], *given: object) -> float:
    start = time.thread_time()
    call(*given)
    return 1000 * (time.thread_time() - start)


def report_speed(data: Path, work: Path) -> None:
    questions = [
        row["question"] for path in sorted(TABLES.glob("*.csv")) for row in read_table(path, ["question"])
    ]
    captions = labelled.captions(data, "everyday").phrases[:300]
    with closing(Library(grown_library(real_library(data, work), SIZE, with_files=False))) as library:
        library.searcher.warm_up()
        rows = []
        for name, texts in (("questions", questions), ("captions", captions)):
            for turn in ("first asked", "asked again"):
                times = [processor_ms(question_of, library, text) for text in texts]
                rows.append([f"{name}, {turn}", len(times), *np.percentile(times, [50, 95, 100])])
    print_table([f"ms at {SIZE:,} photos", "queries", "median", "95th percentile", "most"], rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", choices=("captions", "speed"))
    options = parser.parse_args()
    for name, report in (("captions", report_captions), ("speed", report_speed)):
        if options.only in (None, name):
            report(options.data.resolve(), options.work)


if __name__ == "__main__":
    main()
