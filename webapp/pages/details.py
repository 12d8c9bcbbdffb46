"""A photo's date, place, caption and rating: how they are shown, and how the operator corrects them."""

from flask import Blueprint, request
from werkzeug import Response

from indexer.files.places.lookup import place_suggestions
from indexer.metadata import Metadata
from indexer.records import MOST_STARS
from indexer.typed_details import typed_edit
from webapp.arguments import parse_details, parse_integer
from webapp.context import current_library
from webapp.pages.rendering import announce, form_view, offered
from webapp.pages.selection import selected_ids
from webapp.wording import DATE_SOURCES, counted, date_in_words, edit_summary, stars

blueprint = Blueprint("details", __name__, url_prefix="/details")
blueprint.add_app_template_filter(date_in_words)
blueprint.add_app_template_filter(stars)


@blueprint.app_template_filter()
def date_source(said: Metadata) -> str:
    """Nothing for a photo that 0.1.0 indexed, until the next scan."""
    return DATE_SOURCES[said.taken_source] if said.taken_source else ""


@blueprint.post("")
@form_view
def edit() -> None:
    form, ids = request.form, selected_ids()
    if reset := parse_details(form.getlist("reset")):
        change = typed_edit(reset=reset)
    elif "rating" in form:
        change = typed_edit(rating=parse_integer("rating", form["rating"], 0, MOST_STARS))
    else:
        change = typed_edit(_typed("taken"), _typed("place"), _typed("caption"))
    token = current_library().details.edit(ids, change)
    announce(edit_summary(change, counted(len(ids), "photo")), undo=token)


def _typed(field: str) -> str | None:
    """A photo's own field is emptied to remove a detail. A selection's empty ones leave theirs alone."""
    text = request.form.get(field)
    return None if "filled" in request.form and not (text or "").strip() else text


@blueprint.get("/places")
def places() -> Response:
    """A fragment: what a field for a place offers."""
    return offered(place_suggestions(request.args.get("place", "")))
