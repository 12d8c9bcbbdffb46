from dataclasses import replace
from pathlib import Path

from annotate.tag import Tag
from indexer.exchange.sidecar_export import SidecarExport
from indexer.exchange.xmp_editing import XmpPacket
from tests.conftest import SIFT
from tests.photo_files import dng, keyword_packet


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def subjects(folder):
    return {path.name: XmpPacket(path.read_bytes()).items("dc:subject") for path in folder.rglob("*.xmp")}


def tags(library, path):
    return [(tag.name, tag.score, tag.source) for tag in library.photos.find(path).tags]


def confirm(library, name, *paths, verdict=True):
    library.corrections.set(name, [library.photos.find(path).id for path in paths], verdict)


def test_sidecars_are_written_only_when_asked(library, photos, tmp_path):
    balls = photos / "balls"
    (balls / "ball-1.XMP").write_bytes(keyword_packet("old"))
    (balls / "ball-2.jpg.xmp").write_bytes(b"<broken")
    (balls / "ball-3.xmp").write_bytes(keyword_packet("shared"))
    (balls / "ball-3.png").write_bytes(b"")
    (balls / "ball-4.jpg.xmp").write_bytes(b"<broken, but not needed")
    confirm(library, "keepsake", *(balls / f"ball-{n}.jpg" for n in range(4)))
    before = files(photos)
    library.exchange.export(tmp_path / "out.jsonl")
    planned = library.exchange.export_sidecars(dry_run=True)
    assert files(photos) == before

    report = library.exchange.export_sidecars()
    assert report == replace(planned, dry_run=False)
    assert (report.written, [problem.path for problem in report.failed]) == (
        3,
        [str(balls / "ball-2.jpg.xmp")],
    )
    changed = {name: data for name, data in files(photos).items() if before.get(name) != data}
    assert {name: XmpPacket(data).items("dc:subject") for name, data in changed.items()} == {
        "ball-0.jpg.xmp": ["keepsake", "holiday", "New York"],
        "ball-1.XMP": ["old", "keepsake"],
        "ball-3.jpg.xmp": ["keepsake"],
    }
    assert library.exchange.export_sidecars().unchanged == 3


def test_what_was_taken_back_does_not_return_and_leaves_the_sidecar(library, photos):
    photo, other = photos / "balls" / "ball-1.jpg", photos / "balls" / "ball-2.jpg"
    Path(f"{photo}.xmp").write_bytes(keyword_packet("theirs"))
    for name in ("rejected", "withdrawn", "puppy"):
        confirm(library, name, photo)
    confirm(library, "withdrawn", other)
    library.exchange.export_sidecars()
    library.index()
    confirm(library, "rejected", photo, verdict=False)
    confirm(library, "theirs", photo, verdict=False)
    confirm(library, "withdrawn", photo, other, verdict=None)
    library.tag_naming.rename("puppy", "dog")
    assert (tags(library, photo), tags(library, other)) == ([("dog", 1, "user")], [])

    change = library.exchange.export_sidecars().changes[0]
    assert (change.added, change.removed) == (("dog",), ("rejected", "withdrawn", "puppy"))
    assert subjects(photos) == {"ball-1.jpg.xmp": ["theirs", "dog"]}


def test_tags_read_back_as_what_they_were(library, empty_library, photos):
    path = photos / "balls" / "ball-1.jpg"
    guessed = replace(library.photos.find(path), tags=(Tag("a|b", 1, "user"), Tag("dog", 0.78, "annotator")))
    export = SidecarExport(library.catalog.library_id(), library.pictures.verified_paths, True)
    export.run([guessed])
    library.index()
    assert tags(library, path) == []

    empty_library.index([photos / "balls"], SIFT)
    assert tags(empty_library, path) == [("a|b", 1, "file"), ("dog", 0.78, "annotator")]
    assert empty_library.exchange.export_sidecars(model_tags=True).written == 0
    empty_library.tag_naming.rename("dog", "hound")
    assert empty_library.search("tag:hound").total == 1
    empty_library.exchange.export_sidecars()
    assert subjects(photos) == {"ball-1.jpg.xmp": ["a|b"]}
    confirm(empty_library, "a|b", path, verdict=False)
    empty_library.exchange.export_sidecars()
    assert subjects(photos) == {}


def test_a_lone_raw_file_gets_adobes_name(empty_library, tmp_path):
    (folder := tmp_path / "raw").mkdir()
    for number, name in enumerate(("lone.dng", "edited.dng", "pair.dng")):
        (folder / name).write_bytes(dng(64 + 2 * number, 48))
    (folder / "edited.dng.xmp").write_bytes(keyword_packet())
    empty_library.index([folder], SIFT)
    confirm(empty_library, "heron", *folder.glob("*.dng"))
    empty_library.exchange.export_sidecars()
    (folder / "pair.jpg").write_bytes(b"")
    empty_library.exchange.export_sidecars()
    names = ("lone.xmp", "edited.xmp", "edited.dng.xmp", "pair.dng.xmp")
    assert subjects(folder) == {name: ["heron"] for name in names}


def test_nothing_is_written_beside_another_photo(library, photos):
    one, two, aside = (photos / "balls" / f"ball-{number}.jpg" for number in (1, 2, 9))
    confirm(library, "keepsake", one)
    for old, new in [(one, aside), (two, one), (aside, two)]:
        old.rename(new)
    (problem,) = library.exchange.export_sidecars().failed
    assert ("Index again" in problem.reason, subjects(photos)) == (True, {})
    library.index()
    library.exchange.export_sidecars()
    assert subjects(photos) == {"ball-2.jpg.xmp": ["keepsake"]}
