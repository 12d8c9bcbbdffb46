"""A `full` library of release 0.1.0 moves to today's image-text model, and its model files keep working.

`format-1-full.zip` was made by commit 0a35f71 from painted pictures in two folders: a library with a short
concept list and the taught tag Zorp, three model files, and that release's answers. Its catalog lacks its
copies of the shipped codebooks, which are put back here.
"""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from annotate.codebook import RETIRED, Codebook, codebook_file, shipped_with_key, write_codebooks
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.learning.model_file import read_model_file
from annotate.siglip import store
from annotate.siglip.download import DownloadError
from annotate.siglip.models import DEFAULT_MODEL, SIGLIP_1
from indexer.library import Library
from indexer.records import IndexOptions
from tests.painting import save_photo
from tests.webapp.forms import form_token
from webapp.app import create_app

ONE_WORKER = IndexOptions(jobs=1, text="none")
(OLD_KEY,) = RETIRED
KITES = {f"kite-{seed}.jpg" for seed in range(4)}
KILLED_MOVE = """
import os, sys
from indexer.jobs import passes
from indexer.library import Library
from indexer.records import IndexOptions

def progress(stage, done, total):
    if stage == "Computing features" and done == 8:
        os.kill(os.getpid(), 9)

passes.MOST_A_COMMIT = 1
Library(sys.argv[1]).index(options=IndexOptions(jobs=1, text="none"), progress=progress)
"""


