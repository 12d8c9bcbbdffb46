"""Which of two blocks is believed, where the XMP and MWG specifications say."""

import hashlib
import struct

import pytest
from PIL.ExifTags import Base

from indexer.files.containers.chunks import EXTENDED_XMP
from indexer.files.metadata.gathering import read_metadata
from tests.photo_files import (
    exif_block,
    iptc_block,
    iptc_resource,
    keyword_packet,
    quarters,
    saved,
    with_segment,
    xmp_list,
    xmp_packet,
)

TITLE = "The long road from Brno to Vienna, on the first warm day of that spring"


@pytest.mark.parametrize("digest", ["none", "current", "stale"])
def test_iptc_overrules_xmp_where_it_was_changed_later(digest):
    attributes = 'photoshop:City="Třebíč" photoshop:DateCreated="2001-02-03T04:05:06" dc:description="Old"'
    xmp = xmp_packet(xmp_list("dc:title", TITLE, kind="Alt"), attributes)
    iptc = iptc_block((5, TITLE.encode()[:64]), (90, b"T?eb?"), (55, b"19990101"), (120, b"New"))
    md5 = hashlib.md5(iptc if digest == "current" else b"as it was").digest()
    resources = (b"8BIM\x04\x25\0\0\0\0\0\x10" + md5) * (digest != "none") + iptc_resource(iptc)
    found = read_metadata(with_segment(saved(quarters(), xmp=xmp), 0xED, b"Photoshop 3.0\0" + resources))
    assert (found.title, found.town) == (TITLE, "Třebíč")
    expected = ("New", "1999-01-01") if digest == "stale" else ("Old", "2001-02-03T04:05:06")
    assert (found.description, found.taken_as_known()) == expected


def test_only_the_extension_that_the_packet_names_is_read():
    data = saved(quarters(), xmp=xmp_packet(attributes=f'xmlns:note="n:" note:HasExtendedXMP="{"B" * 32}"'))
    for checksum, packet in (b"A" * 32, keyword_packet("removed")), (b"B" * 32, keyword_packet("owl")):
        data = with_segment(data, 0xE1, EXTENDED_XMP + checksum + struct.pack(">II", len(packet), 0) + packet)
    assert read_metadata(data).keywords == ("owl",)


@pytest.mark.parametrize(
    ("written", "taken"), [("10:00", "10:00:31"), ("10:00+02:00", "10:00:31"), ("10:01", "10:01:00")]
)
def test_a_sidecars_date_without_seconds_corrects_nothing(sidecar, written, taken):
    exif = exif_block(
        details={Base.DateTimeOriginal: "2020:01:01 10:00:31", Base.OffsetTimeOriginal: "+02:00"}
    )
    beside = sidecar("a.xmp", xmp_packet(attributes=f'photoshop:DateCreated="2020-01-01T{written}"'))
    assert read_metadata(saved(quarters(), exif=exif), [beside]).taken == f"2020-01-01T{taken}"


def test_mwgs_hierarchy_adds_the_levels_that_the_flat_list_lacks():
    owl = xmp_list("mwg-kw:Children", "<mwg-kw:Keyword>Owl</mwg-kw:Keyword>")
    tree = xmp_list("mwg-kw:Hierarchy", f"<mwg-kw:Keyword>Birds</mwg-kw:Keyword>{owl}")
    xmp = xmp_packet(f"{xmp_list('dc:subject', 'Owl')}<mwg-kw:Keywords>{tree}</mwg-kw:Keywords>")
    assert read_metadata(saved(quarters(), xmp=xmp)).keywords == ("Owl", "Birds")
