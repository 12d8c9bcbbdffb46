"""Keeps what is derived from the catalog in step with it: the indexes, thumbnails and converted videos."""

from collections.abc import Iterable
from dataclasses import dataclass

from indexer.catalog.database import Catalog
from indexer.catalog.identities import Identities
from indexer.catalog.inferred_places import infer_places
from indexer.catalog.store import FeatureStore
from indexer.indexes.keyword_index import KeywordIndex
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.pictures.conversions import Conversions
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import Progress, no_progress


@dataclass(frozen=True)
class Upkeep:
    catalog: Catalog
    store: FeatureStore
    keywords: KeywordIndex
    visual: VisualIndexes
    thumbnails: ThumbnailCache
    conversions: Conversions

    def sync_indexes(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        infer_places(self.catalog)
        self.keywords.sync(progress, afresh)
        self.visual.sync(progress, afresh)

    def index_problems(self) -> list[str]:
        return [*self.keywords.problems(), *self.visual.problems()]

    def purge(self, photo_ids: Iterable[int]) -> None:
        """Delete what was computed for those of these photos that have no file."""
        identities = Identities(self.catalog)
        if gone := identities.vanished(photo_ids):
            for content in gone.values():
                self.thumbnails.discard(content)
            identities.forget_miniatures(gone)
            self.store.forget(gone)
        self.conversions.keep_only(identities.has_file)
