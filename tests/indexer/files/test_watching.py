import os
import sys
import threading

import pytest
import watchfiles

from indexer.files import watching
from indexer.files.watching import changes


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(watching, "TICK_SECONDS", 0.1)
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0.3)


def make(root, name):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(b"x")


@pytest.fixture
def stop():
    """Ends a watch that is never going to yield."""
    event = threading.Event()
    timer = threading.Timer(60, event.set)
    timer.start()
    yield event
    timer.cancel()


def test_watching_sees_a_root_arrive_and_a_photo_in_it(tmp_path, stop):
    root = tmp_path / "drive"
    due = changes(lambda: [str(root)], stop, rescan_seconds=3600)
    next(due)  # the watch is in place: whatever came before it needs a scan
    root.mkdir()
    next(due)
    make(root, "new/a.jpg")
    next(due)
    stop.set()
    assert list(due) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs a name that is not UTF-8")
def test_watching_outlives_a_name_that_is_not_utf8(tmp_path, stop):
    due = changes(lambda: [str(tmp_path)], stop, rescan_seconds=3600)
    next(due)
    for name in (os.fsdecode(b"\xff.jpg"), "plain.jpg"):
        make(tmp_path, name)
        assert next(due, "stopped") is None


def test_the_timer_runs_without_any_change(tmp_path, stop):
    due = changes(lambda: [str(tmp_path)], stop, rescan_seconds=0.1)
    assert [next(due) for _ in range(3)] == [None] * 3


def test_a_folder_that_may_not_be_read_leaves_the_rest_watched(tmp_path, stop, monkeypatch):
    def watch(*folders, recursive, ignore_permission_denied, **options):
        assert not ignore_permission_denied
        if recursive:  # as the system answers any account but root
            raise PermissionError
        return really_watch(*folders, recursive=False, **options)

    really_watch = watchfiles.watch
    monkeypatch.setattr(watchfiles, "watch", watch)
    monkeypatch.setattr(watching, "RETRY_SECONDS", 3600)
    make(tmp_path, "deep/down/a.jpg")
    due = changes(lambda: [str(tmp_path)], stop, rescan_seconds=3600)
    next(due)
    for name in ("deep/down/b.jpg", "new/er/c.jpg", "new/er/d.jpg"):
        make(tmp_path, name)
        assert next(due, "stopped") is None


def test_scans_take_over_when_the_system_has_no_watches_left(tmp_path, stop, monkeypatch):
    def watch(*folders, **options):
        raise OSError("OS file watch limit reached.")

    monkeypatch.setattr(watchfiles, "watch", watch)
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.6)
    due = changes(lambda: [str(tmp_path)], stop, rescan_seconds=3600)
    assert [next(due, "stopped") for _ in range(3)] == [None] * 3
