"""Metadata as cameras and programs really write it."""

import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, Base

from indexer.files.metadata.gathering import read_metadata
from indexer.metadata import Metadata
from tests.photo_files import (
    exif_block,
    iptc_block,
    iptc_resource,
    keyword_packet,
    quarters,
    saved,
    with_iptc,
    with_png_chunk,
    with_segment,
    xmp_list,
    xmp_packet,
)

JPEG, PNG = saved(quarters()), saved(quarters(), "PNG")
KEPT = keyword_packet("kept")
XMP_HEADER = b"http://ns.adobe.com/xap/1.0/\0"
EXIF = exif_block(
    {Base.Model: "One", Base.ImageDescription: "At the jetty"}, {Base.DateTimeOriginal: "2019:06:07 08:09:10"}
)
CHICAGO = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: 41.88, GPS.GPSLongitudeRef: "W", GPS.GPSLongitude: 87.62}


def with_exif(main=None, details=None, gps=None):
    return saved(quarters(), exif=exif_block(main, details, gps))


def with_xmp(body="", attributes=""):
    return saved(quarters(), xmp=xmp_packet(body, attributes))


@pytest.mark.parametrize(
    ("latitude", "longitude", "more", "position"),
    [
        ("41.88", "87.62", 'exif:GPSLatitudeRef="N" exif:GPSLongitudeRef="W"', (41.88, -87.62)),
        ("33.5", "70.5", 'exif:GPSLatitudeRef="South" exif:GPSLongitudeRef="West"', (-33.5, -70.5)),
        ("-33.5", "-70.5", 'exif:GPSLatitudeRef="S" exif:GPSLongitudeRef="W"', (-33.5, -70.5)),
        ("33,30S", "70,30,0W", 'exif:GPSLatitudeRef="N"', (-33.5, -70.5)),
        ("S 33° 30' 0", "W 70° 30' 0", "", (-33.5, -70.5)),
        ("33/1 30/1 0/1 S", "141/2 E", "", (-33.5, 70.5)),
        ("41.88", "87.62", "", (41.88, -87.62)),  # only the file knows the hemisphere
        ("48.5", "2.5", "", (48.5, 2.5)),
    ],
)
def test_a_sidecars_position_keeps_its_hemisphere(latitude, longitude, more, position, sidecar):
    packet = xmp_packet(attributes=f'exif:GPSLatitude="{latitude}" exif:GPSLongitude="{longitude}" {more}')
    found = read_metadata(with_exif(gps=CHICAGO), [sidecar("a.xmp", packet)])
    assert (found.latitude, found.longitude) == position


@pytest.mark.parametrize(
    "packet",
    [
        KEPT + b"\0\0\xff<junk>\x01",
        b"\0\0<\xfe\xff>" + KEPT,
        b"\0" + KEPT,
        b"\n <?xml version='1.0' encoding='UTF-16'?>" + KEPT + b"<?xpacket end",
        KEPT.replace(b"kept", b"ke\0pt&#0;&#x1F;"),
        KEPT.replace(b"<dc:subject>", b"<dc:format>R&D <3 &nbsp;</dc:format><dc:subject>"),
        KEPT.replace(b"<dc:subject>", b"<forgotten:Name>1</forgotten:Name><dc:subject>"),
        KEPT.replace(b'xmlns:dc="http://purl.org/dc/elements/1.1/"', b""),
        KEPT.replace(b"</x:xmpmeta>", b""),
        xmp_packet() + KEPT,
        KEPT.decode().encode("utf-16-be") + b"\xff",
    ],
    ids=range(11),
)
def test_stray_bytes_cost_xmp_nothing(packet, sidecar):
    assert read_metadata(JPEG, [sidecar("a.xmp", packet)]).keywords == ("kept",)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_jpegs_own_xmp_may_be_in_utf_16(encoding):
    photo = with_segment(JPEG, 0xE1, XMP_HEADER + KEPT.decode().encode(encoding))
    assert read_metadata(photo).keywords == ("kept",)


@pytest.mark.parametrize(
    "stored", ["Zürich".encode() + b"\xff", "Zürich é".encode()[:-1], "Zürich".encode("cp1252")]
)
def test_stray_bytes_do_not_garble_a_text(stored):
    assert read_metadata(with_iptc(JPEG, (25, stored))).keywords == ("Zürich",)
    assert read_metadata(saved(quarters(), xmp=KEPT.replace(b"kept", stored))).keywords == ("Zürich",)


