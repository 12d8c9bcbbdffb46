"""Crashes, full disks, damage and contention, through the whole library."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from annotate.errors import SightwordsError
from benchmarks.kills import state_of
from benchmarks.support import SIGHTWORDS
from indexer.library import Library
from indexer.records import PROMPT_TRIES, IndexOptions
from indexer.workers import isolation
from tests.indexer.running import counts, found, sightwords
from tests.painting import save_photo

needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs signals and resource limits")
QUERIES = ("", "holiday", "folder:new", "ball -taken:2016")

SIGNALLED_RUN = """
import os, sys
from indexer.catalog.files import Files
from webapp.cli import main

link, number, calls = Files.link, int(sys.argv.pop(1)), [0] * int(sys.argv.pop(1))

def signalling(*arguments):
    link(*arguments)
    calls.pop()
    if not calls:
        Files.link = link
        os.killpg(0, number)

Files.link = signalling
main()
"""
"""Signals its own process group, workers and all, in the middle of its nth change to the catalog."""

POISON = """
import os, sys, time

def on_event(event, arguments):
    if event == "open" and str(arguments[0]).endswith("crashes.jpg"):
        os._exit(139)
    if event == "open" and str(arguments[0]).endswith("hangs.jpg"):
        time.sleep(3600)

sys.addaudithook(on_event)
"""
"""As a sitecustomize module, it makes two files do to a worker what a decoder's bug would."""

CTRL_C_ON_STARTING = """
import os, signal, sys

if "--process-name" in sys.orig_argv:
    os.killpg(0, signal.SIGINT)
"""


def interrupted(command, library, **options):
    """In a process group of its own, and open to Ctrl-C even where the tests run in the background."""
    run = subprocess.run(
        [*command, "--library", library.path],
        capture_output=True,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )
    assert run.returncode != 0
    assert "Traceback" not in run.stderr


@pytest.fixture
def unbroken(library, photos, tmp_path):
    """Changes the photos, and gives the state that an undisturbed update of `library` reaches."""
    for seed in range(10, 16):
        save_photo(photos / "new" / f"{seed}.jpg", seed=seed, size=(160, 120), mtime=seed)
    shutil.copy2(photos / "new" / "10.jpg", photos / "new" / "copy.jpg")
    save_photo(photos / "kites" / "kite-1.jpg", "kite", 1, keywords=["edited"], mtime=20)
    (photos / "balls" / "ball-0.jpg").rename(photos / "new" / "moved.jpg")
    (photos / "fences" / "fence-0.jpg").unlink()
    library.close()
    with closing(Library(shutil.copytree(library.path, tmp_path / "reference"))) as reference:
        assert counts(reference.index()) == {"added": 7, "changed": 1, "moved": 1, "removed": 1}
    return state_of(reference.path, QUERIES)


@needs_posix
def test_kills_and_ctrl_c_lose_only_the_batch_in_hand(library, unbroken):
    for number, change in [(signal.SIGKILL, 2), (signal.SIGINT, 3), (signal.SIGKILL, 2)]:
        interrupted([sys.executable, "-c", SIGNALLED_RUN, str(number.value), str(change), "index"], library)
        assert library.jobs.history()[0].state == ("cancelled" if number == signal.SIGINT else "interrupted")
        assert found(library, "") == set(library.photos.ids())
    assert library.index().moved == 0  # the first run had committed that
    assert state_of(library.path, QUERIES) == unbroken
    library.sync_indexes(afresh=True)  # where the batches happened to end must leave no trace
    assert state_of(library.path, QUERIES) == unbroken


