"""The front door.

It builds a library's parts, hands each what it uses, and holds the operations that span them.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.concepts.concept_list import ConceptList
from annotate.errors import SightwordsError
from indexer import library_folder
from indexer.analysers.describers import Describers
from indexer.analysers.table import ANALYSERS
from indexer.analysers.text import text_scope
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
from indexer.catalog.people import People, clean_person_name
from indexer.catalog.photos import Photos
from indexer.catalog.problems import Problems
from indexer.catalog.renaming import TagNaming
from indexer.catalog.saved_searches import SavedSearch, SavedSearches
from indexer.catalog.shares import Shares
from indexer.catalog.stacks import Stacks
from indexer.catalog.store import FeatureStore
from indexer.indexes.keyword_index import KeywordIndex
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.jobs import roots
from indexer.jobs.checking import Checking
from indexer.jobs.indexing import remember_options
from indexer.jobs.installing import install_model, uninstall_model
from indexer.jobs.model_move import ModelMove
from indexer.jobs.runner import Jobs
from indexer.jobs.tagging import Tagging
from indexer.jobs.upkeep import Upkeep
from indexer.jobs.work import JobWork
from indexer.learning.schedule import LearningSchedule
from indexer.paths import typed_path
from indexer.pictures.conversions import Conversions
from indexer.pictures.faces import FacePictures
from indexer.pictures.originals import Pictures
from indexer.pictures.playback import Playback
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import (
    Checkup,
    IndexOptions,
    IndexReport,
    ModelInfo,
    Problem,
    Progress,
    Results,
    Sort,
    StackFile,
    Status,
    no_progress,
)
from indexer.search.by_example.uploads import Uploads
from indexer.search.documents import SCHEMA, documents
from indexer.search.meaning import Meaning
from indexer.search.occasions import Occasions
from indexer.search.portraits import Portraits
from indexer.search.query import field_query
from indexer.search.searcher import Searcher
from indexer.search.stacks import files_of_stack

if TYPE_CHECKING:
    from indexer.exchange.exchange import Exchange
    from indexer.learning.retraining import Retraining
    from indexer.learning.teacher import Teacher
    from indexer.search.by_example.example_search import ExampleFinder
    from indexer.search.duplicates.background import BackgroundDuplicates
    from indexer.search.duplicates.finding import DuplicateFinder
    from indexer.search.duplicates.records import DuplicateGroup

RETAG_AT_ONCE = 2000
"""A server tags up to this many photos while the request waits."""


class Library:
    """Safe to share between threads, and to open in several processes.

    The parts that need OpenCV, faiss or the model are imported when first used: a keyword search needs none.
    """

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
        self.models = Models(catalog, store)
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
            store, self.visual, concept_list, self.models.learned_names, self.model_dir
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
        learning = LearningSchedule(
            catalog,
            store,
            photos,
            self.models,
            self.corrections,
            self._concept_file.signature,
            self._retraining,
            lambda: self.teaching,
        )
        self.model_move = ModelMove(catalog, store, self.model_dir)
        self._upkeep = Upkeep(catalog, store, self.keywords, self.visual, self.thumbnails, self._conversions)
        work = JobWork(
            catalog,
            store,
            photos,
            self.models,
            self.pictures,
            self.thumbnails,
            self._tagging,
            learning,
            self.model_move,
            self._upkeep,
            self.model_dir,
            lambda: self.jobs.is_awaited(),
        )
        self.jobs: Jobs = Jobs(self.path, JobHistory(catalog), folders, work.do)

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

    @property
    def concept_list(self) -> ConceptList:
        return self._concept_file.current()

    def search(
        self,
        query: str,
        *,
        limit: int = 50,
        offset: int = 0,
        sort: Sort = "relevance",
        facets: bool = False,
        guesses: bool = False,
    ) -> Results:
        """Raises `QueryError`, whose message is a hint, for a malformed query.

        With `guesses`, the ranking runs on past the hits.
        """
        return self.searcher.search(query, limit, offset, sort, facets, guesses)

    def save_search(self, search: SavedSearch) -> SavedSearch:
        self.searcher.matching(search.query)  # a malformed query is refused now, with its hint
        return self.saved_searches.add(search)

    def stack_files(self, photo_id: int) -> list[StackFile]:
        """In the order in which they were taken. A photo that is in no stack has none."""
        photo = self.photos.get(photo_id)
        return (
            files_of_stack(self.photos.many(photo.stacking.files)) if photo.stacking and photo.stack else []
        )

    def duplicates(self, progress: Progress = no_progress) -> list["DuplicateGroup"]:
        return self._duplicate_finder.groups(self.searcher.matching(""), progress)

    @cached_property
    def duplicates_in_background(self) -> "BackgroundDuplicates":
        from indexer.search.duplicates.background import BackgroundDuplicates

        return BackgroundDuplicates(self.duplicates, self.photos.hidden_ids)

    def hide_spare_copies(self, groups: Iterable["DuplicateGroup"]) -> tuple[list[int], int | None]:
        """The photos that it hid, and an undo token if there were any. One that a link shows stays."""
        shared = self.shares.all_photo_ids()
        ids = [photo_id for group in groups for photo_id in group.to_hide if photo_id not in shared]
        return ids, self.corrections.hide_photos(ids) if ids else None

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

    def rename_person(self, name: str, new_name: str) -> int:
        """In every photo that has the name now, hidden ones too. Returns an undo token."""
        shown = self.searcher.matching(field_query("person", clean_person_name(name))).nonzero()[0].tolist()
        return self.people.rename(name, new_name, self.photos.each(shown + self.photos.hidden_ids()))

    def count(self) -> int:
        """The photos that have a file, hidden ones too."""
        return self.photos.count()

    def index(
        self,
        folders: Sequence[str | Path] = (),
        options: IndexOptions | None = None,
        progress: Progress = no_progress,
    ) -> IndexReport:
        """Add these folders and bring them up to date; with none, all the library's folders."""
        if not folders and not self.folders.roots():
            raise SightwordsError("The library has no folders yet. Name one to index.")
        return self.jobs.run(folders, options or IndexOptions(), progress)

    def change_options(self, options: IndexOptions) -> None:
        """They hold at once, so that no cancelled job loses them. The work follows in the background."""
        remember_options(self.catalog, options)
        if self.store.active:
            self.jobs.start(options=options)

    def watch(self, progress: Progress = no_progress) -> None:
        """Update the library in the background whenever its folders change, until it is closed."""

        def is_ready() -> bool:
            self.uploads.expire()  # even if nobody uploads again
            # Before a first run has chosen the features, a rescan would choose them for the user.
            return bool(self.store.active)

        self.jobs.watch(is_ready, progress)

    def retag(self, progress: Progress = no_progress) -> None:
        """Bring the tags up to date with the models: at once, or in a server's background if slow."""
        options = IndexOptions(scan=False)
        needs_photos = any(self.store.due(model.codebook_key) for model in self.models.stored())
        if self.jobs.watching and (needs_photos or self.count() > RETAG_AT_ONCE):
            self.jobs.start(options=options)
        elif needs_photos:
            self.jobs.run((), options, progress)
        else:
            self._tagging.catch_up(progress)
            self.keywords.sync()

    def sync_indexes(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        self._upkeep.sync_indexes(progress, afresh)

    def add_model(
        self, path: str | Path, progress: Progress = no_progress, download: bool = True
    ) -> ModelInfo:
        """Install a model file under the file's name, replacing one of that name, and tag the library.

        `download` allows fetching the image-text model that it was trained on.
        """
        name = install_model(self.models, self.store, typed_path(path), self.model_dir, download, progress)
        self.retag(progress)
        return next(
            model for model in self.models.list() if (model.name, model.origin) == (name, "installed")
        )

    def remove_model(self, name: str) -> None:
        """With the tags that it gave."""
        uninstall_model(self.models, name)
        self.keywords.sync()

    def remove_folder(self, path: str | Path) -> int:
        """Forget a root, or a drive that is away, and return its count of files.

        What people entered is kept.
        """
        self.folders.locate(path)
        with self.jobs.exclusive():
            files, photo_ids = roots.remove(self.catalog, self.folders, path)
            self._upkeep.purge(photo_ids)
            self.sync_indexes()
        return files

    def relocate_folder(self, old: str | Path, new: str | Path) -> None:
        """Say that a root has moved. Nothing is computed again."""
        with self.jobs.exclusive():
            roots.relocate(self.catalog, self.folders, old, new)
            self.sync_indexes()

    def problems(self, kind: str, limit: int = -1) -> list[Problem]:
        """Of kind "failed" or "skipped"."""
        return Problems(self.files, self.store, self.photos).of_kind(kind, limit)

    def pending(self) -> dict[str, int]:
        """For each analyser, the photos that are still due."""
        return self.store.pending()

    def status(self) -> Status:
        folders = self.folders.list()
        return Status(
            library=str(self.path),
            features=self.store.features,
            photos=self.count(),
            files=sum(folder.files for folder in folders),
            hidden=len(self.photos.hidden_ids()),
            failed=len(self.problems("failed")),
            skipped=self.files.count_problems("skipped"),
            disk_bytes=library_folder.disk_bytes(self.path, self.count()),
            excluded=tuple(self.catalog.setting("excluded", [])),
            folders=folders,
            models=self.models.list(),
            job=self.jobs.current(),
            pending=self.pending(),
            text=text_scope(self.catalog.setting("text"), self.store.features),
            thorough=self.catalog.setting("thorough", False),
            notice=self.model_move.notice(),
        )

    def check(self, repair: bool = False, progress: Progress = no_progress) -> Checkup:
        return Checking(
            self.catalog,
            self._concept_file,
            self.store,
            self.photos,
            self.pictures,
            self.thumbnails,
            self.jobs,
            self._upkeep.index_problems,
            partial(self.sync_indexes, afresh=True),
        ).check(repair, progress)

    def close(self) -> None:
        self.jobs.stop()
        self._conversions.close()
        self.catalog.close()
