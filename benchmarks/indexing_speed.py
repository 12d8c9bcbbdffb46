"""Times the whole `sightwords index` command on distinct files, beside a plain float32 pipeline and a peer.

    python -m benchmarks.indexing_speed --data DIR [--files 500] [--peer COMMAND] [--sizes 2000 5000 20000]

COMMAND is run with a flat folder of photos as its last argument, and ends by printing its photos a second.
"""

import json
import multiprocessing
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from annotate.siglip.store import prepare_model
from annotate.siglip.towers import ImageTower
from benchmarks.support import arguments, print_table
from indexer.library import Library

WORKERS = 2
POLL_SECONDS = 0.2
SETTINGS = {"`--text none`": ("--text", "none"), "default": (), "`--features sift`": ("--features", "sift")}


@dataclass
class Run:
    seconds: float = 0
    first_searchable: float = 0
    described: float = 0
    """When the last photo was in the library. What follows is learning, and tagging with what was learned."""
    peak_bytes: int = 0


@contextmanager
def distinct_files(sources: Sequence[Path], count: int) -> Iterator[Path]:
    """A flat folder of copies that differ in bytes after the picture, so that each is described in full."""
    with tempfile.TemporaryDirectory() as folder:
        for number, source in zip(range(count), cycle(sources)):
            Path(folder, f"{number:06}.jpg").write_bytes(source.read_bytes() + number.to_bytes(4))
        yield Path(folder)


def shrunk(source: Path, target: Path) -> Path:
    with Image.open(source) as image:
        image.thumbnail((500, 500))
        image.save(target, quality=90)
    return target


def resident_bytes(process: psutil.Process) -> int:
    """Of a process and its descendants. Pages that they share count once for each."""
    with suppress(psutil.Error):
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    return 0


def index(folder: Path, *options: str) -> Run:
    run, files = Run(), len([*folder.iterdir()])
    with tempfile.TemporaryDirectory() as home, closing(Library(home)) as library:
        command = [Path(sys.executable).with_name("sightwords"), "index", folder, "--json", "--library", home]
        command += [*options, "--jobs", str(WORKERS)]
        start = time.perf_counter()
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        output = None
        while output is None:
            with suppress(subprocess.TimeoutExpired):
                output = process.communicate(timeout=POLL_SECONDS)
            run.seconds, count = time.perf_counter() - start, library.count()
            run.peak_bytes = max(run.peak_bytes, resident_bytes(process))
            if count and not run.first_searchable and library.search("", limit=1).hits:
                run.first_searchable = time.perf_counter() - start
            if count == files and not run.described:
                run.described = run.seconds
    if process.returncode or json.loads(output[0])["added"] != files:
        raise SystemExit(f"Not every file was indexed.\n{output[0]}\n{output[1][-2000:]}")
    return run


def embed_plainly(files: Sequence[Path]) -> None:
    tower = ImageTower(prepare_model(precision="float32"))
    for file in files:
        with Image.open(file) as image:
            tower.embed([np.asarray(image.convert("RGB"))])


def plain_seconds(folder: Path) -> float:
    """Full Pillow decoding and the float32 tower, in as many processes. It stores nothing."""
    files = sorted(folder.iterdir())
    start = time.perf_counter()
    with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
        pool.map(embed_plainly, [files[worker::WORKERS] for worker in range(WORKERS)])
    return time.perf_counter() - start


def peer_rate(command: str, folder: Path) -> float:
    done = subprocess.run([*shlex.split(command), folder], capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def compare_rates(title: str, sources: Sequence[Path], count: int, peer: str | None) -> None:
    with distinct_files(sources, count) as folder:
        runs = {name: index(folder, *options) for name, options in SETTINGS.items()}
        rates = {name: count / run.seconds for name, run in runs.items()}
        rates["Pillow + float32"] = count / plain_seconds(folder)
        if peer:
            rates["peer"] = peer_rate(peer, folder)
    firsts = {name: f"{run.first_searchable:.1f}" for name, run in runs.items()}
    print_table(
        [f"{count} {title}", "photos a second", "`--text none` against it", "first searchable, s"],
        (
            [name, f"{rate:.1f}", f"{rates['`--text none`'] / rate:.2f}", firsts.get(name, "")]
            for name, rate in rates.items()
        ),
    )


def first_run(sources: Sequence[Path], count: int) -> list[object]:
    with distinct_files(sources, count) as folder:
        run = index(folder, "--text", "none")
    learning = 1 - run.described / run.seconds
    return [count, f"{count / run.seconds:.1f}", f"{learning:.1%}", run.peak_bytes >> 20]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--files", type=int, default=500, help="for the rates; 0 leaves them out")
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument(
        "--sizes", type=int, nargs="*", default=[], help="first runs, for memory and learning"
    )
    options = parser.parse_args()

    def shuffled(*names: str) -> list[Path]:
        found = sorted(path for name in names for path in (options.data / name).rglob("*.jpg"))
        return [found[place] for place in np.random.default_rng(0).permutation(len(found))]

    prepare_model()
    if options.files:
        prepare_model(precision="float32")
        compare_rates("camera JPEGs", shuffled("camera"), options.files, options.peer)
        with tempfile.TemporaryDirectory() as folder:
            small = [shrunk(path, Path(folder, path.name)) for path in shuffled("buildings")[: options.files]]
            compare_rates("500-pixel photos", small, options.files, None)
    if options.sizes:
        mixed = shuffled("assorted", "buildings", "flickr", "imagenette", "msrc")
        header = ["photos", "photos a second", "learning and retagging", "peak memory, MiB"]
        print_table(header, (first_run(mixed, size) for size in options.sizes))


if __name__ == "__main__":
    main()
