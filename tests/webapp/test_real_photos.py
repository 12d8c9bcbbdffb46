"""The default feature set from end to end, on the sample photos that scikit-image and scikit-learn ship.

None of these photos had a part in fitting the chances, so a threshold that drifts fails here.
"""

import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from annotate.regions.maps import box_overlap
from indexer.library import Library
from indexer.records import IndexOptions

SAMPLES = {
    "astronaut": "astronaut.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "rocket": "rocket.jpg",
    "motorcycle": "motorcycle_left.png",
    "photographer": "camera.png",
    "coins": "coins.png",
    "bricks": "brick.png",
    "gravel": "gravel.png",
    "galaxies": "hubble_deep_field.jpg",
    "page": "page.png",
}
INSET = (0.7, 0.65, 0.25, 0.25)
"""Where the cat is pasted into the photo of the pagoda, to make the photo "inset"."""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("real")
    (home / "p").mkdir()
    sources = {name: files("skimage") / "data" / file for name, file in SAMPLES.items()}
    images = files("sklearn") / "datasets" / "images"
    sources |= {"pagoda": images / "china.jpg", "flower": images / "flower.jpg"}
    pictures = {name: Image.open(path).convert("RGB") for name, path in sources.items()}
    inset = pictures["inset"] = pictures["pagoda"].copy()
    left, top, width, height = (round(side * size) for side, size in zip(INSET, inset.size * 2, strict=True))
    inset.paste(pictures["cat"].resize((width, height)), (left, top))
    for number, (name, picture) in enumerate(pictures.items()):
        exif = Image.Exif()
        exif[ExifTags.Base.Model] = "Cat S62" if name == "gravel" else "Other"
        # A file's name must not give away what it shows.
        picture.save(home / "p" / f"{number}.jpg", quality=92, exif=exif)
    (home / "names").write_text(" ".join(pictures))
    library = Library(home / "library")
    library.index([home / "p"], IndexOptions(jobs=1, text="none"))
    library.close()
    return home


@pytest.fixture(scope="module")
def library(home):
    library = Library(home / "library")
    yield library
    library.close()


@pytest.fixture
def named(home):
    names = (home / "names").read_text().split()
    return lambda hits: [names[int(Path(hit.photo.path).stem)] for hit in hits]


@pytest.mark.parametrize(
    ("query", "photos"),
    [
        ("cup", "coffee"),
        ("spoon", "coffee"),
        ("motorbikes", "motorcycle"),
        ("flower", "flower"),
        ("animal", "cat inset"),
        ("person", "astronaut photographer"),
        ("tripod", "photographer"),
        ("pagoda", "pagoda inset"),
        ("giraffe", ""),
        ("submarine", ""),
        ("favorites", ""),
        ("guardian", ""),
        ("cup spoon", "coffee"),
        ("a person with a camera", "photographer"),
        ("cup motorcycle", ""),
        ("giraffe flower", ""),
        ("red motorcycle", "motorcycle"),
        ("hot dog", ""),
        ("A smiling woman in an orange space suit.", "astronaut"),
        ("two children building a sandcastle on the beach", ""),
        ("Motorrad", "motorcycle"),
        ("цветок", "flower"),
        ("Tasse und Löffel", "coffee"),
        ("eine Tasse Kaffee auf dem Tisch", "coffee"),
        ("🏍️", "motorcycle"),
        ("🥄", "coffee"),
    ],
)
def test_hits_are_the_photos_that_show_it(library, named, query, photos):
    assert sorted(named(library.search(query).hits)) == sorted(photos.split())


def test_a_small_thing_is_found_and_boxed_and_outranks_a_stray_word(library, named):
    hits = library.search("cat").hits
    assert named(hits) == ["cat", "inset", "gravel"]
    assert [hit.why for hit in hits] == ["tagged cat", "may show cat", "in its camera"]
    assert box_overlap(hits[1].box, INSET) > 0.4
    assert hits[2].box is None


def test_any_phrase_is_boxed(library, named):
    hits = library.search("tabby", limit=2, guesses=True).hits
    assert named(hits) == ["cat", "inset"]
    assert box_overlap(hits[1].box, INSET) > 0.3


def test_a_translation_finds_the_same_with_the_same_scores(library):
    assert library.search("Motorrad").hits == library.search("motorcycle").hits


def test_guesses_follow_the_hits_and_reach_every_photo(library):
    results = library.search("cup", guesses=True)
    assert (results.total, results.guesses) == (1, library.count() - 1)
    assert [hit.guess for hit in results.hits] == [False] + [True] * results.guesses
    assert (scores := [hit.score for hit in results.hits]) == sorted(scores, reverse=True)
    pages = [library.search("cup", limit=4, offset=start, guesses=True).hits for start in range(0, 20, 4)]
    assert sum(pages, ()) == results.hits


@pytest.mark.parametrize(
    ("query", "photos"),
    [("cup camera:s62", ["gravel"]), ("tag:giraffe", []), ("giraffe -camera:other", ["gravel"])],
)
def test_guesses_keep_to_the_filters(library, named, query, photos):
    assert named(library.search(query, guesses=True).hits) == photos


def test_hidden_photos_and_rejected_ones_are_not_even_guesses(home, named, tmp_path):
    library = Library(shutil.copytree(home / "library", tmp_path / "library"))
    cat, inset = (hit.photo.id for hit in library.search("cat", limit=2).hits)
    library.corrections.set("cat", [cat], False)
    library.corrections.hide_photos([inset])
    for query in ("cat", "Katze", "🐈", "sleepy cat"):
        assert not {"cat", "inset"} & set(named(library.search(query, guesses=True).hits))
    library.close()


def test_the_api_marks_guesses_and_boxes(client):
    plain, further = (client.get(f"/api/search?q=cup&limit=3{more}").json for more in ("", "&guesses=true"))
    assert (plain["total"], further["total"]) == (1, 1)
    assert [[hit["guess"] for hit in each["hits"]] for each in (plain, further)] == [
        [False],
        [False, True, True],
    ]
    assert len(plain["hits"][0]["box"]) == 4


def test_the_page_draws_a_line_before_the_guesses(client):
    before, after = client.get("/search?q=spoon").text.split('class="guesses"')
    assert (before.count('<li class="tile'), after.count('<li class="tile')) == (1, 13)
    assert 'class="outline"' in before
    assert 'class="outline"' not in after.rpartition('<li class="tile')[2]  # the wildest guess


@pytest.mark.parametrize(("at", "skip", "reached"), [(0, 3, 3), (5, 2, 7), (5, -9, 0), (5, 10**30, 13)])
def test_quick_steps_go_on_among_the_guesses(client, library, at, skip, reached):
    ids = [hit.photo.id for hit in library.search("spoon", guesses=True).hits]
    answer = client.get(f"/photos/{ids[at]}?q=spoon&at={at}&skip={skip}")
    assert answer.location == f"/photos/{ids[reached]}?q=spoon&at={reached}"


def test_the_command_runs_on_with_guesses(run, run_json):
    assert [hit["guess"] for hit in run_json("search", "cup", "--guesses", "--limit", 2)["hits"]] == [
        False,
        True,
    ]
    assert len(run("search", "cup", "--guesses", "--limit", 3, "--paths").stdout.splitlines()) == 3
