"""What the operator says about photos and tags. Each change can be undone."""

from flask import Blueprint, request
from werkzeug import Response

from webapp.arguments import VERDICTS, parse_choice, parse_id
from webapp.context import current_library
from webapp.pages.filters import counted
from webapp.pages.listings import HiddenPhotos
from webapp.pages.rendering import announce, form_view, render, wants_fragment
from webapp.pages.selection import selected_ids

blueprint = Blueprint("corrections", __name__)

SAID = {
    True: "Tagged {photos} “{name}”.",
    False: "Rejected “{name}” on {photos}.",
    None: "Took back what you said of “{name}” on {photos}.",
}


@blueprint.post("/corrections")
@form_view
def judge() -> None:
    name, ids = request.form.get("name", "").strip(), selected_ids()
    verdict = VERDICTS[parse_choice("verdict", request.form.get("verdict"), tuple(VERDICTS))]
    token = current_library().corrections.set(name, ids, verdict)
    announce(SAID[verdict].format(name=name, photos=counted(len(ids), "photo")), undo=token)


@blueprint.post("/corrections/undo")
@form_view
def undo() -> None:
    kept = current_library().corrections.undo(parse_id(request.form.get("token", ""), "token"))
    announce("Undone, except where it has been changed again since." if kept else "Undone.")


@blueprint.post("/hidden")
@form_view
def hide_photos() -> None:
    ids, hidden = selected_ids(), "show" not in request.form
    token = current_library().corrections.hide_photos(ids, hidden)
    photos = counted(len(ids), "photo")
    announce(f"Hid {photos} from viewers and results." if hidden else f"Showing {photos} again.", undo=token)


@blueprint.get("/hidden")
def hidden_photos() -> Response:
    listing = HiddenPhotos()
    template = "search/more.html" if wants_fragment() else "operator/hidden.html"
    return render(template, listing=listing, window=listing.window())
