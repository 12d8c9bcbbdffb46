"""Analysers that are loaded in this process, each once."""

import threading
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.siglip.store import refuse_download
from indexer.analysers.analyser import Describer, Version, shared_key
from indexer.analysers.table import ANALYSERS
from indexer.catalog.store import FeatureStore


def stored_version(store: FeatureStore, analyser: str, key: str) -> Version:
    kept = shared_key(ANALYSERS[analyser], key)
    return Version(analyser, key, store.codebooks.by_key(kept) if store.codebooks.has(kept) else None)


class Describers:
    """For describing an example as the library's photos were."""

    def __init__(self, store: FeatureStore, model_dir: Path | None) -> None:
        self._store, self._model_dir = store, model_dir
        self._loaded: dict[str, Describer] = {}
        self._loading = threading.Lock()

    def of(self, analyser: str) -> Describer:
        if (key := self._store.active.get(analyser)) is None:
            raise SightwordsError("The library is empty. Index a folder first.")
        with self._loading:
            if key not in self._loaded:
                version = stored_version(self._store, analyser, key)
                refuse_download(self._model_dir, version.codebook.model if version.codebook else None)
                self._loaded[key] = ANALYSERS[analyser].load(version, self._model_dir)
            return self._loaded[key]
