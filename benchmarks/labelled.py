"""The labelled collections as one kind of table: which photos show which phrases.

Each has a `development` part, on which anything may be fitted, and a `test` part, on which nothing is.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np

from annotate.arrays import Array
from annotate.tables import read_table
from annotate.tag import Box
from benchmarks.support import FIFTEEN

THINGS = Path(__file__).with_name("things")
LEAST_AREA = 0.005
"""A thing whose boxes each cover less of the photo than this counts neither as shown nor as absent."""
FEWEST_PHOTOS = 8
ASKED_AS = {
    "mouse": "computer mouse",
    "remote": "remote control",
    "sports ball": "ball",
    "tie": "necktie",
    "tv": "television",
}
WORD_LANGUAGES = ("de", "fr", "es", "it", "cs", "ru", "ja", "zh")
CAPTION_LANGUAGES = ("en", "de", "fr", "cs", "ar", "zh")
MSRC_PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Labelled:
    paths: Sequence[Path]
    phrases: Sequence[str]
    truth: Array
    """int8 (photos, phrases): 1 where the photo shows the phrase, -1 where it does not, 0 if unclear."""
    held_out: Array
    """By photo: whether it is in the test part."""

    def of_photos(self, chosen: Array) -> Self:
        paths = [self.paths[row] for row in np.arange(len(self.paths))[chosen]]
        return type(self)(paths, self.phrases, self.truth[chosen], self.held_out[chosen])

    def of_phrases(self, chosen: Array) -> Self:
        phrases = [self.phrases[column] for column in np.arange(len(self.phrases))[chosen]]
        return type(self)(self.paths, phrases, self.truth[:, chosen], self.held_out)

    @property
    def development(self) -> Self:
        """With every photo, as a library has them, but without the labels of the test part."""
        return type(self)(self.paths, self.phrases, self.truth * ~self.held_out[:, None], self.held_out)

    @property
    def common(self) -> Self:
        """With only the phrases that enough photos show for their measures to mean something."""
        return self.of_phrases((self.truth > 0).sum(axis=0) >= FEWEST_PHOTOS)


def everyday_boxes(data: Path) -> dict[tuple[Path, str], list[Box]]:
    boxes = defaultdict(list)
    for row in read_table(data / "everyday" / "objects.csv", ["path", "name", "x", "y", "w", "h"]):
        box = float(row["x"]), float(row["y"]), float(row["w"]), float(row["h"])
        boxes[data / "everyday" / row["path"], ASKED_AS.get(row["name"], row["name"])].append(box)
    return dict(boxes)


def everyday(data: Path, people: bool = False) -> Labelled:
    """The things, or else "person" alone, whom every photo shows. Every second photo is held out."""
    boxes, paths = everyday_boxes(data), sorted((data / "everyday" / "images").iterdir())
    names = ["person"] if people else sorted({name for _, name in boxes} - {"person"})
    truth = np.full((len(paths), len(names)), -1, np.int8)
    rows = {path: row for row, path in enumerate(paths)}
    for (path, name), found in boxes.items():
        if name in names:
            truth[rows[path], names.index(name)] = max(box[2] * box[3] for box in found) >= LEAST_AREA
    return Labelled(paths, names, truth, np.arange(len(paths)) % 2 == 1)


def pairs(things: Labelled) -> Labelled:
    """Every two of the things, as one query. A photo shows the pair if it shows both."""
    columns = list(combinations(range(len(things.phrases)), 2))
    truth = np.stack([things.truth[:, list(pair)].min(axis=1) for pair in columns], axis=1)
    phrases = [" ".join(things.phrases[column] for column in pair) for pair in columns]
    return Labelled(things.paths, phrases, truth, things.held_out)


def abstract(photos: Labelled) -> Labelled:
    """Words that name nothing that can be seen, asked of the same photos."""
    phrases = [row["word"] for row in read_table(THINGS / "abstract.csv", ["word"])]
    return Labelled(
        photos.paths, phrases, np.full((len(photos.paths), len(phrases)), -1, np.int8), photos.held_out
    )


def translations() -> list[tuple[str, str]]:
    """Words of eight languages, each with the concept that it names."""
    rows = read_table(THINGS / "translations.csv", ["concept"])
    return [(row[language], row["concept"]) for row in rows for language in WORD_LANGUAGES]


def msrc(data: Path) -> Labelled:
    tags = {
        data / "msrc" / part / row["path"]: row["tags"].split(";")
        for part in MSRC_PARTS
        for row in read_table(data / "msrc" / part / "tags.csv", ["path", "tags"])
    }
    truth = np.array([[1 if name in each else -1 for name in FIFTEEN] for each in tags.values()], np.int8)
    return Labelled(list(tags), FIFTEEN, truth, np.array([path.parts[-3] == "test" for path in tags]))


def kinds(data: Path) -> Labelled:
    """Flickr's black dogs, red shirts and so on."""
    rows = read_table(data / "flickr" / "kinds.csv", ["path", "kind", "shown"])
    paths, names = sorted((data / "flickr" / "images").iterdir()), sorted({row["kind"] for row in rows})
    truth, places = np.zeros((len(paths), len(names)), np.int8), {path: row for row, path in enumerate(paths)}
    for row in rows:
        truth[places[data / "flickr" / row["path"]], names.index(row["kind"])] = 2 * int(row["shown"]) - 1
    return Labelled(paths, names, truth, np.arange(len(paths)) % 2 == 1)


def captions(data: Path, collection: str, language: str | None = None) -> Labelled:
    """Each caption is taken to fit its own photo alone, though in truth it may fit others too."""
    folder = data / collection
    if language:
        rows = read_table(folder / "languages.csv", ["path", "language", "caption"])
        rows = [row for row in rows if row["language"] == language]
    else:
        rows = read_table(folder / "captions.csv", ["path", "caption"])
    paths = sorted((folder / "images").iterdir())
    own = np.array([paths.index(folder / row["path"]) for row in rows])
    truth = np.where(np.arange(len(paths))[:, None] == own, 1, -1).astype(np.int8)
    # Quotation marks, brackets and dashes in a caption would be read as the query language's.
    texts = [row["caption"].translate(str.maketrans('"“”„«»()-:*', " " * 11)) for row in rows]
    return Labelled(paths, texts, truth, np.arange(len(paths)) % 2 == 1)


def assorted(data: Path, name: str) -> Labelled:
    """One of the lists in things/: each thing is in the one photo that the list names, or in none."""
    rows, paths = read_table(THINGS / f"{name}.csv", ["thing", "path"]), sorted(data.glob("assorted/*/*.jpg"))
    truth = np.full((len(paths), len(rows)), -1, np.int8)
    for column, row in enumerate(rows):
        if row["path"]:
            truth[paths.index(data / "assorted" / row["path"]), column] = 1
    return Labelled(paths, [row["thing"] for row in rows], truth, np.full(len(paths), name == "test"))
