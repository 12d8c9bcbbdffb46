"""One photo: its page, its pictures and its file."""

from dataclasses import dataclass, replace

from flask import Blueprint, redirect, request
from werkzeug import Response

from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.files.thumbnails import DETAIL_SIDE, PREVIEW_SIDE
from indexer.records import Photo
from indexer.results import Hit
from webapp.arguments import MAX_ID, parse_offset, parse_second
from webapp.context import visible_photo
from webapp.media import original_response, preview_response, thumbnail_response
from webapp.pages.filters import view_url
from webapp.pages.listings import ExampleSearch, Listing, requested_listing
from webapp.pages.rendering import render
from webapp.pages.shapes import tag_shapes

blueprint = Blueprint("photos", __name__, url_prefix="/photos")

SIMILAR_SHOWN = 12


@dataclass(frozen=True)
class Neighbour:
    photo: Photo
    position: int


@dataclass(frozen=True)
class Place:
    """Where a photo stands in a listing."""

    position: int = 0
    previous: Neighbour | None = None
    next: Neighbour | None = None
    why: str = ""
    passage: Box | None = None
    """Where the query matched the photo's text."""
    moments: tuple[float, ...] = ()
    """Where a video matched, the best first."""


def _place(listing: Listing, photo: Photo, at: int) -> Place:
    start = max(at - 1, 0)
    try:
        hits = dict(enumerate(listing.fetch(start, 3).hits, start))
    except SightwordsError:  # the photo outlives a search by an upload that has expired
        return Place()
    neighbours = {position: Neighbour(hit.photo, position) for position, hit in hits.items()}
    # Every file of a stack stands where its tile does.
    own = {photo.id, *(() if listing.opens_stacks else photo.stack)}
    if at in hits and hits[at].photo.id in own:
        place = Place(at, neighbours.get(at - 1), neighbours.get(at + 1))
        return _with_match(place, hits[at], listing.explained) if hits[at].photo.id == photo.id else place
    for position, hit in hits.items():
        if hit.photo.id in own:
            return _place(listing, photo, position)
    # A correction has taken it out of the listing, and the next photo has moved up.
    return Place(at, neighbours.get(at - 1), neighbours.get(at))


def _with_match(place: Place, hit: Hit, explained: bool) -> Place:
    is_text = hit.box and any(line.box[1] == hit.box[1] for line in hit.photo.lines)
    return replace(
        place,
        why=hit.why if explained and hit.gist != "" else "",
        passage=hit.box if is_text else None,
        moments=hit.moments,
    )


def _further(listing: Listing, photo: Photo, skip: int) -> str:
    """The view of the photo that lies so many steps on or back, or of the one at that end."""
    position = max(min(parse_offset(request.args.get("at")) + skip, MAX_ID), 0)
    if not (found := listing.fetch(position, 1)).hits:
        position = max(found.total + found.guesses - 1, 0)
        found = listing.fetch(position, 1)
    return view_url(found.hits[0].photo if found.hits else photo, listing.query_string(), position)


@blueprint.get("/<int:photo_id>")
def view(photo_id: int) -> Response:
    photo, listing = visible_photo(photo_id), requested_listing()
    if skip := request.args.get("skip", type=int):
        return redirect(_further(listing, photo, skip))
    place = _place(listing, photo, parse_offset(request.args["at"])) if "at" in request.args else Place()
    second = parse_second(request.args.get("t"), "t")
    return render(
        "photos/view.html",
        photo=photo,
        listing=listing,
        place=place,
        start=next(iter(place.moments), None) if second is None else second,
        shapes=tag_shapes(photo),
        like_it=ExampleSearch(photo.id),
        preview_side=PREVIEW_SIDE,
    )


@blueprint.get("/<int:photo_id>/similar")
def similar(photo_id: int) -> Response:
    """A fragment, which the photo's page need not wait for."""
    listing = ExampleSearch(visible_photo(photo_id).id)
    return render("photos/similar.html", listing=listing, hits=listing.fetch(0, SIMILAR_SHOWN).hits)


@blueprint.get("/<int:photo_id>/thumbnail")
def thumbnail(photo_id: int) -> Response:
    return thumbnail_response(visible_photo(photo_id), parse_second(request.args.get("at")))


@blueprint.get("/<int:photo_id>/preview")
def preview(photo_id: int) -> Response:
    return preview_response(visible_photo(photo_id), parse_second(request.args.get("at")))


@blueprint.get("/<int:photo_id>/detail")
def detail(photo_id: int) -> Response:
    return preview_response(visible_photo(photo_id), side=DETAIL_SIDE)


@blueprint.get("/<int:photo_id>/download")
def download(photo_id: int) -> Response:
    return original_response(visible_photo(photo_id))
