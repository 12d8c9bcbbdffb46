"""The command that shows and changes a stack."""

import click

from webapp import documents
from webapp.cli.command import CommandGroup, open_library
from webapp.cli.output import emit, emit_change, table
from webapp.documents import to_json

photo_argument = click.argument("photo")


@click.group(cls=CommandGroup)
def stack() -> None:
    """RAW with JPEG, edits and bursts are one hit each. PHOTO is the path or id of any file of one."""


@stack.command()
@photo_argument
def show(photo: str) -> None:
    """List a stack's files, in the order in which they were taken."""
    library = open_library()
    found = documents.stack(library.stack_files(library.photos.find(photo).id))
    rows = [(file.id, file.role, "leads" if file.leads else "", file.path) for file in found.files]
    emit(to_json(found), table(("id", "role", "", "path"), rows) if rows else ["It is not in a stack."])


@stack.command()
@photo_argument
def lead(photo: str) -> None:
    """Show this photo for its stack."""
    library = open_library()
    emit_change(library.stacks.lead(library.photos.find(photo).id), "It now leads its stack.")


@stack.command()
@photo_argument
@click.option("--only", is_flag=True, help="Take out only this one, and keep the rest together.")
def split(photo: str, only: bool) -> None:
    """Split a burst into its shots, or a shot into its files."""
    library = open_library()
    token = library.stacks.split(library.photos.find(photo).id, only)
    emit_change(token, "Took it out of its stack." if only else "Split the stack.")


@stack.command()
@photo_argument
def restore(photo: str) -> None:
    """Take back every split of a stack, and any choice of its leader."""
    library = open_library()
    emit_change(library.stacks.restore(library.photos.find(photo).id), "The stack is as it was found.")
