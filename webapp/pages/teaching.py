"""Teaching a tag: name it, pick examples, answer questions, mark regions, and save."""

from contextlib import suppress

from flask import Blueprint, redirect, request
from werkzeug import Response

from indexer.search.query import words_query
from indexer.search.tree import QueryError
from webapp.context import current_library, visible_photo
from webapp.pages.lessons import Candidates, Draft, has_fresh_answers
from webapp.pages.listings import PAGE, KeywordSearch
from webapp.pages.operator import library_is_busy
from webapp.pages.rendering import announce, form_view, render, wants_fragment
from webapp.pages.search import search_url
from webapp.pages.selection import selected_tiles
from webapp.pages.shapes import region_paths

blueprint = Blueprint("teaching", __name__, url_prefix="/teach")

EXAMPLES_SHOWN = 40
"""The latest ones: a tag that was added to a selection may have thousands."""


@blueprint.get("")
def concepts() -> Response:
    library = current_library()
    drafts = [Draft.known(name) for name in library.teaching.list()]
    covers = {photo.id: photo for photo in library.photos.many(draft.yes[0] for draft in drafts if draft.yes)}
    return render("teaching/concepts.html", drafts=drafts, covers=covers)


@blueprint.get("/start")
@form_view
def start() -> Response:
    draft = Draft.known(request.args.get("name", ""))
    if draft.yes:
        return redirect(draft.url())
    with suppress(QueryError):
        # A name such as "no helmet" is no question. But "Anna" and "Paris" are best read as what they name.
        found = KeywordSearch(query := draft.name).fetch(0, 0)
        if any(reading.query.startswith("-") for reading in found.understood):
            found = KeywordSearch(query := words_query(draft.name)).fetch(0, 0)
        if found.total:
            return redirect(Candidates(query, draft=draft).url())
    return redirect(Candidates(draft=draft).url())


@blueprint.post("/selection")
@form_view
def from_selection() -> Response:
    url = Draft.known(request.form.get("name", "")).judged(selected_tiles(), True).url()
    return Response(headers={"HX-Redirect": url}) if "HX-Request" in request.headers else redirect(url, 303)


@blueprint.get("/examples")
def pick() -> Response:
    listing = Candidates(request.args.get("q", "").strip(), draft=Draft.requested())
    if has_fresh_answers():
        return redirect(listing.url())
    if wants_fragment():
        return render("search/more.html", listing=listing, window=listing.window())
    window = listing.window()
    examples = current_library().photos.many(listing.draft.yes[-EXAMPLES_SHOWN:])
    return render("teaching/pick.html", listing=listing, draft=listing.draft, window=window, yes=examples)


@blueprint.get("/lesson")
def lesson() -> Response:
    library, draft = current_library(), Draft.requested()
    if not draft.yes:
        announce("Pick at least one photo that shows it.")
        return redirect(Candidates(draft=draft).url())
    if has_fresh_answers() or "q" in request.args:
        return redirect(draft.url())
    return render(
        "teaching/lesson.html",
        draft=draft,
        lesson=library.teaching.preview(draft.name, draft.examples, PAGE),
        yes=library.photos.many(draft.yes[-EXAMPLES_SHOWN:]),
        no=library.photos.many(draft.no[-EXAMPLES_SHOWN:]),
    )


@blueprint.post("/answers")
@form_view
def answer() -> Response:
    return redirect(Draft.requested().url(), 303)


@blueprint.get("/regions/<int:photo_id>")
def regions(photo_id: int) -> Response:
    photo, draft = visible_photo(photo_id), Draft.requested()
    if has_fresh_answers():
        return redirect(draft.url("teaching.regions", photo_id=photo.id))
    if photo.id not in draft.yes:
        draft = draft.judged([photo.id], True)
    following = draft.yes[draft.yes.index(photo.id) + 1 :]
    return render(
        "teaching/regions.html", draft=draft, photo=photo, paths=region_paths(photo), following=following
    )


@blueprint.post("/save")
@form_view
def save() -> Response:
    draft = Draft.requested()
    current_library().teaching.save(draft.name, draft.examples)
    outlook = "It is tagging the library now." if library_is_busy() else "It will tag new photos too."
    announce(f"Saved “{draft.name}”. {outlook}")
    return redirect(search_url("tag", draft.name), 303)


@blueprint.post("/delete")
@form_view
def delete() -> None:
    name = request.form.get("name", "")
    current_library().teaching.delete(name)
    announce(f"Deleted “{name}”. The photos that you gave as examples keep the tag.")
