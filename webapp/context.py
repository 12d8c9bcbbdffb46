"""What a view knows of the request that it is answering."""

from flask import current_app

from annotate.errors import NotFoundError
from indexer.library import Library
from indexer.records import Photo
from webapp.security.gate import is_operator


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
