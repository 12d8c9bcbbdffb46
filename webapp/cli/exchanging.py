"""The commands that carry a library's contents out and in: `backup`, `export` and `import`."""

from collections.abc import Iterator
from datetime import datetime

import click

from indexer.exchange.archive import Contents
from indexer.exchange.reports import SidecarReport
from webapp.cli.command import TEXT, Command, open_library
from webapp.cli.output import emit, problem_lines
from webapp.documents import to_json
from webapp.wording import counted


def _dated_name(kind: str) -> str:
    return f"sightwords-{kind}-{datetime.now():%Y%m%d-%H%M%S}"


@click.command(cls=Command)
@click.argument("folder", required=False)
def backup(folder: str | None) -> None:
    """Copy the library, even while it is in use, to a new FOLDER; by default, a dated one here.

    The backup is itself a library. It holds no photos, passwords, tokens or share links.
    """
    report = open_library().exchange.backup(folder or _dated_name("backup"))
    lines = [f"Backed up to {report.path}. To restore, use that folder as --library.", *report.damaged]
    advice = ["The backup leaves these out. Run `sightwords check --repair` on the library."]
    emit(to_json(report), lines + advice * bool(report.damaged))


@click.command(cls=Command)
@click.argument("file", required=False)
@click.option(
    "--format", type=click.Choice(["jsonl", "csv", "zip"]), help="By default, FILE's suffix decides."
)
@click.option("--query", type=TEXT, metavar="QUERY", help="Export only its hits.")
@click.option("--resized", is_flag=True, help="In a ZIP: smaller copies, without positions.")
@click.option("--xmp", is_flag=True, help="Write XMP sidecars for darktable, digiKam and Lightroom.")
@click.option("--model-tags", is_flag=True, help="With --xmp: write the models' tags too.")
@click.option("--dry-run", is_flag=True, help="With --xmp: list what would change, and write nothing.")
def export(
    file: str | None,
    format: str | None,
    query: str | None,
    resized: bool,
    xmp: bool,
    model_tags: bool,
    dry_run: bool,
) -> None:
    """Write all that people entered as JSON Lines, every photo's tags as CSV, or photos as a ZIP file.

    By default, FILE is a dated one here.
    """
    is_zip = format == "zip" if format else (file or "").lower().endswith(".zip")
    if resized and not is_zip:
        raise click.UsageError("--resized goes with a ZIP file.")
    if xmp and (file or format):
        raise click.UsageError("--xmp writes beside the photos, so it takes no FILE or --format.")
    if (model_tags or dry_run) and not xmp:
        raise click.UsageError(f"{'--model-tags' if model_tags else '--dry-run'} goes with --xmp.")
    library = open_library()
    choose = library.searcher.all_tiles if resized else library.searcher.all_hits
    only = None if query is None else choose(query)
    if xmp:
        report = library.exchange.export_sidecars(model_tags, dry_run, only)
        emit(to_json(report), _sidecar_lines(report))
        return
    file = file or f"{_dated_name('export')}.{format or 'jsonl'}"
    if is_zip:
        contents: Contents = "resized" if resized else "originals"
        if only is None:
            only = library.searcher.ranked_ids("").tolist() if resized else library.photos.ids()
        exported = library.exchange.export_archive(file, contents, only)
    else:
        exported = library.exchange.export(file, format, only)
    summary = f"Exported {counted(exported.photos, 'photo')} to {exported.path}."
    emit(to_json(exported), [summary, *problem_lines("left out", exported.left_out)])


def _sidecar_lines(report: SidecarReport) -> Iterator[str]:
    for change in report.changes if report.dry_run else ():
        words = [*(f"+{name}" for name in change.added), *(f"-{name}" for name in change.removed)]
        yield f"{change.path}: {', '.join(words) or 'the same keywords, recorded anew'}"
    verb = "would be written" if report.dry_run else "written"
    yield f"{counted(report.written, 'sidecar')} {verb}, {report.unchanged:,} unchanged"
    yield from problem_lines("left as they are", report.failed)


@click.command("import", cls=Command)
@click.argument("file")
def import_(file: str) -> None:
    """Read an export, or a catalogue's tags.csv, into the library. Index the photos first."""
    report = open_library(create=True).exchange.import_file(file)
    summary = (
        f"{counted(report.photos, 'photo')} found: {counted(report.tags, 'new tag')}, "
        f"{counted(report.details, 'new detail')}, {report.unchanged:,} known already, "
        f"{report.renamed:,} renamed, {report.hidden:,} hidden, {counted(report.concepts, 'taught tag')}"
    )
    unmatched = problem_lines("not in the library", report.unmatched)
    emit(
        to_json(report), [summary, *unmatched, *problem_lines("where the library's word stands", report.kept)]
    )
