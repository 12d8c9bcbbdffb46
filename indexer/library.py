"""The front door: one object through which pages, the API and commands reach a photo library."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.concepts.concept_list import ConceptList, read_concept_list
from annotate.errors import SightwordsError
from indexer import upkeep
from indexer.catalog.corrections import Corrections
from indexer.catalog.database import FILE_NAME, Catalog
from indexer.catalog.folders import Folders
from indexer.catalog.models import Models
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.jobs.runner import Jobs
from indexer.paths import typed_path
from indexer.records import Checkup, IndexOptions, IndexReport, Progress, Results, Sort, Status, no_progress
from indexer.search.keyword_index import KeywordIndex
from indexer.search.searcher import Searcher

if TYPE_CHECKING:
    from indexer.exchange.exchange import Exchange
    from indexer.indexes.visual_index import VisualIndex
    from indexer.learning.teacher import Teacher
    from indexer.search.by_example.example_search import ExampleSearch
    from indexer.search.by_example.records import DuplicateGroup
    from indexer.search.meaning import Meaning


_DERIVED_FOLDERS = {"keywords", "thumbnails", "uploads", "visual"}


def _claim(folder: Path) -> None:
    """Make it private. Refuse a folder whose other users would be locked out, or lose their files."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    shared = os.name == "posix" and folder.stat().st_mode & 0o077
    names = {entry.name.lower() for entry in folder.iterdir() if not entry.name.startswith(".")}
    in_the_way = names - {"concepts.csv", "lost+found"} if shared else names & _DERIVED_FOLDERS
    if in_the_way and FILE_NAME not in names:
        raise SightwordsError(
            f"{folder} holds other files, and no {FILE_NAME}. Keep the library in a new or empty folder."
        )
    if shared:
        folder.chmod(0o700)


class Library:
    """Safe to share between threads, and to open in several processes.

    The parts that need OpenCV, faiss or the model are imported when first used: a keyword search needs none.
    """

    def __init__(self, path: str | Path, model_dir: str | Path | None = None) -> None:
        self.path = typed_path(path).resolve()
        self.model_dir = typed_path(model_dir).resolve() if model_dir else None
        try:
            _claim(self.path)
            self.catalog = Catalog(self.path)
        except OSError as error:
            raise SightwordsError(f"The library {self.path} cannot be opened: {error.strerror}.") from error
        self.store = FeatureStore(self)
        self.photos = Photos(self)
        self.folders = Folders(self)
        self.corrections = Corrections(self)
        self.models = Models(self)
        self.jobs = Jobs(self)
        self.keywords = KeywordIndex(self)
        self.searcher = Searcher(self)
        self._concepts: tuple[str, ConceptList] | None = None

    @cached_property
    def visual(self) -> "VisualIndex":
        from indexer.indexes.visual_index import VisualIndex

        return VisualIndex(self)

    @cached_property
    def examples(self) -> "ExampleSearch":
        from indexer.search.by_example.example_search import ExampleSearch

        return ExampleSearch(self)

    @cached_property
    def meaning(self) -> "Meaning":
        from indexer.search.meaning import Meaning

        return Meaning(self)

    @cached_property
    def teaching(self) -> "Teacher":
        from indexer.learning.teacher import Teacher

        return Teacher(self)

    @cached_property
    def exchange(self) -> "Exchange":
        from indexer.exchange.exchange import Exchange

        return Exchange(self)

    @property
    def concept_list(self) -> ConceptList:
        """The library's own concepts.csv, as it is now, or else the shipped list."""
        signature = self.concepts_signature()
        if self._concepts is None or self._concepts[0] != signature:
            self._concepts = signature, read_concept_list(self.path / "concepts.csv" if signature else None)
        return self._concepts[1]

    def concepts_signature(self) -> str:
        own = self.path / "concepts.csv"
        try:
            return hashlib.sha256(own.read_bytes()).hexdigest()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise SightwordsError(f"{own} cannot be read: {error.strerror}.") from error

    def prepare_model(self, progress: Progress = no_progress) -> Path:
        from annotate.siglip.store import prepare_model

        return prepare_model(self.model_dir, progress)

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

    def search(
        self, query: str, *, limit: int = 50, offset: int = 0, sort: Sort = "relevance", facets: bool = False
    ) -> Results:
        """Raises `QueryError`, whose message is a hint, for a malformed query."""
        return self.searcher.search(query, limit, offset, sort, facets)

    def duplicates(self) -> Sequence["DuplicateGroup"]:
        from indexer.search.duplicates import find_duplicates

        return find_duplicates(self)

    def count(self) -> int:
        """The photos that have a file, hidden ones too."""
        sql = (
            "SELECT (SELECT count(*) FROM photos) - (SELECT count(*) FROM photos WHERE vanished IS NOT NULL)"
        )
        return int(self.catalog.value(sql))

    def sync_indexes(self) -> None:
        self.keywords.sync()
        if self.store.keys:
            self.visual.sync()

    def rebuild_indexes(self, progress: Progress = no_progress) -> None:
        self.keywords.rebuild(progress)
        if self.store.keys:
            progress("Rebuilding the visual index", 0, 0)
            self.visual.rebuild()

    def status(self) -> Status:
        folders = self.folders.list()
        problems = dict(self.catalog.read("SELECT kind, count(*) FROM problems GROUP BY kind"))
        return Status(
            library=str(self.path),
            features=self.store.features,
            photos=self.count(),
            files=sum(folder.files for folder in folders),
            hidden=len(self.photos.hidden_ids()),
            failed=problems.get("failed", 0),
            skipped=problems.get("skipped", 0),
            disk_bytes=upkeep.disk_bytes(self),
            excluded=tuple(self.catalog.setting("excluded", [])),
            folders=folders,
            models=self.models.list(),
            job=self.jobs.current(),
        )

    def check(self, repair: bool = False, progress: Progress = no_progress) -> Checkup:
        return upkeep.check(self, repair, progress)

    def close(self) -> None:
        self.jobs.stop()
        self.catalog.close()
