"""Feeds files to a pool of workers, and isolates a file that crashes or hangs one."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from indexer.jobs.pools import Pool
from indexer.jobs.worker import Failure, Outcome, Task

HANG_SECONDS = 120
"""The slowest files that are allowed take about twenty seconds."""
BATCHES_A_WORKER = 4
"""Enough in hand that no worker waits while this process writes; few enough that memory stays flat."""
POLL_SECONDS = 0.5


class _WorkerLostError(Exception):
    pass


def describe(pool: Pool, tasks: Sequence[Task], tick: Callable[[], None]) -> Iterator[Outcome]:
    """The tasks' outcomes, in order. `tick` is called while waiting, and may raise to stop."""
    queued: deque[tuple[Sequence[Task], Any]] = deque()
    sent = 0
    while queued or sent < len(tasks):
        while sent < len(tasks) and len(queued) < BATCHES_A_WORKER * pool.size:
            # Small batches first, so that photos show soon, and last, so that the workers end together.
            size = max(1, min(pool.batch, min(sent, len(tasks) - sent) // (2 * pool.size)))
            queued.append(_submit(pool, tasks[sent : sent + size]))
            sent += size
        batch, future = queued.popleft()
        try:
            yield from _wait(future, tick)
        except _WorkerLostError:
            # Any batch in hand may have done it. Each comes here in turn, until the guilty one has.
            pool.restart()
            yield from (_alone(pool, task, tick) for task in batch)
            queued = deque(_submit(pool, later) for later, _ in queued)


def _submit(pool: Pool, batch: Sequence[Task]) -> tuple[Sequence[Task], Any]:
    try:
        return batch, pool.submit(batch)
    except RuntimeError:  # the pool broke a moment ago
        return batch, None


def _wait(future: Any, tick: Callable[[], None]) -> list[Outcome]:
    if future is None:
        raise _WorkerLostError("It crashed a worker.")
    # Polls are counted, not the clock, so that a machine's sleep is not taken for a hang.
    for _ in range(int(HANG_SECONDS / POLL_SECONDS)):
        try:
            return list(future.result(timeout=POLL_SECONDS))
        except TimeoutError:
            tick()
        except Exception as error:
            raise _WorkerLostError(f"It crashed a worker ({type(error).__name__}).") from error
    raise _WorkerLostError(f"Reading it took over {HANG_SECONDS} seconds.")


def _alone(pool: Pool, task: Task, tick: Callable[[], None]) -> Outcome:
    try:
        return _wait(_submit(pool, [task])[1], tick)[0]
    except _WorkerLostError as error:
        pool.restart()
        return Failure(f"{error} It is left out until it changes.")
