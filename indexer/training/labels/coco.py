"""COCO JSON: objects marked by polygons, by run-length masks, or by boxes alone."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.tables import read_text

MAX_BYTES = 2**30  # COCO's own training file has 450 MB
LONGEST_SIDE = 2**20
UNMARKED = -1


@dataclass(frozen=True, eq=False)
class Shape:
    """One object, in pixels of its photo."""

    category: int
    """Its place in `Coco.names`."""
    corners: Array
    """Left, top, right and bottom."""
    polygons: list[Array]
    run_ends: Array | None = None
    """Where each run of off and on pixels ends, going down the columns."""


@dataclass(frozen=True, eq=False)
class CocoPhoto:
    width: int
    height: int
    shapes: list[Shape] = field(default_factory=list)

    def draw(self, side: int) -> Array:
        """The category of each pixel, or UNMARKED, at most `side` across. Small objects lie on large ones."""
        scale = min(1.0, side / max(self.width, self.height))
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        steps = np.array([self.width, self.height]) / size
        x, y = (
            ((np.arange(count) + 0.5) * step).astype(int) for count, step in zip(size, steps, strict=True)
        )
        categories = np.full(size[::-1], UNMARKED, np.int32)
        covers = []
        for shape in self.shapes:
            if shape.run_ends is not None:
                cover = np.searchsorted(shape.run_ends, x * self.height + y[:, None], side="right") % 2 == 1
            else:
                cover = np.any([_inside(polygon, x + 0.5, y + 0.5) for polygon in shape.polygons], axis=0)
            covers.append((np.flatnonzero(cover), shape.category))
        for cells, category in sorted(covers, key=lambda pair: -len(pair[0])):
            categories.flat[cells] = category
        return categories


@dataclass(frozen=True, eq=False)
class Coco:
    names: list[str]
    photos: dict[Path, CocoPhoto]


def read_coco(path: Path) -> Coco:
    try:
        document = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise SightwordsError(f"{path} is not valid JSON: {error}.") from error
    for key in ("images", "annotations", "categories"):
        if not isinstance(document, dict) or not isinstance(document.get(key), list):
            raise SightwordsError(f'{path} is not a COCO file: it has no list of "{key}".')
    where = ""
    try:
        names: list[str] = []
        places: dict[str, int] = {}
        for number, category in enumerate(document["categories"], 1):
            where = f"category {number}"
            places[_new_id(category, places)] = len(names)
            if category["name"] is None:
                raise KeyError("name")
            names.append(str(category["name"]))
        photos: dict[Path, CocoPhoto] = {}
        by_id: dict[str, CocoPhoto] = {}
        for number, image in enumerate(document["images"], 1):
            where = f"image {number}"
            photo = CocoPhoto(int(float(image["width"])), int(float(image["height"])))
            if not 0 < min(photo.width, photo.height) <= max(photo.width, photo.height) <= LONGEST_SIDE:
                raise ValueError(f"{photo.width} x {photo.height} is not the size of a photo")
            by_id[_new_id(image, by_id)] = photos.setdefault(_find(path, str(image["file_name"])), photo)
        for number, annotation in enumerate(document["annotations"], 1):
            where = f"annotation {number}"
            for key, known in (("image_id", by_id), ("category_id", places)):
                if str(annotation[key]) not in known:
                    raise ValueError(f"its {key}, {annotation[key]}, is not listed in the file")
            photo = by_id[str(annotation["image_id"])]
            photo.shapes.append(_shape(annotation, places[str(annotation["category_id"])], photo))
    except KeyError as error:
        raise SightwordsError(f'{path}, {where}: "{error.args[0]}" is missing.') from error
    except (TypeError, ValueError, OverflowError) as error:
        raise SightwordsError(f"{path}, {where}: {error}.") from error
    return Coco(names, photos)


def _new_id(entry: dict[str, Any], taken: dict[str, Any]) -> str:
    """As text, since tools write 7 in one place and "7" in another."""
    if (key := str(entry["id"])) in taken:
        raise ValueError(f"the id {key} is used twice")
    return key


def _find(path: Path, file_name: str) -> Path:
    """Look where the labelling tools, and COCO itself, put photos: instances_val.json goes with val/."""
    name, subset = Path(file_name.replace("\\", "/")), path.stem.rpartition("_")[2]
    for relative in (name, name.name):
        for base in (path.parent, path.absolute().parent.parent):
            for folder in (".", "images", "data", subset, f"images/{subset}"):
                if (found := base / folder / relative).is_file():
                    return found
    raise ValueError(f"{file_name} is not beside the file, nor in an images folder there")


def _shape(annotation: dict[str, Any], category: int, photo: CocoPhoto) -> Shape:
    outline = annotation.get("segmentation")
    run_ends, polygons = None, []
    if isinstance(outline, dict):
        run_ends = _run_ends(outline, photo)
    elif outline:
        parts = outline if isinstance(outline[0], list) else [outline]
        polygons = [points for part in parts if len(points := _points(part)) >= 3]
    if annotation.get("bbox"):
        box = _points(annotation["bbox"])
        if len(box) != 2 or (box[1] < 0).any():
            raise ValueError("a bbox is x, y, width and height")
        corners = box.cumsum(axis=0)
    elif polygons:
        corners = np.stack([np.concatenate(polygons).min(axis=0), np.concatenate(polygons).max(axis=0)])
    elif run_ends is not None:
        corners = _corners_of_runs(run_ends, photo.height)
    else:
        raise ValueError("it has neither a segmentation nor a bbox")
    (left, top), (right, bottom) = np.clip(corners, 0, (photo.width, photo.height))
    if run_ends is None and not polygons:
        polygons = [np.array([(left, top), (right, top), (right, bottom), (left, bottom)])]
    return Shape(category, np.array([left, top, right, bottom]), polygons, run_ends)


def _inside(polygon: Array, x: Array, y: Array) -> Array:
    """(y, x): whether an odd number of edges lie left of each point. Pillow's fill would add a rim."""
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, 1, axis=0).T
    rows, edges = np.nonzero((y0 < y[:, None]) != (y1 < y[:, None]))
    crossings = x0[edges] + (y[rows] - y0[edges]) * (x1 - x0)[edges] / (y1 - y0)[edges]
    flips = np.zeros((len(y), len(x) + 1), bool)
    np.logical_xor.at(flips, (rows, np.searchsorted(x, crossings)), True)
    inside: Array = np.logical_xor.accumulate(flips, axis=1)[:, :-1]
    return inside


