"""The root folders. None lies inside another, so a file has one root and one relative path."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.database import Catalog
from indexer.paths import typed_path
from indexer.status import Folder


class Drive(NamedTuple):
    """Where a root, or a drive that is mounted below one, was last seen."""

    mount_point: str
    inode: str
    """Of the folder. One that has been put in its place has another."""
    away: bool = False

    def is_unmounted(self, mounted: Collection[str]) -> bool:
        # Some systems leave the root of all folders out of their table.
        return self.mount_point not in mounted and self.mount_point not in ("", os.sep)


def _absolute(path: str | Path) -> Path:
    try:
        return typed_path(path).resolve()
    except (ValueError, OSError, RuntimeError) as error:
        raise SightwordsError(f"{path} is not a usable path: {error}") from error


def readable_folder(path: str | Path) -> Path:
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


def _relative(path: Path, root: Path) -> bytes:
    return b"" if path == root else os.fsencode(path.relative_to(root).as_posix())


def _joined(*parts: bytes) -> bytes:
    return b"/".join(filter(None, parts))


class Folders:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def roots(self) -> dict[int, Path]:
        rows = self._catalog.read("SELECT id, path FROM folders ORDER BY id")
        return {folder_id: Path(os.fsdecode(path)) for folder_id, path in rows}

    def add(self, path: str | Path) -> int:
        """The id of the root that holds this folder from now on. The next job indexes it."""
        for folder_id, root in self.roots().items():
            if root == _absolute(path):  # a known root may be offline: the scan says so
                return folder_id
        folder = readable_folder(path)
        if folder.is_relative_to(self._catalog.path.parent):
            raise SightwordsError(f"{folder} is the library's own folder. Keep the library somewhere else.")
        with self._catalog.write() as db:
            for folder_id, root in self.roots().items():
                if _reaches(root, folder):
                    return folder_id
            return int(
                db.execute("INSERT INTO folders (path) VALUES (?)", [os.fsencode(folder)]).lastrowid or 0
            )

    def absorb_nested(self) -> Sequence[Path]:
        """Hand the files of each root inside another to the outer one, and return it.

        Only a job may call it.
        """
        absorbed = []
        with self._catalog.write() as db:
            db.create_function("joined", 2, _joined)
            roots = sorted(self.roots().items(), key=lambda item: len(item[1].parts))
            for inner_id, inner in roots:
                outer_id, outer = next(item for item in roots if _reaches(item[1], inner))
                if outer_id != inner_id:
                    for table in ("files", "clips", "drives"):
                        db.execute(
                            f"UPDATE OR REPLACE {table} SET folder_id = ?, path = joined(?, path)"
                            " WHERE folder_id = ?",
                            [outer_id, _relative(inner, outer), inner_id],
                        )
                    self.delete(inner_id)
                    absorbed.append(inner)
        return absorbed

    def relocate(self, old: str | Path, new: str | Path) -> tuple[Path, Path]:
        """Say that a root has moved. Returns where it was and where it is."""
        folder_id, folder = self.id_of(old), readable_folder(new)
        with self._catalog.write() as db:
            roots = self.roots()
            if any(root == folder for key, root in roots.items() if key != folder_id):
                raise SightwordsError(f"{folder} is in the library already. Remove {old} instead.")
            db.execute("UPDATE folders SET path = ? WHERE id = ?", [os.fsencode(folder), folder_id])
            db.execute("DELETE FROM drives WHERE folder_id = ? AND path = x''", [folder_id])
        return roots[folder_id], folder

    def id_of(self, path: str | Path) -> int:
        for folder_id, root in self.roots().items():
            if root in (Path(path), _absolute(path)):
                return folder_id
        raise NotFoundError(f"{path} is not one of the library's folders.").with_advice(
            "`sightwords folders list` shows them."
        )

    def locate(self, path: str | Path) -> tuple[int, str]:
        """A root's id and "", or else the place of a drive that is away."""
        for folder_id, root in self.roots().items():
            for below, drive in self.drives(folder_id).items():
                if drive.away and root / below in (Path(path), _absolute(path)):
                    return folder_id, below
        return self.id_of(path), ""

    def delete(self, folder_id: int, below: str = "") -> None:
        """A root, or the drive at that place below it, once its files have been dropped."""
        with self._catalog.write() as db:
            if below:
                for table in ("problems", "drives"):
                    sql = f"DELETE FROM {table} WHERE folder_id = ? AND path = ?"
                    db.execute(sql, [folder_id, os.fsencode(below)])
            else:
                db.execute("DELETE FROM problems WHERE folder_id = ?", [folder_id])
                db.execute("DELETE FROM folders WHERE id = ?", [folder_id])

    def drives(self, folder_id: int) -> dict[str, Drive]:
        """By path below the root, which is itself ""."""
        sql = "SELECT path, mount_point, inode, away FROM drives WHERE folder_id = ?"
        return {
            os.fsdecode(path): Drive(os.fsdecode(mount_point), inode, bool(away))
            for path, mount_point, inode, away in self._catalog.read(sql, [folder_id])
        }

    def replace_drives(self, folder_id: int, drives: Mapping[str, Drive]) -> None:
        rows = [
            (folder_id, os.fsencode(path), os.fsencode(drive.mount_point), drive.inode, drive.away)
            for path, drive in drives.items()
        ]
        with self._catalog.write() as db:
            db.execute("DELETE FROM drives WHERE folder_id = ?", [folder_id])
            db.executemany("INSERT INTO drives VALUES (?, ?, ?, ?, ?)", rows)

    def list(self) -> tuple[Folder, ...]:
        counts = dict(self._catalog.read("SELECT folder_id, count(*) FROM files GROUP BY folder_id"))
        away = {
            key for (key,) in self._catalog.read("SELECT folder_id FROM drives WHERE away AND path = x''")
        }
        return tuple(
            Folder(str(root), counts.get(key, 0), os.access(root, os.R_OK) and key not in away)
            for key, root in self.roots().items()
        )
