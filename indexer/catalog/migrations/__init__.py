"""The catalog's formats.

Migration N takes a catalog of format N - 1 to format N, and a new one runs them all. A migration is the
file `N.sql`, and a function where SQL cannot convert the data. A released one never changes.
"""

import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from indexer.catalog.migrations import format_2

FORMAT_VERSION = 2
CONVERSIONS: dict[int, Callable[[sqlite3.Connection], None]] = {2: format_2.convert}


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Each step commits together with its number, so a kill leaves one whole format or the next."""
    while format_of(db) < FORMAT_VERSION:
        with db:
            db.execute("BEGIN IMMEDIATE")
            number = format_of(db) + 1
            if number > FORMAT_VERSION:
                return  # another process did it while this one waited
            for statement in _statements(Path(__file__).with_name(f"{number}.sql")):
                db.execute(statement)
            if number in CONVERSIONS:
                CONVERSIONS[number](db)
            db.execute(f"PRAGMA user_version = {number}")


def _statements(script: Path) -> Iterator[str]:
    """One at a time, since `executescript` would commit the transaction first."""
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