def _points(numbers: Any) -> Array:
    values = np.asarray(numbers, np.float64)
    if values.size % 2 or not (np.abs(values) <= LONGEST_SIDE).all():
        raise ValueError("its coordinates are not pairs of x and y in pixels")
    return values.reshape(-1, 2)


def _run_ends(mask: dict[str, Any], photo: CocoPhoto) -> Array:
    height, width = mask["size"]
    if (width, height) != (photo.width, photo.height):
        raise ValueError(f"its mask is {width} x {height}, but its image is {photo.width} x {photo.height}")
    counts = mask["counts"]
    runs = np.array(_unpack_runs(counts) if isinstance(counts, str) else counts, np.int64).ravel()
    if (runs < 0).any() or runs.sum() != math.prod(mask["size"]):
        raise ValueError("its run lengths do not add up to the size of its mask")
    return runs.cumsum()


def _unpack_runs(text: str) -> list[int]:
    """Signed numbers, five bits to a character. From the fourth on, each adds to the last but one."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - ord("0")
        if not 0 <= code < 64 or shift > 60:
            raise ValueError("its run lengths are damaged")
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (1 << shift) if code & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _corners_of_runs(run_ends: Array, height: int) -> Array:
    first, after = run_ends[: len(run_ends) // 2 * 2].reshape(-1, 2).T
    x, y = np.divmod(np.stack([first, after - 1])[:, after > first], height)
    if not x.size:
        return np.zeros((2, 2))
    top, bottom = (0, height) if (x[0] != x[1]).any() else (y.min(), y.max() + 1)
    return np.array([(x.min(), top), (x.max() + 1, bottom)])
