"""The root folders. None lies inside another, so a file has one root and one relative path."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.database import AMONG, among
from indexer.paths import typed_path
from indexer.records import Folder, Problem

if TYPE_CHECKING:
    from indexer.library import Library

KEEP_VANISHED_SECONDS = 30 * 24 * 3600
"""For this long, a photo that returns needs nothing computed again."""


def _absolute(path: str | Path) -> Path:
    try:
        return typed_path(path).resolve()
    except (ValueError, OSError, RuntimeError) as error:
        raise SightwordsError(f"{path} is not a usable path: {error}") from error


def _readable_folder(path: str | Path) -> Path:
    if not str(path).strip():
        raise SightwordsError("Give the path of a folder.")
    folder = _absolute(path)
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise SightwordsError(f"The folder {folder} cannot be read: {error.strerror}.") from error
    return folder


def _reaches(outer: Path, inner: Path) -> bool:
    """Whether a scan of `outer` gets to `inner`: it does not enter hidden folders."""
    return inner.is_relative_to(outer) and not any(part[0] == "." for part in inner.relative_to(outer).parts)


class Folders:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog

    def roots(self) -> dict[int, Path]:
        rows = self._catalog.read("SELECT id, path FROM folders ORDER BY id")
        return {folder_id: Path(os.fsdecode(path)) for folder_id, path in rows}

    def problems(self, kind: str, limit: int = -1) -> list[Problem]:
        """Of kind "failed" or "skipped", as the latest scans found them."""
        roots = self.roots()
        rows = self._catalog.read(
            "SELECT folder_id, path, reason FROM problems WHERE kind = ? LIMIT ?", [kind, limit]
        )
        return [Problem(str(roots[key] / os.fsdecode(path)), reason) for key, path, reason in rows]

    def add(self, path: str | Path) -> int:
        """The id of the root that holds this folder from now on. The next job indexes it."""
        for folder_id, root in self.roots().items():
            if root == _absolute(path):  # a known root may be offline: the scan says so
                return folder_id
        folder = _readable_folder(path)
        if folder.is_relative_to(self._library.path):
            raise SightwordsError(f"{folder} is the library's own folder. Keep the library somewhere else.")
        with self._catalog.write() as db:
            for folder_id, root in self.roots().items():
                if _reaches(root, folder):
                    return folder_id
            return int(
                db.execute("INSERT INTO folders (path) VALUES (?)", [os.fsencode(folder)]).lastrowid or 0
            )

    def absorb_nested(self) -> None:
        """Hand the files of each root inside another to the outer one. Only a job may call it."""
        with self._catalog.write() as db:
            roots = sorted(self.roots().items(), key=lambda item: len(item[1].parts))
            for inner_id, inner in roots:
                outer_id, outer = next(item for item in roots if _reaches(item[1], inner))
                if outer_id != inner_id:
                    prefix = os.fsencode(inner.relative_to(outer).as_posix() + "/")
                    paths = self._catalog.read(
                        "SELECT path, photo_id FROM files WHERE folder_id = ?", [inner_id]
                    )
                    db.executemany(
                        "UPDATE OR REPLACE files SET folder_id = ?, path = ?"
                        " WHERE folder_id = ? AND path = ?",
                        [(outer_id, prefix + path, inner_id, path) for path, _ in paths],
                    )
                    self._delete(inner_id)
                    self._catalog.log_changes(photo_id for _, photo_id in paths)

    def remove(self, path: str | Path) -> int:
        """Forget a folder, and return its count of files. What people entered is kept."""
        folder_id = self._known(path)
        with self._library.jobs.exclusive():
            with self._catalog.write():
                files = self._catalog.read(
                    "SELECT folder_id, path FROM files WHERE folder_id = ?", [folder_id]
                )
                photo_ids = self.drop_files(files)
                self._delete(folder_id)
            self.purge(photo_ids)
            self._library.sync_indexes()
        return len(files)

    def relocate(self, old: str | Path, new: str | Path) -> None:
        """Say that a root has moved. Nothing is computed again."""
        folder_id, folder = self._known(old), _readable_folder(new)
        with self._library.jobs.exclusive():
            with self._catalog.write() as db:
                if any(root == folder for key, root in self.roots().items() if key != folder_id):
                    raise SightwordsError(f"{folder} is in the library already. Remove {old} instead.")
                db.execute("UPDATE folders SET path = ? WHERE id = ?", [os.fsencode(folder), folder_id])
                rows = self._catalog.read("SELECT photo_id FROM files WHERE folder_id = ?", [folder_id])
                self._catalog.log_changes(photo_id for (photo_id,) in rows)
                self.absorb_nested()
            self._library.sync_indexes()

    def drop_files(self, files: Iterable[tuple[int, bytes]]) -> set[int]:
        """Delete (root id, path) rows, mark the photos left without a file, and return all their photos."""
        roots, photo_ids = self.roots(), set()
        with self._catalog.write() as db:
            for folder_id, path in files:
                sql = "DELETE FROM files WHERE folder_id = ? AND path = ? RETURNING photo_id"
                for (photo_id,) in db.execute(sql, [folder_id, path]).fetchall():
                    photo_ids.add(photo_id)
                    db.execute(
                        "UPDATE photos SET vanished = ?, last_path = ? WHERE id = ?"
                        " AND NOT EXISTS (SELECT 1 FROM files WHERE photo_id = photos.id)",
                        [time.time(), os.fsencode(roots[folder_id] / os.fsdecode(path)), photo_id],
                    )
            self._catalog.log_changes(sorted(photo_ids))
        return photo_ids

    def purge_long_gone(self) -> None:
        sql = (
            "SELECT id FROM photos WHERE vanished < ? AND EXISTS (SELECT 1 FROM features WHERE photo_id = id)"
        )
        self.purge(each for (each,) in self._catalog.read(sql, [time.time() - KEEP_VANISHED_SECONDS]))

    def purge(self, photo_ids: Iterable[int]) -> None:
        """Delete the features and thumbnails of those photos that have no file."""
        sql = f"SELECT id, content FROM photos WHERE id {AMONG} AND vanished IS NOT NULL"
        if gone := dict(self._catalog.read(sql, [among(photo_ids)])):
            for content in gone.values():
                self._library.photos.thumbnail_path(content).unlink(missing_ok=True)
            self._library.store.forget(gone)

    def _known(self, path: str | Path) -> int:
        for folder_id, root in self.roots().items():
            if root in (Path(path), _absolute(path)):
                return folder_id
        raise NotFoundError(
            f"{path} is not one of the library's folders. `sightwords folders list` shows them."
        )

    def _delete(self, folder_id: int) -> None:
        with self._catalog.write() as db:
            db.execute("DELETE FROM problems WHERE folder_id = ?", [folder_id])
            db.execute("DELETE FROM folders WHERE id = ?", [folder_id])

    def list(self) -> tuple[Folder, ...]:
        counts = dict(self._catalog.read("SELECT folder_id, count(*) FROM files GROUP BY folder_id"))
        return tuple(
            Folder(str(root), counts.get(key, 0), os.access(root, os.R_OK))
            for key, root in self.roots().items()
        )
