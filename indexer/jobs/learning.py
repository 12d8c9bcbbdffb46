"""When the library learns again: when half of it is new, when its concepts change, or on request."""

from typing import TYPE_CHECKING

from indexer.catalog.models import LEARNED
from indexer.records import Progress

if TYPE_CHECKING:
    from indexer.library import Library


def ensure_starter(library: "Library") -> None:
    """Give a first run something to tag with, long before there are enough photos to learn from."""
    if library.store.features == "full" and all(model.name != LEARNED for model in library.models.list()):
        from indexer.learning.retraining import starter

        library.models.store(LEARNED, "learned", starter(library))


def retrain_if_due(library: "Library", progress: Progress) -> bool:
    """What makes it due is in the catalog until the new model is, so a training that was cut off recurs."""
    catalog, photos, concepts = library.catalog, library.count(), library.concepts_signature()
    last = catalog.setting("learned", {"photos": 0, "concepts": concepts})
    due = catalog.setting("retrain_due") or photos >= 2 * last["photos"] or concepts != last["concepts"]
    if not (photos and (due or 2 * _described_since_learning(library) >= photos)):
        return False
    from indexer.learning.retraining import learn

    progress("Learning", 0, 0)
    tagger = learn(library, progress)
    if any(model.origin == "taught" for model in library.models.list()):
        library.teaching.refit_all()
    with catalog.write():
        if tagger is not None:
            library.models.store(LEARNED, "learned", tagger)
        elif any(model.name == LEARNED for model in library.models.list()):
            library.models.discard(library.models.id_of(LEARNED))
        catalog.set_setting("learned", {"photos": photos, "concepts": concepts})
        catalog.set_setting("learned_through", library.store.latest_serial())
        catalog.set_setting("retrain_due", False)
    return True


def _described_since_learning(library: "Library") -> int:
    """These may have replaced others, or have been offline then, so the library's size does not show them."""
    through = library.catalog.setting("learned_through", library.store.latest_serial())
    sql = "SELECT count(*) FROM features WHERE codebook = ? AND serial > ?"
    return int(library.catalog.value(sql, [library.store.keys[0], through]))
