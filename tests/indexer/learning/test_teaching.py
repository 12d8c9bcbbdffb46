from pathlib import Path

import numpy as np
import pytest

from annotate.errors import NotFoundError, SightwordsError
from annotate.regions.maps import stretch
from indexer.learning import lesson_photos
from indexer.learning.examples import LessonExamples
from indexer.records import IndexOptions
from tests.conftest import SIFT
from tests.painting import LABELS, paint, save_photo


@pytest.fixture
def ids(library):
    return {Path(hit.photo.path).stem: hit.photo.id for hit in library.search("").hits}


def named(ids, *stems):
    return [ids[stem] for stem in stems]


def stems(hits):
    return sorted(Path(hit.photo.path).stem for hit in hits)


def tagged(library, name="zorp"):
    return stems(library.search(f"tag:{name}").hits)


def ball_mask(library, ids, seed):
    region_map = library.photos.region_map(ids[f"ball-{seed}"])
    return region_map, stretch(paint("ball", seed)[1], region_map.shape) == LABELS.index("ball")


BALLS = [f"ball-{seed}" for seed in range(6)]


def test_a_preview_finds_the_others_asks_about_the_unjudged_and_stores_nothing(library, ids):
    yes, no = named(ids, *BALLS[:3]), named(ids, "kite-0")
    lesson = library.teaching.preview("zorp", LessonExamples().joined_by(yes, no))
    assert stems(lesson.found) == BALLS[3:] and lesson.total == 3
    assert len({photo.id for photo in lesson.unsure} - {*yes, *no}) == 10
    assert library.teaching.list() == () and library.corrections.names() == []


def test_one_example_is_enough_and_hidden_photos_are_never_offered(library, ids):
    library.corrections.hide_photos([ids["ball-1"]])
    lesson = library.teaching.preview("", LessonExamples((ids["ball-0"],)))
    offered = {Path(photo.path).stem for photo in [*lesson.unsure, *(hit.photo for hit in lesson.found)]}
    assert set(BALLS[2:]) <= offered and "ball-1" not in offered


def test_photos_outside_the_sample_are_found_too(library, ids, monkeypatch):
    for name, size in ("SAMPLE", 8), ("LIKELIEST", 1), ("RESCORED", 4):
        monkeypatch.setattr(lesson_photos, name, size)
    assert (
        stems(library.teaching.preview("", LessonExamples().joined_by(named(ids, *BALLS[:3])), limit=3).found)
        == BALLS[3:]
    )


def test_a_saved_concept_tags_the_library_and_later_photos_and_outlives_retraining(library, ids, photos):
    library.teaching.save("zorp", LessonExamples().joined_by(named(ids, *BALLS[:3])))
    assert tagged(library) == BALLS
    save_photo(photos / "ball-6.jpg", "ball", 6)
    save_photo(photos / "kite-6.jpg", "kite", 6)
    library.index(options=IndexOptions(retrain=True, jobs=1))
    assert tagged(library) == [*BALLS, "ball-6"]


def test_clicked_regions_give_the_tag_a_place(library, ids):
    marks = {}
    for seed in (0, 1):
        region_map, ball = ball_mask(library, ids, seed)
        marks[ids[f"ball-{seed}"]] = tuple(
            int(r) for r in np.unique(region_map) if ball[region_map == r].mean() > 0.5
        )
    library.teaching.save("zorp", LessonExamples().joined_by(named(ids, *BALLS[:3]), regions=marks))
    assert library.teaching.examples("zorp").regions == marks
    for seed in (3, 4, 5):
        (tag,) = [tag for tag in library.photos.get(ids[f"ball-{seed}"]).tags if tag.name == "zorp"]
        region_map, ball = ball_mask(library, ids, seed)
        chosen = np.isin(region_map, tag.regions)
        assert tag.source == "region" and (chosen & ball).sum() / (chosen | ball).sum() > 0.6


def test_refining_under_another_spelling_or_a_new_name_replaces_the_one_concept(library, ids):
    library.teaching.save(
        "zorp", LessonExamples().joined_by(named(ids, *BALLS[:3]), named(ids, "kite-0"), {ids["ball-0"]: [0]})
    )
    library.teaching.save("ZORP", LessonExamples().joined_by(named(ids, *BALLS[:2])))
    assert library.teaching.examples("zorp") == LessonExamples(tuple(sorted(named(ids, *BALLS[:2]))))
    library.tag_naming.rename("zorp", "blip")
    library.teaching.save("blip", LessonExamples().joined_by(named(ids, "kite-0", "kite-1", "kite-2")))
    assert library.teaching.list() == ("blip",)
    assert tagged(library, "blip") == [f"kite-{seed}" for seed in range(6)]


def test_an_exported_concept_tags_as_it_did_and_deleting_keeps_the_examples(library, ids, tmp_path):
    library.teaching.save("zorp", LessonExamples().joined_by(named(ids, *BALLS[:3])))
    (tmp_path / "shared.npz").write_bytes(library.models.export("zorp"))
    library.teaching.delete("Zorp")
    assert tagged(library) == BALLS[:3]
    library.add_model(tmp_path / "shared.npz")
    assert tagged(library) == BALLS
    with pytest.raises(NotFoundError, match="taught"):
        library.teaching.delete("shared")


@pytest.mark.parametrize(
    ("yes", "no", "regions", "message"),
    [
        ([], [1], {}, "at least one"),
        ([1], [1], {}, "both"),
        ([1, 999], [], {}, "no photo 999"),
        ([1, -2], [], {}, "no photo -2"),
        ([1], [], {1: [77]}, "no region 77"),
        (range(1, 19), [], {}, "not an example"),
    ],
)
def test_a_bad_lesson_is_refused_and_changes_nothing(library, yes, no, regions, message):
    with pytest.raises(SightwordsError, match=message):
        library.teaching.save("zorp", LessonExamples().joined_by(yes, no, regions))
    assert library.teaching.list() == () and library.corrections.names() == []


def test_two_photos_are_a_library_to_teach(empty_library, tmp_path):
    for thing in ("ball", "kite"):
        save_photo(tmp_path / "two" / f"{thing}.jpg", thing)
    empty_library.index([tmp_path / "two"], SIFT)
    ball = empty_library.search("name:ball").hits[0].photo.id
    empty_library.teaching.save("zorp", LessonExamples().joined_by([ball], regions={ball: [0]}))
    assert tagged(empty_library) == ["ball"]
