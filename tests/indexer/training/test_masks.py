import json

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from annotate.errors import SightwordsError
from annotate.regions.truth import BACKGROUND, VOID
from indexer.training.labels.coco import read_coco
from indexer.training.labels.masks import coco_boxes, read_masks

VALUES = np.zeros((6, 8), np.uint8)
VALUES[:2], VALUES[3:5, 1:4] = 1, 2
EXPECTED = VALUES.astype(int) - 1
COLOURS = np.array([(0, 0, 0), (0, 128, 255), (200, 0, 0)], np.uint8)
BALL = {"image_id": 1, "category_id": 7}


@pytest.fixture
def folder(tmp_path):
    for part in ("images", "masks"):
        (tmp_path / part).mkdir()
    Image.new("RGB", (8, 6)).save(tmp_path / "images/a.jpg")
    Image.fromarray(VALUES).save(tmp_path / "masks/a.png")
    (tmp_path / "labelmap.txt").write_text("void\nsky\nball\n")
    return tmp_path


def read(source):
    masks = read_masks(source)
    return masks.names, masks.labels(masks.photos[0]).tolist()


def coco(folder, *annotations, **changes):
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 8, "height": 6}],
        "categories": [{"id": 3, "name": "sky"}, {"id": 7, "name": "ball"}],
        "annotations": annotations,
    }
    (folder / "marks.json").write_text(json.dumps(document | changes), encoding="utf-8-sig")
    return folder / "marks.json"


