"""What a view knows of the request that it is answering."""

from collections.abc import Iterator, Sequence

from flask import current_app

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.shares import Share
from indexer.library import Library
from indexer.records import Photo
from webapp.security.gate import has_password, is_operator


def current_library() -> Library:
    library: Library = current_app.extensions["library"]
    return library


def visible_photo(photo_id: int) -> Photo:
    """Every id from a request goes through here: to a viewer, a hidden photo is one that does not exist."""
    try:
        photo = current_library().photos.get(photo_id)
    except NotFoundError:
        photo = None
    if photo is None or (photo.hidden and not is_operator()):
        raise NotFoundError(f"There is no photo {photo_id}.")
    return photo


def photos_to_send(photo_ids: Sequence[int]) -> Iterator[Photo]:
    """Each is looked up when its turn comes, so one that is hidden during a long download stays home."""
    hidden_too = is_operator()
    photos = current_library().photos.each(photo_ids, at_once=1)
    return (photo for photo in photos if hidden_too or not photo.hidden)


def share_photos(photo_ids: Sequence[int], title: str, days: int) -> Share:
    if not has_password():
        raise SightwordsError("Nobody else can reach this server until it has a password.")
    return current_library().shares.add(photo_ids, title, days)
