"""When the library learns again: when half of it is new, when its concepts change, or on request."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from indexer.catalog.corrections import Corrections
from indexer.catalog.database import Catalog
from indexer.catalog.models import LEARNED, Models
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.records import Progress

if TYPE_CHECKING:
    from indexer.learning.retraining import Retraining
    from indexer.learning.teacher import Teacher


class LearningSchedule:
    """The learners are made only when they have work, since importing them takes most of a second."""

    def __init__(
        self,
        catalog: Catalog,
        store: FeatureStore,
        photos: Photos,
        models: Models,
        corrections: Corrections,
        concepts_signature: Callable[[], str],
        retraining: Callable[[], "Retraining"],
        teacher: Callable[[], "Teacher"],
    ) -> None:
        self._catalog, self._store, self._photos = catalog, store, photos
        self._models, self._corrections, self._concepts_signature = models, corrections, concepts_signature
        self._retraining, self._teacher = retraining, teacher

    def request(self) -> None:
        self._catalog.set_setting("retrain_due", True)

    def ensure_starter(self) -> None:
        """Give a first run something to tag with, long before there are enough photos to learn from."""
        if self._store.has_text_model and all(model.name != LEARNED for model in self._models.stored()):
            self._models.store(LEARNED, "learned", self._retraining().starter())

    def learn_if_due(self, progress: Progress) -> bool:
        """It stays due until the new model is stored, so a training that was cut off is done again."""
        catalog, photos, concepts = self._catalog, self._photos.count(), self._concepts_signature()
        if not (photos and self._is_due(photos, concepts)):
            return False
        progress("Learning", 0, 0)
        absent = self._corrections.absent_photos()
        tagger = self._retraining().learn(progress)
        if any(model.origin == "taught" for model in self._models.stored()):
            self._teacher().refit_all()
        with catalog.write():
            if tagger is not None:
                self._models.store(LEARNED, "learned", tagger)
            else:
                for model in self._models.stored():
                    if model.name == LEARNED:
                        self._models.discard(model.id)
            catalog.set_setting("learned", {"photos": photos, "concepts": concepts, "absent": absent})
            catalog.set_setting("learned_through", self._store.latest_serial())
            catalog.set_setting("retrain_due", False)
        return True

    def _is_due(self, photos: int, concepts: str) -> bool:
        catalog, latest = self._catalog, self._store.latest_serial()
        last = catalog.setting("learned", {"photos": 0, "concepts": concepts})
        if catalog.setting("retrain_due") or photos >= 2 * last["photos"] or concepts != last["concepts"]:
            return True
        if self._photos.contents(last.get("absent", ())):  # examples that it had to do without are back
            return True
        # New photos may have replaced others, so the library's size does not show them.
        described = self._store.log(self._store.active["scene"]).count(
            catalog.setting("learned_through", latest), latest
        )
        return 2 * described >= photos
