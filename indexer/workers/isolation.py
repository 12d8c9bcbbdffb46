"""Feeds tasks to a pool of workers, and isolates one that crashes or hangs its worker."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from indexer.records import Failure
from indexer.workers.pools import Pool

HANG_SECONDS = 120
"""The slowest files that are allowed take about twenty seconds."""
BATCHES_A_WORKER = 4
"""Enough in hand that no worker waits while this process writes; few enough that memory stays flat."""
POLL_SECONDS = 0.5

Item = TypeVar("Item")
Result = TypeVar("Result")


class _WorkerLostError(Exception):
    pass


def run_isolated(
    pool: Pool,
    work: Callable[[Sequence[Item]], Sequence[Result | Failure]],
    tasks: Sequence[Item],
    tick: Callable[[], None],
    extra_seconds: Callable[[Item], float] = lambda task: 0,
) -> Iterator[Result | Failure]:
    """The tasks' outcomes, in order. `work` takes a batch. `tick` is called while waiting, and may raise.

    A task that has `extra_seconds` gets them before it counts as hung, and is a batch by itself.
    """

    def submit(batch: Sequence[Item]) -> tuple[Sequence[Item], Any]:
        try:
            return batch, pool.submit(work, batch)
        except RuntimeError:  # the pool broke a moment ago
            return batch, None

    def alone(task: Item) -> Result | Failure:
        try:
            outcome: Result | Failure = _wait(submit([task])[1], tick, extra_seconds(task))[0]
        except _WorkerLostError as error:
            pool.restart()
            return Failure(f"{error} A later update tries it again.", "unknown")
        return outcome

    queued: deque[tuple[Sequence[Item], Any]] = deque()
    sent = 0
    while queued or sent < len(tasks):
        while sent < len(tasks) and len(queued) < BATCHES_A_WORKER * pool.size:
            # Small batches first, so that photos show soon, and last, so that the workers end together.
            size = max(1, min(pool.batch, min(sent, len(tasks) - sent) // (2 * pool.size)))
            size = 1 if any(map(extra_seconds, tasks[sent : sent + size])) else size
            queued.append(submit(tasks[sent : sent + size]))
            sent += size
        batch, future = queued.popleft()
        try:
            yield from _wait(future, tick, extra_seconds(batch[0]))
        except _WorkerLostError:
            # Any batch in hand may have done it. Each comes here in turn, until the guilty one has.
            pool.restart()
            yield from map(alone, batch)
            queued = deque(submit(later) for later, _ in queued)


def _wait(future: Any, tick: Callable[[], None], extra_seconds: float) -> list[Any]:
    if future is None:
        raise _WorkerLostError("It crashed a worker.")
    # Polls are counted, not the clock, so that a machine's sleep is not taken for a hang.
    for _ in range(int((HANG_SECONDS + extra_seconds) / POLL_SECONDS)):
        try:
            return list(future.result(timeout=POLL_SECONDS))
        except TimeoutError:
            tick()
        except Exception as error:
            raise _WorkerLostError(f"It crashed a worker ({type(error).__name__}).") from error
    raise _WorkerLostError(f"Reading it took over {HANG_SECONDS + extra_seconds:.0f} seconds.")
