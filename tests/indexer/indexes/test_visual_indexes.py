import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock

from annotate.arrays import unit_rows
from annotate.description import Description, quantise_direction
from annotate.errors import SightwordsError
from indexer.indexes import vectors, visual_indexes
from indexer.library import Library

DIMENSIONS = 64
KEY = "sift-test"


class Shelf:
    """A library that is given embeddings directly, and a plain record of what it should hold."""

    def __init__(self, library):
        self.library, self.expected, self.random = library, {}, np.random.default_rng(0)
        self.folder = library.path / "visual" / KEY
        library.store.choose({"scene": KEY}, [])
        library.store.activate({"scene": KEY})

    def direction(self):
        return unit_rows(self.random.normal(size=DIMENSIONS))

    def put(self, ids):
        with self.library.catalog.write() as db:
            for photo_id in map(int, ids):
                sql = "INSERT OR IGNORE INTO photos (id, content, width, height, size) VALUES (?, ?, 1, 1, 1)"
                db.execute(sql, [photo_id, photo_id])
                nothing = np.zeros((1, 1), np.uint8)
                description = Description(nothing, nothing, quantise_direction(self.direction()))
                self.library.store.put(photo_id, {KEY: description.to_bytes()})
                self.expected[photo_id] = description.vector

    def allowed(self, share=1.0):
        mask = np.zeros(max(self.expected) + 1, bool)
        mask[list(self.expected)] = self.random.random(len(self.expected)) < share
        return mask

    def exact(self, vector, allowed):
        return np.array([self.expected[each] @ vector if yes else -1 for each, yes in enumerate(allowed)])

    def check(self, library=None, share=1.0):
        vector, allowed = self.direction(), self.allowed(share)
        found = (library or self.library).visual.vector_index().similarities(vector, allowed)
        np.testing.assert_allclose(found, self.exact(vector, allowed), atol=0.005)

    def files(self):
        return {path for path in self.folder.iterdir() if path.name != "lock"}


@pytest.fixture
def shelf(empty_library, monkeypatch):
    monkeypatch.setattr(visual_indexes, "POLICY", replace(visual_indexes.POLICY, most_photos=256))
    monkeypatch.setattr(vectors, "SKETCHED_FROM", 256)
    monkeypatch.setattr(vectors, "SHARED_FROM", 512)
    monkeypatch.setattr(vectors, "LEAST_CANDIDATES", 0)
    return Shelf(empty_library)


def test_any_history_of_changes_and_syncs_reads_as_the_catalog_does(shelf):
    other = Library(shelf.library.path)
    shelf.put([1])
    for _ in range(60):
        shelf.put(shelf.random.integers(2, 900, shelf.random.integers(1, 50)))
        gone = shelf.random.integers(2, 900, 5).tolist()
        shelf.library.store.forget(gone)
        shelf.expected = {each: vector for each, vector in shelf.expected.items() if each not in gone}
        if shelf.random.random() < 0.6:
            shelf.library.visual.sync()
        shelf.check(other, share=shelf.random.choice([0.1, 1]))
    shelf.library.visual.sync()
    assert other.visual.problems() == []
    ids = [*shelf.expected][::7]
    np.testing.assert_allclose(
        other.visual.vector_index().vectors(ids), [shelf.expected[each] for each in ids], atol=1e-6
    )
    assert not other.visual.vector_index().vectors([0, -1, 10**9]).any()


def test_small_additions_leave_large_files_alone_and_do_not_pile_up(shelf):
    shelf.put(range(1, 701))
    shelf.library.visual.sync()
    large = shelf.files()
    for first in range(701, 851, 10):
        shelf.put(range(first, first + 10))
        shelf.library.visual.sync()
        assert large < shelf.files()
        assert len(shelf.files()) <= len(large) + 4
    shelf.check()


def test_a_generation_does_not_change_under_its_reader(shelf):
    shelf.put(range(1, 20))
    shelf.library.visual.sync()
    held, before = shelf.library.visual.vector_index(), shelf.expected[3]
    shelf.put(range(1, 60))
    shelf.library.visual.sync()
    np.testing.assert_allclose(held.vectors(np.array([3, 50])), [before, np.zeros(DIMENSIONS)], atol=1e-6)
    shelf.check()


