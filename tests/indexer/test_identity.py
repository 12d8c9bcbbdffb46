"""What people entered follows a photo's picture, and never its path alone."""

import json
import os
import re
import shutil
from unittest import mock

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from annotate.errors import NotFoundError
from indexer.files import naming
from indexer.files.decoding import decode
from indexer.learning.examples import LessonExamples
from indexer.records import IndexOptions
from tests.conftest import SIFT
from tests.indexer.running import counts, found
from tests.mounting import mounted
from tests.painting import paint, save_photo


def entered(library, tagged, hidden):
    ids = [library.photos.find(path).id for path in (tagged, hidden)]
    library.corrections.set("keepsake", ids, True)
    library.corrections.hide_photos(ids[1:])
    return ids


def state(library, path):
    photo = library.photos.find(path)
    return photo.id, "keepsake" in [tag.name for tag in photo.tags], photo.hidden


def test_a_second_card_with_the_same_names_inherits_nothing(library, photos, tmp_path):
    paths = [photos / "balls" / f"ball-{seed}.jpg" for seed in (1, 2)]
    ids = entered(library, *paths)
    (photos / "balls").rename(tmp_path / "first card")
    for seed, path in enumerate(paths, 50):
        save_photo(path, "kite", seed)
    library.index()
    assert [state(library, path)[1:] for path in paths] == [(False, False)] * 2
    shutil.rmtree(photos / "balls")
    (tmp_path / "first card").rename(photos / "balls")
    library.index()
    assert [state(library, path) for path in paths] == [(ids[0], True, False), (ids[1], True, True)]


def test_edits_of_the_picture_keep_the_photo(library, photos):
    edits = [
        lambda picture: picture.resize((240, 180)),
        lambda picture: picture.transpose(Image.Transpose.ROTATE_90),
        lambda picture: ImageEnhance.Brightness(picture).enhance(1.2),
        lambda picture: picture.crop((20, 15, 300, 225)),
        ImageOps.grayscale,
    ]
    paths = [photos / "kites" / f"kite-{seed}.jpg" for seed in range(len(edits))]
    ids = [library.photos.find(path).id for path in paths]
    library.corrections.set("keepsake", ids, True)
    for path, edit in zip(paths, edits, strict=True):
        edit(Image.open(path)).save(path, quality=85)
    assert counts(library.index()) == {"changed": len(edits)}
    assert [library.photos.find(path).id for path in paths] == ids


@pytest.mark.parametrize("when", ["at once", "after a run", "after its features were purged"])
def test_a_photo_that_is_edited_and_moved_keeps_its_tags_and_stays_hidden(when, library, photos):
    old = [photos / "balls" / f"ball-{seed}.jpg" for seed in (1, 2)]
    ids = entered(library, *old)
    for path in old:
        path.unlink()
    if when == "after a run":
        library.index()
    elif when != "at once":
        library.remove_folder(photos)
    new = [save_photo(photos / f"{seed}.jpg", "ball", seed, keywords=["edited"]) for seed in (1, 2)]
    library.index([photos])
    assert [state(library, path) for path in new] == [(ids[0], True, False), (ids[1], True, True)]


def test_a_hidden_photo_that_comes_back_edited_in_another_folder_is_itself(library, photos, tmp_path):
    hidden = entered(library, photos / "balls" / "ball-1.jpg", photos / "balls" / "ball-2.jpg")[1]
    photos.rename(tmp_path / "elsewhere")
    path = save_photo(tmp_path / "elsewhere" / "balls" / "ball-2.jpg", "ball", 2, keywords=["edited"])
    library.index([tmp_path / "elsewhere"])
    assert (state(library, path), library.photos.get(hidden).paths) == ((hidden, True, True), (str(path),))


def test_in_doubt_a_photo_stays_hidden_and_the_operator_is_told(library, photos):
    hidden = entered(library, photos / "balls" / "ball-1.jpg", path := photos / "balls" / "ball-2.jpg")[1]
    Image.open(path).resize((200, 150)).save(photos / "small copy.jpg")
    path.write_bytes(path.read_bytes()[:4000])
    report = library.index()
    for each in (path, photos / "small copy.jpg"):
        assert library.photos.find(each).hidden
    assert any(f"hidden photo {hidden}" in note.reason for note in report.notes)
    assert found(library, "name:small OR name:ball-2") == set()


