import json
from dataclasses import replace

import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, Base
from PIL.TiffImagePlugin import IFDRational

from indexer.files.decoding import decode
from indexer.files.metadata.fields import camera
from indexer.files.metadata.gathering import read_metadata
from indexer.files.metadata.moments import parse_moment
from indexer.metadata import Metadata
from tests.photo_files import (
    exif_block,
    keyword_packet,
    png_chunk,
    quarters,
    saved,
    with_iptc,
    xmp_list,
    xmp_packet,
)

KEYWORDS = ("the", "X", "東京", "Straße", "C++", "New York")
SYDNEY = {GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: (33, 51, 36), GPS.GPSLongitudeRef: "E"}
SYDNEY |= {GPS.GPSLongitude: (151, 12, 36)}
SHOT = {Base.DateTimeOriginal: "2019:06:07 08:09:10"}
TAKEOUT = {
    "title": "IMG_1.jpg",
    "description": "At the lake",
    "photoTakenTime": {"timestamp": "1560000000"},
    "geoData": {"latitude": 0.0, "longitude": 0.0},
    "geoDataExif": {"latitude": 47.37, "longitude": 8.54},
    "people": [{"name": "Grandma"}],
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
def test_every_field_from_every_format(format):
    main = {Base.Make: "NIKON CORPORATION", Base.Model: "NIKON D90", Base.Copyright: "© Zoë".encode()}
    packet = xmp_packet(
        xmp_list("dc:subject", *KEYWORDS)
        + xmp_list("dc:creator", "One", "Two", kind="Seq")
        + xmp_list("dc:description", "Fish &amp; chips", kind="Alt")
        + '<dc:title><rdf:Alt><rdf:li xml:lang="de">Hafen</rdf:li>'
        '<rdf:li xml:lang="x-default">Harbour</rdf:li></rdf:Alt></dc:title>'
    )
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", packet.decode())
    exif = exif_block(main | ({Base.XMLPacket: packet} if format == "TIFF" else {}), SHOT, SYDNEY)
    data = saved(quarters(), format, exif=exif, xmp=packet, pnginfo=chunks)
    found = read_metadata(data.replace(b"?? Zo??", "© Zoë".encode()))  # Pillow writes only ASCII to a TIFF
    assert replace(found, district=None, region=None) == Metadata(
        *("2019-06-07T08:09:10", "NIKON D90", -33.86, 151.21, "Sydney", "Australia"),
        *("Harbour", "Fish & chips", "One; Two", "© Zoë", KEYWORDS, "exif", "second"),
    )
    assert Metadata.from_json(found.to_json()) == found


def test_png_metadata_after_the_pixels_and_of_great_length():
    png = saved(quarters(), "PNG")
    late = png_chunk(b"eXIf", exif_block(details=SHOT)[6:]) + png_chunk(b"tEXt", b"Title\0Caf\xe9")
    found = read_metadata(png[:-12] + late + png[-12:])
    assert (found.taken, found.title) == ("2019-06-07T08:09:10", "Café")

    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", keyword_packet("kept").decode() + " " * 3_000_000, zip=True)
    bloated = saved(quarters(), "PNG", pnginfo=chunks)
    assert (decode(bloated).width, read_metadata(bloated).keywords) == (96, ("kept",))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc(encoding):
    values = [(25, "Zürich"), (25, "été"), (5, "Title"), (55, "20040226"), (60, "101112+0100"), (90, "Bern")]
    found = read_metadata(with_iptc(saved(quarters()), *((n, text.encode(encoding)) for n, text in values)))
    assert found == Metadata(
        "2004-02-26T10:11:12",
        town="Bern",
        title="Title",
        keywords=("Zürich", "été"),
        taken_source="iptc",
        taken_precision="second",
    )


def test_windows_fields():
    tags = {Base.XPKeywords: ";".join(KEYWORDS), Base.XPTitle: "Café", Base.XPAuthor: "Me"}
    exif = exif_block({tag: f"{text}\0".encode("utf-16-le") for tag, text in tags.items()})
    assert read_metadata(saved(quarters(), exif=exif)) == Metadata(
        title="Café", creator="Me", keywords=KEYWORDS
    )


def test_every_level_of_a_hierarchy_is_a_keyword():
    body = xmp_list("dc:subject", "Owl", "AC/DC") + xmp_list("lr:hierarchicalSubject", "Animals|Birds|owl")
    packet = xmp_packet(body + xmp_list("digiKam:TagsList", "Places/Oslo", "Music/AC/DC"))
    found = read_metadata(saved(quarters(), xmp=packet)).keywords
    assert found[:6] == ("Owl", "AC/DC", "Animals", "Birds", "Places", "Oslo")


def test_sidecars_add_keywords_and_correct_fields(sidecar):
    photo = with_iptc(
        saved(quarters(), xmp=keyword_packet("own"), exif=exif_block(details=SHOT)), (25, b"older")
    )
    attributes = 'exif:DateTimeOriginal="1985-03-02T10:00+02:00" exif:GPSLatitude="48,51.6N" '
    edits = xmp_packet(xmp_list("dc:subject", "added"), attributes + 'exif:GPSLongitude="2,21,0E"')
    found = read_metadata(photo, [sidecar("a.XMP", edits.decode().encode("utf-16"))])
    assert (found.keywords, found.taken) == (("own", "older", "added"), "1985-03-02T10:00:00")
    assert (found.latitude, found.longitude, found.town) == (48.86, 2.35, "Paris")


def test_takeout_fills_only_what_the_file_lacks(sidecar):
    beside = [sidecar("a.jpg.json", json.dumps(TAKEOUT).encode())]
    found = read_metadata(saved(quarters()), beside)
    assert found.taken == "2019-06-08T15:20:00"  # in the zone of its position
    assert (found.title, found.description, found.keywords) == (None, "At the lake", ("Grandma",))
    assert (found.town, found.country) == ("Zürich", "Switzerland")


@pytest.mark.parametrize(
    ("main", "details", "gps"),
    [
        ({}, {Base.DateTimeOriginal: "0000:00:00 00:00:00"}, {}),
        ({}, {Base.DateTimeOriginal: "    :  :     :  :  "}, {}),
        ({}, {Base.ImageDescription: 12345}, {}),
        ({Base.ImageDescription: "OLYMPUS DIGITAL CAMERA   "}, {}, {}),
        ({}, {}, {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)}),
        ({}, {}, SYDNEY | {GPS.GPSLatitude: (IFDRational(0, 0),) * 3}),
        ({}, {}, SYDNEY | {GPS.GPSLatitude: (91, 0, 0)}),
        ({}, {}, {GPS.GPSLatitude: (33, 0, 0)}),
    ],
)
def test_a_bad_field_costs_that_field_alone(main, details, gps):
    exif = exif_block({Base.Model: "One"} | main, details, gps)
    found = read_metadata(saved(quarters(), exif=exif, xmp=keyword_packet("kept")))
    assert found == Metadata(camera="One", keywords=("kept",))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.xmp", b""),
        ("a.xmp", keyword_packet("cut")[:-30]),
        ("a.xmp", b'<!DOCTYPE x [<!ENTITY a "b">]>' + keyword_packet("&a;")),
        ("a.json", b"[" * 100_000),
        ("a.json", b'{"description": "written by another program"}'),
        ("a.json", b'{"photoTakenTime": {"timestamp": 1e99}, "description": 7, "geoData": [], "people": 1}'),
    ],
    ids=range(6),
)
def test_a_bad_sidecar_costs_that_sidecar_alone(name, data, sidecar, tmp_path):
    photo = saved(Image.new("L", (8, 8)), xmp=keyword_packet("kept"))
    assert read_metadata(photo, [sidecar(name, data), tmp_path / "gone.xmp"]) == Metadata(keywords=("kept",))


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ("2019:06:07 08:09:10\0", "2019-06-07T08:09:10"),
        ("2019-06-07T08:09:10.25-03:00", "2019-06-07T08:09:10"),
        ("2019/06/07 24:09:10", "2019-06-07T00:09:10"),
        ("2019-6-7 8:09", "2019-06-07T08:09:00"),
        ("2019:06:07   :  :  ", "2019-06-07T00:00:00"),
        ("1955", "1955-01-01T00:00:00"),
        ("1601:06:06", "1601-06-06T00:00:00"),
        ("2019:02:30 00:00:00", None),
        ("1970:01:01 00:00:00", None),
        ("07/06/2019", None),
        (2019, None),
    ],
)
def test_dates(stored, meant):
    found = parse_moment(stored)
    assert (found and found.local.isoformat()) == meant


def test_camera_names():
    assert camera("OLYMPUS IMAGING CORP.  ", "E-M5") == "OLYMPUS E-M5"
    assert camera("Canon", "Canon EOS 7D") == "Canon EOS 7D"
    assert camera("Apple", None) == "Apple"
    assert camera(None, 5) is None
