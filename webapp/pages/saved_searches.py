"""Keeping a search in the sidebar."""

from flask import Blueprint, request

from indexer.catalog.saved_searches import SavedSearch
from webapp.arguments import parse_sort, parse_text
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch
from webapp.pages.rendering import announce, form_view
from webapp.security.gate import is_operator

blueprint = Blueprint("saved_searches", __name__, url_prefix="/searches")


@blueprint.app_template_global()
def saved_listings() -> dict[str, KeywordSearch]:
    """By name. Viewers get none, since a query may name what is hidden."""
    saved = current_library().saved_searches.list() if is_operator() else []
    return {search.name: KeywordSearch(search.query, search.sort) for search in saved}


@blueprint.post("")
@form_view
def save() -> None:
    form = request.form
    wanted = SavedSearch(form.get("title", ""), parse_text(form.get("q", "")), parse_sort(form.get("sort")))
    announce(f"Saved as “{current_library().save_search(wanted).name}”.")


@blueprint.post("/remove")
@form_view
def remove() -> None:
    current_library().saved_searches.remove(name := request.form.get("title", ""))
    announce(f"“{name}” is no longer saved.")
