"""Keeps the inferred places true to the catalog, at a cost that follows what has changed.

The table `timeline` has a row for each photo that can give or take a place. It follows the change log, and
only the hours around a row that differs are worked out again.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from indexer.catalog.database import AMONG, Catalog, among
from indexer.catalog.logs import Log
from indexer.catalog.merging import stated
from indexer.catalog.timeline import LONGEST_GAP, TimedPhoto, places_between, timed_photo

FOLLOWED = "timeline_serial"
"""The setting that says how far the change log has been read."""
PHOTOS_AT_ONCE = 2000
_TIMELINE = "SELECT photo_id, moment, camera, creator, place FROM timeline"


def infer_places(catalog: Catalog) -> None:
    log = Log(catalog)
    if log.latest() == catalog.setting(FOLLOWED, 0):
        return
    with catalog.write() as db:
        changed = [entry.photo_id for entry in log.entries(catalog.setting(FOLLOWED, 0), log.latest())]
        moments = [
            moment
            for start in range(0, len(changed), PHOTOS_AT_ONCE)
            for moment in _update_timeline(catalog, changed[start : start + PHOTOS_AT_ONCE])
        ]
        for first, last in _stretches(moments):
            _infer_between(db, first, last)
        catalog.set_setting(FOLLOWED, log.latest())


def _update_timeline(catalog: Catalog, photo_ids: Sequence[int]) -> Iterator[int]:
    """Yields the earlier and the present moment of each row that differs."""
    db = catalog.connection
    before = {
        row[0]: TimedPhoto(*row)
        for row in db.execute(f"{_TIMELINE} WHERE photo_id {AMONG}", [among(photo_ids)])
    }
    now = {photo.photo_id: photo for photo in _timed_photos(catalog, photo_ids)}
    for photo_id in photo_ids:
        old, new = before.get(photo_id), now.get(photo_id)
        if old == new:
            continue
        yield from (photo.moment for photo in (old, new) if photo)
        if new:
            db.execute("REPLACE INTO timeline VALUES (?, ?, ?, ?, ?)", new)
        else:
            db.execute("DELETE FROM timeline WHERE photo_id = ?", [photo_id])
        if old and (not new or new.place):
            _withdraw(db, photo_id)


def _timed_photos(catalog: Catalog, photo_ids: Sequence[int]) -> Iterator[TimedPhoto]:
    sql = f"SELECT id FROM photos WHERE hidden AND id {AMONG}"
    hidden = {each for (each,) in catalog.read(sql, [among(photo_ids)])}
    for photo_id, said, entered in stated(catalog, photo_ids):
        photo = timed_photo(photo_id, said)
        # A hidden photo must not tell where it was taken, and a place that a person removed stays removed.
        if photo and not (photo_id in hidden if photo.place else "place" in entered):
            yield photo


def _stretches(moments: Iterable[int]) -> list[list[int]]:
    """The first and last second of each stretch of time in which a change at these moments can matter."""
    stretches: list[list[int]] = []
    for moment in sorted(moments):
        if stretches and moment - LONGEST_GAP <= stretches[-1][1]:
            stretches[-1][1] = moment + LONGEST_GAP
        else:
            stretches.append([moment - LONGEST_GAP, moment + LONGEST_GAP])
    return stretches


def _infer_between(db: sqlite3.Connection, first: int, last: int) -> None:
    sql = f"{_TIMELINE} WHERE moment BETWEEN ? AND ? ORDER BY moment, photo_id"
    photos = [TimedPhoto(*row) for row in db.execute(sql, [first - LONGEST_GAP, last + LONGEST_GAP])]
    sql = "SELECT photo_id, value FROM timeline JOIN inferences USING (photo_id)"
    known = dict(db.execute(f"{sql} WHERE moment BETWEEN ? AND ? AND field = 'place'", [first, last]))
    for photo, place in places_between(photos):
        if first <= photo.moment <= last and place != known.get(photo.photo_id):
            if place:
                db.execute("REPLACE INTO inferences VALUES (?, 'place', ?)", [photo.photo_id, place])
            else:
                _withdraw(db, photo.photo_id)


def _withdraw(db: sqlite3.Connection, photo_id: int) -> None:
    db.execute("DELETE FROM inferences WHERE photo_id = ? AND field = 'place'", [photo_id])
