"""Which files are shown as one. What was found and what people chose are stored apart, and joined on reading.

So no scan can overwrite a choice, and hiding a file or undoing a choice changes no other file's row.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from annotate.errors import SightwordsError
from indexer.catalog.database import AMONG, Catalog, among
from indexer.catalog.undo import recorded_change, require_photos
from indexer.records import StackPlace, StackRole

Apart = Literal["shot", "file"]
"""Its shot has left the burst, or the file stands quite alone."""


class Member(NamedTuple):
    """A file of a stack, as it was found."""

    photo_id: int
    stack_id: int
    shot_id: int
    position: int
    role: StackRole
    precedence: int
    """The greatest leads, unless a person's choice or rating says otherwise."""
    date: str | None
    """The JSON of the date that it takes from its original, if it has lost its own."""


class StackChoice(NamedTuple):
    apart: Apart | None = None
    leads: bool = False


class _Row(NamedTuple):
    photo_id: int
    stack_id: int
    shot_id: int
    position: int
    role: StackRole
    precedence: int
    apart: Apart | None
    leads: bool
    is_visible: bool

    @property
    def stack(self) -> int | None:
        """After people's choices. Both ids are those of photos, so a shot's is negated."""
        return {None: self.stack_id, "shot": -self.shot_id, "file": None}[self.apart]

    @property
    def shot(self) -> int | None:
        return None if self.apart == "file" else self.shot_id


_MEMBERS = "SELECT photo_id, stack_id, shot_id, position, role, precedence, value FROM stacks"


