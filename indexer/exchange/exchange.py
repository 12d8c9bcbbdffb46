"""The library's part for backup, export and import. All of it works while a job runs."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.tables import read_text
from indexer.catalog.corrections import Corrections
from indexer.catalog.database import Catalog
from indexer.catalog.files import Files
from indexer.catalog.folders import Folders
from indexer.catalog.identities import Identities
from indexer.catalog.models import Models
from indexer.catalog.photos import Photos
from indexer.exchange.archive import Archive, Contents
from indexer.exchange.backup import BESIDE_CATALOG, back_up
from indexer.exchange.entries import gather
from indexer.exchange.importing import Importer
from indexer.exchange.json_lines import read_json_lines, write_json_lines
from indexer.exchange.matching import Matcher
from indexer.exchange.reports import BackupReport, Exported, ImportReport, SidecarReport
from indexer.exchange.sidecar_export import SidecarExport
from indexer.exchange.tag_table import read_tag_table, write_tag_table
from indexer.files.replacing import replacing
from indexer.paths import typed_path
from indexer.pictures.originals import Pictures
from indexer.pictures.playback import Playback

FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
}


class Exchange:
    def __init__(
        self,
        catalog: Catalog,
        photos: Photos,
        corrections: Corrections,
        models: Models,
        pictures: Pictures,
        playback: Playback,
        relearn: Callable[[str], None],
        imported: Callable[[], None],
    ) -> None:
        """`relearn` learns a taught tag from its examples, and `imported` is called after an import."""
        self._catalog, self._photos, self._corrections, self._models = catalog, photos, corrections, models
        self._pictures, self._playback = pictures, playback
        self._relearn, self._imported = relearn, imported

    def backup(self, path: str | Path) -> BackupReport:
        """Into a new or empty folder, which is then a library itself, as of one moment."""
        with _explained(folder := _absolute(path)):
            return back_up(self._catalog, folder)

    def export(
        self, path: str | Path, format: str | None = None, only: Sequence[int] | None = None
    ) -> Exported:
        """JSON Lines holds what people entered, and the text; CSV, every file. By default the suffix decides.

        With `only`, it is about those photos alone.
        """
        path = _absolute(path)
        format = format or FORMATS.get(path.suffix.lower(), "jsonl")
        if format not in FORMATS.values():
            raise SightwordsError(f'"{format}" is not a format to export to. Choose jsonl or csv.')
        with _explained(path):
            self._check_target(path)
            with replacing(path) as draft:
                if format == "csv":
                    count = len(ids := self._ids(only))
                    write_tag_table(self._photos.each(ids), draft)
                else:
                    entries = gather(self._catalog, self._corrections, self._models, only)
                    count = len(entries.photos)
                    write_json_lines(entries, self._photos.with_text(self._ids(only)), draft)
        return Exported(str(path), format, count)

    def export_archive(self, path: str | Path, contents: Contents, photo_ids: Sequence[int]) -> Exported:
        """The photos themselves, as a new ZIP file."""
        with _explained(path := _absolute(path)):
            if path.exists():
                raise SightwordsError(f"{path} exists already, and may hold the only copies of other photos.")
            archive = Archive(self._photos.each(photo_ids), self._pictures, self._playback, contents)
            with replacing(path) as draft, draft.open("wb") as file:
                file.writelines(archive)
        return Exported(str(path), "zip", archive.included, tuple(archive.left_out))

    def export_sidecars(
        self, model_tags: bool = False, dry_run: bool = False, only: Sequence[int] | None = None
    ) -> SidecarReport:
        library_id = self._catalog.library_id()
        export = SidecarExport(library_id, self._pictures.verified_paths, model_tags, dry_run)
        return export.run(self._photos.each(self._ids(only)))

    def import_file(self, path: str | Path) -> ImportReport:
        """An export, a `tags.csv`, or a folder that holds one. The content decides which."""
        path = typed_path(path).absolute()
        path = path / "tags.csv" if path.is_dir() else path
        is_json = read_text(path).lstrip().startswith(("{", "["))
        entries = read_json_lines(path) if is_json else read_tag_table(path)
        with _explained(self._catalog.path.parent):
            matcher = Matcher(Files(self._catalog), Identities(self._catalog), path.parent.resolve())
            report = Importer(self._catalog, self._corrections, self._relearn).run(entries, matcher)
        self._imported()
        return report

    def _check_target(self, path: Path) -> None:
        """An export replaces only what may be an earlier export, and never with nothing."""
        library = self._catalog.path.parent
        is_foreign = path.exists() and not (
            path.is_file() and path.suffix.lower() in FORMATS and _starts_as_export(path)
        )
        if is_foreign or path in (library / name for name in BESIDE_CATALOG):
            raise SightwordsError(f"{path} cannot be an earlier export, so it is not replaced.")
        if path.exists() and not (Folders(self._catalog).roots() or Identities(self._catalog).with_entries()):
            raise SightwordsError(f"The library {library} is empty, so {path} is not replaced.")

    def _ids(self, only: Sequence[int] | None) -> Sequence[int]:
        return sorted(self._photos.ids() + self._photos.hidden_ids()) if only is None else only


def _starts_as_export(path: Path) -> bool:
    """A catalogue's tags.csv and a JSON sidecar have an export's suffix too. An empty file is no loss."""
    with path.open("rb") as file:
        first_line = file.readline(1000)
    return not first_line or b"model_tags" in first_line or b'"sightwords"' in first_line


def _absolute(path: str | Path) -> Path:
    return typed_path(path).resolve()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise SightwordsError(f"{path} cannot be written: {reason}.") from error
