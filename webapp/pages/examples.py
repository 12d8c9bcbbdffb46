"""Search by example, and the view of one match."""

import math
from dataclasses import dataclass

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from annotate.errors import SightwordsError
from indexer.files.decoding import decode
from indexer.files.thumbnails import encode_thumbnail
from indexer.search.by_example.records import Point
from webapp.context import current_library, visible_photo
from webapp.media import jpeg_response
from webapp.pages.filters import picture
from webapp.pages.listings import ExampleSearch
from webapp.pages.rendering import form_view, render, wants_fragment

blueprint = Blueprint("examples", __name__, url_prefix="/similar")

MATCH_HEIGHT = 1000
"""Both pictures of a match are drawn this high, side by side."""
MATCH_GAP = 30
PAIRS_DRAWN = 80
"""More lines than this hide the pictures."""
UPLOAD_SHOWN_SIDE = 1024


@dataclass(frozen=True)
class Picture:
    url: str
    width: int
    height: int


@dataclass(frozen=True)
class Panel:
    """A picture's place in the drawing of a match."""

    url: str
    left: float
    width: float

    def place(self, point: Point) -> Point:
        return round(self.left + point[0] * self.width, 1), round(point[1] * MATCH_HEIGHT, 1)


def _example_picture(search: ExampleSearch) -> Picture:
    if search.photo is not None:
        photo = visible_photo(search.photo)
        return Picture(picture(photo, "preview", search.second), photo.width, photo.height)
    decoded = decode(current_library().uploads.read(search.upload))
    return Picture(url_for(".uploaded_picture", token=search.upload), decoded.width, decoded.height)


@blueprint.post("")
@form_view
def upload() -> Response:
    file = request.files.get("image")
    if not file:
        raise SightwordsError("Choose a picture to search by.")
    token = current_library().uploads.keep(file.read())
    return redirect(ExampleSearch(None, token).url(), 303)


@blueprint.get("/uploads/<token>")
def uploaded_picture(token: str) -> Response:
    """Never the uploaded bytes, which may be in a format that browsers cannot show, or would run."""
    upload = current_library().uploads.read(token)
    return jpeg_response(token, lambda: encode_thumbnail(decode(upload, UPLOAD_SHOWN_SIDE).pixels))


@blueprint.get("")
def results() -> Response:
    search = ExampleSearch.requested()
    if wants_fragment():
        return render("examples/more.html", listing=search, window=search.window())
    window = search.window()
    photos = current_library().photos
    return render(
        "examples/results.html",
        listing=search,
        window=window,
        example=_example_picture(search),
        liked=photos.many(search.more),
        disliked=photos.many(search.less),
    )


@blueprint.get("/match/<int:photo_id>")
def match(photo_id: int) -> Response:
    search, photo = ExampleSearch.requested(), visible_photo(photo_id)
    example = _example_picture(search)
    left = Panel(example.url, 0, MATCH_HEIGHT * example.width / example.height)
    found = current_library().examples.correspondences(search.example(), photo.id, search.box, search.second)
    right = Panel(
        picture(photo, "preview", found.at), left.width + MATCH_GAP, MATCH_HEIGHT * photo.width / photo.height
    )
    drawn = found.pairs[:: max(math.ceil(len(found.pairs) / PAIRS_DRAWN), 1)]
    return render(
        "examples/match.html",
        listing=search,
        photo=photo,
        found=found,
        left=left,
        right=right,
        height=MATCH_HEIGHT,
        lines=[(left.place(in_example), right.place(in_photo)) for in_example, in_photo in drawn],
    )
