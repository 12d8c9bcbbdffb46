"""A folder of `images/`, PNGs in `masks/` whose values are labels, and a `labelmap.txt` that names them."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.tables import read_text
from indexer.files.formats import open_image
from indexer.files.reading import reading
from indexer.files.scanning import scan
from indexer.training.labels.coco import UNMARKED

LABELMAP = "labelmap.txt"
IGNORED = UNMARKED - 1
WHITE = 255
"""Marks pixels to ignore, by PASCAL VOC's custom, unless the label map names it."""
COLOURED_LINE = re.compile(r"(?P<name>[^:]+):\s*(?P<colour>\d+\s*,\s*\d+\s*,\s*\d+)\s*(:.*)?")
NUMBER_FIRST = re.compile(r"(?P<value>\d{1,5})[\s:,;=]+(?P<name>.+)")
NUMBER_LAST = re.compile(r"(?P<name>.+?)\s*[\s:,;=]\s*(?P<value>\d{1,5})")
HEADER = re.compile(r"(?i)((id|index|value|name|label|class)[ _,;:]*){2,}")
MASK_SUFFIX = re.compile(r"([_.-](mask|gt|labels?|seg)|\.jpe?g|\.png)$")


@dataclass(frozen=True)
class LabelMap:
    names: list[str]
    values: list[int]
    colours: list[int]
    """As 0xRRGGBB; empty unless the file gives them, as CVAT's do."""

    def draw(self, path: Path, side: int) -> tuple[Array, tuple[int, int]]:
        """Each pixel's place in `names`, UNMARKED or IGNORED, at most `side` across; and the full size."""
        try:
            with reading(path) as file:
                image = open_image(file, "PNG")
                scale = min(1.0, side / max(image.size))
                size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
                small = image.resize(size, Image.Resampling.NEAREST)
        except SightwordsError as error:
            raise SightwordsError(f"{path}: {error}") from error
        places = dict(zip(self.values, range(len(self.names)), strict=True))
        codes = np.asarray(small).astype(np.int32)
        if codes.ndim == 3:
            colours = np.asarray(small.convert("RGB")).astype(np.int32)
            if self.colours:
                places = dict(zip(self.colours, range(len(self.names)), strict=True))
                codes = colours @ np.array([1 << 16, 1 << 8, 1])
            elif (colours == colours[..., :1]).all():
                codes = colours[..., 0]
            else:
                raise SightwordsError(
                    f"{path} is in colour. Save it as an indexed or grey PNG, or give each line of "
                    f'{LABELMAP} its colour, as in "sky:0,128,255".'
                )
        present, inverse = np.unique(codes, return_inverse=True)
        if max(self.values) == 1 and 1 not in present:
            places.setdefault(WHITE, self.values.index(1))  # one concept, painted white on black
        places = {0: UNMARKED, WHITE: IGNORED} | places
        for code in present.tolist():
            if code not in places:
                what = (
                    f"colour #{code:06x}"
                    if small.mode.startswith("RGB") and self.colours
                    else f"value {code}"
                )
                raise SightwordsError(f"{path} holds the {what}, which {LABELMAP} does not name.")
        return np.array([places[code] for code in present.tolist()])[inverse], image.size


def read_labelmap(path: Path) -> LabelMap:
    """One name a line, counted from 0; or each with its number; or each with its colour."""
    lines = [" ".join(line.strip("\ufeff\u200b").split()) for line in read_text(path).splitlines()]
    filled = [line.rstrip(",;") for line in lines if line and not line.startswith("#")]
    filled = filled[1:] if filled and HEADER.fullmatch(filled[0]) else filled
    if not filled:
        raise SightwordsError(f"{path} names no labels.")
    for pattern in (COLOURED_LINE, NUMBER_FIRST, NUMBER_LAST):
        matches = [match for line in filled if (match := pattern.fullmatch(line))]
        if len(matches) < len(filled):
            continue
        names = [match["name"].strip(" \"'") for match in matches]
        if pattern is NUMBER_LAST and len(set(names)) < len(names):
            break  # the numbers belong to the names, as in "part 1" and "part 2"
        if pattern is COLOURED_LINE:
            colours = [list(map(int, match["colour"].split(","))) for match in matches]
            return LabelMap(names, list(range(len(names))), [r << 16 | g << 8 | b for r, g, b in colours])
        values = [int(match["value"]) for match in matches]
        if len(set(values)) < len(values):
            raise SightwordsError(f"{path} gives two labels the same number.")
        return LabelMap(names, values, [])
    values = list(range(len(filled))) if len(filled) > 1 else [1]
    return LabelMap([line.strip("\"'") for line in filled], values, [])


def pair_masks(folder: Path) -> dict[Path, Path]:
    """Each photo that has a mask, and its mask. They share a name, apart from endings such as `_mask`."""
    photos: dict[str, list[str]] = {}
    for name in sorted(scan(str(folder / "images"), follow_links=True).files):
        photos.setdefault(_stem(name), []).append(name)
    pairs: dict[Path, Path] = {}
    for name in sorted(scan(str(folder / "masks"), follow_links=True).files):
        mask, stem = folder / "masks" / name, _stem(name)
        if mask.suffix.lower() != ".png":
            raise SightwordsError(f"{mask} is not a PNG. Other formats can blur the labels.")
        found = photos.get(stem) or photos.get(MASK_SUFFIX.sub("", stem))
        if not found:
            raise SightwordsError(f"{mask} has no photo of the same name in {folder / 'images'}.")
        if len(found) > 1:
            raise SightwordsError(f"{mask} could belong to {found[0]} or to {found[1]}. Rename one.")
        if (photo := folder / "images" / found[0]) in pairs:
            raise SightwordsError(f"{photo} has two masks, {pairs[photo].name} and {mask.name}. Remove one.")
        pairs[photo] = mask
    return pairs


def _stem(name: str) -> str:
    return unicodedata.normalize("NFC", str(PurePosixPath(name).with_suffix(""))).casefold()
