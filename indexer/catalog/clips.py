"""The clips of Live Photos. Each is a file that belongs to a still, and is no photo of its own."""

from collections.abc import Iterable
from typing import NamedTuple

from indexer.catalog.database import AMONG, Catalog, among
from indexer.catalog.files import FileRow, Files, Location, Stamp, absolute
from indexer.metadata import Metadata

_WITH_LIVE_ID = "FROM files WHERE live_id"


class Clip(NamedTuple):
    size: int
    mtime_ns: int
    still_id: int
    still_is_gone: bool
    still_is_hidden: bool


class Clips:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._files = catalog, Files(catalog)

    def below(self, folder_ids: Iterable[int]) -> dict[Location, Clip]:
        sql = (
            "SELECT folder_id, path, clips.size, mtime_ns, id, vanished IS NOT NULL, hidden"
            f" FROM clips JOIN photos ON id = photo_id WHERE folder_id {AMONG}"
        )
        return {(key, path): Clip(*rest) for key, path, *rest in self._catalog.read(sql, [among(folder_ids)])}

    def of(self, photo_id: int) -> list[FileRow]:
        sql = (
            "SELECT folder_id, clips.path, folders.path, size, mtime_ns"
            " FROM clips JOIN folders ON id = folder_id WHERE photo_id = ? ORDER BY 1, 2"
        )
        return [
            FileRow((key, path), absolute(root, path), photo_id, (size, mtime, 0), Metadata())
            for key, path, root, size, mtime in self._catalog.read(sql, [photo_id])
        ]

    def of_hidden_stills(self) -> list[tuple[bytes, int, int, int]]:
        """Each one's path, size and time, and its still's id."""
        sql = "SELECT path, clips.size, mtime_ns, id FROM clips JOIN photos ON id = photo_id WHERE hidden"
        return self._catalog.read(sql)

    def attach(self, location: Location, stamp: Stamp, still_id: int) -> None:
        """The file stops being whatever else it was."""
        with self._catalog.write() as db:
            self._files.drop([location])
            db.execute("DELETE FROM problems WHERE folder_id = ? AND path = ?", location)
            db.execute("REPLACE INTO clips VALUES (?, ?, ?, ?, ?)", [*location, still_id, *stamp[:2]])

    def detach(self, locations: Iterable[Location]) -> None:
        if locations := list(locations):
            with self._catalog.write() as db:
                db.executemany("DELETE FROM clips WHERE folder_id = ? AND path = ?", locations)

    def has_live_ids(self) -> bool:
        return bool(self._catalog.value(f"SELECT 1 {_WITH_LIVE_ID} IS NOT NULL LIMIT 1"))

    def stills_with(self, live_id: str) -> list[FileRow]:
        return self._stills(f"SELECT folder_id, path, photo_id {_WITH_LIVE_ID} = ?", live_id)

    def stills_named(self, folder_id: int, stem: bytes) -> list[FileRow]:
        """Those whose path is this and an extension."""
        sql = "SELECT folder_id, path, photo_id FROM files WHERE folder_id = ? AND path > ? AND path < ?"
        found = self._stills(sql, folder_id, stem + b".", stem + b"/")
        return [row for row in found if row.location[1].rpartition(b".")[0] == stem]

    def _stills(self, sql: str, *params: object) -> list[FileRow]:
        stills = f"SELECT folder_id, path FROM ({sql}) JOIN photos ON id = photo_id WHERE kind = 'photo'"
        return [row for location in self._catalog.read(stills, params) if (row := self._files.at(location))]

    def short_videos(self, seconds: float) -> list[FileRow]:
        """The files of those that are no longer than this, and of which people have entered nothing."""
        sql = "SELECT id FROM photos WHERE duration <= ? AND id NOT IN photos_with_entries"
        return [row for (each,) in self._catalog.read(sql, [seconds]) for row in self._files.of(each)]
