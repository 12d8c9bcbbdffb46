"""Descriptions kept between training runs, in the user's cache folder. Deleting the file loses only time."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.siglip.store import cache_folder

MAX_ENTRIES = 400_000
"""About 1.2 GB. Past it, those unused for longest go."""
SCHEMA = """
    PRAGMA page_size = 32768;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, used INTEGER NOT NULL, record BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS records_by_use ON records (used);
"""


def cache_path() -> Path:
    return cache_folder() / "descriptions.sqlite"


class DescriptionCache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._prefix = version("sightwords") + "/"  # another version may decode or segment otherwise
        self._today = int(time.time() // 86400)

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        query = "SELECT record FROM records WHERE key = ?"
        found = {key: row[0] for key in keys for row in self._db.execute(query, [self._prefix + key])}
        with self._db:
            self._db.executemany(
                "UPDATE records SET used = ? WHERE key = ? AND used < ?",
                [(self._today, self._prefix + key, self._today) for key in found],
            )
        return found

    def put(self, records: Mapping[str, bytes]) -> None:
        with self._db:
            rows = [(self._prefix + key, self._today, record) for key, record in records.items()]
            self._db.executemany("REPLACE INTO records VALUES (?, ?, ?)", rows)

    def prune(self) -> None:
        with self._db:
            self._db.execute(
                "DELETE FROM records WHERE rowid IN "
                "(SELECT rowid FROM records ORDER BY used DESC, rowid DESC LIMIT -1 OFFSET ?)",
                [MAX_ENTRIES],
            )


@contextmanager
def open_cache() -> Iterator[DescriptionCache]:
    path = cache_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            db.executescript(SCHEMA)
            cache = DescriptionCache(db)
            yield cache
            cache.prune()
    except sqlite3.DatabaseError as error:
        raise SightwordsError(f"The cache {path} cannot be used: {error}. It is safe to delete.") from error
