"""The home page and keyword search."""

import io
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
from flask import Blueprint, request, send_file
from werkzeug import Response

from indexer.analysers.table import ANALYSERS
from indexer.exchange.tag_table import write_tag_table
from indexer.results import Month, Understood
from indexer.search.fields import FIELDS, Field
from indexer.search.query import field_query
from webapp.context import current_library
from webapp.pages.filters import readable
from webapp.pages.listings import KeywordSearch, Window
from webapp.pages.operator import library_is_busy
from webapp.pages.rendering import render, wants_fragment

blueprint = Blueprint("search", __name__)

HOME_TAGS = 20
"""Two rows on the widest screen; grid.css leaves some out on narrower ones."""
HOME_PHOTOS = 48
HOME_TRIPS = 8


@blueprint.app_template_global()
def search_url(field: str, value: str) -> str:
    return KeywordSearch(field_query(field, readable(value))).url()


@blueprint.app_template_filter()
def month_positions(months: Sequence[Month]) -> list[tuple[str | None, int]]:
    return [(each.month, each.position) for each in months]


@blueprint.app_template_global()
def search_fields() -> Sequence[Field]:
    return FIELDS


@blueprint.app_template_global()
def still_due() -> list[tuple[int, str]]:
    """The count of photos and the activity, for each analyser that has work left."""
    return [(due, ANALYSERS[name].activity) for name, due in current_library().pending().items() if due]


@blueprint.get("/")
def home() -> Response:
    library = current_library()
    busy, recent = library_is_busy(), library.search("", limit=HOME_PHOTOS)
    last_job = next(iter(library.jobs.history(1)), None) if library.folders.roots() else None
    if not (recent.total or busy):
        # After a first run that got nowhere, its folder is offered again.
        pictures = next(iter(library.folders.roots().values()), platformdirs.user_pictures_path())
        return render(
            "search/welcome.html",
            suggested=str(pictures) if pictures.is_dir() else "",
            features=library.store.features,
            last_job=last_job,
        )
    return render(
        "search/home.html",
        recent=recent,
        on_this_day=library.occasions.on_this_day(date.today()),
        trips=library.occasions.trips(HOME_TRIPS)[1],
        covers=library.searcher.tag_covers(HOME_TAGS),
        busy=busy,
        job=last_job if last_job and last_job.state == "running" else None,
    )


@blueprint.get("/search")
def results() -> Response:
    listing = KeywordSearch.requested()
    if wants_fragment():
        return render("search/more.html", listing=listing, window=listing.window())
    typing, typed = request.headers.get("HX-Source") == "form#search", listing.query
    listing, window, unfinished = _finished(listing)
    page = render(
        "search/results.html",
        listing=listing,
        window=window,
        hint=window.hint,
        typed=typed,
        unfinished=unfinished,
    )
    if typing and window.hint:
        page.headers["HX-Reswap"] = "none"  # most queries are malformed on the way: keep the last results
    return page


def _finished(listing: KeywordSearch) -> tuple[KeywordSearch, Window, Understood | None]:
    """Half a word shows what its likeliest end finds, while it is typed and after Enter alike."""
    if unfinished := current_library().searcher.finish(listing.query):
        finished = listing.but(query=unfinished.query)
        if (window := finished.window()).results.total:
            return finished, window, unfinished
    return listing, listing.window(), None


@blueprint.get("/search/completions")
def completions() -> Response:
    found = current_library().searcher.complete(request.args.get("q", ""))
    return render("search/completions.html", completions=found)


@blueprint.get("/search.csv")
def spreadsheet() -> Response:
    library, listing = current_library(), KeywordSearch.requested()
    ids = library.searcher.ranked_ids(listing.query, listing.sort).tolist()
    with TemporaryDirectory() as folder:
        table = Path(folder, "photos.csv")
        write_tag_table(library.photos.each(ids), table)
        data = io.BytesIO(table.read_bytes())
    return send_file(data, mimetype="text/csv", as_attachment=True, download_name=table.name)
