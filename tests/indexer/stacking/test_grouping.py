"""Which files are stacked, from pictures in memory."""

from datetime import timedelta

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from indexer.files.metadata.gathering import read_metadata
from indexer.files.shot_names import read_name
from indexer.metadata import Metadata
from indexer.stacking.grouping import members_among
from indexer.stacking.sights import Sights
from indexer.stacking.stills import KnownStill
from tests.photo_files import exif_block, saved, xmp_packet
from tests.shooting import SHOT_AT, edited, frame, scene

BALL, KITE, OTHER_BALL = scene(), scene("kite"), scene("ball", 1)
YEAR = 365 * 86400


def file(name, picture, seconds=0, camera="Acme One", **said):
    if seconds is not None:
        taken = (SHOT_AT + timedelta(seconds=seconds)).isoformat()
        said = {"taken": taken, "taken_source": "exif", "taken_precision": "second"} | said
    return name, picture, Metadata(camera=camera, raw=name.lower().endswith((".cr2", ".dng")), **said)


def members(*files):
    stills = [
        KnownStill(number, bytes([number]), picture.size, (f"1/{name}",), number, said)
        for number, (name, picture, said) in enumerate(files)
    ]
    return list(members_among(stills, Sights(lambda number: saved(files[number][1]), {}.get)))


def stacks(*files):
    """The names in each, the leader first."""
    found = {}
    for member in sorted(members(*files), key=lambda each: -each.precedence):
        found.setdefault(member.stack_id, []).append(files[member.photo_id][0])
    return sorted(found.values())


def receipt(number):
    page, random = Image.new("RGB", (480, 640), (235, 230, 220)), np.random.default_rng(number)
    for row in range(20):
        line = f"Article number {row} of the shop    {random.uniform(10, 99):.2f}"
        ImageDraw.Draw(page).text((40, 30 + 28 * row), line, "black", ImageFont.load_default(20))
    return ImageOps.expand(page, 60, (120, 80, 50))


@pytest.mark.parametrize(
    ("original", "edit"),
    [
        ("IMG_1234.HEIC", "IMG_E1234.HEIC"),
        ("ABCD1234.JPG", "ABCDE1234.JPG"),
        ("IMG_1234.JPG", "IMG_1234-edited.JPG"),
        ("Küche.jpg", "Ku\u0308che-bearbeitet.jpg"),
        ("more.jpg", "more-uređeno.jpg"),
        ("plage.jpg", "plage-modifié(1).jpg"),
        ("PXL_20210506_070809123.MP.jpg", "PXL_20210506_070809123~2.jpg"),
        ("DSC_0001.NEF", "export/DSC_0001-Edit-2.tif"),
        ("raw/_MG_0001.CR2", "jpeg/_MG_0001_DxO.jpg"),
        ("Originals/beach.jpg", "beach (Edited).jpg"),
        ("P1004821.RW2", "P1004821.RW2-Enhanced-NR.jpg"),
        ("cat.png", "Inkedcat_LI.jpg"),
    ],
)
def test_an_edits_name_leads_to_its_original(original, edit):
    one, other = read_name(f"1/{original}"), read_name(f"1/{edit}")
    assert (one.key, one.is_edit, other.is_edit) == (other.key, False, True)


def test_names_of_a_series_stay_apart():
    names = [
        *("Wedding-1", "Wedding-2", "Holiday (1)", "Holiday (2)", "usa_2019_001", "usa_2019_002", "credit"),
        *("IMG_2019-05-06", "IMG_2019-05-07", "20210506_070809_001", "20210506_070809_002", "edit", "cr"),
        *("20210506_070809(0)", "20210506_070809", "IMG_12345", "IMG_12346", "a/IMG_0001", "b/IMG_0001"),
    ]
    assert len({read_name(f"1/{name}.jpg").key for name in names}) == len(names)


def test_an_edit_leads_its_original_and_a_jpeg_its_raw_file_and_all_of_them_a_copy():
    shot = [file("a.jpg", BALL), file("a.cr2", BALL), file("web/small.jpg", BALL.reduce(2))]
    assert stacks(*shot) == [["a.jpg", "a.cr2", "web/small.jpg"]]
    for name in ("a-edited.jpg", "elsewhere/Holiday-07.jpg", "20230101_101010.jpg"):
        assert stacks(*shot, file(name, edited(BALL)))[0][:2] == [name, "a.jpg"]


def test_a_raw_file_goes_with_a_jpeg_of_another_style_or_folder():
    square = ImageOps.fit(BALL, (480, 480)).convert("L")
    assert stacks(file("a.cr2", BALL), file("a.jpg", square)) == [["a.jpg", "a.cr2"]]
    assert stacks(file("x/a.cr2", BALL), file("y/z/a.jpg", square)) == [["y/z/a.jpg", "x/a.cr2"]]
    assert stacks(file("a.cr2", BALL), file("a.jpg", BALL, 3600, taken_source="sidecar")) != []


