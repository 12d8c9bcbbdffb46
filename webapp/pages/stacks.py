"""The files of a stack in the photo view, and what the operator does with them."""

from pathlib import PurePath

from flask import Blueprint, request

from indexer.records import Photo, StackFile
from indexer.search.query import field_query
from indexer.search.stacks import OPEN_STACKS
from webapp.arguments import parse_id
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch
from webapp.pages.rendering import announce, form_view

blueprint = Blueprint("stacks", __name__, url_prefix="/stacks")
blueprint.app_context_processor(lambda: {"OPEN_STACKS": OPEN_STACKS})

FILES_SHOWN = 20
ROLES = {"raw": "RAW", "edit": "Edit", "copy": "Copy"}


@blueprint.app_template_global()
def stack_url(photo: Photo) -> str:
    return KeywordSearch(field_query("stack", str(photo.id))).url()


@blueprint.app_template_global()
def stack_files(photo: Photo) -> list[StackFile]:
    """Of a long burst, the part that this photo is in."""
    files = current_library().stack_files(photo.id)
    at = next((number for number, file in enumerate(files) if file.photo.id == photo.id), 0)
    start = max(min(at - FILES_SHOWN // 2, len(files) - FILES_SHOWN), 0)
    return files[start : start + FILES_SHOWN]


@blueprint.app_template_filter()
def role_label(file: StackFile) -> str:
    return ROLES.get(file.role) or PurePath(file.photo.path).suffix[1:].upper()


def _photo_id() -> int:
    return parse_id(request.form.get("photo", ""))


@blueprint.post("/lead")
@form_view
def lead() -> None:
    announce("This photo now leads its stack.", undo=current_library().stacks.lead(_photo_id()))


@blueprint.post("/split")
@form_view
def split() -> None:
    only = "only" in request.form
    token = current_library().stacks.split(_photo_id(), only)
    announce("Took this photo out of its stack." if only else "Split the stack.", undo=token)


@blueprint.post("/restore")
@form_view
def restore() -> None:
    announce("The stack is as it was found.", undo=current_library().stacks.restore(_photo_id()))
