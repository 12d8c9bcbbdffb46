"""The files that were left out or could not be read, and the photos that an analyser failed on."""

from indexer.catalog.files import Files
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.records import Problem


class Problems:
    def __init__(self, files: Files, store: FeatureStore, photos: Photos) -> None:
        self._files, self._store, self._photos = files, store, photos

    def of_kind(self, kind: str, limit: int = -1) -> list[Problem]:
        """The "failed" or the "skipped", as the latest scans and passes found them."""
        reasons = self._store.failures() if kind == "failed" else {}
        unanalysed = [Problem(photo.path, reasons[photo.id]) for photo in self._photos.many(reasons)]
        found = list({each.path: each for each in [*unanalysed, *self._files.problems(kind, limit)]}.values())
        return found if limit < 0 else found[:limit]
