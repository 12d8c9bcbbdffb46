"""The home page and keyword search."""

import io
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
from flask import Blueprint, redirect, request, send_file
from werkzeug import Response

from indexer.exchange.tag_table import write_tag_table
from indexer.records import MAX_LIMIT
from indexer.search.query import QueryError, field_query
from webapp.context import current_library
from webapp.pages.filters import readable
from webapp.pages.listings import KeywordSearch
from webapp.pages.operator import library_is_busy
from webapp.pages.rendering import render, wants_fragment

blueprint = Blueprint("search", __name__)

HOME_TAGS = 20
"""Two rows on the widest screen; grid.css leaves some out on narrower ones."""
HOME_PHOTOS = 48


@blueprint.app_template_global()
def search_url(field: str, value: str) -> str:
    return KeywordSearch(field_query(field, readable(value))).url()


@blueprint.get("/")
def home() -> Response:
    library = current_library()
    busy, recent = library_is_busy(), library.search("", limit=HOME_PHOTOS)
    if not (recent.total or busy):
        pictures = platformdirs.user_pictures_path()
        return render(
            "search/welcome.html",
            suggested=str(pictures) if pictures.is_dir() else "",
            features=library.store.features,
            last_job=next(iter(library.jobs.history(1)), None) if library.folders.roots() else None,
        )
    return render(
        "search/home.html",
        recent=recent,
        covers=library.searcher.tag_covers(HOME_TAGS),
        busy=busy,
        job=library.jobs.current() if busy else None,
    )


@blueprint.get("/search")
def results() -> Response:
    listing = KeywordSearch.requested()
    if wants_fragment():
        return render("search/more.html", listing=listing, window=listing.window())
    typing = request.headers.get("HX-Source") == "form#search"
    window = listing.window()
    if typing and not window.results.total and (finished := _finished(listing)):
        return redirect(finished.url())
    page = render(
        "search/results.html", listing=listing, window=window, hint=window.hint, typed=listing.query
    )
    if typing and window.hint:
        page.headers["HX-Reswap"] = "none"  # most queries are malformed on the way: keep the last results
    return page


def _finished(listing: KeywordSearch) -> KeywordSearch | None:
    """The likeliest end of a word that is still being typed, if that finds something."""
    for completion in current_library().searcher.complete(request.args.get("q", ""), limit=3):
        finished = listing.but(query=completion.query)
        with suppress(QueryError):
            if completion.count and finished.fetch(0, 0).total:
                return finished
    return None


@blueprint.get("/search/completions")
def completions() -> Response:
    found = current_library().searcher.complete(request.args.get("q", ""))
    return render("search/completions.html", completions=found)


@blueprint.get("/search.csv")
def spreadsheet() -> Response:
    library, listing = current_library(), KeywordSearch.requested()
    ids = library.searcher.ranked_ids(listing.query, listing.sort).tolist()
    batches = (library.photos.many(ids[start : start + MAX_LIMIT]) for start in range(0, len(ids), MAX_LIMIT))
    with TemporaryDirectory() as folder:
        table = Path(folder, "photos.csv")
        write_tag_table((photo for batch in batches for photo in batch), table)
        data = io.BytesIO(table.read_bytes())
    return send_file(data, mimetype="text/csv", as_attachment=True, download_name=table.name)
