"""Connections, transactions and settings. Only this package holds the catalog's SQL."""

import json
import os
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from annotate.errors import SightwordsError
from indexer.catalog.migrations import FORMAT_VERSION, format_of, migrate

FILE_NAME = "catalog.sqlite"
OLDEST_SQLITE = (3, 31)
"""The first with generated columns."""
BUSY_SECONDS = 60
REFUSED_SECONDS = 3
PAGE_BYTES = 32_768
"""Feature records are a few KB each, and would leave much of a smaller page empty."""
CACHED_PAGES = 512
"""SQLite's default of 2 MB holds fewer such pages than one page of hits reads."""
MAPPED_BYTES = 1 << 40
"""SQLite lowers it to its own limit."""

AMONG = "IN (SELECT value FROM json_each(?))"
"""Follows a column in SQL; its parameter is `among(ids)`. Any number of ids fit."""

_DAMAGED = "is damaged: restore it from a backup"
_UNWRITABLE = {
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run again",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk may be full or failing",
    sqlite3.SQLITE_READONLY: "cannot be written: its disk is full, is read-only or refuses locks",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: its disk may be full or read-only",
}
_CAUSES = _UNWRITABLE | {
    sqlite3.SQLITE_BUSY: "is held by another program",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


def among(ids: Iterable[int]) -> str:
    return json.dumps(list(map(int, ids)))


def storable(text: str) -> str:
    """SQLite refuses the lone surrogates that stand for a file name's odd bytes."""
    return text.encode(errors="backslashreplace").decode()


def connect(path: Path, options: str) -> sqlite3.Connection:
    address = f"{path.as_uri()}?{options}"
    return sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def _code(error: sqlite3.DatabaseError) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class _Held:
    """Closes a connection as its thread ends. It refers to itself, so it would wait for the collector."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def __del__(self) -> None:
        self.db.close()


class Catalog:
    """Opening it creates it, or brings an older format up to date."""

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise SightwordsError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Sightwords needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Install a newer Python."
            )
        self.path = self._opened = folder / FILE_NAME
        self._local, self._mapped_bytes = threading.local(), 0
        self._spare: list[_Held] = []
        with self._explained():
            if not self.path.exists():
                self._create()
            version = format_of(self.connection)
            if version > FORMAT_VERSION:
                raise SightwordsError(
                    f"The library at {folder} has format {version}, and this Sightwords reads up to "
                    f"{FORMAT_VERSION}. Upgrade Sightwords to open it."
                )
            if version < 1:
                raise SightwordsError(f"{self.path} is not a Sightwords catalog. Restore it from a backup.")
            if version < FORMAT_VERSION:
                self._upgrade()

    def _create(self) -> None:
        # Made aside and renamed, so that no other process meets half a schema.
        with FileLock(self.path.with_suffix(".lock")):
            if self.path.exists():
                return
            draft = self.path.with_suffix(".new")
            draft.unlink(missing_ok=True)
            with closing(connect(draft, "mode=rwc")) as db:
                db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                migrate(db)
                db.execute("PRAGMA journal_mode = WAL")
            draft.replace(self.path)

    def _upgrade(self) -> None:
        try:
            migrate(self.connection)
        except sqlite3.OperationalError as error:
            if _code(error) not in _UNWRITABLE:
                raise
            # A library on a full or read-only disk must still be searched and backed up: read a copy of it.
            scratch = Path(tempfile.mkdtemp(prefix="sightwords-"))
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            with closing(connect(scratch / FILE_NAME, "mode=rwc")) as copy:
                self.connection.backup(copy)
                migrate(copy)
            self.close()
            self._opened = scratch / FILE_NAME

    @property
    def connection(self) -> sqlite3.Connection:
        """This thread's own."""
        if not hasattr(self._local, "held"):
            try:
                self._local.held = self._spare.pop()
            except IndexError:
                db = self._for_writing() or self._for_reading()
                db.executescript(f"PRAGMA foreign_keys = ON; PRAGMA cache_size = {CACHED_PAGES};")
                db.execute(f"PRAGMA mmap_size = {self._mapped_bytes}")
                self._local.held = _Held(db)
        connection: sqlite3.Connection = self._local.held.db
        return connection

    def read_by_mapping(self) -> None:
        """For a server. A page of hits reads hundreds of pages, which would each be copied."""
        self._mapped_bytes = MAPPED_BYTES
        self.read(f"PRAGMA mmap_size = {MAPPED_BYTES}")

    def hand_on(self) -> None:
        """Leaves this thread's connection to the next that needs one, which finds its pages in memory."""
        if hasattr(self._local, "held") and not self._local.held.db.in_transaction:
            self._spare.append(vars(self._local).pop("held"))

    @property
    def _log(self) -> Path:
        return Path(f"{self._opened}-wal")

    def _for_writing(self) -> sqlite3.Connection | None:
        if self._opened != self.path:
            return None
        db = connect(self.path, "mode=rw")
        try:
            # Without a log nobody is writing, so a long wait means a network share that refuses locks.
            patience = BUSY_SECONDS if self._log.exists() else REFUSED_SECONDS
            db.execute(f"PRAGMA busy_timeout = {1000 * patience}")
            db.execute("PRAGMA journal_size_limit = 4000000")
            if 0 < format_of(db) <= FORMAT_VERSION:
                db.execute("PRAGMA journal_mode = WAL")  # a backup has none until it is opened
            db.execute(f"PRAGMA busy_timeout = {1000 * BUSY_SECONDS}")
        except sqlite3.DatabaseError as error:
            db.close()
            refuses_locks = _code(error) == sqlite3.SQLITE_BUSY and not self._log.exists()
            if not (refuses_locks or _code(error) in _UNWRITABLE):
                raise
            return None
        return db

    def _for_reading(self) -> sqlite3.Connection:
        """Ordinary readers write a shared index of the log, which a full or read-only disk refuses."""
        with suppress(FileNotFoundError):
            if self._log.stat().st_size:
                db = connect(self._opened, f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none")
                db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps that index in memory, and locks nothing
                return db
        return connect(self._opened, "immutable=1")

    def close(self) -> None:
        """This thread's connection, and those that no thread has."""
        vars(self._local).pop("held", None)
        self._spare.clear()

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
        with self._explained():
            db = self.connection
            if db.in_transaction:
                yield db
                return
            with db:
                db.execute(begin)
                yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if _code(error) not in _CAUSES:
                raise
            raise SightwordsError(f"The catalog {self.path} {_CAUSES[_code(error)]} ({error}).") from error

    def setting(self, name: str, default: Any = None) -> Any:
        value = self.value("SELECT value FROM settings WHERE name = ?", [name])
        return default if value is None else json.loads(value)

    def library_id(self) -> str:
        """What the library calls itself in the sidecars that it writes."""
        return str(self.setting("library_id", ""))

    def set_setting(self, name: str, value: Any) -> None:
        with self.write() as db:
            db.execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])
