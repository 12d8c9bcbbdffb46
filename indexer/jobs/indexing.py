"""The indexing job: scan, describe, tag, learn. Each step commits as it goes, so any run resumes the last."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.jobs.describing import describe
from indexer.jobs.feature_choice import choose_codebooks
from indexer.jobs.intake import Intake
from indexer.jobs.learning import ensure_starter, retrain_if_due
from indexer.jobs.pools import ClusterPool, LocalPool, Pool
from indexer.jobs.survey import Found, survey
from indexer.jobs.tagging import tag_pending
from indexer.jobs.worker import Failure, Outcome, Task
from indexer.records import IndexOptions, IndexReport, Problem, Progress

if TYPE_CHECKING:
    from indexer.library import Library

FIRST_COMMIT_SECONDS = 0.25
COMMIT_SECONDS = 4.0
"""Commits start frequent, so that a first run shows photos at once, and slow to this, which costs little."""
MOST_A_COMMIT = 256


class Indexing:
    def __init__(self, library: "Library", options: IndexOptions, progress: Progress) -> None:
        self._library = library
        self._catalog = library.catalog
        self._options = options
        self._progress = progress
        self.report = IndexReport()
        self._intake = Intake(library, self.report, progress)
        self._first_change = library.catalog.latest_change()

    @property
    def did_something(self) -> bool:
        return self.report.retrained or self._catalog.latest_change() != self._first_change

    def run(self, folders: Sequence[str | Path]) -> None:
        """Scans the roots of these folders, or all roots if none is given."""
        library, options = self._library, self._options
        self._remember_options()
        if not (library.folders.roots() or options.features or options.codebook):
            return
        wanted = choose_codebooks(library, options, self._progress)
        # The learned model is on the wanted words, or is about to be replaced by one that is.
        others = self._catalog.read("SELECT codebook FROM models WHERE origin != 'learned'")
        needed = list(dict.fromkeys([*wanted, *(key for (key,) in others)]))
        unknown = self._scan(folders) if options.scan else []
        self._complete_features(needed)
        if wanted != library.store.keys:
            self._switch_to(wanted)
        self._describe_new(unknown, needed)
        self.report.retrained = retrain_if_due(library, self._progress)
        tag_pending(library, self._progress)
        library.folders.purge_long_gone()
        library.store.keep_only(wanted)
        if options.rebuild:
            library.rebuild_indexes(self._progress)
        elif self.did_something or self._visual_state() != self._catalog.setting("visual_state"):
            library.sync_indexes()
        else:
            library.keywords.sync()
        self._catalog.set_setting("visual_state", self._visual_state())
        failed = {
            problem.path: problem for problem in self.report.failed + library.folders.problems("failed")
        }
        self.report.failed = list(failed.values())
        self.report.skipped = library.folders.problems("skipped")

    def _visual_state(self) -> list[str]:
        """Shows that the visual index is as the last whole run left it, without loading faiss to ask."""
        state = [str(self._library.store.latest_serial())]
        for path in sorted(self._library.path.glob("visual/*/*.segment")):
            with suppress(FileNotFoundError):  # a reader may be merging
                state.append(f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}")
        return state

    def _remember_options(self) -> None:
        options = self._options
        for name, value in (("excluded", options.excluded), ("follow_links", options.follow_links)):
            if value is not None:
                self._catalog.set_setting(name, value)
        if options.retrain:
            self._catalog.set_setting("retrain_due", True)

    def _scan(self, folders: Sequence[str | Path]) -> list[Found]:
        library = self._library
        self._progress("Scanning", 0, 0)
        library.folders.absorb_nested()
        folder_ids = sorted({library.folders.add(folder) for folder in folders} or library.folders.roots())
        surveyed = survey(library, folder_ids, everything=self._options.rebuild)
        now, settle = time.time(), self._options.settle_seconds
        settled = [found for found in surveyed.found if abs(now - found.stamp[1] / 1e9) >= settle]
        self.report.unchanged, self.report.waiting = surveyed.unchanged, len(surveyed.found) - len(settled)
        surveyed.found = settled
        return self._intake.recognise(surveyed)

    def _complete_features(self, needed: list[str]) -> None:
        """Compute the words that known photos lack, after a change of codebook or for a model's own."""
        library = self._library
        lacking: dict[int, list[str]] = {}
        for photo_id, key in library.store.lacking(needed):
            lacking.setdefault(photo_id, []).append(key)
        paths = {photo_id: path for photo_id in lacking if (path := library.photos.reachable(photo_id))}
        ids = list(paths)
        tasks = [Task(str(paths[photo_id]), (), tuple(lacking[photo_id])) for photo_id in ids]
        if not tasks:
            return
        with closing(self._pool({key for task in tasks for key in task.codebooks}, len(tasks))) as pool:
            for batch in self._described(pool, "Computing features", tasks):
                with self._catalog.write():
                    for number, outcome in batch:
                        if isinstance(outcome, Failure):
                            self.report.failed.append(Problem(tasks[number].path, outcome.reason))
                        else:
                            self._intake.enter_features(ids[number], outcome)

    def _switch_to(self, wanted: list[str]) -> None:
        with self._catalog.write() as db:
            self._catalog.set_setting("codebooks", wanted)
            self._catalog.set_setting("retrain_due", True)
            db.execute("UPDATE models SET tagged_through = 0")  # region numbers follow the new segments

    def _describe_new(self, unknown: list[Found], needed: list[str]) -> None:
        if not unknown:
            return
        with closing(self._pool(needed, len(unknown))) as pool:  # its workers start while files are hashed
            originals, copies = self._intake.set_copies_aside(unknown)
            tasks = [Task(found.path, found.sidecars, tuple(needed)) for found in originals]
            for batch in self._described(pool, "Indexing", tasks):
                with self._catalog.write():
                    for number, outcome in batch:
                        self._intake.enter(originals[number], outcome)
                ensure_starter(self._library)
                tag_pending(self._library)
                self._library.sync_indexes()
        for done, (copy, original) in enumerate(copies):
            self._progress("Adding copies", done, len(copies))
            self._intake.enter_copy(copy, original)

    def _described(self, pool: Pool, stage: str, tasks: list[Task]) -> Iterator[list[tuple[int, Outcome]]]:
        """Numbered outcomes, in batches to commit."""
        done = 0
        batch: list[tuple[int, Outcome]] = []
        interval, committed = FIRST_COMMIT_SECONDS, time.monotonic()

        def report() -> None:
            self._progress(stage, done, len(tasks))

        report()
        for outcome in describe(pool, tasks, report):
            batch.append((done, outcome))
            done += 1
            if time.monotonic() - committed > interval or len(batch) == MOST_A_COMMIT or done == len(tasks):
                yield batch
                batch, interval, committed = [], min(2 * interval, COMMIT_SECONDS), time.monotonic()
            report()

    def _pool(self, keys: Iterable[str], files: int) -> Pool:
        library, options = self._library, self._options
        codebooks = [library.store.codebook_by_key(key) for key in sorted(keys)]
        if options.cluster:
            return ClusterPool(codebooks, library.model_dir, options.cluster)
        if any(codebook.kind == "full" for codebook in codebooks):
            library.prepare_model(self._progress)
        return LocalPool(codebooks, library.model_dir, options.jobs, files)