def test_a_copy_is_not_joined_to_an_original_that_is_edited_during_the_run(library, photos):
    original = save_photo(photos / "a.jpg", seed=30, mtime=2_000)
    copy = shutil.copy(original, photos / "b.jpg")
    os.utime(copy, (1_000, 1_000))
    stages = []

    def edit(stage, *_):
        if stage == "Indexing" and stage not in stages:
            save_photo(original, "kite", 31)
        stages.append(stage)

    library.index(progress=edit)
    assert library.photos.find(copy).paths == (str(copy),)
    assert library.pictures.original(library.photos.find(copy).id) == copy


def test_swapped_names_never_show_one_photo_as_another(library, photos):
    shown, hidden = (photos / "balls" / f"ball-{seed}.jpg" for seed in (1, 2))
    shown_id, _ = entered(library, shown, hidden)
    for old, new in [(shown, photos / "spare"), (hidden, shown), (photos / "spare", hidden)]:
        old.rename(new)
    assert library.pictures.preview(shown_id) == library.pictures.thumbnail(shown_id)
    shutil.rmtree(library.path / "thumbnails")
    library.check(repair=True)
    for read in (library.pictures.thumbnail, library.pictures.preview, library.pictures.original):
        with pytest.raises(NotFoundError, match="has changed"):
            read(shown_id)
    library.index()
    assert (
        np.abs(decode(library.pictures.thumbnail(shown_id)).pixels - paint("ball", 1)[0].astype(int)).mean()
        < 12
    )


@pytest.mark.parametrize("below_root", [True, False])
def test_an_unmounted_drive_removes_nothing_though_its_mount_point_has_a_stray_file(
    below_root, empty_library, tmp_path
):
    root, disk = tmp_path / "root", tmp_path / "disk"
    for seed in range(3):
        save_photo(disk / f"{seed}.jpg", seed=seed, size=(96, 64))
    mount_point = root / "drive" if below_root else root
    with mounted(mount_point, source=disk):
        empty_library.index([root], SIFT)
    save_photo(mount_point / "stray.jpg", "kite", size=(96, 64))
    for expected in ({"added": 1}, {}):
        report = empty_library.index()
        assert (counts(report), [each.path for each in report.failed]) == (expected, [str(mount_point)])
    with mounted(mount_point, source=disk):
        (disk / "0.jpg").unlink()
        report = empty_library.index()
        assert (counts(report), report.failed) == ({"removed": 2}, [])
    assert counts(empty_library.index()) == {"added": 1}
    assert empty_library.remove_folder(mount_point) == 3


def test_a_folder_that_its_owner_emptied_counts_as_deleted(library, photos):
    library.index()
    for path in photos.glob("balls/*"):
        path.unlink()
    assert counts(library.index()) == {"removed": 6}
    for folder in photos.iterdir():
        shutil.rmtree(folder)
    report = library.index()
    assert (counts(report), report.failed) == ({"removed": 12}, [])


@pytest.mark.parametrize("then", ["left empty", "deleted", "not scanned"])
def test_moving_all_of_one_root_into_another_is_a_move(then, library, photos, tmp_path):
    (other := tmp_path / "other").mkdir()
    library.index([photos, other])
    for folder in photos.iterdir():
        folder.rename(other / folder.name)
    if then == "deleted":
        photos.rmdir()
    assert counts(library.index([other] if then == "not scanned" else [])) == {"moved": 18}
    assert (library.status().files, library.duplicates()) == (18, [])


def test_a_taught_tag_outlasts_a_retraining_without_its_examples(library, photos, tmp_path):
    balls = [library.photos.find(photos / "balls" / f"ball-{seed}.jpg").id for seed in range(6)]
    library.teaching.save("zorp", LessonExamples(tuple(balls[:4])))
    before = found(library, "tag:zorp")
    assert before > set(balls[:4])
    for seed in (1, 2, 3):
        (photos / "balls" / f"ball-{seed}.jpg").rename(tmp_path / f"{seed}.jpg")
    library.index()
    library.store.forget(balls[1:4])
    library.index(options=IndexOptions(retrain=True))
    assert found(library, "tag:zorp") == before - set(balls[1:4])
    for seed in (1, 2, 3):
        (tmp_path / f"{seed}.jpg").rename(photos / f"{seed}.jpg")
    assert library.index().retrained
    assert found(library, "tag:zorp") == before


def test_an_offline_photo_keeps_features_through_a_change_of_words(library, photos, tmp_path, own_codebook):
    photos.rename(tmp_path / "away")
    library.index(options=IndexOptions(codebook=str(own_codebook), jobs=1))
    key, ids = library.store.active["scene"], library.photos.ids()
    assert (len(library.store.descriptions(ids)), len(library.store.provisional(key))) == (18, 18)
    (tmp_path / "away").rename(photos)
    library.index()
    assert (len(library.store.descriptions(ids)), library.store.provisional(key)) == (18, [])


