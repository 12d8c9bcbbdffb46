"""Where workers run: in local processes, or on a Dask cluster."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import active_children, resource_tracker
from pathlib import Path
from typing import Any, Protocol

import psutil

from annotate.errors import SightwordsError
from indexer.analysers.analyser import Version
from indexer.analysers.table import ANALYSERS
from indexer.records import Progress
from indexer.workers.worker import load_analysers

NICENESS = 5
BATCH = 8
GPU_BATCH = 32
MOST_WORKERS = 8
"""By default. More seldom pays, since one process writes, and each worker holds the model."""

Work = Callable[[Sequence[Any]], Sequence[Any]]

_starting = threading.Lock()
"""A pool's workers are the children that appear while it starts, so only one may start at a time."""


class Pool(Protocol):
    size: int
    batch: int
    """The most files to send a worker at once."""

    def submit(self, work: Work, tasks: Sequence[Any]) -> Any:
        """A future of what `work` makes of the tasks."""

    def restart(self) -> None:
        """Drop all work in hand, and have sound workers ready."""

    def close(self) -> None: ...


def _start_local_worker(lifeline: Any, versions: Sequence[Version], model_dir: Path | None) -> None:
    def end_with_parent() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    load_analysers(versions, model_dir)


class LocalPool:
    """joblib's process pool. Unlike `joblib.Parallel`, it keeps even one worker out of this process."""

    def __init__(
        self, versions: Sequence[Version], model_dir: Path | None, jobs: int | None, files: int
    ) -> None:
        from joblib import cpu_count

        from annotate.siglip.store import has_gpu_runtime

        self.size: int = max(1, min(jobs or min(cpu_count(), MOST_WORKERS), files // 4))
        self.batch = GPU_BATCH if has_gpu_runtime() else BATCH
        self._analysers = versions, model_dir
        self._start()

    def _start(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor
        from joblib.externals.loky.backend import get_context

        # The pool replaces a worker that has grown by 300 MB, as a huge picture makes it. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        # Nothing is ever sent: the pipe closes when this process dies, even by kill -9.
        listener, self._lifeline = get_context().Pipe(duplex=False)
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        self._executor = ProcessPoolExecutor(
            self.size, initializer=_start_local_worker, initargs=(listener, *self._analysers), env=one_thread
        )
        with _starting:
            others = set(active_children())
            self._ready = self.submit(list, [])  # the first task starts the workers
            self._workers = set(active_children()) - others

    def submit(self, work: Work, tasks: Sequence[Any]) -> Any:
        if sys.platform == "win32":
            return self._executor.submit(work, tasks)
        resource_tracker.ensure_running()  # starting it later would lift the mask
        # Workers start here and inherit the mask, so Ctrl-C during their imports prints no tracebacks.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self._executor.submit(work, tasks)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def restart(self) -> None:
        self.close()
        self._start()
        try:
            self._ready.result()
        except Exception as error:
            raise SightwordsError(f"The workers cannot start. Memory may be short. {error}").with_advice(
                "Try --jobs 1."
            ) from error

    def close(self) -> None:
        # The pool's own `kill_workers` ends in a traceback while work is queued. This way it only sees a
        # crash.
        for worker in self._workers:
            with suppress(psutil.NoSuchProcess):
                if worker.is_alive():
                    psutil.Process(worker.pid).kill()
        self._lifeline.close()  # which ends any that replaced one of those
        self._executor.shutdown()


class ClusterPool:
    """Workers read the photos at the same paths, and send back their features. Only this process writes."""

    def __init__(self, versions: Sequence[Version], model_dir: Path | None, address: str) -> None:
        try:
            from distributed import Client, WorkerPlugin
        except ImportError as error:
            raise SightwordsError("--cluster needs the `cluster` extra of Sightwords.") from error

        class Analysers(WorkerPlugin):
            """A plugin also reaches the workers that join later."""

            def setup(self, worker: Any) -> None:
                load_analysers(versions, model_dir)

        client: Callable[..., Any] = Client
        try:
            self._client = client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=60)
            self._client.register_plugin(Analysers(), name="sightwords-" + "+".join(c.key for c in versions))
        except Exception as error:
            raise SightwordsError(f"The cluster at {address} cannot be used: {error}") from error
        self.size = sum(self._client.nthreads().values())
        self.batch = GPU_BATCH  # round trips are long, and a worker may have a GPU
        self._futures: list[Any] = []

    def submit(self, work: Work, tasks: Sequence[Any]) -> Any:
        self._futures = [future for future in self._futures if not future.done()]
        self._futures.append(self._client.submit(work, tasks, pure=False))
        return self._futures[-1]

    def restart(self) -> None:
        self._client.cancel(self._futures)
        try:
            self.submit(list, []).result(timeout=60)
        except Exception as error:
            raise SightwordsError(f"The cluster has no free worker left. {error}") from error

    def close(self) -> None:
        self._client.close()


def open_pool(
    versions: Sequence[Version],
    model_dir: Path | None,
    files: int,
    progress: Progress,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Pool:
    """Workers that have these analysers loaded, and no more of them than so many files can use."""
    if cluster:
        return ClusterPool(versions, model_dir, cluster)
    for version in versions:
        ANALYSERS[version.analyser].prepare(version, model_dir, progress)
    return LocalPool(versions, model_dir, jobs, files)
