"""The processor time of searches in a library of many pages, which the receipts' own words fill.

Each page also has rare words, codes and misreadings of its own, since those are what a search must sift.
"""

import random
import statistics
import string
import tempfile
import time
from contextlib import closing
from pathlib import Path

from annotate.tables import read_table
from annotate.text.transcript import Transcript
from benchmarks.support import arguments, print_table
from indexer.analysers.text import KEY
from indexer.catalog.identities import Identity
from indexer.library import Library
from indexer.metadata import Metadata

QUERIES = {
    "a word that most pages have": ("text:total", "text:cash", "text:invoice"),
    "a rarer word": ("text:gallery", "text:bakery", "text:stationery"),
    "an amount": ("9.00", "22.90", "190.50"),
    "a date": ("text:25/12/2018", "text:2018-03-03", "text:13-05-18"),
    "a phrase": ('text:"thank you"', 'text:"tax invoice"', 'text:"goods sold are not returnable"'),
    "a sentence that no page has": (
        "a child on a swing at dusk",
        "two dogs in the snow",
        "food on the table",
    ),
}


def made_up_page(rng, receipts):
    def own(word):
        if rng.random() > 0.15:
            return word
        at = rng.randrange(len(word))
        return word[:at] + "".join(rng.choices(string.ascii_lowercase + string.digits, k=2)) + word[at + 1 :]

    running = [own(word) for word in rng.choice(receipts).split()]
    lines = [" ".join(running[start : start + 4]) for start in range(0, len(running), 4)]
    return Transcript(tuple((line, (0.1, row / 100, 0.8, 0.01)) for row, line in enumerate(lines)))


def fill(library, receipts, pages):
    rng, folder_id = random.Random(0), library.folders.add(library.path.with_name("photos"))
    library.store.choose({"text": KEY}, [])
    library.store.activate({"text": KEY})
    with library.catalog.write():
        for number in range(pages):
            photo_id = library.identities.save(None, Identity(rng.randbytes(16), 1, 1000, 2000))
            library.files.link((folder_id, f"{number}.jpg".encode()), photo_id, (1, 1, 0), Metadata())
            library.store.put(photo_id, {KEY: made_up_page(rng, receipts).to_bytes()})


def milliseconds(call, *given):
    start = time.process_time()
    call(*given)
    return 1000 * (time.process_time() - start)


def median(library, queries):
    return round(statistics.median(milliseconds(library.search, query) for query in queries))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    given = parser.parse_args()
    table = read_table(given.data / "text" / "text.csv", ["path", "text"])
    with tempfile.TemporaryDirectory() as scratch, closing(Library(Path(scratch) / "library")) as library:
        (Path(scratch) / "photos").mkdir()
        fill(library, [row["text"] for row in table if row["path"].startswith("receipts")], given.pages)
        print(f"Writing the index: {milliseconds(library.keywords.sync) / given.pages:.1f} ms a page\n")
        library.search("text:warming")
        rows = [
            (kind, median(library, queries), median(library, queries)) for kind, queries in QUERIES.items()
        ]
        print_table(("query, 50 hits", "ms at first", "ms again"), rows)
