"""Search over HTTP with the page rendered, cold starts, rescans and small additions, on large libraries.

The libraries are made by perturbing real photos' stored features, and are kept in --work for the next run.
100,000 photos take 1.5 GB and three minutes to make, and a million ten times that.
"""

import compileall
import csv
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx2 as httpx
import numpy as np
import psutil
from threadpoolctl import threadpool_limits
from whoosh import fields, index, query, sorting

from annotate.siglip.store import prepare_model
from annotate.siglip.towers import TextTower
from benchmarks.support import SIGHTWORDS, arguments, median_seconds, print_table
from benchmarks.synthetic import GIVEN_NAMES, grown_library, real_library
from indexer.files.decoding import decode
from indexer.library import Library

TAGS = ("dog", "grass", "building", "water", "bird", "car", "sky", "tree", "snow", "boat")
OTHER_QUERIES = {
    "question": (
        "Anna in Paris last summer",
        "dogs in 2019, no cats",
        "Tom Berg 5 stars",
        "birds in June 2012",
    ),
    "person:": tuple(f'person:"{name} Berg"' for name in GIVEN_NAMES),
    "text:": ("text:stop", "text:street", "text:open", "text:2019", "text:park"),
    "pair": ("dog grass", "car road", "bird water", "person bicycle", "sheep field"),
}
"""Each is asked once, so the times include reading what is new to the server."""
USUAL_SIZE = 100_000
SERVER = """
import socket, sys
import webapp.cli  # sets the garbage collector as `serve` has it
from indexer.library import Library
from webapp.app import create_app
from webapp.server import create_server
listener = socket.create_server(("127.0.0.1", 0))
server = create_server(create_app(Library(sys.argv[1])), listener, None)
print(listener.getsockname()[1], flush=True)
server.run()
"""


