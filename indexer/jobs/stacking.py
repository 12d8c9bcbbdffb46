"""Keeps the stacks true to the files, at a cost that follows what has changed."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from annotate.errors import SightwordsError
from indexer.catalog.database import Catalog
from indexer.catalog.files import Files
from indexer.catalog.identities import Identities
from indexer.catalog.logs import Log
from indexer.catalog.stack_clues import StackClues
from indexer.catalog.stacks import Member, Stacks
from indexer.records import IndexReport, Problem, Progress, no_progress
from indexer.stacking.stills import METHOD, SERIES_GAP, KnownStill

if TYPE_CHECKING:
    from indexer.stacking.sights import Sights

FOLLOWED = f"stacks_serial_{METHOD}"
"""The setting that says how far the change log has been read."""
NEWEST_STACKED = "newest_stacked_photo"
"""The setting that says which photos are new: those with a greater id. It outlasts a job that is cut off."""
PHOTOS_AT_ONCE = 2000
SAVED_AT_ONCE = 200
SMALL_CIRCLE = 500
"""A longer series, such as a timelapse, would be gone through again for each batch of it that arrives."""
STAGE = "Finding stacks"
HIDDEN_TOO = "It is another version of a hidden photo, so it is hidden too."


class Stacking:
    """For one run."""

    def __init__(self, catalog: Catalog, thumbnail: Callable[[int], bytes], report: IndexReport) -> None:
        self._catalog, self._thumbnail, self._report = catalog, thumbnail, report
        self._clues, self._stacks = StackClues(catalog, SERIES_GAP), Stacks(catalog)
        if catalog.setting(NEWEST_STACKED) is None:
            catalog.set_setting(NEWEST_STACKED, self._clues.newest_photo())
        self._newest_before: int = catalog.setting(NEWEST_STACKED)
        self._unreadable: set[int] = set()
        self._put_off: set[int] = set()

    def catch_up(self, progress: Progress = no_progress, quickly: bool = False) -> None:
        """`quickly` leaves long series for a later call."""
        self._read_changes(progress)
        most = SMALL_CIRCLE if quickly else math.inf
        due, done = self._clues.due(), self._unreadable | (self._put_off if quickly else set())
        settled: set[int] = set()
        members: list[Member] = []
        for number, photo_id in enumerate(due):
            if photo_id in done:
                continue
            circle = self._clues.circle_of(photo_id, most)
            done |= circle
            if len(circle) > most:
                self._put_off |= circle
                continue
            try:
                members += self._members(circle) if len(circle) > 1 else []
                settled |= circle
            except SightwordsError:  # they stay as they are, and are due again in the next run
                self._unreadable |= circle
            if len(settled) >= SAVED_AT_ONCE:
                self._save(settled, members)
                settled, members = set(), []
                progress(STAGE, number, len(due))
        if settled:
            self._save(settled, members)

    def finish(self, progress: Progress) -> None:
        """At the end of a run. No photo is new after it."""
        self.catch_up(progress)
        if (newest := self._clues.newest_photo()) != self._newest_before:
            self._catalog.set_setting(NEWEST_STACKED, newest)

    def _read_changes(self, progress: Progress) -> None:
        catalog, log = self._catalog, Log(self._catalog)
        latest = log.latest()
        while (after := catalog.setting(FOLLOWED, 0)) < latest:
            through = log.nth_serial(after, latest, PHOTOS_AT_ONCE) or latest
            changed = [entry.photo_id for entry in log.entries(after, through)]
            clues = {still.id: still.clues() for still in self._clues.stills(changed, KnownStill)}
            with catalog.write():
                self._clues.record({photo_id: clues.get(photo_id, set()) for photo_id in changed})
                catalog.set_setting(FOLLOWED, through)
            if through < latest:
                progress(STAGE, 0, 0)

    def _members(self, circle: set[int]) -> list[Member]:
        from indexer.stacking.grouping import members_among  # a run that changes nothing spares OpenCV

        return list(members_among(self._clues.stills(circle, KnownStill), self._sights))

    @cached_property
    def _sights(self) -> "Sights":
        from indexer.stacking.sights import Sights

        def miniature(photo_id: int) -> bytes | None:
            stored = Identities(self._catalog).miniatures([photo_id]).get(photo_id)
            return stored.data if stored else None

        return Sights(self._thumbnail, miniature)

    def _save(self, photo_ids: set[int], members: Sequence[Member]) -> None:
        with self._catalog.write():
            self._stacks.replace(photo_ids, members)
            new_ids = {each.photo_id for each in members if each.photo_id > self._newest_before}
            hidden = self._stacks.follow_their_shots(new_ids)
            self._clues.settle(photo_ids)
        files = Files(self._catalog)
        self._report.notes += [Problem(row.path, HIDDEN_TOO) for each in hidden for row in files.of(each)]
