"""Every tag as a picture; renaming and hiding a tag everywhere."""

from flask import Blueprint, request
from werkzeug import Response

from annotate.wording import name_key
from webapp.context import current_library
from webapp.pages.paging import requested_page
from webapp.pages.rendering import announce, form_view, offered, render

blueprint = Blueprint("tags", __name__, url_prefix="/tags")

PAGE = 96


@blueprint.get("")
def listing() -> Response:
    library, wanted = current_library(), request.args.get("find", "").strip()
    tags = [facet for facet in library.searcher.tag_counts() if name_key(wanted) in name_key(facet.value)]
    page = requested_page(tags, PAGE)
    return render(
        "tags/listing.html",
        covers=library.searcher.tag_covers(PAGE, page.entries),
        page=page,
        wanted=wanted,
        edits=library.corrections.edits(),
    )


@blueprint.get("/names")
def names() -> Response:
    """A fragment: what a field for a tag's name offers."""
    return offered(tag.value for tag in current_library().searcher.tag_counts())


@blueprint.post("/rename")
@form_view
def rename() -> None:
    name, new_name = request.form.get("name", ""), request.form.get("new_name", "").strip()
    renamed = current_library().tag_naming.rename(name, new_name)
    if renamed.merged:
        said = f"Merged “{name}” into the existing tag “{new_name}”. This page can part them at any time."
    else:
        said = f"Renamed “{name}” to “{new_name}” everywhere."
    announce(said, undo=renamed.token)


@blueprint.post("/restore")
@form_view
def restore() -> None:
    name = request.form.get("name", "")
    announce(f"“{name}” has its name back.", undo=current_library().tag_naming.restore(name))


@blueprint.post("/hide")
@form_view
def hide() -> None:
    name, hidden = request.form.get("name", ""), "show" not in request.form
    token = current_library().tag_naming.hide(name, hidden)
    announce(f"Hid “{name}” everywhere." if hidden else f"Showing “{name}” again.", undo=token)
