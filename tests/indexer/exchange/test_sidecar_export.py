import pytest

from annotate.errors import SightwordsError
from indexer.exchange.xmp_editing import with_keywords
from indexer.files.metadata.xmp import read_xmp
from tests.photo_files import keyword_packet, xmp_list, xmp_packet

OTHERS = '<!-- a note --><dc:title>Mine</dc:title><e:Edits xmlns:e="urn:editor" e:curve="1&#xA;2"/>'
NESTED = f"<xmp:From><rdf:Description>{xmp_list('dc:subject', 'not mine')}</rdf:Description></xmp:From>"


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
    new = with_keywords(old, ["東京", "<b> & co"])
    said = read_xmp(new).said
    assert (said.keywords, said.title, said.rights) == ((*had, "東京", "<b> & co"), "Mine", "Ours")
    assert OTHERS in new.decode(encoding)
    assert new[:100] == old[:100]
    assert with_keywords(new, ["<B> & Co"]) == new


@pytest.mark.parametrize(
    "packet",
    [b"notes", b"<html/>", keyword_packet("a")[:-9], xmp_packet("", 'dc:subject="a"'), b"<!DOCTYPE x><x/>"],
)
def test_what_cannot_be_edited_safely_is_refused(packet):
    with pytest.raises(SightwordsError):
        with_keywords(packet, ["new"])


def test_sidecars_are_written_only_when_asked(library, photos, tmp_path):
    balls = photos / "balls"
    (balls / "ball-1.XMP").write_bytes(keyword_packet("old"))
    (balls / "ball-2.jpg.xmp").write_bytes(b"<broken")
    (balls / "ball-3.xmp").write_bytes(keyword_packet("shared"))
    (balls / "ball-3.png").write_bytes(b"")
    library.corrections.set(
        "keepsake", [library.photos.find(balls / f"ball-{n}.jpg").id for n in range(4)], True
    )

    def files():
        return {path.name: path.read_bytes() for path in photos.rglob("*") if path.is_file()}

    before = files()
    library.exchange.export(tmp_path / "out.jsonl")
    assert files() == before

    report = library.exchange.export_sidecars()
    assert (report.written, [problem.path for problem in report.failed]) == (
        3,
        [str(balls / "ball-2.jpg.xmp")],
    )
    assert {
        name: read_xmp(data).said.keywords for name, data in files().items() if before.get(name) != data
    } == {
        "ball-0.jpg.xmp": ("keepsake", "holiday", "New York"),
        "ball-1.XMP": ("old", "keepsake"),
        "ball-3.jpg.xmp": ("keepsake",),
    }
    assert library.exchange.export_sidecars().unchanged == 3
