"""Queries that the operator keeps under a name."""

from dataclasses import dataclass

from annotate.errors import NotFoundError, SightwordsError
from annotate.wording import name_key
from indexer.catalog.database import Catalog
from indexer.catalog.renaming import clean_name
from indexer.records import Sort

MOST_SAVED = 200
"""Each page lists them all."""


@dataclass(frozen=True)
class SavedSearch:
    name: str
    query: str
    sort: Sort = "relevance"


class SavedSearches:
    """Names that differ only in case or accents are one name."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def list(self) -> list[SavedSearch]:
        rows = self._catalog.read("SELECT name, query, sort FROM saved_searches ORDER BY key")
        return [SavedSearch(*row) for row in rows]

    def named(self, name: str) -> SavedSearch | None:
        rows = self._catalog.read(
            "SELECT name, query, sort FROM saved_searches WHERE key = ?", [name_key(name)]
        )
        return SavedSearch(*rows[0]) if rows else None

    def add(self, search: SavedSearch) -> SavedSearch:
        """Another search of that name is never replaced."""
        search = SavedSearch(clean_name(search.name, "search"), search.query.strip(), search.sort)
        with self._catalog.write() as db:
            if (earlier := self.named(search.name)) and earlier.query != search.query:
                raise SightwordsError(
                    f'"{earlier.name}" is the name of another saved search: {earlier.query}'
                )
            if not earlier and self._catalog.value("SELECT count(*) FROM saved_searches") >= MOST_SAVED:
                raise SightwordsError(f"A library can keep {MOST_SAVED} searches. Remove one first.")
            db.execute(
                "REPLACE INTO saved_searches VALUES (?, ?, ?, ?)",
                [name_key(search.name), search.name, search.query, search.sort],
            )
        return search

    def remove(self, name: str) -> None:
        with self._catalog.write() as db:
            if not db.execute("DELETE FROM saved_searches WHERE key = ?", [name_key(name)]).rowcount:
                raise NotFoundError(f'No saved search is called "{name[:40]}".')