@needs_posix
def test_ctrl_c_is_quiet_while_a_worker_is_still_starting(library, photos, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CTRL_C_ON_STARTING)
    save_photo(photos / "newcomer.jpg", seed=10)
    interrupted([*SIGHTWORDS, "index"], library, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert library.jobs.history()[0].state == "cancelled"


@needs_posix
def test_a_full_disk_is_named_and_the_next_run_resumes(library, unbroken):
    import resource

    def room_for(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    for size in (0, 400_000):
        error = sightwords(library.path, "index", status=1, preexec_fn=room_for(size))["error"]
        assert "disk" in error or "cannot be written" in error
        assert found(library, "") == set(library.photos.ids())
    assert library.index().failed == []
    assert state_of(library.path, QUERIES) == unbroken


@pytest.mark.parametrize(
    ("name", "reason"), [("crashes.jpg", "crashed a worker"), ("hangs.jpg", "took over")]
)
def test_a_file_that_stops_a_worker_is_isolated_and_remembered(
    name, reason, library, photos, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(POISON)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    if name == "hangs.jpg":
        monkeypatch.setattr(isolation, "HANG_SECONDS", 4)
    for seed, each in enumerate(["before.jpg", name, "after.jpg"], 10):
        save_photo(photos / each, seed=seed, mtime=seed)
    report = library.index()
    assert (report.added, [problem.path for problem in report.failed]) == (2, [str(photos / name)])
    assert reason in report.failed[0].reason

    if name == "hangs.jpg":
        return
    # Low memory crashes a worker too, so the file gets a few more tries before it has to wait.
    for _ in range(PROMPT_TRIES - 1):
        assert library.index().failed == report.failed
    stages = set()
    assert library.index(progress=lambda stage, *_: stages.add(stage)).failed == report.failed
    assert "Indexing" not in stages


def test_search_is_consistent_through_a_rebuild(library):
    def answers():
        similar = library.examples.similar(library.photos.ids()[0], limit=5)
        return [library.search(query, facets=True) for query in QUERIES], similar

    expected, rounds = answers(), 0
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(library.index, options=IndexOptions(rebuild=True))
        while not job.done():
            assert answers() == expected
            rounds += 1
            threading.Event().wait(0.02)
    assert (job.result().failed, answers()) == ([], expected)
    assert rounds


def test_an_open_library_sees_what_the_command_changed(library, photos):
    path = save_photo(photos / "newcomer.jpg", seed=10)
    assert found(library, "newcomer") == set()
    assert library.examples.similar(path.read_bytes()).hits
    sightwords(library.path, "index")
    sightwords(library.path, "tag", "add", "keepsake", path)
    photo_id = library.photos.find(path).id
    assert found(library, "newcomer keepsake") == {photo_id}
    assert library.examples.similar(path.read_bytes()).hits[0].photo.id == photo_id


def test_during_a_job_corrections_and_backups_work_and_a_second_job_waits(library, photos, tmp_path):
    running, told, messages = threading.Event(), threading.Event(), []

    def hold(*_):
        running.set()
        assert told.wait(300)

    def listen(stage, *_):
        messages.append(stage)
        told.set()

    with ThreadPoolExecutor(1) as pool, closing(Library(library.path)) as other:
        first = pool.submit(library.index, progress=hold)
        assert running.wait(300)
        try:
            other.corrections.set("keepsake", [3], True)
            assert found(library, "keepsake") == {3}
            with closing(Library(other.exchange.backup(tmp_path / "backup").path)) as backup:
                assert (found(backup, "keepsake"), backup.jobs.current()) == ({3}, None)
            with pytest.raises(SightwordsError, match=f"process {os.getpid()} holds the library"):
                other.remove_folder(photos)
            assert other.index(progress=listen).unchanged == first.result().unchanged == 18
        finally:
            told.set()
    assert f"process {os.getpid()} holds the library" in messages[0]


def scramble(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 64] = bytes(range(64))
    path.write_bytes(data)


DAMAGE = {
    "deleted": shutil.rmtree,
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "scrambled": scramble,
}


def damage(library, how):
    for folder in (library.path / "keywords", library.path / "visual"):
        for path in [folder] if how == "deleted" else [p for p in folder.rglob("*") if p.is_file()]:
            DAMAGE[how](path)


@pytest.mark.parametrize("how", DAMAGE)
def test_damaged_indexes_are_rebuilt_by_a_search_or_a_run(how, library):
    expected = state_of(library.path, QUERIES)
    damage(library, how)
    assert state_of(library.path, QUERIES) | {"check": ()} == expected
    library.index()
    damage(library, how)
    with closing(Library(library.path)) as reopened:
        reopened.index()
    assert state_of(library.path, QUERIES) == expected


def test_check_finds_damage_and_repairs_it_on_request(library):
    expected = state_of(library.path, QUERIES)
    damage(library, "scrambled")
    shutil.rmtree(library.path / "thumbnails")
    problems = " ".join(sightwords(library.path, "check", status=1)["problems"])
    assert all(word in problems for word in ("keyword", "visual", "thumbnail"))
    assert sightwords(library.path, "check", "--repair")["ok"]
    assert state_of(library.path, QUERIES) == expected


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", ["newer", "damaged", "emptied"])
def test_a_newer_or_ruined_catalog_is_refused_untouched(fault, library, photos):
    library.close()
    if fault == "newer":
        with closing(sqlite3.connect(library.catalog.path)) as db:
            db.execute("PRAGMA user_version = 99")
    else:
        library.catalog.path.write_bytes(b"ruined" * 1000 * (fault == "damaged"))
    before = files_of(library.path)
    error = sightwords(library.path, "index", photos, status=1)["error"]
    assert ("Upgrade" if fault == "newer" else "backup") in error
    assert files_of(library.path) == before
