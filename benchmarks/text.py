"""Finding photos by their text, through search, and what reading costs against RapidOCR as it comes.

One library holds `text` and `everyday`. Every second photo of each is held out: nothing was tuned on it.
"""

import re
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from annotate.tables import read_table
from annotate.wording import words
from benchmarks.labelled import everyday
from benchmarks.support import arguments, average_precision_of_hits, print_table, processor_seconds
from indexer.library import Library
from indexer.records import MAX_LIMIT, IndexOptions

SHORTEST = 4
SPELT_RIGHT = 0.6
"""Every hit that `text:` finds only as run together or misread scores less."""


def long_words(text):
    return {word for word in words(text) if len(word) >= SHORTEST and word.isalpha()}


def score_of(library, query, path, limit=MAX_LIMIT):
    hits = library.search(query, limit=limit).hits
    return next((hit.score for hit in hits if str(path) in hit.photo.paths), 0)


def shares(outcomes):
    """From (whether held out, whether found): the share found among the held out and among all."""
    held_out, found = np.array(outcomes, bool).T
    return float(found[held_out].mean()), float(found.mean()), len(found)


def labelled_rows(library, data):
    table = read_table(data / "text" / "text.csv", ["path", "text"], optional=("total",))
    for kind in ("signs", "receipts"):
        rows = [(n % 2, row) for n, row in enumerate(row for row in table if row["path"].startswith(kind))]
        asked = [
            (part, word, data / "text" / row["path"])
            for part, row in rows
            for word in long_words(row["text"])
        ]
        scores = [(part, score_of(library, f"text:{word}", path)) for part, word, path in asked]
        yield f"words on {kind} that `text:` finds", *shares(scores)
        yield "of which spelt right", *shares([(part, score >= SPELT_RIGHT) for part, score in scores])
        if kind == "signs":
            plainly = [(part, score_of(library, word, path, 10)) for part, word, path in asked]
            yield "as a plain word, the sign is in the first ten", *shares(plainly)
    totals = [
        (part, score_of(library, re.sub(r"[^\d.,]", "", row["total"]), data / "text" / row["path"], 10))
        for part, row in rows
        if row.get("total")
    ]
    yield "by its total, a receipt is in the first ten", *shares(totals)


def mean_average_precisions(library, things):
    """Of the hits alone, and with the guesses after them."""
    rows, precisions = {str(path): row for row, path in enumerate(things.paths)}, []
    for phrase, truth in zip(things.phrases, things.truth.T, strict=True):
        hits = library.search(phrase, limit=MAX_LIMIT, guesses=True).hits
        marks = np.array([(truth[rows[hit.photo.path]], hit.guess) for hit in hits if hit.photo.path in rows])
        right, guessed = marks[marks[:, 0] != 0].T > 0
        precisions.append(
            [average_precision_of_hits(each, (truth > 0).sum()) for each in (right[~guessed], right)]
        )
    return np.mean(precisions, axis=0).tolist()


def stock_seconds(paths):
    from annotate.siglip import runtime  # noqa: F401  (first, to keep the runtime from reporting home)

    # isort: split
    from rapidocr import RapidOCR

    stock = RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1})
    return processor_seconds(lambda: [stock(path) and None for path in paths]) / len(paths)


def measure(data, home, stock_every):
    collection = everyday(data)
    with closing(Library(home / "likely")) as library:
        library.index([data / "everyday" / "images"], IndexOptions(text="none"))
        without = mean_average_precisions(library, collection.common)
        seconds = processor_seconds(lambda: library.index(options=IndexOptions(text="likely", jobs=1)))
        with_text = mean_average_precisions(library, collection.common)
    with closing(Library(shutil.copytree(home / "likely", home / "all"))) as library:
        further = processor_seconds(lambda: library.index(options=IndexOptions(text="all", jobs=1)))
        texts = [library.photos.find(path).text for path in collection.paths]
    with closing(Library(home / "likely")) as library:
        kept = [
            (part, score_of(library, f"text:{word}", path))
            for part, path, text in zip(collection.held_out, collection.paths, texts, strict=True)
            for word in long_words(text)
        ]
        library.index([data / "text"])
        rows = [*labelled_rows(library, data), ("of the words that `all` finds in `everyday`", *shares(kept))]
    print_table(("", "held out", "all", "asked"), rows)
    print_table(("mean AP of things", "hits", "with guesses"), [("none", *without), ("likely", *with_text)])
    stock, count = stock_seconds(collection.paths[::stock_every]), len(collection.paths)
    costs = {"likely": seconds / count, "all": (seconds + further) / count, "stock RapidOCR": stock}
    print_table(
        ("processor time", "ms a photo", "share"),
        [(name, round(1000 * each), each / stock) for name, each in costs.items()],
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument(
        "--stock-every", type=int, default=1, metavar="N", help="time stock on every Nth photo"
    )
    parser.add_argument(
        "--library", type=Path, help="start from a copy of this library of `everyday`, unread"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.library:
            shutil.copytree(given.library, Path(scratch) / "likely")
        measure(given.data.resolve(), Path(scratch), given.stock_every)
