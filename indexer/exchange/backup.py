"""A backup: a copy of the catalog and of the concept list, which is itself a library.

It holds no password, token or share link. Restoring it would revive those that were withdrawn since, and show
their holders the photos that were hidden since.
"""

import json
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from annotate.errors import SightwordsError
from indexer.catalog.concept_file import CONCEPT_LIST
from indexer.catalog.database import FILE_NAME, Catalog
from indexer.catalog.integrity import copy_catalog
from indexer.exchange.reports import BackupReport
from indexer.files.replacing import replacing

CREDENTIALS = "credentials.json"
BESIDE_CATALOG = (CONCEPT_LIST, CREDENTIALS)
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
        with suppress(FileNotFoundError):
            shutil.copyfile(catalog.path.with_name(CONCEPT_LIST), folder / CONCEPT_LIST)
        if _has_password(catalog.path.with_name(CREDENTIALS)):
            # One that nothing matches. With none, a proxy that was left running might be let in.
            locked = {"session_key": secrets.token_hex(), "passwords": {"operator": ""}, "tokens": []}
            (folder / CREDENTIALS).write_text(json.dumps(locked))
    return BackupReport(str(folder), tuple(damaged))


def _has_password(credentials: Path) -> bool:
    try:
        return bool(json.loads(credentials.read_bytes())["passwords"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return credentials.exists()  # a damaged file may have had one
