"""Finds damage inside the catalog's values, which SQLite's own check does not read, and copies a catalog."""

import sqlite3
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from annotate.errors import SightwordsError
from indexer.catalog.database import Catalog, connect
from indexer.catalog.frames import is_sound

NAMED_PHOTOS = 10


@dataclass(frozen=True)
class Damage:
    subject: str
    """What is damaged, as a person would call it."""
    find: str
    """SQL for what names each damaged row."""
    mend: tuple[str, ...] = ()
    """SQL that drops the damaged values, so that the next job makes them again."""


_BAD_RECORD = "FROM features WHERE NOT is_sound(data)"
_BAD_TAGS = "FROM tags WHERE NOT is_json(CAST(tags AS BLOB))"
_BAD_METADATA = "NOT is_json(CAST(metadata AS BLOB))"
_BAD_MODEL = "id IN (SELECT model_id FROM model_files WHERE NOT is_archive(data))"
_BAD_MASK = "mask IS NOT NULL AND NOT is_sound(mask)"
_BAD_VALUE = "NOT is_json(CAST(value AS BLOB))"
_BAD_BOX = "box IS NOT NULL AND NOT is_json(CAST(box AS BLOB))"
_BAD_PLACES = (
    f"SELECT photo_id FROM inferences WHERE {_BAD_VALUE}"
    " UNION SELECT photo_id FROM timeline WHERE place IS NOT NULL AND NOT is_json(CAST(place AS BLOB))"
)
DAMAGES = (
    Damage(
        "The features of these photos", f"SELECT DISTINCT photo_id {_BAD_RECORD}", (f"DELETE {_BAD_RECORD}",)
    ),
    Damage(
        "The tags of these photos",
        f"SELECT DISTINCT photo_id {_BAD_TAGS}",
        (
            f"UPDATE models SET tagged_through = 0 WHERE id IN (SELECT model_id {_BAD_TAGS})",
            f"DELETE {_BAD_TAGS}",
        ),
    ),
    Damage(
        "The metadata of these photos",
        f"SELECT DISTINCT photo_id FROM files WHERE {_BAD_METADATA}",
        (f"UPDATE files SET metadata = '{{}}', sidecars = -1 WHERE {_BAD_METADATA}",),
    ),
    Damage(
        "The marked regions of these photos, which must be marked again,",
        f"SELECT DISTINCT photo_id FROM corrections WHERE {_BAD_MASK}",
        (f"UPDATE corrections SET mask = NULL WHERE {_BAD_MASK}",),
    ),
    Damage(
        "The dates, places, captions or ratings of these photos, which must be entered again,",
        f"SELECT DISTINCT photo_id FROM overrides WHERE {_BAD_VALUE}",
        (f"DELETE FROM overrides WHERE {_BAD_VALUE}",),
    ),
    Damage(
        "The marked faces of these photos, which must be marked again,",
        f"SELECT DISTINCT photo_id FROM people WHERE {_BAD_BOX}",
        (f"UPDATE people SET box = NULL WHERE {_BAD_BOX}",),
    ),
    Damage(
        "The inferred places of these photos",
        _BAD_PLACES,
        (
            f"INSERT INTO changed {_BAD_PLACES}",
            f"DELETE FROM timeline WHERE photo_id IN ({_BAD_PLACES})",
            f"DELETE FROM stack_clues WHERE photo_id IN ({_BAD_PLACES})",
            f"DELETE FROM inferences WHERE {_BAD_VALUE}",
        ),
    ),
    Damage(
        "These models, which must be added again,",
        f"SELECT name FROM models WHERE origin = 'installed' AND {_BAD_MODEL}",
        (
            "DELETE FROM tags WHERE model_id IN"
            f" (SELECT id FROM models WHERE origin = 'installed' AND {_BAD_MODEL})",
            f"DELETE FROM models WHERE origin = 'installed' AND {_BAD_MODEL}",
        ),
    ),
    Damage(
        "These learned models",
        f"SELECT name FROM models WHERE origin != 'installed' AND {_BAD_MODEL}",
        (
            f"DELETE FROM model_files WHERE model_id IN (SELECT id FROM models WHERE {_BAD_MODEL})",
            "REPLACE INTO settings VALUES ('retrain_due', 'true')",
        ),
    ),
    Damage(
        "These codebooks", "SELECT key FROM analysers WHERE length(codebook) AND NOT is_archive(codebook)"
    ),
)


def _is_json(text: bytes) -> bool:
    """Enough to tell damage: SQLite's `json_valid` stops at the first zero byte."""
    try:
        return not any(character < " " for character in text.decode())
    except UnicodeDecodeError:
        return False


def _is_archive(data: bytes) -> bool:
    try:
        return zipfile.ZipFile(BytesIO(data)).testzip() is None
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, NotImplementedError):
        return False


def _examine(db: sqlite3.Connection, mend: bool) -> list[str]:
    if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise SightwordsError(
            f"The catalog is damaged ({verdict}). Restore it from a backup, and keep the older ones."
        )
    for name, function in (("is_sound", is_sound), ("is_json", _is_json), ("is_archive", _is_archive)):
        db.create_function(name, 1, function)
    found = []
    for damage in DAMAGES:
        if names := [str(name) for (name,) in db.execute(damage.find).fetchall()]:
            more = f" and {len(names) - NAMED_PHOTOS:,} more" if len(names) > NAMED_PHOTOS else ""
            found.append(f"{damage.subject} are damaged: {', '.join(names[:NAMED_PHOTOS])}{more}.")
            for statement in damage.mend if mend else ():
                db.execute(statement)
    return found


def find_damage(catalog: Catalog) -> list[str]:
    """Raises if the damage is to SQLite's own structure, which only a backup can mend."""
    with catalog.snapshot() as db:
        return _examine(db, mend=False)


def drop_damage(catalog: Catalog) -> list[str]:
    """Returns what `find_damage` would have."""
    if not find_damage(catalog):
        return []  # without keeping writers waiting
    with catalog.write() as db:
        return _examine(db, mend=True)


def copy_catalog(catalog: Catalog, target: Path) -> list[str]:
    """As of one moment, less the share links, and any damaged values, which it names.

    Nobody else may know of `target` yet.
    """
    unlocked = "nolock=1"  # a network share may refuse locks, and SQLite would wait for them
    catalog.connection.execute("VACUUM INTO ?", [f"{target.as_uri()}?mode=rwc&{unlocked}"])
    with closing(connect(target, unlocked)) as copy:
        copy.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; DELETE FROM shares;")
        return _examine(copy, mend=True)
