"""What release 0.1.0 stored opens whole.

`format-1.zip` was made by commit 0a35f71 from painted pictures: a `sift` library, a model, an export, and
`answers.json`, which is what that release said of them. To keep it small, its catalog lacks its copies of the
shipped codebooks. They were the shipped files byte for byte, and are put back here.
"""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from annotate.codebook import codebook_file, shipped_with_key
from indexer.catalog.migrations import FORMAT_VERSION
from indexer.library import Library
from tests.conftest import SIFT
from tests.filming import save_video
from tests.indexer.running import counts, sightwords
from tests.mounting import mounted

KILLED_MIGRATION = """
import os, sys
from indexer.catalog.migrations import CONVERSIONS
from indexer.library import Library

convert = CONVERSIONS[2]
CONVERSIONS[2] = lambda db: (convert(db), os.kill(os.getpid(), 9))
Library(sys.argv[1])
"""


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), home := tmp_path / "released")
    with closing(sqlite3.connect(home / "library" / "catalog.sqlite")) as db, db:
        for (key,) in db.execute("SELECT key FROM codebooks").fetchall():
            db.execute(
                "UPDATE codebooks SET data = ? WHERE key = ?", [codebook_file(shipped_with_key(key)), key]
            )
        db.execute("UPDATE folders SET path = ?", [os.fsencode(home / "photos")])
        for path, mtime in db.execute("SELECT path, mtime_ns FROM files").fetchall():
            os.utime(home / "photos" / os.fsdecode(path), ns=(mtime, mtime))
    return home


@pytest.fixture
def answers(released):
    return json.loads((released / "answers.json").read_text())


def version(home):
    with closing(sqlite3.connect(home / "library" / "catalog.sqlite")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def described(photo):
    tags = [[tag.name, tag.score, tag.source, list(tag.regions)] for tag in photo.tags]
    return {
        "id": photo.id,
        "hidden": photo.hidden,
        "rejected": list(photo.rejected),
        "taken": photo.taken,
        "tags": tags,
    }


def assert_whole(library, released, answers):
    found = {path: described(library.photos.find(released / "photos" / path)) for path in answers["photos"]}
    assert found == answers["photos"]
    hits = {query: [hit.photo.id for hit in library.search(query).hits] for query in answers["searches"]}
    assert hits == answers["searches"]


def test_a_library_answers_as_it_did_before_and_after_its_next_run(released, answers):
    with closing(Library(released / "library")) as library:
        assert_whole(library, released, answers)
        kite = answers["photos"]["kites/kite-2.jpg"]["id"]
        assert [hit.photo.id for hit in library.examples.similar(kite, limit=5).hits] == answers["similar"]
        assert (library.teaching.list(), len(library.teaching.examples("Zorp").yes)) == (("Zorp",), 2)
        assert (library.check().problems, library.status().pending) == ((), {"scene": 0, "keypoints": 0})
        serial = library.store.latest_serial()
        report = library.index()
        assert (report.added, report.removed, report.failed, library.store.latest_serial()) == (
            0,
            0,
            [],
            serial,
        )
        assert_whole(library, released, answers)
        assert counts(library.index()) == {}
    assert version(released) == FORMAT_VERSION


def test_its_next_scan_reads_dates_and_places_anew(released, answers):
    with closing(sqlite3.connect(released / "library" / "catalog.sqlite")) as db, db:
        db.execute("UPDATE files SET metadata = json_set(metadata, '$.town', 'Stale', '$.taken', NULL)")
    with closing(Library(released / "library")) as library:
        assert library.search("place:stale").total and not library.search("taken:1900..").total
        library.index()
        assert not library.search("place:stale").total
        assert_whole(library, released, answers)
        assert {hit.photo.metadata.taken_source for hit in library.search("").hits} == {"exif"}


def test_its_history_still_works(released, answers):
    with closing(Library(released / "library")) as library:
        library.corrections.undo(answers["undo"])
        assert library.search("mistake").total == 0
        (released / "fence-3.jpg").rename(released / "photos" / "back.jpg")
        library.index()
        assert library.search('tag:"Grandma\'s"').total == 2
        library.tag_naming.restore("holiday")
        assert [hit.photo.id for hit in library.search("tag:holiday").hits] == answers["searches"]["Urlaub"]


def test_an_export_and_a_model_make_the_same_library_again(released, answers, empty_library):
    empty_library.index([released / "photos"], SIFT)
    empty_library.add_model(released / "things.npz")
    report = empty_library.exchange.import_file(released / "export.jsonl")
    assert (report.concepts, report.kept, len(report.unmatched)) == (1, [], 1)
    for path, expected in answers["photos"].items():
        photo = described(empty_library.photos.find(released / "photos" / path))
        assert (photo["hidden"], photo["rejected"]) == (expected["hidden"], expected["rejected"])
        # The taught tag is learned again, so only its examples are sure to be as they were.
        given, wanted = (
            [t for t in each["tags"] if t[0] != "Zorp" or t[2] == "user"] for each in (photo, expected)
        )
        assert {tag[0]: tag[1] for tag in given} == pytest.approx(
            {tag[0]: tag[1] for tag in wanted}, abs=0.05
        )
        assert [tag[3] for tag in given if tag[2] == "user"] == [tag[3] for tag in wanted if tag[2] == "user"]


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_a_kill_during_the_migration_leaves_format_1_whole(released, answers):
    run = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, released / "library"], check=False)
    assert (run.returncode, version(released)) == (-signal.SIGKILL, 1)
    with closing(Library(released / "library")) as library:
        assert_whole(library, released, answers)


def test_on_a_read_only_disk_it_is_searched_and_backed_up_unchanged(released, answers, tmp_path):
    with mounted(tmp_path / "disk", source=released / "library", read_only=True) as disk:
        assert sightwords(disk, "search", "Urlaub")["total"] == len(answers["searches"]["Urlaub"])
        sightwords(disk, "backup", tmp_path / "backup")
    assert version(released) == 1
    with closing(Library(tmp_path / "backup")) as backup:
        assert_whole(backup, released, answers)


def test_the_videos_that_it_skipped_are_picked_up(released):
    path = save_video(released / "photos" / "film.mp4")
    with closing(sqlite3.connect(released / "library" / "catalog.sqlite")) as db, db:
        sql = "INSERT INTO problems SELECT id, ?, 'skipped', 'Videos are not indexed.', NULL FROM folders"
        db.execute(sql, [b"film.mp4"])
    with closing(Library(released / "library")) as library:
        assert str(path) not in [each.path for each in library.index(options=SIFT).skipped]
        assert [hit.photo.path for hit in library.search("type:video").hits] == [str(path)]
