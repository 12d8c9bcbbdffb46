"""What the holder of a share link sees: its photos, under numbers of its own, and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.shares import Share
from indexer.records import Photo
from webapp.context import current_library
from webapp.downloads import zip_response
from webapp.media import preview_response, thumbnail_response
from webapp.pages.paging import requested_page
from webapp.pages.rendering import render
from webapp.pages.videos import requested_video

blueprint = Blueprint("shared", __name__, url_prefix="/shared/<token>")

PAGE = 200


@dataclass(frozen=True)
class SharedPhoto:
    """All that a template is told, so that none can give more away."""

    number: int
    width: int
    height: int
    duration: float | None


def _opened(token: str) -> tuple[Share, dict[int, int]]:
    share = current_library().shares.with_token(token)
    return share, current_library().shares.photo_ids(share)


def _photo(token: str, number: int) -> Photo:
    if (photo_id := current_library().shares.photo_id(token, number)) is None:
        raise NotFoundError("This link has no such photo.")
    return current_library().photos.get(photo_id)


def _discreetly(respond: Callable[[Photo], Response], photo: Photo) -> Response:
    """The library's own errors may name a photo's id or a path."""
    try:
        return respond(photo)
    except SightwordsError as error:
        raise NotFoundError("This cannot be shown now. Try again later.") from error


@blueprint.after_request
def keep_from_crawlers(response: Response) -> Response:
    response.headers["X-Robots-Tag"] = "noindex, nofollow"
    return response


@blueprint.get("")
def gallery(token: str) -> Response:
    share, photo_ids = _opened(token)
    page = requested_page(list(photo_ids), PAGE)
    numbers = {photo_ids[number]: number for number in page.entries}
    photos = [
        SharedPhoto(numbers[one.id], one.width, one.height, one.duration)
        for one in current_library().photos.many(numbers)
    ]
    return render("sharing/gallery.html", share=share, page=page, photos=photos)


@blueprint.get("/<int:number>")
def view(token: str, number: int) -> Response:
    share, photo_ids = _opened(token)
    photo, numbers = _photo(token, number), list(photo_ids)
    position = numbers.index(number)
    if skip := request.args.get("skip", type=int):  # arrow keys that were pressed in a row
        further = numbers[min(max(position + skip, 0), len(numbers) - 1)]
        return redirect(url_for(".view", token=token, number=further))
    return render(
        "sharing/view.html",
        share=share,
        photo=SharedPhoto(number, photo.width, photo.height, photo.duration),
        page=position // PAGE + 1,
        previous=numbers[position - 1] if position else None,
        next=next(iter(numbers[position + 1 :]), None),
    )


@blueprint.get("/<int:number>/thumbnail")
def thumbnail(token: str, number: int) -> Response:
    return _discreetly(thumbnail_response, _photo(token, number))


@blueprint.get("/<int:number>/preview")
def preview(token: str, number: int) -> Response:
    return _discreetly(preview_response, _photo(token, number))


@blueprint.get("/<int:number>/video")
def video(token: str, number: int) -> Response:
    """Not a Live Photo's clip, whose sound its owner may never have heard."""
    if (photo := _photo(token, number)).kind != "video":
        raise NotFoundError("This link has no such video.")
    return _discreetly(partial(requested_video, bare=True), photo)


@blueprint.get("/photos.zip")
def archive(token: str) -> Response:
    shares, photos = current_library().shares, current_library().photos
    # Asked for each photo, since one may be hidden, or the link withdrawn, during a long download.
    still_shared = filter(None, (shares.photo_id(token, number) for number in _opened(token)[1]))
    return zip_response(
        (photo for photo_id in still_shared for photo in photos.many([photo_id])), "anonymous"
    )
