"""The folder that a library is kept in."""

import os
from contextlib import suppress
from pathlib import Path

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.concept_file import CONCEPT_LIST
from indexer.catalog.database import FILE_NAME

DERIVED_FOLDERS = {"keywords", "thumbnails", "uploads", "videos", "visual"}
EXACT_SIZE_UP_TO = 20_000
"""Photos."""


def claim(folder: Path, create: bool) -> None:
    """Make it private. Refuse a folder whose other users would be locked out, or lose their files."""
    exists = (folder / FILE_NAME).exists()
    if not (exists or create):
        raise NotFoundError(
            f"There is no library at {folder}: it has no {FILE_NAME}. Check the path, and that its drive is "
            "mounted. `sightwords index FOLDER` starts a new library."
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    shared = os.name == "posix" and folder.stat().st_mode & 0o077
    names = {entry.name.lower() for entry in folder.iterdir() if not entry.name.startswith(".")}
    in_the_way = names - {CONCEPT_LIST, "lost+found"} if shared else names & DERIVED_FOLDERS
    if in_the_way and FILE_NAME not in names:
        raise SightwordsError(
            f"{folder} holds other files, and no {FILE_NAME}. Keep the library in a new or empty folder."
        )
    if shared:
        with suppress(*([OSError] if exists else [])):  # one on a read-only disk must still open
            folder.chmod(folder.stat().st_mode & 0o700)


def disk_bytes(folder: Path, photos: int) -> int:
    """In a large library, one of the 256 thumbnail folders stands for them all: hashes fill them evenly."""
    thumbnails = folder / "thumbnails"
    large = photos > EXACT_SIZE_UP_TO
    return _size(folder, thumbnails) + (256 * _size(thumbnails / "00") if large else _size(thumbnails))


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
