"""Renaming, merging and hiding a tag everywhere."""

import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from annotate.errors import NotFoundError, SightwordsError
from annotate.wording import name_key
from indexer.catalog.database import AMONG, Catalog
from indexer.catalog.tag_edits import Rename, TagEdits
from indexer.catalog.undo import RecordedChange, recorded_change

LONGEST_NAME = 200

_PHOTOS_WITH_KEYS = f"""
    SELECT photo_id FROM corrections WHERE key {AMONG}
    UNION ALL SELECT photo_id FROM tags, json_each(tags.tags)
        WHERE name_key(json_extract(value, '$[0]')) {AMONG}
    UNION ALL SELECT photo_id FROM files, json_each(metadata, '$.keywords') WHERE name_key(value) {AMONG}
    UNION ALL SELECT photo_id FROM files, json_each(metadata, '$.exported')
        WHERE name_key(json_extract(value, '$.name')) {AMONG}
"""


@dataclass(frozen=True)
class Renamed:
    token: int
    merged: bool
    """Whether photos had a tag of the new name already."""


def clean_name(name: str, of: str = "tag") -> str:
    cleaned = " ".join(name.split())
    if len(cleaned) > LONGEST_NAME:
        raise SightwordsError(f"A {of}'s name can have {LONGEST_NAME} characters at most.")
    if not name_key(cleaned):
        raise SightwordsError(f"A {of}'s name needs a letter or a digit.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in cleaned):
        raise SightwordsError(f"A {of}'s name cannot hold control characters or bytes that are not text.")
    return cleaned


def refuse_hidden(edits: TagEdits, name: str) -> None:
    if edits.is_hidden(name):
        raise SightwordsError(f'The tag "{name}" is hidden everywhere. Show it again first.')


def stored_name(catalog: Catalog, change: RecordedChange, name: str) -> str:
    """The name under which to store what people see as `name`.

    Once "poster" is shown as "DVD cover", all that is stored as "poster" is. A new tag "poster" then needs a
    stored name that nothing else has.
    """
    if names := TagEdits(catalog).stored_names(name):
        return names[0]
    fresh = f"{name[: LONGEST_NAME - 10]} #{secrets.token_hex(4)}"
    _put(change, Rename(fresh, name, ()))
    _pin(change, [name])
    return fresh


def _put(change: RecordedChange, rename: Rename) -> None:
    values = None if rename.shown == rename.name else [rename.name, rename.shown, json.dumps(rename.earlier)]
    change.put("tag_renames", [name_key(rename.name)], values)


def _pin(change: RecordedChange, names: Iterable[str]) -> None:
    """Count these names as changed, or undoing an earlier rename could merge a tag into their new use."""
    for key in map(name_key, names):
        change.put("tag_renames", [key], change.get("tag_renames", [key]))


def _distinguish_earlier_bearers(edits: TagEdits, change: RecordedChange, name: str) -> None:
    """Other tags that once had this name now had "name (earlier)", or restoring it would merge them all."""
    key, label = name_key(name), f"{name} (earlier)"
    taken = {name_key(each) for each in edits.renamed}
    while name_key(label) in taken:
        label += " (earlier)"
    for rename in edits.renames.values():
        if name_key(rename.shown) != key and key in map(name_key, rename.earlier):
            earlier = tuple(label if name_key(each) == key else each for each in rename.earlier)
            _put(change, replace(rename, earlier=earlier))


def _photos_with(catalog: Catalog, stored_keys: Iterable[str], limit: int = -1) -> list[int]:
    catalog.connection.create_function("name_key", 1, name_key, deterministic=True)
    rows = catalog.read(f"{_PHOTOS_WITH_KEYS} LIMIT ?", [*[json.dumps([*stored_keys])] * 4, limit])
    return sorted({photo_id for (photo_id,) in rows})


def log_renamed(catalog: Catalog, before: TagEdits, after: TagEdits) -> None:
    """No trigger can tell which photos an edit of a tag's name concerns."""
    keys = {
        key for key in {*before.renames, *after.renames} if before.renames.get(key) != after.renames.get(key)
    }
    keys |= {key for name in {*before.hidden} ^ {*after.hidden} for key in after.stored_keys(name)}
    if keys:
        log_photos_with(catalog, keys)


def log_photos_with(catalog: Catalog, stored_keys: Iterable[str]) -> None:
    with catalog.write() as db:
        photo_ids = _photos_with(catalog, stored_keys)
        db.executemany("INSERT INTO changed VALUES (?)", [[each] for each in photo_ids])


class TagNaming:
    """Names are those that people see. Each change can be undone by its token."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @contextmanager
    def _editing(self) -> Iterator[tuple[TagEdits, RecordedChange]]:
        with recorded_change(self._catalog) as change:
            before = TagEdits(self._catalog)
            yield before, change
            log_renamed(self._catalog, before, TagEdits(self._catalog))

    def rename(self, name: str, new_name: str) -> Renamed:
        """Show a tag under another name everywhere. Renaming it to an existing tag merges the two."""
        name, new_name = clean_name(name), clean_name(new_name)
        with self._editing() as (edits, change):
            if not (names := edits.stored_names(name)):
                raise SightwordsError(f'"{name}" has been renamed to "{edits.shown(name)}".')
            refuse_hidden(edits, name)
            refuse_hidden(edits, new_name)
            merged = name_key(name) != name_key(new_name) and self._is_in_use(edits, new_name)
            _distinguish_earlier_bearers(edits, change, name)
            for each in names:
                old = edits.renames.get(name_key(each), Rename(each, each, ()))
                _put(change, Rename(old.name, new_name, (*old.earlier, old.shown)))
            _pin(change, [name, new_name])
        return Renamed(change.token, merged)

    def restore(self, name: str) -> int:
        """Take back the rename or merge that took this name away, however long ago."""
        name = clean_name(name)
        with self._editing() as (edits, change):
            places = {
                rename: place
                for rename in edits.renames.values()
                for place, earlier in enumerate(rename.earlier)
                if name_key(earlier) == name_key(name)
            }
            if not places:
                raise NotFoundError(f'No tag has been renamed from "{name}".')
            others = set(edits.stored_keys(name)) - {name_key(rename.name) for rename in places}
            if _photos_with(self._catalog, others, limit=1):
                raise SightwordsError(f'Another tag is called "{name}" now. Rename that one first.')
            for rename, place in places.items():
                refuse_hidden(edits, rename.shown)
                _put(change, Rename(rename.name, rename.earlier[place], rename.earlier[:place]))
            _pin(change, [name])
        return change.token

    def hide(self, name: str, hidden: bool = True) -> int:
        with self._editing() as (edits, change):
            name = clean_name(name)
            name = name if edits.stored_names(name) else edits.shown(name)
            change.put("hidden_tags", [name_key(name)], [name] if hidden else None)
        return change.token

    def adopt(self, rename: Rename) -> None:
        """Enter an imported rename, which speaks of a stored name."""
        with self._editing() as (_, change):
            _put(change, rename)

    def _is_in_use(self, edits: TagEdits, name: str) -> bool:
        return bool(_photos_with(self._catalog, edits.stored_keys(name), limit=1))
