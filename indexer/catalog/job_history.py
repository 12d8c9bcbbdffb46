"""A row for each job, through which any process follows or cancels it."""

import json
import time
from collections.abc import Mapping

from indexer.catalog.database import Catalog, storable
from indexer.status import Job

KEPT_JOBS = 100


class JobHistory:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def begin(self, kind: str, holder: str) -> int:
        """Call it with the library's lock held. Returns the job's id."""
        with self._catalog.write() as db:
            db.execute("UPDATE jobs SET state = 'interrupted' WHERE state = 'running'")
            sql = "INSERT INTO jobs (kind, holder, started) VALUES (?, ?, ?)"
            job_id = db.execute(sql, [kind, holder, time.time()]).lastrowid
            db.execute(
                "DELETE FROM jobs WHERE id NOT IN (SELECT id FROM jobs ORDER BY id DESC LIMIT ?)", [KEPT_JOBS]
            )
        return int(job_id or 0)

    def report(self, job_id: int, stage: str, done: int, total: int, rate: float) -> bool:
        """Returns whether the job has been asked to stop."""
        with self._catalog.write() as db:
            sql = "UPDATE jobs SET stage = ?, done = ?, total = ?, rate = ? WHERE id = ?"
            db.execute(sql, [stage, done, total, rate, job_id])
            return bool(self._catalog.value("SELECT cancel FROM jobs WHERE id = ?", [job_id]))

    def finish(self, job_id: int, state: str, counts: Mapping[str, int], error: str | None) -> None:
        with self._catalog.write() as db:
            db.execute(
                "UPDATE jobs SET state = ?, finished = ?, counts = ?, error = ? WHERE id = ?",
                [state, time.time(), json.dumps(counts), error and storable(error), job_id],
            )

    def forget(self, job_id: int) -> None:
        with self._catalog.write() as db:
            db.execute("DELETE FROM jobs WHERE id = ?", [job_id])

    def ask_to_stop(self) -> None:
        with self._catalog.write() as db:
            db.execute("UPDATE jobs SET cancel = 1 WHERE state = 'running'")

    def latest(self, limit: int) -> list[Job]:
        """Newest first."""
        sql = (
            "SELECT id, kind, state, holder, started, finished, stage, done, total, rate, counts, error"
            " FROM jobs ORDER BY id DESC LIMIT ?"
        )
        rows = self._catalog.read(sql, [limit])
        return [Job(*row[:10], json.loads(row[10]), row[11]) for row in rows]  # type: ignore[call-arg]
