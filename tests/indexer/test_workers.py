"""Workers that crash, hang, or run on a cluster."""

import os
import threading
import time

import pytest
from distributed import LocalCluster

from annotate.errors import SightwordsError
from indexer.records import Failure, IndexOptions
from indexer.workers import isolation, pools
from tests.lettering import page


def misbehave(tasks):
    for task in tasks:
        if task == "crash":
            os._exit(1)
        if task == "hang":
            threading.Event().wait()
    return tasks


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


def test_a_cluster_reads_text(empty_library, tmp_path):
    (tmp_path / "p").mkdir()
    page("Harbour Road").save(tmp_path / "p" / "sign.png")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        options = IndexOptions(features="sift", text="all", cluster=cluster.scheduler_address)
        empty_library.index([tmp_path / "p"], options)
    assert empty_library.photos.get(1).text == "Harbour Road"


def test_an_unusable_cluster_address_is_named(empty_library, photos):
    with pytest.raises(SightwordsError, match="nonsense://"):
        empty_library.index([photos], IndexOptions(features="sift", cluster="nonsense://127.0.0.1"))
