"""Looks for duplicates on a thread of its own, so that a page can show progress instead of waiting."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from indexer.records import Progress
from indexer.search.duplicates.records import DuplicateGroup

PATIENCE_SECONDS = 0.7
"""Most searches end within this, and then no progress is shown."""
FRESH_SECONDS = 10
"""An older answer may no longer be true of the disk."""

Groups = Sequence[DuplicateGroup]


@dataclass
class DuplicateSearch:
    state: object
    version: object
    groups: Future[list[DuplicateGroup]] = field(default_factory=Future)
    ended: float = 0
    stage: str = "Starting"
    done: int = 0
    total: int = 0

    def report(self, stage: str, done: int, total: int) -> None:
        self.stage, self.done, self.total = stage, done, total

    @property
    def is_old(self) -> bool:
        return self.groups.done() and time.monotonic() > self.ended + FRESH_SECONDS


class BackgroundDuplicates:
    def __init__(
        self,
        find: Callable[[Progress], list[DuplicateGroup]],
        still_hold: Callable[[Groups], bool],
        state: Callable[[], object],
        version: Callable[[], object],
    ) -> None:
        """`state` differs once a photo has been hidden or shown, and `version` after any change to one."""
        self._find, self._still_hold, self._state, self._version = find, still_hold, state, version
        self._search: DuplicateSearch | None = None
        self._given: DuplicateSearch | None = None
        self._guard = threading.Lock()

    def ask(self, shown: Callable[[Groups], Groups]) -> list[DuplicateGroup] | DuplicateSearch:
        """The groups, or the search that is still looking for them.

        The last answer serves again while no photo has changed and its `shown` groups are true of the disk.
        """
        with self._guard:
            if (search := self._search) and self._given and search.groups.done():
                self._given, self._search = None if search.groups.exception() else search, None
            given = self._given
        if given and given.version == self._version():
            groups = given.groups.result()
            if self._still_hold(shown(groups)) and (groups or not given.is_old):
                if given.is_old:  # so that the next page has those of a drive that is back
                    self._current_search()
                return groups
        self._given, search = None, self._current_search()
        if not wait([search.groups], PATIENCE_SECONDS).done or search.state != self._state():
            return search
        with self._guard:
            if self._search is search:
                self._given, self._search = None if search.groups.exception() else search, None
        return search.groups.result()

    def _current_search(self) -> DuplicateSearch:
        with self._guard:
            search, state = self._search, self._state()
            if search is None or search.is_old or (search.groups.done() and search.state != state):
                search = self._search = DuplicateSearch(state, self._version())
                threading.Thread(target=self._run, args=[search], name="duplicates", daemon=True).start()
            return search

    def _run(self, search: DuplicateSearch) -> None:
        try:
            groups = self._find(search.report)
        except Exception as error:
            search.ended = time.monotonic()
            search.groups.set_exception(error)
        else:
            search.ended = time.monotonic()
            search.groups.set_result(groups)
