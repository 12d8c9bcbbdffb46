"""The commands that say when and where a photo was taken, and who is in it: `edit` and `people`."""

from collections.abc import Sequence

import click

from annotate.tag import Box
from indexer.metadata import Detail
from indexer.records import MOST_STARS
from indexer.typed_details import typed_edit
from webapp import documents
from webapp.arguments import DETAILS, parse_box
from webapp.cli.choosing import chosen_ids, photos_or_query
from webapp.cli.command import TEXT, Command, CommandGroup, Parsed, open_library
from webapp.cli.output import emit, emit_change, table
from webapp.documents import to_json
from webapp.wording import counted, edit_summary

name_argument = click.argument("name", type=TEXT)


@click.command(cls=Command)
@photos_or_query
@click.option("--taken", type=TEXT, metavar="DATE", help='1985, "1985-06-30 14:05", or a shift: +2h, -1y.')
@click.option("--place", type=TEXT, metavar="PLACE", help='"Paris, Texas", "41.9, 12.48", or any name.')
@click.option("--caption", type=TEXT, help="The description.")
@click.option("--rating", type=click.IntRange(0, MOST_STARS), metavar="STARS", help="0 is not rated.")
@click.option("--reset", type=click.Choice(DETAILS), multiple=True, help="Go back to what the file says.")
def edit(
    photos: tuple[str, ...],
    query: str | None,
    taken: str | None,
    place: str | None,
    caption: str | None,
    rating: int | None,
    reset: tuple[Detail, ...],
) -> None:
    """Correct the date, place, caption or rating of photos. "none" removes one. No file is changed."""
    change = typed_edit(taken, place, caption, rating, reset)
    library = open_library()
    ids = chosen_ids(library, photos, query)
    emit_change(
        library.details.edit(ids, change), edit_summary(change, counted(len(ids), "photo")), photos=ids
    )


@click.group(cls=CommandGroup)
def people() -> None:
    """Say who is in a photo. What you say outlasts every reindex. PHOTO is a path or an id."""


@people.command()
@name_argument
@photos_or_query
@click.option("--box", type=Parsed("X,Y,W,H", parse_box), help="The face, as fractions of one PHOTO.")
def add(name: str, photos: tuple[str, ...], query: str | None, box: Box | None) -> None:
    """Put a name on photos."""
    _name(name, photos, query, True, box)


@people.command()
@name_argument
@photos_or_query
def remove(name: str, photos: tuple[str, ...], query: str | None) -> None:
    """Take a name off photos, even if their files have it."""
    _name(name, photos, query, False, None)


def _name(name: str, photos: Sequence[str], query: str | None, present: bool, box: Box | None) -> None:
    library = open_library()
    ids = chosen_ids(library, photos, query)
    token = library.people.set(name, ids, present, box)
    done = f"Named {name} in" if present else f"Took {name} off"
    emit_change(token, f"{done} {counted(len(ids), 'photo')}.", name=name, photos=ids)


@people.command()
@name_argument
@click.argument("new", type=TEXT)
def rename(name: str, new: str) -> None:
    """Rename a person in every photo. Another person's name joins the two."""
    emit_change(open_library().rename_person(name, new), f"{name} is now {new}.", name=new)


@people.command("list")
def list_people() -> None:
    """List everyone who is named, those in the most photos first."""
    found = documents.people(open_library().portraits, slice(None)).people
    emit(to_json(found), table(("photos", "person"), [(f"{each.count:,}", each.name) for each in found]))
