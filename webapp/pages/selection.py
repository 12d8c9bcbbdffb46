"""The photos that a grid's form is about: those that are ticked, or all results but those that are not."""

from flask import request

from annotate.errors import SightwordsError
from indexer.search.matches import Matches
from indexer.search.snapshots import as_they_were
from webapp.arguments import parse_ids, parse_sort, parse_text
from webapp.context import current_library


def selected_tiles() -> list[int]:
    """Only the photos that were in sight: one of each stack."""
    return _tiles(_matches() if request.values.get("all") else None)


def _tiles(everything: Matches | None) -> list[int]:
    given = request.values
    ids = parse_ids(given.getlist("photo"))
    if everything:
        unticked = set(parse_ids(given.getlist("except")))
        hits = everything.ranked_ids(parse_sort(given.get("sort")))
        if snapshot := given.get("snapshot"):
            hits = as_they_were(hits, snapshot)
        ids = list(dict.fromkeys([*(each for each in hits.tolist() if each not in unticked), *ids]))
    if not ids:
        raise SightwordsError("Select a photo first.")
    return ids


def selected_ids() -> list[int]:
    """With the files behind each tile. A photo's own page sends no query, and stands for its shot."""
    if request.values.get("all"):  # nobody has looked at each of these, so the query has the last word
        found = _matches()
        return found.fitting_files_behind(_tiles(found))
    tiles = _tiles(None)
    if "q" in request.values:
        return _matches().files_behind(tiles)
    return current_library().stacks.with_versions(tiles)


def _matches() -> Matches:
    return current_library().searcher.matches(parse_text(request.values.get("q", "")).strip())