def with_bad_first_entry(exif):
    """Its value is said to lie beyond the block's end."""
    return exif[:16] + struct.pack(">HHII", Base.Make, 2, 5000, 60_000) + exif[28:]


@pytest.mark.parametrize(
    "photo",
    [
        with_segment(JPEG, 0xE1, b"Exif\0\xff" + EXIF[6:]),
        with_segment(JPEG, 0xE1, b"\0Exif\0\0Exif\0\0" + EXIF[6:]),
        with_segment(JPEG, 0xE1, with_bad_first_entry(EXIF)),
        with_segment(with_segment(JPEG, 0xE1, EXIF), 0xE1, exif_block({Base.Orientation: 1})),
        with_segment(with_segment(JPEG, 0xE1, b"Exif\0\0" + EXIF[40:]), 0xE1, EXIF[:40]),
        with_segment(JPEG[:2] + b"\0junk\xff\0\xff\xff" + with_segment(JPEG, 0xE1, EXIF)[2:], 0xE5, b"x"),
        with_png_chunk(PNG, b"eXIf", EXIF),
        saved(quarters(), "WEBP") + b"EXIF" + struct.pack("<I", len(EXIF)) + EXIF,
    ],
    ids=range(8),
)
def test_stray_bytes_cost_exif_nothing(photo):
    found = read_metadata(photo)
    assert (found.camera, found.taken) == ("One", "2019-06-07T08:09:10")


@pytest.mark.parametrize(
    "resources",
    [
        iptc_resource(iptc_block((25, b"one")) + b"\0\0\x1c" + iptc_block((25, b"two"))),
        iptc_resource(iptc_block((25, b"one")) + b"\x1c\2\xca\x80\2\0\3abc" + iptc_block((25, b"two"))),
        b"8BIM\x03\xed\0\0\xff\xff\xff\xffjunk" + iptc_resource(iptc_block((25, b"one"), (25, b"two"))),
    ],
    ids=range(3),
)
def test_stray_bytes_cost_iptc_nothing(resources):
    assert read_metadata(with_segment(JPEG, 0xED, b"Photoshop 3.0\0" + resources)).keywords == ("one", "two")


@pytest.mark.parametrize("around", [(b"\xef\xbb\xbf", b""), (b"", b"\0\0\0"), (b"\0 ", b"\n}\xff")])
def test_stray_bytes_cost_takeout_nothing(around, sidecar):
    data = (
        json.dumps({"photoTakenTime": {}, "description": "Zürich"}, ensure_ascii=False).encode().join(around)
    )
    assert read_metadata(JPEG, [sidecar("a.json", data)]).description == "Zürich"


def test_xmp_that_goes_on_in_further_segments():
    header = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + struct.pack(">I", len(KEPT))
    photo = with_segment(JPEG, 0xE1, header + struct.pack(">I", 0) + KEPT[:500])
    photo = with_segment(photo, 0xE1, header + struct.pack(">I", 500) + KEPT[500:])
    found = read_metadata(with_segment(photo, 0xE1, XMP_HEADER + xmp_packet(attributes='dc:title="First"')))
    assert (found.title, found.keywords) == ("First", ("kept",))


@pytest.mark.parametrize(("keyword", "label"), [("iptc", "IPTC profile"), ("iptc", "iptc"), ("8bim", "8bim")])
@pytest.mark.parametrize("length", [3, 28, 300])  # a length of 28 looks like IPTC's marker
def test_iptc_in_a_png(keyword, label, length):
    block = iptc_resource(iptc_block((25, b"orchard"), (120, b"A" * length)))
    text = f"\n{label}\n{len(block):8}\n{block.hex()}\n".encode()
    photo = with_png_chunk(PNG, b"zTXt", f"Raw profile type {keyword}\0\0".encode() + zlib.compress(text))
    assert read_metadata(photo) == Metadata(description="A" * length, keywords=("orchard",))


def test_iptc_in_a_tiff_that_declares_it_as_integers():
    photo = saved(quarters(), "TIFF", tiffinfo={Base.IPTCNAA: iptc_block((25, b"orchard"))})
    as_bytes = photo.index(struct.pack("<H", Base.IPTCNAA))
    photo = photo[:as_bytes] + struct.pack("<HHI", Base.IPTCNAA, 4, 3) + photo[as_bytes + 8 :]
    assert read_metadata(photo).keywords == ("orchard",)


