"""The models that tag the library: installed by an operator, taught by a person, or learned by itself."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.codebook import kind_of
from annotate.errors import NotFoundError, SightwordsError
from indexer.paths import typed_path
from indexer.records import ModelInfo, Origin, Progress, no_progress

if TYPE_CHECKING:
    from annotate.learning.model_file import Model
    from indexer.library import Library

LEARNED = "(library)"
"""The name of the model that the library learns for itself."""


class Models:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog
        self._loaded: dict[int, tuple[int, Model]] = {}

    def list(self) -> tuple[ModelInfo, ...]:
        rows = self._catalog.read("SELECT name, origin, kind, codebook, names FROM models ORDER BY id")
        return tuple(
            ModelInfo(name, origin, kind, kind_of(key), tuple(json.loads(names)))
            for name, origin, kind, key, names in rows
        )

    def add(self, path: str | Path, progress: Progress = no_progress) -> ModelInfo:
        """Install a model file under the file's name, replacing one of that name, and tag the library."""
        from annotate.learning.model_file import read_model_file

        path = typed_path(path)
        tagger = read_model_file(path, self._library.store.codebook_by_key)
        name = path.stem.encode(errors="replace").decode()
        self.store(name, "installed", tagger)
        self._library.jobs.retag(progress)
        return next(model for model in self.list() if model.name == name)

    def save(self, name: str, origin: Origin, tagger: "Model", progress: Progress = no_progress) -> None:
        """Store a model and tag the library with it."""
        self.store(name, origin, tagger)
        self._library.jobs.retag(progress)

    def store(self, name: str, origin: Origin, tagger: "Model") -> None:
        """Store a model for the next job, or the running one, to tag with. Its old tags stay until then."""
        from annotate.learning.model_file import model_kind, write_model

        if name == LEARNED and origin != "learned":
            raise SightwordsError(f'"{name}" is the name of the library\'s own model. Choose another name.')
        data = write_model(tagger, carry_codebook=False)
        with self._catalog.write() as db:
            if self._catalog.value("SELECT origin FROM models WHERE name = ?", [name]) not in (None, origin):
                raise SightwordsError(
                    f'The library has a model of another kind named "{name}". Choose another name.'
                )
            self._library.store.keep_codebook(tagger.codebook)
            (model_id,) = db.execute(
                "INSERT INTO models (name, origin, kind, codebook, names) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (name) DO UPDATE SET kind = excluded.kind, codebook = excluded.codebook,"
                " names = excluded.names, version = version + 1, tagged_through = 0 RETURNING id",
                [name, origin, model_kind(tagger), tagger.codebook.key, json.dumps([*tagger.names])],
            ).fetchone()
            db.execute("REPLACE INTO model_files VALUES (?, ?)", [model_id, data])

    def remove(self, name: str) -> None:
        """Remove a model and the tags that it gave."""
        if name == LEARNED:
            raise SightwordsError(
                "The library's own model cannot be removed. Hide the tags that you do not want."
            )
        self.discard(self.id_of(name))
        self._library.keywords.sync()

    def discard(self, model_id: int) -> None:
        with self._catalog.write() as db:
            db.execute("DELETE FROM models WHERE id = ?", [model_id])
            rows = db.execute("DELETE FROM tags WHERE model_id = ? RETURNING photo_id", [model_id]).fetchall()
            self._catalog.log_changes(photo_id for (photo_id,) in rows)
        self._loaded.pop(model_id, None)

    def export(self, name: str) -> bytes:
        """The model's file, which another library can add."""
        from annotate.learning.model_file import read_model, write_model

        data = self._catalog.value("SELECT data FROM model_files WHERE model_id = ?", [self.id_of(name)])
        return write_model(read_model(data, self._library.store.codebook_by_key))

    def tagger(self, model_id: int, version: int) -> "Model | None":
        """None if that version has been replaced or removed."""
        from annotate.learning.model_file import read_model

        loaded = self._loaded.get(model_id)
        if loaded is None or loaded[0] != version:
            data = self._catalog.value(
                "SELECT data FROM model_files JOIN models ON id = model_id WHERE id = ? AND version = ?",
                [model_id, version],
            )
            if data is None:
                return None
            loaded = self._loaded[model_id] = version, read_model(data, self._library.store.codebook_by_key)
        return loaded[1]

    def id_of(self, name: str) -> int:
        """By its name, or by the file from which it was installed."""
        rows = self._catalog.read("SELECT name, id, origin FROM models")
        named = [model_id for own, model_id, _ in rows if own == name]
        filed = [
            model_id for own, model_id, origin in rows if (own, origin) == (Path(name).stem, "installed")
        ]
        if found := named or filed:
            return int(found[0])
        raise NotFoundError(f'The library has no model named "{name}". `sightwords models list` shows them.')
