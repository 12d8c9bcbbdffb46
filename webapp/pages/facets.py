"""The menus that narrow a search, and the whole list behind a menu that shows only the commonest values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from flask import Blueprint, request
from werkzeug import Response

from annotate.wording import name_key
from indexer.records import Facet
from indexer.search.facets import MENU_VALUES
from indexer.search.fields import FACETS
from webapp.arguments import parse_choice
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch
from webapp.pages.paging import requested_page
from webapp.pages.rendering import render, wants_fragment
from webapp.wording import stars

blueprint = Blueprint("facets", __name__)

PAGE = 200


@dataclass(frozen=True)
class MenuEntry:
    label: str
    count: int
    url: str
    chosen: bool
    """Its link then takes it out of the query."""


@dataclass(frozen=True)
class FacetMenu:
    heading: str
    entries: Sequence[MenuEntry]
    rest_url: str | None
    """Of the whole list, if there may be more values."""


@blueprint.app_template_global()
def facet_menus(listing: KeywordSearch, facets: Mapping[str, Sequence[Facet]]) -> Iterator[FacetMenu]:
    for kind, (_, facet) in FACETS.items():
        values, base = facets.get(kind, ()), listing
        if facet.listing == "all" and (
            wider := next(filter(None, (listing.without(f.query) for f in values)), None)
        ):
            # A photo has one year, so the others are offered in its place.
            values, base = current_library().searcher.facet(kind, wider.query), wider
        if values:
            is_cut = facet.listing != "all" and len(values) >= MENU_VALUES
            rest_url = listing.url("facets.listing", kind=kind) if is_cut else None
            yield FacetMenu(facet.heading, _entries(kind, values, listing, base), rest_url)


def _entries(
    kind: str, values: Sequence[Facet], listing: KeywordSearch, base: KeywordSearch
) -> list[MenuEntry]:
    def entry(facet: Facet) -> MenuEntry:
        wider = listing.without(facet.query)
        label = stars(int(facet.value)) if kind == "rating" else facet.value
        return MenuEntry(label, facet.count, (wider or base.narrowed(facet.query)).url(), bool(wider))

    return list(map(entry, values))


@blueprint.get("/search/facets")
def listing() -> Response:
    """A page, or what takes the place of a menu's values."""
    search, kind = KeywordSearch.requested(), parse_choice("kind", request.args.get("kind"), tuple(FACETS))
    wanted = request.args.get("find", "").strip()
    values, key = current_library().searcher.facet(kind, search.query), name_key(wanted)
    page = requested_page([each for each in values if key in name_key(each.value)] if key else values, PAGE)
    return render(
        "search/facet_popup.html" if wants_fragment() else "search/facet_page.html",
        listing=search,
        kind=kind,
        heading=FACETS[kind][1].heading,
        entries=_entries(kind, page.entries, search, search),
        page=page,
        wanted=wanted,
    )