def test_xmp_in_a_gif():
    extension = b"\x21\xff\x0bXMP DataXMP" + KEPT + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    assert read_metadata(saved(quarters(), "GIF")[:-1] + extension + b";").keywords == ("kept",)


def test_a_cr3_is_read_without_its_preview():
    def box(kind, *parts):
        return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)

    def tiff(tags):
        return exif_block(tags)[6:]

    canon = box(
        b"uuid",
        bytes.fromhex("85c0b687820f11e08111f4ce462b6a48"),
        box(b"CMT1", tiff({Base.Model: "Canon EOS R5"})),
        box(b"CMT2", tiff({Base.DateTimeOriginal: "2021:05:06 07:08:09"})),
        box(b"CMT4", tiff(CHICAGO)),
    )
    xmp = box(
        b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac"), xmp_packet(attributes='xmp:Rating="4"')
    )
    found = read_metadata(box(b"ftyp", b"crx \0\0\0\1") + box(b"moov", canon) + xmp)
    assert (found.camera, found.taken, found.town) == ("Canon EOS R5", "2021-05-06T07:08:09", "Chicago")
    assert (found.rating, found.raw) == (4, True)


@pytest.mark.parametrize(
    "photo",
    [
        with_exif(details={Base.UserComment: b"ASCII\0\0\0" + "Café by the jetty".encode()}),
        with_exif(details={Base.UserComment: b"UNICODE\0" + "Café by the jetty".encode("utf-16-le")}),
        with_exif(details={Base.UserComment: b"UNICODE\0" + "Café by the jetty".encode("utf-16-be")}),
        with_exif(
            {Base.ImageDescription: "SONY DSC"}, {Base.UserComment: bytes(8) + b"Caf\xe9 by the jetty  "}
        ),
        with_exif({Base.XPSubject: "Café by the jetty\0".encode("utf-16-le")}),
        with_iptc(JPEG, (105, "Café by the jetty".encode())),
        with_iptc(JPEG, (5, b"A title"), (105, "Café by the jetty".encode())),
        with_xmp(attributes='photoshop:Headline="Café by the jetty"'),
        with_xmp(attributes='acdsee:notes="Café by the jetty"'),
        with_xmp(xmp_list("exif:UserComment", "Café by the jetty", kind="Alt")),
        with_xmp(xmp_list("tiff:ImageDescription", "Café by the jetty", kind="Alt")),
        saved(quarters(), comment="Café by the jetty"),
        with_png_chunk(PNG, b"tEXt", b"Comment\0Caf\xe9 by the jetty"),
    ],
    ids=range(13),
)
def test_every_standard_field_for_a_caption_is_read(photo):
    found = read_metadata(photo)
    assert "Café by the jetty" in (found.title, found.description)


