"""Stored features, and the library's own copies of the codebooks that give them meaning."""

import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from annotate.codebook import Codebook, codebook_file, kind_of, read_codebooks, shipped_codebook
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.features.kinds import Extractor, extractor
from indexer.catalog.database import AMONG, among

if TYPE_CHECKING:
    from indexer.library import Library

_COMPLETE = """
    SELECT (SELECT count(*) FROM features WHERE codebook = ?) = (SELECT count(*) FROM photos) - (
        SELECT count(*) FROM photos WHERE vanished IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM features WHERE photo_id = id AND codebook = ?)
    )
"""


class FeatureStore:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog
        self._codebooks: dict[str, Codebook] = {}
        self._extractors: dict[str, Extractor] = {}
        self._loading = threading.Lock()

    @property
    def keys(self) -> list[str]:
        """The keys of the feature set's codebook and of the keypoints'. Empty before the first run."""
        keys: list[str] = self._catalog.setting("codebooks", [])
        return keys

    @property
    def features(self) -> str | None:
        """The feature set's name, or None before the first run."""
        return kind_of(keys[0]) if (keys := self.keys) else None

    @property
    def codebook(self) -> Codebook:
        return self._active(0)

    @property
    def keypoint_codebook(self) -> Codebook:
        return self._active(1)

    def _active(self, which: int) -> Codebook:
        if not (keys := self.keys):
            raise SightwordsError("The library is empty. Index a folder first.")
        return self.codebook_by_key(keys[which])

    def codebook_by_key(self, key: str) -> Codebook:
        """The library's copy, else the shipped codebook if that is the one."""
        if key not in self._codebooks:
            data = self._catalog.value("SELECT data FROM codebooks WHERE key = ?", [key])
            codebook = read_codebooks(data)[kind_of(key)] if data else shipped_codebook(kind_of(key))
            if codebook.key != key:
                raise SightwordsError(
                    f"The codebook {key} is needed, and is neither shipped nor in the library."
                )
            self._codebooks[key] = codebook
        return self._codebooks[key]

    def keep_codebook(self, codebook: Codebook) -> None:
        if not self._catalog.value("SELECT 1 FROM codebooks WHERE key = ?", [codebook.key]):
            data = codebook_file(codebook)
            with self._catalog.write() as db:
                db.execute("INSERT OR IGNORE INTO codebooks VALUES (?, ?)", [codebook.key, data])
        self._codebooks.setdefault(codebook.key, codebook)

    def extractor(self, codebook: Codebook) -> Extractor:
        """For describing a picture in this process."""
        with self._loading:
            if codebook.key not in self._extractors:
                self._extractors[codebook.key] = extractor(codebook, self._library.model_dir)
            return self._extractors[codebook.key]

    def records(self, codebook_key: str, photo_ids: Iterable[int]) -> dict[int, bytes]:
        """In the order of the ids. A photo without such a record is left out."""
        sql = (
            "SELECT photo_id, data FROM json_each(?) AS wanted CROSS JOIN features"
            " ON photo_id = wanted.value AND codebook = ?"
        )
        return dict(self._catalog.read(sql, [among(photo_ids), codebook_key]))

    def descriptions(self, photo_ids: Iterable[int]) -> dict[int, Description]:
        records = self.records(keys[0], photo_ids) if (keys := self.keys) else {}
        return {photo_id: Description.from_bytes(record) for photo_id, record in records.items()}

    def records_since(self, codebook_key: str, serial: int, limit: int) -> list[tuple[int, int, bytes]]:
        """(serial, photo id, record) in the order stored. A later record replaces a photo's earlier one."""
        sql = "SELECT serial, photo_id, data FROM features WHERE codebook = ? AND serial > ? ORDER BY serial"
        return self._catalog.read(f"{sql} LIMIT ?", [codebook_key, serial, limit])

    def latest_serial(self) -> int:
        return int(self._catalog.value("SELECT max(serial) FROM features") or 0)

    def lacking(self, codebook_keys: Iterable[str]) -> Iterator[tuple[int, str]]:
        """(photo id, codebook key) of each record that a present photo should have and has not."""
        sql = (
            "SELECT id FROM photos WHERE vanished IS NULL"
            " AND NOT EXISTS (SELECT 1 FROM features WHERE photo_id = id AND codebook = ?)"
        )
        for key in codebook_keys:
            # Counting is several times quicker than looking up each photo, and nearly always settles it.
            if self._catalog.value(_COMPLETE, [key, key]):
                continue
            yield from ((photo_id, key) for (photo_id,) in self._catalog.read(sql, [key]))

    def put(self, photo_id: int, records: dict[str, bytes]) -> None:
        with self._catalog.write() as db:
            db.executemany(
                "REPLACE INTO features (photo_id, codebook, data) VALUES (?, ?, ?)",
                [(photo_id, key, record) for key, record in records.items()],
            )

    def forget(self, photo_ids: Iterable[int]) -> None:
        """Drop what was computed for these photos, and keep what people entered."""
        ids = among(photo_ids)
        with self._catalog.write() as db:
            db.execute(f"DELETE FROM features WHERE photo_id {AMONG}", [ids])
            db.execute(f"DELETE FROM tags WHERE photo_id {AMONG}", [ids])

    def keep_only(self, codebook_keys: Iterable[str]) -> None:
        stored = {key for (key,) in self._catalog.read("SELECT key FROM codebooks")}
        for key in stored.difference(codebook_keys):
            with self._catalog.write() as db:
                if not self._catalog.value("SELECT 1 FROM models WHERE codebook = ?", [key]):
                    db.execute("DELETE FROM features WHERE codebook = ?", [key])
                    db.execute("DELETE FROM codebooks WHERE key = ?", [key])
