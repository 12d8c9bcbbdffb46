"""What the benchmarks share: their arguments, measures and tables."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from annotate.arrays import Array

SIGHTWORDS = [sys.executable, "-m", "webapp.cli"]
FIFTEEN = (
    "airplane", "bicycle", "bird", "boat", "building", "car", "chair", "flower",
    "grass", "person", "road", "sign", "sky", "tree", "water",
)  # fmt: skip
"""The concepts of MSRC on which tags and detectors are scored."""


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of benchmark photos")
    return parser


def median_seconds(
    calls: Iterable[Callable[[], object]], clock: Callable[[], float] = time.perf_counter
) -> float:
    times = []
    for call in calls:
        start = clock()
        call()
        times.append(clock() - start)
    return statistics.median(times)


def processor_seconds(call: Callable[[], object]) -> float:
    """Of this process, and of its workers that have ended."""
    start = sum(os.times()[:4])
    call()
    return sum(os.times()[:4]) - start


def average_precision_of_hits(right: Array, wanted: int) -> float:
    """`right` marks the hits, in order. A wanted photo that is no hit counts as never found."""
    return float((right.cumsum() / np.arange(1, len(right) + 1))[right].sum() / wanted)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |"
        )
    print(flush=True)
