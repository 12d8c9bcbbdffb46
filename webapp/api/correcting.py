"""Corrections. Each answers with a token that undoes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotate.errors import SightwordsError
from webapp import documents
from webapp.api import parameters
from webapp.api.parameters import Limit, Matching, Offset, SomePhotos, chosen_ids
from webapp.api.routes import Routes
from webapp.arguments import DEFAULT_LIMIT, VERDICTS
from webapp.context import current_library
from webapp.documents import ChangeDocument

routes = Routes("Corrections")

Name = Annotated[str, parameters.text("The tag's name.")]
Hidden = Annotated[bool, parameters.flag("False shows it again.")]


@dataclass(frozen=True)
class UndoneDocument:
    undone: int
    kept: int


@dataclass(frozen=True)
class RenamedDocument(ChangeDocument):
    merged: bool


@dataclass(frozen=True)
class TagEditsDocument:
    renamed: dict[str, str]
    hidden: tuple[str, ...]


@dataclass(frozen=True)
class HiddenPhotosDocument:
    total: int
    photos: list[documents.PhotoDocument]


@routes.add("POST", "/corrections", "operator")
def correct(
    name: Name,
    photos: SomePhotos = (),
    q: Matching = None,
    verdict: Annotated[
        str, parameters.choice("`yes` adds or confirms, `no` rejects, `none` takes back.", tuple(VERDICTS))
    ] = "yes",
    regions: Annotated[
        Sequence[int], parameters.integers("With `yes` and one photo: where the thing is.")
    ] = (),
) -> ChangeDocument:
    """Add, confirm or reject a tag on some photos."""
    ids = chosen_ids(photos, q)
    if regions and (len(photos) != 1 or verdict != "yes"):
        raise SightwordsError("regions go with one photo and the verdict yes.")
    return ChangeDocument(current_library().corrections.set(name, ids, VERDICTS[verdict], regions))


@routes.add("POST", "/undo", "operator")
def undo(undo: Annotated[int, parameters.integer("What the change answered.")]) -> UndoneDocument:
    """Undo a change. `kept` counts its entries that stay as a later change left them."""
    return UndoneDocument(undo, current_library().corrections.undo(undo))


@routes.add("POST", "/tags/rename", "operator")
def rename_tag(name: Name, to: Annotated[str, parameters.text("Its new name.")]) -> RenamedDocument:
    """Rename a tag everywhere. The name of another tag merges the two."""
    renamed = current_library().tag_naming.rename(name, to)
    return RenamedDocument(renamed.token, renamed.merged)


@routes.add("POST", "/tags/restore", "operator")
def restore_tag(name: Name) -> ChangeDocument:
    """Take back the rename or merge that took this name away."""
    return ChangeDocument(current_library().tag_naming.restore(name))


@routes.add("POST", "/tags/hide", "operator")
def hide_tag(name: Name, hidden: Hidden = True) -> ChangeDocument:
    """Hide a tag everywhere."""
    return ChangeDocument(current_library().tag_naming.hide(name, hidden))


@routes.add("GET", "/tags/edits", "operator")
def list_tag_edits() -> TagEditsDocument:
    """List the renamed and the hidden tags."""
    edits = current_library().corrections.edits()
    return TagEditsDocument(edits.renamed, edits.hidden)


@routes.add("POST", "/photos/hide", "operator")
def hide_photos(
    photos: SomePhotos = (),
    q: Matching = None,
    hidden: Hidden = True,
    alone: Annotated[bool, parameters.flag("Leave the RAW files and edits of `photos` as they are.")] = False,
) -> ChangeDocument:
    """Hide photos from viewers and from results, with the other versions of their shots."""
    if q is not None and (alone or not hidden):
        raise SightwordsError("alone and hidden=false go with photos, not with q.")
    library, ids = current_library(), chosen_ids(photos, q)
    if photos and hidden and not alone:
        ids = library.stacks.with_versions(ids)
    return ChangeDocument(library.corrections.hide_photos(ids, hidden))


@routes.add("GET", "/photos/hidden", "operator")
def list_hidden_photos(limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> HiddenPhotosDocument:
    """List the hidden photos."""
    photos = current_library().photos
    ids = photos.hidden_ids()
    return HiddenPhotosDocument(
        len(ids), [documents.photo(each) for each in photos.many(ids[offset : offset + limit])]
    )
