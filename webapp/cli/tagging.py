"""The commands with which people correct the library and teach it: `tag`, `hide` and `teach`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.search.query import field_query
from webapp import documents
from webapp.arguments import MAX_ID
from webapp.cli.choosing import chosen_ids, listed_ids, photos_or_query
from webapp.cli.command import TEXT, Command, CommandGroup, open_library
from webapp.cli.output import emit, emit_change, table
from webapp.cli.progress import progress_bar
from webapp.documents import to_json
from webapp.wording import counted, undone

if TYPE_CHECKING:
    from indexer.library import Library

name_argument = click.argument("name", type=TEXT)


@click.group(cls=CommandGroup)
def tag() -> None:
    """Correct tags. What you say outlasts every reindex, and trains the library. PHOTO is a path or an id."""


@tag.command()
@name_argument
@photos_or_query
def add(name: str, photos: tuple[str, ...], query: str | None) -> None:
    """Add or confirm a tag."""
    _judge(name, photos, query, True, "Tagged {photos} with {name}.")


@tag.command()
@name_argument
@photos_or_query
def remove(name: str, photos: tuple[str, ...], query: str | None) -> None:
    """Reject a tag, so that no model brings it back."""
    _judge(name, photos, query, False, "Rejected {name} on {photos}.")


def _judge(name: str, photos: Sequence[str], query: str | None, verdict: bool, done: str) -> None:
    library = open_library()
    ids = chosen_ids(library, photos, query)
    token = library.corrections.set(name, ids, verdict)
    emit_change(token, done.format(name=name, photos=counted(len(ids), "photo")), name=name, photos=ids)


@tag.command()
@name_argument
@click.argument("new", type=TEXT)
def rename(name: str, new: str) -> None:
    """Rename a tag everywhere. The name of another tag merges the two."""
    renamed = open_library().tag_naming.rename(name, new)
    merged = f"{name} is merged into the existing tag {new}; `tag restore` parts them at any time."
    emit_change(
        renamed.token, merged if renamed.merged else f"{name} is now {new}.", name=new, merged=renamed.merged
    )


@tag.command()
@name_argument
def restore(name: str) -> None:
    """Take back the rename or merge that took this name away."""
    emit_change(open_library().tag_naming.restore(name), f"{name} has its name back.", name=name)


@tag.command()
@name_argument
@click.option("--show", is_flag=True, help="Show it again.")
def hide(name: str, show: bool) -> None:
    """Hide a tag everywhere."""
    token = open_library().tag_naming.hide(name, not show)
    emit_change(token, f"{name} is {'shown' if show else 'hidden'}.", name=name, hidden=not show)


@tag.command()
@click.argument("number", type=click.IntRange(0, MAX_ID))
def undo(number: int) -> None:
    """Undo a change, by the number that it printed."""
    kept = open_library().corrections.undo(number)
    emit({"undone": number, "kept": kept}, [undone(kept)])


@tag.command("list")
def list_tags() -> None:
    """List the library's tags, commonest first."""
    tags = open_library().searcher.tag_counts()
    emit(to_json(tags), table(("photos", "tag"), [(f"{each.count:,}", each.value) for each in tags]))


@click.command("hide", cls=Command)
@photos_or_query
@click.option("--show", is_flag=True, help="Show them again. No query finds a hidden photo, so list them.")
@click.option("--alone", is_flag=True, help="Leave the RAW files and edits of PHOTO... as they are.")
def hide_photos(photos: tuple[str, ...], query: str | None, show: bool, alone: bool) -> None:
    """Hide photos from viewers and from results, with the other versions of their shots."""
    if query is not None and (show or alone):
        raise click.UsageError("--show and --alone go with a list of photos, not with --query.")
    library = open_library()
    ids = chosen_ids(library, photos, query)
    if photos and not (show or alone):
        ids = library.stacks.with_versions(ids)
    token = library.corrections.hide_photos(ids, not show)
    done = f"{'Showing' if show else 'Hid'} {counted(len(ids), 'photo')}."
    emit_change(token, done, photos=ids, hidden=not show)


@click.command(cls=Command)
@click.argument("name", type=TEXT, required=False, metavar="NAME")
@click.argument("photos", nargs=-1, metavar="PHOTO...")
@click.option(
    "--not", "others", multiple=True, metavar="PHOTO", help="A photo without it. Repeat it for more."
)
@click.option("--list", "listing", is_flag=True, help="List the taught tags.")
@click.option("--delete", is_flag=True, help="Delete the taught tag NAME.")
@click.option(
    "--export", type=click.Path(dir_okay=False, path_type=Path), help="Write NAME as a new model file."
)
def teach(
    name: str | None,
    photos: tuple[str, ...],
    others: tuple[str, ...],
    listing: bool,
    delete: bool,
    export: Path | None,
) -> None:
    """Teach a new tag from a few photos, and tag the library with it.

    Teaching a name again adds to its examples.
    """
    if sum(map(bool, (photos or others, listing, delete, export))) != 1 or (name is None) != listing:
        raise click.UsageError("Give NAME with photos, NAME with --delete or --export, or --list alone.")
    library = open_library()
    if name is None:
        concepts = documents.concepts(library.teaching)
        rows = [(len(concept.yes), len(concept.no), concept.name) for concept in concepts]
        emit(to_json(concepts), table(("yes", "no", "tag"), rows))
    elif delete:
        library.teaching.delete(name)
        emit({"deleted": name}, [f"Deleted {name}."])
    elif export:
        data = library.models.export(name)
        with export.open("xb") as file:
            file.write(data)
        emit(
            {"name": name, "path": str(export.absolute())}, [f"Wrote {export}, for `sightwords models add`."]
        )
    else:
        _teach(library, name, listed_ids(library, photos), listed_ids(library, others))


def _teach(library: "Library", name: str, yes: list[int], no: list[int]) -> None:
    if both := set(yes) & set(no):
        raise click.UsageError(f"Photo {min(both)} is given both as an example and with --not.")
    examples = library.teaching.examples(name).joined_by(yes, no)
    with progress_bar() as progress:
        library.teaching.save(name, examples, progress)
    tagged = library.search(field_query("tag", name), limit=0).total
    message = (
        f"Taught {name} from {counted(len(examples.yes), 'example')}. It tags {counted(tagged, 'photo')}."
    )
    emit({**to_json(documents.concept(library.teaching, name)), "tagged": tagged}, [message])
