"""What people say about photos and tags. A change commits at once, even during a job, and can be undone."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from annotate.arrays import pack, unpack
from annotate.errors import NotFoundError, SightwordsError
from annotate.wording import name_key
from indexer.catalog.database import AMONG, among
from indexer.catalog.masks import mask_of, regions_under
from indexer.catalog.tag_edits import TagEdits

if TYPE_CHECKING:
    from indexer.library import Library

LONGEST_NAME = 200
UNDO_STEPS = 200

_PHOTOS_WITH_KEYS = f"""
    SELECT photo_id FROM tags, json_each(tags.tags) WHERE name_key(json_extract(value, '$[0]')) {AMONG}
    UNION SELECT photo_id FROM files, json_each(metadata, '$.keywords') WHERE name_key(value) {AMONG}
    UNION SELECT photo_id FROM corrections WHERE key {AMONG}
"""


@dataclass(frozen=True)
class Verdict:
    confirmed: bool
    regions: tuple[int, ...] = ()
    """Marked by the person, as numbers in the photo's present segments."""


def clean_name(name: str) -> str:
    cleaned = " ".join(name.split())
    if len(cleaned) > LONGEST_NAME:
        raise SightwordsError(f"A tag's name can have {LONGEST_NAME} characters at most.")
    if not name_key(cleaned):
        raise SightwordsError("A tag's name needs a letter or a digit.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in cleaned):
        raise SightwordsError("A tag's name cannot hold control characters or bytes that are not text.")
    return cleaned


class Corrections:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog

    def edits(self) -> TagEdits:
        """`.renamed` maps old names to new ones, and `.hidden` lists names."""
        return TagEdits(self._catalog)

    def names(self) -> list[str]:
        """Every name that somebody confirmed or rejected, as it is shown."""
        edits = self.edits()
        shown = [edits.shown(name) for (name,) in self._catalog.read("SELECT DISTINCT name FROM corrections")]
        return sorted({name_key(name): name for name in shown}.values())

    def about(self, name: str) -> dict[int, Verdict]:
        """The verdicts on a tag, by photo, under whichever of its names they were given."""
        rows = self._catalog.read(
            "SELECT photo_id, verdict, mask FROM corrections JOIN photos ON photos.id = photo_id"
            f" WHERE key {AMONG} AND vanished IS NULL ORDER BY corrections.id",
            [json.dumps(sorted(self.edits().stored_keys(name)))],
        )
        marked = self._library.store.descriptions(photo_id for photo_id, _, mask in rows if mask)
        return {
            photo_id: Verdict(
                bool(verdict),
                regions_under(marked[photo_id].region_map, unpack(mask)[0])
                if mask and photo_id in marked
                else (),
            )
            for photo_id, verdict, mask in rows
        }

    def set(
        self, name: str, photo_ids: Iterable[int], verdict: bool | None, regions: Sequence[int] = ()
    ) -> int:
        """Confirm (True) or reject (False) a tag, or withdraw the verdict (None). Returns an undo token."""
        name, ids = clean_name(name), self._existing(photo_ids)
        masks = {photo_id: self._mask(photo_id, regions) for photo_id in ids if regions and verdict}
        with self._catalog.write():
            keys = sorted(self.edits().stored_keys(name))
            earlier = self._verdict_rows(ids, keys)
            # Confirming again without regions keeps those marked before.
            masks = {row[0]: row[4] for row in earlier if verdict} | masks
            rows = [
                [each, name_key(name), name, verdict, masks.get(each)] for each in ids if verdict is not None
            ]
            self._put_verdicts(ids, keys, rows)
            return self._remember("verdicts", ids, keys, earlier)

    def rename(self, name: str, new_name: str) -> int:
        """Show a tag under another name everywhere. Renaming it to an existing tag merges the two."""
        name, new_name = clean_name(name), clean_name(new_name)
        with self._catalog.write():
            edits = self.edits()
            if name_key(edits.shown(name)) != name_key(name):
                raise SightwordsError(f'"{name}" has been renamed to "{edits.shown(name)}".')
            if edits.is_hidden(name):
                raise SightwordsError(f'"{name}" is hidden. Show it again before renaming it.')
            earlier = self._edit_rows()
            rows = {key: [key, *rest] for key, *rest in earlier}
            rows.setdefault(name_key(name), [name_key(name), name, None, False])
            for key in edits.stored_keys(name):
                rows[key][2] = None if rows[key][1] == new_name else new_name
            return self._change_edits(earlier, list(rows.values()))

    def hide_tag(self, name: str, hidden: bool = True) -> int:
        with self._catalog.write():
            name = self.edits().shown(clean_name(name))
            earlier = self._edit_rows()
            rows = {key: [key, *rest] for key, *rest in earlier}
            rows.setdefault(name_key(name), [name_key(name), name, None, False])[3] = hidden
            return self._change_edits(earlier, list(rows.values()))

    def hide_photos(self, photo_ids: Iterable[int], hidden: bool = True) -> int:
        ids = self._existing(photo_ids)
        with self._catalog.write():
            earlier = self._catalog.read(f"SELECT hidden, id FROM photos WHERE id {AMONG}", [among(ids)])
            self._put_hidden([(hidden, photo_id) for photo_id in ids])
            return self._remember("hidden", earlier)

    def undo(self, token: int) -> None:
        with self._catalog.write() as db:
            earlier = self._catalog.value(f"SELECT earlier FROM undo WHERE token {AMONG}", [among([token])])
            if earlier is None:
                raise NotFoundError("That change has been undone already, or is too old to undo.")
            what, *arguments = json.loads(earlier)
            restore: Any = {
                "verdicts": self._put_verdicts,
                "edits": self._put_edits,
                "hidden": self._put_hidden,
            }
            restore[what](*arguments)
            db.execute("DELETE FROM undo WHERE token = ?", [token])

    def _existing(self, photo_ids: Iterable[int]) -> list[int]:
        ids = list(dict.fromkeys(int(each) for each in photo_ids))
        found = {
            each for (each,) in self._catalog.read(f"SELECT id FROM photos WHERE id {AMONG}", [among(ids)])
        }
        for photo_id in ids:
            if photo_id not in found:
                raise NotFoundError(f"The library has no photo {photo_id}.")
        return ids

    def _mask(self, photo_id: int, regions: Sequence[int]) -> str:
        region_map = self._library.photos.region_map(photo_id)
        if unknown := [region for region in regions if not 0 <= region <= int(region_map.max())]:
            raise SightwordsError(f"Photo {photo_id} has no region {unknown[0]}.")
        return pack(mask_of(region_map, regions)).hex()

    def _verdict_rows(self, ids: list[int], keys: list[str]) -> list[Any]:
        return self._catalog.read(
            "SELECT photo_id, key, name, verdict, nullif(hex(mask), '') FROM corrections"
            f" WHERE photo_id {AMONG} AND key {AMONG} ORDER BY id",
            [among(ids), json.dumps(keys)],
        )

    def _put_verdicts(self, ids: list[int], keys: list[str], rows: list[Any]) -> None:
        with self._catalog.write() as db:
            db.execute(
                f"DELETE FROM corrections WHERE photo_id {AMONG} AND key {AMONG}",
                [among(ids), json.dumps(keys)],
            )
            db.executemany(
                "REPLACE INTO corrections (photo_id, key, name, verdict, mask) VALUES (?, ?, ?, ?, ?)",
                [[*row, mask and bytes.fromhex(mask)] for *row, mask in rows],
            )
            self._catalog.log_changes(ids)

    def _edit_rows(self) -> list[Any]:
        return self._catalog.read("SELECT key, name, renamed, hidden FROM tag_edits")

    def _change_edits(self, earlier: list[Any], rows: list[Any]) -> int:
        before = {row[0]: list(row) for row in earlier}
        changed = [row for row in rows if row != before.get(row[0])]
        self._put_edits(changed)
        return self._remember(
            "edits", [before.get(key, [key, name, None, False]) for key, name, _, _ in changed]
        )

    def _put_edits(self, rows: list[Any]) -> None:
        with self._catalog.write() as db:
            db.executemany("REPLACE INTO tag_edits VALUES (?, ?, ?, ?)", rows)
            db.execute("DELETE FROM tag_edits WHERE renamed IS NULL AND NOT hidden")
            edits = self.edits()
            keys = json.dumps([key for row in rows for key in (row[0], *edits.stored_keys(row[1]))])
            db.create_function("name_key", 1, name_key, deterministic=True)
            self._catalog.log_changes(
                each for (each,) in db.execute(_PHOTOS_WITH_KEYS, [keys] * 3).fetchall()
            )

    def _put_hidden(self, rows: list[Any]) -> None:
        with self._catalog.write() as db:
            db.executemany("UPDATE photos SET hidden = ? WHERE id = ?", rows)
            self._catalog.log_changes(photo_id for _, photo_id in rows)

    def _remember(self, *earlier: Any) -> int:
        with self._catalog.write() as db:
            (token,) = db.execute(
                "INSERT INTO undo (earlier) VALUES (?) RETURNING token", [json.dumps(earlier)]
            ).fetchone()
            db.execute("DELETE FROM undo WHERE token <= ?", [token - UNDO_STEPS])
        return int(token)
