"""Names and details in sidecars."""

from contextlib import closing
from pathlib import Path

import pytest

from indexer.exchange.xmp_details import with_values
from indexer.exchange.xmp_editing import NEW_PACKET, XmpPacket
from indexer.exchange.xmp_people import with_people
from indexer.files.metadata.gathering import read_metadata
from indexer.files.orientation import STEPS
from indexer.library import Library
from indexer.metadata import Person
from indexer.typed_details import typed_edit
from tests.conftest import SIFT
from tests.photo_files import exif_block, quarters, saved, xmp_list, xmp_packet

FACE, OTHER_FACE = (0.1, 0.2, 0.2, 0.4), (0.6, 0.5, 0.3, 0.1)
ORIENTATION = 274


def regions(width, height):
    face = '<rdf:Description mwg-rs:Name="Bo">'
    face += '<mwg-rs:Area stArea:x=".5" stArea:y=".5" stArea:w=".1" stArea:h=".1"/>'
    size = f'<mwg-rs:AppliedToDimensions stDim:w="{width}" stDim:h="{height}"/>'
    listed = xmp_list("mwg-rs:RegionList", face + "</rdf:Description>")
    return xmp_packet(f'<mwg-rs:Regions rdf:parseType="Resource">{size}{listed}</mwg-rs:Regions>')


@pytest.mark.parametrize("theirs", [NEW_PACKET, regions(96, 64), regions(64, 96)], ids=range(3))
@pytest.mark.parametrize("orientation", STEPS)
def test_a_face_is_read_back_where_it_was_marked(tmp_path, theirs, orientation):
    def exported(packet, *people):
        return with_people(packet, people, (), "one", lambda: ((96, 64), orientation)).packet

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
