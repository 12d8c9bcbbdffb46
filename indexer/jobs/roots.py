"""Changes to the root folders that concern more than their rows: their exclusions and their files."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from annotate.errors import SightwordsError
from indexer.catalog.database import Catalog
from indexer.catalog.files import Files, Stamp
from indexer.catalog.folders import Folders, readable_folder
from indexer.jobs.drives import is_below
from indexer.paths import typed_path

FILES_COMPARED = 200
_FROM_ROOT = re.compile(r"\.?[/\\]")


def absorb_nested(catalog: Catalog, folders: Folders) -> None:
    """A pattern that starts at a root must still apply once that root has become part of another."""
    with catalog.write():
        patterns = catalog.setting("excluded", [])
        for root in folders.absorb_nested():
            anchored = [
                (each, root / _FROM_ROOT.sub("", each, 1)) for each in patterns if _FROM_ROOT.match(each)
            ]
            for pattern, path in anchored:
                if str(path) not in patterns and any(root.glob(_glob(path.relative_to(root)))):
                    patterns.insert(patterns.index(pattern) + 1, str(path))
            catalog.set_setting("excluded", patterns)


def _glob(pattern: Path) -> str:
    """Its first part, in any letter case, as exclusions match."""
    first = pattern.parts[0] if pattern.parts else "*"
    return "".join(
        f"[{each.lower()}{each.upper()}]" if each.isalpha() else "[[]" if each == "[" else each
        for each in re.sub(r"\*+", "*", first)
    )


def relocate(catalog: Catalog, folders: Folders, old: str | Path, new: str | Path) -> None:
    """A full path that is excluded moves with its root."""
    _require_same_photos(Files(catalog).stamps(folders.id_of(old)), readable_folder(new))
    with catalog.write():
        was, now = folders.relocate(old, new)
        catalog.set_setting("excluded", [_moved(each, was, now) for each in catalog.setting("excluded", [])])
        absorb_nested(catalog, folders)


def _require_same_photos(known: Mapping[str, Stamp], folder: Path) -> None:
    """Or the next scan would take every photo for deleted. Cameras reuse names, so sizes must agree too."""
    sample = list(known)[:: max(len(known) // FILES_COMPARED, 1)]
    found = 0
    for path in sample:
        with suppress(OSError):
            found += (folder / path).stat().st_size == known[path][0]
    if 2 * found < len(sample):
        raise SightwordsError(
            f"{folder} does not hold that folder's photos: {found} of the {len(sample)} looked for are "
            "there. If they have been rearranged, add it as a new folder: moved photos keep their tags."
        )


def _moved(pattern: str, was: Path, now: Path) -> str:
    typed = typed_path(pattern.strip())
    for path in (typed, Path(os.path.realpath(typed))) if typed.is_absolute() else ():
        if path.is_relative_to(was):
            return str(now / path.relative_to(was))
    return pattern


def remove(catalog: Catalog, folders: Folders, path: str | Path) -> tuple[int, set[int]]:
    """Forget a root, or a drive that is away. Returns its count of files, and their photos."""
    folder_id, below = folders.locate(path)
    files = Files(catalog)
    with catalog.write():
        locations = [
            (folder_id, os.fsencode(each)) for each in files.stamps(folder_id) if is_below(each, below)
        ]
        photo_ids = files.drop(locations)
        folders.delete(folder_id, below)
    return len(locations), photo_ids
