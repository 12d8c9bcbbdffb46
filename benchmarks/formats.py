"""Real files against ExifTool's reading of them; the cost of decoding; huge photos; the cost of a scan.

Times are processor time.
"""

import json
import math
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from PIL import Image

from benchmarks.support import arguments, median_seconds, print_table
from indexer.files.decoding import decode
from indexer.files.metadata.gathering import read_metadata
from indexer.files.scanning import scan
from indexer.files.thumbnails import encode_thumbnail

HUGE, STRIP = (16_320, 12_240), (800, 37_000)
HUGE_FILES = [
    ("JPEG", HUGE, ".jpg"),
    ("progressive JPEG", HUGE, ".jpg[interlace]"),
    ("PNG", HUGE, ".png[compression=1]"),
    ("TIFF", HUGE, ".tif[compression=lzw]"),
    ("WebP", (9_248, 6_936), ".webp[effort=0,Q=30]"),  # its encoder fails on much more
    ("JPEG", STRIP, ".jpg"),
    ("PNG", STRIP, ".png[compression=1]"),
]


def agreement(folder: Path) -> None:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    listing, stated, right = scan(str(folder)), Counter(), Counter()
    for name, entry in expected.items():
        if entry["type"] == "XMP":
            continue
        decoded = decode(folder / name)
        found = read_metadata(folder / name, [folder / one for one in listing.sidecars.get(name, ())])
        sidecar = expected.get(entry["sidecar"], {})
        keywords = {*entry["keywords"], *sidecar.get("keywords", ())}
        position = entry["gps"] if entry["gps"] and any(entry["gps"]) else [None, None]
        pairs = {
            "upright size": ((decoded.width, decoded.height), (entry["width"], entry["height"])),
            "date taken": (found.taken, entry["date_taken"] or sidecar.get("date_taken")),
            "keywords": (set(found.keywords), keywords),
            "title": (found.title, entry["title"]),
            "description": (found.description, entry["description"]),
            "position": ([found.latitude, found.longitude], position),
        }
        for field, (ours, theirs) in pairs.items():
            stated[field] += 1
            right[field] += ours == theirs
            if ours != theirs:
                print(f"{name}: {field} is {ours!r}; ExifTool has {theirs!r}")
    print_table(["field", "files", "the same"], [(field, stated[field], right[field]) for field in stated])


def speed(folder: Path) -> None:
    rows = []
    for path in sorted(folder.iterdir()):
        data = path.read_bytes()
        decoded = decode(data)
        steps = [(decode, data), (read_metadata, data), (encode_thumbnail, decoded.pixels)]
        times = [
            median_seconds([lambda step=step: step[0](step[1])] * 7, time.process_time) for step in steps
        ]
        rows.append([path.stem, f"{decoded.width} x {decoded.height}", *(f"{1000 * t:.1f}" for t in times)])
    print_table(["photo", "size", "decode, ms", "metadata, ms", "thumbnail, ms"], rows)


def _enlarge(photo: Path, size: tuple[int, int], target: str) -> None:
    import pyvips

    image = pyvips.Image.new_from_array(Image.open(photo))
    image.resize(size[0] / image.width, vscale=size[1] / image.height, kernel="linear").write_to_file(target)


def _cost(path: Path) -> tuple[str, int]:
    start = time.process_time()
    decode(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{time.process_time() - start:.1f}", round(peak)


def huge(photo: Path) -> None:
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name, size, suffix in HUGE_FILES:
            with tempfile.TemporaryDirectory() as folder:
                fresh.submit(_enlarge, photo, size, f"{folder}/huge{suffix}").result()
                cost = fresh.submit(_cost, next(Path(folder).iterdir())).result()
            rows.append([name, f"{size[0]:,} x {size[1]:,}", *cost])
    print_table(["format", "size", "CPU seconds", "peak of the process, MiB"], rows)


def _bare_scan(folder: str) -> dict[str, tuple[int, int]]:
    found = {}
    for entry in os.scandir(folder):
        if entry.is_dir():
            found |= _bare_scan(entry.path)
        else:
            status = entry.stat()
            found[entry.path] = status.st_size, status.st_mtime_ns
    return found


def scanning(files: int) -> None:
    with tempfile.TemporaryDirectory() as root:
        for album in range(math.ceil(files / 200)):
            (folder := Path(root, str(2000 + album % 25), f"album {album}")).mkdir(parents=True)
            for number in range(200):
                (folder / f"IMG_{number:04}.JPG").touch()
        bare, ours = (
            median_seconds([lambda walk=walk: walk(root)] * 7, time.process_time)
            for walk in (_bare_scan, scan)
        )
    print_table(
        ["files", "scandir and stat, s", "scan, s", "ratio"], [(f"{files:,}", bare, ours, ours / bare)]
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--files", type=int, default=100_000, help="how many files to scan")
    parser.add_argument("--only", choices=["agreement", "speed", "huge", "scanning"])
    options = parser.parse_args()
    parts = {
        huge: options.data / "camera" / "Nikon D90.jpg",  # first: a child's peak starts from its parent's
        agreement: options.data / "formats",
        speed: options.data / "camera",
        scanning: options.files,
    }
    for part, argument in parts.items():
        if options.only in (None, part.__name__):
            part(argument)


if __name__ == "__main__":
    main()
