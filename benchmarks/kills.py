"""Kill -9 an indexing run at a random moment, run it again, and compare with a run that was never broken.

Half the trials index into a new library. The others update one after photos were added, moved, edited and
deleted. Half kill the workers too, and the others leave them orphaned.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL, PIPE

from benchmarks.support import SIGHTWORDS, arguments, print_table
from indexer.library import Library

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


def _index(library: Path, photos: Path, kill_after: float | None = None, workers_too: bool = False) -> bool:
    """Whether the run was killed."""
    command = [*SIGHTWORDS, "index", str(photos), "--features", "sift", "--library", str(library)]
    with subprocess.Popen(command, start_new_session=True, stdout=DEVNULL, stderr=PIPE, text=True) as run:
        try:
            errors = run.communicate(timeout=kill_after)[1]
            if run.returncode:
                raise SystemExit(f"Indexing failed: {errors}")
        except subprocess.TimeoutExpired:
            (os.killpg if workers_too else os.kill)(run.pid, signal.SIGKILL)
            return True
    return False


def _trials(start: Path | None, photos: Path, count: int, chance: random.Random) -> int:
    """How many ended as the unbroken run did."""
    library = photos.with_name("library")

    def reset() -> None:
        shutil.rmtree(library, ignore_errors=True)
        if start:
            shutil.copytree(start, library)

    reset()
    began = time.monotonic()
    _index(library, photos)
    seconds, unbroken = time.monotonic() - began, state_of(library)
    same = 0
    for trial in range(count):
        reset()
        while not _index(
            library, photos, moment := chance.uniform(0.01, seconds), workers_too=trial % 2 == 1
        ):
            reset()  # it finished first, which shows nothing
        _index(library, photos)
        differing = [name for name, value in state_of(library).items() if value != unbroken[name]]
        same += not differing and not unbroken["check"]
        print(
            f"Killed at {moment:.2f} of {seconds:.2f} s: {', '.join(differing) or 'nothing'} differed.",
            flush=True,
        )
    return same


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--photos", type=int, default=80)
    options = parser.parse_args()
    sources = sorted((options.data / "assorted" / "train").iterdir())[: options.photos]
    chance, half = random.Random(0), len(sources) // 2
    with tempfile.TemporaryDirectory() as scratch:
        photos, before = Path(scratch, "photos"), Path(scratch, "before")
        (photos / "first").mkdir(parents=True)
        first = [Path(shutil.copyfile(source, photos / "first" / source.name)) for source in sources[:half]]
        _index(before, photos)
        with closing(Library(before)) as library:
            library.corrections.set("keepsake", [library.photos.find(path).id for path in first[:10]], True)

        (photos / "second").mkdir()
        for source in [*sources[half:], sources[0]]:
            shutil.copyfile(source, photos / "second" / source.name)
        for moved, edited, deleted in zip(first[1:10:3], first[2:10:3], first[3:10:3], strict=True):
            moved.rename(photos / "second" / moved.name)
            edited.write_bytes(edited.read_bytes() + b"\0")
            deleted.unlink()
        (photos / "second" / "broken.jpg").write_bytes(b"not a photo")

        counts = {"first run": (None, options.kills // 2), "update": (before, (options.kills + 1) // 2)}
        rows = [
            (name, count, _trials(start, photos, count, chance)) for name, (start, count) in counts.items()
        ]
    print_table(["run", "kills", "ended as the unbroken run"], rows)
    sys.exit(any(count != same for _, count, same in rows))


if __name__ == "__main__":
    main()
