"""Duplicates among resized and recompressed copies, with shifted views as negatives, against pHash."""

import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from annotate.features.kinds import FEATURE_SETS
from benchmarks.edits import invoice
from benchmarks.support import arguments, print_table
from indexer.library import Library
from indexer.records import IndexOptions

SOURCES = ("buildings", "assorted/test", "msrc/test/images", "covers/queries")
VIEW = 0.85
"""Each original is this much of a photo's width and height, which leaves room to shift the view."""
SHIFTS = ((0.02, 0.05), (0.05, 0.15))
"""One shifted view is drawn from each range, as a share of the side."""
FILTERS = (
    Image.Resampling.BILINEAR,
    Image.Resampling.BICUBIC,
    Image.Resampling.LANCZOS,
    Image.Resampling.BOX,
)

Pair = tuple[str, str]


def write_family(source: Path, stem: Path, random: np.random.Generator) -> list[str]:
    """An original, three copies and two shifted views. Returns the first four paths, the original first."""
    photo = Image.open(source).convert("RGB")
    size = np.rint(np.array(photo.size) * VIEW).astype(int)

    def save(name: str, picture: Image.Image, quality: int) -> str:
        picture.save(path := f"{stem}-{name}", quality=quality)
        return path

    def resized() -> Image.Image:
        smaller = np.rint(size * random.uniform(0.3, 0.9)).astype(int)
        return original.resize(tuple(smaller), FILTERS[random.integers(len(FILTERS))])

    for number, (least, most) in enumerate(SHIFTS):
        angle = random.uniform(0, np.pi / 2)
        corner = np.rint(size * random.uniform(least, most) * (np.cos(angle), np.sin(angle)))
        save(f"shifted-{number}.jpg", photo.crop((*corner, *(corner + size))), 92)
    original = photo.crop((0, 0, *size))
    return [
        save("original.jpg", original, 92),
        save("recompressed.jpg", original, int(random.integers(20, 70))),
        save("resized.jpg", resized(), int(random.integers(40, 90))),
        save("resized.webp", resized(), int(random.integers(40, 90))),
    ]


def write_enlarged_family(source: Path, stem: Path, random: np.random.Generator) -> list[str]:
    """An original, and copies with more pixels or more bytes. Every other original has a camera's name."""
    exif = Image.Exif()
    exif.update({Base.Model: "Pinhole One"} if random.random() < 0.5 else {})
    paths = [f"{stem}-{name}" for name in ("original.jpg", "enlarged.jpg", "finer.jpg", "lossless.png")]
    ImageOps.scale(Image.open(source).convert("RGB"), VIEW).save(paths[0], quality=85, exif=exif)
    original = Image.open(paths[0])
    enlarged = ImageOps.scale(original, random.uniform(1.2, 2.5), FILTERS[random.integers(3)])
    enlarged.save(paths[1], quality=int(random.integers(80, 96)))
    original.save(paths[2], quality=98)
    original.save(paths[3])
    return paths


def write_invoice_family(source: Path, stem: Path, random: np.random.Generator) -> list[str]:
    """One of many invoices on one template, and a JPEG of it at the same or a smaller size."""
    page = invoice(random, points=8)
    page.save(original := f"{stem}-original.png")
    copy = ImageOps.scale(page, random.choice([1, random.uniform(0.5, 0.9)]), FILTERS[random.integers(3)])
    copy.save(f"{stem}-copy.jpg", quality=int(random.integers(50, 90)))
    return [original, f"{stem}-copy.jpg"]


FAMILIES = {"reduced": write_family, "enlarged": write_enlarged_family, "invoices": write_invoice_family}


def pairs_within(groups: list[list[str]]) -> set[Pair]:
    return {pair for group in groups for pair in itertools.combinations(sorted(group), 2)}


def judged(found: set[Pair], truth: set[Pair]) -> tuple[float, float]:
    return len(found & truth) / max(len(found), 1), len(found & truth) / len(truth)


def phash_pairs(folder: Path) -> Iterator[tuple[int, set[Pair]]]:
    paths = sorted(map(str, folder.iterdir()))
    hashes = np.array([int(str(imagehash.phash(Image.open(path))), 16) for path in paths], np.uint64)
    distances = np.bitwise_count(hashes[:, None] ^ hashes)
    for bits in range(0, 12, 2):
        yield bits, {(paths[a], paths[b]) for a, b in np.argwhere(np.triu(distances <= bits, 1))}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--features", choices=FEATURE_SETS, default="sift", help="the result is the same")
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument("--copies", choices=FAMILIES, default="reduced")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    random = np.random.default_rng(given.seed)
    sources = [path for folder in SOURCES for path in sorted((given.data / folder).glob("*.jpg"))]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve() / "photos"
        folder.mkdir()
        chosen = random.permutation(len(sources))[: given.photos]
        families = [
            FAMILIES[given.copies](sources[number], folder / str(number), random) for number in chosen
        ]
        truth = pairs_within(families)
        library = Library(Path(scratch) / "library")
        library.index([folder], IndexOptions(given.features))
        seconds = []
        for _ in range(2):
            start = time.process_time()
            groups = library.duplicates()
            seconds.append(time.process_time() - start)
        found = pairs_within([[copy.path for copy in group.copies] for group in groups])
        rows = [("`duplicates`", *judged(found, truth))]
        rows += [(f"pHash within {bits} bits", *judged(pairs, truth)) for bits, pairs in phash_pairs(folder)]
        print_table(("pairs", "precision", "recall"), rows)
        marked = len({group.best for group in groups} & {family[0] for family in families})
        print(f"{library.count():,} photos; {marked} of {len(families)} originals marked best")
        print("{:.1f} s of processor time at first, and {:.2f} s the next time".format(*seconds))


if __name__ == "__main__":
    main()
