"""The photos that a grid's form is about: those that are ticked, or all results but those that are not."""

from flask import request

from annotate.errors import SightwordsError
from indexer.search.searcher import EVERY_PHOTO
from webapp.arguments import parse_ids, parse_sort, parse_text
from webapp.context import current_library


def selected_ids() -> list[int]:
    given = request.values
    ids = parse_ids(given.getlist("photo"))
    if given.get("all"):
        query, unticked = parse_text(given.get("q", "")).strip(), set(parse_ids(given.getlist("except")))
        hits = current_library().searcher.all_hits(query or EVERY_PHOTO, parse_sort(given.get("sort")))
        ids = list(dict.fromkeys([*(each for each in hits if each not in unticked), *ids]))
    if not ids:
        raise SightwordsError("Select a photo first.")
    return ids
