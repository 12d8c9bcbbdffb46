"""The indexing job: scan, describe, tag, learn, and then the later passes.

Each step commits as it goes, and what remains is read from the catalog, so any run resumes the last.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from indexer.analysers.table import ANALYSERS
from indexer.catalog.database import Catalog
from indexer.catalog.models import Models
from indexer.catalog.store import FeatureStore
from indexer.jobs.alongside import alongside
from indexer.jobs.choosing import choose_analysers
from indexer.jobs.model_move import ModelMove
from indexer.jobs.new_files import NewFiles
from indexer.jobs.passes import Keys, Passes, by_priority
from indexer.jobs.stacking import Stacking
from indexer.jobs.tagging import Tagging
from indexer.jobs.triage import Triaging
from indexer.learning.schedule import LearningSchedule
from indexer.records import REMEMBERED_OPTIONS, IndexOptions, IndexReport, Progress

FEATURES, DETAILS = "Computing features", "Finding details for search by example"


@dataclass(frozen=True)
class Indexing:
    """For one run."""

    catalog: Catalog
    store: FeatureStore
    models: Models
    new_files: NewFiles
    passes: Passes
    stacking: Stacking
    tagging: Tagging
    learning: LearningSchedule
    model_move: ModelMove
    sync_indexes: Callable[[], None]
    model_dir: Path | None
    triaging: Triaging
    is_awaited: Callable[[], bool]
    """Whether another job waits. The later passes are then left to it, or new photos would wait for hours."""

    def run(
        self, folders: Sequence[str | Path], options: IndexOptions, report: IndexReport, progress: Progress
    ) -> None:
        store = self.store
        successors = {} if options.codebook else self.model_move.codebooks(options, progress)
        chosen = choose_analysers(store, self.catalog.setting, options, successors, self.model_dir, progress)
        self.model_move.provide_models(options, progress)
        first = by_priority(self._needed(chosen))[0]
        unknown = self.new_files.scan(folders, options) if options.scan else []
        # Searches move to a new version only when all photos have it, so its records cannot wait.
        unused = {key: name for key, name in first.items() if key != store.active.get(name)}
        self.passes.complete({**self.passes.urgent(first), **unused}, FEATURES, True, lambda: None)
        self._activate(chosen)
        if any(
            model.codebook_key != chosen["scene"]
            for model in self.models.stored()
            if model.origin != "installed"
        ):
            # Learning on the new words comes first, so that no new photo needs the old ones.
            report.retrained = self.learning.learn_if_due(progress)
        self.stacking.catch_up(progress)
        first, *later = by_priority(self._needed(chosen))
        self.new_files.describe_photos(unknown, first, self._publish)
        # A copy that was entered just now may have a sidecar that turns its photo.
        self.passes.complete(self.passes.urgent(first), FEATURES, True, lambda: None)
        self.stacking.catch_up(progress)
        learn = partial(self._learn_and_tag, report)
        if any(found.is_video for found in unknown):
            learn(progress)
            self.sync_indexes()
            self.new_files.describe_videos(unknown, first, self._publish)
        if any(map(store.due, first)):
            with alongside(learn, progress):
                self.passes.complete(first, DETAILS, True, self.sync_indexes, gives_way=self.is_awaited)
        learn(progress)
        store.keep_only(chosen.values())
        for keys in later:
            self.sync_indexes()
            stage = " and ".join(
                dict.fromkeys(ANALYSERS[name].activity for name in keys.values())
            ).capitalize()
            if self.is_awaited() or not options.later_passes:
                return
            key, name = next(iter(keys.items()))
            triage = ANALYSERS[name].triage
            plans = self.triaging.plans(key, triage, stage, progress) if triage else None
            self.passes.complete(keys, stage, False, self._publish, plans, self.is_awaited)

    def _learn_and_tag(self, report: IndexReport, progress: Progress) -> None:
        report.retrained |= self.learning.learn_if_due(progress)
        self.tagging.catch_up(progress)

    def _needed(self, chosen: dict[str, str]) -> Keys:
        # The learned model is on the chosen words, or is about to be replaced by one that is.
        own_words = {
            model.codebook_key: "scene" for model in self.models.stored() if model.origin != "learned"
        }
        return {key: name for name, key in chosen.items()} | own_words

    def _activate(self, chosen: dict[str, str]) -> None:
        active = self.store.active
        if chosen != active:
            with self.catalog.write():
                self.store.activate(chosen)
                if chosen["scene"] != active.get("scene"):
                    self.learning.request()
                    self.models.tag_all_again()  # region numbers follow the new region maps

    def _publish(self) -> None:
        self.stacking.catch_up(quickly=True)
        self.learning.ensure_starter()
        self.tagging.catch_up()
        self.sync_indexes()


def remember_options(catalog: Catalog, options: IndexOptions) -> None:
    for name in REMEMBERED_OPTIONS:
        if (value := getattr(options, name)) is not None:
            catalog.set_setting(name, value)
