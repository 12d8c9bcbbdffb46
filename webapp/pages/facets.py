"""The menus that narrow a search, and the whole list behind a menu that shows only the commonest values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flask import Blueprint, request
from werkzeug import Response

from annotate.wording import name_key
from indexer.results import Facet, Results
from indexer.search.facets import MENU_VALUES
from indexer.search.fields import FACETS
from indexer.search.query import tidy
from webapp.arguments import parse_choice
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch
from webapp.pages.paging import requested_page
from webapp.pages.rendering import render, wants_fragment
from webapp.wording import stars

blueprint = Blueprint("facets", __name__)

PAGE = 200


class MenuEntry(NamedTuple):
    label: str
    photos: int
    url: str
    chosen: bool
    """Its link then takes it out of the query."""


@dataclass(frozen=True)
class FacetMenu:
    heading: str
    entries: Sequence[MenuEntry]
    rest_url: str | None
    """Of the whole list, if there may be more values."""

    @property
    def has_chosen(self) -> bool:
        return any(entry.chosen for entry in self.entries)


@blueprint.app_template_global()
def facet_menus(listing: KeywordSearch, results: Results) -> Iterator[FacetMenu]:
    # A value may also have been chosen in plain words: "2019" for taken:2019.
    typed = {reading.query: reading.text for reading in results.understood}
    for kind, (_, facet) in FACETS.items():
        values, base = results.facets.get(kind, ()), listing
        chosen = _chosen(values, listing, typed)
        if facet.listing == "all" and chosen:
            base = next(iter(chosen.values()))  # a photo has one year, so the others are offered in its place
            values = tuple(current_library().searcher.facet(kind, base.query))
        if values:
            is_cut = facet.listing != "all" and len(values) >= MENU_VALUES
            rest_url = listing.url("facets.listing", kind=kind) if is_cut else None
            yield FacetMenu(facet.heading, _entries(kind, values, chosen, base), rest_url)


def _chosen(
    values: Sequence[Facet], listing: KeywordSearch, typed: Mapping[str, str]
) -> dict[str, KeywordSearch]:
    """By the query of each value that the search is narrowed to, the search without it."""
    terms = [(each.query, each.query) for each in values]
    terms += [(each.query, typed[each.query]) for each in values if each.query in typed]
    said = tidy(listing.query)
    return {query: wider for query, term in terms if term in said and (wider := listing.without(term))}


def _entries(
    kind: str, values: Sequence[Facet], chosen: Mapping[str, KeywordSearch], base: KeywordSearch
) -> list[MenuEntry]:
    narrowed_url = base.narrowing()
    return [
        MenuEntry(
            stars(int(each.value)) if kind == "rating" else each.value,
            each.count,
            chosen[each.query].url() if each.query in chosen else narrowed_url(each.query),
            each.query in chosen,
        )
        for each in values
    ]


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
        entries=_entries(kind, page.entries, _chosen(page.entries, search, {}), search),
        page=page,
        wanted=wanted,
    )
