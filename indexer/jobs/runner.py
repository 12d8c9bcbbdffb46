"""Jobs take turns: one holds the library's lock, and the others wait, in this process or another."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from annotate.errors import SightwordsError
from indexer.catalog.folders import Folders
from indexer.catalog.job_history import JobHistory
from indexer.jobs.run import JobCancelledError, Run
from indexer.records import IndexOptions, IndexReport, Progress, no_progress
from indexer.status import Job

SETTLE_SECONDS = 2.0
RESCAN_SECONDS = 600.0
"""Network drives send no change events."""

_WATCHED = IndexOptions(settle_seconds=SETTLE_SECONDS, download=False)
_log = logging.getLogger(__name__)

Work = Callable[[Sequence[str | Path], IndexOptions, IndexReport, Progress], bool]
"""Does a job over some folders, fills in the report, and returns whether anything changed."""


def _kind(options: IndexOptions) -> str:
    if options.rebuild or options.retrain:
        return "rebuild" if options.rebuild else "retrain"
    return "update" if options.scan else "retag"


class Jobs:
    def __init__(self, library_path: Path, history: JobHistory, folders: Folders, work: Work) -> None:
        self._library_path, self._history, self._folders, self._do = library_path, history, folders, work
        self._queue: list[tuple[IndexOptions, Progress]] = []
        self._guard = threading.Lock()
        self._thread: threading.Thread | None = None
        self._watcher: threading.Thread | None = None
        self._stopping = threading.Event()
        self._cancelled = threading.Event()
        """Reaches a job that has left the queue, and has no row in the history yet."""

    def _lock(self) -> FileLock:
        return FileLock(self._library_path / "job.lock")

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep jobs out for a short change, or say who holds the library."""
        try:
            held = self._lock().acquire(timeout=2)
        except Timeout:
            busy = SightwordsError("A job is running. Wait for it, or cancel it.")
            raise busy.with_advice(f"{self._holder()} holds the library.") from None
        with held:
            yield

    def _holder(self) -> str:
        job = self.current()
        return f"The {job.kind} job of {job.holder}" if job else "Another job"

    def run(self, folders: Sequence[str | Path], options: IndexOptions, progress: Progress) -> IndexReport:
        """Run a job to its end, after waiting for the one that holds the library."""
        for folder in folders:
            self._folders.add(folder)
        lock = self._lock()
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                if self._stopping.is_set():
                    raise SightwordsError("The job was cancelled.") from None
                progress(f"{self._holder()} holds the library; waiting", 0, 0)
        try:
            run, report = Run(self._history, _kind(options), progress), IndexReport()
            with self._recorded(run, report):
                did_something = self._do(folders, options, report, run.progress)
            if options is _WATCHED and not did_something and not self.unfinished(before=run.id):
                self._history.forget(run.id)
            return report
        finally:
            lock.release()

    @contextmanager
    def _recorded(self, run: Run, report: IndexReport) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            cancelled = isinstance(error, JobCancelledError | KeyboardInterrupt)
            message = "The job was cancelled. The next one carries on from here."
            if isinstance(error, OSError):
                message = f"The library {self._library_path} cannot be written: {error.strerror or error}."
            elif isinstance(error, SightwordsError):
                message = error.cause
            elif not cancelled:
                message = (
                    f"Sightwords met a fault of its own ({type(error).__name__}). Its log has the details."
                )
            with suppress(SightwordsError):  # on a full disk this fails too
                run.finish("cancelled" if cancelled else "failed", report, None if cancelled else message)
            if isinstance(error, JobCancelledError | OSError):
                raise SightwordsError(message) from error
            raise
        run.finish("done", report)

    def start(
        self,
        folders: Sequence[str | Path] = (),
        options: IndexOptions | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """Add the folders, and queue a job over all folders in the background. See `history` for its end."""
        for folder in folders:
            self._folders.add(folder)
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
                self._cancelled.clear()
            try:
                if self.run((), options, self._cancellable(progress)).waiting and not self._stopping.wait(
                    options.settle_seconds
                ):
                    self.start(options=_WATCHED, progress=progress)
            except JobCancelledError:
                pass  # while it waited for its turn
            except SightwordsError as error:
                _log.warning("%s", error)
            except Exception:
                _log.exception("A job failed")

    def _cancellable(self, progress: Progress) -> Progress:
        def report(stage: str, done: int, total: int) -> None:
            progress(stage, done, total)
            if self._cancelled.is_set():
                raise JobCancelledError

        return report

    @property
    def busy(self) -> bool:
        """Whether a job is running, or queued in this process."""
        return self._thread is not None or self.current() is not None

    def is_awaited(self) -> bool:
        """Whether the caller is this process's background job, and another is queued behind it."""
        return bool(self._queue) and self._thread is threading.current_thread()

    def wait(self) -> None:
        """Until this process's queue is empty."""
        while thread := self._thread:
            thread.join()

    @property
    def watching(self) -> bool:
        return self._watcher is not None

    def watch(
        self,
        is_ready: Callable[[], bool],
        progress: Progress = no_progress,
        rescan_seconds: float = RESCAN_SECONDS,
    ) -> None:
        """Update the library in the background whenever its folders change and it `is_ready`, until
        `stop`.
        """
        from indexer.files.watching import changes

        def roots() -> list[str]:
            return [str(root) for root in self._folders.roots().values()]

        def follow() -> None:
            for _ in changes(roots, self._stopping, rescan_seconds, skip=[str(self._library_path)]):
                if is_ready():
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
            self._cancelled.set()
        running = self.busy
        self._history.ask_to_stop()
        return running

    def unfinished(self, before: int | None = None) -> Job | None:
        """The job that left work undone, if none has made up for it since. Retagging makes up for no scan."""
        latest = self.history(1)  # every page asks, and this one nearly always settles it
        is_settled = before is None and all(job.kind != "retag" for job in latest)
        for job in latest if is_settled else self.history():
            if before is not None and job.id >= before:
                continue
            if job.state not in ("done", "running"):
                return job
            if job.kind != "retag":
                break
        return None

    def current(self) -> Job | None:
        return next((job for job in self.history(1) if job.state == "running"), None)

    def history(self, limit: int = 20) -> list[Job]:
        """Newest first."""
        jobs = self._history.latest(limit)
        if jobs and jobs[0].state == "running":
            # A job that says it runs was killed if the lock is free. On a read-only disk, no job runs.
            try:
                with self._lock().acquire(blocking=False):
                    jobs = self._history.latest(limit)
            except OSError as error:
                if isinstance(error, Timeout):
                    return jobs
            return [replace(job, state=job.state.replace("running", "interrupted")) for job in jobs]
        return jobs
