"""Which photo a picture is.

A photo's row outlives its files, so that what people entered awaits its return.
"""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from indexer.catalog.database import AMONG, Catalog, among, storable

KEEP_VANISHED_SECONDS = 30 * 24 * 3600
"""For this long, a photo that returns needs nothing computed again."""
SPARE = 2
"""In `photos.hidden`: it is hidden as a spare copy, and not for what it shows."""


@dataclass(frozen=True)
class Identity:
    """Enough to keep a photo's place in a library that its file has yet to reach."""

    content: bytes
    size: int
    width: int
    height: int


class Miniature(NamedTuple):
    """What is kept of a picture for recognising its edits."""

    data: bytes
    thumbnail_hash: bytes | None
    """None if release 0.1.0 indexed it, or an import brought it."""


@dataclass(frozen=True)
class KnownPhoto:
    id: int
    identity: Identity
    hidden: bool
    vanished: bool
    has_notes: bool
    """Its file was damaged or unusual."""
    orientation: int | None
    last_path: str | None
    """Where the last file of a vanished photo was."""
    duration: float | None
    """None for a still."""


class Identities:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def with_content(self, content: bytes) -> int | None:
        photo_id: int | None = self._catalog.value("SELECT id FROM photos WHERE content = ?", [content])
        return photo_id

    def has_file(self, content: bytes) -> bool:
        return bool(
            self._catalog.value("SELECT 1 FROM photos WHERE content = ? AND vanished IS NULL", [content])
        )

    def has_size(self, size: int) -> bool:
        return bool(self._catalog.value("SELECT 1 FROM photos WHERE size = ? LIMIT 1", [size]))

    def with_size(self, size: int) -> list[int]:
        return [each for (each,) in self._catalog.read("SELECT id FROM photos WHERE size = ?", [size])]

    def get(self, photo_id: int) -> KnownPhoto:
        return self._read("id = ?", photo_id)[0]

    def with_entries(self) -> list[KnownPhoto]:
        """Those of which people entered something, whether or not they have a file."""
        return self._read("id IN photos_with_entries ORDER BY id")

    def worth_following(self) -> list[KnownPhoto]:
        """Those with entries or in a share link. A spare copy's edit is as likely one of the best copy."""
        kept = "id IN photos_with_entries OR id IN (SELECT photo_id FROM shared_photos)"
        return self._read(f"({kept}) AND hidden != ? ORDER BY id", SPARE)

    def _read(self, condition: str, *params: int) -> list[KnownPhoto]:
        sql = (
            "SELECT id, hidden, vanished, notes, orientation, last_path, duration,"
            " content, size, width, height FROM photos"
        )
        return [
            KnownPhoto(
                photo_id,
                Identity(*identity),
                bool(hidden),
                bool(gone),
                bool(notes),
                turn,
                path and os.fsdecode(path),
                duration,
            )
            for photo_id, hidden, gone, notes, turn, path, duration, *identity in self._catalog.read(
                f"{sql} WHERE {condition}", params
            )
        ]

    def has_entries(self, photo_id: int) -> bool:
        return bool(self._catalog.value("SELECT 1 FROM photos_with_entries WHERE id = ?", [photo_id]))

    def miniatures(self, photo_ids: Iterable[int]) -> dict[int, Miniature]:
        sql = f"SELECT photo_id, data, thumbnail_hash FROM miniatures WHERE photo_id {AMONG}"
        return {photo_id: Miniature(*rest) for photo_id, *rest in self._catalog.read(sql, [among(photo_ids)])}

    def save(
        self,
        photo_id: int | None,
        identity: Identity,
        notes: Iterable[str] = (),
        miniature: Miniature | None = None,
        orientation: int | None = None,
        duration: float | None = None,
    ) -> int:
        """Give a photo its picture, or without an id add one. Returns the id. A video has a duration."""
        kind = "photo" if duration is None else "video"
        with self._catalog.write() as db:
            cursor = db.execute(
                "INSERT INTO photos (id, content, size, width, height, notes, orientation, kind, duration)"
                " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE"
                " SET (content, size, width, height, notes, orientation, kind, duration)"
                " = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                [photo_id, *vars(identity).values(), "\n".join(notes), orientation, kind, duration],
            )
            photo_id = photo_id or int(cursor.lastrowid or 0)
            if miniature:
                db.execute("REPLACE INTO miniatures VALUES (?, ?, ?)", [photo_id, *miniature])
        return photo_id

    def expect(self, identity: Identity, path: str, miniature: bytes = b"") -> int:
        """For an import. To the catalog it is a photo that has vanished, whose content indexing will know."""
        with self._catalog.write() as db:
            if (photo_id := self.with_content(identity.content)) is None:
                photo_id = self.save(
                    None, identity, miniature=Miniature(miniature, None) if miniature else None
                )
                sql = "UPDATE photos SET vanished = ?, last_path = ? WHERE id = ?"
                db.execute(sql, [time.time(), os.fsencode(storable(path)), photo_id])
        return photo_id

    def hide(self, photo_id: int) -> bool:
        """For what it shows. False if it was hidden already."""
        with self._catalog.write() as db:
            hidden = self._catalog.value("SELECT hidden FROM photos WHERE id = ?", [photo_id])
            db.execute("UPDATE photos SET hidden = 1 WHERE id = ? AND hidden != 1", [photo_id])
        return not hidden

    def vanished(self, photo_ids: Iterable[int]) -> dict[int, bytes]:
        """The content hash of each of these that has no file."""
        sql = f"SELECT id, content FROM photos WHERE id {AMONG} AND vanished IS NOT NULL"
        return dict(self._catalog.read(sql, [among(photo_ids)]))

    def long_gone(self) -> list[int]:
        """Those whose features have been kept for long enough."""
        sql = (
            "SELECT id FROM photos WHERE vanished < ? AND EXISTS (SELECT 1 FROM features WHERE photo_id = id)"
        )
        return [each for (each,) in self._catalog.read(sql, [time.time() - KEEP_VANISHED_SECONDS])]

    def forget_miniatures(self, photo_ids: Iterable[int]) -> None:
        """Of those for which nothing awaits their return."""
        with self._catalog.write() as db:
            sql = f"DELETE FROM miniatures WHERE photo_id {AMONG} AND photo_id NOT IN photos_with_entries"
            db.execute(sql, [among(photo_ids)])
