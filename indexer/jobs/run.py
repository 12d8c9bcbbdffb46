"""One running job: its row in the catalog, through which any process follows or cancels it."""

import os
import time
from dataclasses import dataclass

from indexer.catalog.job_history import JobHistory
from indexer.records import IndexReport, Progress

REPORT_SECONDS = 0.5


class JobCancelledError(Exception):
    pass


@dataclass
class _CurrentStage:
    name: str = ""
    started: float = 0
    done_at_start: int = 0
    reported: float = 0


def counts_of(report: IndexReport) -> dict[str, int]:
    counts = {name: getattr(report, name) for name in ("added", "changed", "moved", "removed", "unchanged")}
    return counts | {"failed": len(report.failed)}


class Run:
    def __init__(self, history: JobHistory, kind: str, progress: Progress) -> None:
        """Call it with the library's lock held."""
        self._history, self._progress = history, progress
        self._stage = _CurrentStage()
        self.id = history.begin(kind, self.holder())

    @staticmethod
    def holder() -> str:
        return f"process {os.getpid()}"

    def progress(self, stage: str, done: int, total: int) -> None:
        """A `Progress`, and the point at which a cancelled job stops."""
        self._progress(stage, done, total)
        now = time.monotonic()
        if stage != self._stage.name:
            self._stage = _CurrentStage(stage, now, done)
        elif now - self._stage.reported < REPORT_SECONDS:
            return
        self._stage.reported = now
        rate = (done - self._stage.done_at_start) / max(now - self._stage.started, 1e-3)
        if self._history.report(self.id, stage, done, total, rate):
            raise JobCancelledError

    def finish(self, state: str, report: IndexReport, error: str | None = None) -> None:
        self._history.finish(self.id, state, counts_of(report), error)
