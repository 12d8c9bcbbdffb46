import io
import os
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image, ImageDraw, ImageFont
from PIL.ExifTags import Base

from annotate.errors import SightwordsError
from annotate.text.transcript import Transcript
from indexer.analysers.text import KEY
from indexer.records import IndexOptions
from tests.conftest import SIFT
from tests.lettering import write
from tests.painting import paint, save_photo
from tests.photo_files import dng, exif_block, quarters
from tests.shooting import shoot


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
    photos.rename(photos.with_name("offline"))
    assert listed(library) == []
    photos.with_name("offline").rename(photos)
    shutil.rmtree(library.path / "thumbnails")
    assert listed(library) == [{"fence-2.jpg": "best", "again.jpg": "re-saved"}]
    (photos / "again.jpg").unlink()
    library.index([photos], SIFT)
    assert listed(library) == []


def test_blank_pictures_are_copies_only_in_one_colour(empty_library, tmp_path):
    (folder := tmp_path / "blanks").mkdir()
    for name, colour, side in [("a", "red", 90), ("b", "red", 30), ("c", "blue", 90), ("d", "white", 1)]:
        Image.new("RGB", (side, side), colour).save(folder / f"{name}.png")
    empty_library.index([folder], SIFT)
    assert listed(empty_library) == [{"a.png": "best", "b.png": "resized"}]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


def test_a_file_that_is_gone_or_changed_is_neither_best_nor_spare(library, photos):
    for name in ("ball-1", "ball-2"):
        shutil.copy(photos / "balls" / f"{name}.jpg", photos / f"{name} copy.jpg")
    Image.open(photos / "balls" / "ball-3.jpg").save(photos / "rough.jpg", quality=40)
    library.index()
    assert len(listed(library)) == 3
    (photos / "balls" / "ball-1.jpg").unlink()
    save_photo(photos / "balls" / "ball-2.jpg", seed=20)
    save_photo(photos / "balls" / "ball-3.jpg", seed=30)
    assert listed(library) == []


def test_other_names_of_a_file_waste_nothing(empty_library, folder):
    original = save_photo(folder / "2019" / "summer" / "a.jpg")
    (folder / "link.jpg").symlink_to(original)
    os.link(original, folder / "2019" / "summer" / "another name.jpg")
    empty_library.index([folder], SIFT)
    assert empty_library.duplicates() == []
    shutil.copy2(original, folder / "b.jpg")
    empty_library.index()
    (group,) = empty_library.duplicates()
    assert [copy.path for copy in group.copies] == [str(original), str(folder / "b.jpg")]
    assert (group.spare_bytes, "links" in group.why) == (original.stat().st_size, True)


@pytest.mark.parametrize(("second", "first"), [("Backup", "Summer in Wales"), ("Sicherung", "Versicherung")])
def test_a_copy_in_a_backup_folder_is_not_the_one_to_keep(empty_library, folder, second, first):
    backup = save_photo(folder / second / "a.jpg", mtime=1000)
    original = save_photo(folder / "2019" / first / "a.jpg")
    empty_library.index([folder], SIFT)
    (group,) = empty_library.duplicates()
    assert [copy.path for copy in group.copies] == [str(original), str(backup)]
    assert "backups" in group.why


def test_invoices_on_one_template_are_not_copies(empty_library, folder):
    """Their figures are too small for a thumbnail to show."""
    for number in range(5):
        draw = ImageDraw.Draw(page := Image.new("RGB", (1400, 1000), "white"))
        draw.rectangle((100, 100, 1300, 260), "navy")
        draw.text((100, 400), f"Invoice 10{number}: 1{8 - number}4.00", "black", ImageFont.load_default(11))
        page.save(folder / f"{number}.png")
    Image.open(folder / "4.png").save(folder / "again.jpg", quality=60)
    empty_library.index([folder], SIFT)
    assert listed(empty_library) == [{"4.png": "best", "again.jpg": "re-saved"}]


def test_a_raw_file_and_its_jpeg_are_not_copies(empty_library, folder):
    (folder / "a.dng").write_bytes(dng(preview=quarters(640, 480)))
    quarters(640, 480).save(folder / "a.jpg", quality=95)
    shutil.copy(folder / "a.dng", folder / "a (1).dng")
    empty_library.index([folder], SIFT)
    assert listed(empty_library) == [{"a.dng": "best", "a (1).dng": "exact"}]


def exif(taken="2019:06:30 12:00:00", **tags):
    main = {Base.Model: "Pinhole One"} | {Base[name]: value for name, value in tags.items()}
    return exif_block(main, {Base.DateTimeOriginal: taken})


