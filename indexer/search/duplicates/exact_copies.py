"""The files that hold one photo's bytes, as the disk has them now, and which of them to keep."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from annotate.wording import words
from indexer.files.shot_names import COPY_WORDS

SECOND_HOME = re.compile(
    r"\w*backups?|\w*(?<!ver)sicherung\w*|bak|bkp|sauvegardes?|respaldos?|zaloha|cop(y|ies|ie|ia)|kopien?"
    r"|duplicates?|dupes|old|trash|te?mp|downloads?"
)
"""Words in the names of folders that hold second copies, or none for long. Versicherung is insurance."""
COPY_NAME = re.compile(rf"\(\d{{1,3}}\)$|\b({COPY_WORDS})\b", re.IGNORECASE)
"""What file managers and browsers add to the name of a copy."""


class _Drawbacks(NamedTuple):
    """The file with the least is kept. The first field in which two files differ decides."""

    second_homes: int
    named_as_copy: bool
    has_no_links: bool
    modified: int
    name_length: int
    path: str


REASONS = {
    "second_homes": "An exact copy lies in a folder of backups, downloads or the like.",
    "named_as_copy": "The name of an exact copy marks it as a copy.",
    "has_no_links": "Other names in the library are links to it.",
    "modified": "It is older than its exact copy.",
    "name_length": "It has the shorter name, and copying adds to a name.",
    "path": "Its exact copy is as good, so either will do.",
}


@dataclass(frozen=True)
class ExactCopies:
    paths: tuple[str, ...]
    """One name for each distinct file, the one to keep first."""
    why: str
    """Why the first comes before the second, if there is one."""


def exact_copies(paths: Iterable[Path]) -> ExactCopies:
    """Deleting a link frees nothing, and keeping only a link loses the photo, so links are left out."""
    names: dict[tuple[int, ...], list[tuple[str, os.stat_result]]] = defaultdict(list)
    for path in map(str, paths):
        with suppress(OSError):
            status = Path(path).stat()
            # The device is left out, since a share that is mounted twice has two.
            names[status.st_ino, status.st_mtime_ns, status.st_ctime_ns].append((path, status))
    files = []
    for of_one_file in names.values():
        own = [(path, status) for path, status in of_one_file if not Path(path).is_symlink()]
        if len(own) > 1:  # a name may also lead through a linked folder
            own = [(path, status) for path, status in own if os.path.realpath(path) == path] or own
        if own:
            files.append(min(_drawbacks(path, status, len(of_one_file)) for path, status in own))
    files.sort()
    differing = (
        name for name in REASONS if len(files) > 1 and getattr(files[0], name) != getattr(files[1], name)
    )
    return ExactCopies(tuple(file.path for file in files), REASONS.get(next(differing, ""), ""))


@lru_cache(4096)
def _is_second_home(folder: str) -> bool:
    return any(map(SECOND_HOME.fullmatch, words(folder)))


def _drawbacks(path: str, status: os.stat_result, names: int) -> _Drawbacks:
    file = Path(path)
    second_homes = sum(map(_is_second_home, file.parts[:-1]))
    is_copy = bool(COPY_NAME.search(file.stem.replace("_", " ")))
    return _Drawbacks(second_homes, is_copy, names == 1, status.st_mtime_ns, len(file.name), path)
