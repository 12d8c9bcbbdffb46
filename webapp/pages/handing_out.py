"""Getting photos out: a ZIP file of a selection, and the operator's share links."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from indexer.catalog.shares import MOST_DAYS, USUAL_DAYS
from webapp.arguments import parse_choice, parse_id, parse_integer
from webapp.context import current_library, photos_to_send, share_photos
from webapp.downloads import SIZES, zip_response
from webapp.pages.rendering import announce, form_view, render
from webapp.pages.selection import selected_ids, selected_tiles
from webapp.security.gate import has_password, is_operator
from webapp.wording import counted

blueprint = Blueprint("handing_out", __name__)


@blueprint.app_template_global()
def may_share() -> bool:
    return is_operator() and has_password()


@blueprint.app_template_global()
def share_count() -> int:
    return len(current_library().shares.list())


@blueprint.get("/photos.zip")
def archive() -> Response:
    size = parse_choice("size", request.args.get("size"), SIZES)
    return zip_response(photos_to_send(selected_ids() if size == "originals" else selected_tiles()), size)


@blueprint.get("/links")
def links() -> Response:
    return render("sharing/links.html", shares=current_library().shares.list())


@blueprint.post("/links")
@form_view
def share() -> Response:
    days = parse_integer("days", request.form.get("days") or str(USUAL_DAYS), 1, MOST_DAYS)
    made = share_photos(selected_tiles(), request.form.get("link", ""), days)
    announce(f"Made a link to {counted(made.photos, 'photo')}.")
    return redirect(url_for(".links"), 303)


@blueprint.post("/links/revoke")
@form_view
def revoke() -> None:
    current_library().shares.revoke(parse_id(request.form.get("share", ""), "share"))
    announce("That link no longer works.")
