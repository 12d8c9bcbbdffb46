"""What a grid shows of each hit. It is worked out here, since a template takes several times as long."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flask import Blueprint, request, url_for

from indexer.records import Photo
from indexer.results import Hit
from webapp.pages.filters import alt, file_name, picture_path, ratio_classes, view_path
from webapp.pages.listings import Listing, Window
from webapp.pages.rendering import refused_photos
from webapp.pages.shapes import corners

blueprint = Blueprint("tiles", __name__)

LARGEST_MARKED = 0.6
"""Of a photo. A box round nearly all of it tells nothing."""
LEAST_MARKED_CHANCE = 0.05
"""A wilder guess has a box too, but round something else."""
GUESSES = "Less likely, best guesses first"

Corners = Sequence[tuple[float, float]]


class Tile(NamedTuple):
    hit: Hit
    classes: str
    href: str
    picture: str
    name: str
    stack_size: int = 0
    """Of the stack that it stands for."""
    position: int | None = None
    """In a listing. Only such a tile can be selected."""
    heading: str | None = None
    """If it is the first under one."""
    ends_a_row: bool = False
    """Other tiles come before its heading."""
    why: str = ""
    outline: str = ""
    ticked: bool = False


@blueprint.app_template_global()
def listing_tiles(listing: Listing, window: Window) -> Iterator[Tile]:
    """Under their months or their stars, if the listing runs by those."""
    root, context = request.script_root, listing.query_string()
    stacked, explained, ticked = (
        not listing.opens_stacks,
        listing.explained,
        listing.ticked | refused_photos(),
    )

    def heading_of(hit: Hit) -> str | None:
        return GUESSES if hit.guess else listing.heading(hit.photo, window.results)

    above = heading_of(window.previous) if window.previous else None
    for position, hit in enumerate(window.results.hits, window.start):
        photo, heading = hit.photo, heading_of(hit)
        why = (hit.why if hit.gist is None else hit.gist) if explained and not hit.guess else ""
        yield Tile(
            hit,
            ratio_classes(photo) + " guess" * hit.guess,
            root + view_path(photo, context, position),
            root + picture_path(photo, at=hit.at),
            alt(photo),
            _stack_size(photo) if stacked else 0,
            position,
            heading if heading != above else None,
            position > window.start or window.previous is not None,
            # The files of an open stack look alike, and only their names tell them apart.
            why or (file_name(photo) if not stacked and photo.stack else ""),
            polygon_points(hit.outline or _marked(hit), photo.width, photo.height),
            photo.id in ticked,
        )
        above = heading


@blueprint.app_template_global()
def plain_tiles(hits: Sequence[Hit], context: str | None = None, stacked: bool = False) -> Iterator[Tile]:
    """`context` is the query string of a listing that begins with these hits."""
    root = request.script_root
    for position, hit in enumerate(hits):
        photo = hit.photo
        if context is None:
            href = url_for("photos.view", photo_id=photo.id, t=hit.at)
        else:
            href = root + view_path(photo, context, position)
        picture = root + picture_path(photo, at=hit.at)
        yield Tile(hit, ratio_classes(photo), href, picture, alt(photo), _stack_size(photo) if stacked else 0)


@blueprint.app_template_global()
def polygon_points(points: Corners, width: float, height: float) -> str:
    return " ".join([f"{x * width:.1f},{y * height:.1f}" for x, y in points])


@blueprint.app_template_global()
def has_stacks(hits: Sequence[Hit]) -> bool:
    return any(hit.photo.stack for hit in hits)


def _stack_size(photo: Photo) -> int:
    return len(others) + 1 if (others := photo.stack) else 0


def _marked(hit: Hit) -> Corners:
    box, is_wild = hit.box, hit.guess and hit.score < LEAST_MARKED_CHANCE
    return corners(box) if box and box[2] * box[3] <= LARGEST_MARKED and not is_wild else ()
