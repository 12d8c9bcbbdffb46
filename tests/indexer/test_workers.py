"""Workers that crash, hang, or run on a cluster."""

import os
import time
from contextlib import closing

import pytest
from distributed import LocalCluster

from annotate.errors import SightwordsError
from indexer.analysers.table import ANALYSERS
from indexer.library import Library
from indexer.records import Failure, IndexOptions
from indexer.workers import isolation, pools
from tests.filming import save_video, shot
from tests.indexer.misbehaving import grow, misbehave, process_id
from tests.lettering import page
from tests.painting import save_photo


@pytest.mark.parametrize(("fault", "reason"), [("crash", "crashed a worker"), ("hang", "took over")])
def test_one_bad_file_is_isolated(fault, reason, monkeypatch):
    paths = [*"abcdef", fault, *"ghijkl"]
    pool = pools.LocalPool([], None, 1, len(paths))
    try:
        pool.submit(list, []).result()
        monkeypatch.setattr(isolation, "HANG_SECONDS", 2)
        outcomes = list(isolation.run_isolated(pool, misbehave, paths, lambda: None))
    finally:
        pool.close()
    failure = outcomes.pop(6)
    assert isinstance(failure, Failure)
    assert reason in failure.reason
    assert outcomes == [*"abcdefghijkl"]


def test_a_worker_that_has_grown_is_replaced_in_silence_and_its_successor_can_be_stopped(recwarn):
    with closing(pools.LocalPool([], None, 1, 1)) as pool:
        first, _, second = [pool.submit(work, []) for work in (process_id, grow, process_id)]
        assert first.result(timeout=60) != second.result(timeout=60)
        hanging = pool.submit(misbehave, ["hang"])
    assert hanging.exception(timeout=60)
    assert not [each for each in recwarn if "worker stopped" in str(each.message)]


def test_a_cluster_gives_what_a_local_run_does_though_a_worker_is_killed(library, empty_library, photos):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(stage, done, total):
            if stage == "Indexing" and done == 2 and victims:
                os.kill(victims.pop(), 9)
                time.sleep(0.1)

        options = IndexOptions(features="sift", cluster=cluster.scheduler_address)
        report = empty_library.index([photos], options, kill_one)

    assert (report.added, report.failed, victims) == (18, [], [])
    ids = library.photos.ids()
    assert empty_library.photos.many(ids) == library.photos.many(ids)
    for key in library.store.active.values():
        assert empty_library.store.records(key, ids) == library.store.records(key, ids)


def test_every_analyser_gives_on_a_cluster_what_it_gives_here(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.jobs.new_files.MANY_PHOTOS", 1)
    save_photo(tmp_path / "p" / "ball.jpg", "ball", 1)
    page("Harbour Road").save(tmp_path / "p" / "sign.png")
    save_video(tmp_path / "p" / "fence.mp4", shot("fence", 30, 1))

    def indexed(name, cluster=None):
        with closing(Library(tmp_path / name)) as library:
            library.index([tmp_path / "p"], IndexOptions(text="all", thorough=True, cluster=cluster))
            assert library.pending() == dict.fromkeys(ANALYSERS, 0)
            ids = library.photos.ids()
            records = [library.store.records(key, ids) for key in library.store.active.values()]
            return library.photos.many(ids), records

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        photos, records = indexed("there", cluster.scheduler_address)
    assert "Harbour Road" in [photo.text for photo in photos]
    assert [len(each) for each in records] == [3] * len(ANALYSERS)
    assert (photos, records) == indexed("here")


def test_an_unusable_cluster_address_is_named(empty_library, photos):
    with pytest.raises(SightwordsError, match="nonsense://"):
        empty_library.index([photos], IndexOptions(features="sift", cluster="nonsense://127.0.0.1"))
