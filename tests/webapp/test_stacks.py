"""Stacks and spare copies through the API, the commands and the pages."""

import csv
import io
import re
import threading
import zipfile
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest

from indexer.search.duplicates import background
from tests.conftest import SIFT
from tests.shooting import ALONE, BURST, SHARPEST, SHOT, found, ids_by_name, scene, shoot
from tests.webapp import forms

JPEG, RAW, EDIT = SHOT


@pytest.fixture
def indexed(indexed_stacks):
    return indexed_stacks


@pytest.fixture
def ids(library):
    return ids_by_name(library)


@pytest.fixture
def post(client):
    return partial(forms.post, client)


def hidden(library):
    return sorted(Path(photo.path).name for photo in library.photos.many(library.photos.hidden_ids()))


def zipped(response):
    with response:
        return sorted(Path(name).name for name in zipfile.ZipFile(io.BytesIO(response.data)).namelist())


def test_the_api_lists_leads_splits_and_restores_a_stack(client, ids):
    def hits():
        return {hit["id"]: hit["stack"] for hit in client.get("/api/search?q=name:IMG_0001").json["hits"]}

    stacked = {ids[EDIT]: [ids[JPEG], ids[RAW]]}
    assert hits() == stacked
    url = f"/api/photos/{ids[RAW]}/stack"
    roles = [(file["role"], file["leads"]) for file in client.get(url).json["files"]]
    assert roles == [("original", False), ("raw", False), ("edit", True)]
    token = client.post(f"{url}/lead").json["undo"]
    assert list(hits()) == [ids[RAW]]
    client.post("/api/undo", json={"undo": token})
    client.post(f"{url}/split", json={"only": True})
    assert hits() == {ids[EDIT]: [ids[JPEG]], ids[RAW]: []}
    assert "not in a stack" in client.post(f"{url}/lead").json["error"]
    client.post(f"{url}/restore")
    assert hits() == stacked
    assert client.get("/api/status").json["photos"] == len(ids)


def test_the_commands_do_the_same(run, run_json, photos, ids):
    assert "(a stack of 5)" in run("search", "name:dsc").stdout
    assert run("search", "name:dsc", "--paths").stdout.split() == [str(photos / SHARPEST)]
    assert len(run("search", "name:dsc", "stack:open", "--paths").stdout.split()) == len(BURST)
    run("stack", "lead", photos / BURST[0])
    assert re.search(rf"leads +\S+{BURST[0]}", run("stack", "show", ids[SHARPEST]).stdout)
    run("stack", "split", photos / BURST[0])
    assert run_json("search", "name:dsc")["total"] == len(BURST)
    run("stack", "restore", photos / BURST[0])
    assert run_json("show", photos / BURST[0])["stack"] == [ids[name] for name in BURST[1:]]


def test_hiding_takes_every_version_and_a_tile_its_burst(library, client, post, run_json, ids):
    def check(change, names):
        change()
        assert hidden(library) == sorted(names)
        library.corrections.hide_photos(library.photos.hidden_ids(), False)

    check(lambda: client.post("/api/photos/hide", json={"photos": [ids[EDIT]]}), SHOT)
    check(lambda: client.post("/api/photos/hide", json={"photos": [ids[RAW]], "alone": True}), [RAW])
    check(lambda: client.post("/api/photos/hide", json={"q": "name:edited"}), SHOT)
    check(lambda: run_json("hide", ids[JPEG], ids[SHARPEST]), [*SHOT, SHARPEST])
    check(lambda: run_json("hide", "--alone", ids[JPEG]), [JPEG])
    check(lambda: post("/hidden", photo=ids[EDIT]), SHOT)
    check(lambda: post("/hidden", photo=ids[SHARPEST], q=""), BURST)
    check(lambda: post("/hidden", photo=ids[BURST[3]], q="tag:goal"), BURST[3:])
    check(lambda: post("/hidden", photo=ids[RAW], q=f"stack:{ids[EDIT]}"), [RAW])
    check(lambda: post("/hidden", all="yes", **{"except": ids[SHARPEST]}), [*SHOT, *ALONE])


def test_a_viewer_learns_nothing_of_a_hidden_file(library, with_token, ids):
    secret = ids[SHARPEST]
    library.corrections.hide_photos([secret])
    viewer, other = with_token("viewer"), ids[BURST[0]]
    assert viewer.get(f"/api/photos/{other}").json["stack"] == [ids[n] for n in BURST[1:] if n != SHARPEST]
    assert secret not in [file["id"] for file in viewer.get(f"/api/photos/{other}/stack").json["files"]]
    assert viewer.get(f"/api/photos/{secret}/stack").status_code == 404
    assert viewer.get(f"/api/search?q=stack:{secret}").json["total"] == 0
    library.corrections.hide_photos([ids[RAW]])
    assert zipped(viewer.get(f"/photos.zip?photo={ids[RAW]}")) == []
    view, grid = viewer.get(f"/photos/{other}").text, viewer.get("/search").text
    assert ("Stack of 4" in view, "stack of 4" in grid) == (True, True)
    assert not re.search(rf"/photos/{secret}\D|{SHARPEST}|>Split<", view + grid)


