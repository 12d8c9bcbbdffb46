"""The files of each photo, and those that could not be read or were left out."""

import json
import os
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from indexer.catalog.database import Catalog, storable
from indexer.metadata import Metadata
from indexer.records import Failure, Problem

Location = tuple[int, bytes]
"""A root's id and a path below it."""
Stamp = tuple[int, int, int]
"""Size, modification time in nanoseconds, and the sidecars' signature."""

_AT_LOCATION = "WHERE folder_id = ? AND path = ?"
_WITH_ROOT = "JOIN folders ON folders.id = folder_id"


class FileRow(NamedTuple):
    location: Location
    path: str
    """Absolute."""
    photo_id: int
    stamp: Stamp
    metadata: Metadata


class ProblemRow(NamedTuple):
    kind: str
    """failed or skipped."""
    reason: str
    attempt: str | None = None
    """The state of the file when it failed. It is tried again once that differs."""
    tries: int = 1
    retry_after: float | None = None

    def still_holds(self, attempt: str) -> bool:
        return self.attempt == attempt and (self.retry_after is None or self.retry_after > time.time())


def absolute(root: bytes, path: bytes) -> str:
    return os.path.normpath(os.path.join(os.fsdecode(root), os.fsdecode(path)))  # noqa: PTH118


class Files:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def stamps(self, folder_id: int) -> dict[str, Stamp]:
        """By path, for each file below a root. SQLite joins them in one step, while other threads run."""
        sql = (
            "SELECT CAST(group_concat(path, '//') AS BLOB), json_group_array(size),"
            " json_group_array(mtime_ns), json_group_array(sidecars) FROM files WHERE folder_id = ?"
        )
        ((joined, *numbers),) = self._catalog.read(sql, [folder_id])
        paths = os.fsdecode(joined).split("//") if joined else []
        return dict(zip(paths, zip(*map(json.loads, numbers), strict=True), strict=True))

    def photo_ids(self, folder_id: int, paths: Iterable[str]) -> dict[str, int]:
        """By path, of these known files below a root."""
        sql = f"SELECT photo_id FROM files {_AT_LOCATION}"
        with self._catalog.snapshot():
            return {path: self._catalog.value(sql, [folder_id, os.fsencode(path)]) for path in paths}

    def paths(self) -> list[tuple[str, int]]:
        """Every file's absolute path, and its photo's id."""
        rows = self._catalog.read(f"SELECT folders.path, files.path, photo_id FROM files {_WITH_ROOT}")
        return [(absolute(root, path), photo_id) for root, path, photo_id in rows]

    def photos_with_copies(self) -> list[int]:
        sql = "SELECT photo_id FROM files GROUP BY photo_id HAVING count(*) > 1"
        return [photo_id for (photo_id,) in self._catalog.read(sql)]

    def at(self, location: Location) -> FileRow | None:
        return next(iter(self._rows("folder_id = ? AND files.path = ?", *location)), None)

    def of(self, photo_id: int) -> list[FileRow]:
        return self._rows("photo_id = ?", photo_id)

    def _rows(self, condition: str, *params: object) -> list[FileRow]:
        sql = (
            "SELECT folder_id, files.path, folders.path, photo_id, size, mtime_ns, sidecars, metadata"
            f" FROM files {_WITH_ROOT} WHERE {condition}"
        )
        return [
            FileRow(
                (key, path),
                absolute(root, path),
                photo_id,
                (size, mtime, sidecars),
                Metadata.from_json(text),
            )
            for key, path, root, photo_id, size, mtime, sidecars, text in sorted(
                self._catalog.read(sql, params)
            )
        ]

    def link(self, location: Location, photo_id: int, stamp: Stamp, metadata: Metadata) -> None:
        """From now on, the file at this location is of this photo."""
        with self._catalog.write() as db:
            earlier = self._catalog.value(f"SELECT photo_id FROM files {_AT_LOCATION}", location)
            if earlier not in (None, photo_id):
                self.drop([location])
            db.execute(
                "INSERT INTO files VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (folder_id, path)"
                " DO UPDATE SET (size, mtime_ns, sidecars, metadata) = (?4, ?5, ?6, ?7)",
                [*location, photo_id, *stamp, metadata.to_json()],
            )
            db.execute(
                "UPDATE photos SET vanished = NULL, last_path = NULL WHERE id = ? AND vanished", [photo_id]
            )
            db.execute(f"DELETE FROM problems {_AT_LOCATION}", location)

    def drop(self, locations: Iterable[Location]) -> set[int]:
        """Forget files, mark the photos that are left without one, and return all their photos."""
        photo_ids = set()
        with self._catalog.write() as db:
            for row in filter(None, map(self.at, locations)):
                photo_ids.add(row.photo_id)
                db.execute(f"DELETE FROM files {_AT_LOCATION}", row.location)
                db.execute(
                    "UPDATE photos SET vanished = ?, last_path = ? WHERE id = ?"
                    " AND NOT EXISTS (SELECT 1 FROM files WHERE photo_id = photos.id)",
                    [time.time(), os.fsencode(row.path), row.photo_id],
                )
        return photo_ids

    def problems(self, kind: str, limit: int = -1) -> list[Problem]:
        """Of kind "failed" or "skipped", as the latest scans found them."""
        sql = f"SELECT folders.path, problems.path, reason FROM problems {_WITH_ROOT} WHERE kind = ? LIMIT ?"
        rows = self._catalog.read(sql, [kind, limit])
        return [Problem(absolute(root, path), reason) for root, path, reason in rows]

    def count_problems(self, kind: str) -> int:
        return int(self._catalog.value("SELECT count(*) FROM problems WHERE kind = ?", [kind]))

    def problem_rows(self, folder_id: int) -> dict[str, ProblemRow]:
        sql = "SELECT path, kind, reason, attempt, tries, retry_after FROM problems WHERE folder_id = ?"
        return {os.fsdecode(path): ProblemRow(*rest) for path, *rest in self._catalog.read(sql, [folder_id])}

    def replace_problems(self, folder_id: int, problems: Mapping[str, ProblemRow]) -> None:
        with self._catalog.write() as db:
            db.execute("DELETE FROM problems WHERE folder_id = ?", [folder_id])
            rows = [(folder_id, os.fsencode(path), *row) for path, row in problems.items()]
            db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def fail(self, location: Location, attempt: str, failure: Failure) -> None:
        with self._catalog.write() as db:
            sql = f"SELECT tries FROM problems {_AT_LOCATION} AND attempt = ?"
            tries = 1 + (self._catalog.value(sql, [*location, attempt]) or 0)
            db.execute(
                "REPLACE INTO problems VALUES (?, ?, 'failed', ?, ?, ?, ?)",
                [*location, storable(failure.reason), attempt, tries, failure.retry_after(tries)],
            )
