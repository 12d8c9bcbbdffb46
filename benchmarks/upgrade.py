"""What the first commands cost on a library of an earlier format. It works on a copy.

Make the library with that release's `benchmarks.search_speed`, which leaves it in its --work folder.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.support import SIGHTWORDS, print_table

STEPS = {
    "migrating the catalog": ("folders", "list"),
    "the first search": ("search", "tag:dog"),
    "the second search": ("search", "tag:dog"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    original = parser.parse_args().library
    rows = []
    with tempfile.TemporaryDirectory(dir=original.parent) as folder:
        library = shutil.copytree(original, Path(folder, "library"))
        for step, command in STEPS.items():
            start = time.perf_counter()
            subprocess.run([*SIGHTWORDS, "--library", library, *command], check=True, capture_output=True)
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            rows.append((step, time.perf_counter() - start, round(peak)))
    print_table(("step", "seconds", "peak memory so far, MiB"), rows)


if __name__ == "__main__":
    main()
