"""Photo-level labels, from class folders, a `tags.csv` or a COCO file."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.tables import read_table, split_list
from annotate.tag import Box
from annotate.wording import keywords, name_key
from indexer.files.naming import SYSTEM_FOLDERS
from indexer.files.scanning import Scan, scan

TAGS_FILE = "tags.csv"
MAX_CLASSES = 2000
"""More is nearly always a column of captions or file names, and would take hours."""
NO_CLASS = "It is in no class folder."


@dataclass(frozen=True, eq=False)
class Labels:
    source: Path
    names: Sequence[str]
    photos: Mapping[Path, frozenset[int]]
    """The places in `names` of each photo's classes. A photo with none shows none of them."""
    boxes: Mapping[Path, Mapping[int, Box]] = field(default_factory=dict)
    """The largest object of each class in a photo, where the labels say."""
    skipped: Mapping[Path, str] = field(default_factory=dict)

    def truth(self, photos: Sequence[Path]) -> Array:
        """(photos, classes) booleans."""
        shown = np.zeros((len(photos), len(self.names)), bool)
        for row, photo in enumerate(photos):
            shown[row, list(self.photos[photo])] = True
        return shown


def class_key(name: str) -> str:
    """Equal for two spellings of one class."""
    return ",".join(sorted(name_key(word) or word for word in keywords(name)))


def read_labels(source: Path) -> Labels:
    if not source.exists():
        raise SightwordsError(f"{source} does not exist.")
    if source.is_dir():
        tables = sorted(path for path in source.iterdir() if path.name.casefold() == TAGS_FILE)
        return _from_table(tables[0]) if tables else _from_folders(source)
    if source.suffix.casefold() == ".json":
        return _from_coco(source)
    if source.suffix.casefold() == ".csv":
        return _from_table(source)
    raise SightwordsError(
        f"{source} is not a folder of class folders, a folder with {TAGS_FILE}, or a COCO file."
    )


def _from_folders(folder: Path) -> Labels:
    classes = sorted(
        path for path in folder.iterdir() if path.is_dir() and not SYSTEM_FOLDERS.fullmatch(path.name)
    )
    if not classes:
        raise SightwordsError(f"{folder} has neither a folder for each class nor a {TAGS_FILE}.")
    loose = _scan(folder, skip=classes)
    skipped = {folder / path: NO_CLASS for path in loose.files}
    tagged: dict[Path, list[str]] = {}
    for place in classes:
        found = _scan(place)
        if not keywords(place.name):
            raise SightwordsError(f"The name of {place} holds no keyword. Name the folder after its class.")
        if not found.files:
            reason = found.unreadable.get("", "Add photos to it, or remove it.")
            raise SightwordsError(f'The class "{place.name}" is empty: {place} gives no photos. {reason}')
        tagged |= {place / path: [place.name] for path in sorted(found.files)}
        skipped |= {place / path: reason for path, reason in (found.unreadable | found.skipped).items()}
    names, photos = _number(folder, tagged)
    return Labels(folder, names, photos, skipped=skipped)


def _from_table(table: Path) -> Labels:
    tagged: dict[Path, list[str]] = {}
    skipped = {}
    spellings = None
    for row in read_table(table, ("path", "tags")):
        if not row["path"]:
            raise SightwordsError(f"{table}, line {row.line}: there are tags but no path.")
        photo = table.parent / row["path"].replace("\\", "/")
        if not os.path.isfile(photo):  # noqa: PTH113  (Path.is_file raises on an overlong name)
            spellings = _spellings(table.parent) if spellings is None else spellings
            if len(alike := spellings.get(_loosely(photo), [])) != 1:
                skipped[photo] = f"There is no such file ({table.name}, line {row.line})."
                continue
            photo = alike[0]
        tagged.setdefault(photo, []).extend(split_list(row["tags"]))
    if skipped and not tagged:
        raise SightwordsError(
            f"None of the photos in {table} exists; the first is {next(iter(skipped))}. "
            "Paths start from the file's own folder."
        )
    names, photos = _number(table, dict(sorted(tagged.items())))
    return Labels(table, names, photos, skipped=skipped)


def _from_coco(path: Path) -> Labels:
    from indexer.training.labels.coco import read_coco
    from indexer.training.labels.masks import coco_boxes

    coco = read_coco(path)
    objects = {photo: coco_boxes(coco, photo) for photo in coco.photos}
    names, photos = _number(path, {photo: [name for name, _ in found] for photo, found in objects.items()})
    places = {class_key(name): place for place, name in enumerate(names)}
    boxes = {
        photo: {
            places[class_key(name)]: box
            for name, box in sorted(found, key=lambda each: each[1][2] * each[1][3])
            if keywords(name) and box[2] * box[3] > 0
        }
        for photo, found in objects.items()
    }
    return Labels(path, names, photos, boxes)


def _number(
    source: Path, tagged: Mapping[Path, Iterable[str]]
) -> tuple[list[str], dict[Path, frozenset[int]]]:
    """The classes in alphabetical order, each as most often spelled, and each photo's places among them."""
    written = Counter(name for names in tagged.values() for name in names)
    keys = {name: class_key(name) for name, _ in written.most_common() if keywords(name)}
    spelled = {key: name for name, key in reversed(keys.items())}
    if not spelled:
        raise SightwordsError(f"{source} gives no photo a tag.")
    if len(spelled) > MAX_CLASSES:
        raise SightwordsError(f"{source} has {len(spelled):,} classes; the limit is {MAX_CLASSES:,}.")
    places = {
        key: place for place, key in enumerate(sorted(spelled, key=lambda key: spelled[key].casefold()))
    }
    photos = {
        photo: frozenset(places[keys[name]] for name in names if name in keys)
        for photo, names in tagged.items()
    }
    return [_tidy(spelled[key]) for key in places], photos


def _tidy(name: str) -> str:
    """Valid, composed text, even from a folder name in another encoding."""
    return unicodedata.normalize("NFKC", " ".join(name.encode(errors="replace").decode().split()))


def _scan(folder: Path, skip: Sequence[Path] = ()) -> Scan:
    return scan(str(folder.absolute()), skip=[str(path) for path in skip], follow_links=True)


def _spellings(folder: Path) -> dict[str, list[Path]]:
    """A table written on Windows or macOS may name a file in another case, or with its accents composed."""
    found: dict[str, list[Path]] = {}
    for path in _scan(folder).files:
        found.setdefault(_loosely(folder / path), []).append(folder / path)
    return found


def _loosely(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()
