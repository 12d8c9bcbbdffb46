"""The closer look, from the option to the hits, on a real photo with a small cat pasted in."""

from contextlib import closing
from importlib.resources import files

import pytest
from PIL import Image

from annotate.regions.maps import box_overlap
from indexer.library import Library
from indexer.records import IndexOptions
from tests.webapp.forms import form_token
from webapp.app import create_app

INSET = (0.781, 0.773, 0.14, 0.14)


@pytest.fixture
def library(tmp_path):
    (tmp_path / "p").mkdir()
    scene = Image.open(files("sklearn") / "datasets" / "images" / "china.jpg")
    scene.save(tmp_path / "p" / "plain.jpg")
    left, top, width, height = (round(side * size) for side, size in zip(INSET, scene.size * 2, strict=True))
    scene.paste(Image.open(files("skimage") / "data" / "chelsea.png").resize((width, height)), (left, top))
    scene.save(tmp_path / "p" / "inset.jpg", quality=92)
    with closing(Library(tmp_path / "library")) as library:
        library.index([tmp_path / "p"], IndexOptions(jobs=1, text="none"))
        yield library


def test_it_finds_a_small_thing_is_remembered_and_keeps_what_it_found(library, run, run_json, tmp_path):
    assert "thorough" not in library.pending()
    before = library.search("cat", guesses=True).hits[0]
    run("index", "--thorough", "--jobs", 1)
    assert (run_json("status")["thorough"], library.pending()["thorough"]) == (True, 0)
    for query in "cat", "tabby":
        inset, plain = library.search(query, guesses=True).hits
        assert inset.photo.path.endswith("inset.jpg") and inset.score > 10 * plain.score
        assert box_overlap(inset.box, INSET) > 0.4
    assert library.search("cat", guesses=True).hits[0].score > 1.3 * before.score

    Image.open(files("skimage") / "data" / "coffee.png").save(tmp_path / "p" / "later.jpg")
    library.index(options=IndexOptions(jobs=1))
    assert len(library.store.close_ups(library.photos.ids())) == 3

    client = create_app(library).test_client()
    assert "Stop looking closer" in client.get("/library").text
    client.post("/library/thorough", data={"csrf_token": form_token(client, "/library"), "thorough": "no"})
    library.jobs.wait()
    Image.open(files("skimage") / "data" / "rocket.jpg").save(tmp_path / "p" / "after.jpg")
    library.index(options=IndexOptions(jobs=1))
    assert (library.count(), len(library.store.close_ups(library.photos.ids()))) == (4, 3)
    assert library.pending()["thorough"] == 0 and library.check().problems == ()
