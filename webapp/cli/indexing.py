"""The `index` command."""

from collections.abc import Iterator
from pathlib import Path

import click

from indexer.records import IndexOptions, IndexReport, TextScope
from webapp.cli.command import Command, features_option, open_library, text_option, thorough_option
from webapp.cli.output import emit, problem_lines
from webapp.cli.progress import progress_bar
from webapp.documents import to_json


@click.command(cls=Command)
@click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path(readable=False, path_type=Path))
@features_option
@text_option
@thorough_option
@click.option("--codebook", metavar="FILE", help="Use the words of a file from `train codebook`.")
@click.option("--retrain", is_flag=True, help="Learn the library's tags again.")
@click.option("--rebuild", is_flag=True, help="Read every file again, and rebuild the search indexes.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Workers; by default, one a core.")
@click.option("--cluster", metavar="ADDRESS", help="Describe the photos on this Dask cluster.")
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out matching files and folders. Repeat it for more. Replaces the last list; '' clears it.",
)
@click.option("--follow-links/--no-follow-links", default=None, help="Follow links out of the folders.")
def index(
    folders: tuple[Path, ...],
    features: str | None,
    text: TextScope | None,
    thorough: bool | None,
    codebook: str | None,
    retrain: bool,
    rebuild: bool,
    jobs: int | None,
    cluster: str | None,
    exclude: tuple[str, ...],
    follow_links: bool | None,
) -> None:
    """Add folders to the library and bring them up to date; with none, all its folders.

    The library remembers --features, --text, --thorough, --codebook, --exclude and --follow-links.
    """
    options = IndexOptions(
        features=features,
        text=text,
        thorough=thorough,
        codebook=codebook,
        excluded=tuple(filter(None, exclude)) if exclude else None,
        follow_links=follow_links,
        retrain=retrain,
        rebuild=rebuild,
        jobs=jobs,
        cluster=cluster,
    )
    library = open_library(bool(folders), folders)
    with progress_bar() as progress:
        report = library.index(folders, options, progress)
    emit(to_json(report), _lines(report))


def _lines(report: IndexReport) -> Iterator[str]:
    yield (
        f"{report.added:,} added, {report.changed:,} changed, {report.moved:,} moved, "
        f"{report.removed:,} removed, {report.unchanged:,} unchanged"
    )
    yield from problem_lines("could not be read", report.failed)
    yield from problem_lines("left out", report.skipped)
    yield from problem_lines("with a note", report.notes)