@contextmanager
def served(path: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    """The application as `serve` runs it, less the scan of folders that `serve` starts with."""
    with subprocess.Popen([sys.executable, "-c", SERVER, path], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = f"http://127.0.0.1:{int(server.stdout.readline())}"
            with httpx.Client(
                base_url=address, timeout=600, follow_redirects=True, trust_env=False
            ) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def over_http(path: Path, phrases: list[str], examples: list[Path]) -> dict[str, float]:
    with served(path) as (client, process):

        def get(url: str, text: str) -> httpx.Response:
            return client.get(url, params={"q": text}).raise_for_status()

        def fetch(url: str, **parameters: int) -> httpx.Response:
            return client.get(url, params=parameters).raise_for_status()

        def upload(url: str, example: Path, **form: str) -> None:
            client.post(url, data=form, files={"image": example.read_bytes()}).raise_for_status()

        def duplicates() -> None:
            while "with copies" not in (page := fetch("/duplicates").text) and "No duplicates" not in page:
                time.sleep(0.2)

        first = median_seconds([partial(get, "/search", "tag:flower")])
        token = re.search(r'name="csrf_token" value="([^"]+)', get("/search", phrases[0]).text)[1]
        upload("/api/similar", examples[0])
        half, total = len(phrases) // 2, get("/api/search", "").json()["total"]
        depths = [total * tenth // 10 for tenth in range(1, 10)]
        return {
            "first page after start": first,
            "tag page, each tag new": median_seconds(partial(get, "/search", f"tag:{tag}") for tag in TAGS),
            "tag page": median_seconds(partial(get, "/search", f"tag:{tag}") for tag in TAGS * 5),
            "tag API": median_seconds(partial(get, "/api/search", f"tag:{tag}") for tag in TAGS * 5),
            "free text page": median_seconds(partial(get, "/search", each) for each in phrases[1:half]),
            "free text API": median_seconds(partial(get, "/api/search", each) for each in phrases[half:]),
            "upload page": median_seconds(
                partial(upload, "/similar", e, csrf_token=token) for e in examples[1:]
            ),
            "upload API": median_seconds(partial(upload, "/api/similar", each) for each in examples[1:]),
            "home page": median_seconds(partial(get, "/", "") for _ in range(9)),
            "jump of the scrubber": median_seconds(partial(fetch, "/search", at=at) for at in depths),
            "map": median_seconds(partial(fetch, "/api/map", zoom=zoom % 4 + 1) for zoom in range(9)),
            "People page": median_seconds(partial(fetch, "/people") for _ in range(9)),
            "Duplicates, first": median_seconds([duplicates]),
            "Duplicates again": median_seconds([duplicates] * 9),
            "Tags page": median_seconds(partial(fetch, "/tags") for _ in range(9)),
            "photo view": median_seconds(partial(fetch, f"/photos/{each}", at=each) for each in range(1, 10)),
            "completions": median_seconds(partial(get, "/search/completions", tag[:2]) for tag in TAGS),
            **{
                f"{kind} page": median_seconds(partial(get, "/search", each) for each in queries)
                for kind, queries in OTHER_QUERIES.items()
                if kind != "text:" or fetch("/api/status").json()["text"] != "none"
            },
            "server GB": process.memory_info().rss / 1e9,
            "server GB, mapped files aside": (process.memory_info().rss - process.memory_info().shared) / 1e9,
        }


def whoosh_searcher(library: Library, folder: Path) -> float:
    """Whoosh's own count, first 60 hits and five facets, on an optimised index of the same photos."""
    single = ("year", "place", "folder", "camera")
    if not folder.exists():
        folder.mkdir()
        schema = fields.Schema(
            tag=fields.KEYWORD(commas=True, vector=True),
            **{name: fields.ID(sortable=True) for name in single},
        )
        ids = library.photos.ids()
        with index.create_in(folder, schema).writer(limitmb=1024) as writer:
            for start in range(0, len(ids), 1000):
                for photo in library.photos.many(ids[start : start + 1000]):
                    values = (
                        (photo.taken or "")[:4],
                        photo.metadata.town,
                        photo.folders[0],
                        photo.metadata.camera,
                    )
                    tags = ",".join(tag.name for tag in photo.tags) or "-"
                    writer.add_document(
                        tag=tags, **{k: v or "-" for k, v in zip(single, values, strict=True)}
                    )
    facets = {name: sorting.FieldFacet(name, allow_overlap=name == "tag") for name in ("tag", *single)}
    with index.open_dir(folder).searcher() as searcher:

        def search(tag: str) -> None:
            either = query.Or([query.Term("tag", name) for name in library.concept_list.covered(tag)])
            results = searcher.search(either, limit=60, groupedby=facets, maptype=sorting.Count)
            _ = len(results), [results.groups(name) for name in facets]

        return median_seconds(partial(search, tag) for tag in TAGS * 2)


def float_tower_and_scan(library: Library, phrases: list[str], threads: int) -> float:
    """`threads` are the tower's. NumPy's scan has as many as its BLAS takes."""
    tower = TextTower(prepare_model(precision="float32"), threads=threads)
    vectors = library.visual.vector_index().vectors(library.photos.ids())
    return median_seconds(lambda p=p: np.argpartition(vectors @ tower.embed([p])[0], -60) for p in phrases)


def describing_alone(library: Library, examples: list[Path]) -> float:
    """Decoding and describing, as indexing does it."""
    extractors = [library.describers.of(name) for name in library.store.active]

    def describe(example: Path) -> None:
        pixels = decode(example.read_bytes()).pixels
        for extractor in extractors:
            extractor.describe([pixels])

    with threadpool_limits(1):
        return median_seconds(partial(describe, example) for example in examples)


def recall_at_20(library: Library, examples: list[Path]) -> float:
    """Of the vector index, against comparing every photo in floating point."""
    describer, vectors = library.describers.of("scene"), library.visual.vector_index()
    queries = np.array([describer.describe([decode(example).pixels])[0].vector for example in examples])
    allowed = library.searcher.matching("")
    ids = np.flatnonzero(allowed)
    exact = np.concatenate([vectors.vectors(part) @ queries.T for part in np.array_split(ids, 100)])
    truths = ids[np.argpartition(exact, -20, axis=0)[-20:]].T
    return float(
        np.mean([np.isin(t, vectors.nearest(q, allowed, 20)) for q, t in zip(queries, truths, strict=True)])
    )


def command_seconds(*command: str | Path, runs: int = 7) -> float:
    return median_seconds([partial(subprocess.run, command, check=True, capture_output=True)] * runs)


def bare_scan(folder: str | Path) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            bare_scan(entry.path) if entry.is_dir() else entry.stat()


def adding_ten(library: Library, examples: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for example in examples[:10]:
            Path(folder, example.name).write_bytes(example.read_bytes() + str(time.time_ns()).encode())
        seconds = command_seconds(*SIGHTWORDS, "--library", library.path, "index", folder, runs=1)
        library.remove_folder(folder)
    return seconds


def against_baselines(
    library: Library, ours: dict[str, float], phrases: list[str], examples: list[Path]
) -> None:
    command, root = [*SIGHTWORDS, "--library", library.path], library.path.with_name(f"photos-{USUAL_SIZE}")
    pairs = {
        "tag page, against Whoosh's searcher": (
            ours["tag page"],
            whoosh_searcher(library, library.path.with_name("whoosh")),
        ),
        **{
            f"free text page, against fp32 on {threads} thread(s) + NumPy": (
                ours["free text page"],
                float_tower_and_scan(library, phrases, threads),
            )
            for threads in (1, 2)
        },
        **{
            f"{name}, against the tag page": (ours[name], ours["tag page"])
            for name in ("jump of the scrubber", "map", "People page", "Duplicates again")
        },
        "upload page, against describing": (ours["upload page"], describing_alone(library, examples)),
        "cold start, against importing NumPy and Flask": (
            command_seconds(*command, "search", "tag:dog"),
            command_seconds(sys.executable, "-c", "import numpy, flask"),
        ),
        "rescan, against scandir and stat": (
            command_seconds(*command, "index", root, runs=5),
            median_seconds([partial(bare_scan, root)] * 5),
        ),
    }
    rows = [(name, f"{a * 1e3:.1f}", f"{b * 1e3:.1f}", a / b, b / a) for name, (a, b) in pairs.items()]
    print_table(("measure", "ours, ms", "baseline, ms", "ours / baseline", "baseline / ours"), rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where the libraries are kept")
    parser.add_argument("--sizes", type=int, nargs="+", default=[USUAL_SIZE, 10 * USUAL_SIZE])
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for package in ("annotate", "indexer", "webapp"):  # as installing does, whatever the environment says
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    captions = (options.data / "flickr/captions.csv").read_text(encoding="utf-8")
    phrases = [re.sub(r"[^\w ]", "", row["caption"]) for row in csv.DictReader(io.StringIO(captions))][:61]
    examples = sorted((options.data / "covers/queries").iterdir())[::9]
    real = real_library(options.data, options.work)
    paths = [real, *(grown_library(real, size, with_files=size == USUAL_SIZE) for size in options.sizes)]
    columns = {}
    for path in paths:
        library = Library(path)
        figures = columns[f"{library.count():,}"] = over_http(path, phrases, examples)
        if library.count() == USUAL_SIZE:
            against_baselines(library, figures, phrases, examples)
        figures["recall at 20"] = recall_at_20(library, examples)
        figures["adding ten photos"] = adding_ten(library, examples)
        figures["KB a photo"] = library.status().disk_bytes / library.count() / 1e3
        library.close()
    print_table(("seconds, unless said", *columns), [(k, *(c[k] for c in columns.values())) for k in figures])


if __name__ == "__main__":
    main()
