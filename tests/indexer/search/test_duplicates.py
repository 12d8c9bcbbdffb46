import shutil
from pathlib import Path

from PIL import Image, ImageDraw

from tests.conftest import SIFT


def listed(library):
    return [{Path(copy.path).name: copy.kind for copy in group.copies} for group in library.duplicates()]


def test_distinct_photos_and_an_empty_library_have_no_duplicates(library, empty_library):
    assert library.duplicates() == empty_library.duplicates() == []


def test_copies_are_grouped_under_the_best_and_near_misses_are_not(library, photos):
    source = photos / "balls" / "ball-1.jpg"
    original = Image.open(source)
    shutil.copy(source, photos / "balls" / "ball-1 (1).jpg")
    shutil.copy(photos / "kites" / "kite-3.jpg", photos / "kites" / "kite-3 copy.jpg")
    original.resize((133, 100)).save(photos / "small.webp", quality=50)
    original.save(photos / "rough.jpg", quality=20)
    original.save(photos / "larger file.png")
    original.transform(original.size, Image.Transform.AFFINE, (1, 0, 4, 0, 1, 0)).save(photos / "shifted.jpg")
    original.convert("L").save(photos / "grey.jpg")
    original.resize((240, 240)).save(photos / "squashed.jpg")
    ImageDraw.Draw(marked := original.copy()).ellipse((20, 20, 32, 28), "black")
    marked.save(photos / "with a bird.jpg")
    library.index([photos], SIFT)
    before = sorted(photos.rglob("*"))

    assert listed(library) == [
        {
            "ball-1.jpg": "best",
            "ball-1 (1).jpg": "exact",
            "larger file.png": "re-saved",
            "rough.jpg": "re-saved",
            "small.webp": "resized",
        },
        {"kite-3.jpg": "best", "kite-3 copy.jpg": "exact"},
    ]
    group = library.duplicates()[0]
    assert group.best == group.copies[0].path == str(source)
    assert group.spare_bytes == sum(Path(copy.path).stat().st_size for copy in group.copies[1:])
    assert sorted(photos.rglob("*")) == before


def test_groups_follow_the_library(library, photos):
    Image.open(photos / "fences" / "fence-2.jpg").save(photos / "again.jpg", quality=70)
    library.index([photos], SIFT)
    assert listed(library) == [{"fence-2.jpg": "best", "again.jpg": "re-saved"}]
    token = library.corrections.hide_photos([library.photos.find(photos / "again.jpg").id])
    assert listed(library) == []
    library.corrections.undo(token)
    shutil.rmtree(library.path / "thumbnails")
    photos.rename(photos.with_name("offline"))
    assert listed(library) == [{"fence-2.jpg": "best", "again.jpg": "re-saved"}]
    photos.with_name("offline").rename(photos)
    (photos / "again.jpg").unlink()
    library.index([photos], SIFT)
    assert listed(library) == []


def test_blank_pictures_are_copies_only_in_one_colour(empty_library, tmp_path):
    (folder := tmp_path / "blanks").mkdir()
    for name, colour, side in [("a", "red", 90), ("b", "red", 30), ("c", "blue", 90), ("d", "white", 1)]:
        Image.new("RGB", (side, side), colour).save(folder / f"{name}.png")
    empty_library.index([folder], SIFT)
    assert listed(empty_library) == [{"a.png": "best", "b.png": "resized"}]
