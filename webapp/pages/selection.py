"""The photos that a grid's form is about: those that are ticked, or all results but those that are not."""

from flask import request

from annotate.errors import SightwordsError
from indexer.search.snapshots import as_they_were
from webapp.arguments import parse_ids, parse_sort, parse_text
from webapp.context import current_library


def selected_tiles() -> list[int]:
    """Only the photos that were in sight: one of each stack."""
    given = request.values
    ids = parse_ids(given.getlist("photo"))
    if given.get("all"):
        unticked = set(parse_ids(given.getlist("except")))
        hits = current_library().searcher.ranked_ids(_query(), parse_sort(given.get("sort")))
        if snapshot := given.get("snapshot"):
            hits = as_they_were(hits, snapshot)
        ids = list(dict.fromkeys([*(each for each in hits.tolist() if each not in unticked), *ids]))
    if not ids:
        raise SightwordsError("Select a photo first.")
    return ids


def selected_ids() -> list[int]:
    """With the files behind each tile. A photo's own page sends no query, and stands for its shot."""
    library, tiles = current_library(), selected_tiles()
    if request.values.get("all"):  # nobody has looked at each of these, so the query has the last word
        return library.searcher.less_ruled_out(library.searcher.files_behind(tiles, _query()), _query())
    if "q" in request.values:
        return library.searcher.files_behind(tiles, _query())
    return library.stacks.with_versions(tiles)


def _query() -> str:
    return parse_text(request.values.get("q", "")).strip()
