"""What the teaching benchmark teaches: the subjects of each collection, and the photos that a lesson gives.

Teaching's constants were chosen on two of the kinds, every second thing, person and MSRC concept, and
Imagenette's training photos, in libraries of 20 to 1,160 photos. The rest are test subjects. Four constants
of the name's reading were then adjusted on all five kinds, so theirs are all development figures.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.tables import read_table
from annotate.tag import Box
from benchmarks import labelled
from benchmarks.labelled import Labelled

DEVELOPMENT_KINDS = ("black dog", "red shirt")
FEWEST_THINGS = 15
FEWEST_PORTRAITS = 10
FEWEST_SCENES = 20
PEOPLE = 14
"""Of each part."""


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    paths: Sequence[Path]
    truth: Array
    """By path: 1 where the photo shows it, -1 where it does not, 0 if unclear."""
    is_test: bool
    boxes: Mapping[Path, Sequence[Box]] = field(default_factory=dict)


def kinds(data: Path) -> Iterator[Subject]:
    table = labelled.kinds(data)
    for name, truth in zip(table.phrases, table.truth.T, strict=True):
        yield Subject(name, table.paths, truth, name not in DEVELOPMENT_KINDS)


def things(data: Path) -> Iterator[Subject]:
    boxes = labelled.everyday_boxes(data)
    for each in _alternating(labelled.everyday(data), FEWEST_THINGS):
        own = {path: found for (path, name), found in boxes.items() if name == each.name}
        yield Subject(each.name, each.paths, each.truth, each.is_test, own)


def people(data: Path) -> list[Subject]:
    rows = read_table(data / "faces" / "people.csv", ["path", "person"])
    table = _classes({data / "faces" / row["path"]: [f"{int(row['person']):03}"] for row in rows})
    return _alternating(table, FEWEST_PORTRAITS)[: 2 * PEOPLE]


def scenes(data: Path) -> list[Subject]:
    tags = {
        data / "msrc" / part / row["path"]: row["tags"].split(";")
        for part in labelled.MSRC_PARTS
        for row in read_table(data / "msrc" / part / "tags.csv", ["path", "tags"])
    }
    return _alternating(_classes(tags), FEWEST_SCENES)


def imagenette(data: Path) -> Iterator[Subject]:
    """The classes' test photos, among one of each other ImageNet class. Their training photos developed."""
    classes = {path: [path.parent.name] for path in sorted(data.glob("imagenette/test/*/*"))}
    table = _classes(classes | {path: [] for path in sorted(data.glob("assorted/*/*.jpg"))})
    for name, truth in zip(table.phrases, table.truth.T, strict=True):
        yield Subject(name, table.paths, truth, is_test=True)


def regions_in(region_map: Array, boxes: Sequence[Box]) -> list[int]:
    """What a person would click: the regions that lie mostly in the boxes, or else the one that does most."""
    rows, columns = (np.indices(region_map.shape).T + 0.5).T / np.reshape(region_map.shape, (2, 1, 1))
    inside = np.any(
        [(x <= columns) & (columns <= x + w) & (y <= rows) & (rows <= y + h) for x, y, w, h in boxes], axis=0
    )
    shares = np.bincount(region_map.ravel(), inside.ravel()) / np.bincount(region_map.ravel())
    return [int(region) for region in np.flatnonzero(shares >= min(0.5, shares.max()))]


def _classes(shown: Mapping[Path, Sequence[str]]) -> Labelled:
    names = sorted({name for each in shown.values() for name in each if name})
    truth = np.array([[1 if name in each else -1 for name in names] for each in shown.values()], np.int8)
    return Labelled(list(shown), names, truth, np.zeros(len(shown), bool))


def _alternating(table: Labelled, fewest: int) -> list[Subject]:
    """Those that enough photos show, by name. Every second one is a test subject."""
    table = table.of_phrases((table.truth > 0).sum(axis=0) >= fewest)
    return [
        Subject(name, table.paths, table.truth[:, column], column % 2 == 1)
        for column, name in enumerate(table.phrases)
    ]
