"""What a photo adds to a library of `everyday`, by part, and what `--thorough` costs on top.

Tables count by their pages, unused ends included. Plainer photos have fewer tags, and take less.
--work holds the libraries of benchmarks.finding, or they are made there.
"""

import shutil
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.finding import FOLDERS
from benchmarks.support import arguments, print_table, processor_seconds
from indexer.library import Library
from indexer.records import IndexOptions

FIXED = "codebooks, models and empty tables"
TABLES = {"features": "records", "tags": "tags and hints", "analysers": FIXED, "model_files": FIXED}
INDEXES = {"visual": "vector index and inverted file", "keywords": "keyword index"}
THUMBNAILS = "thumbnails"


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def table_bytes(library: Library) -> Counter[str]:
    """A table's indexes count with it."""
    sql = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY tbl_name"
    return Counter(dict(map(tuple, library.catalog.read(sql))))


def parts(library: Library) -> Counter[str]:
    with tempfile.TemporaryDirectory() as home, closing(Library(home)) as empty:
        least = table_bytes(empty)
    found = Counter({FIXED: least.total()})
    for table, size in (table_bytes(library) - least).items():
        found[TABLES.get(table, "miniatures and other rows")] += size
    found["free pages"] = library.catalog.value(
        "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
    )
    found.update({name: folder_bytes(library.path / folder) for folder, name in INDEXES.items()})
    return found


def report(library: Library) -> None:
    found, thousands = parts(library), 1000 * library.count()
    fixed = found.pop(FIXED)
    rows = [
        *found.most_common(),
        ("in all", found.total()),
        (f"{THUMBNAILS}, besides", folder_bytes(library.path / THUMBNAILS)),
    ]
    print_table(("part", "KB a photo"), [(name, f"{size / thousands:.1f}") for name, size in rows])
    print(f"{FIXED.capitalize()}: {fixed / 1e6:.1f} MB\n")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--thorough", action="store_true", help="also make everyday-thorough, which is slow")
    options = parser.parse_args()
    with closing(Library(path := options.work / "everyday")) as library:
        if not library.count():
            library.index([options.data.resolve() / FOLDERS["everyday"]], IndexOptions(text="none"))
        report(library)
    if options.thorough:
        shutil.rmtree(closer := options.work / "everyday-thorough", ignore_errors=True)
        with closing(Library(shutil.copytree(path, closer))) as library:
            seconds = processor_seconds(lambda: library.index(options=IndexOptions(thorough=True)))
            print(f"--thorough: {1000 * seconds / library.count():.0f} ms of processor time a photo\n")
            report(library)


if __name__ == "__main__":
    main()
