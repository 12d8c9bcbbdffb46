import os

import pytest

from indexer.files import scanning
from indexer.files.scanning import MISNAMED, scan
from tests.photo_files import quarters, saved

needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x")
    return str(root)


def test_photos_are_listed_and_clutter_is_left_out(tmp_path):
    photos = ["a.JPG", "b.MP.jpg", "trip/day 1/c.heic", "d.NEF", "album.jpg/e.png"]
    clutter = ["._a.JPG", ".hidden/a.jpg", "@eaDir/a.jpg/t.jpg", "$RECYCLE.BIN/a.jpg", "trip/#recycle/a.jpg"]
    root = make(tmp_path, *photos, *clutter, "notes.txt", "jpg", "library/t.jpg", "film.MOV", "art.psd")
    found = scan(root, skip=[str(tmp_path / "library")])
    assert set(found.files) == set(photos)
    assert found.files["a.JPG"] == (1, (tmp_path / "a.JPG").stat().st_mtime_ns, 0)
    assert found.skipped == {"film.MOV": scanning.VIDEO, "art.psd": scanning.UNREAD_FORMAT}
    assert "film.MOV" in scan(root, videos=True).files
    assert found.unreadable == {}


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        ("raw", {"Raw/a.jpg", "x/Raw/b.jpg"}),
        ("raw/", {"Raw/a.jpg", "x/Raw/b.jpg"}),
        ("**/Raw/**", {"Raw/a.jpg", "x/Raw/b.jpg"}),
        ("/Raw", {"Raw/a.jpg"}),
        ("{root}/Raw", {"Raw/a.jpg"}),
        ("x\\Raw", {"x/Raw/b.jpg"}),
        ("*.PNG", {"x/d.png"}),
        ("café", {"cafe\u0301/e.jpg"}),
        ("[2019] old", {"[2019] old/f.jpg"}),
        (" ", set()),
    ],
)
def test_exclusion_patterns(pattern, left_out, tmp_path):
    names = {"Raw/a.jpg", "x/Raw/b.jpg", "straw/c.jpg", "x/d.png", "cafe\u0301/e.jpg", "[2019] old/f.jpg"}
    root = make(tmp_path, *names)
    assert len(found := scan(root, excluded=[pattern.format(root=root)]).files) == len(names - left_out)
    assert not left_out & set(found)


@needs_posix
def test_links_and_pipes(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "root-2"
    make(root, "sub/a.jpg")
    make(outside, "b.jpg", "b.xmp")
    links = {"same.jpg": root / "sub/a.jpg", "sub/loop": root, "alias": root / "sub", "self.jpg": "self.jpg"}
    links |= {
        "gone.jpg": "nowhere",
        "out": outside,
        "out.jpg": outside / "b.jpg",
        "sub/a.xmp": outside / "b.xmp",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    (outside / "back").symlink_to(tmp_path)
    os.mkfifo(root / "pipe.jpg")

    found = scan(str(root))
    assert (set(found.files), found.sidecars) == ({"sub/a.jpg", "same.jpg"}, {})
    assert found.skipped == {
        **dict.fromkeys(["out", "out.jpg", "sub/a.xmp"], scanning.OUTSIDE_LINK),
        **dict.fromkeys(["gone.jpg", "self.jpg"], scanning.BROKEN_LINK),
        "pipe.jpg": scanning.NOT_A_FILE,
    }
    followed = scan(str(root), follow_links=True)
    assert set(followed.files) == {"sub/a.jpg", "same.jpg", "out.jpg", "out/b.jpg"}
    assert "gone.jpg" in followed.unreadable


def test_a_nested_root_is_left_to_its_own_scan(tmp_path):
    root = make(tmp_path, "a.jpg", "inner/b.jpg")
    roots = [root, str(tmp_path / "inner")]
    assert [set(scan(one, roots=roots).files) for one in roots] == [{"a.jpg"}, {"b.jpg"}]


def test_a_missing_root_is_unreadable_and_not_empty(tmp_path):
    assert list(scan(str(tmp_path / "gone")).unreadable) == [""]


LONG = "Screenshot_20190607-080910_Some Long Name of an App.jpg"


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.xmp"),
        ("a.b.JPG", "a.b.XMP"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("PXL_20230805_151653939.MP.jpg", "PXL_20230805_151653939.MP.jpg.supplemental-met.json"),
        (LONG, f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
        (f"{LONG[:44]}-ed.jpg", f"{LONG[:44]}.j.json"),
        (f"{LONG[:46]}-.jpg", f"{LONG[:46]}.json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(1)-edited.jpg", "a.jpg(1).json"),
        ("a-edited(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.HEIC.json"),
        ("a-modifie\u0301.jpg", "a.jpg.json"),
        ("a-b-redigerad.jpg", "a-b.jpg.json"),
        ("a-ha editado.jpg", "a.jpg.json"),
        ("a-編集済み.jpg", "a.jpg.json"),
        ("cafe\u0301.jpg", "café.xmp"),
    ],
)
def test_a_sidecar_is_found_and_its_change_shows(photo, sidecar, tmp_path):
    root = make(tmp_path, f"x/{photo}", f"x/{sidecar}", "x/other.jpg")
    before = scan(root)
    assert before.sidecars == {f"x/{photo}": (f"x/{sidecar}",)}
    (tmp_path / "x" / sidecar).write_bytes(b"longer")
    after = scan(root)
    assert {path for path in after.files if after.files[path] != before.files[path]} == {f"x/{photo}"}


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:46]}(1).jpg", f"{LONG[:46]}.json"),
        ("a(1).jpg", "a.jpg.json"),
        ("beach-party.jpg", "beach.jpg.json"),
        ("a-e.jpg", "a.jpg.json"),
    ],
)
def test_another_photos_json_is_not_taken(photo, sidecar, tmp_path):
    assert scan(make(tmp_path, photo, sidecar)).sidecars == {}