class Stacks:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def _rows(self, photo_ids: Iterable[int]) -> list[_Row]:
        """Of every file that was found to belong with any of these, in the order of their stacks."""
        sql = (
            "SELECT photo_id, stack_id, shot_id, position, role, precedence, apart, coalesce(leads, 0),"
            " NOT hidden AND vanished IS NULL FROM stacks JOIN photos ON id = photo_id"
            " LEFT JOIN stack_choices USING (photo_id)"
            f" WHERE stack_id IN (SELECT stack_id FROM stacks WHERE photo_id {AMONG}) ORDER BY position"
        )
        return list(map(_Row._make, self._catalog.read(sql, [among(photo_ids)])))

    def places(self, photo_ids: Collection[int]) -> dict[int, StackPlace]:
        """Of those that were found to belong with others."""
        rows, wanted, visible = self._rows(photo_ids), set(photo_ids), defaultdict(list)
        for row in rows:
            if row.is_visible and row.apart != "file":
                visible[row.stack].append(row.photo_id)
        return {
            row.photo_id: StackPlace(
                tuple(visible[row.stack]) if row.is_visible else (),
                row.stack,
                row.shot,
                row.position,
                row.role,
                row.precedence,
                bool(row.leads),
                bool(row.apart),
            )
            for row in rows
            if row.photo_id in wanted
        }

    def with_versions(self, photo_ids: Iterable[int]) -> list[int]:
        """These, and the other visible files of their shots. A copy may be spare, so it brings none."""
        ids = list(dict.fromkeys(map(int, photo_ids)))
        rows, given = [row for row in self._rows(ids) if row.is_visible and row.shot], set(ids)
        shots = {row.shot for row in rows if row.photo_id in given and (row.role != "copy" or row.leads)}
        return ids + [row.photo_id for row in rows if row.shot in shots and row.photo_id not in given]

    def lead(self, photo_id: int) -> int:
        """From now on this file is shown for its stack. Like the three below, it returns an undo token."""
        with recorded_change(self._catalog) as change:
            for row in self._stack_of(photo_id):
                if row.leads or row.photo_id == photo_id:
                    change.put("stack_choices", [row.photo_id], _stored(row.apart, row.photo_id == photo_id))
        return change.token

    def split(self, photo_id: int, only_it: bool = False) -> int:
        """A burst comes apart into its shots, and a shot into its files. `only_it` leaves the others."""
        with recorded_change(self._catalog) as change:
            rows = self._stack_of(photo_id)
            own = next(row for row in rows if row.photo_id == photo_id)
            is_burst = any(row.is_visible and row.shot != own.shot for row in rows)
            for row in rows:
                if not only_it or (row.shot == own.shot if is_burst else row is own):
                    change.put("stack_choices", [row.photo_id], ["shot" if is_burst else "file", row.leads])
        return change.token

    def restore(self, photo_id: int) -> int:
        """Take back every split and choice of leader among the files that were found to belong with this."""
        with recorded_change(self._catalog) as change:
            require_photos(self._catalog, [photo_id])
            if not (chosen := [row for row in self._rows([photo_id]) if row.apart or row.leads]):
                raise SightwordsError(f"No stack of photo {photo_id} has been split or given a leader.")
            for row in chosen:
                change.put("stack_choices", [row.photo_id], None)
        return change.token

    def _stack_of(self, photo_id: int) -> list[_Row]:
        """Hidden files too, so that one which is shown again has kept up with the others."""
        require_photos(self._catalog, [photo_id])
        place = self.places([photo_id]).get(photo_id)
        if place is None or len(place.files) < 2:
            raise SightwordsError(f"Photo {photo_id} is not in a stack.")
        return [row for row in self._rows([photo_id]) if row.stack == place.stack]

    def choices(self, photo_ids: Iterable[int]) -> dict[int, StackChoice]:
        sql = f"SELECT photo_id, apart, leads FROM stack_choices WHERE photo_id {AMONG}"
        rows = self._catalog.read(sql, [among(photo_ids)])
        return {photo_id: StackChoice(apart, bool(leads)) for photo_id, apart, leads in rows}

    def adopt(self, photo_id: int, choice: StackChoice) -> None:
        """Enter an imported choice."""
        with self._catalog.write() as db:
            db.execute("REPLACE INTO stack_choices VALUES (?, ?, ?)", [photo_id, *choice])

    def replace(self, photo_ids: Collection[int], members: Sequence[Member]) -> None:
        """What was found among these photos. Only the rows that differ are written, since each is logged."""
        with self._catalog.write() as db:
            dates = "LEFT JOIN (SELECT * FROM inferences WHERE field = 'taken') USING (photo_id)"
            known = set(db.execute(f"{_MEMBERS} {dates} WHERE photo_id {AMONG}", [among(photo_ids)]))
            stale, fresh = known.difference(members), [each for each in members if each not in known]
            db.executemany("DELETE FROM stacks WHERE photo_id = ?", [row[:1] for row in stale])
            sql = "DELETE FROM inferences WHERE photo_id = ? AND field = 'taken'"
            db.executemany(sql, [row[:1] for row in stale])
            db.executemany("INSERT INTO stacks VALUES (?, ?, ?, ?, ?, ?)", [each[:-1] for each in fresh])
            sql = "REPLACE INTO inferences VALUES (?, 'taken', ?)"
            db.executemany(sql, [(each.photo_id, each.date) for each in fresh if each.date])

    def follow_their_shots(self, new_ids: Collection[int]) -> list[int]:
        """A new version of a shot leaves the burst that the shot has left, and is hidden if all of it is.

        Returns those that it hid.
        """
        rows, earlier, hidden = self._rows(new_ids), defaultdict(list), []
        for row in rows:
            if row.photo_id not in new_ids and row.shot:
                earlier[row.shot].append(row)
        with self._catalog.write() as db:
            for row in (row for row in rows if row.photo_id in new_ids and row.shot in earlier):
                if any(other.apart for other in earlier[row.shot_id]):
                    db.execute("INSERT OR IGNORE INTO stack_choices VALUES (?, 'shot', 0)", [row.photo_id])
                others = [other for other in earlier[row.shot_id] if other.is_visible or other.role != "copy"]
                if row.is_visible and others and not any(other.is_visible for other in others):
                    db.execute("UPDATE photos SET hidden = 1 WHERE id = ?", [row.photo_id])
                    hidden.append(row.photo_id)
        return hidden


def _stored(apart: Apart | None, leads: bool) -> StackChoice | None:
    return StackChoice(apart, leads) if apart or leads else None