def test_originals_come_with_every_file_and_what_others_see_with_one(client, library, with_token, ids):
    operator = with_token("operator")
    assert zipped(operator.get("/api/archive?q=tag:match")) == sorted([*BURST, *SHOT, ALONE[0]])
    assert zipped(operator.get(f"/photos.zip?q=&photo={ids[EDIT]}")) == sorted(SHOT)
    assert zipped(operator.get("/api/archive?q=name:dsc&size=resized")) == [SHARPEST]
    assert operator.post("/api/shares", json={"q": "*"}).json["photos"] == 4
    rows = list(csv.DictReader(io.StringIO(operator.get("/search.csv").data.decode("utf-8-sig"))))
    assert [Path(row["path"]).name for row in rows] == found(library, "")
    assert re.findall(r"\d+", rows[-1]["stack"]) == [str(ids[JPEG]), str(ids[RAW])]


def test_rejecting_a_tag_leaves_no_version_in_its_place(library, post, ids):
    library.corrections.set("red", [ids[name] for name in SHOT], True)
    post("/corrections", photo=ids[EDIT], name="red", verdict="no")
    assert found(library, "tag:red") == []


def test_the_viewer_steps_from_any_file_of_a_stack_to_the_next_tile(client, ids):
    page = client.get(f"/photos/{ids[BURST[0]]}?at=0").text
    assert re.search(rf'href="/photos/{ids[ALONE[1]]}\?at=1"[^>]*id="next"', page)
    assert 'id="previous"' not in page


@pytest.fixture
def spares(library, photos):
    """A smaller and an exact copy of `ALONE[0]`, and a smaller one of `ALONE[1]`."""
    (photos / "backup").mkdir()
    (photos / "backup" / "exact.jpg").write_bytes((photos / ALONE[0]).read_bytes())
    shoot(photos / "backup" / "small.jpg", scene("fence").reduce(2), 1)
    shoot(photos / "backup" / "mail.jpg", scene("ball", 3).reduce(2), camera=None)
    library.index([], SIFT)
    return [str(photos / "backup" / name) for name in ("exact.jpg", "mail.jpg", "small.jpg")]


def test_spare_copies_are_listed_and_hidden_but_never_the_best(library, client, post, run, run_json, spares):
    assert sorted(run("duplicates", "--paths").stdout.splitlines()) == spares
    assert sorted(client.get("/duplicates.txt").text.splitlines()) == spares
    token = client.post("/api/duplicates/hide").json["undo"]
    assert hidden(library) == ["mail.jpg", "small.jpg"]
    assert client.post("/api/duplicates/hide").json == {"photos": [], "undo": None}
    library.corrections.undo(token)

    ids = ids_by_name(library)
    library.corrections.set("album", [ids["mail.jpg"]], True)
    assert run_json("duplicates", "--hide")["photos"] == [ids["small.jpg"]]
    library.corrections.set("album", [ids[ALONE[1]]], True)
    assert "Hid 1 spare photo" in post("/duplicates/hide", best=ids[ALONE[1]]).text

    library.corrections.hide_photos(library.photos.hidden_ids(), False)
    assert ids["small.jpg"] in library.photos.get(ids[ALONE[0]]).stack
    assert run_json("hide", ids["small.jpg"])["photos"] == [ids["small.jpg"]]


def test_the_duplicates_page_shows_progress_until_it_has_its_verdicts(library, client, spares, monkeypatch):
    find, reported, released = library.duplicates, threading.Event(), threading.Event()

    def slowly(progress):
        def report(stage, done, total):
            progress(stage, done, total)
            if stage == "Comparing pictures" and done:
                reported.set()
                released.wait()

        return find(report)

    monkeypatch.setattr(library, "duplicates", slowly)
    monkeypatch.setattr(background, "PATIENCE_SECONDS", 0)
    assert "Looking for duplicates" in client.get("/duplicates").text
    assert reported.wait(60)
    assert re.search(r"Comparing pictures: 1 of \d", client.get("/duplicates").text)
    released.set()
    monkeypatch.setattr(background, "PATIENCE_SECONDS", None)
    assert "2 photos with copies" in client.get("/duplicates").text


def test_the_duplicates_page_reuses_its_answer_only_while_it_is_true(library, client, spares, monkeypatch):
    monkeypatch.setattr(library, "duplicates", find := Mock(wraps=library.duplicates))
    monkeypatch.setattr(background, "PATIENCE_SECONDS", None)
    monkeypatch.setattr(background, "FRESH_SECONDS", 3600)
    for _ in range(2):
        assert "2 photos with copies" in client.get("/duplicates").text
    assert find.call_count == 1
    first, second = library.duplicates()
    for path in first.spare_paths:
        Path(path).unlink()
    assert "1 photo with copies" in client.get("/duplicates").text
    library.corrections.hide_photos([copy.photo.id for copy in second.copies])
    assert "No duplicates" in client.get("/duplicates").text
