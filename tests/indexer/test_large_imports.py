"""Many new photos are made searchable first. Their keypoints follow, from the thumbnails."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from indexer.library import Library
from indexer.records import IndexOptions
from tests.indexer.running import found
from webapp.app import create_app

SIFT = IndexOptions(features="sift", jobs=1)


class InterruptedJobError(Exception):
    pass


def stop_at_the_details(stage, done, total):
    if stage.startswith("Finding details"):
        raise InterruptedJobError


@pytest.fixture
def cut_off(empty_library, photos, monkeypatch):
    monkeypatch.setattr("indexer.jobs.new_files.MANY_PHOTOS", 10)
    with pytest.raises(InterruptedJobError):
        empty_library.index([photos], SIFT, stop_at_the_details)
    return empty_library


def records(library):
    return [library.store.records(key, library.photos.ids()) for key in library.store.active.values()]


def test_until_then_words_find_them_and_nothing_claims_to_be_complete(cut_off, photos):
    assert cut_off.pending() == {"scene": 0, "keypoints": 18}
    assert len(found(cut_off, "holiday")) == 3
    assert cut_off.check().problems == ()
    example = photos / "balls" / "ball-1.jpg"
    assert cut_off.examples.similar(example, limit=1).hits[0].photo.path == str(example)
    assert "may yet be found" in cut_off.examples.similar(example, mode="object").message
    assert (
        "copies among 18 photos may be missing" in create_app(cut_off).test_client().get("/duplicates").text
    )


def test_the_next_run_needs_no_original_and_stores_what_a_small_import_does(cut_off, library, photos):
    photos.rename(photos.with_name("away"))
    cut_off.index(options=IndexOptions(scan=False))
    assert records(cut_off) == records(library)
    assert cut_off.store.provisional(cut_off.store.active["keypoints"]) == []


def test_lost_and_damaged_thumbnails_make_no_difference(cut_off, library):
    first, second, *_ = sorted(cut_off.thumbnails.folder.iterdir())
    shutil.rmtree(first)
    for thumbnail in second.iterdir():
        thumbnail.write_bytes(thumbnail.read_bytes()[:900])
    cut_off.index()
    assert records(cut_off) == records(library)


def test_new_photos_go_before_the_keypoints_that_were_left(cut_off, photos):
    (photos / "new.jpg").write_bytes((photos / "balls" / "ball-1.jpg").read_bytes() + b"\0")
    with pytest.raises(InterruptedJobError):
        cut_off.index(progress=stop_at_the_details)
    assert (cut_off.count(), cut_off.pending()) == (19, {"scene": 0, "keypoints": 18})


def test_files_that_differ_only_in_the_middle_are_no_copies_but_their_copies_are(empty_library, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for name, colour in {"a": "red", "b": "blue", "c": "blue", "d": "red"}.items():
        scan = Image.new("RGB", (400, 400), "white")
        scan.paste(colour, (100, 150, 300, 250))
        scan.save(folder / f"{name}.bmp")
    assert empty_library.index([folder], SIFT).added == 4
    photos = empty_library.photos.many(empty_library.photos.ids())
    assert sorted(sorted(Path(path).stem for path in each.paths) for each in photos) == [
        ["a", "d"],
        ["b", "c"],
    ]


def test_learning_beside_the_keypoints_ends_as_learning_after_them_does(photos, tmp_path, monkeypatch):
    def indexed(many):
        monkeypatch.setattr("indexer.jobs.new_files.MANY_PHOTOS", many)
        with closing(Library(tmp_path / f"library-{many}")) as library:
            assert library.index([photos / "balls"], IndexOptions(text="none")).retrained
            return library.photos.many(library.photos.ids()), records(library), library.check().problems

    assert indexed(1) == indexed(100)
