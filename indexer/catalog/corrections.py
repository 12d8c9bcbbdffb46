"""What people say about photos and tags. A change commits at once, even during a job, and can be undone."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from annotate.arrays import Array, pack, unpack
from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.catalog import undo
from indexer.catalog.database import AMONG, Catalog
from indexer.catalog.identities import SPARE
from indexer.catalog.inferred_places import infer_places
from indexer.catalog.masks import mask_of, regions_under
from indexer.catalog.renaming import clean_name, log_renamed, refuse_hidden, stored_name
from indexer.catalog.store import FeatureStore
from indexer.catalog.tag_edits import TagEdits
from indexer.catalog.undo import RecordedChange, recorded_change, require_photos


@dataclass(frozen=True)
class Verdict:
    confirmed: bool
    regions: tuple[int, ...] = ()
    """Marked by the person, as numbers in the photo's present region map."""
    lesson: bool = False
    """Given while teaching the tag, and not by hand."""


@dataclass(frozen=True, eq=False)
class StoredVerdict:
    """A verdict as it is kept: under its stored name, with a mask that outlives the region map."""

    name: str
    confirmed: bool
    mask: Array | None = None


class Corrections:
    """Names are those that people see, unless they are called stored."""

    def __init__(self, catalog: Catalog, store: FeatureStore, region_map: Callable[[int], Array]) -> None:
        self._catalog, self._store, self._region_map = catalog, store, region_map

    def edits(self) -> TagEdits:
        return TagEdits(self._catalog)

    def names(self) -> list[str]:
        """Every name that somebody confirmed or rejected."""
        edits = self.edits()
        shown = [edits.shown(name) for (name,) in self._catalog.read("SELECT DISTINCT name FROM corrections")]
        return sorted({name_key(name): name for name in shown}.values())

    def about(self, name: str, absent_too: bool = False) -> dict[int, Verdict]:
        """The verdicts on a tag, by photo. `absent_too` includes photos that have no file at present."""
        rows = self._catalog.read(
            "SELECT photo_id, verdict, mask, lesson FROM corrections JOIN photos ON photos.id = photo_id"
            f" WHERE key {AMONG} AND (vanished IS NULL OR ?) ORDER BY corrections.id",
            [json.dumps(self.edits().stored_keys(name)), absent_too],
        )
        marked = self._store.descriptions(photo_id for photo_id, _, mask, _ in rows if mask)
        return {
            photo_id: Verdict(
                bool(verdict),
                regions_under(marked[photo_id].region_map, unpack(mask)[0])
                if mask and photo_id in marked
                else (),
                bool(lesson),
            )
            for photo_id, verdict, mask, lesson in rows
        }

    def absent_photos(self) -> list[int]:
        """Those that have a verdict, and no file at present."""
        sql = "SELECT id FROM photos WHERE vanished IS NOT NULL AND id IN (SELECT photo_id FROM corrections)"
        return [photo_id for (photo_id,) in self._catalog.read(sql)]

    def set(
        self, name: str, photo_ids: Iterable[int], verdict: bool | None, regions: Sequence[int] = ()
    ) -> int:
        """Confirm (True) or reject (False) a tag, or withdraw the verdict (None). Returns an undo token."""
        given = None if verdict is None else Verdict(verdict, tuple(regions))
        with self.changing() as change:
            self.put(change, name, dict.fromkeys(photo_ids, given), keep_marks=True)
        return change.token

    def changing(self) -> AbstractContextManager[RecordedChange]:
        """Makes several calls of `put` one step to undo."""
        return recorded_change(self._catalog)

    def put(
        self,
        change: RecordedChange,
        name: str,
        verdicts: Mapping[int, Verdict | None],
        keep_marks: bool = False,
    ) -> None:
        """With `keep_marks`, confirming again without regions keeps those marked before."""
        name = clean_name(name)
        require_photos(self._catalog, verdicts)
        if any(verdict and verdict.confirmed for verdict in verdicts.values()):
            refuse_hidden(self.edits(), name)
        own = stored_name(self._catalog, change, name)
        names = self.edits().stored_names(name)
        for photo_id, verdict in verdicts.items():
            rows = {each: change.get("corrections", [photo_id, name_key(each)]) for each in names}
            # A merge can be taken back, so a rejection goes to each merged tag, and a yes stays where it was.
            holders = [each for each, row in rows.items() if row and row[1]] or [own]
            for each, row in rows.items():
                values = None
                if verdict and (each in holders or not verdict.confirmed):
                    mask = row[2] if row and keep_marks and verdict.confirmed else None
                    if verdict.confirmed and verdict.regions:
                        mask = self._mask(photo_id, verdict.regions)
                    values = [each, verdict.confirmed, mask, verdict.lesson]
                change.put("corrections", [photo_id, name_key(each)], values)

    def hide_photos(self, photo_ids: Iterable[int], hidden: bool = True, as_spare: bool = False) -> int:
        ids = [int(each) for each in photo_ids]
        with self.changing() as change:
            require_photos(self._catalog, ids)
            for photo_id in ids:
                change.put("photos", [photo_id], [SPARE if as_spare else hidden])
            infer_places(self._catalog)
        return change.token

    def undo(self, token: int) -> int:
        """Returns how many of its entries stay as a later change left them."""
        with self._catalog.write():
            before = self.edits()
            kept = undo.undo(self._catalog, token)
            log_renamed(self._catalog, before, self.edits())
            infer_places(self._catalog)
        return kept

    def stored_verdicts(self, photo_id: int | None = None) -> dict[int, list[StoredVerdict]]:
        """Of one photo or all, oldest first. Where a merge has left two on one tag, the later counts."""
        found: dict[int, list[StoredVerdict]] = {}
        sql = "SELECT photo_id, name, verdict, mask FROM corrections"
        rows = (
            self._catalog.read(f"{sql} ORDER BY id")
            if photo_id is None
            else self._catalog.read(f"{sql} WHERE photo_id = ? ORDER BY id", [photo_id])
        )
        for each, name, verdict, mask in rows:
            found.setdefault(each, []).append(StoredVerdict(name, bool(verdict), mask and unpack(mask)[0]))
        return found

    def adopt(self, photo_id: int, verdict: StoredVerdict) -> None:
        """Enter an imported verdict. One that is there already only gains a mask that it lacked."""
        mask = None if verdict.mask is None else pack(verdict.mask)
        with self._catalog.write() as db:
            db.execute(
                "INSERT INTO corrections (photo_id, key, name, verdict, mask) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (photo_id, key) DO UPDATE SET mask = excluded.mask"
                " WHERE mask IS NULL AND excluded.mask IS NOT NULL",
                [photo_id, name_key(verdict.name), verdict.name, verdict.confirmed, mask],
            )

    def _mask(self, photo_id: int, regions: Sequence[int]) -> bytes:
        region_map = self._region_map(photo_id)
        if unknown := [region for region in regions if not 0 <= region <= int(region_map.max())]:
            raise SightwordsError(f"Photo {photo_id} has no region {unknown[0]}.")
        return pack(mask_of(region_map, regions))
