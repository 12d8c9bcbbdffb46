"""Checking a library's health, repairing what can be derived again, and measuring its size."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.errors import SightwordsError
from indexer.records import Checkup, IndexOptions, Progress

if TYPE_CHECKING:
    from indexer.library import Library

_EXACT_SIZE_UP_TO = 20_000


def check(library: "Library", repair: bool, progress: Progress) -> Checkup:
    progress("Checking the catalog", 0, 0)
    if (verdict := library.catalog.value("PRAGMA quick_check(1)")) != "ok":
        return Checkup((f"The catalog is damaged ({verdict}). Restore it from a backup.",), ())
    try:
        _ = library.concept_list
    except SightwordsError as error:  # every search and repair needs it, and only a person can mend it
        return Checkup((str(error),), ())
    found = _derived_problems(library)
    if not (repair and found):
        return Checkup(found, ())
    with library.jobs.exclusive():
        library.rebuild_indexes(progress)
    library.jobs.run((), IndexOptions(scan=False), progress)
    missing = _without_thumbnail(library)
    for done, photo_id in enumerate(missing):
        progress("Making thumbnails", done, len(missing))
        with suppress(SightwordsError):  # it is counted again below
            library.photos.thumbnail(photo_id)
    left = _derived_problems(library)
    return Checkup(left, tuple(problem for problem in found if problem not in left))


def _derived_problems(library: "Library") -> tuple[str, ...]:
    problems = library.keywords.problems()
    if library.store.keys:
        problems += library.visual.problems()
    if lacking := {photo_id for photo_id, _ in library.store.lacking(library.store.keys)}:
        problems.append(f"Photos without features: {len(lacking)}.")
    if missing := _without_thumbnail(library):
        problems.append(f"Photos without a thumbnail: {len(missing)}.")
    return tuple(problems)


def _without_thumbnail(library: "Library") -> list[int]:
    rows = library.catalog.read("SELECT id, content FROM photos WHERE vanished IS NULL")
    return [photo_id for photo_id, content in rows if not library.photos.has_thumbnail(content)]


def disk_bytes(library: "Library") -> int:
    """In a large library, one of the 256 thumbnail folders stands for them all: hashes fill them evenly."""
    thumbnails = library.path / "thumbnails"
    large = library.count() > _EXACT_SIZE_UP_TO
    return _size(library.path, thumbnails) + (256 * _size(thumbnails / "00") if large else _size(thumbnails))


def _size(folder: Path, but: Path | None = None) -> int:
    total = 0
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # a job may delete it meanwhile
                if not entry.is_dir(follow_symlinks=False):
                    total += entry.stat(follow_symlinks=False).st_size
                elif Path(entry) != but:
                    total += _size(Path(entry))
    return total
