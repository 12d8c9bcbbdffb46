import json

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from indexer.files.decoding import decode
from indexer.files.metadata.gathering import read_metadata
from indexer.files.orientation import STEPS
from indexer.metadata import Metadata, Person
from tests.photo_files import exif_block, quarters, saved, with_png_chunk, xmp_list, xmp_packet

BOX = (0.1, 0.2, 0.2, 0.4)


def mwg(*names, kind="Face", area=(0.2, 0.4, 0.2, 0.4), drawn_on=(100, 50)):
    sides = " ".join(f'stArea:{name}="{value}"' for name, value in zip("xywh", area, strict=True))
    regions = (
        f'<rdf:Description mwg-rs:Name="{name}" mwg-rs:Type="{kind}"><mwg-rs:Area {sides}/></rdf:Description>'
        for name in names
    )
    size = f'<mwg-rs:AppliedToDimensions stDim:w="{drawn_on[0]}" stDim:h="{drawn_on[1]}"/>'
    listed = xmp_list("mwg-rs:RegionList", *regions)
    return f'<mwg-rs:Regions rdf:parseType="Resource">{size}{listed}</mwg-rs:Regions>'


def microsoft(name, rectangle="0.1, 0.2, 0.2, 0.4"):
    region = f"<MPReg:PersonDisplayName>{name}</MPReg:PersonDisplayName>"
    region += f"<MPReg:Rectangle>{rectangle}</MPReg:Rectangle>"
    regions = xmp_list("MPRI:Regions", region)
    return f"<MP:RegionInfo><rdf:Description>{regions}</rdf:Description></MP:RegionInfo>"


def iptc(*names, unit="relative"):
    sides = dict(zip(("rbX", "rbY", "rbW", "rbH", "rbUnit"), (*BOX, unit), strict=True))
    boundary = " ".join(f'Iptc4xmpExt:{name}="{value}"' for name, value in sides.items())
    named = xmp_list("Iptc4xmpExt:PersonInImage", *names)
    return xmp_list("Iptc4xmpExt:ImageRegion", f"<Iptc4xmpExt:RegionBoundary {boundary}/>{named}")


def photo(body="", attributes="", format="JPEG", exif=None):
    """Dark, with a bright face in `BOX`."""
    image = Image.new("RGB", (100, 50))
    image.paste("white", (10, 10, 30, 30))
    return saved(image, format, xmp=xmp_packet(body, attributes), exif=exif_block(exif))


@pytest.mark.parametrize(
    ("body", "people"),
    [
        (mwg("Anna"), [("Anna", BOX)]),
        (mwg("Anna", area=(20, 20, 20, 20)), [("Anna", BOX)]),
        (mwg("Anna", area=(0, 1, 0.2, 0.2)), [("Anna", (0, 0.9, 0.1, 0.1))]),
        (mwg("Anna", area=("nan", 0.5, "", 0.2)), [("Anna", None)]),
        (mwg("Anna", drawn_on=(4001, 2000)), [("Anna", BOX)]),
        (mwg("Anna", drawn_on=(100, 75)), [("Anna", None)]),
        (mwg("Anna", drawn_on=(50, 100)), [("Anna", None)]),
        (iptc("Anna"), [("Anna", BOX)]),
        (iptc("Anna", unit="pixel"), [("Anna", None)]),
        (iptc("Anna", "Bo"), [("Anna", None), ("Bo", None)]),
        (mwg("Rex", kind="Pet"), []),
        (mwg("", "Unknown", "ffffffffffffffff"), []),
        (microsoft("Anna"), [("Anna", BOX)]),
        (microsoft("Anna", "nan, 0, 1, 1"), [("Anna", None)]),
        (microsoft("Anna", "0, 0, 0, 0"), [("Anna", None)]),
        (
            xmp_list("Iptc4xmpExt:PersonInImage", "anna", "Bo") + mwg("Anna") + microsoft("Anna"),
            [("Anna", BOX), ("Bo", None)],
        ),
    ],
    ids=range(16),
)
def test_people(body, people):
    found = read_metadata(photo(body))
    assert found.people == tuple(Person(*one) for one in people)
    assert Metadata.from_json(found.to_json()) == found


