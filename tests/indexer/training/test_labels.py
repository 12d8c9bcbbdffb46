import json
import unicodedata

import pytest

from annotate.errors import SightwordsError
from indexer.training.labels import tags as labels_module
from indexer.training.labels.tags import read_labels
from tests.painting import save_photo


def touch(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(b"")


def tags(labels, folder):
    return {
        photo.relative_to(folder).as_posix(): sorted(labels.names[place].casefold() for place in places)
        for photo, places in labels.photos.items()
    }


def test_class_folders(tmp_path):
    touch(
        tmp_path, "ram, tup/a.jpg", "ram, tup/2019/b.PNG", "lemon/c.jpg", "lemon/Thumbs.db", "lemon/._c.jpg"
    )
    touch(tmp_path, "loose.jpg", ".git/d.jpg", "__MACOSX/lemon/._c.jpg", "lemon/clip.mp4")
    labels = read_labels(tmp_path)
    assert labels.names == ["lemon", "ram, tup"]
    assert tags(labels, tmp_path) == {
        "lemon/c.jpg": ["lemon"],
        "ram, tup/2019/b.PNG": ["ram, tup"],
        "ram, tup/a.jpg": ["ram, tup"],
    }
    assert {path.name for path in labels.skipped} == {"loose.jpg", "clip.mp4"}


@pytest.mark.parametrize(
    "text",
    [
        "path,tags\nin/a.jpg,dog;grass\nin/é.jpg,grass\nin/c.jpg,\n",
        '\ufeffMy photos;\r\n;\r\nPath;TAGS\r\nin/a.jpg;"Dog; Grass;"\r\n\r\nin/é.jpg;GRASS\r\nin/c.jpg;\r\n',
        "path;tags\nin/a.jpg;dog;grass\nin/é.jpg;grass\nin/c.jpg\n",
        "tags,note,path\ndog,,in\\a.jpg\ngrass,x,./in/a.jpg\ngrass,,in/é.jpg\n,,in/c.jpg\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    touch(tmp_path, "in/a.jpg", "in/é.jpg", "in/c.jpg", "in/unlisted.jpg")
    (tmp_path / "Tags.CSV").write_bytes(text.encode())
    expected = {"in/a.jpg": ["dog", "grass"], "in/c.jpg": [], "in/é.jpg": ["grass"]}
    assert tags(read_labels(tmp_path), tmp_path) == expected


def test_a_table_finds_files_named_in_another_case_and_reports_missing_ones(tmp_path):
    touch(tmp_path, unicodedata.normalize("NFD", "Café.JPG"))
    (tmp_path / "tags.csv").write_bytes(
        f"path,tags\ncafé.jpg,cup\ngone.jpg,dog\n{'x' * 300}.jpg,dog".encode()
    )
    labels = read_labels(tmp_path)
    assert [photo.is_file() for photo in labels.photos] == [True]
    assert labels.skipped[tmp_path / "gone.jpg"] == "There is no such file (tags.csv, line 3)."


def test_coco_gives_each_class_its_largest_box(tmp_path):
    save_photo(tmp_path / "a.jpg", size=(200, 100))
    boxes = [(1, [0, 0, 20, 20]), (1, [100, 50, 50, 50]), (2, [0, 0, 200, 25])]
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "kite"}, {"id": 2, "name": "ball"}, {"id": 3, "name": "unused"}],
        "annotations": [{"image_id": 1, "category_id": category, "bbox": box} for category, box in boxes],
    }
    (tmp_path / "coco.json").write_text(json.dumps(document))
    labels = read_labels(tmp_path / "coco.json")
    assert labels.names == ["ball", "kite"]
    assert labels.boxes == {tmp_path / "a.jpg": {0: (0, 0, 1, 0.25), 1: (0.5, 0.5, 0.25, 0.5)}}


@pytest.mark.parametrize(
    ("files", "table", "message"),
    [
        (["a.jpg"], None, "neither a folder for each class nor a tags.csv"),
        (["dog/a.jpg", "cat/notes.txt"], None, 'The class "cat" is empty'),
        (["a.jpg"], "path,tags\nb.jpg,dog", "None of the photos in .* exists"),
        (["a.jpg"], "path,tags\na.jpg,", "gives no photo a tag"),
        (["a.jpg"], "path,tags\na.jpg,dog\n,cat", "line 3: there are tags but no path"),
        (["a.jpg"], "file,label\na.jpg,dog", "path, tags"),
        (["a.jpg"], "path,tags\na.jpg,a;b;c;d", "has 4 classes; the limit is 3"),
    ],
)
def test_bad_labels_name_their_cause(tmp_path, monkeypatch, files, table, message):
    monkeypatch.setattr(labels_module, "MAX_CLASSES", 3)
    touch(tmp_path, *files)
    if table:
        (tmp_path / "tags.csv").write_text(table)
    with pytest.raises(SightwordsError, match=message):
        read_labels(tmp_path)
