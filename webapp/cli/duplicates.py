"""The `duplicates` command."""

from collections.abc import Iterator, Sequence

import click

from indexer.search.duplicates.records import DuplicateGroup
from webapp import documents
from webapp.cli.command import Command, open_library
from webapp.cli.output import emit, emit_change, emit_paths, note, table
from webapp.cli.progress import progress_bar
from webapp.documents import to_json
from webapp.wording import counted, uncompared


@click.command(cls=Command)
@click.option("--paths", is_flag=True, help="Print the paths of the spare copies alone.")
@click.option("--print0", is_flag=True, help="As --paths, but end each with a zero byte, for `xargs -0`.")
@click.option("--hide", is_flag=True, help="Hide the resized and re-saved copies that are spare.")
def duplicates(paths: bool, print0: bool, hide: bool) -> None:
    """List groups of exact, resized and re-saved copies, the best first. Nothing is deleted."""
    if hide and (paths or print0):
        raise click.UsageError(
            "Give either --hide or --paths. Hidden copies are not listed, so list them first."
        )
    library = open_library()
    with progress_bar() as progress:
        groups = library.duplicates(progress)
    if caveat := uncompared(library.pending().get("keypoints", 0)):
        note(caveat)
    if paths or print0:
        emit_paths((path for group in groups for path in group.spare_paths), print0)
    elif not hide:
        emit(to_json(documents.duplicates(groups)), _lines(groups))
    else:
        ids, token = library.hide_spare_copies(groups)
        if token is None:
            emit({"photos": ids, "undo": token}, ["There is no spare copy to hide."])
        else:
            emit_change(token, f"Hid {counted(len(ids), 'spare photo')}.", photos=ids)


def _lines(groups: Sequence[DuplicateGroup]) -> Iterator[str]:
    for group in groups:
        rows = [
            (
                f"{'export' if copy.is_export else copy.kind:8}",
                f"{copy.photo.width} x {copy.photo.height}",
                copy.path,
            )
            for copy in group.copies
        ]
        yield from (*table((), rows), f"Keep the first. {group.why}", "")
    spare = sum(group.spare_bytes for group in groups)
    yield f"{counted(len(groups), 'group')}; the spare copies take {spare / 1e6:,.1f} MB."
