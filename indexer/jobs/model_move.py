"""Moves a library from a retired codebook, and its image-text model, to the ones that are shipped now.

The move is an ordinary change of codebook: searches use the old records until every photo has a new one, and
a run that is cut off is resumed by the next. This module only decides when to begin, and tells the user.
It also sees that no job downloads a model unless it was asked to.
"""

import logging
from pathlib import Path

from annotate.codebook import Codebook, is_retired, kind_of, needs_model, shipped_codebook
from annotate.errors import SightwordsError
from annotate.siglip.models import DEFAULT_MODEL, model_named
from annotate.siglip.store import download_notice, is_cached, prepare_model, refuse_download
from indexer.catalog.database import Catalog
from indexer.catalog.models import Models
from indexer.catalog.store import FeatureStore
from indexer.records import IndexOptions, Progress

OBSTACLE = "model_move_obstacle"
"""The setting that holds why the latest try failed."""
MODEL_NAMES = "models_of_codebooks"
"""The setting that spares a rescan the 20 ms of reading a codebook."""

_log = logging.getLogger(__name__)


class ModelMove:
    def __init__(self, catalog: Catalog, store: FeatureStore, models: Models, model_dir: Path | None) -> None:
        self._catalog, self._store, self._models, self._model_dir = catalog, store, models, model_dir

    def codebooks(self, options: IndexOptions, progress: Progress) -> dict[str, Codebook]:
        """By kind, what this run should use in place of the library's own choice.

        Only a run that scans begins the move, so teaching a tag never sets off hours of work.
        """
        old = self._retired_key()
        if not (old and options.scan and options.features in (None, kind_of(old))):
            return {}
        new = shipped_codebook(kind_of(old))
        if not options.download and download_notice(self._model_dir, DEFAULT_MODEL):
            return {new.kind: self._store.codebooks.by_key(old)}
        try:
            prepare_model(self._model_dir, progress, model=DEFAULT_MODEL)
        except SightwordsError as error:
            # The usual advice offers the feature set that needs no model, which would be a step back here.
            self._catalog.set_setting(OBSTACLE, error.cause)
            _log.warning("%s", self.notice())
            return {new.kind: self._store.codebooks.by_key(old)}
        self._catalog.set_setting(OBSTACLE, None)
        return {new.kind: new}

    def provide_models(self, options: IndexOptions, progress: Progress) -> None:
        """Even if no photo is due, since a search does not replace a model that was deleted."""
        names = self._model_names()
        if names != self._catalog.setting(MODEL_NAMES, {}):
            self._catalog.set_setting(MODEL_NAMES, names)
        for model in map(model_named, names.values()):
            if not options.download:
                refuse_download(self._model_dir, model)
            elif not is_cached(model) and download_notice(self._model_dir, model):
                prepare_model(self._model_dir, progress, model=model)

    def download_due(self) -> str | None:
        """What a job would download if it were allowed to, in words for the operator."""
        names = [*self._model_names().values(), *([DEFAULT_MODEL.name] if self._retired_key() else [])]
        notices = (download_notice(self._model_dir, model_named(name)) for name in dict.fromkeys(names))
        return " and ".join(filter(None, notices)) or None

    def _model_names(self) -> dict[str, str]:
        """By the key of each codebook that a job needs."""
        installed = (each.codebook_key for each in self._models.stored() if each.origin == "installed")
        known, names = self._catalog.setting(MODEL_NAMES, {}), {}
        for key in (self._store.chosen.get("scene", ""), *installed):
            if key in known:
                names[key] = known[key]
            elif needs_model(kind_of(key)) and (model := self._store.codebooks.by_key(key).model):
                names[key] = model.name
        return names

    def notice(self, advice: bool = True) -> str | None:
        """For the operator, while the library has an earlier model. `advice` is about commands."""
        store, new = self._store, DEFAULT_MODEL.title
        if not (store.has_text_model and (model := store.codebook.model)) or model is DEFAULT_MODEL:
            return None
        if not is_retired(store.active["scene"]):
            return (
                f"The library's own codebook belongs to {model.title}. {new} finds more: to move to it, "
                + (
                    "run `sightwords train codebook` again, and give the new file to `index --codebook`."
                    if advice
                    else "train the codebook again."
                )
            )
        if obstacle := self._catalog.setting(OBSTACLE):
            return (
                f"The library works as before, with {model.title}, and has not moved to {new}. {obstacle}"
            ) + (
                " Each `index` or `serve` tries again. Without a network, give --model-dir a copy of it."
                if advice
                else ""
            )
        if store.chosen["scene"] != store.active["scene"]:
            return f"The library is being described again. Searches use {model.title} until that is done."
        move = f"moves the library from {model.title} to {new}, and reads every photo again."
        if not (download := download_notice(self._model_dir, DEFAULT_MODEL)):
            return f"The next update {move}"
        return f"The next `index` or `serve` downloads {download}, {move}" if advice else f"A download {move}"

    def _retired_key(self) -> str | None:
        """None too if the user has set the library on its way to some other codebook."""
        chosen = self._store.chosen.get("scene", "")
        key = self._store.active.get("scene", chosen)
        return key if is_retired(key) and chosen in (key, shipped_codebook(kind_of(key)).key) else None
