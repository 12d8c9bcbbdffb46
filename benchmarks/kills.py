"""Kill -9 an indexing run at a random moment, run it again, and compare with a run that was never broken.

The first trials index into a new library, or update one after photos were added, moved, edited and deleted.
The others aim at one pass each. Half kill the workers too, and the others leave them orphaned.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import arguments, print_table
from indexer.jobs.new_files import MANY_PHOTOS
from indexer.library import Library
from indexer.records import IndexOptions

RUN = """
import json, sys
from indexer.library import Library
from indexer.records import IndexOptions
print("Opening", flush=True)
library = Library(sys.argv[1])
print("Opened", flush=True)
if (options := json.loads(sys.argv[2])) is not None:
    library.index(sys.argv[3:], IndexOptions(**options), lambda stage, *_: print(stage, flush=True))
print("Ended", flush=True)
"""
SIFT = {"features": "sift"}
QUERIES = ("", "keepsake", "folder:first", "-folder:first", "tag:keepsake OR second")


def state_of(path: Path, queries: tuple[str, ...] = QUERIES) -> dict[str, object]:
    """All that a user could see of a library, and the features behind it."""
    with closing(Library(path)) as library:
        ids = library.photos.ids()
        return {
            "check": library.check().problems,
            "photos": library.photos.many(ids),
            "features": [library.store.records(key, ids) for key in library.store.active.values()],
            "searches": [library.search(query, limit=1000, facets=True) for query in queries],
            "searches by example": [library.examples.similar(each, limit=10) for each in ids[:2] + ids[-2:]],
        }


class Trial(NamedTuple):
    name: str
    start: Path | None
    """The library before the run."""
    options: dict[str, object] | None
    """None only opens the library."""
    photos: tuple[Path, ...] = ()
    stage: str = ""
    """How the name of the stage to kill begins. Empty is anywhere."""


def _started(trial: Trial, library: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-c", RUN, library, json.dumps(trial.options), *trial.photos]
    return subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE, text=True)


def _finish(trial: Trial, library: Path) -> float:
    """The seconds that it spent in the trial's stage."""
    with _started(trial, library) as run:
        said = [(line, time.monotonic()) for line in run.stdout]
    if run.returncode:
        raise SystemExit(f"{trial.name}: the run failed.")
    return sum(end - start for (line, start), (_, end) in pairwise(said) if line.startswith(trial.stage))


def _kill(trial: Trial, library: Path, seconds: float, workers_too: bool) -> bool:
    """So long into the trial's stage. False if that was over by then, which shows nothing."""
    with _started(trial, library) as run:
        next(line for line in run.stdout if line.startswith(trial.stage))
        time.sleep(seconds)
        (os.killpg if workers_too else os.kill)(run.pid, signal.SIGKILL)
        return all(line.startswith(trial.stage) and line != "Ended\n" for line in run.stdout)


def _survivals(trial: Trial, library: Path, count: int, chance: random.Random) -> int:
    """How many of the killed runs ended as the unbroken run did."""

    def reset() -> Path:
        shutil.rmtree(library, ignore_errors=True)
        return shutil.copytree(trial.start, library) if trial.start else library

    seconds, unbroken = _finish(trial, reset()), state_of(library)
    same = 0
    for number in range(count):
        while not _kill(trial, reset(), moment := chance.uniform(0, seconds), workers_too=number % 2 == 1):
            pass
        _finish(trial, library)
        differing = [name for name, value in state_of(library).items() if value != unbroken[name]]
        same += not differing and not unbroken["check"]
        print(f"{trial.name}, {moment:.2f} of {seconds:.2f} s: {', '.join(differing) or 'nothing'} differed.")
    return same


def _copied(sources: list[Path], folder: Path) -> list[Path]:
    folder.mkdir(parents=True)
    return [Path(shutil.copyfile(source, folder / source.name)) for source in sources]


def whole_runs(data: Path, scratch: Path) -> list[Trial]:
    sources = sorted((data / "assorted" / "train").iterdir())[:80]
    photos, before = scratch / "photos", scratch / "before"
    first = _copied(sources[:40], photos / "first")
    with closing(Library(before)) as library:
        library.index([photos], IndexOptions(**SIFT))
        library.corrections.set("keepsake", [library.photos.find(path).id for path in first[:10]], True)
    _copied([*sources[40:], sources[0]], photos / "second")
    for moved, edited, deleted in zip(first[1:10:3], first[2:10:3], first[3:10:3], strict=True):
        moved.rename(photos / "second" / moved.name)
        edited.write_bytes(edited.read_bytes() + b"\0")
        deleted.unlink()
    (photos / "second" / "broken.jpg").write_bytes(b"not a photo")
    return [Trial("first run", None, SIFT, (photos,)), Trial("update", before, SIFT, (photos,))]


def single_passes(data: Path, scratch: Path, old: Path | None) -> Iterator[Trial]:
    _copied(sorted((data / "assorted" / "test").iterdir())[:MANY_PHOTOS], many := scratch / "many")
    yield Trial("keypoints of a large import", None, SIFT, (many,), "Finding details")
    _copied(sorted((data / "video" / "clips").rglob("*.mp4"))[::10], clips := scratch / "clips")
    yield Trial("videos", None, SIFT, (clips,), "Indexing videos")
    _copied(sorted((data / "text" / "signs").iterdir())[:12], signs := scratch / "signs")
    with closing(Library(described := scratch / "described")) as library:
        library.index([signs], IndexOptions(text="none"))
    yield Trial("text", described, {"text": "all"}, stage="Reading text")
    yield Trial("`--thorough`", described, {"thorough": True}, stage="Looking closer")
    if old:
        yield Trial("migration from format 1", old, None, stage="Opening")
        yield Trial("move to the new model", old, {"text": "none"}, stage="Computing features")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=50, help="of whole runs")
    parser.add_argument("--each", type=int, default=5, help="kills of each pass")
    parser.add_argument("--old", type=Path, help="a small library that release 0.1.0 made; it is not changed")
    options, chance = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        plan = [(trial, options.kills // 2) for trial in whole_runs(options.data, scratch)]
        plan += [(trial, options.each) for trial in single_passes(options.data, scratch, options.old)]
        rows = [
            (trial.name, count, _survivals(trial, scratch / "library", count, chance))
            for trial, count in plan
            if count
        ]
    print_table(["run", "kills", "ended as the unbroken run"], rows)
    sys.exit(any(count != same for _, count, same in rows))


if __name__ == "__main__":
    main()
