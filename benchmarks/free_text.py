"""Free text: Flickr's captions as queries, and things that `assorted` has once or not at all.

The lists in things/ are model-labelled: a thing, and the photo that shows it if there is one. Cut-offs are
tuned on development.csv and never on test.csv. Only hits count, not the photos offered as nearest.
"""

import tempfile
from pathlib import Path

import numpy as np

from annotate.tables import read_table
from benchmarks.support import arguments, print_table
from indexer.library import Library

THINGS = Path(__file__).with_name("things")
FIRST = 5


def first_hits(library: Library, query: str) -> list[str]:
    return [hit.photo.path for hit in library.search(query, limit=FIRST).hits]


def report_captions(library: Library, folder: Path) -> None:
    rows = read_table(folder / "captions.csv", ["path", "caption"])
    paths = [str(folder / row["path"]) for row in rows]
    # Quotation marks, brackets and dashes in a caption would be read as the query language's.
    captions = [row["caption"].translate(str.maketrans('"()-:*', "      ")) for row in rows]
    found = [first_hits(library, caption) for caption in captions]
    embeddings = library.visual.vector_index().vectors(library.photos.find(path).id for path in paths)
    alone = (library.meaning.embed(captions) @ embeddings.T).argmax(axis=1) == np.arange(len(rows))
    first, among = (
        np.mean([path in hits[:count] for path, hits in zip(paths, found, strict=True)])
        for count in (1, FIRST)
    )
    print_table(
        ["captions", "recall at 1, embedding alone", "recall at 1", f"recall at {FIRST}", "no hit"],
        [[len(rows), alone.mean(), first, among, np.mean([not hits for hits in found])]],
    )


def things_row(library: Library, folder: Path, name: str) -> list[object]:
    rows = read_table(THINGS / f"{name}.csv", ["thing", "path"])
    absent = [row["thing"] for row in rows if not row["path"]]
    present = {row["thing"]: str(folder / row["path"]) for row in rows if row["path"]}
    answered = [thing for thing in absent if first_hits(library, thing)]
    missed = [thing for thing, path in present.items() if path not in first_hits(library, thing)]
    offered = sum(
        present[thing] in [hit.photo.path for hit in library.search(thing).nearest[:FIRST]]
        for thing in missed
    )
    shares = 1 - len(answered) / len(absent), 1 - len(missed) / len(present)
    return [name, *shares, ", ".join(answered), ", ".join(missed), offered]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--lists", nargs="+", choices=("development", "test"), default=("development", "test")
    )
    options = parser.parse_args()
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as home:
        library = Library(Path(home) / "assorted")
        library.index([data / "assorted"])
        print_table(
            [
                "list",
                "absent: no hit",
                f"present: in the first {FIRST}",
                "wrongly answered",
                "missed",
                "of them, nearest",
            ],
            [things_row(library, data / "assorted", name) for name in options.lists],
        )
        library.close()
        library = Library(Path(home) / "flickr")
        library.index([data / "flickr" / "images"])
        report_captions(library, data / "flickr")
        library.close()


if __name__ == "__main__":
    main()
