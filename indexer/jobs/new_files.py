"""The first step of a job: compares the folders with the catalog, and enters the files that are new."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from indexer.catalog.database import Catalog
from indexer.catalog.folders import Folders
from indexer.jobs.intake import Intake
from indexer.jobs.live_photos import LivePhotos
from indexer.jobs.passes import Keys, Passes
from indexer.jobs.roots import absorb_nested
from indexer.jobs.survey import Found, Surveyor
from indexer.records import IndexOptions, IndexReport, Problem, Progress
from indexer.workers.pools import Pool
from indexer.workers.worker import Task

UNMATCHED = "This --exclude pattern matches nothing, so nothing is left out by it."
MANY_PHOTOS = 100
"""From so many on, all are made searchable before the rest is done. That rest needs workers of its own."""
PHOTOS_A_VIDEO = 4
"""A short video is about this much work, which decides how many workers start."""


class NewFiles:
    """For one run."""

    def __init__(
        self,
        catalog: Catalog,
        folders: Folders,
        surveyor: Surveyor,
        intake: Intake,
        passes: Passes,
        report: IndexReport,
        progress: Progress,
    ) -> None:
        self._catalog, self._folders = catalog, folders
        self._surveyor, self._intake, self._passes = surveyor, intake, passes
        self._report, self._progress = report, progress
        self._live_photos = LivePhotos(catalog, progress)
        self._unread = 0

    def scan(self, folders: Sequence[str | Path], options: IndexOptions) -> list[Found]:
        """Scans the roots of these folders, or all roots if none is given. Returns the files to describe."""
        self._progress("Scanning", 0, 0)
        absorb_nested(self._catalog, self._folders)
        folder_ids = sorted({self._folders.add(folder) for folder in folders} or self._folders.roots())
        excluded, follow_links = (
            self._catalog.setting("excluded", []),
            self._catalog.setting("follow_links", False),
        )
        survey = self._surveyor.survey(folder_ids, excluded, follow_links, everything=options.rebuild)
        if options.excluded or len(folder_ids) == len(self._folders.roots()):
            self._report.notes += [
                Problem(each, UNMATCHED) for each in excluded if each not in survey.matched_patterns
            ]
        now = time.time()
        settled = [
            found for found in survey.found if abs(now - found.stamp[1] / 1e9) >= options.settle_seconds
        ]
        self._report.unchanged, self._report.waiting = survey.unchanged, len(survey.found) - len(settled)
        survey.found, clips = self._live_photos.set_aside(folder_ids, settled)
        unknown = self._intake.recognise(survey) + self._live_photos.orphans(clips)
        self._note_unread(len(unknown))
        return unknown

    def describe_photos(self, unknown: list[Found], keys: Keys, committed: Callable[[], None]) -> None:
        """`committed` is called after each batch."""
        if photos := [found for found in unknown if not found.is_video]:
            keys = self._passes.urgent(keys) if len(photos) >= MANY_PHOTOS else keys
            with self._passes.pool(keys, len(photos)) as pool:  # its workers start while copies are sought
                self._describe(pool, "Indexing", photos, keys, committed)
        if self._report.added or self._report.changed or self._report.moved:
            self._live_photos.attach_indexed()
        self._note_unread(len(unknown) - len(photos))

    def describe_videos(self, unknown: list[Found], keys: Keys, committed: Callable[[], None]) -> None:
        """After the photos, which are quicker, and some of which own a clip among these."""
        if videos := [found for found in unknown if found.is_video]:
            with self._passes.pool(keys, PHOTOS_A_VIDEO * len(videos)) as pool:
                videos = self._live_photos.attach_new(videos, pool)
                self._note_unread(len(videos))
                self._describe(pool, "Indexing videos", videos, keys, committed)
            self._note_unread(0)

    def _describe(
        self, pool: Pool, stage: str, unknown: list[Found], keys: Keys, committed: Callable[[], None]
    ) -> None:
        originals, copies = self._intake.set_copies_aside(unknown)
        while originals:
            tasks = [
                Task(found.path, tuple(keys), found.sidecars, video_bytes=found.stamp[0] * found.is_video)
                for found in originals
            ]
            for batch in self._passes.batches(pool, stage, tasks):
                with self._catalog.write():
                    for number, outcome in batch:
                        self._intake.enter(originals[number], outcome)
                    self._note_unread(max(0, self._unread - len(batch)))
                committed()
            originals = []
            for done, copy in enumerate(copies):
                self._progress("Adding copies", done, len(copies))
                if not self._intake.enter_copy(copy):
                    originals.append(copy)
            copies = []

    def _note_unread(self, files: int) -> None:
        """These are no photos yet, but they are due, and stay so if the job is cancelled."""
        self._unread = files
        if files != self._catalog.setting("unread_files", 0):
            self._catalog.set_setting("unread_files", files)
