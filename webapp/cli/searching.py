"""The commands that find photos: `search`, `similar` and `show`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from annotate.errors import NotFoundError
from annotate.tag import Box
from indexer.files.naming import is_video_name
from indexer.metadata import Metadata
from indexer.paths import typed_path
from indexer.records import MAX_LIMIT, Photo, Sort
from indexer.results import Hit, Results
from indexer.search.by_example.records import MODES, Mode
from webapp import documents
from webapp.arguments import DEFAULT_LIMIT, MAX_ID, SORTS, parse_box, parse_second
from webapp.cli.command import Command, Parsed, open_library
from webapp.cli.output import emit, emit_paths, note, table, wants_json
from webapp.documents import to_json
from webapp.wording import counted

if TYPE_CHECKING:
    from indexer.library import Library

limit_option = click.option(
    "--limit",
    type=click.IntRange(0, MAX_LIMIT),
    default=DEFAULT_LIMIT,
    show_default=True,
    metavar="N",
    help="How many hits to print.",
)
offset_option = click.option(
    "--offset", type=click.IntRange(0, MAX_ID), default=0, metavar="N", help="How many hits to skip."
)


def _query(ctx: click.Context, parameter: click.Parameter, words: tuple[str, ...]) -> str:
    """Unknown options arrive here, so that `-dog` is a query. One with two dashes is a misspelt option."""
    for word in words:
        if word.startswith("--") and word[2:3].isalpha() and " " not in word:
            known = [name for option in ctx.command.params for name in option.opts]
            raise click.NoSuchOption(word.partition("=")[0], possibilities=known, ctx=ctx)
    return " ".join(words)


@click.command(cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True, metavar="QUERY", callback=_query)
@limit_option
@offset_option
@click.option(
    "--guesses", is_flag=True, help="After the hits, run on with less likely photos, up to --limit."
)
@click.option("--paths", is_flag=True, help="Print paths alone: of every hit, unless --limit is given.")
@click.option("--print0", is_flag=True, help="As --paths, but end each with a zero byte, for `xargs -0`.")
@click.option(
    "--sort", type=click.Choice(SORTS), default=SORTS[0], show_default=True, help="The hits' order."
)
def search(query: str, limit: int, offset: int, guesses: bool, paths: bool, print0: bool, sort: Sort) -> None:
    """Find photos by keyword, or in plain words: Anna in Paris last summer, no dogs.

    \b
    dog beach          both            tag:dog  name:  folder:  camera:  place:
    dog OR cat         either          taken:2019  taken:2019-06..2020
    grass -cow         without         "golden retriever"  sun*  ""
    words:paris        not understood as a place, person or date
    """
    library = open_library()
    if guesses or not (paths or print0):
        found = library.search(query, limit=limit, offset=offset, sort=sort, guesses=guesses)
        if paths or print0:
            emit_paths((hit.photo.path for hit in found.hits), print0)
        else:
            _emit_results(found)
        return
    is_limited = click.get_current_context().get_parameter_source("limit") is not ParameterSource.DEFAULT
    ids = library.searcher.ranked_ids(query, sort)[offset : offset + limit if is_limited else None]
    emit_paths((photo.path for photo in library.photos.each(ids.tolist())), print0)


@click.command(cls=Command)
@click.argument("image")
@click.option(
    "--mode",
    type=click.Choice(MODES),
    default=MODES[0],
    show_default=True,
    help="Find the very object, the same kind of scene, or both.",
)
@click.option("--box", type=Parsed("X,Y,W,H", parse_box), help="The part to look for, as fractions of IMAGE.")
@click.option(
    "--at", type=Parsed("SECOND", parse_second), help="The frame to look for, if IMAGE is a library video."
)
@click.option("--query", default="", metavar="QUERY", help="Look only among the photos that this matches.")
@limit_option
@offset_option
def similar(
    image: str, mode: Mode, box: Box | None, at: float | None, query: str, limit: int, offset: int
) -> None:
    """Find photos by example. IMAGE is any picture file, or a photo or video of the library."""
    library = open_library()
    example = _example(library, image)
    _emit_results(
        library.examples.similar(example, mode=mode, box=box, at=at, query=query, limit=limit, offset=offset)
    )


def _example(library: "Library", image: str) -> Path | int:
    path = typed_path(image)
    if path.exists():
        return library.photos.find(path).id if is_video_name(image) else path
    if not image.isdigit():
        raise NotFoundError(f"There is no file {image}.")
    return library.photos.find(image).id


def _why(hit: Hit) -> str:
    if hit.photo.stack:
        return f"{hit.why} (a stack of {len(hit.photo.stack) + 1})"
    return hit.why if hit.at is None else f"at {hit.at:.1f} s: {hit.why}"


def _emit_results(found: Results) -> None:
    rows = [(hit.photo.id, hit.score, hit.photo.path, _why(hit)) for hit in found.hits or found.nearest]
    emit(to_json(documents.results(found)), table(("id", "score", "path", "why"), rows) if rows else [])
    guessed = sum(hit.guess for hit in found.hits)
    remarks = [
        f"{len(found.hits) - guessed:,} of {counted(found.total, 'photo')}." if found.total else None,
        found.message,
        f"Guesses that follow: {guessed:,}." if guessed else None,
    ]
    remarks += [f"Read “{each.text}” as {each.query}." for each in found.understood]
    remarks.append(found.suggestion and f"Did you mean: {found.suggestion}")
    if not wants_json():
        note(" ".join(filter(None, remarks)))


@click.command(cls=Command)
@click.argument("photo")
def show(photo: str) -> None:
    """Show a photo's files, metadata and tags. PHOTO is a path or an id."""
    found = open_library().photos.find(photo)
    emit(to_json(documents.photo(found)), _photo_lines(found))


def _photo_lines(photo: Photo) -> Iterator[str]:
    facts: list[tuple[str, object]] = [("id", photo.id), *(("path", path) for path in photo.paths)]
    facts.append(("size", f"{photo.width} x {photo.height}, {photo.size:,} bytes"))
    facts.append(("kind", f"{photo.kind}, {photo.duration:.1f} s" if photo.duration else photo.kind))
    unlisted = ("keywords", "people", *documents.INTERNAL[Metadata])
    for name, value in vars(photo.metadata).items():
        if (value or isinstance(value, float)) and name not in unlisted:
            facts.append((name, ", ".join(value) if isinstance(value, tuple) else str(value)))
    facts += [("person", person.name) for person in photo.people]
    facts += [("rejected", name) for name in photo.rejected] + [("note", text) for text in photo.notes]
    listed = {"corrected": photo.corrected, "inferred": photo.inferred, "stack": photo.stack}
    facts += [(name, ", ".join(map(str, values))) for name, values in listed.items() if values]
    if photo.hidden:
        facts.append(("hidden", "yes"))
    yield from table((), facts)
    rows = [
        (tag.name, tag.score, tag.source, tag.box and ",".join(f"{side:.2f}" for side in tag.box))
        for tag in photo.tags
    ]
    if rows:
        yield from ("", *table(("tag", "score", "source", "box"), rows))
