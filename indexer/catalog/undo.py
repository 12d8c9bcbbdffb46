"""Changes that people make, recorded row by row so that each can be undone without erasing a later one."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.database import AMONG, Catalog, among

UNDO_STEPS = 200


@dataclass(frozen=True)
class UndoableTable:
    """A table that people change."""

    key: tuple[str, ...]
    columns: tuple[str, ...]
    in_place: bool = False
    """Its rows exist anyway, and only these columns are set."""
    inseparable: bool = False
    """Undoing only some of a change's rows would leave a state that nobody asked for."""


UNDOABLE_TABLES = {
    "corrections": UndoableTable(("photo_id", "key"), ("name", "verdict", "mask", "lesson")),
    "overrides": UndoableTable(("photo_id", "field"), ("value",)),
    "people": UndoableTable(("photo_id", "key"), ("name", "verdict", "box")),
    "stack_choices": UndoableTable(("photo_id",), ("apart", "leads")),
    "photos": UndoableTable(("id",), ("hidden",), in_place=True),
    "tag_renames": UndoableTable(("key",), ("name", "shown", "earlier"), inseparable=True),
    "hidden_tags": UndoableTable(("key",), ("name",)),
}


def _write(db: sqlite3.Connection, table: str, key: Sequence[Any], values: Sequence[Any] | None) -> None:
    subject = UNDOABLE_TABLES[table]
    if values is None:
        db.execute(f"DELETE FROM {table} WHERE {_equal(subject.key)}", key)
    elif subject.in_place:
        db.execute(
            f"UPDATE {table} SET {_equal(subject.columns)} WHERE {_equal(subject.key)}", [*values, *key]
        )
    else:
        names = (*subject.key, *subject.columns)
        marks = ", ".join("?" * len(names))
        db.execute(f"REPLACE INTO {table} ({', '.join(names)}) VALUES ({marks})", [*key, *values])


def _equal(columns: Sequence[str]) -> str:
    return f"({', '.join(columns)}) = ({', '.join('?' * len(columns))})"


class RecordedChange:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.token = int(db.execute("INSERT INTO undo (earlier) VALUES ('')").lastrowid or 0)

    def get(self, table: str, key: Sequence[Any]) -> Any:
        subject = UNDOABLE_TABLES[table]
        sql = f"SELECT {', '.join(subject.columns)} FROM {table} WHERE {_equal(subject.key)}"
        return self._db.execute(sql, key).fetchone()

    def put(self, table: str, key: Sequence[Any], values: Sequence[Any] | None) -> None:
        """Set a row, or with None delete it."""
        earlier = json.dumps(self.get(table, key), default=lambda blob: {"hex": blob.hex()})
        self._db.execute(
            "INSERT OR IGNORE INTO undo_rows VALUES (?, ?, ?, ?)",
            [self.token, table, json.dumps(key), earlier],
        )
        _write(self._db, table, key, values)


@contextmanager
def recorded_change(catalog: Catalog) -> Iterator[RecordedChange]:
    """One transaction, and one step to undo."""
    with catalog.write() as db:
        change = RecordedChange(db)
        yield change
        db.execute("DELETE FROM undo WHERE token <= ?", [change.token - UNDO_STEPS])


def require_photos(catalog: Catalog, photo_ids: Iterable[int]) -> None:
    sql = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM photos)"
    if (unknown := catalog.value(sql, [among(photo_ids)])) is not None:
        raise NotFoundError(f"The library has no photo {unknown}.")


def undo(catalog: Catalog, token: int) -> int:
    """Restore the rows that no later change has set. Returns how many stay as a later change left them."""
    with catalog.write() as db:
        if not catalog.value(f"SELECT 1 FROM undo WHERE token {AMONG}", [among([token])]):
            raise NotFoundError("That change has been undone already, or is too old to undo.")
        rows = catalog.read(
            "SELECT subject, row_key, earlier, (SELECT min(token) FROM undo_rows AS later"
            " WHERE (later.subject, later.row_key) = (own.subject, own.row_key) AND later.token > own.token)"
            " FROM undo_rows AS own WHERE token = ?",
            [token],
        )
        overtaken = [(table, later) for table, _, _, later in rows if later]
        if overtaken and (
            len(overtaken) == len(rows) or any(UNDOABLE_TABLES[t].inseparable for t, _ in overtaken)
        ):
            raise SightwordsError(
                f"Undoing that would erase the later change {max(later for _, later in overtaken)}. "
                "Undo that one first."
            )
        for table, key, earlier, later in rows:
            if later:  # undoing the later change must not bring this one back
                sql = "UPDATE undo_rows SET earlier = ? WHERE (subject, row_key, token) = (?, ?, ?)"
                db.execute(sql, [earlier, table, key, later])
            else:
                values = json.loads(earlier, object_hook=lambda blob: bytes.fromhex(blob["hex"]))
                _write(db, table, json.loads(key), values)
        db.execute("DELETE FROM undo WHERE token = ?", [token])
    return len(overtaken)
