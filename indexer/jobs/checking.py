"""Checks a library's health, and repairs what can be derived again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from annotate.codebook import shipped_with_key
from annotate.errors import SightwordsError
from indexer.analysers.table import ANALYSERS, FIRST_PRIORITY
from indexer.catalog.concept_file import ConceptFile
from indexer.catalog.database import Catalog
from indexer.catalog.integrity import drop_damage, find_damage
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.jobs.runner import Jobs
from indexer.pictures.originals import Pictures
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import IndexOptions, Progress
from indexer.status import Checkup

NAMED_PHOTOS = 10


def mend_catalog(catalog: Catalog, store: FeatureStore) -> list[str]:
    """Drop damaged values, so that the job which follows computes them again. Returns what was damaged."""
    found = drop_damage(catalog)
    for key in {*store.active.values(), *store.chosen.values()} if found else ():
        if store.codebooks.sound_copy(key) is None and (shipped := shipped_with_key(key)):
            store.codebooks.keep(shipped, replace=True)
    return found


@dataclass(frozen=True)
class Checking:
    catalog: Catalog
    concept_file: ConceptFile
    store: FeatureStore
    photos: Photos
    pictures: Pictures
    thumbnails: ThumbnailCache
    jobs: Jobs
    index_problems: Callable[[], list[str]]
    rebuild_indexes: Callable[[Progress], None]

    def check(self, repair: bool, progress: Progress) -> Checkup:
        progress("Checking the catalog", 0, 0)
        try:
            self.concept_file.current()
            found = self._problems()
        except SightwordsError as error:  # only a person can mend either of these
            return Checkup((str(error),), ())
        if not (repair and found):
            return Checkup(found, ())
        with self.jobs.exclusive():
            mend_catalog(self.catalog, self.store)
            self.rebuild_indexes(progress)
        self.jobs.run((), IndexOptions(scan=False, later_passes=False), progress)
        missing = self._without_thumbnail()
        for done, photo_id in enumerate(missing):
            progress("Making thumbnails", done, len(missing))
            with suppress(SightwordsError):  # it is counted again below
                self.pictures.thumbnail(photo_id)
        left = self._problems()
        return Checkup(left, tuple(problem for problem in found if problem not in left))

    def _problems(self) -> tuple[str, ...]:
        problems = [*find_damage(self.catalog), *self.index_problems()]
        # What a later pass has yet to reach is no damage.
        essential = [
            key
            for name, key in self.store.active.items()
            if ANALYSERS[name].priority == FIRST_PRIORITY and not ANALYSERS[name].on_thumbnails
        ]
        lacking = {photo_id for key in essential for photo_id in self.store.lacking(key)}
        for what, ids in (("features", sorted(lacking)), ("a sound thumbnail", self._without_thumbnail())):
            if ids:
                named = ", ".join(map(str, ids[:NAMED_PHOTOS])) + (", ..." if len(ids) > NAMED_PHOTOS else "")
                problems.append(f"Photos without {what}: {len(ids)} (ids {named}).")
        return tuple(problems)

    def _without_thumbnail(self) -> list[int]:
        contents = self.photos.contents()
        return sorted(photo_id for photo_id, content in contents.items() if not self.thumbnails.read(content))
