"""The names that people put on photos and take off them. They overrule the files', and can be undone."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annotate.errors import NotFoundError, SightwordsError
from annotate.tag import Box
from annotate.wording import name_key
from indexer.catalog.database import AMONG, Catalog, among
from indexer.catalog.renaming import LONGEST_NAME, clean_name
from indexer.catalog.undo import recorded_change, require_photos
from indexer.metadata import Person
from indexer.records import Photo


@dataclass(frozen=True)
class Naming:
    """Somebody's word that a person is in a photo, or is not."""

    person: Person
    present: bool


def clean_person_name(name: str) -> str:
    return clean_name(name, "person")


class People:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def set(self, name: str, photo_ids: Collection[int], verdict: bool | None, box: Box | None = None) -> int:
        """Put a name on (True), take it off (False), or leave it to the files (None). Returns an undo token.

        Naming someone again without a box keeps the box that they have.
        """
        name = clean_person_name(name)
        if box and (len(photo_ids) != 1 or not verdict):
            raise SightwordsError("A box goes with putting a name on one photo.")
        with recorded_change(self._catalog) as change:
            require_photos(self._catalog, photo_ids)
            for photo_id in map(int, photo_ids):
                key = [photo_id, name_key(name)]
                earlier = change.get("people", key)
                kept = _encoded(box) or (earlier[2] if earlier and verdict else None)
                change.put("people", key, None if verdict is None else [name, verdict, kept])
        return change.token

    def rename(self, name: str, new_name: str, photos: Iterable[Photo]) -> int:
        """On those of the photos that have the name. Another person's name joins the two."""
        key, new_name, renamed = name_key(name), clean_person_name(new_name), 0
        with recorded_change(self._catalog) as change:
            for photo in photos:
                people = {name_key(person.name): person for person in photo.people}
                if key in people:
                    box = people.get(name_key(new_name), people[key]).box or people[key].box
                    change.put("people", [photo.id, key], [people[key].name, False, None])
                    change.put("people", [photo.id, name_key(new_name)], [new_name, True, _encoded(box)])
                    renamed += 1
            if not renamed:
                raise NotFoundError(f'Nobody in the library is called "{name[:LONGEST_NAME]}".')
        return change.token

    def stored(self, photo_ids: Iterable[int]) -> dict[int, list[Naming]]:
        found: dict[int, list[Naming]] = {}
        sql = f"SELECT photo_id, name, verdict, box FROM people WHERE photo_id {AMONG}"
        for photo_id, name, verdict, box in self._catalog.read(sql, [among(photo_ids)]):
            person = Person(name, tuple(json.loads(box)) if box else None)
            found.setdefault(photo_id, []).append(Naming(person, bool(verdict)))
        return found

    def adopt(self, photo_id: int, naming: Naming) -> None:
        """Enter an imported name. One that is there already only gains a box that it lacked."""
        name, box = naming.person.name, _encoded(naming.person.box)
        with self._catalog.write() as db:
            db.execute(
                "INSERT INTO people (photo_id, key, name, verdict, box) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (photo_id, key) DO UPDATE SET box = excluded.box"
                " WHERE box IS NULL AND excluded.box IS NOT NULL",
                [photo_id, name_key(name), name, naming.present, box],
            )


def _encoded(box: Box | None) -> str | None:
    return json.dumps([round(side, 4) for side in box]) if box else None
