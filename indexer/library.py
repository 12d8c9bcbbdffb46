"""The front door: the operations that span a library's parts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.concepts.concept_list import ConceptList
from annotate.errors import SightwordsError
from indexer import library_folder
from indexer.analysers.text import text_scope
from indexer.catalog.logs import Log
from indexer.catalog.people import clean_person_name
from indexer.catalog.problems import Problems
from indexer.catalog.saved_searches import SavedSearch
from indexer.jobs import roots
from indexer.jobs.checking import Checking
from indexer.jobs.installing import install_model, uninstall_model
from indexer.library_parts import LibraryParts
from indexer.paths import typed_path
from indexer.records import IndexOptions, IndexReport, Problem, Progress, Sort, StackFile, no_progress
from indexer.results import Results
from indexer.search.query import field_query
from indexer.search.stacks import files_of_stack
from indexer.status import Checkup, ModelInfo, Status

if TYPE_CHECKING:
    from indexer.search.duplicates.background import BackgroundDuplicates
    from indexer.search.duplicates.records import DuplicateGroup


class Library(LibraryParts):
    """Safe to share between threads, and to open in several processes."""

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

        return BackgroundDuplicates(
            self.duplicates,
            self._duplicate_finder.still_hold,
            self.photos.hidden_ids,
            Log(self.catalog).latest,
        )

    def hide_spare_copies(self, groups: Iterable["DuplicateGroup"]) -> tuple[list[int], int | None]:
        """The photos that it hid, and an undo token if there were any. One that a link shows stays."""
        shared = self.shares.all_photo_ids()
        ids = [photo_id for group in groups for photo_id in group.to_hide if photo_id not in shared]
        return ids, self.corrections.hide_photos(ids, as_spare=True) if ids else None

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
        from indexer.jobs.indexing import remember_options

        remember_options(self.catalog, options)
        if self.store.active:
            self.jobs.start(options=replace(options, download=False))

    def watch(self, progress: Progress = no_progress) -> None:
        """Update the library in the background whenever its folders change, until it is closed."""

        def is_ready() -> bool:
            self.uploads.expire()  # even if nobody uploads again
            # Before a first run has chosen the features, a rescan would choose them for the user.
            return bool(self.store.active)

        self.jobs.watch(is_ready, progress)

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
            concept_list=str(self._concept_file.in_use()),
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
