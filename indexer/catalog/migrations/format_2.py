"""The steps from format 1 to format 2 that `2.sql` cannot take."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from annotate.arrays import unpack
from annotate.wording import name_key

LOGGED_TABLES = ("tags", "corrections", "overrides", "inferences", "people", "stacks", "stack_choices")
MINIATURE = 2
"""Its place among the arrays of a format-1 keypoints record."""


def convert(db: sqlite3.Connection) -> None:
    db.executemany("INSERT OR IGNORE INTO miniatures VALUES (?, ?, NULL)", _miniatures(db))
    _split_tag_edits(db)
    for token, earlier in db.execute("SELECT token, earlier FROM undo").fetchall():
        rows = [(token, subject, *map(json.dumps, row)) for subject, *row in _undo_rows(*json.loads(earlier))]
        db.executemany("REPLACE INTO undo_rows VALUES (?, ?, ?, ?)", rows)
    db.execute("UPDATE undo SET earlier = ''")
    events = {"INSERT": "NEW", "UPDATE": "NEW", "DELETE": "OLD"}
    logged = [(table, event) for table in LOGGED_TABLES for event in events]
    for table, event in [*logged, ("files", "INSERT"), ("files", "DELETE")]:
        db.execute(
            f"CREATE TRIGGER {table}_{event.lower()} AFTER {event} ON {table}"
            f" BEGIN INSERT INTO changed VALUES ({events[event]}.photo_id); END"
        )


def _miniatures(db: sqlite3.Connection) -> Iterator[tuple[int, bytes]]:
    for photo_id, record in db.execute(
        "SELECT photo_id, data FROM features WHERE analyser GLOB 'keypoints-*'"
    ):
        with suppress(zlib.error):  # a damaged record is computed again, and its miniature with it
            yield photo_id, unpack(record)[MINIATURE].tobytes()


def _split_tag_edits(db: sqlite3.Connection) -> None:
    """Format 1 followed one rename on to the next. Each tag keeps the name that this showed it under."""
    rows = db.execute("SELECT key, name, renamed, hidden FROM tag_edits").fetchall()
    steps = {key: renamed for key, _, renamed, _ in rows if renamed}
    for key, name, renamed, hidden in rows:
        shown, seen = name, set()
        while (step := name_key(shown)) in steps and step not in seen:
            seen.add(step)
            shown = steps[step]
        if renamed:
            db.execute("INSERT INTO tag_renames VALUES (?, ?, ?, ?)", [key, name, shown, json.dumps([name])])
        if hidden:
            db.execute("INSERT INTO hidden_tags VALUES (?, ?)", [key, name])
    db.execute("DROP TABLE tag_edits")


def _undo_rows(what: str, *earlier: Any) -> Iterator[tuple[str, list[Any], list[Any] | None]]:
    if what == "hidden":
        yield from (("photos", [photo_id], [hidden]) for hidden, photo_id in earlier[0])
    elif what == "edits":
        for key, name, renamed, hidden in earlier[0]:
            yield "tag_renames", [key], [name, renamed, json.dumps([name])] if renamed else None
            yield "hidden_tags", [key], [name] if hidden else None
    else:
        ids, keys, rows = earlier
        yield from (("corrections", [photo_id, key], None) for photo_id in ids for key in keys)
        for photo_id, key, name, verdict, mask in rows:
            yield "corrections", [photo_id, key], [name, verdict, mask and {"hex": mask}, 0]
