"""What a job does once it holds the library. It builds the steps that last for one run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.catalog.database import Catalog
from indexer.catalog.files import Files
from indexer.catalog.folders import Folders
from indexer.catalog.identities import Identities
from indexer.catalog.logs import Log
from indexer.catalog.models import Models
from indexer.catalog.photos import Photos
from indexer.catalog.problems import Problems
from indexer.catalog.store import FeatureStore
from indexer.jobs.checking import mend_catalog
from indexer.jobs.indexing import Indexing, remember_options
from indexer.jobs.intake import Intake
from indexer.jobs.model_move import ModelMove
from indexer.jobs.new_files import NewFiles
from indexer.jobs.passes import Passes
from indexer.jobs.stacking import Stacking
from indexer.jobs.survey import Surveyor
from indexer.jobs.tagging import Tagging
from indexer.jobs.triage import Triaging
from indexer.jobs.upkeep import Upkeep
from indexer.learning.schedule import LearningSchedule
from indexer.pictures.originals import Pictures
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import IndexOptions, IndexReport, Problem, Progress


@dataclass(frozen=True)
class JobWork:
    catalog: Catalog
    store: FeatureStore
    photos: Photos
    models: Models
    pictures: Pictures
    thumbnails: ThumbnailCache
    tagging: Tagging
    learning: LearningSchedule
    model_move: ModelMove
    upkeep: Upkeep
    model_dir: Path | None
    is_awaited: Callable[[], bool]

    def do(
        self, folders: Sequence[str | Path], options: IndexOptions, report: IndexReport, progress: Progress
    ) -> bool:
        """Fills in the report, and returns whether anything changed."""
        catalog, changes = self.catalog, Log(self.catalog)
        first_change = changes.latest()
        remember_options(catalog, options)
        if options.retrain:
            self.learning.request()
        if not (Folders(catalog).roots() or options.features or options.codebook):
            return False
        if options.rebuild:
            report.notes += [Problem(str(catalog.path), each) for each in mend_catalog(catalog, self.store)]
            self.store.clear_failures()
        stacking = Stacking(catalog, self.pictures.thumbnail, report)
        self._indexing(stacking, options, report, progress).run(folders, options, report, progress)
        self.upkeep.purge(Identities(catalog).long_gone())
        stacking.finish(progress)
        self.upkeep.sync_indexes(progress, afresh=options.rebuild)
        problems = Problems(Files(catalog), self.store, self.photos)
        report.failed, report.skipped = problems.of_kind("failed"), problems.of_kind("skipped")
        return report.retrained or changes.latest() != first_change

    def _indexing(
        self, stacking: Stacking, options: IndexOptions, report: IndexReport, progress: Progress
    ) -> Indexing:
        catalog, store, folders = self.catalog, self.store, Folders(self.catalog)
        passes = Passes(catalog, store, self.pictures, self.thumbnails, self.model_dir, options, progress)
        intake = Intake(catalog, folders, store, self.thumbnails, report, progress)
        surveyor = Surveyor(folders, Files(catalog), catalog.path.parent)
        return Indexing(
            catalog,
            store,
            self.models,
            NewFiles(catalog, folders, surveyor, intake, passes, report, progress),
            passes,
            stacking,
            self.tagging,
            self.learning,
            self.model_move,
            self.upkeep.sync_indexes,
            self.model_dir,
            Triaging(catalog, store, self.photos),
            self.is_awaited,
        )
