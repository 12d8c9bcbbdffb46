"""The catalog's numbered logs, which the derived indexes follow.

A log holds each photo once, under the serial of its latest entry. Serials only rise, so whatever has read up
to one has missed nothing before it.
"""

from collections.abc import Generator
from contextlib import AbstractContextManager
from typing import NamedTuple

from indexer.catalog.database import Catalog


class LogEntry(NamedTuple):
    serial: int
    photo_id: int
    data: bytes


class Log:
    """A range of serials runs from after `after` up to and including `through`."""

    def __init__(self, catalog: Catalog, analyser_key: str | None = None) -> None:
        """An analyser's records or, without a key, the changes to what a keyword search sees."""
        self._catalog = catalog
        self._table = "features" if analyser_key else "changes"
        self._rows = f"FROM {self._table} WHERE {'analyser = ?' if analyser_key else '1'}"
        self._in_range = f"{self._rows} AND serial > ? AND serial <= ?"
        self._key = [analyser_key] if analyser_key else []

    def snapshot(self) -> AbstractContextManager[object]:
        return self._catalog.snapshot()

    def latest(self) -> int:
        return int(self._catalog.value(f"SELECT max(serial) {self._rows}", self._key) or 0)

    def issued(self) -> int:
        """The highest serial ever given out, though its entry may be gone."""
        return int(self._catalog.value("SELECT seq FROM sqlite_sequence WHERE name = ?", [self._table]) or 0)

    def count(self, after: int, through: int) -> int:
        return int(self._catalog.value(f"SELECT count(*) {self._in_range}", [*self._key, after, through]))

    def nth_serial(self, after: int, through: int, number: int) -> int | None:
        """Counting from 1. None if the range has fewer entries."""
        sql = f"SELECT serial {self._in_range} ORDER BY serial LIMIT 1 OFFSET ?"
        serial: int | None = self._catalog.value(sql, [*self._key, after, through, number - 1])
        return serial

    def last(self, after: int, through: int) -> LogEntry | None:
        sql = f"SELECT serial, photo_id, data {self._in_range} ORDER BY serial DESC LIMIT 1"
        return next(map(LogEntry._make, self._catalog.read(sql, [*self._key, after, through])), None)

    def entries(self, after: int, through: int) -> Generator[LogEntry, None, None]:
        with self._catalog.snapshot() as db:
            sql = f"SELECT serial, photo_id, data {self._in_range} ORDER BY serial"
            yield from map(LogEntry._make, db.execute(sql, [*self._key, after, through]))
