"""Whether bursts and edits are stacked, unrelated photos are not, and the sharpest frame leads.

Names, cameras and dates are made up; the pictures are real. The thresholds were chosen on the even-numbered
clips and on the first half of each set of photos. Bursts bear no camera's mark, and a cut in a clip counts
against them.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageFilter, ImageOps

from benchmarks.edits import EDITS, Picture, Random, invoice
from benchmarks.support import arguments, print_table
from indexer.catalog.stacks import Member
from indexer.files.thumbnails import encode_thumbnail
from indexer.metadata import Metadata
from indexer.stacking.grouping import members_among
from indexer.stacking.sights import Sights
from indexer.stacking.stills import KnownStill

START = datetime(2021, 5, 6, 7, 8, 9)
FRAMES, CLIP_RATE, SERIES = 6, 15, 10
NAMINGS = {
    "Apple": ("IMG_0042.HEIC", "IMG_E0042.HEIC", True),
    "Google Takeout, date lost": ("IMG_0042.JPG", "IMG_0042-edited.JPG", False),
    "Google Photos": ("PXL_20210506_070809123.MP.jpg", "PXL_20210506_070809123~2.jpg", True),
    "Samsung": ("20210506_070809.jpg", "20210611_184455.jpg", True),
    "Lightroom, from RAW": ("DSC_0042.NEF", "DSC_0042-Edit.tif", True),
    "darktable, from RAW": ("_MG_0042.CR2", "darktable_exported/_MG_0042_01.jpg", True),
    "renamed, in another folder": ("DSC_0042.JPG", "Best/Holiday-07.jpg", True),
}
"""The original's name, the edit's, and whether the edit keeps the date and the camera."""
UNRELATED = ("everyday", "buildings", "msrc/test/images", "faces", "covers/reference", "text/receipts")


class File(NamedTuple):
    name: str
    size: tuple[int, int]
    thumbnail: bytes
    said: Metadata


def file(name: str, picture: Picture, seconds: float | None) -> File:
    small = picture.convert("RGB")
    small.thumbnail((512, 512))
    return redated(File(name, picture.size, encode_thumbnail(np.asarray(small)), Metadata()), name, seconds)


def redated(given: File, name: str, seconds: float | None) -> File:
    raw = name.endswith((".NEF", ".CR2"))
    if seconds is None:
        return given._replace(name=name, said=Metadata(raw=raw))
    taken = (START + timedelta(seconds=int(seconds))).isoformat()
    said = Metadata(taken, "Acme One", taken_source="exif", taken_precision="second", raw=raw)
    return given._replace(name=name, said=said)


def members(files: Sequence[File]) -> list[Member]:
    stills = [
        KnownStill(number, bytes([number]), each.size, (f"1/{each.name}",), number, each.said)
        for number, each in enumerate(files)
    ]
    return list(members_among(stills, Sights(lambda number: files[number].thumbnail, {}.get)))


def joins(files: Sequence[File]) -> int:
    """How many fewer tiles than files there are."""
    found = members(files)
    return len(found) - len({each.stack_id for each in found})


def frames_of(clip: Path, numbers: set[int]) -> dict[int, Picture]:
    video, found = cv2.VideoCapture(str(clip)), {}
    for number in range(max(numbers) + 1):
        if video.grab() and number in numbers:
            found[number] = Image.fromarray(video.retrieve()[1][..., ::-1])
    return found


def bursts(clips: Sequence[Path], random: Random) -> None:
    steps, first = (2, 5, 15), 20
    tiles: dict[int, list[int]] = {step: [] for step in steps}
    led: Counter[float] = Counter()
    for clip in clips:
        frames = frames_of(clip, {first + step * n for step in steps for n in range(FRAMES)})
        for step in (step for step in steps if first + step * (FRAMES - 1) in frames):
            files = [
                file(f"IMG_000{n}.jpg", frames[first + step * n], step * n / CLIP_RATE) for n in range(FRAMES)
            ]
            tiles[step].append(FRAMES - joins(files))
        for blur in (0.5, 1.0):
            sharp = int(random.integers(FRAMES))
            pictures = [
                frames[first + 2 * n].filter(ImageFilter.GaussianBlur(blur * (n != sharp)))
                for n in range(FRAMES)
            ]
            found = members([file(f"IMG_000{n}.jpg", each, 0) for n, each in enumerate(pictures)])
            if own := [
                each
                for each in found
                if any((m.photo_id, m.stack_id) == (sharp, each.stack_id) for m in found)
            ]:
                led[-blur] += 1
                led[blur] += max(own, key=lambda each: each.precedence).photo_id == sharp
    print_table(
        ("frames a second", "bursts", "one tile", "tiles a burst"),
        [(CLIP_RATE / step, len(each), each.count(1), float(np.mean(each))) for step, each in tiles.items()],
    )
    for blur in (0.5, 1.0):
        print(
            f"With the others blurred by {blur} pixels, the untouched frame led {led[blur]} of {led[-blur]}"
        )


def edits(paths: Sequence[Path], random: Random) -> None:
    stacked: Counter[str] = Counter()
    leading: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    for path, (kind, edit) in zip(paths, itertools.cycle(EDITS.items())):
        picture = Image.open(path).convert("RGB")
        pair = file("", picture, 0), file("", edit(picture, random), 0)
        for naming, (name, edit_name, is_dated) in NAMINGS.items():
            found = members([redated(pair[0], name, 0), redated(pair[1], edit_name, 0 if is_dated else None)])
            stacked[naming] += bool(found)
            leading[naming] += bool(found) and max(found, key=lambda each: each.precedence).photo_id == 1
            missed[kind] += not found
    print_table(
        ("names", "edits", "stacked", "led by the edit"),
        [(n, len(paths), stacked[n], leading[n]) for n in NAMINGS],
    )
    print("Missed:", dict(+missed))


def series(data: Path, random: Random, count: int, half: int) -> Iterator[tuple[str, list[Path | Picture]]]:
    """Neighbours by name, which in most sets show one subject or place."""
    for folder in UNRELATED:
        paths = sorted(
            (data / folder).rglob("*.jpg"), key=lambda p: re.sub(r"\d+", lambda d: d[0].zfill(9), p.name)
        )
        yield folder, list(paths[half * len(paths) // 2 :][: min(count, len(paths) // 2)])
    pages = [ImageOps.scale(invoice(random, 9), 0.5) for _ in range(SERIES)]
    yield "invoices on a table", [ImageOps.expand(page, 80, (120, 80, 50)) for page in pages]


def unrelated(data: Path, random: Random, count: int, half: int) -> None:
    rows = []
    for kind, sources in series(data, random, count, half):
        # A camera's frames are all of one size.
        pictures = [ImageOps.fit(Image.open(s), (512, 384)) if isinstance(s, Path) else s for s in sources]
        files = [file(f"IMG_{n:04}.jpg", each, 0) for n, each in enumerate(pictures)]
        runs = [files[start : start + SERIES] for start in range(0, len(files), SERIES)]
        row = [
            sum(joins([redated(each, each.name, gap * n) for n, each in enumerate(run)]) for run in runs)
            for gap in (0, 1, 2)
        ]
        pairs = list(zip(files[::2], files[1::2], strict=False))
        named = [[redated(one, "a.jpg", None), redated(other, "a-edited.jpg", None)] for one, other in pairs]
        scans = [[redated(one, "x/a.jpg", 0), redated(other, "y/b.jpg", 0)] for one, other in pairs]
        rows.append((kind, len(files), *row, sum(map(joins, named)), sum(map(joins, scans))))
    print_table(
        (
            "wrongly stacked",
            "photos",
            "in one second",
            "1 s apart",
            "2 s apart",
            "named as an edit",
            "one date, two folders",
        ),
        rows,
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--photos", type=int, default=84, help="of each set")
    parser.add_argument("--development", action="store_true", help="the half that thresholds were chosen on")
    parser.add_argument("--only", choices=("bursts", "edits", "unrelated"))
    given = parser.parse_args()
    half, random = int(not given.development), np.random.default_rng(0)
    cv2.setNumThreads(1)
    if given.only in (None, "bursts"):
        bursts(sorted((given.data / "video/clips").glob("*.mp4"))[half::2], random)
    if given.only in (None, "edits"):
        edits(sorted((given.data / "everyday").rglob("*.jpg"))[500 * half :][: given.photos], random)
    if given.only in (None, "unrelated"):
        unrelated(given.data, random, given.photos, half)


if __name__ == "__main__":
    main()
