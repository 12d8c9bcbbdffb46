"""Backups, exports and checks that can be trusted, also when the library is absent, full or damaged."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from annotate.errors import SightwordsError
from indexer.learning.examples import LessonExamples
from indexer.library import Library
from indexer.records import Failure, IndexOptions
from indexer.workers.worker import attempt
from tests.indexer.running import counts, found, sightwords
from tests.mounting import mounted
from tests.painting import save_photo
from webapp.cli import main

COMMANDS = [
    "export nightly.jsonl",
    "backup copy",
    "check",
    "status",
    "search dog",
    "index",
    "tag list",
    "token list",
]
KILLED_WRITER = """
import os, sys
from indexer.library import Library

library = Library(sys.argv[1])
library.corrections.set("keepsake", [3], True)
os._exit(0)
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_only_setting_up_creates_a_library(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nightly.jsonl").write_text("last night's")
    with pytest.raises(SystemExit, match="1"):
        main([*command.split(), "--library", "absent"])
    assert "no library at" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"nightly.jsonl": "last night's"}


def test_a_mistyped_folder_leaves_no_library(tmp_path):
    assert "cannot be read" in sightwords(tmp_path / "library", "index", tmp_path / "typo", status=1)["error"]
    assert list(tmp_path.iterdir()) == []


def test_a_backup_that_cannot_be_locked_is_still_read(library, tmp_path):
    folder = library.exchange.backup(tmp_path / "share").path
    with closing(sqlite3.connect(f"{folder}/catalog.sqlite", isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")  # to SQLite, a lock that is refused is one that is held
        assert sightwords(folder, "search", "holiday")["total"] == 3


def test_an_empty_library_replaces_no_export(empty_library, tmp_path):
    (tmp_path / "nightly.jsonl").write_text('{"type": "sightwords"}')
    with pytest.raises(SightwordsError, match="is empty"):
        empty_library.exchange.export(tmp_path / "nightly.jsonl")


def test_a_killed_backup_is_no_library_and_can_be_made_again(library, tmp_path):
    (folder := tmp_path / "backup").mkdir()
    (folder / ".0123456789ab.part").write_bytes(library.catalog.path.read_bytes()[:100_000])
    assert "no library" in sightwords(folder, "check", status=1)["error"]
    library.exchange.backup(folder)
    assert [path.name for path in folder.iterdir()] == ["catalog.sqlite"]


@pytest.mark.parametrize("fault", ["full", "read-only"])
@pytest.mark.parametrize("with_log", [False, True])
def test_a_library_that_cannot_be_written_is_searched_exported_and_backed_up(
    fault, with_log, library, tmp_path
):
    library.close()
    code = KILLED_WRITER if with_log else KILLED_WRITER.replace("os._exit(0)", "library.close()")
    subprocess.run([sys.executable, "-c", code, library.path], check=True)
    assert (library.path / "catalog.sqlite-wal").exists() == with_log
    left_out = shutil.ignore_patterns("*-shm", "keywords")
    source = shutil.copytree(library.path, tmp_path / "copy", ignore=left_out)
    with mounted(
        tmp_path / "disk", source if fault == "read-only" else None, "20m", fault == "read-only"
    ) as disk:
        if fault == "full":
            shutil.copytree(source, disk, dirs_exist_ok=True)
            with suppress(OSError):
                (disk / ".filler").write_bytes(bytes(20 * 2**20))
        assert sightwords(disk, "search", "keepsake")["total"] == 1
        assert sightwords(disk, "export", tmp_path / "tags.jsonl")["photos"] == 1
        sightwords(disk, "backup", tmp_path / "backup")
        assert "disk" in sightwords(disk, "tag", "add", "more", "1", status=1)["error"]
    with closing(Library(tmp_path / "backup")) as backup:
        assert found(backup, "keepsake") == {3}


def zero(library, table, column, where):
    with closing(sqlite3.connect(library.catalog.path)) as db, db:
        row = db.execute(f"SELECT rowid, length({column}) FROM {table} WHERE {where}").fetchone()
        with db.blobopen(table, column, row[0]) as blob:
            blob[row[1] // 2 : row[1] // 2 + 512] = bytes(512)


@pytest.mark.parametrize("kind", ["sift", "keypoints"])
@pytest.mark.parametrize("then", ["check", "rebuild", "teach"])
def test_a_damaged_record_is_named_and_computed_again(kind, then, library, tmp_path):
    expected = [library.store.records(key, [5]) for key in library.store.active.values()]
    zero(library, "features", "data", f"photo_id = 5 AND analyser LIKE '{kind}-%'")
    named = "The features of these photos are damaged: 5."
    assert library.check().problems == library.exchange.backup(tmp_path / "backup").damaged == (named,)
    if then == "check":
        assert library.check(repair=True).repaired == (named,)
    elif then == "rebuild":
        assert [note.reason for note in library.index(options=IndexOptions(rebuild=True)).notes] == [named]
    else:
        library.teaching.save("zorp", LessonExamples((1, 2)))
        library.sync_indexes(afresh=True)
        library.index()
    assert [library.store.records(key, [5]) for key in library.store.active.values()] == expected
    assert library.check().problems == ()


def test_a_damaged_model_or_codebook_is_made_again(library):
    library.teaching.save("zorp", LessonExamples((1, 4, 7)))
    expected = found(library, "tag:zorp")
    zero(library, "model_files", "data", "1")
    zero(library, "analysers", "codebook", "key LIKE 'sift-%'")
    checkup = sightwords(library.path, "check", "--repair")
    assert (len(checkup["repaired"]), found(library, "tag:zorp")) == (2, expected)


@pytest.mark.parametrize("damage", ["all zeros", "a sector", "a bit", "cut short"])
def test_a_damaged_thumbnail_is_never_served(damage, library):
    path = library.thumbnails.path(library.photos.contents([1])[1])
    data = bytearray(sound := path.read_bytes())
    if damage == "a bit":
        data[3000] ^= 1
    elif damage == "cut short":
        del data[3000:]
    else:
        start, end = (0, len(data)) if damage == "all zeros" else (2048, 2560)
        data[start:end] = bytes(end - start)
    path.write_bytes(data)
    assert library.check().problems == ("Photos without a sound thumbnail: 1 (ids 1).",)
    library.pictures.thumbnail(1)
    assert path.read_bytes() == sound


@pytest.mark.skipif(os.name == "nt", reason="workers inherit the hook through sitecustomize")
@pytest.mark.parametrize(
    "fault", ["raise MemoryError", "raise OSError(5, 'Input/output error')", "os.kill(os.getpid(), 9)"]
)
def test_a_fault_of_the_machine_does_not_count_against_the_file(
    fault, library, photos, tmp_path, monkeypatch
):
    hook = f"def hook(event, args):\n if event == 'open' and 'good.jpg' in str(args[0]): {fault}"
    (tmp_path / "sitecustomize.py").write_text(f"import os, sys\n{hook}\nsys.addaudithook(hook)")
    save_photo(photos / "good.jpg", seed=30, size=(96, 64))
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        assert len(library.index().failed) == 1
    report = library.index()
    assert (counts(report), report.failed) == ({"added": 1}, [])


def test_only_a_fault_of_the_file_waits_for_it_to_change():
    def refuse():
        raise SightwordsError("It is no picture.")

    assert attempt(refuse).retry_after(1) is None
    assert Failure("", "machine").retry_after(99) == 0
    assert 0 < Failure("", "unknown").retry_after(3) < Failure("", "unknown").retry_after(4)


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(SightwordsError, match=r"needs 3\.31"):
        Library(tmp_path / "library")
