"""The commands that look after a library: `status`, `check`, `folders` and `models`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from indexer.status import Folder, ModelInfo, Status
from webapp.cli.command import TEXT, Command, CommandGroup, open_library
from webapp.cli.output import emit, table
from webapp.cli.progress import progress_bar
from webapp.documents import to_json
from webapp.wording import counted

LISTED_NAMES = 5


@click.command(cls=Command)
def status() -> None:
    """Show what the library holds, and the running job."""
    found = open_library().status()
    emit(to_json(found), _status_lines(found))


def _status_lines(found: Status) -> Iterator[str]:
    job = found.job
    rows = {
        "library": found.library,
        "features": found.features,
        "concept list": found.concept_list if found.features == "full" else None,
        "text read in": {"likely": "likely photos", "all": "all photos", "none": "no photos"}[found.text],
        "thorough": "yes" if found.thorough else None,
        "photos": f"{found.photos:,} in {counted(found.files, 'file')}; {found.hidden:,} hidden",
        "not indexed": f"{found.failed:,} unreadable, {found.skipped:,} left out",
        "still due": ", ".join(f"{name} {due:,}" for name, due in found.pending.items() if due) or None,
        "excluded": "  ".join(found.excluded) or None,
        "disk": f"{found.disk_bytes / 1e6:,.1f} MB",
        "job": job and f"{job.kind} by {job.holder}: {job.stage} {job.done:,}/{job.total:,}",
    }
    yield from table((), rows.items())
    if found.notice:
        yield from ("", found.notice)
    if found.folders:
        yield from ("", *_folder_lines(found.folders))
    if found.models:
        yield from ("", *_model_lines(found.models))


@click.command(cls=Command)
@click.option("--repair", is_flag=True, help="Rebuild whatever is damaged or missing.")
def check(repair: bool) -> None:
    """Check the catalog, the indexes and the thumbnails. Ends with status 1 if a problem remains."""
    library = open_library()
    with progress_bar() as progress:
        checkup = library.check(repair, progress)
    lines = [f"Repaired: {problem}" for problem in checkup.repaired] + list(checkup.problems)
    if not checkup.problems:
        lines.append("The library is sound.")
    elif not repair:
        lines.append("Run `sightwords check --repair`.")
    else:
        lines.append("If files have moved, or a drive was offline, run `sightwords index` and repair again.")
    emit({"ok": not checkup.problems, **to_json(checkup)}, lines)
    click.get_current_context().exit(1 if checkup.problems else 0)


@click.group(cls=CommandGroup)
def folders() -> None:
    """The folders that the library indexes. `index` and `serve` add them."""


@folders.command("list")
def list_folders() -> None:
    """List the folders."""
    found = open_library().folders.list()
    emit(to_json(found), _folder_lines(found))


@folders.command("remove")
@click.argument("folder")
def remove_folder(folder: str) -> None:
    """Forget a folder. Its files stay as they are, and what people entered is kept for its return."""
    files = open_library().remove_folder(folder)
    emit({"folder": folder, "removed": files}, [f"Forgot {folder} and its {counted(files, 'file')}."])


@folders.command()
@click.argument("old")
@click.argument("new")
def relocate(old: str, new: str) -> None:
    """Say that a folder has moved. Nothing is computed again."""
    open_library().relocate_folder(old, new)
    emit({"old": old, "new": new}, [f"{old} is now {new}."])


def _folder_lines(found: Sequence[Folder]) -> list[str]:
    rows = [(f"{each.files:,}", "online" if each.available else "offline", each.path) for each in found]
    return table(("files", "state", "folder"), rows)


@click.group(cls=CommandGroup)
def models() -> None:
    """The models that tag the library."""


@models.command("add")
@click.argument("model", type=click.Path(path_type=Path))
def add_model(model: Path) -> None:
    """Install a model file under its name, replacing any of that name, and tag the library with it."""
    library = open_library(create=True)
    with progress_bar() as progress:
        added = library.add_model(model, progress)
    emit(to_json(added), _model_lines([added]))


@models.command("list")
def list_models() -> None:
    """List the models."""
    found = open_library().models.list()
    emit(to_json(found), _model_lines(found))


@models.command("remove")
@click.argument("name", type=TEXT)
def remove_model(name: str) -> None:
    """Remove a model, and the tags that it gave."""
    open_library().remove_model(name)
    emit({"removed": name}, [f"Removed {name} and its tags."])


def _model_lines(found: Sequence[ModelInfo]) -> list[str]:
    def tags(names: Sequence[str]) -> str:
        more = f" and {len(names) - LISTED_NAMES:,} more" if len(names) > LISTED_NAMES else ""
        return ", ".join(names[:LISTED_NAMES]) + more

    rows = [(model.name, model.origin, model.kind, model.features, tags(model.names)) for model in found]
    return table(("model", "origin", "kind", "features", "tags"), rows)