@pytest.fixture
def home(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1-full.zip"), home := tmp_path / "released")
    with closing(sqlite3.connect(home / "library" / "catalog.sqlite")) as db, db:
        for (key,) in db.execute("SELECT key FROM codebooks").fetchall():
            db.execute(
                "UPDATE codebooks SET data = ? WHERE key = ?", [codebook_file(shipped_with_key(key)), key]
            )
        for number, name in enumerate(("photos", "drive"), 1):
            db.execute("UPDATE folders SET path = ? WHERE id = ?", [os.fsencode(home / name), number])
    for path in home.glob("*/*.jpg"):
        os.utime(path, (10**9, 10**9))
    return home


@pytest.fixture
def answers(home):
    return json.loads((home / "answers.json").read_text())


@pytest.fixture
def library(home):
    with closing(Library(home / "library")) as library:
        yield library


def cut_off_from(model, monkeypatch, tmp_path):
    """In this process the model is neither converted nor to be downloaded, as with no network."""
    cached = store._cached

    def refuse(*_, **__):
        raise DownloadError("The network is unreachable")

    monkeypatch.setattr(
        store, "_cached", lambda each, how: tmp_path / "none" if each is model else cached(each, how)
    )
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("annotate.siglip.download.download", refuse)


def names(results):
    return [Path(hit.photo.path).name for hit in results.hits]


def assert_answers(library):
    assert set(names(library.search("tag:Zorp"))) >= KITES
    assert names(library.search("holiday"))[0] == "ball-3.jpg"
    assert set(names(library.search("a yellow diamond on green grass"))[:4]) == KITES
    kite = library.photos.find(library.path.parent / "photos" / "kite-1.jpg")
    assert set(names(library.examples.similar(kite.id, limit=2))) <= KITES


def tags(library, home, paths):
    return {path: sorted(tag.name for tag in library.photos.find(home / path).tags) for path in paths}


def test_with_no_network_it_keeps_working_and_says_why(library, home, answers, monkeypatch, tmp_path, caplog):
    store.prepare_model(model=SIGLIP_1)
    cut_off_from(DEFAULT_MODEL, monkeypatch, tmp_path)
    assert tags(library, home, answers["tags"]) == answers["tags"]
    assert f"downloads SigLIP 2 ({DEFAULT_MODEL.repository}, 1,535 MB)" in library.status().notice

    save_photo(home / "photos" / "new.jpg", "fence", 7)
    assert library.index(options=ONE_WORKER).added == 1
    announcement, complaint = caplog.messages
    assert announcement.startswith("About to download SigLIP 2")
    assert complaint == library.status().notice and "unreachable" in complaint and "sift" not in complaint
    assert library.store.codebook.model is SIGLIP_1
    assert "new.jpg" in names(library.search("tag:grass"))
    assert_answers(library)

    library.teaching.save("yellow diamond", library.teaching.examples("Zorp"))
    assert set(names(library.search('tag:"yellow diamond"'))) == KITES


@pytest.mark.parametrize("lost", [DEFAULT_MODEL, SIGLIP_1], ids=["the new model", "its own model"])
def test_only_the_button_that_says_so_downloads(lost, library, home, monkeypatch, tmp_path, caplog):
    store.prepare_model(model=SIGLIP_1)
    for model in DEFAULT_MODEL, lost:
        cut_off_from(model, monkeypatch, tmp_path)
    client = create_app(library).test_client()
    form = {"csrf_token": form_token(client, "/library")}
    for path, fields in (
        ("jobs", {"kind": "update"}),
        ("text", {"text": "none"}),
        ("folders", {"path": str(home / "photos")}),
    ):
        client.post(f"/library/{path}", data=form | fields)
        library.jobs.wait()
        assert library.jobs.history(1)[0].state == ("failed" if lost is SIGLIP_1 else "done")
    search = client.get("/api/search?q=a+yellow+diamond+on+green+grass")
    example = client.post("/api/similar", data={"image": (home / "photos" / "kite-1.jpg").open("rb")})
    for answer in search, example:
        assert ("not on this computer" in answer.text) == (lost is SIGLIP_1)
    assert "About to download" not in caplog.text

    assert re.search(rf"needs[^<]*{lost.repository}.*Download it", client.get("/library").text)
    client.post("/library/features", data=form | {"features": "full"})
    library.jobs.wait()
    assert f"About to download {lost.title} (" in caplog.text


def test_until_it_has_moved_a_word_also_finds_what_the_old_tagger_missed(home):
    with closing(sqlite3.connect(home / "library" / "catalog.sqlite")) as db, db:
        db.execute("UPDATE tags SET tags = '[]'")
    with closing(Library(home / "library")) as library:
        assert library.search("tag:grass").total == 0
        assert {hit.why for hit in library.search("grass").hits} == {"looks like “grass”"}


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_a_move_that_is_killed_resumes_and_loses_no_offline_photo(home, answers, monkeypatch, tmp_path):
    (home / "drive").rename(home / "unplugged")
    run = subprocess.run([sys.executable, "-c", KILLED_MOVE, home / "library"], check=False)
    assert run.returncode == -signal.SIGKILL
    with closing(Library(home / "library")) as library:
        assert library.store.codebook.model is SIGLIP_1
        assert "being described again" in library.status().notice
        assert tags(library, home, answers["tags"]) == answers["tags"]
        assert_answers(library)
        due = library.pending()["scene"]
        assert 0 < due < 12

        cut_off_from(SIGLIP_1, monkeypatch, tmp_path)  # the move itself has no use for the old model
        save_photo(home / "photos" / "new.jpg", "fence", 7)
        totals = {}
        report = library.index([], ONE_WORKER, lambda stage, _, total: totals.setdefault(stage, total))
        assert (totals["Computing features"], report.added) == (due, 1)
        assert [problem.path for problem in report.failed] == [str(home / "drive")]
        assert (library.store.codebook.model, library.status().notice) == (DEFAULT_MODEL, None)
        assert {model.codebook_key for model in library.models.stored()} == {library.store.codebook.key}
        assert not library.store.codebooks.has(OLD_KEY)
        assert_answers(library)
        offline = library.photos.find(home / "drive" / "fence-3.jpg")
        assert {"sky", "grass"} <= {tag.name for tag in offline.tags}
        assert library.photos.region_map(offline.id).any()
        assert library.check().problems == ()


def test_old_model_files_work_in_a_new_library(home, answers, empty_library, monkeypatch, tmp_path):
    empty_library.index([home / "drive"], ONE_WORKER)
    with monkeypatch.context() as patch:
        cut_off_from(SIGLIP_1, patch, tmp_path)
        with pytest.raises(SightwordsError, match="unreachable"):
            empty_library.add_model(home / "taught.npz")
    assert [model.origin for model in empty_library.models.list()] == ["learned"]

    for name in ("taught", "detectors", "learned"):
        empty_library.add_model(home / f"{name}.npz")
    assert empty_library.store.codebook.model is DEFAULT_MODEL
    assert names(empty_library.search("tag:Zorp")) == ["kite-3.jpg"]
    paths = [path for path in answers["detected"] if path.startswith("drive")]
    ids = [empty_library.photos.find(home / path).id for path in paths]
    records = empty_library.store.parse_records(
        OLD_KEY, empty_library.store.records(OLD_KEY, ids), Description.from_bytes
    )
    detected, learned = (
        read_model_file(home / f"{name}.npz").tag([*records.values()]) for name in ("detectors", "learned")
    )
    for path, found, own in zip(paths, detected, learned, strict=True):
        assert sorted(tag.name for tag in found if tag.score >= 0.5) == answers["detected"][path]
        assert Path(path).stem.partition("-")[0] in {tag.name for tag in own}


def test_a_codebook_that_a_user_trained_stays_with_its_model(home, empty_library, tmp_path):
    arrays = dict(shipped_with_key(OLD_KEY).arrays)
    own = Codebook("full", arrays | {"centroids": arrays["centroids"] * 0.5})
    (tmp_path / "own.npz").write_bytes(write_codebooks([own]))
    empty_library.index(
        [home / "drive"], IndexOptions(jobs=1, text="none", codebook=str(tmp_path / "own.npz"))
    )
    empty_library.index(options=ONE_WORKER)
    assert (empty_library.store.codebook.key, empty_library.store.codebook.model) == (own.key, SIGLIP_1)
    assert "train codebook" in empty_library.status().notice
    assert names(empty_library.search("a yellow diamond on green grass"))[0] == "kite-3.jpg"
