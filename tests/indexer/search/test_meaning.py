"""Free text with the real model, on drawn patterns that it knows and on painted photos."""

import shutil

import pytest
from PIL import Image, ImageDraw

from indexer.library import Library
from indexer.records import IndexOptions
from tests.painting import save_photo

FULL = IndexOptions(jobs=1, text="none")


def draw_chessboard(path):
    board = Image.new("RGB", (320, 320), "white")
    for square in range(64):
        row, column = divmod(square, 8)
        if (row + column) % 2:
            ImageDraw.Draw(board).rectangle((40 * column, 40 * row, 40 * column + 39, 40 * row + 39), "black")
    board.save(path)


def draw_target(path):
    target = Image.new("RGB", (320, 320), "white")
    for ring in range(6):
        edge = 10 + 26 * ring
        ImageDraw.Draw(target).ellipse((edge, edge, 320 - edge, 320 - edge), ("red", "white")[ring % 2])
    target.save(path)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("meaning")
    for seed in range(3):
        save_photo(home / "p" / f"{seed}.jpg", "kite", seed, keywords=["bullseye"] * (seed == 0))
    draw_chessboard(home / "p" / "3.png")
    draw_target(home / "p" / "4.png")
    library = Library(home / "library")
    library.index([home / "p"], FULL)
    library.close()
    return home


@pytest.fixture
def library(home, tmp_path):
    library = Library(shutil.copytree(home / "library", tmp_path / "library"))
    yield library
    library.close()


def found(library, query):
    return [int(hit.photo.path[-5]) for hit in library.search(query).hits]


@pytest.mark.parametrize(
    ("query", "photos"),
    [
        ("checkerboard", [3]),
        ("CHECKERBOARDS", [3]),
        ("red and white rings around a centre", [4]),
        ("checkerboard OR concentric circles", [3, 4]),
        ("-checkerboard name:png", [4]),
        ("checkerboard name:jpg", []),
        ("name:png without checkerboards", [4]),
        ("submarine", []),
        ("a giraffe drinking at a waterhole", []),
        ("asdfgh", []),
        ("20490", []),
    ],
)
def test_results_end_where_relevance_ends(library, query, photos):
    assert sorted(found(library, query)) == photos


def test_the_nearest_photos_are_offered_but_are_no_hits(library):
    results = library.search("submarine name:png")
    assert (results.total, len(results.nearest)) == (0, 2)
    assert library.search("submarine name:png", limit=1).nearest == results.nearest[:1]


def test_a_keyword_ranks_above_a_match_by_meaning_and_each_says_why(library):
    assert found(library, "bullseye") == [0, 4]
    assert [hit.why for hit in library.search("bullseye").hits] == [
        "tagged bullseye",
        "looks like “bullseye”",
    ]


def test_plurals_score_the_same(library):
    assert library.search("checkerboards").hits[0].score == library.search("checkerboard").hits[0].score


def test_rejected_and_hidden_photos_do_not_match(library, home):
    library.corrections.set("checkerboard", [library.photos.find(home / "p" / "3.png").id], False)
    library.corrections.hide_photos([library.photos.find(home / "p" / "4.png").id])
    assert found(library, "checkerboard") == found(library, "concentric circles") == []


def test_a_library_of_one_photo(tmp_path):
    (tmp_path / "p").mkdir()
    draw_chessboard(tmp_path / "p" / "3.png")
    library = Library(tmp_path / "library")
    library.index([tmp_path / "p"], FULL)
    assert (found(library, "checkerboard"), found(library, "dog")) == ([3], [])
    library.close()


def test_an_edited_concept_list_takes_effect_at_the_next_run(library):
    shipped = (library.concept_list.all, found(library, "tag:checkerboard"))
    rows = [f"{concept.name},{concept.kind}" for concept in shipped[0] if concept.kind != "ignored"]
    (library.path / "concepts.csv").write_text(
        "\n".join(["name,kind,synonyms", *rows, "checkerboard,scene,damier"])
    )
    assert library.index(options=FULL).retrained
    assert (shipped[1], found(library, "tag:damier")) == ([], [3])


def test_a_mistyped_word_is_respelt_though_it_matches_by_meaning_and_a_real_word_is_not(library, home):
    for name in ("checkerboard", "horse"):
        library.corrections.set(name, [library.photos.find(home / "p" / "3.png").id], True)
    mistyped = library.search("checkerbord")
    assert (mistyped.total, mistyped.suggestion) == (1, "checkerboard")
    assert library.search("worse").suggestion is None