@pytest.mark.parametrize("format", ["JPEG", "HEIF"])
@pytest.mark.parametrize("orientation", STEPS)
def test_a_box_lies_on_the_face_in_the_upright_photo(format, orientation):
    data = photo(mwg("Anna"), format=format, exif={Base.Orientation: orientation})
    x, y, width, height = read_metadata(data).people[0].box
    pixels = decode(data).pixels
    rows, columns = np.nonzero(pixels[..., 0] > 128)
    face = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / (
        pixels.shape[1::-1] * 2
    )
    assert face == pytest.approx([x, y, x + width, y + height], abs=0.03)


def test_a_box_that_was_drawn_on_the_upright_photo_is_not_turned():
    data = photo(mwg("Anna", drawn_on=(50, 100)), exif={Base.Orientation: 6})
    assert read_metadata(data).people == (Person("Anna", BOX),)


def test_a_raw_files_regions_are_turned_for_the_jpeg_that_was_exported_from_it(sidecar):
    regions = mwg("Anna", area=(0.4, 0.8, 0.4, 0.2), drawn_on=(50, 100))
    beside = sidecar("a.xmp", xmp_packet(regions, 'tiff:Orientation="6" photoshop:SidecarForExtension="NEF"'))
    assert read_metadata(photo(), [beside], "a.jpg").people == (Person("Anna", BOX),)


def test_sidecars_rename_and_add_people(sidecar):
    takeout = json.dumps({"photoTakenTime": {}, "people": [{"name": "Bo"}], "favorited": True})
    beside = [sidecar("a.xmp", xmp_packet(mwg("Anna Berg"))), sidecar("a.json", takeout.encode())]
    found = read_metadata(photo(mwg("Anna") + xmp_list("Iptc4xmpExt:PersonInImage", "Anna")), beside)
    assert (found.people, found.rating) == ((Person("Anna Berg", BOX), Person("Bo")), 5)


@pytest.mark.parametrize(
    ("attributes", "exif", "rating"),
    [
        ('xmp:Rating="4"', {Base.Rating: 2}, 4),
        ('xmp:Rating="3.0"', {}, 3),
        ('xmp:Rating="-1"', {}, None),
        ('xmp:Rating="0"', {}, None),
        ('xmp:Rating="0"', {Base.Rating: 2}, None),
        ('xmp:Rating="high"', {Base.Rating: 2}, 2),
        ('MicrosoftPhoto:Rating="75"', {}, 4),
        ("", {Base.RatingPercent: 1}, 1),
        ("", {Base.RatingPercent: 99}, 5),
    ],
)
def test_ratings(attributes, exif, rating):
    assert read_metadata(photo(attributes=attributes, exif=exif)).rating == rating


def test_a_sidecar_takes_a_rating_back(sidecar):
    beside = [sidecar("a.xmp", xmp_packet(attributes='xmp:Rating="0"'))]
    assert read_metadata(photo(attributes='xmp:Rating="5"'), beside).rating is None


@pytest.mark.parametrize(
    ("data", "name", "screenshot"),
    [
        (photo(), "Screenshot_20210305.jpg", True),
        (photo(), "Capture d’e\u0301cran 2021-03-05.png", True),
        (photo(), "スクリーンショット 2021-03-05.png", True),
        (photo(), "Screenshots/a.png", True),
        (photo(xmp_list("exif:UserComment", "Screenshot", kind="Alt")), "IMG_0042.PNG", True),
        (with_png_chunk(saved(quarters(), "PNG"), b"tEXt", b"Software\0gnome-screenshot"), "a.png", True),
        (photo(exif={Base.Model: "One"}), "Screenshots/a.jpg", False),
        (photo(), "Sunscreen shot on the beach.jpg", False),
        (saved(quarters(), "PNG"), "a.png", False),
    ],
    ids=range(9),
)
def test_screenshots(data, name, screenshot):
    found = read_metadata(data, name=name)
    assert (found.screenshot, found.description) == (screenshot, None)