def orient(folder, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("RGB", (8, 6)).save(folder / "images/a.jpg", exif=exif)
    stored = Image.fromarray(VALUES)
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    return np.asarray(ImageOps.exif_transpose(stored))


@pytest.mark.parametrize(
    "labelmap",
    [
        b"\xef\xbb\xbfvoid\r\nsky\0 \r\nball\r\n\r\n",
        "Void\nsky\nball".encode("utf-16"),
        b"\n# my labels\nunlabeled\n\nsky\nball\n",
        b"1 sky\n2 ball\n",
        b"0: void\n1: sky\n2: ball\n",
        b"id,name\n1,sky\n2,ball\n",
        b"sky\t1\nball\t2\n",
        b"# label:color_rgb:parts:actions\nvoid:0,0,0::\nsky:0,128,255::\nball:200,0,0::\n",
    ],
)
def test_label_maps_as_people_write_them(folder, labelmap):
    (folder / "labelmap.txt").write_bytes(labelmap)
    names, labels = read(folder)
    assert names == ["sky", "ball"]
    assert np.maximum(labels, VOID).tolist() == EXPECTED.tolist()


@pytest.mark.parametrize("mode", ["P", "LA", "RGB", "RGBA", "I;16"])
def test_masks_as_editors_save_them(folder, mode):
    (folder / "masks/a.png").unlink()
    (folder / "masks/._a.png").write_bytes(b"a resource fork")
    image = (
        Image.fromarray(VALUES.astype(np.uint16)) if mode == "I;16" else Image.fromarray(VALUES).convert(mode)
    )
    if mode == "P":
        image.putpalette(COLOURS.tobytes())
    image.save(folder / "masks/A_mask.PNG")
    assert read(folder)[1] == EXPECTED.tolist()


def test_numbered_names_stay_whole(folder):
    (folder / "labelmap.txt").write_text("part 1\npart 2\npart 3")
    assert read(folder) == (["part 1", "part 2", "part 3"], VALUES.tolist())


def test_colours_background_and_the_ignored_value(folder):
    (folder / "labelmap.txt").write_text("background:0,0,0\nsky:0,128,255\nball:200,0,0")
    Image.fromarray(COLOURS[VALUES]).save(folder / "masks/a.png")
    assert read(folder)[1] == np.where(VALUES, EXPECTED, BACKGROUND).tolist()
    Image.new("L", (8, 6), 255).save(folder / "masks/a.png")
    assert read(folder)[1] == [[VOID] * 8] * 6


@pytest.mark.parametrize("mode", ["1", "L"])
@pytest.mark.parametrize("labelmap", ["background\nball", "ball"])
def test_a_black_and_white_mask_marks_the_only_concept(folder, mode, labelmap):
    (folder / "labelmap.txt").write_text(labelmap)
    Image.fromarray(VALUES == 2).convert(mode).save(folder / "masks/a.png")
    assert read(folder) == (["ball"], np.where(VALUES == 2, 0, BACKGROUND).tolist())


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_marks_on_a_sideways_photo_end_upright(folder, orientation):
    upright = orient(folder, orientation)
    assert read(folder)[1] == (upright.astype(int) - 1).tolist()
    Image.fromarray(upright).save(folder / "masks/a.png")
    assert read(folder)[1] == (upright.astype(int) - 1).tolist()

    marks = read_coco(coco(folder, BALL | {"bbox": [1, 3, 3, 2]}))
    rows, columns = np.nonzero(upright == 2)
    [(name, box)] = coco_boxes(marks, folder / "images/a.jpg")
    assert (name, box) == ("ball", pytest.approx((columns.min() / 6, rows.min() / 8, 2 / 6, 3 / 8)))


@pytest.mark.parametrize(
    ("name", "image", "message"),
    [
        ("a.png", Image.new("L", (6, 8)), r"a\.jpg is 8 x 6.*a\.png, has the wrong size: 6 x 8"),
        ("a.png", Image.new("L", (8, 6), 9), "value 9, which labelmap.txt does not name"),
        ("a.png", Image.new("RGB", (8, 6), "red"), "is in colour"),
        ("b.png", Image.new("L", (8, 6)), r"b\.png has no photo"),
        ("a_mask.png", Image.new("L", (8, 6)), "has two masks"),
        ("a.jpg", Image.new("L", (8, 6)), "is not a PNG"),
    ],
)
def test_a_faulty_mask_is_named(folder, name, image, message):
    image.save(folder / "masks" / name)
    with pytest.raises(SightwordsError, match=message):
        read(folder)


def test_missing_parts_are_named(folder):
    (folder / "masks/a.png").write_bytes(b"")
    with pytest.raises(SightwordsError, match=r"a\.png: The file is empty"):
        read(folder)
    (folder / "labelmap.txt").unlink()
    with pytest.raises(SightwordsError, match=r"lacks labelmap\.txt"):
        read(folder)


@pytest.mark.parametrize(
    "marks",
    [
        {"bbox": [1, 3, 3, 2]},
        {"bbox": ["1", "3", "3", "2"], "segmentation": []},
        {"segmentation": [[1, 3, 4, 3, 4, 5, 1, 5]]},
        {"segmentation": {"size": [6, 8], "counts": [9, 2, 4, 2, 4, 2, 25]}},
        {"segmentation": {"size": [6, 8], "counts": "924000e0"}},
    ],
)
def test_every_coco_shape_gives_the_same_mask_and_box(folder, marks):
    path = coco(folder, BALL | marks)
    assert read(path) == (["sky", "ball"], np.where(VALUES == 2, 1, BACKGROUND).tolist())
    assert coco_boxes(read_coco(path), folder / "images/a.jpg")[0][1] == pytest.approx(
        (1 / 8, 0.5, 3 / 8, 1 / 3)
    )


def test_compressed_runs_may_fall(folder):
    path = coco(folder, BALL | {"segmentation": {"size": [6, 8], "counts": "933Nm0"}})
    assert np.argwhere(np.array(read(path)[1]) == 1).tolist() == [[3, 1], [3, 2], [4, 1], [5, 1]]


def test_small_objects_lie_on_large_ones_and_gaps_in_a_scene_are_void(folder):
    path = coco(
        folder, BALL | {"bbox": [1, 3, 3, 2]}, {"image_id": "1", "category_id": 3, "bbox": [0, 0, 8, 5]}
    )
    assert [row[2] for row in read(path)[1]] == [0, 0, 0, 1, 1, VOID]


@pytest.mark.parametrize(
    ("annotation", "changes", "message"),
    [
        (BALL, {}, "annotation 1: it has neither"),
        (BALL | {"category_id": 9}, {}, "its category_id, 9, is not listed"),
        (BALL | {"bbox": [0, 0, -1, 2]}, {}, "a bbox is x, y, width and height"),
        (BALL | {"segmentation": [[0, 0, 1e300, 1, 2, 2]]}, {}, "not pairs of x and y"),
        (BALL | {"segmentation": {"size": [6, 8], "counts": [5]}}, {}, "do not add up"),
        (BALL | {"segmentation": {"size": [3, 4], "counts": [12]}}, {}, "its mask is 4 x 3"),
        (BALL, {"categories": [{"id": 7, "name": None}]}, 'category 1: "name" is missing'),
        (BALL, {"categories": None}, 'no list of "categories"'),
        (BALL, {"images": [{"id": 1, "file_name": "a.jpg"}]}, 'image 1: "width" is missing'),
        (
            BALL | {"bbox": [0, 0, 1, 1]},
            {"images": [{"id": 1, "file_name": "C:\\shots\\a.jpg", "width": 16, "height": 12}]},
            "wrong size: 16 x 12",
        ),
    ],
)
def test_a_faulty_coco_file_is_explained(folder, annotation, changes, message):
    with pytest.raises(SightwordsError, match=message):
        read(coco(folder, annotation, **changes))
