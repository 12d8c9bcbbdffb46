"""Builds a library's parts, and hands each what it uses. No part is given this object."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.errors import SightwordsError
from indexer import library_folder
from indexer.analysers.describers import Describers
from indexer.analysers.table import ANALYSERS
from indexer.catalog.clips import Clips
from indexer.catalog.concept_file import ConceptFile
from indexer.catalog.corrections import Corrections
from indexer.catalog.database import Catalog
from indexer.catalog.details import Details
from indexer.catalog.files import Files
from indexer.catalog.folders import Folders
from indexer.catalog.identities import Identities
from indexer.catalog.job_history import JobHistory
from indexer.catalog.logs import Log
from indexer.catalog.models import Models
from indexer.catalog.people import People
from indexer.catalog.photos import Photos
from indexer.catalog.renaming import TagNaming
from indexer.catalog.saved_searches import SavedSearches
from indexer.catalog.shares import Shares
from indexer.catalog.stacks import Stacks
from indexer.catalog.store import FeatureStore
from indexer.indexes.keyword_index import KeywordIndex
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.jobs.model_move import ModelMove
from indexer.jobs.runner import Jobs
from indexer.jobs.tagging import Tagging
from indexer.jobs.upkeep import Upkeep
from indexer.paths import typed_path
from indexer.pictures.conversions import Conversions
from indexer.pictures.faces import FacePictures
from indexer.pictures.originals import Pictures
from indexer.pictures.playback import Playback
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import (
    IndexOptions,
    Progress,
    no_progress,
)
from indexer.search.by_example.uploads import Uploads
from indexer.search.documents import SCHEMA, documents
from indexer.search.meaning import Meaning
from indexer.search.occasions import Occasions
from indexer.search.portraits import Portraits
from indexer.search.searcher import Searcher

if TYPE_CHECKING:
    from indexer.exchange.exchange import Exchange
    from indexer.jobs.work import JobWork
    from indexer.learning.retraining import Retraining
    from indexer.learning.teacher import Teacher
    from indexer.search.by_example.example_search import ExampleFinder
    from indexer.search.duplicates.finding import DuplicateFinder

RETAG_AT_ONCE = 2000
"""A server tags up to this many photos while the request waits."""


class LibraryParts:
    """The indexing job, and what needs OpenCV, faiss or the model, is imported on first use."""

    def __init__(self, path: str | Path, model_dir: str | Path | None = None, create: bool = True) -> None:
        self.path = typed_path(path).resolve()
        self.model_dir = typed_path(model_dir).resolve() if model_dir else None
        try:
            library_folder.claim(self.path, create)
            self.catalog = catalog = Catalog(self.path)
        except OSError as error:
            raise SightwordsError(f"The library {self.path} cannot be opened: {error.strerror}.") from error
        self._concept_file = ConceptFile(self.path)
        concept_list = self._concept_file.current
        self.store, self.folders = store, folders = FeatureStore(catalog), Folders(catalog)
        self.files, self.identities = Files(catalog), Identities(catalog)
        line_readers = {name: analyser.lines for name, analyser in ANALYSERS.items() if analyser.lines}
        self.photos = photos = Photos(catalog, folders, store, concept_list, line_readers)
        self.corrections = Corrections(catalog, store, photos.region_map)
        self.details, self.people = Details(catalog), People(catalog)
        self.stacks = Stacks(catalog)
        self.tag_naming = TagNaming(catalog)
        self.models = Models(catalog, store.codebooks)
        self.saved_searches, self.shares = SavedSearches(catalog), Shares(catalog)

        self.thumbnails = ThumbnailCache(self.path / "thumbnails")
        follows_links = partial(catalog.setting, "follow_links", False)
        self.pictures = Pictures(
            photos,
            self.identities,
            self.files,
            folders,
            self.thumbnails,
            follows_links,
            Clips(catalog),
            store.seconds,
        )
        self._conversions = Conversions(self.path / "videos")
        self.playback = Playback(self.pictures, self._conversions)
        self.faces = FacePictures(self.pictures)
        self.uploads = Uploads(self.path / "uploads")
        self.describers = Describers(store, self.model_dir)
        self.keywords = KeywordIndex(
            self.path / "keywords", Log(catalog), SCHEMA, partial(documents, photos, concept_list)
        )
        self.portraits = Portraits(self.keywords.current, photos)
        self.visual = VisualIndexes(self.path / "visual", store)
        self.meaning = meaning = Meaning(
            store,
            self.visual,
            concept_list,
            self.models.learned_names,
            self.models.taught_names,
            self.model_dir,
        )
        self.searcher = Searcher(
            self.keywords,
            photos,
            self.stacks.with_versions,
            concept_list,
            self.corrections.edits,
            lambda: meaning if store.has_text_model else None,
        )

        self.occasions = Occasions(self.keywords.current, photos)

        self._tagging = Tagging(self.models, store, self.keywords.sync)
        self.model_move = ModelMove(catalog, store, self.models, self.model_dir)
        self._upkeep = Upkeep(catalog, store, self.keywords, self.visual, self.thumbnails, self._conversions)
        self.jobs = Jobs(self.path, JobHistory(catalog), folders, lambda *given: self._work.do(*given))

    @cached_property
    def _work(self) -> "JobWork":
        from indexer.jobs.work import JobWork
        from indexer.learning.schedule import LearningSchedule

        learning = LearningSchedule(
            self.catalog,
            self.store,
            self.photos,
            self.models,
            self.corrections,
            self._concept_file.signature,
            self._retraining,
            lambda: self.teaching,
        )
        return JobWork(
            self.catalog,
            self.store,
            self.photos,
            self.models,
            self.pictures,
            self.thumbnails,
            self._tagging,
            learning,
            self.model_move,
            self._upkeep,
            self.model_dir,
            self.jobs.is_awaited,
        )

    @cached_property
    def examples(self) -> "ExampleFinder":
        from indexer.search.by_example.example_search import ExampleFinder

        return ExampleFinder(
            self.store, self.photos, self.pictures, self.describers, self.visual, self.searcher.matches
        )

    @cached_property
    def teaching(self) -> "Teacher":
        from indexer.learning.teacher import Teacher

        visible = partial(self.searcher.matching, "")
        return Teacher(
            self.store,
            self.photos,
            self.corrections,
            self.models,
            self.identities,
            self.visual,
            self.meaning,
            visible,
            self.retag,
        )

    @cached_property
    def exchange(self) -> "Exchange":
        from indexer.exchange.exchange import Exchange

        def relearn(name: str) -> None:
            self.teaching.relearn(name)

        return Exchange(
            self.catalog,
            self.photos,
            self.corrections,
            self.models,
            self.pictures,
            self.playback,
            relearn,
            self.retag,
        )

    def _retraining(self) -> "Retraining":
        from indexer.learning.retraining import Retraining

        concept_list = self._concept_file.current
        return Retraining(
            self.store, self.photos, self.corrections, self.models, concept_list, self.meaning.embed
        )

    @cached_property
    def _duplicate_finder(self) -> "DuplicateFinder":
        from indexer.search.duplicates.finding import DuplicateFinder

        return DuplicateFinder(
            self.photos,
            self.files,
            self.identities,
            self.pictures,
            self.visual,
            self.path / "duplicate-verdicts",
        )

    def retag(self, progress: Progress = no_progress) -> None:
        """Bring the tags up to date with the models: at once, or in a server's background if slow."""
        options = IndexOptions(scan=False, download=False)
        needs_photos = any(self.store.due(model.codebook_key) for model in self.models.stored())
        if self.jobs.watching and (needs_photos or self.photos.count() > RETAG_AT_ONCE):
            self.jobs.start(options=options)
        elif needs_photos:
            self.jobs.run((), replace(options, later_passes=False), progress)
        else:
            self._tagging.catch_up(progress)
            self.keywords.sync()

    def close(self) -> None:
        self.jobs.stop()
        self._conversions.close()
        self.catalog.close()
