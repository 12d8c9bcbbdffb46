"""Tags without labels: the fifteen concepts on MSRC, and where the shown tags come from.

Each collection is indexed afresh with the whole concept list. MSRC's labels only mark the results.
"""

import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.metrics import average_precision
from annotate.tables import read_table
from benchmarks.support import FIFTEEN, arguments, average_precision_of_hits, print_table
from indexer.library import Library
from indexer.records import MAX_LIMIT

PARTS = ("train", "validation", "test")
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
SOURCES = ("region", "annotator", "text")


def hits(library: Library, query: str, paths: list[str]) -> Array:
    """The places in `paths` of the hits that are among them, best first."""
    places = {path: place for place, path in enumerate(paths)}
    found = (hit.photo.path for hit in library.search(query, limit=MAX_LIMIT).hits)
    return np.array([places[path] for path in found if path in places], int)


def concept_rows(library: Library, labels: dict[str, set[str]]) -> Array:
    """For each concept: AP of the embedding alone and of search, then precision and recall as shown."""
    paths = list(labels)
    photos = [library.photos.find(path) for path in paths]
    embeddings = library.visual.vector_index().vectors(photo.id for photo in photos)
    rows = []
    for concept in FIFTEEN:
        truth = np.array([concept in labels[path] for path in paths])
        alone = embeddings @ library.meaning.embed([f"a photo of a {concept}"])[0]
        shown = hits(library, f"tag:{concept}", paths)
        right = truth[shown].sum()
        searched = average_precision_of_hits(truth[hits(library, concept, paths)], truth.sum())
        rows.append(
            [average_precision(truth, alone), searched, right / max(len(shown), 1), right / truth.sum()]
        )
    return np.array(rows, float)


def band_rows(library: Library, labels: dict[str, set[str]]) -> list[list[object]]:
    """How often the tags and hints of each band of scores agree with the labels."""
    judged = []
    for path, truth in labels.items():
        photo = library.photos.find(path)
        judged += [(tag.score, tag.name in truth) for tag in photo.tags + photo.hints if tag.name in FIFTEEN]
    scores, right = np.array(judged).T
    bands = {f"{low} to {high}": (scores >= low) & (scores < high) for low, high in pairwise(BANDS)}
    return [[name, int(band.sum()), scores[band].mean(), right[band].mean()] for name, band in bands.items()]


def source_row(name: str, library: Library) -> list[object]:
    photos = library.photos.many(library.photos.ids())
    counts = Counter(tag.source for photo in photos for tag in photo.tags if tag.source in SOURCES)
    hints, total = sum(len(photo.hints) for photo in photos), counts.total()
    shares = [counts[source] / total for source in SOURCES]
    return [name, len(photos), total / len(photos), hints / len(photos), *shares]


def main() -> None:
    data = arguments(__doc__).parse_args().data.resolve()
    labels = {
        part: {
            str(data / "msrc" / part / row["path"]): set(row["tags"].split(";"))
            for row in read_table(data / "msrc" / part / "tags.csv", ["path", "tags"])
        }
        for part in PARTS
    }
    collections = {
        "msrc": [data / "msrc" / part / "images" for part in PARTS],
        "flickr": [data / "flickr" / "images"],
        "assorted": [data / "assorted"],
    }
    sources = []
    with tempfile.TemporaryDirectory() as home:
        for name, folders in collections.items():
            library = Library(Path(home) / name)
            library.index(folders)
            sources.append(source_row(name, library))
            if name == "msrc":
                everything = labels["train"] | labels["validation"] | labels["test"]
                print_table(["score", "tags", "mean score", "right"], band_rows(library, everything))
                rows = concept_rows(library, everything)
                print_table(
                    ["concept", "AP, embedding alone", "AP, search", "precision shown", "recall shown"],
                    [
                        *([concept, *row] for concept, row in zip(FIFTEEN, rows, strict=True)),
                        ["**mean, all photos**", *rows.mean(axis=0)],
                        ["mean, test part", *concept_rows(library, labels["test"]).mean(axis=0)],
                    ],
                )
            library.close()
    print_table(["collection", "photos", "shown a photo", "hints a photo", *SOURCES], sources)


if __name__ == "__main__":
    main()
