"""Compares the folders with the catalog, by sizes and times alone."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from indexer.files.scanning import scan
from indexer.jobs.run import storable

if TYPE_CHECKING:
    from indexer.library import Library

Place = tuple[int, bytes]
"""A root's id and a path below it."""


@dataclass(frozen=True)
class Found:
    """A file that is new, or not as the catalog has it."""

    place: Place
    path: str
    sidecars: tuple[str, ...]
    stamp: tuple[int, int, int]
    """Size, modification time in nanoseconds, and the sidecars' signature."""
    photo_id: int | None
    """The photo that was at this place."""

    @property
    def attempt(self) -> str:
        """A failed file is tried again when it changes, or when a decoder is installed."""
        return str((*self.stamp[:2], *_DECODERS))


_DECODERS = [name for name in ("pillow_heif", "rawpy") if find_spec(name)]


@dataclass
class Survey:
    found: list[Found] = field(default_factory=list)
    """Newest first."""
    gone: dict[Place, int] = field(default_factory=dict)
    """With the photo that was there."""
    unchanged: int = 0


def survey(library: "Library", folder_ids: Collection[int], everything: bool) -> Survey:
    """Also records what cannot be read or is left out. With `everything`, no file counts as unchanged."""
    result = Survey()
    roots = library.folders.roots()
    for folder_id in folder_ids:
        _survey_root(library, folder_id, roots, everything, result)
    result.found.sort(key=lambda found: (-found.stamp[1], found.place))
    return result


def _survey_root(
    library: "Library", folder_id: int, roots: dict[int, Path], everything: bool, result: Survey
) -> None:
    catalog, root = library.catalog, roots[folder_id]
    listing = scan(
        str(root),
        excluded=catalog.setting("excluded", []),
        skip=[str(library.path)],
        follow_links=catalog.setting("follow_links", False),
        roots=[str(each) for each in roots.values()],
    )
    unreadable, unseen = dict(listing.unreadable), dict(listing.files)
    changed, missing = {}, {}
    sql = "SELECT path, size, mtime_ns, sidecars, photo_id FROM files WHERE folder_id = ?"
    for row in catalog.read(sql, [folder_id]):
        path = os.fsdecode(row[0])
        stamp = unseen.pop(path, None)
        if stamp is None:
            missing[path] = row[4]
        elif stamp != row[1:4] or everything:
            changed[path] = row[4]
        else:
            result.unchanged += 1

    if missing and not listing.files and "" not in unreadable:
        unreadable[""] = "It is empty, as an unmounted drive would be."
    for path, photo_id in missing.items():
        if "" not in unreadable and not any(
            str(part) in unreadable for part in (path, *PurePosixPath(path).parents)
        ):
            result.gone[folder_id, os.fsencode(path)] = photo_id
    if missing and "" in unreadable:
        unreadable[""] += " Its photos stay in the index; `sightwords folders remove` forgets them."

    sql = "SELECT path, kind, reason, attempt FROM problems WHERE folder_id = ?"
    earlier = {os.fsdecode(path): tuple(rest) for path, *rest in catalog.read(sql, [folder_id])}
    problems: dict[str, tuple[str | None, ...]] = {}
    for kind, reasons in (("skipped", listing.skipped), ("failed", unreadable)):
        problems |= {path: (kind, storable(reason), None) for path, reason in reasons.items()}
    for path in (*changed, *unseen):
        sidecars = tuple(str(root / sidecar) for sidecar in listing.sidecars.get(path, ()))
        found = Found(
            (folder_id, os.fsencode(path)), str(root / path), sidecars, listing.files[path], changed.get(path)
        )
        if path in earlier and earlier[path][2] == found.attempt and not everything:
            problems[path] = earlier[path]
        else:
            result.found.append(found)
    if problems != earlier:
        with catalog.write() as db:
            db.execute("DELETE FROM problems WHERE folder_id = ?", [folder_id])
            rows = [(folder_id, os.fsencode(path), *rest) for path, rest in problems.items()]
            db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?)", rows)