def test_a_photos_own_json_is_taken_alone(tmp_path):
    root = make(tmp_path, "a-edited.jpg", "a-edited.jpg.json", "a.jpg.json")
    assert scan(root).sidecars == {"a-edited.jpg": ("a-edited.jpg.json",)}


def test_every_picture_is_listed_or_reported(tmp_path):
    listed = {"IMG_0042", "a.jpg_large", "Scan 3.5.2019", "b.jif", "c.FFF"}
    reported = {".d.jpg": scanning.HIDDEN_NAME, ".e.HEIC.icloud": scanning.IN_ICLOUD}
    reported |= dict.fromkeys(["f.jpg_original", "g.jpg.bak", "h.jpg~"], scanning.LEFTOVER)
    reported |= dict.fromkeys(["i.tga", "j.svg", "k.exr"], scanning.UNREAD_FORMAT)
    for name in (*listed, *reported):
        (tmp_path / name).write_bytes(saved(quarters()))
    (tmp_path / "README").write_text("BMW pictures, sorted by year")
    found = scan(str(tmp_path))
    assert (set(found.files), found.skipped) == (listed, reported)


@pytest.mark.parametrize(
    "name", ["Photos Library.photoslibrary", "Old.aplibrary", "iPhoto Library", "A.lrlibrary"]
)
def test_a_programs_package_is_reported_and_gives_its_originals_when_it_is_named(name, tmp_path):
    root = make(tmp_path, f"{name}/originals/A/a.jpeg", f"{name}/resources/derivatives/a_1.jpeg")
    assert (scan(root).files, scan(root).skipped) == ({}, {name: scanning.PACKAGE})
    package = str(tmp_path / name)
    assert set(scan(package).files) == {"originals/A/a.jpeg"}
    assert scan(root, roots=[package]).skipped == {}


@needs_posix
@pytest.mark.parametrize("typed", ["real/photos", "link/photos"])
@pytest.mark.parametrize("ending", ["/private", "/private/", "/priv*", "/private/*", "/../photos/private"])
@pytest.mark.parametrize(
    "root",
    ["real/photos", "link/photos", "real", "link", ".", "link/photos/private", "real/photos/private/deep"],
)
def test_a_full_path_is_excluded_however_its_folder_is_reached(typed, ending, root, tmp_path):
    make(tmp_path, "real/photos/a.jpg", "real/photos/private/b.jpg", "real/photos/private/deep/c.jpg")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    (tmp_path / "real/photos/shortcut.jpg").symlink_to(tmp_path / "real/photos/private/deep/c.jpg")
    (tmp_path / "real/photos/way in").symlink_to(tmp_path / "link/photos/private/deep")
    pattern = f"{tmp_path}/{typed}{ending}"
    found = scan(str(tmp_path / root), excluded=[pattern, "nothing"], follow_links=True)
    assert [path[-5:] for path in found.files] == ([] if "private" in root else ["a.jpg"])
    assert found.matched_patterns == {pattern}


@needs_posix
def test_a_link_does_not_lead_into_what_any_pattern_excludes(tmp_path):
    root = make(tmp_path, "private/a.jpg", "b.png", "sub/c.jpg")
    (tmp_path / "best.jpg").symlink_to(tmp_path / "private/a.jpg")
    found = scan(root, excluded=["private", "*.png"])
    assert (set(found.files), found.excluded) == ({"sub/c.jpg"}, {"private", "best.jpg", "b.png"})
    assert found.folders == {"": root, "sub": f"{root}/sub"}


@needs_posix
def test_a_pattern_from_the_root_is_not_taken_for_a_folder_above_it(tmp_path):
    top = tmp_path.parts[1]
    root = make(tmp_path, f"{top}/a.jpg", "b.jpg")
    for pattern in (f"/{top}", f"/{top[:2]}*", top):
        assert set(scan(root, excluded=[pattern]).files) == {"b.jpg"}


def test_a_pattern_holds_in_a_folder_that_is_also_indexed_by_itself(tmp_path):
    root, inner = make(tmp_path, "2019/private/a.jpg", "2019/b.jpg"), str(tmp_path / "2019")
    for pattern in ("/2019/private", "2019/private"):
        assert set(scan(inner, excluded=[pattern], roots=[root, inner]).files) == {"b.jpg"}


def test_a_picture_under_another_kinds_name_is_reported_but_not_a_videos_thumbnail(tmp_path):
    misnamed = {"a.txt", "b.PDF", "c.dat", "d.html", "alone.THM"}
    for name in (*misnamed, "MVI_1.THM", "photo.cot"):
        (tmp_path / name).write_bytes(b"\xff\xd8\xff\xe0" + bytes(5000))
    for name in ("MVI_1.AVI", "notes.txt"):
        (tmp_path / name).write_text("words")
    found = scan(str(tmp_path), videos=True)
    assert (set(found.files), found.skipped) == ({"MVI_1.AVI"}, dict.fromkeys(misnamed, MISNAMED))
