"""The models that tag the library, and their tags.

A model is installed, taught, or learned by the library.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotate.codebook import kind_of
from annotate.errors import NotFoundError, SightwordsError
from annotate.learning.model_file import Model, model_kind, read_model, write_model
from annotate.tag import Tag
from annotate.wording import name_key
from indexer.catalog.codebooks import Codebooks
from indexer.catalog.database import Catalog
from indexer.catalog.renaming import log_photos_with
from indexer.catalog.stored_tags import encode_tags
from indexer.catalog.tag_edits import TagEdits
from indexer.status import ModelInfo, Origin

LEARNED = "(library)"
"""The name of the model that the library learns for itself."""

_UNTAGGED = "FROM features WHERE analyser = models.codebook AND serial > tagged_through"


class StoredModel(NamedTuple):
    id: int
    name: str
    """A taught tag's model has the tag's stored name."""
    origin: Origin
    codebook_key: str
    version: int
    tagged_through: int
    """The serial of the last record that it has tagged."""


class Models:
    def __init__(self, catalog: Catalog, codebooks: Codebooks) -> None:
        self._catalog, self._codebooks = catalog, codebooks
        self._loaded: dict[int, tuple[int, Model]] = {}

    def stored(self, untagged_only: bool = False) -> Sequence[StoredModel]:
        sql = "SELECT id, name, origin, codebook, version, tagged_through FROM models"
        condition = f"WHERE EXISTS (SELECT 1 {_UNTAGGED})" if untagged_only else ""
        return [StoredModel(*row) for row in self._catalog.read(f"{sql} {condition} ORDER BY id")]

    def list(self) -> tuple[ModelInfo, ...]:
        """A taught tag's model is listed under the name that the tag is shown as."""
        edits = TagEdits(self._catalog)
        rows = self._catalog.read("SELECT name, origin, kind, codebook, names FROM models ORDER BY id")
        return tuple(
            ModelInfo(edits.shown(name), origin, kind, kind_of(key), (edits.shown(name),))
            if origin == "taught"
            else ModelInfo(name, origin, kind, kind_of(key), tuple(json.loads(names)))
            for name, origin, kind, key, names in rows
        )

    def learned_names(self) -> Sequence[str]:
        """The tags that the library's own model can give."""
        names: Sequence[str] = json.loads(
            self._catalog.value("SELECT names FROM models WHERE name = ?", [LEARNED]) or "[]"
        )
        return names

    def taught_names(self) -> Sequence[str]:
        """As they are stored, before any renaming."""
        return [name for (name,) in self._catalog.read("SELECT name FROM models WHERE origin = 'taught'")]

    def named(self, name: str) -> Sequence[StoredModel]:
        """By its listed name, or by the file from which it was installed. Merged taught tags give several."""
        stored = self.stored()
        found = (
            [model for model in stored if model.name == name and model.origin != "taught"]
            or self.taught_as(name)
            or [model for model in stored if (model.name, model.origin) == (Path(name).stem, "installed")]
        )
        if not found:
            raise NotFoundError(f'The library has no model named "{name}".').with_advice(
                "`sightwords models list` shows them."
            )
        return found

    def taught_as(self, shown_name: str) -> Sequence[StoredModel]:
        keys = TagEdits(self._catalog).stored_keys(shown_name)
        return [model for model in self.stored() if model.origin == "taught" and name_key(model.name) in keys]

    def name_to_install(self, wanted: str) -> str:
        """An exported file is named after a taught or learned model, which it must not replace."""
        taken = {LEARNED, *(model.name for model in self.stored() if model.origin != "installed")}
        taken |= {model.name for model in self.list() if model.origin != "installed"}
        while wanted in taken:
            wanted += " (added)"
        return wanted

    def store(self, name: str, origin: Origin, tagger: Model) -> None:
        """Store a model for the next job, or the running one, to tag with. Its old tags stay until then."""
        if name == LEARNED and origin != "learned":
            raise SightwordsError(f'"{name}" is the name of the library\'s own model. Choose another name.')
        data = write_model(tagger, carry_codebook=False)
        with self._catalog.write() as db:
            earlier = self._catalog.value("SELECT origin FROM models WHERE name = ?", [name])
            if earlier not in (None, origin):
                raise SightwordsError(
                    f'The library has a model of another kind named "{name}". Choose another name.'
                )
            if origin == "taught" and not earlier:
                self._log_overruled(name)
            self._codebooks.keep(tagger.codebook)
            db.execute(
                "INSERT INTO models (name, origin, kind, codebook, names) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (name) DO UPDATE SET kind = excluded.kind, codebook = excluded.codebook,"
                " names = excluded.names, version = version + 1, tagged_through = 0",
                [name, origin, model_kind(tagger), tagger.codebook.key, json.dumps([*tagger.names])],
            )
            db.execute("REPLACE INTO model_files SELECT id, ? FROM models WHERE name = ?", [data, name])

    def discard(self, model_id: int) -> None:
        """Remove a model and the tags that it gave."""
        with self._catalog.write() as db:
            sql = "SELECT name FROM models WHERE id = ? AND origin = 'taught'"
            if name := self._catalog.value(sql, [model_id]):
                self._log_overruled(name)
            db.execute("DELETE FROM models WHERE id = ?", [model_id])
            db.execute("DELETE FROM tags WHERE model_id = ?", [model_id])
        self._loaded.pop(model_id, None)

    def _log_overruled(self, taught_name: str) -> None:
        """The library's own tags of a name are only hints while a tag of that name is taught."""
        learned = self._catalog.value("SELECT names FROM models WHERE origin = 'learned'") or "[]"
        if (key := name_key(taught_name)) in map(name_key, json.loads(learned)):
            log_photos_with(self._catalog, [key])

    def export(self, name: str) -> bytes:
        """The model's file, which another library can add."""
        stored = self.named(name)[0]
        if (model := self.tagger(stored)) is None:
            return self.export(name)  # it was replaced just now
        if stored.origin == "taught":
            model = replace(model, name=TagEdits(self._catalog).shown(stored.name))  # type: ignore[type-var]
        return write_model(model)

    def tagger(self, model: StoredModel) -> Model | None:
        """None if that version has been replaced or removed."""
        loaded = self._loaded.get(model.id)
        if loaded is None or loaded[0] != model.version:
            sql = "SELECT data FROM model_files JOIN models ON id = model_id WHERE id = ? AND version = ?"
            if (data := self._catalog.value(sql, [model.id, model.version])) is None:
                return None
            try:
                loaded = self._loaded[model.id] = model.version, read_model(data, self._codebooks.by_key)
            except SightwordsError as error:
                raise SightwordsError(f'The model "{model.name}" cannot be used. {error}').with_advice(
                    "Run `sightwords check --repair`."
                ) from error
        return loaded[1]

    def count_untagged(self) -> int:
        """The photos that the model which is furthest behind has yet to tag."""
        return int(self._catalog.value(f"SELECT max((SELECT count(*) {_UNTAGGED})) FROM models") or 0)

    def tag_all_again(self) -> None:
        with self._catalog.write() as db:
            db.execute("UPDATE models SET tagged_through = 0")

    def put_tags(self, model: StoredModel, through: int, tags: Mapping[int, Sequence[Tag]]) -> bool:
        """What a model says of the records up to a serial. False if it was replaced or overtaken."""
        with self._catalog.write() as db:
            sql = "UPDATE models SET tagged_through = ? WHERE id = ? AND version = ? AND tagged_through = ?"
            if not db.execute(sql, [through, model.id, model.version, model.tagged_through]).rowcount:
                return False
            db.executemany(
                "INSERT INTO tags VALUES (?1, ?2, ?3) ON CONFLICT (photo_id, model_id)"
                " DO UPDATE SET tags = ?3 WHERE tags != ?3",
                [(photo_id, model.id, encode_tags(each)) for photo_id, each in tags.items() if each],
            )
            db.executemany(
                "DELETE FROM tags WHERE photo_id = ? AND model_id = ?",
                [(photo_id, model.id) for photo_id, each in tags.items() if not each],
            )
        return True
