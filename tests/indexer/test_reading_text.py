"""The text pass, from files to hits, with the real model and the real reader."""

import csv
import json
import shutil
from contextlib import closing

import pytest

from annotate.codebook import shipped_codebook
from annotate.errors import SightwordsError
from annotate.text.likelihood import chances_of_text
from annotate.text.transcript import UNREAD
from indexer.analysers.text import KEY
from indexer.jobs.passes import Passes
from indexer.library import Library
from indexer.records import IndexOptions
from tests.conftest import SIFT
from tests.lettering import page
from tests.painting import save_photo
from webapp.app import create_app

NOTE = ("=SUM(A1)", "<b>Gate</b> 12")


@pytest.fixture(scope="module", autouse=True)
def _stricter_probe():
    """The probe knows photos. Any painting looks enough like a poster to pass its generous limit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("indexer.analysers.text.LIKELY", 0.7)
        yield


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A `full` library that has read nothing, as an upgraded one."""
    home = tmp_path_factory.mktemp("reading")
    save_photo(home / "p" / "kite.jpg", "kite")
    page("Corner Bakery", "Rye bread\t4.20", "Total\t190.50").save(home / "p" / "receipt.png")
    page(*NOTE, letters=36).save(home / "p" / "note.png")
    with closing(Library(home / "unread")) as library:
        library.index([home / "p"], IndexOptions(jobs=1, text="none"))
        assert "text" not in library.pending()
    with closing(Library(shutil.copytree(home / "unread", home / "read"))) as library:
        library.index(options=IndexOptions(jobs=1, text="likely"))
    return home


@pytest.fixture
def opened(home, tmp_path):
    libraries = []

    def open_copy(name):
        libraries.append(Library(shutil.copytree(home / name, tmp_path / name)))
        libraries[-1].relocate_folder(home / "p", shutil.copytree(home / "p", tmp_path / "p"))
        return libraries[-1]

    yield open_copy
    for library in libraries:
        library.close()


def unread(library):
    records = library.store.records(KEY, library.photos.ids())
    return [library.photos.get(each).path.rpartition("/")[2] for each in records if records[each] == UNREAD]


def test_only_likely_photos_are_read_and_all_reads_the_rest(opened, tmp_path):
    library = opened("read")
    assert (unread(library), library.pending()["text"]) == (["kite.jpg"], 0)
    (hit,) = library.search("190,50").hits
    assert (hit.why, hit.photo.text) == (
        "reads “Total 190.50”",
        "Corner Bakery\nRye bread 4.20\nTotal 190.50",
    )

    totals = set()
    library.index(options=IndexOptions(text="all"), progress=lambda *step: totals.add(step[::2]))
    assert ("Reading text", 1) in totals
    assert (unread(library), library.status().text, library.check().problems) == ([], "all", ())


def test_none_keeps_what_was_read_but_not_the_words_of_a_replaced_picture(opened, tmp_path):
    library = opened("read")
    page("Corner Bakery", "Rye bread\t4.20", "Total\t170.50").save(tmp_path / "p" / "receipt.png")
    library.index(options=IndexOptions(text="none"))
    assert (library.search("text:gate").total, library.search("text:190.50").total) == (1, 0)
    assert (sorted(unread(library)), library.pending()["text"]) == (["kite.jpg", "receipt.png"], 0)
    library.index(options=IndexOptions(text="likely"))
    assert library.search("text:170.50").total == 1


def test_the_likeliest_go_first_and_a_cancelled_pass_stays_due(opened, monkeypatch):
    library, order = opened("unread"), []

    def stop(self, pool, stage, tasks):
        order.extend(library.photos.find(task.path).id for task in tasks)
        raise SightwordsError("stopped")

    monkeypatch.setattr(Passes, "batches", stop)
    with pytest.raises(SightwordsError, match="stopped"):
        library.index(options=IndexOptions(text="all"))
    chances = chances_of_text(shipped_codebook("full"), list(library.store.descriptions(order).values()))
    assert len(chances) == library.pending()["text"] == 3
    assert chances == sorted(chances, reverse=True)


def test_reading_gives_way_to_a_waiting_job(opened):
    library = opened("unread")

    def switch_off(stage, done, total):
        if (stage, done) == ("Reading text", 0):
            library.change_options(IndexOptions(text="none"))

    library.jobs.start(options=IndexOptions(text="all"), progress=switch_off)
    library.jobs.wait()
    assert "kite.jpg" in unread(library)
    assert [job.state for job in library.jobs.history(2)] == ["done", "done"]


def test_a_repair_does_not_wait_for_the_reading(opened):
    library = opened("unread")
    library.catalog.set_setting("text", "all")
    library.thumbnails.discard(library.photos.contents([1])[1])
    assert library.check(repair=True).problems == ()
    assert library.pending()["text"] == 3


def test_sift_reads_only_when_asked(empty_library, tmp_path):
    (tmp_path / "p").mkdir()
    page("Harbour Road").save(tmp_path / "p" / "sign.png")
    empty_library.index([tmp_path / "p"], SIFT)
    assert (empty_library.status().text, empty_library.search("harbour").total) == ("none", 0)
    client = create_app(empty_library).test_client()
    assert client.post("/api/jobs", json={"text": "some"}).status_code == 400
    assert client.post("/api/jobs", json={"text": "likely"}).status_code == 202
    empty_library.jobs.wait()
    assert (client.get("/api/status").json["text"], empty_library.search("harbour").total) == ("likely", 1)


def test_text_stays_text_in_the_api_the_pages_and_the_exports(opened, tmp_path):
    library = opened("read")
    client = create_app(library).test_client()
    (hit,) = client.get("/api/search?q=text:gate").json["hits"]
    assert hit["text"].splitlines() == [line["text"] for line in hit["lines"]] == list(NOTE)
    for address in (f"/photos/{hit['id']}", "/search?q=text:gate"):
        assert "&lt;b&gt;Gate&lt;/b&gt; 12" in (html := client.get(address).text)
        assert "<b>Gate" not in html

    library.exchange.export(tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "'" + hit["text"] in [row["text"] for row in csv.DictReader(file)]
    library.exchange.export(tmp_path / "all.jsonl")
    records = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert hit["text"] in [record["text"] for record in records if record["type"] == "text"]
    for name in ("all.csv", "all.jsonl"):
        library.exchange.import_file(tmp_path / name)
    assert library.photos.get(hit["id"]).text == hit["text"]
