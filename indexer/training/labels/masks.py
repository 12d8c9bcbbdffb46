"""Photos whose pixels are labelled, from indexed PNGs or from COCO JSON."""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.regions.truth import BACKGROUND, VOID
from annotate.tag import Box
from annotate.wording import name_key
from indexer.files.decoding import decode
from indexer.files.formats import identify
from indexer.files.metadata.embedded import blocks_of
from indexer.files.orientation import SIDEWAYS
from indexer.files.reading import reading
from indexer.training.labels.coco import UNMARKED, Coco, read_coco
from indexer.training.labels.indexed_masks import LABELMAP, pair_masks, read_labelmap

MASK_SIDE = 512
NOT_CONCEPTS = dict.fromkeys(("void", "unlabeled", "unlabelled", "ignore", "ignored"), VOID) | {
    "background": BACKGROUND
}
SCENE_COVER = 0.5
"""Marks that cover more of their photos than this map whole scenes, and their gaps are unknown.
Marks that cover less pick out objects, and the rest is background."""
COVER_SAMPLE = 100
FLIPPED_AXES = {5: (), 6: (1,), 7: (0, 1), 8: (0,)}
"""After transposing, by EXIF orientation."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Masks:
    names: Sequence[str]
    photos: Sequence[Path]
    labels: Callable[[Path], Array]
    """A photo's upright label map, at most MASK_SIDE across: places in `names`, BACKGROUND or VOID."""


def has_masks(source: Path) -> bool:
    return source.suffix.lower() == ".json" or ((source / LABELMAP).is_file() and (source / "masks").is_dir())


def read_masks(source: Path) -> Masks:
    if source.is_file():
        masks = _coco_masks(source)
    elif not source.exists():
        raise SightwordsError(f"{source} does not exist.")
    elif missing := [part for part in ("images/", "masks/", LABELMAP) if not (source / part).exists()]:
        raise SightwordsError(
            f"{source} lacks {' and '.join(missing)}. Masks are a folder with images/, masks/ and "
            f"{LABELMAP}, or a COCO JSON file."
        )
    else:
        masks = _indexed_masks(source)
    if not masks.photos:
        raise SightwordsError(f"{source} holds no masks.")
    return masks


def coco_boxes(coco: Coco, photo: Path) -> list[tuple[str, Box]]:
    """Each object's name and its box on the upright photo."""
    marks = coco.photos[photo]
    flips = _flips(photo, (marks.width, marks.height), "Its COCO entry")
    boxes = []
    for shape in marks.shapes:
        corners = shape.corners.reshape(2, 2) / (marks.width, marks.height)
        if flips is not None:
            corners = np.where([1 in flips, 0 in flips], 1 - corners[:, ::-1], corners[:, ::-1])
        (x, y), (width, height) = corners.min(axis=0).tolist(), np.ptp(corners, axis=0).tolist()
        boxes.append((coco.names[shape.category], (x, y, width, height)))
    return boxes


def _indexed_masks(folder: Path) -> Masks:
    labelmap, pairs = read_labelmap(folder / LABELMAP), pair_masks(folder)
    names, table = _concepts(labelmap.names, [labelmap.draw(mask, 64)[0] for mask in _sample(pairs.values())])

    def labels(photo: Path) -> Array:
        places, size = labelmap.draw(pairs[photo], MASK_SIDE)
        return _upright(table[places], _flips(photo, size, f"Its mask, {pairs[photo]},"))

    return Masks(names, list(pairs), labels)


def _coco_masks(path: Path) -> Masks:
    coco = read_coco(path)
    names, table = _concepts(coco.names, [marks.draw(64) for marks in _sample(coco.photos.values())])

    def labels(photo: Path) -> Array:
        marks = coco.photos[photo]
        flips = _flips(photo, (marks.width, marks.height), f"Its entry in {path}")
        return _upright(table[marks.draw(MASK_SIDE)], flips)

    return Masks(names, list(coco.photos), labels)


def _sample(items: Collection[T]) -> list[T]:
    return list(items)[:: len(items) // COVER_SAMPLE + 1]


def _concepts(written: Sequence[str], sample: Sequence[Array]) -> tuple[list[str], Array]:
    """The distinct concepts, and the label of each written name, then of IGNORED and of UNMARKED."""
    names: list[str] = []
    known: dict[str, int] = {**NOT_CONCEPTS, "": VOID}
    for name in written:
        if name_key(name) not in known:
            known[name_key(name)] = len(names)
            names.append(
                "".join(each for each in name if unicodedata.category(each) not in ("Cc", "Cs")).strip()
            )
    cover = sum((places != UNMARKED).mean() for places in sample)
    unmarked = VOID if cover > SCENE_COVER * len(sample) else BACKGROUND
    return names, np.array([*(known[name_key(name)] for name in written), VOID, unmarked], np.int32)


def _flips(photo: Path, size: tuple[int, int], marks: str) -> tuple[int, ...] | None:
    """None if marks of this size fit the upright photo; else how to turn marks drawn on it as stored."""
    try:
        decoded = decode(photo, side=16)
        if size == (decoded.width, decoded.height):
            return None
        if size == (decoded.height, decoded.width) and decoded.format != "RAW":
            with reading(photo) as file:
                orientation = blocks_of(file, identify(file)).orientation
            if orientation in SIDEWAYS:
                return FLIPPED_AXES[orientation]
    except SightwordsError as error:
        raise SightwordsError(f"{photo}: {error}") from error
    raise SightwordsError(
        f"{photo} is {decoded.width} x {decoded.height}. {marks} has the wrong size: {size[0]} x {size[1]}."
    )


def _upright(labels: Array, flips: tuple[int, ...] | None) -> Array:
    return labels if flips is None else np.flip(labels.T, flips)
