"""Groups of copies. Nothing here deletes a file."""

from flask import Blueprint
from werkzeug import Response

from webapp.context import current_library
from webapp.pages.paging import requested_page
from webapp.pages.rendering import render

blueprint = Blueprint("duplicates", __name__)

PAGE = 40


@blueprint.get("/duplicates")
def groups() -> Response:
    found = current_library().duplicates()
    return render(
        "examples/duplicates.html",
        page=requested_page(found, PAGE),
        spare_bytes=sum(group.spare_bytes for group in found),
    )
