"""Times the People page, facets, and corrections of one photo and of many, in a large synthetic library."""

import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.support import arguments, print_table
from benchmarks.synthetic import grown_library, real_library
from indexer.catalog.inferred_places import FOLLOWED, infer_places
from indexer.library import Library
from webapp.app import create_app

PAGES = (
    "/search",
    "/people",
    "/api/people",
    "/search?sort=rating",
    "/search?q=person:anna",
    "/search?q=taken:2010",
    "/search/facets?kind=place",
)
REPEATS = 9


def milliseconds(call: Callable[[], object]) -> int:
    start = time.process_time()
    call()
    return round(1000 * (time.process_time() - start))


def measure(library: Library) -> None:
    client = create_app(library).test_client()

    def get(url: str) -> None:
        assert client.get(url).status_code == 200

    rows = []
    for url in PAGES:
        first, *later = (milliseconds(lambda url=url: get(url)) for _ in range(1 + REPEATS))
        rows.append((f"`{url}`", first, statistics.median(later)))
    print_table(("page", "first, ms", "again"), rows)

    tokens, photo, album = [], library.photos.ids()[-1], 'folder:"album 101"'
    changes = (
        ("Rate one photo", "/api/details", {"photos": [photo], "rating": 4}),
        ("Place one photo", "/api/details", {"photos": [photo], "place": "Rome"}),
        ("Shift the dates of 200", "/api/details", {"q": album, "taken": "+2h"}),
        ("Name someone in 200", "/api/people", {"q": album, "name": "Bo"}),
        ("Rename a person", "/api/people/rename", {"name": "Anna Berg", "to": "Anne"}),
    )
    rows = []
    for label, url, sent in changes:
        change = milliseconds(
            lambda url=url, sent=sent: tokens.append(client.post(url, json=sent).json["undo"])
        )
        rows.append((label, change, milliseconds(lambda: get("/people"))))
    print_table(("change", "ms", "the next People page"), rows)
    for token in reversed(tokens):
        library.corrections.undo(token)

    with library.catalog.write() as db:
        db.execute("DELETE FROM timeline")
        db.execute("DELETE FROM inferences")
        library.catalog.set_setting(FOLLOWED, 0)
    taken = milliseconds(lambda: infer_places(library.catalog))
    print(f"Inferring {library.catalog.value('SELECT count(*) FROM inferences'):,} places afresh: {taken} ms")
    library.sync_indexes()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where the libraries are kept")
    parser.add_argument("--size", type=int, default=100_000)
    given = parser.parse_args()
    path = grown_library(real_library(given.data, given.work), given.size, with_files=False)
    with closing(Library(path)) as library:
        measure(library)


if __name__ == "__main__":
    main()
