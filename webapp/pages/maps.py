"""The map of a query's results, and the tile server that the operator may name for it."""

import re

from flask import Blueprint, redirect, request
from werkzeug import Response

from annotate.errors import SightwordsError
from indexer.search.areas import parse_area
from indexer.search.tree import QueryError
from webapp.arguments import parse_text
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch
from webapp.pages.rendering import announce, form_view, render
from webapp.security.headers import allow_images_from

blueprint = Blueprint("maps", __name__, url_prefix="/map")

TILES = "map_tiles"
"""The setting that holds a tile server's `address`, and the `credit` that its terms ask for."""
LONGEST_SETTING = 500
_TILE_ADDRESS = re.compile(
    r"(https?://)(\{s\}\.)?([a-z0-9][a-z0-9.-]*(?::[0-9]{1,5})?)/[!-~]*", re.IGNORECASE | re.ASCII
)


@blueprint.get("")
def results() -> Response:
    library, listing = current_library(), KeywordSearch.requested()
    try:
        positions = library.searcher.positions(listing.query)
    except QueryError as error:
        return render("maps/results.html", listing=listing, typed=listing.query, hint=str(error))
    if tiles := library.catalog.setting(TILES):
        allow_images_from(_origin(tiles["address"]))
    return render("maps/results.html", listing=listing, typed=listing.query, positions=positions, tiles=tiles)


@blueprint.get("/area")
def search_area() -> Response:
    """The results within an area, in place of any that the query named before."""
    listing = KeywordSearch.requested()
    term = "area:" + ",".join(
        f"{edge:.6f}".rstrip("0").rstrip(".") for edge in parse_area(request.args.get("area", ""))
    )
    for earlier in re.findall(r"(?<!\S)area:\S+", listing.query):
        listing = listing.without(earlier) or listing
    return redirect(listing.narrowed(term).url())


@blueprint.post("/tiles")
@form_view
def choose_tiles() -> None:
    address, credit = (parse_text(request.form.get(name, "")).strip() for name in ("address", "credit"))
    if len(address + credit) > LONGEST_SETTING:
        raise SightwordsError(f"The address and the credit can have {LONGEST_SETTING} characters together.")
    said = f"Maps now come from {_origin(address)}." if address else "Maps ask no other server now."
    current_library().catalog.set_setting(TILES, {"address": address, "credit": credit} if address else None)
    announce(said)


def _origin(address: str) -> str:
    """As a content security policy names it."""
    match, places = _TILE_ADDRESS.fullmatch(address), set(re.findall(r"\{(.*?)\}", address))
    if not match or places - {"s", "r"} != {"z", "x", "y"}:
        raise SightwordsError("A tile server's address looks like https://tiles.example/{z}/{x}/{y}.png.")
    return match[1] + ("*." if match[2] else "") + match[3]
