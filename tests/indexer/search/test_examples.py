import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from annotate.errors import NotFoundError, SightwordsError
from indexer.search.by_example import objects, uploads
from indexer.search.by_example.records import MODES
from tests.conftest import SIFT
from tests.painting import paint, save_photo


def encoded(picture, format="JPEG"):
    buffer = io.BytesIO()
    picture.save(buffer, format)
    return buffer.getvalue()


def painted(thing, seed):
    return Image.fromarray(paint(thing, seed)[0])


def names(results, verified=False):
    return [Path(hit.photo.path).name for hit in results.hits if hit.outline or not verified]


def id_of(library, name):
    return library.search(f'name:"{name}"').hits[0].photo.id


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_crop_finds_its_photo_and_its_place_and_then_similar_scenes(library, mirrored):
    crop = painted("kite", 2).crop((64, 48, 256, 192))
    example = encoded(ImageOps.mirror(crop) if mirrored else crop)
    results = library.examples.similar(example)
    first, *rest = results.hits
    assert names(results, verified=True) == names(results)[:1] == ["kite-2.jpg"]
    assert ("mirrored" in first.why) == mirrored
    np.testing.assert_allclose(
        sorted(np.round(first.outline, 1).tolist()), [[0.2, 0.2], [0.2, 0.8], [0.8, 0.2], [0.8, 0.8]]
    )
    assert (results.total, results.message) == (18, None)
    assert [hit.score for hit in results.hits] == sorted((hit.score for hit in results.hits), reverse=True)
    assert {hit.why for hit in rest} == {"similar scene"}
    assert names(library.examples.similar(example, mode="object")) == ["kite-2.jpg"]


def test_a_picture_that_is_not_there_finds_its_kind_and_no_verified_match(library):
    example = encoded(painted("ball", 40))
    assert [name[:4] for name in names(library.examples.similar(example, mode="scene", limit=5))] == [
        "ball"
    ] * 5
    assert not names(library.examples.similar(example), verified=True)
    nothing = library.examples.similar(example, mode="object")
    assert (nothing.total, nothing.hits) == (0, ())
    assert "No photo shows this very object" in nothing.message


def test_a_box_chooses_the_object_and_correspondences_are_in_the_whole_example(library):
    both = Image.fromarray(np.hstack([paint("ball", 1)[0], paint("kite", 4)[0]]))
    example, right = encoded(both), (0.5, 0, 0.5, 1)
    assert sorted(names(library.examples.similar(example, mode="object"))) == ["ball-1.jpg", "kite-4.jpg"]
    assert names(library.examples.similar(example, mode="object", box=right)) == ["kite-4.jpg"]
    found = library.examples.correspondences(example, id_of(library, "kite-4"), right)
    sources, targets = np.array(found.pairs).transpose(1, 0, 2)
    assert found.verified
    assert len(sources) > 30
    np.testing.assert_allclose((sources - (0.5, 0)) * (2, 1), targets, atol=0.02)
    assert library.examples.correspondences(example, id_of(library, "ball-1"), right).pairs == ()


def test_a_query_and_hiding_narrow_the_search(library):
    example = encoded(painted("kite", 2))
    narrowed = library.examples.similar(example, query="folder:balls taken:2015..2016")
    assert (narrowed.total, sorted(names(narrowed))) == (2, ["ball-0.jpg", "ball-1.jpg"])
    assert "matches the query" in library.examples.similar(example, query="tag:unicorn").message
    library.corrections.hide_photos([id_of(library, "kite-2")])
    assert "kite-2.jpg" not in names(library.examples.similar(example))


def test_pages_join_up_beyond_the_shortlist(library, monkeypatch):
    monkeypatch.setattr("indexer.search.by_example.scenes.SHORTLIST", 6)
    example = encoded(painted("fence", 3))
    pages = [library.examples.similar(example, limit=4, offset=offset) for offset in range(0, 24, 4)]
    assert [name for page in pages for name in names(page)] == names(library.examples.similar(example))
    assert {page.total for page in pages} == {library.examples.similar(example, limit=0).total} == {18}


def test_every_match_is_found_when_they_outnumber_the_shortlist(library, photos, monkeypatch):
    for quality in range(60, 69):
        painted("kite", 2).save(photos / f"again-{quality}.jpg", quality=quality)
    library.index([photos], SIFT)
    monkeypatch.setattr(objects, "SHORTLIST", 4)
    assert library.examples.similar(encoded(painted("kite", 2)), mode="object").total == 10


