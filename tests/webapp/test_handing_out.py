"""Acting on all of a query's hits, ZIP files, saved searches and share links."""

import html
import io
import os
import re
import shutil
import zipfile

import pytest
from PIL import ExifTags, Image

from indexer.exchange.archive import CHUNK_BYTES, Archive
from tests.conftest import SIFT
from tests.painting import save_photo
from tests.webapp.forms import form_token
from webapp.downloads import DOWNLOADS_AT_ONCE


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def download(client, url):
    with client.get(url) as response:
        assert response.status_code == 200, response.text
        return unzipped(response.data)


def ids(library, query):
    return [hit.photo.id for hit in library.search(query).hits]


@pytest.fixture
def placed(library, photos):
    """A large photo with a position and a date."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 0.0), 3: "E", 4: (2.0, 21.0, 0.0)})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2011:02:03 04:05:06"
    Image.linear_gradient("L").resize((3000, 1500)).convert("RGB").save(photos / "home.jpg", exif=exif)
    library.index(options=SIFT)
    photo = library.photos.find(photos / "home.jpg")
    assert photo.metadata.latitude
    return photo


def test_commands_act_on_every_hit_of_a_query(run, run_json, library, tmp_path):
    kites = set(ids(library, "folder:kites"))
    assert set(run_json("tag", "add", "flying", "--query", "folder:kites")["photos"]) == kites
    run("tag", "remove", "flying", "--query", "tag:flying taken:2015")
    assert len(ids(library, "tag:flying")) == 5
    run("tag", "add", "round", "--query", "folder:balls")
    assert run_json("export", tmp_path / "some.jsonl", "--query", "folder:kites")["photos"] == 6
    assert "round" not in (tmp_path / "some.jsonl").read_text()
    assert run_json("export", tmp_path / "some.csv", "--query", "tag:flying")["photos"] == 5
    assert len((tmp_path / "some.csv").read_text().splitlines()) == 6
    assert run_json("export", "--xmp", "--query", "tag:flying")["written"] == 5
    undo = run_json("hide", "--query", "folder:kites")["undo"]
    assert set(library.photos.hidden_ids()) == kites
    run("tag", "undo", undo)
    assert len(run_json("hide", "--query", "*")["photos"]) == library.count()


@pytest.mark.parametrize("query", ["", " ", "()", "name:nothing", "my photos", "(all photos) OR tag:kite"])
def test_a_query_that_says_or_finds_nothing_changes_nothing(query, run, client, library):
    run("hide", "--query", query, status=1)
    assert client.post("/api/photos/hide", json={"q": query}).status_code == 400
    assert not library.photos.hidden_ids()


def test_photos_and_a_query_exclude_each_other(run, client):
    run("tag", "add", "flying", "1", "--query", "*", status=2)
    run("tag", "add", "flying", status=2)
    for option in "--alone", "--show":
        run("hide", option, "--query", "*", status=2)
    assert client.post("/api/photos/hide", json={"q": "*", "alone": True}).status_code == 400
    assert client.post("/api/corrections", json={"name": "a", "photos": [1], "q": "*"}).status_code == 400


def test_all_results_can_be_selected_but_for_some(client, library):
    spared, *others = ids(library, "folder:kites")
    form = {"csrf_token": form_token(client, "/"), "all": "yes", "q": "folder:kites", "except": spared}
    client.post("/hidden", data=form)
    assert set(library.photos.hidden_ids()) == set(others)


@pytest.mark.skipif(os.name == "nt", reason="needs odd file names")
def test_paths_are_printed_for_other_programs(run, library, photos):
    assert len(run("search", "*", "--paths").stdout.splitlines()) == library.count()
    assert run("search", "taken:2015", "--paths", "--limit", 1).stdout.count("\n") == 1
    (photos / "kites" / "kite-1.jpg").rename(odd := photos / "kites" / "two\nlines.jpg")
    library.index(options=SIFT)
    assert run("search", "name:lines", "--print0").stdout_bytes == os.fsencode(odd) + b"\0"
    assert "--print0" in run("search", "name:lines", "--paths", status=1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs odd file names")
def test_a_zip_has_each_original_under_a_name_of_its_own(client, library, photos):
    names = [
        "a/cover.jpg",
        "b/COVER.jpg",
        "c/cover (2).jpg",
        "d/a\\..\\up:?.jpg",
        "e/con.jpg",
        "f/\udcff.jpg",
        "g/seen at 14.05:\udcff",
    ]
    for seed, name in enumerate(names):
        path = photos / "odd" / name
        save_photo(path.with_name("new.jpg"), "ball", 10 + seed, mtime=seed).rename(path)
    library.index(options=SIFT)
    originals = {path.read_bytes() for path in photos.glob("odd/*/*")}
    found = download(client, "/api/archive?q=folder:odd")
    assert set(found.values()) == originals
    assert len({name.casefold() for name in found}) == 7
    assert {"a_.._up__.jpg", "_con.jpg", "_.jpg", "seen at 14.05__"} < found.keys()


def test_a_zip_says_what_it_lacks_and_never_holds_another_picture(client, run_json, photos, tmp_path):
    shutil.copyfile(photos / "balls" / "ball-1.jpg", photos / "kites" / "kite-1.jpg")
    (photos / "kites" / "kite-2.jpg").unlink()
    found = download(client, "/photos.zip?all=yes&q=folder:kites")
    assert re.findall(r"kite-\d", found.pop("Not included.txt").decode()) == ["kite-2", "kite-1"]
    assert sorted(found) == [f"kite-{seed}.jpg" for seed in (0, 3, 4, 5)]
    report = run_json("export", tmp_path / "kites.zip", "--query", "folder:kites")
    assert (report["photos"], len(report["left_out"])) == (4, 2)
    assert "exists already" in run_json("export", tmp_path / "kites.zip", status=1)["error"]


def test_a_resized_copy_keeps_its_date_and_loses_its_position(placed, client, run, tmp_path):
    run("export", tmp_path / "small.zip", "--resized", "--query", "name:home")
    found = download(client, f"/api/archive?photos={placed.id}&size=resized")
    assert found == unzipped((tmp_path / "small.zip").read_bytes())
    copy = Image.open(io.BytesIO(found["home.jpg"]))
    assert copy.size == (2048, 1024)
    assert list(copy.getexif()) == [ExifTags.IFD.Exif]
    assert copy.getexif().get_ifd(ExifTags.IFD.Exif) == {
        ExifTags.Base.DateTimeOriginal: "2011:02:03 04:05:06"
    }


def test_a_large_file_is_sent_in_pieces(library, photos):
    with (photos / "kites" / "kite-1.jpg").open("ab") as file:
        file.write(bytes(4 * CHUNK_BYTES))
    library.index(options=SIFT)
    pieces = list(Archive([library.photos.find(file.name)], library.pictures, library.playback, "originals"))
    assert max(map(len, pieces)) < CHUNK_BYTES + 1000 < sum(map(len, pieces)) / 3


def test_a_viewer_downloads_no_hidden_photo(with_token, library):
    viewer, (first, second, *_) = with_token("viewer"), ids(library, "")
    with viewer.get(f"/photos.zip?photo={first},{second}") as response:
        library.corrections.hide_photos([second])  # after the download has begun
        assert len(unzipped(response.data)) == 1
    assert download(viewer, f"/photos.zip?photo={second}") == download(viewer, "/photos.zip?photo=999") == {}
    assert viewer.get(f"/api/archive?photos={second}").status_code == 404


def test_downloads_leave_threads_for_searches(client):
    running = [client.get("/api/archive?q=*") for _ in range(DOWNLOADS_AT_ONCE)]
    assert client.get("/api/archive?q=*").status_code == 429
    for response in running:
        response.close()
    assert download(client, "/api/archive?photos=1")


def test_saved_searches_are_kept_and_travel(client, run, library, empty_library, tmp_path):
    trip = {"name": "Trip <b>", "q": "taken:2016", "sort": "oldest"}
    assert client.post("/api/searches", json=trip).status_code == 201
    assert "another saved search" in client.post("/api/searches", json={"name": "trip b"}).json["error"]
    assert client.post("/api/searches", json={"name": "Bad", "q": "taken:soon"}).status_code == 400
    run("export", tmp_path / "all.jsonl")
    empty_library.exchange.import_file(tmp_path / "all.jsonl")
    (imported,) = empty_library.saved_searches.list()
    assert vars(imported) == {"name": "Trip <b>", "query": "taken:2016", "sort": "oldest"}
    assert client.delete("/api/searches?name=trip+b").json == {"searches": []}
    assert client.delete("/api/searches?name=trip+b").status_code == 404


def test_sharing_needs_a_password(client):
    assert "password" in client.post("/api/shares", json={"photos": [1]}).json["error"]


def test_a_link_shows_its_photos_and_nothing_else(placed, app, with_token, library):
    kite = library.photos.get(ids(library, "name:kite-0")[0])
    made = with_token("operator").post("/api/shares", json={"photos": [placed.id, kite.id], "title": "<i>Us"})
    link, holder = made.json["url"], app.test_client()
    pages = holder.get(link).text + holder.get(f"{link}/1").text + holder.get(f"{link}/2").text
    assert "&lt;i&gt;Us" in pages
    for secret in (
        "home",
        "kite",
        "Paris",
        "48.8",
        "2011",
        "2015",
        "holiday",
        "Pinhole",
        "/photos/",
        kite.content[:8],
    ):
        assert secret not in pages.replace(link.rpartition("/")[2], "")
    assert holder.get(f"{link}/2/thumbnail").data == library.pictures.thumbnail(kite.id)
    found = download(holder, f"{link}/photos.zip")
    assert list(found) == ["photo-1.jpg", "photo-2.jpg"]
    for jpeg in *found.values(), holder.get(f"{link}/1/preview").data:
        assert not Image.open(io.BytesIO(jpeg)).getexif()
    assert holder.get(f"{link}/3/thumbnail").status_code == 404
    assert holder.get(f"/photos/{kite.id}/thumbnail").status_code == 303
    assert holder.get("/api/shares").status_code == 401


@pytest.mark.parametrize("ending", ["hidden", "revoked", "expired"])
def test_a_link_stops_showing_a_photo(ending, app, with_token, library, monkeypatch):
    operator, holder = with_token("operator"), app.test_client()
    made = operator.post("/api/shares", json={"photos": [1, 2], "days": 1}).json
    stored = {"If-None-Match": holder.get(made["url"] + "/2/thumbnail").headers["ETag"]}
    with holder.get(made["url"] + "/photos.zip") as begun:
        if ending == "hidden":
            library.corrections.hide_photos([2])
        elif ending == "revoked":
            operator.delete(f"/api/shares?share={made['id']}")
        else:
            monkeypatch.setattr("time.time", lambda: made["expires"])
        assert list(unzipped(begun.data)) == ["photo-1.jpg"]
    for part in "/2", "/2/thumbnail", "/2/preview":
        assert holder.get(made["url"] + part, headers=stored).status_code == 404
    assert holder.get(made["url"]).status_code == (200 if ending == "hidden" else 404)
    assert len(operator.get("/api/shares").json["shares"]) == (ending == "hidden")


def test_a_link_is_to_a_fixed_list(app, with_token, library):
    operator = with_token("operator")
    library.corrections.set("sent", [1, 2], True)
    library.corrections.hide_photos([3])
    by_query = operator.post("/api/shares", json={"q": "tag:sent"}).json
    operator.post("/api/shares", json={"photos": [1, 3]})
    assert operator.post("/api/shares", json={"photos": [3]}).status_code == 400
    library.corrections.hide_photos([3], False)
    library.corrections.set("sent", [4], True)
    assert [share["photos"] for share in operator.get("/api/shares").json["shares"]] == [1, 2]
    assert by_query["url"] in operator.get("/links").text


def test_hiding_the_spare_copies_takes_no_photo_from_a_link(library, photos):
    with Image.open(photos / "kites" / "kite-1.jpg") as picture:
        picture.resize((picture.width * 3 // 4, picture.height * 3 // 4)).save(photos / "small.jpg")
    library.index(options=SIFT)
    small = library.photos.find(photos / "small.jpg").id
    share = library.shares.add([small])
    assert library.hide_spare_copies(library.duplicates()) == ([], None)
    library.shares.revoke(share.id)
    assert library.hide_spare_copies(library.duplicates())[0] == [small]


def test_a_name_that_reads_as_a_question_still_means_its_tag(client, library):
    for number, name in enumerate(("not sure", "my photos"), 1):
        library.corrections.set(name, [number], True)
        assert library.searcher.all_hits(name) == [number]
    form = {"csrf_token": form_token(client, "/"), "photo": 3, "verdict": "no", "name": "no zebra"}
    client.post("/corrections", data=form)
    assert not library.photos.get(3).rejected
    assert "q=" not in client.get("/teach/start?name=no+zebra").location


def snapshot_in(page):
    return re.search(r'name="snapshot" value="(.+?)"', page)[1]


def test_all_is_what_the_page_stood_for(client, library, photos):
    page, shown = client.get("/search?q=folder:kites").text, set(library.searcher.all_hits("folder:kites"))
    form = {"csrf_token": form_token(client, "/"), "all": "yes", "q": "folder:kites"}
    form["snapshot"] = snapshot_in(page)
    save_photo(photos / "kites" / "later.jpg", "fence", 40)
    library.index(options=SIFT)
    link = html.unescape(re.search(r'href="(/photos.zip[^"]+all=yes[^"]+)"', page)[1])
    assert len(download(client, link)) == len(shown)
    client.post("/hidden", data=form)
    assert set(library.photos.hidden_ids()) == shown

    library.corrections.hide_photos(shown, False)
    one, other, third = sorted(shown)[:3]
    library.corrections.set("sent", [one, third], True)
    form |= {"q": "tag:sent", "snapshot": snapshot_in(client.get("/search?q=tag:sent").text)}
    library.corrections.set("sent", [one], False)
    library.corrections.set("sent", [other], True)  # as many as before
    for snapshot in form["snapshot"], "nonsense":
        answer = client.post("/hidden", data=form | {"snapshot": snapshot}, follow_redirects=True)
        assert "have changed" in answer.text and not library.photos.hidden_ids()


def test_a_link_to_all_results_takes_in_none_that_came_after_the_page(app, with_token, library):
    operator = with_token("operator")
    library.corrections.set("sent", [1, 4], True)
    page = operator.get("/search?q=tag:sent").text
    form = {"q": "tag:sent", "all": "yes", "snapshot": snapshot_in(page)}
    form["csrf_token"] = form_token(operator, "/search")
    operator.post("/links", data=form)
    library.corrections.set("sent", [3], True)
    assert "have changed" in operator.post("/links", data=form, follow_redirects=True).text
    assert [share.photos for share in library.shares.list()] == [2]
