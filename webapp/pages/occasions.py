"""All the trips, and how an occasion's days are shown."""

from datetime import date

from flask import Blueprint
from werkzeug import Response

from indexer.search.occasions import Occasion
from webapp.context import current_library
from webapp.pages.paging import requested_page
from webapp.pages.rendering import render

blueprint = Blueprint("occasions", __name__)

PAGE = 60


@blueprint.app_template_filter()
def days(occasion: Occasion) -> str:
    """As short as is clear: a month or year that both ends share stands once."""
    first, last = date.fromisoformat(occasion.first), date.fromisoformat(occasion.last)
    start, end = ([str(day.day), f"{day:%b}", str(day.year)] for day in (first, last))
    while start and start[-1] == end[len(start) - 1]:
        start.pop()
    return "–".join(" ".join(parts) for parts in (start, end) if parts)


@blueprint.get("/trips")
def trips() -> Response:
    occasions = current_library().occasions
    page = requested_page(range(occasions.trips(0)[0]), PAGE)
    return render("search/trips.html", page=page, trips=occasions.trips(PAGE, (page.number - 1) * PAGE)[1])
