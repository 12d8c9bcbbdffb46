"""The names and times by which stills may belong together, so that a new one meets only its neighbours."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from indexer.catalog.database import AMONG, Catalog, among
from indexer.catalog.merging import merged
from indexer.metadata import Metadata


@dataclass(frozen=True, eq=False)
class StoredStill:
    id: int
    content: bytes
    size: tuple[int, int]
    paths: tuple[str, ...]
    """Each starts with its root's id."""
    modified: int
    said: Metadata
    """By its files alone."""


Read = TypeVar("Read", bound=StoredStill)


class Clue(NamedTuple):
    name: int
    moment: int | None
    signature: int
    """It differs whenever the photo must be looked at again."""


class StackClues:
    def __init__(self, catalog: Catalog, reach: int) -> None:
        """Stills that were taken within `reach` seconds of each other are neighbours."""
        self._catalog, self._reach = catalog, reach

    def stills(self, photo_ids: Iterable[int], kind: type[Read]) -> list[Read]:
        """Those that have a file and are no videos, hidden ones too."""
        sql = (
            "SELECT id, content, width, height, folder_id, path, mtime_ns, metadata FROM photos"
            f" JOIN files ON photo_id = id WHERE id {AMONG} AND kind = 'photo' ORDER BY id, folder_id, path"
        )
        files, library_id = defaultdict(list), self._catalog.library_id()
        for row in self._catalog.read(sql, [among(photo_ids)]):
            files[row[:4]].append(row[4:])
        return [
            kind(
                photo_id,
                content,
                (width, height),
                tuple(f"{root}/{os.fsdecode(path)}" for root, path, _, _ in rows),
                min(row[2] for row in rows),
                merged([row[3] for row in rows], library_id),
            )
            for (photo_id, content, width, height), rows in files.items()
        ]

    def record(self, clues: Mapping[int, set[Clue]]) -> None:
        """By photo id. Each photo whose clues differ becomes due, and so do its earlier neighbours."""
        with self._catalog.write() as db:
            known = defaultdict(set)
            sql = f"SELECT photo_id, name, moment, signature FROM stack_clues WHERE photo_id {AMONG}"
            for photo_id, *clue in db.execute(sql, [among(clues)]):
                known[photo_id].add(Clue(*clue))
            changed = [photo_id for photo_id in clues if clues[photo_id] != known[photo_id]]
            due = {*changed, *self.neighbours(changed)}
            db.executemany("INSERT OR IGNORE INTO stacks_due VALUES (?)", [[each] for each in due])
            db.execute(f"DELETE FROM stack_clues WHERE photo_id {AMONG}", [among(changed)])
            rows = [(photo_id, *clue) for photo_id in changed for clue in clues[photo_id]]
            db.executemany("INSERT INTO stack_clues VALUES (?, ?, ?, ?)", rows)

    def neighbours(self, photo_ids: Collection[int]) -> set[int]:
        """Those that share a name, a time or a stack with any of these."""
        sql = """
            WITH given AS (SELECT value FROM json_each(?1)),
                own AS (SELECT name, moment FROM stack_clues WHERE photo_id IN given)
            SELECT photo_id FROM stack_clues WHERE name IN (SELECT name FROM own)
            UNION SELECT photo_id FROM (SELECT DISTINCT moment AS second FROM own) CROSS JOIN stack_clues
                ON moment BETWEEN second - ?2 AND second + ?2
            UNION SELECT photo_id FROM stacks
                WHERE stack_id IN (SELECT stack_id FROM stacks WHERE photo_id IN given)
        """
        return {each for (each,) in self._catalog.read(sql, [among(photo_ids), self._reach])}

    def circle_of(self, photo_id: int, most: float) -> set[int]:
        """The photo, its neighbours, theirs and so on, until they pass `most`. No stack reaches out of it."""
        circle, newest = {photo_id}, {photo_id}
        while len(circle) <= most and (newest := self.neighbours(newest) - circle):
            circle |= newest
        return circle

    def due(self) -> list[int]:
        return [each for (each,) in self._catalog.read("SELECT photo_id FROM stacks_due ORDER BY photo_id")]

    def settle(self, photo_ids: Iterable[int]) -> None:
        with self._catalog.write() as db:
            db.execute(f"DELETE FROM stacks_due WHERE photo_id {AMONG}", [among(photo_ids)])

    def newest_photo(self) -> int:
        return int(self._catalog.value("SELECT max(id) FROM photos") or 0)
