import struct
import time

import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from indexer.files.metadata.avchd import MARK
from indexer.files.metadata.gathering import read_metadata
from tests.filming import MOTION_XMP, apple_note, apple_tags, jpeg_of, save_video, shot
from tests.painting import save_photo

FRAMES = shot(seconds=0.2, size=(64, 48))
UTC = {"creation_time": "2024-02-03T23:05:38Z"}
FREE_TAGS = {"movflags": "use_metadata_tags"}


@pytest.fixture(autouse=True)
def _in_new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


def box(kind, data):
    return struct.pack(">I4s", 8 + len(data), kind) + data


def metadata_of(path):
    return read_metadata(path, name=path.name)


def test_an_iphone_states_its_local_time_position_and_camera(tmp_path):
    arguments = apple_tags(
        creationdate="2023-05-09T12:41:46+0100",
        location_ISO6709="+51.5334-000.1255+026.756/",
        make="Apple",
        model="iPhone 14 Pro",
        content_identifier="AB-12",
    )
    arguments["tags"] |= UTC  # the time of an export
    found = metadata_of(save_video(tmp_path / "a.mov", FRAMES, **arguments))
    assert (found.taken, found.taken_source) == ("2023-05-09T12:41:46", "video")
    assert (found.latitude, found.longitude, found.town) == (51.5334, -0.1255, "London")
    assert (found.camera, found.live_id) == ("Apple iPhone 14 Pro", "AB-12")


@pytest.mark.parametrize(
    ("name", "arguments", "taken"),
    [
        ("a.mp4", {"tags": UTC | {"location": "+35.6586+139.7454/"}}, "2024-02-04T08:05:38"),
        ("a.mp4", {"tags": UTC}, "2024-02-03T18:05:38"),
        ("a.mkv", {"tags": UTC}, "2024-02-03T18:05:38"),
        ("VID_20240204_010530.mp4", {"tags": UTC}, "2024-02-04T01:05:30"),
        (
            "a.mp4",
            {"tags": UTC | {"com.samsung.android.utc_offset": "+0200"}, "container_options": FREE_TAGS},
            "2024-02-04T01:05:38",
        ),
        (
            "a.mp4",
            {"tags": UTC, "prepare": lambda stream: stream.metadata.update(handler_name="GoPro AVC")},
            "2024-02-03T23:05:38",
        ),
        ("a.mp4", {}, None),
    ],
)
def test_a_time_in_utc_is_made_local(tmp_path, name, arguments, taken):
    assert metadata_of(save_video(tmp_path / name, FRAMES, **arguments)).taken == taken


def test_a_position_may_be_in_minutes_and_seconds(tmp_path):
    found = metadata_of(
        save_video(tmp_path / "a.mov", FRAMES, **apple_tags(location_ISO6709="-3330.6+1511218/"))
    )
    assert (found.latitude, found.longitude) == (-33.51, 151.205)


def test_a_camera_avi_has_its_local_time(tmp_path):
    data = save_video(tmp_path / "a.avi", FRAMES, codec="mjpeg").read_bytes()
    at = data.rindex(b"JUNK", 0, data.index(b"movi"))
    chunk = b"IDIT\x1a\0\0\0MON SEP 10 20:52:00 2012\n\0"
    rest = b"JUNK" + struct.pack("<I", struct.unpack_from("<I", data, at + 4)[0] - len(chunk))
    (tmp_path / "a.avi").write_bytes(data[:at] + chunk + rest + data[at + len(chunk) + 8 :])
    assert metadata_of(tmp_path / "a.avi").taken == "2012-09-10T20:52:00"


def test_avchd_keeps_them_in_the_stream(tmp_path):
    entries = [
        *(
            b"\x18\x44\x20\x19\x04",
            b"\x19\x24\x22\x24\x07",
            b"\xe0\x01\x08\x31\x01",
            b"\xe4ILCE",
            b"\xe5-7M3",
        ),
        *(
            b"\xb1S...",
            b"\xb2\x00\x21\x00\x01",
            b"\xb3\x00\x1e\x00\x01",
            b"\xb5E...",
            b"\xb6\x00\x97\x00\x01",
        ),
    ]
    data = save_video(tmp_path / "a.mts", FRAMES).read_bytes()
    at, details = data.index(b"x264 - core"), MARK + bytes([len(entries)]) + b"".join(entries)
    at = (at // 192 + 1) * 192 + 8  # x264's own note goes on in the next transport packet
    (tmp_path / "a.mts").write_bytes(data[:at] + details + data[at + len(details) :])
    found = metadata_of(tmp_path / "a.mts")
    assert (found.taken, found.camera) == ("2019-04-24T22:24:07", "Sony ILCE-7M3")
    assert (found.latitude, found.longitude) == (-33.5, 151)


def test_cameras_keep_their_local_time_in_boxes_of_their_own(tmp_path):
    data = save_video(tmp_path / "a.mp4", FRAMES, tags=UTC).read_bytes()
    jpeg = save_photo(tmp_path / "a.jpg", taken="2020:01:02 03:04:05", camera="Canon EOS R6", size=(64, 48))
    at = data.index(b"moov") - 4
    canon = data[:at] + box(b"moov", data[at + 8 :] + box(b"udta", box(b"CNTH", jpeg.read_bytes())))
    page = b"""<NonRealTimeMeta xmlns="urn:x"><CreationDate value="2021-06-07T08:09:10+09:00"/>
        <Device manufacturer="Sony" modelName="ZV-1"/></NonRealTimeMeta>"""
    sony = data + box(b"meta", bytes(4) + box(b"xml ", bytes(4) + page + b"\0"))
    found = [(each.taken, each.camera) for each in map(read_metadata, (canon, sony))]
    assert found == [("2020-01-02T03:04:05", "Canon EOS R6"), ("2021-06-07T08:09:10", "Sony ZV-1")]


def test_a_still_says_whether_it_has_a_clip(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.MakerNote] = apple_note("AB-12-CD")
    assert read_metadata(jpeg_of(FRAMES[0], exif=exif)).live_id == "AB-12-CD"
    clip = save_video(tmp_path / "a.mp4", FRAMES).read_bytes()
    announced = jpeg_of(FRAMES[0], xmp=MOTION_XMP)
    assert read_metadata(announced + clip).motion
    assert read_metadata(jpeg_of(FRAMES[0]) + b"MotionPhoto_Data" + clip + b"SEFT").motion
    assert not read_metadata(announced).motion


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_title_keeps_its_accents(tmp_path, encoding):
    title = "Noël à Orléans".encode(encoding)
    path = save_video(tmp_path / "a.avi", codec="mpeg4", tags={"title": "x" * len(title)})
    path.write_bytes(path.read_bytes().replace(b"x" * len(title), title))
    assert read_metadata(path).title == "Noël à Orléans"
