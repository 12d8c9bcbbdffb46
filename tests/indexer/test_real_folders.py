"""Folders as people really keep them, through the whole library."""

import ctypes
import json
import os
import shutil
import sys
import time

import pytest

from indexer.records import IndexOptions
from tests.conftest import SIFT
from tests.indexer.running import counts, found, sightwords
from tests.painting import save_photo
from tests.photo_files import FORMATS, dng, keyword_packet, quarters, saved

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such files")
KEYWORDS = ("the", "X", "東京", "Straße", "C++", "New York")


def computed(library):
    """Grows whenever a feature is stored."""
    return library.store.latest_serial()


def tagged(library, path):
    photo_id = library.photos.find(path).id
    library.corrections.set("keepsake", [photo_id], True)
    return photo_id


@only_linux
def test_odd_names(library, photos):
    names = ['it\'s "quoted".jpg', "[x] (y) {z} *?.jpg", "two\nlines.jpg", "cafe\u0301.jpg", "-dash%41\\.JPG"]
    names += [os.fsdecode(b"caf\xe9 \xff/latin\xe9.jpg"), "\x1b[31mred.jpg", " spaced . /a.MP.jpg"]
    paths = [save_photo(photos / name, seed=10 + seed, size=(96, 64)) for seed, name in enumerate(names)]
    report = sightwords(library.path, "index")
    assert (report["added"], report["failed"]) == (len(names), [])
    assert {str(path) for path in paths} < {hit.photo.path for hit in library.search("", facets=True).hits}
    for path in paths:
        assert library.pictures.original(library.photos.find(path).id) == path
    for query, number in [("quoted", 0), ("lines", 2), ("name:café", 3), ("latin", 5)]:
        assert found(library, query) == {library.photos.find(paths[number]).id}
    assert sightwords(library.path, "show", paths[5])["width"] == 96
    assert counts(library.index()) == {}


def test_every_kind_of_file_is_indexed_or_reported(empty_library, tmp_path):
    (root := tmp_path / "mixed").mkdir()
    files = {f"{format}.jpg": saved(quarters(), format) for format in FORMATS}
    files |= {
        "raw.dng": dng(),
        "dot.png": saved(quarters(1, 1), "PNG"),
        "thread.png": saved(quarters(2, 9000), "PNG"),
        "cut.jpg": saved(quarters(320, 240))[:-300],
        "pages.tif": saved(quarters(), "TIFF", save_all=True, append_images=[quarters()]),
        "words.jpg": saved(quarters(), xmp=keyword_packet(*KEYWORDS)),
    }
    for name, data in (files | {"empty.jpg": b"", "text.png": b"hello", "film.mp4": b"film"}).items():
        (root / name).write_bytes(data)
    report = empty_library.index([root], SIFT)

    def named(problems):
        return sorted(os.path.relpath(problem.path, root) for problem in problems)

    assert (report.added, named(report.failed)) == (len(files), ["empty.jpg", "film.mp4", "text.png"])
    assert (named(report.skipped), named(report.notes)) == ([], ["cut.jpg", "pages.tif"])
    for keyword in KEYWORDS:
        for query in (keyword, f'tag:"{keyword}"'):
            assert found(empty_library, query) == {empty_library.photos.find(root / "words.jpg").id}
    assert {path.name: path.read_bytes() for path in map(root.joinpath, files)} == files
    again = empty_library.index()
    assert (counts(again), again.failed) == ({}, report.failed)


@only_linux
def test_links_pipes_and_clutter_are_left_out(library, photos, tmp_path):
    outside = save_photo(tmp_path / "outside" / "secret.jpg", seed=10)
    for name in ("@eaDir/a.jpg", "._a.jpg", ".trash/a.jpg", "#recycle/a.jpg", "drafts/a.jpg"):
        save_photo(photos / name, seed=11)
    for name, target in {"loop": photos, "gone.jpg": "nowhere", "out": outside.parent}.items():
        (photos / name).symlink_to(target)
    os.mkfifo(photos / "pipe.jpg")
    report = library.index(options=IndexOptions(excluded=("drafts",)))
    assert (counts(report), report.failed, len(report.skipped)) == ({}, [], 3)

    assert counts(library.index(options=IndexOptions(follow_links=True))) == {"added": 1}
    outside.parent.rename(tmp_path / "unplugged")
    assert counts(library.index()) == {}
    assert len(found(library, "secret")) == 1


def test_nested_and_repeated_roots_and_the_librarys_own_folder(library, photos, tmp_path):
    before = computed(library)
    report = library.index([photos, photos / "balls", tmp_path, photos / "kites" / "..", f"{photos}{os.sep}"])
    assert (counts(report), report.unchanged, computed(library)) == ({}, 18, before)
    assert [(folder.path, folder.files) for folder in library.folders.list()] == [(str(tmp_path), 18)]


