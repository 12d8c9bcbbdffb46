"""Groups of copies. Nothing here deletes a file."""

import io
import os

from flask import Blueprint, request, send_file
from werkzeug import Response

from annotate.errors import SightwordsError
from indexer.search.duplicates.background import DuplicateSearch
from webapp.arguments import parse_ids
from webapp.context import current_library
from webapp.pages.paging import requested_page
from webapp.pages.rendering import announce, form_view, render
from webapp.wording import counted, uncompared

blueprint = Blueprint("duplicates", __name__)

PAGE = 40


@blueprint.get("/duplicates")
def groups() -> Response:
    found = current_library().duplicates_in_background.ask(
        lambda groups: requested_page(groups, PAGE).entries
    )
    if isinstance(found, DuplicateSearch):
        return render("duplicates/waiting.html", search=found)
    return render(
        "duplicates/groups.html",
        page=requested_page(found, PAGE),
        spare_bytes=sum(group.spare_bytes for group in found),
        can_hide=any(group.to_hide for group in found),
        uncompared=uncompared(current_library().pending().get("keypoints", 0)),
    )


@blueprint.get("/duplicates.txt")
def spare_paths() -> Response:
    """A path with a line break is left out: its reader would take it for two, and one may be another file."""
    paths = (path for group in current_library().duplicates() for path in group.spare_paths)
    lines = b"".join(os.fsencode(path) + b"\n" for path in paths if not {"\n", "\r"} & set(path))
    return send_file(io.BytesIO(lines), "text/plain", as_attachment=True, download_name="spare-copies.txt")


@blueprint.post("/duplicates/hide")
@form_view
def hide() -> None:
    """Of all groups, or of those whose best photos are named."""
    library, bests = current_library(), parse_ids(request.form.getlist("best"), "best")
    chosen = [group for group in library.duplicates() if not bests or group.copies[0].photo.id in bests]
    hidden, token = library.hide_spare_copies(chosen)
    if not hidden:
        raise SightwordsError("There is no spare copy to hide.")
    announce(f"Hid {counted(len(hidden), 'spare photo')}. The files are still on the disk.", undo=token)