def test_a_locked_photo_arrives_hidden_and_can_be_shown_for_good(library, photos):
    path = save_photo(photos / "locked.jpg", seed=30)
    said = {"photoTakenTime": {"timestamp": "930000000"}, "inLockedFolder": True}
    (sidecar := photos / "locked.jpg.json").write_text(json.dumps(said))
    assert "locked" in library.index().notes[0].reason
    photo = library.photos.find(path)
    assert photo.hidden
    library.corrections.hide_photos([photo.id], False)
    sidecar.write_text(json.dumps(said | {"description": "later"}))
    library.index()
    assert found(library, "later") == {photo.id}


def test_a_sidecar_that_turns_a_photo_turns_all_its_pictures(library, photos):
    photo_id = library.photos.find(photos / "balls" / "ball-1.jpg").id
    (sidecar := photos / "balls" / "ball-1.jpg.xmp").write_text(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description'
        ' xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"/></rdf:RDF>'
    )
    for size in ((240, 320), (320, 240)):
        library.index()
        photo = library.photos.get(photo_id)
        pictures = [decode(read(photo_id)) for read in (library.pictures.thumbnail, library.pictures.preview)]
        assert {(each.width, each.height) for each in (photo, *pictures)} == {size}
        sidecar.unlink(missing_ok=True)


@pytest.mark.parametrize("pattern", ["{root}/balls", "{link}/balls/*", "/balls", "./BALLS"])
def test_an_exclusion_outlasts_a_relocation_and_a_parent(pattern, library, photos, tmp_path):
    (tmp_path / "link").symlink_to(photos)
    excluded = (pattern.format(root=photos, link=tmp_path / "link"), "no such thing")
    report = library.index(options=IndexOptions(excluded=excluded))
    assert (counts(report), [note.path for note in report.notes]) == ({"removed": 6}, ["no such thing"])
    (tmp_path / "parent").mkdir()
    library.relocate_folder(photos, photos.rename(tmp_path / "parent" / "moved"))
    assert counts(library.index()) == counts(library.index([tmp_path / "parent"])) == {}


def test_a_hidden_photo_that_was_cropped_while_another_card_took_its_place_is_itself(library, photos):
    path = photos / "kites" / "kite-3.jpg"
    hidden = entered(library, photos / "kites" / "kite-2.jpg", path)[1]
    cropped = Image.open(path).crop((60, 40, 320, 240))
    save_photo(path, "fence", 50)
    library.index()
    assert state(library, path)[1:] == (False, False)
    cropped.save(path, quality=90)
    library.index()
    assert state(library, path) == (hidden, True, True)


def test_a_root_whose_photos_are_all_left_out_now_is_not_taken_for_an_unmounted_drive(library, photos):
    """As when release 0.1.0 indexed a `Pictures` that holds only Apple's package."""
    root = photos.with_name("Pictures")
    save_photo(root / "Mine.photoslibrary" / "previews" / "a.jpg", seed=70)
    with mock.patch.object(naming, "PACKAGES", re.compile("none")):
        library.index([root])
    with library.catalog.write() as db:
        db.execute("DELETE FROM drives")
    assert counts(library.index()) == {"removed": 1}


@pytest.mark.parametrize("original_stays", [False, True])
def test_a_hidden_spare_copy_hides_no_edit_of_the_best(original_stays, library, photos):
    best = photos / "kites" / "kite-1.jpg"
    Image.open(best).resize((240, 180)).save(photos / "small.jpg")
    library.index()
    (spare,), _ = library.hide_spare_copies(library.duplicates())
    ImageEnhance.Brightness(Image.open(best)).enhance(1.2).save(photos / "brighter.jpg")
    if not original_stays:
        best.unlink()
    library.index()
    assert library.photos.hidden_ids() == [spare]

    library.corrections.hide_photos([spare])  # now for its own sake
    Image.open(photos / "small.jpg").save(photos / "again.jpg", quality=60)
    library.index()
    assert library.photos.find(photos / "again.jpg").hidden


def test_a_shared_photo_that_is_edited_and_moved_stays_in_its_link(library, photos):
    shared = library.photos.find(old := photos / "balls" / "ball-1.jpg").id
    link = library.shares.add([shared])
    old.unlink()
    save_photo(photos / "another.jpg", "ball", 77)
    library.index()
    assert library.shares.photo_ids(link) == {}
    new = save_photo(photos / "best of.jpg", "ball", 1, keywords=["edited"])
    library.index()
    assert library.shares.photo_ids(link) == {1: shared} and library.photos.find(new).id == shared
