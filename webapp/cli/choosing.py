"""How a command is told which photos to change: by listing them, or by a query."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from webapp.cli.command import TEXT

if TYPE_CHECKING:
    from indexer.library import Library

Callback = TypeVar("Callback", bound=Callable[..., None])


def photos_or_query(command: Callback) -> Callback:
    query = click.option("--query", type=TEXT, metavar="QUERY", help="All its hits, in place of PHOTO...")
    return click.argument("photos", nargs=-1, metavar="PHOTO...")(query(command))


def listed_ids(library: "Library", photos: Sequence[str]) -> list[int]:
    return list(dict.fromkeys(library.photos.find(photo).id for photo in photos))


def chosen_ids(library: "Library", photos: Sequence[str], query: str | None) -> list[int]:
    if bool(photos) == (query is not None):
        raise click.UsageError("Give either photos or --query.")
    return listed_ids(library, photos) if query is None else library.searcher.all_hits(query)
