"""Whether edits of a photo are recognised as that photo, and other shots of its subject are not."""

import io
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from annotate.arrays import Array, Pixels
from annotate.matching.edits import KnownMiniatures, Likeness, compare_pictures
from annotate.matching.miniature import miniature
from benchmarks.support import arguments, print_table
from indexer.files.thumbnails import encode_thumbnail

SOURCES = ("buildings", "assorted/test", "everyday", "msrc/test/images", "covers/queries")
Random = np.random.Generator
Picture = Image.Image


def saved(picture: Picture, quality: int) -> Picture:
    picture.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def thumbnail(picture: Picture) -> Pixels:
    picture = picture.convert("RGB")
    picture.thumbnail((512, 512))
    return np.asarray(Image.open(io.BytesIO(encode_thumbnail(np.asarray(picture)))))


def cropped(picture: Picture, random: Random, least: float, most: float) -> Picture:
    size = picture.size * random.uniform(least, most, 2)
    corner = (picture.size - size) * random.random(2)
    return picture.crop((*corner, *(corner + size)))


def straightened(picture: Picture, random: Random) -> Picture:
    turned = picture.rotate(random.uniform(1, 6) * random.choice([-1, 1]), Image.Resampling.BICUBIC)
    return ImageOps.crop(turned, max(picture.size) // 16)


def captioned(picture: Picture, random: Random) -> Picture:
    picture, (width, height) = picture.copy(), picture.size
    font = ImageFont.load_default(width * random.uniform(0.03, 0.07))
    place = width * 0.05, height * random.uniform(0.05, 0.85)
    ImageDraw.Draw(picture).text(
        place, "Our summer, 2019", "white", font, stroke_width=1, stroke_fill="black"
    )
    return picture


def retouched(picture: Picture, random: Random) -> Picture:
    """A spot is painted over with what lies beside it."""
    side = int(min(picture.size) * random.uniform(0.04, 0.12))
    x, y = (int(random.integers(side, length - 2 * side)) for length in picture.size)
    picture, spot = picture.copy(), Image.new("L", (side, side))
    ImageDraw.Draw(spot).ellipse((0, 0, side, side), 255)
    picture.paste(picture.crop((x - side, y, x, y + side)), (x, y), spot)
    return picture


def exposed(picture: Picture, random: Random) -> Picture:
    gamma, gain = np.exp(random.uniform(-0.5, 0.5)), random.uniform(0.7, 1.4)
    return picture.point(lambda level: min(255, round(255 * gain * (level / 255) ** gamma)))


def recoloured(picture: Picture, random: Random) -> Picture:
    vivid = np.asarray(ImageEnhance.Color(picture).enhance(random.uniform(0.5, 1.8)))
    return Image.fromarray((vivid * random.uniform(0.8, 1.2, 3)).clip(0, 255).astype(np.uint8))


EDITS: dict[str, Callable[[Picture, Random], Picture]] = {
    "saved again": lambda picture, random: saved(picture, int(random.integers(30, 80))),
    "resized": lambda picture, random: ImageOps.scale(picture, random.uniform(0.3, 0.9)),
    "turned or mirrored": lambda picture, random: picture.transpose(Image.Transpose(int(random.integers(7)))),
    "exposure": exposed,
    "colour": recoloured,
    "black and white": lambda picture, random: picture.convert("L", (*random.dirichlet((3, 4, 1)), 0)),
    "sharpened": lambda picture, random: picture.filter(ImageFilter.UnsharpMask(random.uniform(1, 4))),
    "cropped to 70-98% a side": lambda picture, random: cropped(picture, random, 0.7, 0.98),
    "cropped to 35-70% a side": lambda picture, random: cropped(picture, random, 0.35, 0.7),
    "straightened": straightened,
    "framed": lambda picture, random: ImageOps.expand(picture, int(random.integers(8, 60)), "white"),
    "captioned": captioned,
    "retouched": retouched,
    "mirrored, cropped and toned": lambda picture, random: exposed(
        recoloured(cropped(ImageOps.mirror(picture), random, 0.6, 0.95), random), random
    ),
}


def invoice(random: Random, points: int) -> Picture:
    """A4 at 150 dots an inch. Only the number and the amounts vary."""
    page, font = Image.new("RGB", (1240, 1754), "white"), ImageFont.load_default(points * 150 / 72)
    draw = ImageDraw.Draw(page)
    draw.rectangle((100, 100, 1140, 220), (30, 60, 120))
    draw.text((100, 280), f"Invoice 2024-{random.integers(1000):03}", "black", font)
    for row in range(12):
        draw.text((100, 420 + 60 * row), f"Maintenance of the heating, part {row + 1}", "black", font)
        draw.line((100, 460 + 60 * row, 1140, 460 + 60 * row), "grey")
    draw.text((950, 1200), f"{random.uniform(100, 999):.2f}", "black", font)
    return page


def frames(clip: Path, seconds: float) -> list[Picture]:
    video, found = cv2.VideoCapture(str(clip)), []
    for moment in (1, 1 + seconds):
        video.set(cv2.CAP_PROP_POS_MSEC, 1000 * moment)
        if (frame := video.read()[1]) is not None:
            found.append(Image.fromarray(frame[..., ::-1]))
    return found


def other_photos(data: Path, random: Random, count: int) -> Iterator[tuple[str, Picture, Picture]]:
    def some(kind: str, pairs: list[tuple[Path, Path]]) -> Iterator[tuple[str, Picture, Picture]]:
        for number in random.permutation(len(pairs))[:count]:
            yield kind, Image.open(pairs[number][0]), Image.open(pairs[number][1])

    def neighbours(folder: str) -> list[tuple[Path, Path]]:
        return list(itertools.pairwise(sorted((data / folder).rglob("*.jpg"), key=lambda path: path.name)))

    yield from some("unrelated", neighbours("everyday"))
    yield from some("one cover, another camera", neighbours("covers"))
    yield from some("one college", neighbours("buildings"))
    yield from some("the next shot of a scene", neighbours("msrc"))
    for clip in sorted((data / "video/clips").rglob("*.mp4"))[:count]:
        for seconds in (0.3, 2):
            if len(pair := frames(clip, seconds)) == 2:
                yield f"frames {seconds} s apart", pair[0], pair[1]
    for _ in range(count // 2):
        points = int(random.integers(7, 13))
        yield "invoices on one template", invoice(random, points), invoice(random, points)


def pairs(data: Path, random: Random, count: int) -> Iterator[tuple[str, Pixels, Pixels]]:
    folders = [sorted((data / folder).rglob("*.jpg")) for folder in SOURCES]
    for number in range(count):
        paths = folders[number % len(folders)]
        photo = Image.open(paths[random.integers(len(paths))]).convert("RGB")
        earlier = thumbnail(photo)
        for kind, edit in EDITS.items():
            yield kind, earlier, thumbnail(saved(edit(photo, random), 90))
    for kind, one, other in other_photos(data, random, count):
        yield kind, thumbnail(one), thumbnail(other)


def time_miniatures(known: Array) -> None:
    start = time.process_time()
    prepared = KnownMiniatures(np.resize(known, (50_000, known.shape[1])))
    ready = time.process_time()
    for row in known[:100]:
        prepared.closest(row)
    each = (time.process_time() - ready) / len(known[:100])
    print(f"50,000 miniatures: {ready - start:.2f} s to prepare, {1000 * each:.1f} ms a search")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--photos", type=int, default=80)
    parser.add_argument("--seed", type=int, default=1, help="the thresholds were chosen with seed 0")
    given = parser.parse_args()
    verdicts: dict[str, Counter[Likeness]] = {}
    seconds: dict[str, float] = {}
    proposed: Counter[tuple[str, Likeness]] = Counter()
    known = []
    for kind, earlier, later in pairs(given.data, np.random.default_rng(given.seed), given.photos):
        start = time.process_time()
        verdicts.setdefault(kind, Counter())[compare_pictures(earlier, later)] += 1
        seconds[kind] = seconds.get(kind, 0) + time.process_time() - start
        known.append(miniature(later))
        proposed.update(
            (kind, found) for _, found in KnownMiniatures(miniature(earlier)[None]).closest(known[-1])
        )
    print_table(
        ("pairs", *(likeness.value for likeness in Likeness), "by miniatures: same", "doubtful", "ms"),
        [
            (
                kind,
                *(counts[each] for each in Likeness),
                proposed[kind, Likeness.SAME],
                proposed[kind, Likeness.DOUBTFUL],
                round(1000 * seconds[kind] / counts.total()),
            )
            for kind, counts in verdicts.items()
        ],
    )
    time_miniatures(np.array(known))


if __name__ == "__main__":
    main()
