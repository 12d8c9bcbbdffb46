"""The library's part for backup, export and import. All of it works while a job runs."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.errors import SightwordsError
from annotate.tables import read_text
from indexer.catalog.database import FILE_NAME
from indexer.exchange.entries import CONCEPT_LIST, gather
from indexer.exchange.importing import Importer
from indexer.exchange.json_lines import read_json_lines, write_json_lines
from indexer.exchange.reports import Exported, ImportReport, SidecarReport
from indexer.exchange.sidecar_export import write_sidecars
from indexer.exchange.tag_table import read_tag_table, write_tag_table
from indexer.files.replacing import replacing
from indexer.paths import typed_path
from indexer.records import Photo

if TYPE_CHECKING:
    from indexer.library import Library

FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
}
BESIDE_CATALOG = (CONCEPT_LIST, "credentials.json")
"""The files of a library that are neither the catalog nor derived from it."""
PHOTOS_AT_ONCE = 1000


class Exchange:
    def __init__(self, library: "Library") -> None:
        self._library = library

    def backup(self, path: str | Path) -> Path:
        """Into a new or empty folder, which is then a library itself, as of one moment."""
        folder = _absolute(path)
        with _explained(folder):
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise SightwordsError(f"{folder} exists already. Name a new or empty folder for the backup.")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(OSError):  # some drives know no permissions
                folder.chmod(0o700)
            with replacing(folder / FILE_NAME) as draft, closing(sqlite3.connect(draft)) as copy:
                self._library.catalog.connection.backup(copy)
                if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise SightwordsError(
                        "The catalog is damaged, so no backup was made. Keep the older ones."
                    )
                for name in BESIDE_CATALOG:
                    if (self._library.path / name).exists():
                        shutil.copy(self._library.path / name, folder / name)
        return folder

    def export(self, path: str | Path, format: str | None = None) -> Exported:
        """JSON Lines holds what people entered; CSV, every file. By default the suffix decides."""
        path = _absolute(path)
        format = format or FORMATS.get(path.suffix.lower(), "jsonl")
        if format not in FORMATS.values():
            raise SightwordsError(f'"{format}" is not a format to export to. Choose jsonl or csv.')
        with _explained(path):
            foreign = not path.is_file() or path.suffix.lower() not in FORMATS
            if path in (self._library.path / name for name in BESIDE_CATALOG) or (path.exists() and foreign):
                raise SightwordsError(f"{path} cannot be an earlier export, so it is not replaced.")
            with replacing(path) as draft:
                if format == "csv":
                    count = self._library.count()
                    write_tag_table(self._photos(), draft)
                else:
                    entries = gather(self._library)
                    count = len(entries.photos)
                    write_json_lines(entries, draft)
        return Exported(str(path), format, count)

    def export_sidecars(self, model_tags: bool = False) -> SidecarReport:
        return write_sidecars(self._photos(), model_tags)

    def import_file(self, path: str | Path) -> ImportReport:
        """An export, a `tags.csv`, or a folder that holds one. The content decides which."""
        path = typed_path(path).absolute()
        path = path / "tags.csv" if path.is_dir() else path
        is_json = read_text(path).lstrip().startswith(("{", "["))
        entries = read_json_lines(path) if is_json else read_tag_table(path)
        with _explained(self._library.path):
            return Importer(self._library).run(entries, path.parent.resolve())

    def _photos(self) -> Iterator[Photo]:
        photos = self._library.photos
        ids = sorted(photos.ids() + photos.hidden_ids())
        for start in range(0, len(ids), PHOTOS_AT_ONCE):
            yield from photos.many(ids[start : start + PHOTOS_AT_ONCE])


def _absolute(path: str | Path) -> Path:
    return typed_path(path).resolve()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise SightwordsError(f"{path} cannot be written: {reason}.") from error
