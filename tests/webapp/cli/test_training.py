import json
import shutil

import pytest

from annotate.codebook import read_codebooks
from annotate.features import dog_words
from annotate.features.dense import codebook as dense_codebook
from annotate.learning.model_file import read_model_file
from indexer.training.reports import annotator_page
from tests.painting import paint, save_labelled, save_photo

CLASSES = {"ball": "ball, sphere", "fence": "fence", "kite": "kite & 'tail'"}
SIFT = ("--features", "sift")


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    home = tmp_path_factory.mktemp("labelled")
    for thing, name in CLASSES.items():
        for seed in range(10, 17):
            save_photo(home / ("train" if seed < 15 else "test") / name / f"{seed}.jpg", thing, seed)
    return home


@pytest.fixture
def model(run, labelled, tmp_path):
    run("train", "annotator", labelled / "train", "--out", tmp_path / "new" / "things.npz", *SIFT)
    return tmp_path / "new" / "things.npz"


def test_a_trained_annotator_makes_each_keyword_searchable(run, run_json, model):
    run("models", "add", model)
    hits = run_json("search", "tag:sphere")["hits"]
    assert len(hits) >= 5
    assert all("ball-" in hit["path"] for hit in hits)


def test_evaluation_counts_a_mislabelled_photo_and_shows_it(run, run_json, labelled, model, tmp_path):
    test = shutil.copytree(labelled / "test", tmp_path / "test")
    save_photo(test / "fence" / "stray.jpg", "kite", 30)
    (test / "fence" / "broken.jpg").write_text("no photo")
    summary = run_json("evaluate", model, test, "--report", tmp_path / "report.html")
    assert summary["accuracy"] == pytest.approx(6 / 7)
    assert summary["confusion"] == [[2, 0, 0], [0, 2, 1], [0, 0, 2]]
    fence, kite = summary["classes"][1:]
    assert (fence["precision"], fence["recall"], fence["f1"]) == pytest.approx((1, 2 / 3, 0.8))
    assert (kite["precision"], kite["recall"]) == pytest.approx((2 / 3, 1))
    assert [each["path"] for each in summary["failed"]] == [str(test / "fence" / "broken.jpg")]
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/jpeg") == 1
    assert "Taken for kite &amp; &#39;tail&#39;" in page
    assert "stray.jpg" in page
    assert "0.857" in run("evaluate", model, test).stdout


def test_a_report_of_many_classes_lists_its_confusions(run, labelled, model, tmp_path, monkeypatch):
    monkeypatch.setattr(annotator_page, "LARGEST_MATRIX", 2)
    save_photo(tmp_path / "test" / "FENCE" / "a.jpg", "ball", 30)
    run("evaluate", model, tmp_path / "test", "--report", tmp_path / "report.html")
    assert "<td>fence</td><td>ball, sphere</td><td>1</td>" in (tmp_path / "report.html").read_text()


def test_the_paper_recipe_carries_its_own_vocabulary(run_json, labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(dog_words, "WORDS", 40)
    out = tmp_path / "paper.npz"
    trained = run_json("train", "annotator", labelled / "train", "--out", out, "--recipe", "paper")
    assert (trained["features"], trained["photos"]) == ("dog", 15)
    assert read_model_file(out).codebook.arrays["centroids"].shape == (40, 128)
    assert run_json("evaluate", out, labelled / "test")["accuracy"] >= 4 / 6


def test_a_table_trains_several_tags_a_photo(run, run_json, tmp_path):
    folder, out = save_labelled(tmp_path / "table", range(10, 15)), tmp_path / "model.npz"
    run("train", "annotator", folder, "--out", out, *SIFT)
    summary = run_json(
        "evaluate", out, save_labelled(tmp_path / "test", [15]), "--report", tmp_path / "r.html"
    )
    assert {each["name"]: each["f1"] for each in summary["classes"]} == dict.fromkeys(
        ["ball", "fence", "grass", "kite", "sky"], 1
    )


def test_boxes_train_but_are_not_read_in_evaluation(run_json, tmp_path):
    document = {
        "images": [],
        "annotations": [],
        "categories": [{"id": name, "name": name} for name in CLASSES],
    }
    for number, thing in enumerate([*CLASSES] * 3):
        save_photo(tmp_path / f"{number}.jpg", thing, number)
        rows, columns = (paint(thing, number)[1] > 2).nonzero()
        box = [int(each) for each in (columns.min(), rows.min(), len(set(columns)), len(set(rows)))]
        document["images"].append({"id": number, "file_name": f"{number}.jpg", "width": 320, "height": 240})
        document["annotations"].append({"image_id": number, "category_id": thing, "bbox": box})
    coco, out = tmp_path / "coco.json", tmp_path / "model.npz"
    coco.write_text(json.dumps(document))
    assert run_json("train", "annotator", coco, "--out", out, *SIFT)["boxes"] == 9
    summary = run_json("evaluate", out, coco)
    for annotation in document["annotations"]:
        annotation["bbox"] = [0, 0, 40, 40]
    coco.write_text(json.dumps(document))
    assert run_json("evaluate", out, coco) == summary
    assert summary["accuracy"] == 1


def test_a_class_without_a_readable_photo_and_a_single_class_are_refused(run, tmp_path):
    save_photo(tmp_path / "labels" / "ball" / "a.jpg")
    command = ("train", "annotator", tmp_path / "labels", "--out", tmp_path / "model.npz", *SIFT)
    assert 'a single class, "ball"' in run(*command, status=1).stderr
    (tmp_path / "labels" / "kite").mkdir()
    (tmp_path / "labels" / "kite" / "a.jpg").write_text("no photo")
    assert 'The class "kite" is empty' in run(*command, status=1).stderr
    assert not (tmp_path / "model.npz").exists()


def test_the_paper_recipe_refuses_too_many_classes(run, tmp_path):
    save_photo(tmp_path / "a.jpg")
    (tmp_path / "tags.csv").write_text("path,tags\n" + "".join(f"a.jpg,{number}\n" for number in range(201)))
    command = ("train", "annotator", tmp_path, "--out", tmp_path / "model.npz", "--recipe", "paper")
    assert "limit is 200" in run(*command, status=1).stderr


def test_other_files_are_never_overwritten(run, labelled, model, tmp_path):
    photo = save_photo(tmp_path / "precious.jpg")
    before = photo.read_bytes(), model.read_bytes()
    assert (
        "another kind of file"
        in run("train", "annotator", labelled / "train", "--out", photo, status=1).stderr
    )
    assert (
        "another kind of file"
        in run("evaluate", model, labelled / "test", "--report", model, status=1).stderr
    )
    assert (photo.read_bytes(), model.read_bytes()) == before


def test_evaluation_needs_a_model_and_its_classes(run, labelled, model, tmp_path):
    photo = save_photo(tmp_path / "other" / "zebra" / "a.jpg")
    assert "none of this model's classes" in run("evaluate", model, tmp_path / "other", status=1).stderr
    assert "not a Sightwords model" in run("evaluate", photo, labelled / "test", status=1).stderr


def test_a_codebook_for_sift_needs_no_model(run_json, labelled, tmp_path, monkeypatch):
    for name, value in {"PATCHES": 900, "EMBEDDING": 16, "REGION_CODE": 8}.items():
        monkeypatch.setattr(dense_codebook, name, value)
    out = tmp_path / "words.npz"
    assert run_json("train", "codebook", labelled / "test" / "fence", "--out", out, *SIFT)["photos"] == 2
    assert set(read_codebooks(out.read_bytes())) == {"keypoints", "sift"}
