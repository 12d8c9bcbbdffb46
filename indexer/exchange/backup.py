"""A backup: a copy of the catalog and of the few files beside it, which is itself a library."""

import shutil
from contextlib import suppress
from pathlib import Path

from annotate.errors import SightwordsError
from indexer.catalog.concept_file import CONCEPT_LIST
from indexer.catalog.database import FILE_NAME, Catalog
from indexer.catalog.integrity import copy_catalog
from indexer.exchange.reports import BackupReport
from indexer.files.replacing import replacing

BESIDE_CATALOG = (CONCEPT_LIST, "credentials.json")
"""The files of a library that are neither the catalog nor derived from it."""


def back_up(catalog: Catalog, folder: Path) -> BackupReport:
    """Into a new or empty folder. The catalog arrives last, so a backup that was cut off is no library."""
    if folder.exists():
        left_by_a_kill = [*folder.glob(".*.part"), *folder.glob(".*.part-journal")]
        if not folder.is_dir() or {*folder.iterdir()} - {*left_by_a_kill}:
            raise SightwordsError(f"{folder} exists already. Name a new or empty folder for the backup.")
        for path in left_by_a_kill:
            path.unlink()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # some drives know no permissions
        folder.chmod(0o700)
    with replacing(folder / FILE_NAME) as draft:
        damaged = copy_catalog(catalog, draft)
        for name in BESIDE_CATALOG:
            if (catalog.path.parent / name).exists():
                shutil.copyfile(catalog.path.parent / name, folder / name)
                with suppress(OSError):
                    shutil.copymode(catalog.path.parent / name, folder / name)
    return BackupReport(str(folder), tuple(damaged))
