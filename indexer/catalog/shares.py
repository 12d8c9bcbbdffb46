"""Links that show a fixed list of photos to whoever holds them, for a time."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.database import Catalog, among, storable
from indexer.catalog.renaming import clean_name

MOST_SHARED = 5000
USUAL_DAYS = 30
MOST_DAYS = 365
DAY_SECONDS = 24 * 3600
TOKEN_BYTES = 18
_SHOWN = "NOT hidden AND vanished IS NULL"


@dataclass(frozen=True)
class Share:
    id: int
    token: str
    """The secret in the link."""
    title: str
    created: float
    expires: float
    photos: int
    """How many it shows now."""
    cover: int | None
    """The number of the first of those."""


class Shares:
    """An expired share is as good as a revoked one."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def add(self, photo_ids: Sequence[int], title: str = "", days: int = USUAL_DAYS) -> Share:
        """Hidden photos are left out for good, so that showing one again does not share it."""
        if not 1 <= days <= MOST_DAYS:
            raise SightwordsError(f"A link lasts from 1 to {MOST_DAYS} days.")
        if len(photo_ids) > MOST_SHARED:
            raise SightwordsError(f"A link can show {MOST_SHARED:,} photos, not {len(photo_ids):,}.")
        title = clean_name(title, "link") if title.strip() else ""
        token, now = secrets.token_urlsafe(TOKEN_BYTES), time.time()
        with self._catalog.write() as db:
            db.execute("DELETE FROM shares WHERE expires <= ?", [now])
            share_id = db.execute(
                "INSERT INTO shares (token, title, created, expires) VALUES (?, ?, ?, ?)",
                [token, title, now, now + days * DAY_SECONDS],
            ).lastrowid
            if not db.execute(
                "INSERT INTO shared_photos SELECT ?, listed.key + 1, photos.id"
                f" FROM json_each(?) AS listed JOIN photos ON photos.id = listed.value WHERE {_SHOWN}",
                [share_id, among(dict.fromkeys(photo_ids))],
            ).rowcount:
                raise SightwordsError("There is no photo to share. Hidden photos cannot be shared.")
        return self.with_token(token)

    def list(self) -> Sequence[Share]:
        """Newest first."""
        return self._read("1")

    def with_token(self, token: str) -> Share:
        for share in self._read("token = ?", storable(token)):
            return share
        raise NotFoundError("This link has expired, or has been withdrawn.")

    def photo_ids(self, share: Share) -> dict[int, int]:
        """The photos that it shows now, by their numbers in it. Its holder knows only those numbers."""
        sql = (
            "SELECT number, photo_id FROM shared_photos JOIN photos ON photos.id = photo_id"
            f" WHERE share_id = ? AND {_SHOWN} ORDER BY number"
        )
        return dict(self._catalog.read(sql, [share.id]))

    def photo_id(self, token: str, number: int) -> int | None:
        """None unless the link shows this photo now."""
        sql = (
            "SELECT photo_id FROM shares JOIN shared_photos ON share_id = shares.id JOIN photos"
            f" ON photos.id = photo_id WHERE token = ? AND number = ? AND expires > ? AND {_SHOWN}"
        )
        photo_id: int | None = self._catalog.value(sql, [storable(token), number, time.time()])
        return photo_id

    def all_photo_ids(self) -> set[int]:
        """Of every link that still works."""
        sql = "SELECT photo_id FROM shares JOIN shared_photos ON share_id = id WHERE expires > ?"
        return {photo_id for (photo_id,) in self._catalog.read(sql, [time.time()])}

    def revoke(self, share_id: int) -> None:
        with self._catalog.write() as db:
            if not db.execute("DELETE FROM shares WHERE id = ?", [share_id]).rowcount:
                raise NotFoundError(f"There is no link {share_id}.")

    def _read(self, condition: str, *values: str) -> Sequence[Share]:
        sql = (
            "SELECT shares.id, token, title, created, expires, count(number), min(number) FROM shares"
            " LEFT JOIN shared_photos ON share_id = shares.id"
            f" AND EXISTS (SELECT 1 FROM photos WHERE photos.id = photo_id AND {_SHOWN})"
            f" WHERE expires > ? AND {condition} GROUP BY shares.id ORDER BY shares.id DESC"
        )
        return [Share(*row) for row in self._catalog.read(sql, [time.time(), *values])]
