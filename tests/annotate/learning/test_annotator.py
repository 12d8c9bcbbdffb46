import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from annotate.arrays import read_archive, write_archive
from annotate.codebook import Codebook, shipped_codebook, write_codebooks
from annotate.description import Description, quantise_direction
from annotate.errors import SightwordsError
from annotate.features.kinds import FEATURE_SETS
from annotate.learning import background_negatives, fitting
from annotate.learning.fitting import Crop, train_annotator
from annotate.learning.model_file import read_model, write_model
from annotate.learning.recipes import LIBRARY, PAPER, TUNED
from annotate.metrics import calibration_error
from annotate.svm import solvers
from annotate.tag import SHOWN_SCORE

SIZE = 48
CODEBOOK = Codebook("sift", {"centroids": np.eye(SIZE, dtype=np.float32)})
NAMES = ("ram, tup", "lemon", "tench")
QUICK_PAPER = replace(PAPER, costs=(2, 512), gammas=(0.125, 2))


def photos(things, seed=0, noise=0.1):
    """Each photo shows a few numbered things, which mark both its embedding and its words."""
    random = np.random.default_rng(seed)
    made = []
    for shown in things:
        vector = random.normal(np.eye(SIZE)[list(shown)].sum(axis=0), noise)
        words = random.choice(SIZE, (60, 1), p=vector**2 / (vector**2).sum()).astype(np.uint16)
        made.append(Description(words, np.zeros((1, 1), np.uint8), quantise_direction(vector)))
    return made


def train(things, recipe=TUNED, names=NAMES, crops=(), **options):
    targets = np.array([[1 if place in shown else -1 for place in range(len(names))] for shown in things])
    return train_annotator(CODEBOOK, photos(things, **options), names, targets, recipe, crops)


def shown(annotator, things):
    tagged = annotator.tag(photos(things, seed=1, noise=0.05))
    return [sorted(tag.name for tag in tags if tag.score >= SHOWN_SCORE) for tags in tagged]


@pytest.mark.parametrize("recipe", [TUNED, QUICK_PAPER, LIBRARY], ids=lambda recipe: recipe.name)
def test_each_keyword_of_the_class_becomes_a_tag_and_survives_the_file(recipe):
    annotator = train([(0,), (1,), (2,)] * 10, recipe)
    loaded = read_model(write_model(annotator))
    assert shown(loaded, [(0,), (1,), (2,)]) == [["ram", "tup"], ["lemon"], ["tench"]]
    assert loaded.tag(photos([(0,)])) == annotator.tag(photos([(0,)]))
    assert loaded.codebook.key == CODEBOOK.key
    assert loaded.tag([]) == []


@pytest.mark.parametrize("recipe", [TUNED, QUICK_PAPER], ids=lambda recipe: recipe.name)
@pytest.mark.parametrize("classes", [2, 3])
def test_photos_of_other_things_get_no_tag(recipe, classes):
    annotator = train([(place,) for place in range(classes)] * 20, recipe, NAMES[:classes])
    assert not any(shown(annotator, [(other,) for other in range(3, SIZE)]))


@pytest.mark.parametrize("features", FEATURE_SETS)
def test_statistics_of_ordinary_photos_match_each_shipped_codebook(features):
    assert np.linalg.norm(
        background_negatives.background_negatives(shipped_codebook(features)), axis=1
    ) == pytest.approx(1, abs=1e-4)


def test_ordinary_photos_keep_out_what_merely_resembles_a_class(monkeypatch):
    """The first class always has thing 5 in it, as half of all photos do."""
    things, recipe = [(0, 5), (1,)] * 10, replace(TUNED, missed=0)
    assert shown(train(things, recipe, NAMES[:2]), [(5,)]) == [["ram", "tup"]]
    data = background_negatives.write_statistics({CODEBOOK: photos([(5,), (6,)] * 100)})
    monkeypatch.setattr(background_negatives, "_shipped", lambda: read_archive("statistics", data)[1])
    assert shown(train(things, recipe, NAMES[:2]), [(5,), (0, 5)]) == [[], ["ram", "tup"]]


def test_a_class_that_is_common_among_ordinary_photos_is_still_tagged(monkeypatch):
    data = background_negatives.write_statistics(
        {CODEBOOK: photos([(thing,) for thing in (0, 4, 5, 6, 7, 8)] * 40, noise=0.15)}
    )
    monkeypatch.setattr(background_negatives, "_shipped", lambda: read_archive("statistics", data)[1])
    annotator = train([(0,), (1,)] * 20, names=NAMES[:2], noise=0.15)
    assert (annotator.scores(photos([(0,)] * 100, 1, noise=0.15))[:, 0] >= SHOWN_SCORE).mean() > 0.7