def test_the_cameras_file_is_kept_whatever_was_made_from_it(empty_library, folder):
    def shot(name, seed):
        Image.fromarray(paint(seed=seed)[0]).save(folder / name, quality=85, exif=exif())
        return Image.open(io.BytesIO((folder / name).read_bytes()))

    shot("1.jpg", 1).save(folder / "export.jpg", quality=98, exif=exif(Software="darktable 5.0"))
    shot("2.jpg", 2).save(folder / "finer.jpg", quality=98, exif=exif())
    shot("3.jpg", 3).resize((640, 480)).save(folder / "enlarged.jpg", quality=90)
    shot("4.jpg", 4).save(folder / "next shot.jpg", quality=85, exif=exif("2019:06:30 12:00:01"))
    # Here the larger has more detail and the smaller has the date, so neither can go.
    (whole := Image.fromarray(paint(seed=5)[0])).save(folder / "5.jpg", quality=92)
    whole.resize((160, 120)).save(folder / "small.jpg", quality=92, exif=exif())
    empty_library.index([folder], SIFT)

    groups = sorted(empty_library.duplicates(), key=lambda group: group.best)
    assert [[(Path(copy.path).name, copy.spare) for copy in group.copies] for group in groups] == [
        [("1.jpg", False), ("export.jpg", False)],
        [("2.jpg", False), ("finer.jpg", True)],
        [("3.jpg", False), ("enlarged.jpg", True)],
    ]
    for group, reason in zip(groups, ("camera's own file", "saved from it", "enlarged from it"), strict=True):
        assert reason in group.why


def test_a_file_that_holds_more_than_its_first_picture_is_not_spare(empty_library, folder):
    cover, *pages = (Image.fromarray(paint(seed=seed)[0]) for seed in range(3))
    for number, page in enumerate(pages):
        cover.save(folder / f"{number}.tif", save_all=True, append_images=[page])
        cover.save(folder / f"{number}.gif", save_all=True, append_images=[page])
    still = save_photo(folder / "still.jpg", seed=7)
    (folder / "motion.jpg").write_bytes(still.read_bytes() + b"a video")
    empty_library.index([folder], SIFT)
    assert listed(empty_library) == [{"motion.jpg": "best", "still.jpg": "re-saved"}]


def test_verdicts_are_kept_unless_a_picture_could_not_be_read(library, photos, monkeypatch):
    Image.open(photos / "fences" / "fence-2.jpg").save(photos / "again.jpg", quality=70)
    library.index()
    group = [{"fence-2.jpg": "best", "again.jpg": "re-saved"}]

    def listed_without_pixels():
        with monkeypatch.context() as patch:
            patch.setattr(
                library.pictures, "thumbnail", Mock(side_effect=SightwordsError("The drive stalls."))
            )
            return listed(library)

    assert listed_without_pixels() == []
    assert listed(library) == listed_without_pixels() == group
    kept = library.path / "duplicate-verdicts"
    kept.write_bytes(kept.read_bytes().replace(b"[[[", b"[[[9"))
    assert listed(library) == group


def test_what_was_read_tells_apart_photos_that_differ_in_one_figure(empty_library, folder):
    """A camera's photos that are no pages are otherwise judged by their thumbnails."""
    for name, reading, quality in (("a.jpg", "Meter 41360", 91), ("b.jpg", "Meter 41380", 90)):
        photo = Image.fromarray(paint(size=(1280, 1400))[0][-700:])  # without the blank sky
        ImageDraw.Draw(photo).rectangle((0, 600, 160, 640), "silver")
        write(photo, reading, 10, 610, 16)
        photo.save(folder / name, quality=quality, exif=exif())
    photo.save(folder / "b again.jpg", quality=60)
    empty_library.index([folder], SIFT)
    assert [len(group) for group in listed(empty_library)] == [3]
    empty_library.index(options=IndexOptions(text="all"))
    assert listed(empty_library) == [{"b.jpg": "best", "b again.jpg": "re-saved"}]

    # A misreading alone parts no copies.
    again = empty_library.photos.find(folder / "b again.jpg")
    empty_library.store.put(again.id, {KEY: Transcript((("Meter 41880", again.lines[0].box),)).to_bytes()})
    assert listed(empty_library) == [{"b.jpg": "best", "b again.jpg": "re-saved"}]


@pytest.mark.parametrize("name", ["DSC_000", "dsc at the lake "])
def test_two_frames_from_a_tripod_are_no_copies(name, library, photos):
    for number in (1, 2):
        pixels = paint("kite", 9)[0]
        pixels[0, 0] //= number
        shoot(photos / f"{name}{number}.jpg", Image.fromarray(pixels), 0)
    library.index([photos], SIFT)
    assert library.search("name:dsc stack:open").total == 2
    assert listed(library) == []
    (photos / "padded.jpg").write_bytes((photos / f"{name}1.jpg").read_bytes() + bytes(10))
    library.index()
    assert [set(group) for group in listed(library)] == [{"padded.jpg", f"{name}1.jpg"}]
