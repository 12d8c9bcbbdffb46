"""What the benchmarks share: their arguments, measures and tables."""

import argparse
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


def median_seconds(calls: Iterable[Callable[[], object]]) -> float:
    times = []
    for call in calls:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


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
