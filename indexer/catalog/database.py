"""Connections, transactions, settings and the change log."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from annotate.errors import SightwordsError

FORMAT_VERSION = 1
FILE_NAME = "catalog.sqlite"
BUSY_SECONDS = 60
PAGE_BYTES = 32_768
"""Feature records are a few KB each, and would leave much of a smaller page empty."""
CACHED_PAGES = 512
"""SQLite's default of 2 MB holds fewer such pages than one page of hits reads."""

AMONG = "IN (SELECT value FROM json_each(?))"
"""Follows a column in SQL; its parameter is `among(ids)`. Any number of ids fit."""


def among(ids: Iterable[int]) -> str:
    return json.dumps([int(each) for each in ids])


class Catalog:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._local = threading.local()
        with self._explained():
            if not self.path.exists():
                self._create()
            version = self.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise SightwordsError(
                f"The library at {folder} has format {version}, and this Sightwords reads up to "
                f"{FORMAT_VERSION}. Upgrade Sightwords to open it."
            )
        if version < 1:
            raise SightwordsError(f"{self.path} is not a Sightwords catalog. Restore it from a backup.")

    def _create(self) -> None:
        # Made aside and renamed, so that no other process meets half a schema.
        with FileLock(self.path.with_suffix(".lock")):
            if self.path.exists():
                return
            draft = self.path.with_suffix(".new")
            draft.unlink(missing_ok=True)
            schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            with closing(sqlite3.connect(draft)) as db:
                db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
                db.execute("PRAGMA journal_mode = WAL")
            draft.replace(self.path)

    @property
    def connection(self) -> sqlite3.Connection:
        """This thread's own."""
        if not hasattr(self._local, "db"):
            db = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 4000000;")
            db.execute(f"PRAGMA cache_size = {CACHED_PAGES}")
            self._local.db = db
        connection: sqlite3.Connection = self._local.db
        return connection

    def close(self) -> None:
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db

    def read(self, sql: str, params: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self.connection.execute(sql, params).fetchall()

    def value(self, sql: str, params: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.read(sql, params)
        return rows[0][0] if rows else None

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """All or nothing. Inside another transaction, it joins that one."""
        return self._transaction("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        """Several reads that see one state."""
        return self._transaction("BEGIN")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        db = self.connection
        if db.in_transaction:
            yield db
            return
        with self._explained(), db:
            db.execute(begin)
            yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code not in _CAUSES:
                raise
            raise SightwordsError(f"The catalog {self.path} {_CAUSES[code]} ({error}).") from error

    def setting(self, name: str, default: Any = None) -> Any:
        value = self.value("SELECT value FROM settings WHERE name = ?", [name])
        return default if value is None else json.loads(value)

    def set_setting(self, name: str, value: Any) -> None:
        with self.write() as db:
            db.execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    def log_changes(self, photo_ids: Iterable[int]) -> None:
        """Call it in the transaction that changes what a search sees of these photos."""
        with self.write() as db:
            db.executemany("REPLACE INTO changes (photo_id) VALUES (?)", ([int(each)] for each in photo_ids))

    def latest_change(self) -> int:
        return int(self.value("SELECT max(seq) FROM changes") or 0)

    def changed_since(self, seq: int, limit: int = -1) -> tuple[int, list[int]]:
        """The photos changed after `seq`, oldest change first, and the number of the last one."""
        rows = self.read("SELECT seq, photo_id FROM changes WHERE seq > ? ORDER BY seq LIMIT ?", [seq, limit])
        return (rows[-1][0] if rows else seq), [photo_id for _, photo_id in rows]


_DAMAGED = "is damaged: restore it from a backup"
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run again",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk may be full or failing",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened",
    sqlite3.SQLITE_BUSY: "is held by another program",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
