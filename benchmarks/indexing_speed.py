"""Times the whole `sightwords index` command on distinct files, beside a plain float32 pipeline and a peer.

    python -m benchmarks.indexing_speed --data DIR [--peer COMMAND] [--only camera ...] [--sizes 500 5000]

COMMAND is run with a flat folder of photos as its last argument, and ends by printing its photos a second.
"""

import json
import multiprocessing
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import pillow_heif
import psutil
from PIL import Image

from annotate.siglip.store import prepare_model
from annotate.siglip.towers import ImageTower
from benchmarks.support import SIGHTWORDS, arguments, print_table
from benchmarks.text import stock_seconds
from indexer.library import Library

WORKERS = 2
POLL_SECONDS = 0.2
WEIGHING_SECONDS = 1
"""Finding the workers reads every process, which would take a few hundredths of their time at each poll."""
NO_TEXT = ("--text", "none")
PARTS = ("camera", "text", "heic", "small")
HEIC_PIXELS = 12_000_000


@dataclass
class Run:
    seconds: float = 0
    first_searchable: float = 0
    all_searchable: float = 0
    """By words and by meaning. Learning, the keypoints and the text follow."""
    peak_bytes: int = 0


@contextmanager
def distinct_files(sources: Sequence[Path], count: int) -> Iterator[Path]:
    """A flat folder of copies that differ in bytes after the picture, so that each is described in full."""
    with tempfile.TemporaryDirectory() as folder:
        for number, source in zip(range(count), cycle(sources)):
            spare_box = (12).to_bytes(4) + b"free" + number.to_bytes(4)  # which a HEIC allows too
            Path(folder, f"{number:06}{source.suffix}").write_bytes(source.read_bytes() + spare_box)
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
        command = [*SIGHTWORDS, "index", folder, "--json", "--library", home, "--jobs", str(WORKERS)]
        start = time.perf_counter()
        process = psutil.Popen(
            [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        output, weighed = None, 0.0
        while output is None:
            with suppress(subprocess.TimeoutExpired):
                output = process.communicate(timeout=POLL_SECONDS)
            run.seconds, count = time.perf_counter() - start, library.count()
            if run.seconds > weighed + WEIGHING_SECONDS:
                weighed, run.peak_bytes = run.seconds, max(run.peak_bytes, resident_bytes(process))
            if count and not run.first_searchable and library.search("", limit=1).hits:
                run.first_searchable = time.perf_counter() - start
            if count == files and not run.all_searchable and not library.models.count_untagged():
                run.all_searchable = run.seconds
    if process.returncode or json.loads(output[0])["added"] != files:
        raise SystemExit(f"Not every file was indexed.\n{output[0]}\n{output[1][-2000:]}")
    return run


def embed_plainly(files: Sequence[Path]) -> None:
    """Full Pillow decoding and the float32 tower. It stores nothing."""
    pillow_heif.register_heif_opener()
    tower = ImageTower(prepare_model(precision="float32"))
    for file in files:
        with Image.open(file) as image:
            tower.embed([np.asarray(image.convert("RGB"))])


def seconds_in_workers(work: Callable[[Sequence[Path]], object], folder: Path) -> float:
    files = sorted(folder.iterdir())
    start = time.perf_counter()
    with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
        pool.map(work, [files[worker::WORKERS] for worker in range(WORKERS)])
    return time.perf_counter() - start


def peer_seconds(command: str, folder: Path) -> float:
    done = subprocess.run([*shlex.split(command), folder], capture_output=True, text=True, check=True)
    return len([*folder.iterdir()]) / float(done.stdout.split()[-1])


def report(title: str, count: int, ours: dict[str, float], baselines: dict[str, float]) -> None:
    """From seconds."""
    print_table(
        [f"{count} {title}", "photos a second", *(f"times {name}" for name in baselines)],
        (
            [name, f"{count / seconds:.1f}", *(f"{other / seconds:.2f}" for other in baselines.values())]
            for name, seconds in (ours | baselines).items()
        ),
    )


def without_text(title: str, sources: Sequence[Path], count: int, peer: str | None, sift: bool) -> None:
    with distinct_files(sources, count) as folder:
        run = index(folder, *NO_TEXT)
        baselines = {"the peer": peer_seconds(peer, folder)} if peer else {}
        baselines["Pillow + float32"] = seconds_in_workers(embed_plainly, folder)
        ours = {"until all are searchable by meaning": run.all_searchable, "`--text none`": run.seconds}
        if sift:
            ours["`--features sift`"] = index(folder, "--features", "sift").seconds
    report(title, count, ours, baselines)
    print(
        f"The first were searchable after {run.first_searchable:.1f} s. Peak: {run.peak_bytes >> 20} MiB.\n"
    )


def with_text(sources: Sequence[Path], count: int, peer: str | None) -> None:
    with distinct_files(sources, count) as folder:
        run, reading = index(folder), seconds_in_workers(stock_seconds, folder)
        baselines = {"the peer + RapidOCR": peer_seconds(peer, folder) + reading} if peer else {}
    report("camera JPEGs", count, {"by default": run.seconds}, baselines | {"RapidOCR alone": reading})
    print(f"Peak: {run.peak_bytes >> 20} MiB.\n")


def first_run(sources: Sequence[Path], count: int) -> list[object]:
    with distinct_files(sources, count) as folder:
        run = index(folder, *NO_TEXT)
    return [count, f"{count / run.all_searchable:.1f}", f"{count / run.seconds:.1f}", run.peak_bytes >> 20]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--files", type=int, default=500, help="the slow parts, text and heic, take 2 in 5")
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument("--sizes", type=int, nargs="*", default=[], help="first runs, for rate and memory")
    options = parser.parse_args()

    def shuffled(*names: str) -> list[Path]:
        found = sorted(path for name in names for path in (options.data / name).rglob("*.jpg"))
        return [found[place] for place in np.random.default_rng(0).permutation(len(found))]

    prepare_model()
    prepare_model(precision="float32")
    count, fewer = options.files, options.files * 2 // 5
    if "camera" in options.only:
        without_text("camera JPEGs", shuffled("camera"), count, options.peer, sift=True)
    if "text" in options.only:
        with_text(shuffled("camera"), fewer, options.peer)
    if "heic" in options.only:
        heics = sorted(options.data.glob("formats/*/*.[hH][eE][iI][cC]"))
        phones = [path for path in heics if np.prod(pillow_heif.open_heif(path).size) >= HEIC_PIXELS]
        without_text("12-megapixel HEICs", phones, fewer, None, sift=False)
    if "small" in options.only:
        with tempfile.TemporaryDirectory() as folder:
            small = [shrunk(path, Path(folder, path.name)) for path in shuffled("buildings")]
            without_text("500-pixel photos", small, count, None, sift=True)
    if options.sizes:
        mixed = shuffled("assorted", "buildings", "everyday", "flickr", "imagenette", "msrc")
        header = ["photos", "a second, until searchable", "a second, whole run", "peak memory, MiB"]
        print_table(header, (first_run(mixed, size) for size in options.sizes))


if __name__ == "__main__":
    main()
