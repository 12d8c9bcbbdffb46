"""Where reading ends: small print in 12-megapixel photos, turned receipts and a tall screenshot.

The pictures go through a library with default settings, so a photo that is passed over counts as unread.
"""

import random
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from annotate.tables import read_table
from benchmarks.support import arguments, print_table, processor_seconds
from benchmarks.text import long_words, score_of, stock_seconds
from indexer.library import Library
from indexer.records import IndexOptions

TWELVE_MEGAPIXELS = (4000, 3000)


def written(image, corner, size, lines, pitch=1.4, colour="black"):
    for number, line in enumerate(lines):
        place = corner[0], corner[1] + number * size * pitch
        ImageDraw.Draw(image).text(place, line, colour, ImageFont.load_default(size))
    return image.filter(ImageFilter.GaussianBlur(0.7)), " ".join(lines)


def cases(data):
    """The kind of each, its picture, and what is written in it."""
    rows = [
        row for row in read_table(data / "text" / "text.csv", ["path", "text"]) if "receipts" in row["path"]
    ]
    rng, vocabulary = random.Random(0), sorted(long_words(" ".join(row["text"] for row in rows)))

    def lines(count, length):
        return [" ".join(rng.sample(vocabulary, length)) for _ in range(count)]

    for size in (12, 16, 24):
        for path in sorted(data.glob("camera/*.[jJ][pP][gG]")):
            scene = ImageOps.fit(Image.open(path).convert("RGB"), TWELVE_MEGAPIXELS)
            x, y = rng.randrange(3000), rng.randrange(2800)
            scene.paste("white", (x, y, x + 20 * size, y + 6 * size))
            yield (
                f"a label of {size}-pixel print in a scene",
                *written(scene, (x + size, y + size), size, lines(3, 3)),
            )
        paper = Image.new("RGB", TWELVE_MEGAPIXELS, (215, 210, 200))
        yield f"a page of {size}-pixel print", *written(paper, (600, 500), size, lines(30, 8))
    for row, degrees in zip(rows[1::4], (90, 180, 270, 15) * 2, strict=False):
        receipt = Image.open(data / "text" / row["path"]).convert("RGB")
        turned = receipt.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        yield "receipts turned by 15, 90, 180 and 270 degrees", turned, row["text"]
    screen = Image.new("RGB", (1080, 12_000), (20, 20, 28))
    yield "a screenshot of 1,080 x 12,000", *written(screen, (30, 40), 26, lines(40, 4), 11.3, "white")


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as scratch, closing(Library(Path(scratch) / "library")) as library:
        (folder := Path(scratch).resolve() / "photos").mkdir()
        asked = defaultdict(list)
        for number, (kind, picture, text) in enumerate(cases(data)):
            picture.save(path := folder / f"{number}.jpg", quality=88)
            asked[kind] += [(f"text:{word}", path) for word in long_words(text)]
        library.index([folder], IndexOptions(text="none"))
        seconds, found = 0, defaultdict(list)
        for scope in ("likely", "all"):
            seconds += processor_seconds(lambda: library.index(options=IndexOptions(text=scope, jobs=1)))  # noqa: B023
            for kind, pairs in asked.items():
                found[kind].append(sum(score_of(library, *pair) > 0 for pair in pairs) / len(pairs))
        print_table(("words found", "likely", "all"), [(kind, *shares) for kind, shares in found.items()])
        paths = sorted(folder.iterdir())
        print(f"Seconds a picture: {seconds / len(paths):.2f}; stock RapidOCR {stock_seconds(paths):.2f}")