def test_a_reader_does_not_wait_for_a_writer(shelf):
    shelf.put(range(1, visual_indexes.POLICY.reader_writes_from + 1))
    shelf.folder.mkdir(parents=True)
    with ThreadPoolExecutor(1) as pool, FileLock(shelf.folder / "lock"):
        pool.submit(shelf.check).result(timeout=60)
    assert not shelf.files()
    shelf.check(Library(shelf.library.path))
    assert shelf.library.visual.problems() == []


def test_a_reader_sees_every_committed_photo_while_files_are_merged_under_it(shelf):
    def write():
        for first in range(2, 300, 3):
            shelf.put(range(first, first + 3))
            shelf.library.visual.sync()

    shelf.put([1])
    reader = Library(shelf.library.path)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            ids = reader.photos.ids()
            assert reader.visual.vector_index().vectors(ids).any(axis=1).all()
        writing.result()
    shelf.check(reader)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        os.unlink,
        lambda path: shutil.rmtree(path.parent.parent),
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 5000),
        lambda path: path.write_bytes(b"rubbish" * 99),
        flip_a_byte,
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="Windows does not let a mapped file be changed")
def test_damage_under_a_running_reader_is_read_around_reported_and_mended(shelf, damage):
    shelf.put(range(1, 600))
    shelf.library.visual.sync()
    shelf.check()
    (path,) = shelf.folder.glob("256-512-*")
    damage(path)
    if path.exists():
        os.utime(path, (1, 1))  # the clock may not have ticked since it was written
    shelf.check()
    assert shelf.library.visual.problems()
    shelf.library.visual.sync()
    assert shelf.library.visual.problems() == []
    shelf.check(Library(shelf.library.path))


def test_what_a_killed_merge_leaves_is_harmless_and_is_swept(shelf):
    shelf.put(range(1, 11))
    shelf.library.visual.sync()
    (first,) = shelf.files()
    merged_away = first.read_bytes()
    shelf.put(range(5, 30))
    shelf.library.visual.sync()
    first.write_bytes(merged_away)
    (shelf.folder / ".1234.part").write_bytes(merged_away[:100])
    shelf.check()
    shelf.library.visual.sync()
    assert [path.name[:5] for path in shelf.files()] == ["0-35-"]


def test_a_full_disk_stops_the_writer_and_not_the_reader(shelf, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    shelf.put(range(1, 11))
    shelf.library.visual.sync()
    shelf.put(range(11, 1200))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SightwordsError, match="No space left"):
        shelf.library.visual.sync()
    shelf.check()
    assert [path.name[:5] for path in shelf.files()] == ["0-10-"]


def test_files_made_after_a_backup_are_not_trusted_once_it_is_restored(shelf, tmp_path):
    shelf.put(range(1, 50))
    with closing(sqlite3.connect(tmp_path / "backup")) as backup:
        shelf.library.catalog.connection.backup(backup)
        shelf.put(range(50, 60))
        shelf.library.visual.sync()
        backup.backup(shelf.library.catalog.connection)
    shelf.put(range(50, 60))
    shelf.check(Library(shelf.library.path))


@pytest.mark.parametrize("share", [1, 0.4, 0.01])
def test_approximate_search_filters_first_and_finds_the_nearest(shelf, monkeypatch, share):
    monkeypatch.setattr(vectors, "APPROXIMATE_FROM", 0)
    shelf.put(range(1, 2000))
    recalls = []
    for _ in range(10):
        vector, allowed = shelf.direction(), shelf.allowed(share)
        found = shelf.library.visual.vector_index().nearest(vector, allowed, 20)
        assert allowed[found].all()
        assert len(found) == min(20, allowed.sum())
        recalls.append(np.isin(found, np.argsort(-shelf.exact(vector, allowed))[:20]).mean())
    assert np.mean(recalls) >= 0.95


SCANS = """
import faiss, numpy as np
from {module} import dot_products

codes, query, before = np.full((4, 768), 130, np.uint8), np.ones(768, np.float32), faiss.get_mem_usage_kb()
assert all(dot_products(codes, query)[0] == 2 * 768 for _ in range(30_000))
print(faiss.get_mem_usage_kb() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="faiss measures memory on Linux alone")
def test_scanning_leaves_no_memory_behind():
    command = [sys.executable, "-c", SCANS.format(module=vectors.__name__)]
    assert int(subprocess.check_output(command)) < 5000  # KB; the scanners, if kept, take 14,000
