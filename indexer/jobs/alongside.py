"""Runs a step that needs only this process while another keeps the workers busy."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager

from indexer.records import Progress

POLL_SECONDS = 0.1


@contextmanager
def alongside(step: Callable[[Progress], None], progress: Progress) -> Iterator[None]:
    """The step runs on a thread during the block. Its progress shows once the block has ended.

    If the block fails or the job is cancelled, the step stops at its next report.
    """
    stopped = threading.Event()
    latest: tuple[str, int, int] | None = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal latest
        latest = stage, done, total
        if stopped.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(step, report)
        try:
            yield
            while not wait([running], POLL_SECONDS).done:
                if latest:
                    progress(*latest)
        finally:
            stopped.set()
    running.result()
