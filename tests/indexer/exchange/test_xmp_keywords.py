import pytest

from annotate.errors import SightwordsError
from indexer.exchange.xmp_editing import NEW_PACKET, XmpPacket
from indexer.exchange.xmp_keywords import with_tags
from indexer.files.metadata.exported import KEYWORD_LISTS, RECORD
from indexer.files.metadata.xmp import read_xmp
from indexer.metadata import ExportedTag
from tests.photo_files import keyword_packet, xmp_list, xmp_packet

OTHERS = '<!-- a note --><dc:title>Mine</dc:title><e:Edits xmlns:e="urn:editor" e:curve="1&#xA;2/>"/>'
NESTED = f"<xmp:From><rdf:Description>{xmp_list('dc:subject', 'not mine')}</rdf:Description></xmp:From>"
QUALIFIED = '<rdf:li rdf:parseType="Resource"><rdf:value>owl</rdf:value><xmp:Label>x</xmp:Label></rdf:li>'
FLAT, LIGHTROOM, DIGIKAM = KEYWORD_LISTS
GUESS = ExportedTag("dog", 0.78, "annotator", "here")


def confirmed(*names):
    return [ExportedTag(name, 1.0, "user", "here") for name in names]


def written(packet, tags):
    return with_tags(packet, tags, stays=lambda tag: False).packet


def lists(packet):
    return [XmpPacket(packet).items(name) for name in KEYWORD_LISTS]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    ("subject", "had"),
    [
        ("", ()),
        ("<dc:subject/>", ()),
        ("<dc:subject><rdf:Bag/></dc:subject>", ()),
        ("<dc:subject>plain</dc:subject>", ("plain",)),
        (xmp_list("dc:subject", "Ölweg", "R&amp;D", kind="Seq"), ("Ölweg", "R&D")),
        (NESTED, ()),
    ],
)
def test_keywords_are_added_and_all_else_is_kept(subject, had, encoding):
    old = xmp_packet(OTHERS + subject + "<dc:rights>Ours</dc:rights>").decode().encode(encoding)
    tags = confirmed("東京", "<b> & co")
    new = written(old, tags)
    assert lists(new) == [[*had, "東京", "<b> & co"]] * 3
    said = read_xmp(new).said
    assert (said.keywords, said.exported, said.title, said.rights) == (had, tuple(tags), "Mine", "Ours")
    assert OTHERS in new.decode(encoding)
    assert written(new, tags) == new


@pytest.mark.parametrize(
    "body",
    [
        OTHERS,
        xmp_list(FLAT, "Dog", "pier"),
        f"<dc:subject><rdf:Bag>{QUALIFIED}</rdf:Bag></dc:subject>",
        xmp_list(FLAT, "Pets", "dog") + xmp_list(LIGHTROOM, "Pets|dog", "darktable|format|jpg"),
        xmp_list(DIGIKAM, "Trips/boat", kind="Seq"),
    ],
)
def test_withdrawing_every_tag_gives_the_old_bytes_back(body):
    old = xmp_packet(body)
    new = written(old, [*confirmed("boat", "lake"), GUESS])
    assert read_xmp(new).said.keywords == read_xmp(old).said.keywords
    assert written(new, [*confirmed("boat", "lake"), GUESS]) == new
    assert written(new, []) == old


def test_a_guess_stands_under_a_heading_and_reads_back_as_a_guess():
    packet = written(b"", [*confirmed("boat"), GUESS])
    assert lists(packet) == [["boat", "dog"], ["boat", "Sightwords|dog"], ["boat", "Sightwords/dog"]]
    assert (read_xmp(packet).said.keywords, read_xmp(packet).said.exported[1]) == ((), GUESS)
    assert written(packet, []) == NEW_PACKET


def test_a_guess_is_still_known_after_an_editor_has_rewritten_the_lists():
    """It has copied each level to the flat list, and dropped what it does not know."""
    edited = XmpPacket(written(b"", [GUESS])).with_lists(
        {FLAT: ["Sightwords", "dog", "pier"], LIGHTROOM: ["Sightwords|dog", "pier"], RECORD: []}
    )
    assert read_xmp(edited).said.keywords == ("pier",)
    assert lists(written(edited, [])) == [["pier"], ["pier"], []]


def test_a_keyword_that_another_program_adds_too_is_then_its_own():
    packet = XmpPacket(written(b"", [GUESS])).with_lists({LIGHTROOM: ["Sightwords|dog", "Pets|dog"]})
    assert read_xmp(packet).said.keywords == ("dog", "Pets")
    assert lists(written(packet, [])) == [["dog"], ["Pets|dog"], []]


def test_a_new_hierarchical_list_does_not_hide_the_other_keywords():
    packet = written(
        xmp_packet(xmp_list(FLAT, "Trips", "Coast") + xmp_list(LIGHTROOM, "Trips|Coast")), confirmed("boat")
    )
    assert lists(packet)[2] == ["Trips/Coast", "boat"]
    packet = written(keyword_packet("pier"), confirmed("boat"))
    continued = XmpPacket(packet).with_lists({LIGHTROOM: ["pier", "boat", "gull"]})
    assert lists(written(continued, []))[1] == ["pier", "gull"]


def test_a_name_never_splits_or_breaks_the_file():
    packet = written(b"", confirmed("black|white", "AC/DC", "a;b", "odd\uffff"))
    assert lists(packet) == [
        ["black|white", "AC/DC", "a;b", "odd"],
        ["black¦white", "AC/DC", "a;b", "odd"],
        ["black|white", "AC∕DC", "a;b", "odd"],
    ]
    said = read_xmp(packet).said
    assert (said.keywords, [tag.name for tag in said.exported]) == ((), lists(packet)[0])
    assert written(packet, confirmed("black|white", "AC/DC", "a;b", "odd\uffff")) == packet


@pytest.mark.parametrize(
    "record", ["[]", "{", '{"name": 1}', '{"name":"a","score":7,"items":{},"source":"user"}']
)
def test_a_damaged_record_costs_itself_alone(record):
    said = read_xmp(xmp_packet(xmp_list(FLAT, "pier") + xmp_list(RECORD, record))).said
    assert (said.keywords, said.exported) == (("pier",), ())


@pytest.mark.parametrize(
    "packet",
    [b"notes", b"<html/>", keyword_packet("a")[:-9], xmp_packet("", 'dc:subject="a"'), b"<!DOCTYPE x><x/>"],
)
def test_what_cannot_be_edited_safely_is_refused(packet):
    with pytest.raises(SightwordsError):
        written(packet, confirmed("new"))
