import os
import sys
import threading

import pytest

from indexer.files import scanning
from indexer.files.scanning import scan
from indexer.files.watching import changes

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
    ],
)
def test_a_sidecar_is_found_and_its_change_shows(photo, sidecar, tmp_path):
    root = make(tmp_path, f"x/{photo}", f"x/{sidecar}", "x/other.jpg")
    before = scan(root)
    assert before.sidecars == {f"x/{photo}": (f"x/{sidecar}",)}
    (tmp_path / "x" / sidecar).write_bytes(b"longer")
    after = scan(root)
    assert {path for path in after.files if after.files[path] != before.files[path]} == {f"x/{photo}"}


@pytest.fixture
def stop():
    """Ends a watch that is never going to yield."""
    event = threading.Event()
    timer = threading.Timer(60, event.set)
    timer.start()
    yield event
    timer.cancel()


def test_watching_sees_a_root_arrive_and_a_photo_in_it(tmp_path, stop):
    root = tmp_path / "drive"
    due = changes(lambda: [str(root)], stop, rescan_seconds=3600)
    next(due)  # the watch is in place: whatever came before it needs a scan
    root.mkdir()
    next(due)
    make(root, "new/a.jpg")
    next(due)
    stop.set()
    assert list(due) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs a name that is not UTF-8")
def test_watching_outlives_a_name_that_is_not_utf8(tmp_path, stop):
    due = changes(lambda: [str(tmp_path)], stop, rescan_seconds=3600)
    next(due)
    for name in (os.fsdecode(b"\xff.jpg"), "plain.jpg"):
        make(tmp_path, name)
        assert next(due, "stopped") is None


def test_the_timer_runs_without_any_change(tmp_path, stop):
    due = changes(lambda: [str(tmp_path)], stop, rescan_seconds=0.1)
    assert [next(due) for _ in range(3)] == [None] * 3
