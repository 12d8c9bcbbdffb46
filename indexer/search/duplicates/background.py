"""Looks for duplicates on a thread of its own, so that a page can show progress instead of waiting."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from indexer.records import Progress
from indexer.search.duplicates.records import DuplicateGroup

PATIENCE_SECONDS = 0.7
"""Most searches end within this, and then no progress is shown."""
FRESH_SECONDS = 10
"""An answer that nobody has fetched for longer may no longer be true of the disk."""


@dataclass
class DuplicateSearch:
    state: object
    groups: Future[list[DuplicateGroup]] = field(default_factory=Future)
    ended: float = 0
    stage: str = "Starting"
    done: int = 0
    total: int = 0

    def report(self, stage: str, done: int, total: int) -> None:
        self.stage, self.done, self.total = stage, done, total


class BackgroundDuplicates:
    def __init__(self, find: Callable[[Progress], list[DuplicateGroup]], state: Callable[[], object]) -> None:
        """`state` differs once a photo has been hidden or shown."""
        self._find, self._state = find, state
        self._search: DuplicateSearch | None = None
        self._guard = threading.Lock()

    def ask(self) -> list[DuplicateGroup] | DuplicateSearch:
        """The groups, or the search that is still looking for them. Each answer is given out once."""
        with self._guard:
            search, state = self._search, self._state()
            if search is None or (
                search.groups.done()
                and (search.state != state or time.monotonic() > search.ended + FRESH_SECONDS)
            ):
                search = self._search = DuplicateSearch(state)
                threading.Thread(target=self._run, args=[search], name="duplicates", daemon=True).start()
        if not wait([search.groups], PATIENCE_SECONDS).done or search.state != state:
            return search
        with self._guard:
            if self._search is search:
                self._search = None
        return search.groups.result()

    def _run(self, search: DuplicateSearch) -> None:
        try:
            groups = self._find(search.report)
        except Exception as error:
            search.ended = time.monotonic()
            search.groups.set_exception(error)
        else:
            search.ended = time.monotonic()
            search.groups.set_result(groups)