def test_more_and_less_like_this_move_the_results(library):
    def place_of_kites(**refinement):
        ranked = names(library.examples.similar(id_of(library, "ball-0"), mode="scene", **refinement))
        assert "ball-0.jpg" not in ranked
        return np.mean([ranked.index(f"kite-{seed}.jpg") for seed in range(2, 6)]), ranked

    kites = [id_of(library, "kite-0"), id_of(library, "kite-1")]
    fences = [id_of(library, "fence-0"), id_of(library, "fence-1")]
    plain, towards, away = (
        place_of_kites(),
        place_of_kites(more=kites),
        place_of_kites(more=fences, less=kites),
    )
    assert towards[0] < plain[0] < away[0]
    assert "kite-0.jpg" not in away[1]


@pytest.mark.parametrize("box", [None, (0.2, 0.2, 0.6, 0.6)])
@pytest.mark.parametrize("missing", [(), ("photos",), ("photos", "library/thumbnails")])
def test_a_library_photo_is_an_example_even_while_offline(library, photos, box, missing):
    ImageOps.mirror(painted("ball", 3)).save(photos / "flipped.png")
    library.index([photos], SIFT)
    for folder in missing:
        shutil.rmtree(photos.parent / folder)
    assert names(library.examples.similar(id_of(library, "ball-3"), box=box), verified=True) == [
        "flipped.png"
    ]


def test_an_overwritten_file_is_found_by_what_it_shows_now(library, photos):
    photo_id = id_of(library, "ball-2")
    assert library.examples.similar(photo_id, mode="object").total == 0
    save_photo(photos / "balls" / "ball-2.jpg", "kite", 5, camera="Another")
    library.index([photos], SIFT)
    assert library.examples.similar(encoded(painted("ball", 2)), mode="object").total == 0
    assert names(library.examples.similar(id_of(library, "ball-2"), mode="object")) == ["kite-5.jpg"]


@pytest.mark.parametrize(
    ("picture", "box", "words"),
    [
        (Image.new("RGB", (300, 200), "white"), None, "The example is blank"),
        (Image.new("RGB", (1, 1)), None, "too small"),
        (Image.new("RGB", (3000, 2), "red"), None, "too small"),
        (Image.linear_gradient("L"), None, "too little detail"),
        (painted("ball", 1), (0.5, 0.5, 1e-9, 1e-9), "The part in the box is too small"),
    ],
)
def test_a_poor_example_gets_an_answer_or_a_plain_message(library, picture, box, words):
    auto, same, scene = (library.examples.similar(encoded(picture, "PNG"), mode=m, box=box) for m in MODES)
    assert words in auto.message
    assert words in same.message
    assert (len(auto.hits), len(same.hits), len(scene.hits)) == (18, 0, 18)
    assert not names(auto, verified=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"mode": "best"}, "mode"),
        ({"limit": 1001}, "limit"),
        ({"offset": -1}, "offset"),
        ({"box": (0.5, 0, 0.6, 1)}, "box"),
        ({"box": (0, 0, float("nan"), 1)}, "box"),
        ({"example": 999}, "no photo 999"),
        ({"example": b""}, "empty"),
    ],
)
def test_bad_requests_name_their_fault(library, arguments, words):
    with pytest.raises(SightwordsError, match=words):
        library.examples.similar(**{"example": 1} | arguments)


def test_an_empty_library_says_so(empty_library):
    assert "no photos yet" in empty_library.examples.similar(encoded(painted("ball", 0))).message


def test_an_upload_is_kept_small_and_outside_the_library_until_it_expires(library):
    token = library.uploads.keep(encoded(painted("kite", 1).resize((2400, 1800)), "BMP"))
    kept = library.uploads.read(token)
    assert Image.open(io.BytesIO(kept)).size == (1536, 1152)
    assert names(library.examples.similar(kept), verified=True) == ["kite-1.jpg"]
    assert library.count() == 18
    os.utime(library.path / "uploads" / token, (1, 1))
    for stale in (token, "../catalog.sqlite", "", "0" * 32):
        with pytest.raises(NotFoundError, match="expired"):
            library.uploads.read(stale)
    with pytest.raises(SightwordsError):
        library.uploads.keep(b"not a picture")
    assert not list((library.path / "uploads").iterdir())


def test_the_oldest_uploads_make_room(empty_library, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_TOTAL_BYTES", 3 * uploads.LEAST_COUNTED_BYTES)
    folder, tokens = empty_library.path / "uploads", []
    for age in range(5, 0, -1):
        tokens.append(empty_library.uploads.keep(encoded(Image.new("RGB", (8, 8)))))
        written = (folder / tokens[-1]).stat().st_mtime - 60 * age
        os.utime(folder / tokens[-1], (written, written))
    assert {path.name for path in folder.iterdir()} == set(tokens[2:])
