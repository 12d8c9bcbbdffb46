"""The photos that a grid's form is about: those that are ticked, or all results but those that are not."""

from flask import request

from annotate.errors import SightwordsError
from webapp.arguments import MAX_ID, parse_ids, parse_integer, parse_sort, parse_text
from webapp.context import current_library


def selected_tiles() -> list[int]:
    """Only the photos that were in sight: one of each stack."""
    given = request.values
    ids = parse_ids(given.getlist("photo"))
    if given.get("all"):
        unticked = set(parse_ids(given.getlist("except")))
        hits = current_library().searcher.ranked_ids(_query(), parse_sort(given.get("sort"))).tolist()
        ids = list(dict.fromkeys([*(each for each in hits if each not in unticked), *ids]))
    if not ids:
        raise SightwordsError("Select a photo first.")
    return ids


def refuse_if_grown() -> None:
    """For what cannot be undone. "All" would take in photos that were indexed after the page was shown."""
    if request.values.get("all") and (shown := request.values.get("total")):
        now = len(current_library().searcher.ranked_ids(_query()))
        if now > parse_integer("total", shown, 0, MAX_ID):
            raise SightwordsError(f"The results have grown to {now:,}. Reload the page to see them first.")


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
