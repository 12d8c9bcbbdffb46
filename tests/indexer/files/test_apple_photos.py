import sqlite3
from contextlib import closing

import pytest

from indexer.files.metadata.gathering import read_metadata
from tests.painting import save_photo


@pytest.mark.parametrize("table", ["ZASSET", "ZGENERICASSET"])
def test_what_photos_has_hidden_or_deleted_is_private_and_its_package_is_only_read(table, tmp_path):
    package = tmp_path / "My #1.photoslibrary"
    paths = [save_photo(package / "originals" / "A" / f"{name}.jpeg") for name in ("A1", "A2", "A3", "A3_4")]
    (folder := package / "database").mkdir()

    def private():
        before = {path: path.read_bytes() for path in folder.glob("*[el]")}, sorted(folder.iterdir())
        found = [read_metadata(path, name=str(path)).private for path in paths]
        assert before == ({path: path.read_bytes() for path in before[0]}, sorted(folder.iterdir()))
        return found

    assert private() == [False] * 4
    with closing(sqlite3.connect(folder / "Photos.sqlite", isolation_level=None)) as photos:
        photos.executescript(
            f"PRAGMA journal_mode = WAL; CREATE TABLE {table} (ZUUID, ZHIDDEN, ZTRASHEDSTATE);"
            f"INSERT INTO {table} VALUES ('A1', 0, 0), ('A2', 1, 0), ('A3', 0, 1);"
        )
        assert private() == [False, True, True, True]  # while it is only in the log
    assert private() == [False, True, True, True]

    (folder / "Photos.sqlite").write_text("damaged " * 100)
    (folder / "Photos.sqlite-wal").touch()
    with pytest.raises(OSError, match="says whether it is hidden"):
        private()