@pytest.mark.parametrize("emptied", [False, True])
def test_a_missing_or_emptied_root_removes_nothing(emptied, library, photos, tmp_path):
    photos.rename(tmp_path / "unplugged")
    if emptied:
        photos.mkdir()
    for folders in ([], [photos]):
        report = library.index(folders)
        assert (counts(report), [problem.path for problem in report.failed]) == ({}, [str(photos)])
        assert "stay in the index" in report.failed[0].reason
    assert len(found(library, "")) == 18
    assert library.pictures.preview(library.photos.ids()[0]).startswith(b"\xff\xd8")

    shutil.copytree(tmp_path / "unplugged", photos, dirs_exist_ok=True)
    report = library.index()
    assert (counts(report), report.failed) == ({}, [])


def obey_permissions():
    """Root reads any folder, unless it gives up CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH."""
    drop_capability = 24
    for capability in (1, 2) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0) == 0


@only_linux
def test_what_cannot_be_read_removes_nothing_and_is_tried_again(library, photos):
    locked = {photos / "balls": 0, photos / "kites": 0o444, save_photo(photos / "new.jpg", seed=10): 0}
    for path, mode in locked.items():
        path.chmod(mode)
    try:
        report = sightwords(library.path, "index", preexec_fn=obey_permissions)
    finally:
        for path in locked:
            path.chmod(0o755)
    assert (report["removed"], report["added"], len(found(library, ""))) == (0, 0, 18)
    assert {str(photos / "balls"), str(photos / "new.jpg")} < {
        problem["path"] for problem in report["failed"]
    }
    assert all("Permission denied" in problem["reason"] for problem in report["failed"])
    report = library.index()
    assert (counts(report), report.failed) == ({"added": 1}, [])


def test_tags_wait_for_a_photo_that_vanishes(library, photos, tmp_path):
    path = photos / "balls" / "ball-1.jpg"
    photo_id, before = tagged(library, path), computed(library)
    path.rename(tmp_path / "away.jpg")
    assert counts(library.index()) == {"removed": 1}
    assert found(library, "keepsake") == set()
    (tmp_path / "away.jpg").rename(photos / "back.jpg")
    assert counts(library.index()) == {"added": 1}
    assert (found(library, "keepsake"), computed(library)) == ({photo_id}, before)
    assert library.examples.similar((photos / "back.jpg").read_bytes()).hits[0].photo.id == photo_id


def test_moves_renames_and_swaps_recompute_nothing(library, photos):
    photo_id, before = tagged(library, photos / "balls" / "ball-1.jpg"), computed(library)
    (photos / "balls" / "ball-1.jpg").rename(photos / "balls" / "BALL-1.JPG")
    (photos / "kites").rename(photos / "flying")
    one, two, spare = (photos / "fences" / f"fence-{number}.jpg" for number in (1, 2, 9))
    swapped = library.photos.find(one).id
    for old, new in [(one, spare), (two, one), (spare, two)]:
        old.rename(new)
    assert (counts(library.index()), computed(library)) == ({"moved": 9}, before)
    assert library.photos.get(photo_id).paths == (str(photos / "balls" / "BALL-1.JPG"),)
    assert library.photos.find(two).id == swapped
    assert (len(found(library, "folder:flying")), found(library, "folder:kites")) == (6, set())


def test_a_sidecar_that_comes_changes_and_goes(library, photos):
    photo_id, before = library.photos.find(photos / "balls" / "ball-5.jpg").id, computed(library)
    sidecar = photos / "balls" / "ball-5.xmp"
    for keyword in ("aardvark", "zebra"):
        sidecar.write_bytes(keyword_packet(keyword))
        assert counts(library.index()) == {"changed": 1}
        assert found(library, keyword) == {photo_id}
    sidecar.unlink()
    takeout = {
        "photoTakenTime": {"timestamp": "930000000"},
        "geoData": {"latitude": 59.91, "longitude": 10.75},
    }
    sidecar.with_suffix(".jpg.json").write_text(json.dumps(takeout))
    assert counts(library.index()) == {"changed": 1}
    assert found(library, "aardvark OR zebra") == set()
    assert (found(library, "taken:1999 place:Oslo place:Norway"), computed(library)) == ({photo_id}, before)


def test_a_file_still_being_copied_waits(library, photos, tmp_path):
    whole = save_photo(tmp_path / "source.jpg", seed=10).read_bytes()
    (photos / "arriving.jpg").write_bytes(whole[: len(whole) // 2])
    report = library.index(options=IndexOptions(settle_seconds=3600))
    assert (counts(report), report.waiting, report.failed) == ({}, 1, [])

    # A copy that stalls for longer is indexed as it is, and again when it is whole.
    assert len(library.index().notes) == 1
    photo_id = tagged(library, photos / "arriving.jpg")
    (photos / "arriving.jpg").write_bytes(whole)
    assert counts(library.index()) == {"changed": 1}
    assert (library.photos.get(photo_id).notes, found(library, "keepsake")) == ((), {photo_id})


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.1)
    return False


def test_a_watching_library_follows_its_folders(library, photos):
    library.watch()
    save_photo(photos / "fresh" / "newcomer.jpg", seed=10)
    assert eventually(lambda: found(library, "newcomer"))
    (photos / "fresh").rename(photos / "settled")
    assert eventually(lambda: found(library, "folder:settled"))
    assert len(found(library, "")) == 19
