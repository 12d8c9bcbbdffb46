"""What the operator says about photos and tags. Each change can be undone."""

from flask import Blueprint, request
from werkzeug import Response

from indexer.catalog.corrections import Verdict
from webapp.arguments import VERDICTS, parse_choice, parse_id
from webapp.context import current_library
from webapp.pages.listings import HiddenPhotos
from webapp.pages.rendering import announce, form_view, render, wants_fragment
from webapp.pages.selection import selected_ids, selected_tiles
from webapp.pages.typed_tags import any_to_reject, typed_names
from webapp.wording import counted, undone

blueprint = Blueprint("corrections", __name__)

SAID = {
    True: "Tagged {photos} {name}.",
    False: "Rejected {name} on {photos}.",
    None: "Took back what you said of {name} on {photos}.",
}


@blueprint.post("/corrections")
@form_view
def judge() -> None:
    library, ids, typed = current_library(), selected_ids(), request.form.get("name", "")
    verdict = VERDICTS[parse_choice("verdict", request.form.get("verdict"), tuple(VERDICTS))]
    names = [typed] if "exact" in request.form else typed_names(typed, library.searcher)
    said = SAID[verdict]
    if verdict is False and "exact" not in request.form and not any_to_reject(names, ids, library.searcher):
        said = "There was no {name} to take off. No model will give it to {photos} now."
    with library.corrections.changing() as change:
        for name in names:
            verdicts = dict.fromkeys(ids, None if verdict is None else Verdict(verdict))
            library.corrections.put(change, name, verdicts, keep_marks=True)
    quoted = ", ".join(f"“{name}”" for name in names)
    announce(said.format(name=quoted, photos=counted(len(ids), "photo")), undo=change.token)


@blueprint.post("/corrections/undo")
@form_view
def undo() -> None:
    kept = current_library().corrections.undo(parse_id(request.form.get("token", ""), "token"))
    announce(undone(kept))


@blueprint.post("/hidden")
@form_view
def hide_photos() -> None:
    hidden = "show" not in request.form
    ids = selected_ids() if hidden else selected_tiles()
    token = current_library().corrections.hide_photos(ids, hidden)
    photos = counted(len(ids), "photo")
    announce(f"Hid {photos} from viewers and results." if hidden else f"Showing {photos} again.", undo=token)


@blueprint.get("/hidden")
def hidden_photos() -> Response:
    listing = HiddenPhotos()
    template = "search/more.html" if wants_fragment() else "operator/hidden.html"
    return render(template, listing=listing, window=listing.window())
