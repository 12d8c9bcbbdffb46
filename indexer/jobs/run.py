"""One running job: its row in the catalog, through which any process follows or cancels it."""

import json
import os
import time
from dataclasses import dataclass

from indexer.catalog.database import Catalog
from indexer.records import IndexReport, Progress

REPORT_SECONDS = 0.5
HISTORY = 100


class JobCancelledError(Exception):
    pass


@dataclass
class _Stage:
    name: str = ""
    started: float = 0
    done_at_start: int = 0
    reported: float = 0


def counts_of(report: IndexReport) -> dict[str, int]:
    counts = {name: getattr(report, name) for name in ("added", "changed", "moved", "removed", "unchanged")}
    return counts | {"failed": len(report.failed)}


class Run:
    def __init__(self, catalog: Catalog, kind: str, progress: Progress) -> None:
        """Call it with the library's lock held."""
        self._catalog = catalog
        self._progress = progress
        self._stage = _Stage()
        with catalog.write() as db:
            db.execute("UPDATE jobs SET state = 'interrupted' WHERE state = 'running'")
            sql = "INSERT INTO jobs (kind, holder, started) VALUES (?, ?, ?)"
            self.id = db.execute(sql, [kind, self.holder(), time.time()]).lastrowid
            db.execute(
                "DELETE FROM jobs WHERE id NOT IN (SELECT id FROM jobs ORDER BY id DESC LIMIT ?)", [HISTORY]
            )

    @staticmethod
    def holder() -> str:
        return f"process {os.getpid()}"

    def progress(self, stage: str, done: int, total: int) -> None:
        """A `Progress`, and the point at which a cancelled job stops."""
        self._progress(stage, done, total)
        now = time.monotonic()
        if stage != self._stage.name:
            self._stage = _Stage(stage, now, done)
        elif now - self._stage.reported < REPORT_SECONDS:
            return
        self._stage.reported = now
        rate = (done - self._stage.done_at_start) / max(now - self._stage.started, 1e-3)
        with self._catalog.write() as db:
            sql = "UPDATE jobs SET stage = ?, done = ?, total = ?, rate = ? WHERE id = ? RETURNING cancel"
            (cancelled,) = db.execute(sql, [stage, done, total, rate, self.id]).fetchone()
        if cancelled:
            raise JobCancelledError

    def finish(self, state: str, report: IndexReport, error: str | None = None) -> None:
        with self._catalog.write() as db:
            db.execute(
                "UPDATE jobs SET state = ?, finished = ?, counts = ?, error = ? WHERE id = ?",
                [state, time.time(), json.dumps(counts_of(report)), error and storable(error), self.id],
            )

    def forget(self) -> None:
        with self._catalog.write() as db:
            db.execute("DELETE FROM jobs WHERE id = ?", [self.id])


def storable(text: str) -> str:
    """SQLite refuses the lone surrogates that stand for a file name's odd bytes."""
    return text.encode(errors="backslashreplace").decode()
