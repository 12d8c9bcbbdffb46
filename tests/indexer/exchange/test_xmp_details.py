"""Names and details in sidecars."""

from contextlib import closing
from itertools import product
from pathlib import Path

import pytest

from indexer.exchange.xmp_details import entered_values, with_values
from indexer.exchange.xmp_editing import NEW_PACKET, XmpPacket
from indexer.exchange.xmp_people import StoredPicture, with_people
from indexer.files.metadata.gathering import read_metadata
from indexer.files.orientation import SIDEWAYS, STEPS
from indexer.library import Library
from indexer.metadata import Person
from indexer.typed_details import typed_edit
from tests.conftest import SIFT
from tests.photo_files import dng, exif_block, quarters, saved, xmp_list, xmp_packet

FACE, OTHER_FACE = (0.1, 0.2, 0.2, 0.4), (0.6, 0.5, 0.3, 0.1)
ORIENTATION = 274


def regions(width, height):
    face = '<rdf:Description mwg-rs:Name="Bo">'
    face += '<mwg-rs:Area stArea:x=".5" stArea:y=".5" stArea:w=".1" stArea:h=".1"/>'
    size = f'<mwg-rs:AppliedToDimensions stDim:w="{width}" stDim:h="{height}"/>'
    listed = xmp_list("mwg-rs:RegionList", face + "</rdf:Description>")
    return xmp_packet(f'<mwg-rs:Regions rdf:parseType="Resource">{size}{listed}</mwg-rs:Regions>')


@pytest.mark.parametrize(
    ("theirs", "orientation"),
    [*product([NEW_PACKET, regions(96, 64)], STEPS), *product([regions(64, 96)], SIDEWAYS)],
    ids=range(20),
)
def test_a_face_is_read_back_where_it_was_marked(tmp_path, theirs, orientation):
    def exported(packet, *people):
        return with_people(packet, people, (), "one", lambda: StoredPicture((96, 64), orientation)).packet

    def read(packet):
        (tmp_path / "a.xmp").write_bytes(packet)
        return read_metadata(
            saved(quarters(), exif=exif_block({ORIENTATION: orientation})), [tmp_path / "a.xmp"]
        )

    zoe = Person('Zoë "<&>"', FACE)
    packet = exported(theirs, zoe, Person("Cy"))
    assert read(packet).people == (*read(theirs).people, zoe, Person("Cy"))
    assert read(packet).without_export_of("one").people == read(theirs).people
    assert exported(packet, zoe, Person("Cy")) == packet
    assert Person(zoe.name, OTHER_FACE) in read(exported(packet, Person(zoe.name, OTHER_FACE))).people
    assert exported(packet) == theirs


def test_a_face_is_not_put_among_regions_of_another_crop():
    packet = with_people(
        regions(64, 64), [Person("Zoë", FACE)], (), "one", lambda: StoredPicture((96, 64), 1)
    )
    xmp = XmpPacket(packet.packet)
    assert (xmp.region_names(), xmp.items("Iptc4xmpExt:PersonInImage")) == (["Bo"], ["Zoë"])


@pytest.mark.parametrize("drawn_on", [(640, 480), (480, 640)])
def test_a_face_in_a_turned_raw_file_is_read_back_where_it_was_marked(empty_library, tmp_path, drawn_on):
    (folder := tmp_path / "raw").mkdir()
    (folder / "a.dng").write_bytes(dng(orientation=6))
    (folder / "a.xmp").write_bytes(regions(*drawn_on))
    empty_library.index([folder], SIFT)
    empty_library.people.set("Zoë", [empty_library.photos.find(folder / "a.dng").id], True, FACE)
    empty_library.exchange.export_sidecars()
    assert Person("Zoë", FACE) in read_metadata(folder / "a.dng", [folder / "a.xmp"]).people


TRANSLATED = '<rdf:li xml:lang="de">Alt</rdf:li><rdf:li xml:lang="x-default">Old &amp; worn</rdf:li>'
THEIRS = [
    NEW_PACKET,
    xmp_packet(attributes='''exif:ISO="a='b'" xmp:Rating="1" dc:description="Old"'''),
    xmp_packet(f"<xmp:Rating>1</xmp:Rating><dc:description><rdf:Alt>{TRANSLATED}</rdf:Alt></dc:description>"),
    xmp_packet("<xmp:Rating>1</xmp:Rating>").decode().encode("utf-16"),
]


