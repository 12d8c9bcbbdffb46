"""Jobs take turns: one holds the library's lock, and the others wait, in this process or another."""

import json
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from annotate.errors import SightwordsError
from indexer.jobs.run import JobCancelledError, Run
from indexer.records import IndexOptions, IndexReport, Job, Progress, no_progress

if TYPE_CHECKING:
    from indexer.library import Library

SETTLE_SECONDS = 2.0
RESCAN_SECONDS = 600.0
"""Network drives send no change events."""
RETAG_AT_ONCE = 2000
"""A server tags up to this many photos while the request waits."""

_WATCHED = IndexOptions(settle_seconds=SETTLE_SECONDS)
_log = logging.getLogger(__name__)


def _kind(options: IndexOptions) -> str:
    if options.rebuild or options.retrain:
        return "rebuild" if options.rebuild else "retrain"
    return "update" if options.scan else "retag"


class Jobs:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog
        self._queue: list[tuple[IndexOptions, Progress]] = []
        self._guard = threading.Lock()
        self._thread: threading.Thread | None = None
        self._watcher: threading.Thread | None = None
        self._stopping = threading.Event()

    def _lock(self) -> FileLock:
        return FileLock(self._library.path / "job.lock")

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep jobs out for a short change, or say who holds the library."""
        try:
            held = self._lock().acquire(timeout=2)
        except Timeout:
            raise SightwordsError(f"{self._holder()} holds the library. Wait for it, or cancel it.") from None
        with held:
            yield

    def _holder(self) -> str:
        job = self.current()
        return f"The {job.kind} job of {job.holder}" if job else "Another job"

    def run(self, folders: Sequence[str | Path], options: IndexOptions, progress: Progress) -> IndexReport:
        """Run a job to its end, after waiting for the one that holds the library."""
        from indexer.jobs.indexing import Indexing

        for folder in folders:
            self._library.folders.add(folder)
        lock = self._lock()
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                if self._stopping.is_set():
                    raise SightwordsError("The job was cancelled.") from None
                progress(f"{self._holder()} holds the library; waiting", 0, 0)
        try:
            run = Run(self._catalog, _kind(options), progress)
            indexing = Indexing(self._library, options, run.progress)
            with self._recorded(run, indexing.report):
                indexing.run(folders)
            if options is _WATCHED and not indexing.did_something:
                run.forget()
            return indexing.report
        finally:
            lock.release()

    @contextmanager
    def _recorded(self, run: Run, report: IndexReport) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            cancelled = isinstance(error, JobCancelledError | KeyboardInterrupt)
            message = "The job was cancelled. The next one carries on from here." if cancelled else str(error)
            if isinstance(error, OSError):
                message = f"The library {self._library.path} cannot be written: {error.strerror or error}."
            with suppress(SightwordsError):  # on a full disk this fails too
                run.finish("cancelled" if cancelled else "failed", report, None if cancelled else message)
            if isinstance(error, JobCancelledError | OSError):
                raise SightwordsError(message) from error
            raise
        run.finish("done", report)

    def retag(self, progress: Progress = no_progress) -> None:
        """Bring the tags up to date with the models: at once, or in a server's background if slow."""
        from indexer.jobs.tagging import tag_pending

        options = IndexOptions(scan=False)
        keys = {key for (key,) in self._catalog.read("SELECT codebook FROM models")}
        needs_photos = any(self._library.store.lacking(keys))
        if self._watcher and (needs_photos or self._library.count() > RETAG_AT_ONCE):
            self.start(options=options)
        elif needs_photos:
            self.run((), options, progress)
        else:
            tag_pending(self._library, progress)

    def start(
        self,
        folders: Sequence[str | Path] = (),
        options: IndexOptions | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """Add the folders, and queue a job over all folders in the background. See `history` for its end."""
        for folder in folders:
            self._library.folders.add(folder)
        job = (options or IndexOptions(), progress)
        with self._guard:
            if job not in self._queue:
                self._queue.append(job)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="jobs", daemon=True)
                self._thread.start()

    def _work(self) -> None:
        while True:
            with self._guard:
                if not self._queue or self._stopping.is_set():
                    self._thread = None
                    return
                options, progress = self._queue.pop(0)
            try:
                if self.run((), options, progress).waiting and not self._stopping.wait(
                    options.settle_seconds
                ):
                    self.start(options=_WATCHED, progress=progress)
            except SightwordsError as error:
                _log.warning("%s", error)
            except Exception:
                _log.exception("A job failed")

    @property
    def busy(self) -> bool:
        """Whether a job is running, or queued in this process."""
        return self._thread is not None or self.current() is not None

    def wait(self) -> None:
        """Until this process's queue is empty."""
        while thread := self._thread:
            thread.join()

    def watch(self, progress: Progress = no_progress, rescan_seconds: float = RESCAN_SECONDS) -> None:
        """Update the library in the background whenever its folders change, until `stop`."""
        from indexer.files.watching import changes
        from indexer.search.by_example.uploads import Uploads

        def roots() -> list[str]:
            return [str(root) for root in self._library.folders.roots().values()]

        def follow() -> None:
            for _ in changes(roots, self._stopping, rescan_seconds, skip=[str(self._library.path)]):
                Uploads(self._library.path / "uploads").expire()  # even if nobody uploads again
                # Before a first run has chosen the features, a rescan would choose them for the user.
                if self._library.store.keys:
                    self.start(options=_WATCHED, progress=progress)

        self._watcher = threading.Thread(target=follow, name="watcher", daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        """Stop watching, and end this process's background jobs."""
        self._stopping.set()
        while thread := self._thread:
            if (job := self.current()) and job.holder == Run.holder():
                self.cancel()
            thread.join(0.2)
        if self._watcher:
            self._watcher.join()
        self._watcher = None
        self._queue.clear()
        self._stopping.clear()

    def cancel(self) -> bool:
        """Ask the running job, in whichever process, to stop after the batch in hand. False if none runs."""
        with self._guard:
            self._queue.clear()
        running = self.current() is not None
        with self._catalog.write() as db:
            db.execute("UPDATE jobs SET cancel = 1 WHERE state = 'running'")
        return running

    def current(self) -> Job | None:
        return next((job for job in self.history(1) if job.state == "running"), None)

    def history(self, limit: int = 20) -> list[Job]:
        """Newest first."""
        sql = (
            "SELECT id, kind, state, holder, started, finished, stage, done, total, rate, counts, error"
            " FROM jobs ORDER BY id DESC LIMIT ?"
        )
        rows: list[Any] = self._catalog.read(sql, [limit])
        if rows and rows[0][2] == "running":
            # A job that says it runs while the lock is free was killed.
            with suppress(Timeout), self._lock().acquire(blocking=False):
                rows = self._catalog.read(sql, [limit])
                rows = [(*row[:2], row[2].replace("running", "interrupted"), *row[3:]) for row in rows]
        return [Job(*row[:10], json.loads(row[10]), row[11]) for row in rows]  # type: ignore[call-arg]