def test_a_photo_gets_several_tags():
    annotator = train([(0,), (1,), (2,), (0, 1), (1, 2), (9,)] * 10)
    assert shown(annotator, [(1, 2), (1,), (9,)]) == [["lemon", "tench"], ["lemon"], []]


@pytest.mark.parametrize(
    ("recipe", "things"),
    [(TUNED, [(0,), (1,), (2,)]), (QUICK_PAPER, [(0,), (1,), (2,)]), (TUNED, [(0,), (1,)] * 6 + [(2,)])],
)
def test_one_example_is_enough_to_rank_a_class_first(recipe, things):
    assert train(things, recipe).scores(photos([(0,), (1,), (2,)], 1)).argmax(axis=1).tolist() == [0, 1, 2]


def test_scores_say_how_often_they_are_right():
    things = [(0,), (1,), (2,)] * 200
    scores = train(things, noise=0.6).scores(photos(things, seed=1, noise=0.6))
    truth = np.tile(np.eye(3, dtype=bool), (200, 1))
    assert 0.6 < truth[np.arange(600), scores.argmax(axis=1)].mean() < 0.9
    assert calibration_error(truth.ravel(), scores.ravel()) < 0.04


def test_a_large_set_is_fitted_with_bounded_landmarks(monkeypatch):
    monkeypatch.setattr(solvers, "MAX_LANDMARKS", 30)
    monkeypatch.setattr(fitting, "ENOUGH_HELD_OUT", 40)
    annotator = train([(0,)] * 200 + [(1,)] * 90 + [(2,)] * 10)
    assert len(annotator.machine.landmarks) == 30
    assert shown(annotator, [(1,), (2,)]) == [["lemon"], ["tench"]]


def test_a_crop_teaches_what_its_photo_does_not():
    things = [(0,), (1,), (2,)] * 8
    crops = [Crop(crop, (0, 0, 0.5, 0.5), 1 + 3 * row, 1) for row, crop in enumerate(photos([(7,)] * 8, 2))]
    (without,), (with_crops,) = (train(things, crops=each).margins(photos([(7,)], 3)) for each in ((), crops))
    assert without[1] < 0 < with_crops[1]


def test_a_photo_scores_the_same_in_any_batch():
    annotator, batch = train([(0,), (1,), (2,)] * 5), photos([(0,), (1, 2), (5,)] * 200, 1)
    assert annotator.scores(batch)[[1, 598]] == pytest.approx(
        annotator.scores([batch[1], batch[598]]), abs=1e-4
    )


def test_a_library_supplies_the_codebook_that_a_file_leaves_out():
    data = write_model(train([(0,), (1,), (2,)]), carry_codebook=False)
    assert read_model(data, {CODEBOOK.key: CODEBOOK}.__getitem__).codebook is CODEBOOK
    with pytest.raises(SightwordsError, match=f"{CODEBOOK.key}.*Train it again"):
        read_model(data)


@pytest.mark.parametrize(
    "change",
    [
        lambda header, arrays: arrays.pop("weights"),
        lambda header, arrays: arrays.update(bias=np.zeros(7)),
        lambda header, arrays: arrays.update(slope=np.array([np.nan])),
        lambda header, arrays: arrays.update({"codebook/centroids": np.zeros((2, 2))}),
        lambda header, arrays: header["model"].update(names=["one"]),
        lambda header, arrays: header.update(model=None),
    ],
)
def test_a_damaged_model_is_refused(change):
    header, arrays = read_archive("model", write_model(train([(0,), (1,), (2,)])))
    change(header, arrays)
    with pytest.raises(SightwordsError, match="damaged"):
        read_model(write_archive("model", header, arrays))


def test_other_files_are_refused():
    with pytest.raises(SightwordsError, match="a codebook, not a model"):
        read_model(write_codebooks([CODEBOOK]))
    with pytest.raises(SightwordsError, match="newer Sightwords"):
        read_model(write_archive("model", {"kind": "oracle", "codebook": CODEBOOK.key}, {}))


def test_tagging_needs_numpy_alone():
    code = "import sys, annotate.learning.annotator; print({'sklearn', 'scipy', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
