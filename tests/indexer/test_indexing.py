import shutil
from dataclasses import asdict

import pytest

from annotate.codebook import read_codebooks, shipped_codebook
from annotate.errors import SightwordsError
from indexer.learning.examples import LessonExamples
from indexer.library import Library
from indexer.records import IndexOptions
from tests.conftest import SIFT
from tests.painting import save_photo


def counts(report):
    return {name: count for name, count in asdict(report).items() if type(count) is int and count}


def test_moves_swaps_copies_and_deletions_compute_nothing(library, photos):
    balls = photos / "balls"
    before = {path.name: library.photos.find(path).id for path in balls.iterdir()}
    serial = library.store.latest_serial()
    (balls / "ball-0.jpg").rename(photos / "moved.jpg")
    for old, new in [("ball-1.jpg", "spare"), ("ball-2.jpg", "ball-1.jpg"), ("spare", "ball-2.jpg")]:
        (balls / old).rename(balls / new)
    shutil.copy(balls / "ball-3.jpg", photos / "copy.jpg")
    (balls / "ball-4.jpg").unlink()

    assert counts(library.index()) == {"added": 1, "moved": 3, "removed": 1, "unchanged": 14}
    assert library.store.latest_serial() == serial
    assert library.photos.find(photos / "moved.jpg").id == before["ball-0.jpg"]
    assert library.photos.find(balls / "ball-1.jpg").id == before["ball-2.jpg"]
    assert len(library.photos.get(before["ball-3.jpg"]).paths) == 2
    assert library.search("").total == 17
    assert counts(library.index()) == {"unchanged": 18}


def test_an_edit_keeps_the_id_unless_a_copy_keeps_the_old_content(library, photos):
    alone, copied, both, renamed = (photos / "kites" / f"kite-{seed}.jpg" for seed in range(4))
    shutil.copy(copied, photos / "copy.jpg")
    shutil.copy(both, photos / "twin.jpg")
    library.index()
    ids = [library.photos.find(path).id for path in (alone, copied, both, renamed)]
    library.corrections.set("mine", ids, True)
    renamed.rename(photos / "renamed.jpg")
    for seed, path in enumerate((alone, copied, both, renamed)):
        save_photo(path, "kite", seed, keywords=["edited"])
    shutil.copy(both, photos / "twin.jpg")

    assert counts(library.index(options=SIFT)) == {"changed": 5, "moved": 1, "unchanged": 15}
    keepers = (alone, photos / "copy.jpg", photos / "twin.jpg", photos / "renamed.jpg")
    assert [library.photos.find(path).id for path in keepers] == ids
    assert library.photos.find(both).id == ids[2]
    assert sorted(hit.photo.id for hit in library.search("mine").hits) == sorted(ids)
    assert library.count() == 20
    assert library.check().problems == ()


def test_a_bad_file_is_reported_each_time_and_read_once(library, photos, monkeypatch):
    for name in ("bad.jpg", "same.jpg"):
        (photos / name).write_bytes(b"not a picture")
    save_photo(photos / "good.jpg", seed=30)
    report = library.index()
    assert report.added == 1
    assert [problem.path for problem in report.failed] == [str(photos / "bad.jpg"), str(photos / "same.jpg")]
    monkeypatch.delattr("indexer.workers.pools.LocalPool")
    assert library.index().failed == report.failed


def test_another_codebook_recomputes_words_and_keeps_what_people_entered(library, own_codebook):
    shipped, own = shipped_codebook("sift"), read_codebooks(own_codebook.read_bytes())["sift"]
    library.corrections.set("mine", [1], True, regions=[0])
    library.index(options=IndexOptions(codebook=str(own_codebook), jobs=1))
    (own_codebook).unlink()

    reopened = Library(library.path)
    reopened.index()
    assert reopened.store.codebook.key == own.key
    assert len(reopened.store.descriptions(reopened.photos.ids())) == 18
    assert reopened.store.records(shipped.key, [1]) == {}
    assert reopened.photos.get(1).tags[0].regions == (0,)