def test_an_edit_that_lost_its_date_takes_its_originals():
    original, edit = members(file("a.jpg", BALL), file("a-edited.jpg", edited(BALL), None, None))
    assert (original.date, Metadata.from_json(edit.date).taken) == (None, SHOT_AT.isoformat())


def test_a_photographed_page_and_its_edit_are_one_shot_by_the_cameras_second():
    assert len(stacks(file("r.jpg", receipt(0)), file("r-edited.jpg", edited(receipt(0)), camera=None))) == 1


def test_a_burst_is_led_by_its_sharpest_frame_unless_one_was_edited():
    shaken = ImageFilter.Kernel((5, 5), [0] * 10 + [1] * 5 + [0] * 10)
    frames = [
        file(f"{n}.jpg", frame(KITE if n == 9 else KITE.filter(shaken), n - 8), n // 10) for n in range(8, 12)
    ]
    assert [(stack[0], len(stack)) for stack in stacks(*frames)] == [("9.jpg", 4)]
    assert stacks(*frames, file("11-edit.jpg", frames[3][1].convert("L"), 1))[0][:2] == [
        "11-edit.jpg",
        "9.jpg",
    ]


def test_each_frame_of_a_burst_keeps_its_own_raw_file_and_export():
    files = [
        file(name, frame(KITE, 3 * n))
        for n in range(3)
        for name in (f"IMG_000{n}.jpg", f"IMG_000{n}.cr2", f"out/Party-{9 - n}.jpg")
    ]
    found = sorted(members(*files))
    assert [(each.stack_id, each.shot_id) for each in found] == [(0, n - n % 3) for n in range(9)]


def test_a_camera_s_word_makes_a_burst_of_frames_that_differ():
    named = [
        file(f"0000{n}IMG_0000{n}_BURST20210506070809123.jpg", each) for n, each in enumerate((BALL, KITE))
    ]
    assert len(stacks(*named)) == 1
    assert len(stacks(file("a.jpg", BALL, burst_id="B1"), file("b.jpg", KITE, burst_id="B1"))) == 1
    note = b"Apple iOS\0\0\x01MM" + bytes.fromhex("0001 000b 0002 00000003") + b"B1\0\0" + bytes(4)
    assert read_metadata(saved(BALL, exif=exif_block(details={37500: note}))).burst_id == "B1"
    assert read_metadata(saved(BALL, xmp=xmp_packet(attributes='GCamera:BurstID="B2"'))).burst_id == "B2"


UNRELATED = {
    "two cameras": [file("IMG_0001.cr2", BALL), file("IMG_0001.jpg", BALL, camera="Other Two")],
    "two cameras at once": [file("a.jpg", frame(BALL, 0)), file("b.jpg", frame(BALL, 1), camera="Other Two")],
    "two years": [file("IMG_0001.cr2", BALL), file("IMG_0001.jpg", BALL, YEAR + 77)],
    "one name, undated": [
        file("a.cr2", BALL, None),
        file("a.jpg", OTHER_BALL, None),
        file("a-edit.jpg", KITE, None),
    ],
    "other subjects": [file("a.jpg", BALL), file("b.jpg", KITE, 1), file("c.jpg", OTHER_BALL, 1)],
    "one view, later": [file("a.jpg", frame(BALL, 0)), file("b.jpg", frame(BALL, 1), 3)],
    "scans": [file(f"{n}.jpg", frame(BALL, n), camera="EPSON Perfection V600") for n in range(2)],
    "dated by hand": [file(f"{n}.jpg", frame(BALL, n), -489, camera=None) for n in range(2)],
    "dated to the day": [file(f"{n}.jpg", frame(BALL, n), taken_precision="day") for n in range(2)],
    "screenshots": [file(f"{n}.png", frame(BALL, n), n, screenshot=True) for n in range(2)],
    "receipts": [file(f"{n}.jpg", receipt(n), n // 2) for n in range(4)],
    "receipts of one name": [file("r.jpg", receipt(0), None), file("r.png", receipt(1), None)],
    "receipts named as an edit": [file("r.jpg", receipt(0), None), file("r-edited.jpg", receipt(1), None)],
    "receipts named as an edit, dated by hand": [
        file("r.jpg", receipt(0), camera=None),
        file("r-edited.jpg", receipt(1), camera=None),
    ],
    "a quick timelapse": [file(f"{n}.jpg", BALL, n // 2) for n in range(100)],
    "an uneven timelapse": [file(f"{n}.jpg", BALL, n * 5 // 2) for n in range(40)],
}


@pytest.mark.parametrize("case", UNRELATED)
def test_unrelated_photos_are_never_stacked(case):
    assert stacks(*UNRELATED[case]) == []