@pytest.mark.parametrize("text", ["Кафе у причала", "桟橋のそばのカフェ"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_comment_in_another_script_and_either_byte_order(text, encoding):
    photo = with_exif(details={Base.UserComment: b"UNICODE\0" + text.encode(encoding)})
    assert read_metadata(photo).description == text


@pytest.mark.parametrize(
    "stock",
    [
        *(
            "Minolta DSC",
            "KONICA MINOLTA DIGITAL CAMERA",
            "EPSON DSC picture",
            "DCF 1.0",
            "SAMSUNG CSC",
            "dav",
        ),
        *("<Digimax S500 / Kenox S500>", "<KENOX S630  / Samsung S630>", "KODAK Digital Still Camera", "..."),
        *("DCIM\\100GOPRO\\GOPR0001.", "Exif_JPEG_420", "My beautiful picture", "Acme One", "oplus_32"),
    ],
)
def test_what_a_camera_writes_in_every_photo_is_no_caption(stock):
    photo = saved(
        quarters(),
        exif=exif_block({Base.ImageDescription: stock, Base.Make: "Acme", Base.Model: "One"}),
        xmp=xmp_packet(xmp_list("dc:title", stock.replace("<", "&lt;"), kind="Alt")),
    )
    assert read_metadata(photo) == Metadata(camera="Acme One")


@pytest.mark.parametrize(
    "text", ["My new digital camera", "Dave", "Canon Beach", "Sony Center, Berlin", "🎂", "1985"]
)
def test_what_a_person_wrote_is_a_caption(text):
    assert read_metadata(with_iptc(JPEG, (120, text.encode()))).description == text


@pytest.mark.parametrize(
    "comment",
    [
        *(
            b"CREATOR: gd-jpeg v1.0 (using IJG JPEG v62), quality = 90\n",
            b"Created with GIMP",
            b"Lavc58.54.100",
        ),
        *(b"AppleMark\n", b"File source: https://example.org/a", b"*", b"\x01\x02\x83\x94binary", b"U-Lead1"),
        *(b'{"uid":"1"}', b"filter: 0; fileterIntensity: 0.0; filterMask: 0;", b"Optimized by JPEGmini 3.9"),
        *(b"File written by Adobe Photoshop\xa8 4.0", "Intel® JPEG Library".encode()),
    ],
)
def test_a_programs_comment_is_no_caption(comment):
    photo = saved(
        quarters(), comment=comment, exif=exif_block(details={Base.UserComment: bytes(8) + comment})
    )
    assert read_metadata(photo) == Metadata()


def test_keywords_of_every_list_count_but_not_garbled_copies():
    long = "A keyword that is longer than the sixty-four bytes which IPTC has room for"
    older = (b"jetty", "大阪".encode(), b"??", b"Z?rich", "Zürich".encode("mac-roman"), long.encode()[:64])
    photo = with_iptc(
        saved(quarters(), xmp=keyword_packet("Zürich", "東京", long)), *((25, word) for word in older)
    )
    assert read_metadata(photo).keywords == ("Zürich", "東京", long, "jetty", "大阪")


@pytest.mark.parametrize(
    ("flat", "nested", "keywords"),
    [
        (
            ["changed", "darktable", "format", "heron", "jpg"],
            ["darktable|changed", "darktable|format|jpg"],
            {"heron"},
        ),
        (["darktable|exported", "heron"], [], {"heron"}),
        (["darktable", "format", "nef"], ["darktable|format|nef", "Print|format"], {"Print", "format"}),
        (["darktable"], [], {"darktable"}),
        (["heron"], ["_Digikam_Internal_Tags_|Color Label None"], {"heron"}),
    ],
)
def test_a_programs_own_notes_are_no_keywords(flat, nested, keywords):
    photo = with_xmp(xmp_list("dc:subject", *flat) + xmp_list("lr:hierarchicalSubject", *nested))
    assert set(read_metadata(photo).keywords) == keywords


@pytest.mark.parametrize(
    ("data", "private"),
    [
        ('{"photoTakenTime": {}, "inLockedFolder": true}', True),
        ('{"photoTakenTime": {}, "trashed": true}', True),
        ('{"trashed" : true, "photoTakenTi', True),
        ('{"photoTakenTime": {}, "trashed": false, "archived": true}', False),
        (json.dumps({"photoTakenTime": {}, "description": 'It says "trashed": true'}), False),
    ],
)
def test_takeouts_locked_and_trashed_photos_are_private(data, private, sidecar):
    assert read_metadata(JPEG, [sidecar("a.json", data.encode())]).private is private


@pytest.mark.parametrize(
    ("folder", "private"),
    [
        ("Takeout/Google Photos/Locked Folder", True),
        ("Takeout/Google\xa0Fotos/Papierkorb", True),
        ("iCloud Photos/Recently Deleted", True),
        ("Street art/Trash", False),
    ],
)
def test_so_are_those_in_such_a_folder(folder, private):
    assert read_metadata(JPEG, name=f"/photos/{folder}/a.jpg").private is private


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_damage_anywhere_in_the_metadata_raises_nothing(format):
    area = '<mwg-rs:Area stArea:x="0.5" stArea:y="0.5" stArea:w="0.2" stArea:h="0.2"/>'
    face = f'<rdf:Description mwg-rs:Name="Anna">{area}</rdf:Description>'
    regions = (
        f'<mwg-rs:Regions rdf:parseType="Resource">{xmp_list("mwg-rs:RegionList", face)}</mwg-rs:Regions>'
    )
    details = {Base.DateTimeOriginal: "2019:06:07 08:09:10", Base.OffsetTimeOriginal: "+02:00"}
    gps = CHICAGO | {GPS.GPSDateStamp: "2019:06:07", GPS.GPSTimeStamp: (6, 9, 10)}
    exif = exif_block({Base.Orientation: 6, Base.Rating: 3}, details, gps)
    whole = saved(Image.new("L", (8, 8)), format, exif=exif, xmp=xmp_packet(regions))
    random = np.random.default_rng(2)
    for _ in range(150):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.integers(12, len(data), 6)] = random.choice(list(b"\0\1\5\x0c\xff<&9"), 6)
        found = read_metadata(data.tobytes())
        assert Metadata.from_json(found.to_json()) == found