def test_a_parent_folder_takes_over_its_child(library, photos):
    shutil.copytree(photos, photos.parent / "outer" / "inner")
    library.relocate_folder(photos, photos.parent / "outer" / "inner")
    assert counts(library.index([photos.parent / "outer"])) == {"unchanged": 18}
    assert [folder.path for folder in library.folders.list()] == [str(photos.parent / "outer")]
    assert library.search('folder:"outer/inner/kites"').total == 6


def test_a_removed_folder_leaves_no_thumbnail_and_returns_with_its_tags(library, photos):
    library.corrections.set("mine", [1], True)
    assert library.remove_folder(photos) == 18
    assert library.search("").total == 0
    assert list(library.path.glob("thumbnails/*/*")) == []
    assert counts(library.index([photos], SIFT)) == {"added": 18}
    assert [hit.photo.id for hit in library.search("mine").hits] == [1]
    assert library.check().problems == ()


def test_a_cancelled_job_is_recorded_and_the_next_one_finishes(empty_library, photos):
    def cancel(stage, done, total):
        if stage == "Indexing":
            assert empty_library.jobs.current().holder.startswith("process")
            empty_library.jobs.cancel()

    with pytest.raises(SightwordsError, match="cancelled"):
        empty_library.index([photos], SIFT, cancel)
    empty_library.jobs.start()
    empty_library.jobs.wait()
    assert [job.state for job in empty_library.jobs.history()] == ["done", "cancelled"]
    assert empty_library.search("").total == 18


def test_the_library_is_not_put_among_other_peoples_files(photos):
    photos.chmod(0o755)
    with pytest.raises(SightwordsError, match="holds other files"):
        Library(photos)
    assert photos.stat().st_mode & 0o777 == 0o755


def test_a_private_folder_whose_files_the_library_would_clear_is_refused(tmp_path):
    (tmp_path / "keywords").mkdir()
    tmp_path.chmod(0o700)
    with pytest.raises(SightwordsError, match="holds other files"):
        Library(tmp_path)


def test_a_library_learns_again_when_half_of_its_photos_are_new(library, photos):
    shutil.rmtree(photos / "balls")
    for path in sorted(photos.glob("*/*-[0-3].jpg")):
        path.unlink()
    for seed in range(30, 33):
        save_photo(photos / f"{seed}.jpg", seed=seed)
    assert not library.index(options=SIFT).retrained
    save_photo(photos / "33.jpg", seed=33)
    assert library.index(options=SIFT).retrained
    assert not library.index().retrained


def test_a_known_photo_whose_features_cannot_be_computed_is_reported(library, photos):
    path = photos / "balls" / "ball-1.jpg"
    library.store.forget([library.photos.find(path).id])
    path.write_bytes(b"not a picture")
    for scan in (False, True):
        report = library.index(options=IndexOptions(scan=scan, jobs=1))
        assert [problem.path for problem in report.failed] == [str(path)]


def test_check_names_a_concept_list_that_cannot_be_read(library):
    path = library.path / "concepts.csv"
    path.write_text("name,parent\ndog,animal\n")
    assert library.check(repair=True).problems == (
        f'{path}, line 2: the parent "animal" has no row of its own.',
    )
    path.unlink()
    path.mkdir()
    with pytest.raises(SightwordsError, match=r"concepts\.csv cannot be read"):
        library.search("dog")


def test_a_model_is_not_mistaken_for_another_by_its_name(library):
    with pytest.raises(SightwordsError, match="own model"):
        library.teaching.save("(library)", LessonExamples((1, 2)))
    library.teaching.save("St", LessonExamples((1, 2)))
    with pytest.raises(SightwordsError, match="no model named"):
        library.remove_model("St. Mark")


def test_a_file_edited_and_then_copied_stays_its_photo(library, photos):
    path = photos / "balls" / "ball-1.jpg"
    photo_id = library.photos.find(path).id
    library.corrections.hide_photos([photo_id])
    save_photo(path, seed=1, keywords=["edited"], mtime=1_500_000_000)
    shutil.copy(path, photos / "best.jpg")
    library.index(options=SIFT)
    assert library.photos.get(photo_id).paths == (str(path), str(photos / "best.jpg"))
    assert library.search("name:best").total == 0