@pytest.mark.parametrize("theirs", THEIRS, ids=range(len(THEIRS)))
def test_a_value_replaces_the_sidecars_until_it_is_withdrawn(theirs):
    wanted = {"xmp:Rating": "4", "dc:description": 'Two "<lines>"\n& more'}
    packet = with_values(theirs, wanted, "one").packet
    assert {name: XmpPacket(packet).value(name) for name in wanted} == wanted
    assert with_values(packet, wanted, "one").packet == packet
    packet = with_values(packet, wanted | {"xmp:Rating": "5"}, "one").packet
    assert with_values(packet, {}, "another").packet == packet
    assert with_values(packet, {}, "one").packet == theirs


@pytest.mark.parametrize("theirs", THEIRS, ids=range(len(THEIRS)))
def test_a_removed_caption_comes_back(theirs):
    packet = with_values(theirs, {"dc:description": ""}, "one").packet
    assert not XmpPacket(packet).value("dc:description")
    restored = with_values(packet, {}, "one").packet
    assert XmpPacket(restored).value("dc:description") == XmpPacket(theirs).value("dc:description")
    assert (b"Alt<" in restored) == (b"Alt<" in theirs)


def translations(**texts):
    items = "".join(f'<rdf:li xml:lang="{name}">{text}</rdf:li>' for name, text in texts.items())
    items = items.replace('"default"', '"x-default"')
    return xmp_packet(f"<dc:description><rdf:Alt>{items}</rdf:Alt></dc:description>")


@pytest.mark.parametrize("caption", ["New", ""])
def test_the_default_languages_own_item_changes_with_it(caption):
    theirs = translations(default="Old", de="Alt", en="Old")
    packet = with_values(theirs, {"dc:description": caption}, "one").packet
    assert XmpPacket(packet).items("dc:description") == list(filter(None, [caption, "Alt", caption]))
    assert with_values(packet, {}, "one").packet == theirs


def test_an_empty_default_that_is_one_tag_costs_no_translation():
    theirs = translations(default="", de="Alt").replace(b'default"></rdf:li>', b'default"/>')
    packet = with_values(theirs, {"dc:description": "New"}, "one").packet
    assert XmpPacket(packet).items("dc:description") == ["New", "Alt"]


def test_no_copy_of_a_corrected_detail_stays_behind(library, photos):
    photo_id = library.photos.find(photos / "balls" / "ball-1.jpg").id
    library.details.edit([photo_id], typed_edit(None, "Sydney, NSW", "none", None))
    old = xmp_list("dc:description", "Old", kind="Alt") + xmp_list("tiff:ImageDescription", "Old", kind="Alt")
    theirs = xmp_packet(old, 'acdsee:notes="Old" Iptc4xmpCore:CountryCode="FR"')
    names = "dc:description", "tiff:ImageDescription", "acdsee:notes", "Iptc4xmpCore:CountryCode"
    packet = with_values(theirs, entered_values(library.photos.get(photo_id)), "one").packet
    assert not any(map(XmpPacket(packet).value, names))
    assert list(map(XmpPacket(with_values(packet, {}, "one").packet).value, names)) == [*["Old"] * 3, "FR"]


def test_a_later_change_by_another_program_stands():
    packet = with_values(THEIRS[1], {"xmp:Rating": "4"}, "one").packet.replace(b'Rating="4"', b'Rating="2"')
    assert with_values(packet, {"xmp:Rating": "4"}, "one").packet == packet
    assert XmpPacket(with_values(packet, {}, "one").packet).value("xmp:Rating") == "2"
    packet = with_values(packet, {"xmp:Rating": "5"}, "one").packet
    assert XmpPacket(with_values(packet, {}, "one").packet).value("xmp:Rating") == "2"


def test_another_library_reads_an_export_and_its_own_does_not(library, photos, tmp_path):
    def described(photo):
        said = photo.metadata
        return said.taken_as_known(), said.place, said.latitude, said.description, said.rating, said.people

    path = photos / "balls" / "ball-1.jpg"
    sidecar, before = Path(f"{path}.xmp"), library.photos.find(path)
    tokens = [
        library.details.edit([before.id], typed_edit("1985-06", "Garden, Sydney, NSW", "Zoë's ball", 4)),
        library.people.set("Zoë", [before.id], True, FACE),
    ]
    entered = described(library.photos.get(before.id))
    assert "Zoë" in library.exchange.export_sidecars(dry_run=True).changes[0].added
    assert not sidecar.exists()
    assert library.exchange.export_sidecars().written == 1
    for other in set(path.parent.iterdir()) - {path, sidecar}:
        other.unlink()
    with closing(Library(tmp_path / "other")) as other:
        other.index([path.parent], SIFT)
        assert described(other.photos.find(path)) == entered

    library.index()
    assert library.exchange.export_sidecars().unchanged == 1
    for token in tokens:
        library.corrections.undo(token)
    assert described(library.photos.get(before.id)) == described(before)
    library.exchange.export_sidecars()
    assert not sidecar.exists()
