import shutil

import numpy as np
import pytest
from PIL import Image

from annotate.errors import SightwordsError
from annotate.learning.model_file import read_model, write_model
from indexer.training.detectors import evaluate_detectors, train_detectors
from indexer.training.reports.detector_page import detector_report
from tests.painting import THINGS, save_labelled


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    home = tmp_path_factory.mktemp("masks")
    seeds = {"train": range(6), "validation": (10, 11), "test": (20, 21)}
    return {name: save_labelled(home / name, each) for name, each in seeds.items()}


@pytest.fixture
def labels(parts, tmp_path):
    return shutil.copytree(parts["train"], tmp_path / "train")


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_guided_training_its_scores_and_its_report(parts, labels, tmp_path):
    for mask in (labels / "masks").iterdir():
        mask.write_bytes(b"guided training must not read this")
    (labels / "images/ball-0.jpg").write_bytes(b"not a photo")
    replace_in(labels / "tags.csv", ";kite", ";<b>kite</b>;Kites")
    trained = train_detectors(labels, parts["validation"], features="sift")
    assert trained.summary["selection"] == "guided"
    assert trained.summary["concepts_without_validation_regions"] == "<b>kite</b>"
    assert list(trained.failed) == [labels / "images/ball-0.jpg"]

    evaluation = evaluate_detectors(read_model(write_model(trained.model)), parts["test"])
    summary = evaluation.to_json()
    scored = {each["name"]: each["f1"] for each in summary["classes"] if each["support"]}
    assert set(scored) == {"ball", "fence", "grass", "Kites", "sky"}
    assert summary["mean_f1"] == pytest.approx(np.mean(list(scored.values())))
    assert summary["mean_f1_interval"][0] <= summary["mean_f1"] <= summary["mean_f1_interval"][1]
    assert min(summary["mean_f1"], summary["mean_pixel_f1"]) > 0.85

    html = detector_report(evaluation)
    assert html.count("<polyline") == 5
    assert "Chosen: cluster 1," in html
    assert "Rejected: cluster" in html
    assert 'src="data:image/jpeg' in html
    assert "<b>" not in html
    for photo in (labels / "images").iterdir():
        shutil.copy(parts["test"] / "images/ball-20.jpg", photo)
    assert "<img" not in detector_report(evaluation)


def test_without_validation_the_labels_decide_the_selection(parts, labels):
    replace_in(labels / "labelmap.txt", "kite\n", "kite\nunicorn\n")
    strong = train_detectors(labels, features="sift")
    assert (strong.summary["selection"], strong.summary["concepts_without_examples"]) == ("strong", "unicorn")
    evaluation = evaluate_detectors(strong.model, parts["test"])
    assert evaluation.to_json()["mean_f1"] > 0.9
    assert "no merge steps" in detector_report(evaluation)
    shutil.rmtree(labels / "masks")
    assert train_detectors(labels, features="sift").summary["selection"] == "population"


def test_the_paper_recipe_learns_its_own_words(parts):
    model = train_detectors(parts["train"], parts["validation"], features="full", recipe="paper").model
    assert (model.codebook.kind, model.rivals.any(), model.thresholds.any()) == ("dog", False, False)
    pixels = evaluate_detectors(read_model(write_model(model)), parts["test"]).pixels
    fence = pixels.quality(model.names.index("fence"))
    by_chance = fence.support / pixels.support.sum()
    assert fence.precision > 2 * by_chance
    assert fence.recall > 0.5


def test_one_photo_a_class_is_enough_to_train(parts, tmp_path):
    for thing in THINGS[:2]:
        (tmp_path / "classes" / thing).mkdir(parents=True)
        shutil.copy(parts["train"] / f"images/{thing}-0.jpg", tmp_path / "classes" / thing)
    model = train_detectors(tmp_path / "classes", features="sift").model
    assert evaluate_detectors(model, parts["test"]).to_json()["mean_average_precision"] > 0.8


def test_faults_are_explained(parts, labels):
    with pytest.raises(SightwordsError, match="Give --validation"):
        train_detectors(labels, features="sift", selection="guided-plus")
    Image.new("L", (32, 24)).save(labels / "masks/kite-1.png")
    with pytest.raises(SightwordsError, match=r"kite-1\.png, has the wrong size"):
        train_detectors(labels, features="sift")
    (labels / "tags.csv").write_text("path,tags\nimages/ball-0.jpg,ball\nimages/ball-1.jpg,ball\n")
    with pytest.raises(SightwordsError, match="single class"):
        train_detectors(labels, features="sift", selection="population")
    replace_in(labels / "tags.csv", ",ball", ",globe")
    with pytest.raises(SightwordsError, match="marks none of the concepts"):
        train_detectors(labels, parts["validation"], features="sift")
