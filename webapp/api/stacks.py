"""Stacks, and spare copies. Each change answers with a token that undoes it."""

from dataclasses import dataclass
from typing import Annotated

from webapp import documents
from webapp.api import parameters
from webapp.api.parameters import PhotoId
from webapp.api.routes import Routes
from webapp.context import current_library
from webapp.documents import ChangeDocument

routes = Routes("Stacks")


@dataclass(frozen=True)
class HiddenCopiesDocument:
    photos: list[int]
    undo: int | None


@routes.add("GET", "/photos/<int:id>/stack", "viewer")
def get_stack(id: PhotoId) -> documents.StackDocument:
    """List the files of a photo's stack, in the order in which they were taken. Without a stack, none."""
    return documents.stack(current_library().stack_files(id))


@routes.add("POST", "/photos/<int:id>/stack/lead", "operator")
def lead_stack(id: PhotoId) -> ChangeDocument:
    """Show this photo for its stack."""
    return ChangeDocument(current_library().stacks.lead(id))


@routes.add("POST", "/photos/<int:id>/stack/split", "operator")
def split_stack(
    id: PhotoId, only: Annotated[bool, parameters.flag("Take out only this one, and keep the rest.")] = False
) -> ChangeDocument:
    """Split a burst into its shots, or a shot into its files."""
    return ChangeDocument(current_library().stacks.split(id, only))


@routes.add("POST", "/photos/<int:id>/stack/restore", "operator")
def restore_stack(id: PhotoId) -> ChangeDocument:
    """Take back every split of the stack that this photo was in, and any choice of its leader."""
    return ChangeDocument(current_library().stacks.restore(id))


@routes.add("POST", "/duplicates/hide", "operator")
def hide_spare_copies() -> HiddenCopiesDocument:
    """Hide the resized and re-saved copies that are spare. With none, `undo` is null."""
    library = current_library()
    return HiddenCopiesDocument(*library.hide_spare_copies(library.duplicates()))
