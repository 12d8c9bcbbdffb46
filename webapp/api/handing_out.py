"""Getting photos out: ZIP files and share links."""

from dataclasses import dataclass
from typing import Annotated

from flask import url_for
from werkzeug import Response

from indexer.catalog.shares import MOST_DAYS, USUAL_DAYS, Share
from indexer.exchange.archive import Contents
from webapp.api import parameters
from webapp.api.parameters import Matching, SomePhotos, chosen_ids
from webapp.api.routes import Routes
from webapp.context import current_library, photos_to_send, share_photos
from webapp.downloads import SIZES, zip_response

routes = Routes("Sharing")


@dataclass(frozen=True)
class ShareDocument:
    id: int
    url: str
    title: str
    photos: int
    created: float
    expires: float


@dataclass(frozen=True)
class SharesDocument:
    shares: list[ShareDocument]


def _document(share: Share) -> ShareDocument:
    url = url_for("shared.gallery", token=share.token, _external=True)
    return ShareDocument(share.id, url, share.title, share.photos, share.created, share.expires)


@routes.add("GET", "/archive", "viewer", media_type="application/zip")
def get_archive(
    photos: SomePhotos = (),
    q: Matching = None,
    size: Annotated[
        Contents, parameters.choice("`resized` copies have no metadata but their dates.", SIZES)
    ] = "originals",
) -> Response:
    """Download some photos, or all the hits of a query, as a ZIP file."""
    return zip_response(photos_to_send(chosen_ids(photos, q, one_a_stack=size == "resized")), size)


@routes.add("POST", "/shares", "operator", status=201)
def add_share(
    photos: SomePhotos = (),
    q: Matching = None,
    title: Annotated[str, parameters.text("What its holder sees above the photos.")] = "",
    days: Annotated[int, parameters.integer("How long it lasts.", MOST_DAYS)] = USUAL_DAYS,
) -> ShareDocument:
    """Make a link to these photos. The server must have a password."""
    return _document(share_photos(chosen_ids(photos, q, one_a_stack=True), title, days))


@routes.add("GET", "/shares", "operator")
def list_shares() -> SharesDocument:
    """List the links that still work."""
    return SharesDocument([_document(share) for share in current_library().shares.list()])


@routes.add("DELETE", "/shares", "operator")
def revoke_share(share: Annotated[int, parameters.integer("The link's id.")]) -> SharesDocument:
    """Withdraw a link, and list the others."""
    current_library().shares.revoke(share)
    return list_shares()
