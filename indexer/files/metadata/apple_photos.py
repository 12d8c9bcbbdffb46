"""Which originals in Apple Photos' package are hidden or recently deleted there. Only its database says."""

import errno
import os
import sqlite3
from contextlib import closing
from functools import lru_cache
from pathlib import Path, PurePath

from indexer.files.reading import DeliveryError

ASSET_TABLES = "('ZASSET', 'ZGENERICASSET')"
"""The second is the name under macOS 10.15."""


def is_put_away(path: PurePath) -> bool:
    """An original is `originals/A/UUID.heic`, and its clip or its RAW file `UUID_3.mov` or the like."""
    if path.parent.parent.name != "originals":
        return False
    database = Path(path.parents[2], "database", "Photos.sqlite").absolute()
    states = tuple(each.stat().st_mtime_ns for each in (database, Path(f"{database}-wal")) if each.exists())
    return bool(states) and path.stem.partition("_")[0].upper() in _put_away(database, states)


@lru_cache(maxsize=1)
def _put_away(database: Path, states: tuple[int, ...]) -> frozenset[str]:
    """`states` is part of the cache's key. These options read SQLite's log, and write and lock nothing."""
    has_log = len(states) > 1
    options = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none" if has_log else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?{options}", uri=True)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            named = db.execute(f"SELECT min(name) FROM sqlite_master WHERE name IN {ASSET_TABLES}")
            sql = f"SELECT upper(ZUUID) FROM {named.fetchone()[0] or 'ZASSET'} WHERE ZHIDDEN OR ZTRASHEDSTATE"
            return frozenset(uuid for (uuid,) in db.execute(sql))
    except sqlite3.Error as error:
        reason = f"{database.name}, which says whether it is hidden, gives “{error}”"
        raise DeliveryError(errno.EIO, reason) from error
