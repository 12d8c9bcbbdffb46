"""What the analysers found in each photo, and the photos for which each is still due."""

import logging
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from annotate.codebook import Codebook, kind_of, needs_model
from annotate.description import Description, Windows
from annotate.errors import SightwordsError
from indexer.catalog.codebooks import Codebooks
from indexer.catalog.database import AMONG, Catalog, among, storable
from indexer.catalog.frames import frame_near, frames_of
from indexer.catalog.logs import Log
from indexer.records import Failure

Parsed = TypeVar("Parsed")
Moments = Mapping[int, float | None]
"""By photo id, a second of a video."""
COVERS: Moments = {}

_WITHOUT_RECORD = "NOT EXISTS (SELECT 1 FROM features WHERE photo_id = photos.id AND analyser = ?1)"
_COUNT_WITHOUT_RECORD = f"""
    SELECT (SELECT count(*) FROM photos) - (SELECT count(*) FROM features WHERE analyser = ?1)
    - (SELECT count(*) FROM photos WHERE vanished IS NOT NULL AND {_WITHOUT_RECORD})
"""
_log = logging.getLogger(__name__)


class FeatureStore:
    """A `key` names one version of an analyser. Records under one key mean the same."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.codebooks = Codebooks(catalog)
        self._counted: tuple[object, dict[str, int]] = (None, {})

    @property
    def active(self) -> dict[str, str]:
        """By analyser, the key of the records that searches use. Empty before the first run."""
        return dict(self._catalog.setting("active_analysers", {}))

    @property
    def chosen(self) -> dict[str, str]:
        """The keys that the library is moving to. They become active once the photos have such records."""
        return dict(self._catalog.setting("chosen_analysers", {}))

    def choose(self, keys: Mapping[str, str], codebooks: Iterable[Codebook]) -> None:
        with self._catalog.write() as db:
            for codebook in codebooks:
                self.codebooks.keep(codebook)
            db.executemany(
                "INSERT OR IGNORE INTO analysers VALUES (?, x'')", [[key] for key in keys.values()]
            )
            self._catalog.set_setting("chosen_analysers", keys)

    def activate(self, keys: Mapping[str, str]) -> None:
        self._catalog.set_setting("active_analysers", keys)

    @property
    def features(self) -> str | None:
        """The feature set's name, or None before the first run."""
        return kind_of(key) if (key := self.active.get("scene")) else None

    @property
    def has_text_model(self) -> bool:
        """Whether photos can be found by meaning. It reads no codebook, which would take time."""
        return needs_model(self.features)

    @property
    def codebook(self) -> Codebook:
        """The feature set's."""
        return self.codebook_of("scene")

    def codebook_of(self, analyser: str) -> Codebook:
        if (key := self.active.get(analyser)) is None:
            raise SightwordsError("The library is empty. Index a folder first.")
        return self.codebooks.by_key(key)

    def log(self, key: str) -> Log:
        return Log(self._catalog, key)

    def latest_serial(self) -> int:
        return int(self._catalog.value("SELECT max(serial) FROM features") or 0)

    def records(self, key: str, photo_ids: Iterable[int]) -> dict[int, bytes]:
        """In the order of the ids. A photo without such a record is left out."""
        sql = (
            "SELECT photo_id, data FROM json_each(?) AS wanted CROSS JOIN features"
            " ON photo_id = wanted.value AND analyser = ?"
        )
        return dict(self._catalog.read(sql, [among(photo_ids), key]))

    def parsed(
        self, analyser: str, photo_ids: Iterable[int], parse: Callable[[bytes], Parsed], at: Moments = COVERS
    ) -> dict[int, Parsed]:
        """An analyser's active records, in the order of the ids.

        A video's is that of the frame nearest its second in `at`, or else of its cover.
        """
        key = self.active.get(analyser, "")
        return self.parse_records(key, self.records(key, photo_ids), parse, at)

    def parse_records(
        self, key: str, records: Mapping[int, bytes], parse: Callable[[bytes], Parsed], at: Moments = COVERS
    ) -> dict[int, Parsed]:
        return self._parse(key, records, lambda each, data: parse(frame_near(data, at.get(each)).record))

    def frames(
        self, analyser: str, photo_ids: Iterable[int], parse: Callable[[bytes], Parsed]
    ) -> dict[int, dict[float | None, Parsed]]:
        """As `parsed`, but every frame, by its second. The cover is first, and a still's second is None."""
        key = self.active.get(analyser)
        return self.parse_frames(key, self.records(key, photo_ids), parse) if key else {}

    def parse_frames(
        self, key: str, records: Mapping[int, bytes], parse: Callable[[bytes], Parsed]
    ) -> dict[int, dict[float | None, Parsed]]:
        return self._parse(key, records, lambda _, data: {at: parse(each) for at, each in frames_of(data)})

    def seconds(self, photo_id: int) -> list[float]:
        """Those of the frames that stand for a video, the cover first. A still has none."""
        return [at for at in self.frames("scene", [photo_id], len).get(photo_id, ()) if at is not None]

    def _parse(
        self, key: str, records: Mapping[int, bytes], parse: Callable[[int, bytes], Parsed]
    ) -> dict[int, Parsed]:
        """A damaged record is left out, and dropped so that the next job computes it again."""
        found = {}
        for photo_id, record in records.items():
            try:
                found[photo_id] = parse(photo_id, record)
            except zlib.error:
                self.drop_damaged(key, photo_id)
        return found

    def descriptions(self, photo_ids: Iterable[int], at: Moments = COVERS) -> dict[int, Description]:
        return self.parsed("scene", photo_ids, Description.from_bytes, at)

    def close_ups(self, photo_ids: Iterable[int]) -> dict[int, Windows]:
        """Of those photos that `--thorough` has looked at."""
        found = self.parsed("thorough", photo_ids, Windows.from_bytes) if "thorough" in self.active else {}
        return {photo_id: windows for photo_id, windows in found.items() if windows}

    def with_close_ups(self, descriptions: Mapping[int, Description]) -> dict[int, Description]:
        """Only those of the descriptions that gain any."""
        found = self.close_ups(descriptions)
        return {each: replace(descriptions[each], close_ups=windows) for each, windows in found.items()}

    def drop_damaged(self, key: str, photo_id: int) -> None:
        _log.warning("The features of photo %d are damaged. The next update computes them again.", photo_id)
        # Reading goes on without it even where the library cannot be written.
        with suppress(SightwordsError), self._catalog.write() as db:
            db.execute("DELETE FROM features WHERE photo_id = ? AND analyser = ?", [photo_id, key])

    def pending(self) -> dict[str, int]:
        """For each analyser that is switched on, the photos that are due and the files not yet read."""
        with self._catalog.snapshot():
            chosen, unread = self.chosen, self._catalog.setting("unread_files", 0)
            # Every page asks, and counting takes milliseconds, so it is done only after a change.
            state = chosen, Log(self._catalog).latest(), self._catalog.value("SELECT count(*) FROM failures")
            if state != (counted := self._counted)[0]:
                counted = self._counted = state, {name: self._count_due(key) for name, key in chosen.items()}
        return {name: unread + due for name, due in counted[1].items()}

    def _count_due(self, key: str) -> int:
        """The photos that have a file, no such record, and no failure."""
        sql = "SELECT count(*) FROM failures JOIN photos ON id = photo_id WHERE vanished IS NULL"
        failed = self._catalog.value(f"{sql} AND analyser = ?1 AND {_WITHOUT_RECORD}", [key])
        return int(self._catalog.value(_COUNT_WITHOUT_RECORD, [key]) - failed)

    def lacking(self, key: str) -> list[int]:
        """The photos that have a file and no such record."""
        # Counting is several times quicker than looking up each photo, and nearly always settles it.
        if not self._catalog.value(_COUNT_WITHOUT_RECORD, [key]):
            return []
        sql = f"SELECT id FROM photos WHERE vanished IS NULL AND {_WITHOUT_RECORD}"
        return [photo_id for (photo_id,) in self._catalog.read(sql, [key])]

    def due(self, key: str) -> list[int]:
        """Those that lack the record, but for failures whose time for another try has not come."""
        sql = "SELECT photo_id FROM failures WHERE analyser = ? AND (retry_after IS NULL OR retry_after > ?)"
        waiting = {photo_id for (photo_id,) in self._catalog.read(sql, [key, time.time()])}
        return [photo_id for photo_id in self.lacking(key) if photo_id not in waiting]

    def provisional(self, key: str) -> list[int]:
        sql = (
            "SELECT id FROM provisional JOIN photos ON id = photo_id WHERE analyser = ? AND vanished IS NULL"
        )
        return [each for (each,) in self._catalog.read(sql, [key])]

    def put(self, photo_id: int, records: Mapping[str, bytes], provisional: bool = False) -> None:
        rows = [(photo_id, key) for key in records]
        with self._catalog.write() as db:
            db.executemany(
                "REPLACE INTO features (photo_id, analyser, data) VALUES (?, ?, ?)",
                [(photo_id, key, record) for key, record in records.items()],
            )
            for table in ("failures", "provisional"):
                db.executemany(f"DELETE FROM {table} WHERE photo_id = ? AND analyser = ?", rows)
            db.executemany("INSERT INTO provisional VALUES (?, ?)", rows if provisional else [])

    def drop_all(self, key: str, record: bytes) -> None:
        """Makes the photos that have this very record due again."""
        with self._catalog.write() as db:
            db.execute("DELETE FROM features WHERE analyser = ? AND data = ?", [key, record])

    def make_videos_provisional(self, key: str) -> None:
        with self._catalog.write() as db:
            db.execute(
                "INSERT OR IGNORE INTO provisional SELECT photo_id, analyser FROM photos"
                " CROSS JOIN features ON photo_id = photos.id AND analyser = ? WHERE duration IS NOT NULL",
                [key],
            )

    def log_again(self, photo_id: int, key: str) -> None:
        """Move a record to the end of its log, so that the photo is tagged again."""
        with self._catalog.write() as db:
            db.execute(
                "REPLACE INTO features (photo_id, analyser, data)"
                " SELECT photo_id, analyser, data FROM features WHERE photo_id = ? AND analyser = ?",
                [photo_id, key],
            )

    def fail(self, photo_id: int, keys: Iterable[str], failure: Failure) -> None:
        with self._catalog.write() as db:
            for key in keys:
                place = "WHERE photo_id = ? AND analyser = ?"
                tries = 1 + (self._catalog.value(f"SELECT tries FROM failures {place}", [photo_id, key]) or 0)
                db.execute(
                    "REPLACE INTO failures VALUES (?, ?, ?, ?, ?)",
                    [photo_id, key, storable(failure.reason), tries, failure.retry_after(tries)],
                )
                if failure.retry_after(tries) != 0:  # the provisional record is then the best there is
                    db.execute(f"DELETE FROM provisional {place}", [photo_id, key])

    def failures(self) -> dict[int, str]:
        """By photo id, why an analyser left it without a record."""
        sql = (
            "SELECT id, reason FROM failures JOIN photos ON id = photo_id WHERE vanished IS NULL AND "
            + _WITHOUT_RECORD.replace("?1", "failures.analyser")
        )
        return dict(self._catalog.read(sql))

    def clear_failures(self) -> None:
        with self._catalog.write() as db:
            db.execute("DELETE FROM failures")

    def forget(self, photo_ids: Iterable[int]) -> None:
        """Drop what was computed for these photos, and keep what people entered."""
        ids = among(photo_ids)
        with self._catalog.write() as db:
            for table in ("features", "failures", "provisional", "tags"):
                db.execute(f"DELETE FROM {table} WHERE photo_id {AMONG}", [ids])

    def keep_only(self, keys: Iterable[str]) -> None:
        """Drop the records of all other versions, but for those that a model reads."""
        stored = {key for (key,) in self._catalog.read("SELECT key FROM analysers")}
        for key in stored.difference(keys):
            with self._catalog.write() as db:
                if not self._catalog.value("SELECT 1 FROM models WHERE codebook = ?", [key]):
                    for table in ("features", "failures", "provisional"):
                        db.execute(f"DELETE FROM {table} WHERE analyser = ?", [key])
                    db.execute("DELETE FROM analysers WHERE key = ?", [key])
