import io
import shutil
import time
import zipfile
from dataclasses import replace

import av
import numpy as np
import pytest

from indexer.exchange.archive import Archive
from indexer.files.video.conversion import convert
from indexer.files.video.opening import open_video
from indexer.files.video.recipes import Recipe, recipe_for
from indexer.pictures import conversions
from indexer.pictures.playback import COMMON_CODECS
from tests.filming import difference, film, save_video, shot


@pytest.fixture
def indexed(filmed):
    return filmed


def id_of(library, name):
    return library.search(f"name:{name}").hits[0].photo.id


def played(client, url):
    while (response := client.get(url)).status_code == 202:
        assert 0 <= response.json["done"] <= 1
        time.sleep(0.02)
    return response


def contents(file):
    """The codecs, the frames with their seconds, and the length of the sound."""
    with av.open(io.BytesIO(file) if isinstance(file, bytes) else file) as container:
        frames = list(container.decode())
        pictures = [each for each in frames if isinstance(each, av.VideoFrame)]
        sound = sum(each.samples / each.sample_rate for each in frames if isinstance(each, av.AudioFrame))
        return [each.codec_context.codec.canonical_name for each in container.streams], pictures, sound


def test_a_video_that_browsers_play_is_served_as_it_is_by_ranges(client, library, photos):
    url, data = f"/api/photos/{id_of(library, 'film')}/video", (photos / "film.mp4").read_bytes()
    assert (client.get(url).data, client.get(url).mimetype) == (data, "video/mp4")
    part = client.get(url, headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.data) == (206, data[100:200])
    assert not (library.path / "videos").exists()
    assert client.get(f"{url}?codecs=wax").status_code == 400
    (photos / "film.mp4").write_bytes(data[::-1])
    assert client.get(url).status_code == 404


@pytest.mark.parametrize(
    ("name", "arguments", "codecs", "expected"),
    [
        ("a.mov", {"codec": "libx265"}, ("hevc", "h264"), Recipe("mp4", True, True, True)),
        (
            "a.webm",
            {"codec": "libvpx", "sound": "libopus"},
            ("vp8", "opus"),
            Recipe("webm", True, True, True),
        ),
        ("a.mkv", {"sound": "aac"}, COMMON_CODECS, Recipe("mp4", True, True)),
        ("a.mts", {"sound": "ac3"}, COMMON_CODECS, Recipe("mp4", True, False)),
        ("a.mts", {"sound": "ac3", "options": {"flags": "+ildct+ilme"}}, COMMON_CODECS, Recipe("mp4")),
        ("a.mov", {"codec": "libx265", "sound": "aac"}, COMMON_CODECS, Recipe("mp4")),
        ("a.avi", {"codec": "mpeg4", "options": {"bf": "2"}, "sound": "mp3"}, COMMON_CODECS, Recipe("mp4")),
        ("a.mp4", {"sound": "aac"}, ("vp9", "opus"), Recipe("webm")),
    ],
)
def test_the_least_is_done_and_picture_and_sound_keep_their_times(
    tmp_path, name, arguments, codecs, expected
):
    frames = [np.full((48, 64, 3), (40 + 10 * number, 90, 160), np.uint8) for number in range(15)]
    with open_video(path := save_video(tmp_path / name, frames, **arguments)) as video:
        assert recipe_for(video, codecs) == expected
    convert(path, tmp_path / "out", expected, 1_000_000, lambda done: None)
    found, pictures, sound = contents(tmp_path / "out")
    assert set(found) <= set(codecs) and sound == pytest.approx(1.5 * ("sound" in arguments), abs=0.15)
    assert [each.time for each in pictures] == pytest.approx(np.arange(15) / 10, abs=0.11)
    assert (
        max(
            difference(each.to_ndarray(format="rgb24"), frame)
            for each, frame in zip(pictures, frames, strict=True)
        )
        < 6
    )


@pytest.mark.parametrize("recipe", [Recipe("mp4"), Recipe("mp4", True, True)])
def test_a_turned_video_stays_upright(tmp_path, recipe):
    path = save_video(
        tmp_path / "a.mov", shot(pan=0), prepare=lambda stream: stream.set_display_rotation(-90)
    )
    convert(path, tmp_path / "out", recipe, 2_000_000, lambda done: None)
    frame = contents(tmp_path / "out")[1][0]
    shown = np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90)
    assert difference(shown, np.rot90(shot()[0], -1)) < 10


@pytest.mark.parametrize(
    ("name", "rate", "kept"), [("a.mkv", 60, 24), ("a.avi", 25, 24), ("a.wmv", 25, 24), ("a.mov", 240, 6)]
)
def test_converting_drops_only_the_frames_that_no_screen_shows(tmp_path, name, rate, kept):
    path = save_video(tmp_path / name, shot(seconds=2.4, size=(96, 64)), rate=rate)
    convert(path, tmp_path / "out", Recipe("mp4"), 1_000_000, lambda done: None)
    steps = np.diff([each.time for each in contents(tmp_path / "out")[1]])
    assert list(steps) == pytest.approx([24 / kept / rate] * (kept - 1), abs=0.001)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("a.mov", {"codec": "libx265", "sound": "aac"}),
        ("a.avi", {"codec": "mjpeg", "sound": "pcm_s16le"}),
        ("a.mts", {"sound": "ac3", "options": {"flags": "+ildct+ilme", "g": "35"}}),
        ("a.mpg", {"codec": "mpeg2video", "sound": "mp2"}),
    ],
)
def test_a_stream_starts_at_its_second(tmp_path, name, arguments):
    frames = [np.full((48, 64, 3), 20 + 3 * number, np.uint8) for number in range(70)]
    path = save_video(tmp_path / name, frames, **arguments)
    for duration in 7, 0:  # with the second, it cannot seek in some
        convert(path, tmp_path / "out", Recipe("mp4", start=5), 1_000_000, lambda done: None, duration)
        _, pictures, sound = contents(tmp_path / "out")
        assert pictures[0].time == 0 and sound == pytest.approx(2, abs=0.1)
        shown = [(each.to_ndarray(format="rgb24").mean() - 20) / 30 - each.time for each in pictures]
        assert len(pictures) >= 20 and shown == pytest.approx([5] * len(shown), abs=0.15)


def test_a_stream_repeats_a_frame_that_is_held(tmp_path):
    frames = [np.full((48, 64, 3), level, np.uint8) for level in (50, 100, 200)]
    path = save_video(tmp_path / "a.mp4", frames, seconds=[0, 1, 7])
    convert(path, tmp_path / "out", Recipe("mp4", start=5), 1_000_000, lambda done: None)
    pictures = contents(tmp_path / "out")[1]
    assert [each.time for each in pictures] == [0, 0.5, 1, 1.5, 2]
    assert [round(each.to_ndarray(format="rgb24").mean(), -1) for each in pictures] == [*[100] * 4, 200]


def test_a_stream_is_fetched_as_it_grows_and_is_never_patched_with_another(client, library, monkeypatch):
    url = f"/photos/{id_of(library, 'old')}/video"
    monkeypatch.setattr("indexer.pictures.playback.SHORTEST_STREAM", 1)
    monkeypatch.setattr("indexer.pictures.playback.STREAM_BYTES", 10_000)
    assert client.get(f"{url}?streams").json["stream"]["duration"] == pytest.approx(2, abs=0.2)
    assert [client.get(f"{url}?{each}").status_code for each in ("from=1&offset=9", "from=3")] == [410, 404]
    data, length = b"", None
    while len(data) != length:
        response = client.get(f"{url}?from=1&offset={len(data)}")
        assert response.status_code == 200
        data, length = data + response.data, response.headers.get("Stream-Length", type=int)
        time.sleep(0.02)
    assert contents(data)[0] == ["h264", "aac"] and len(contents(data)[1]) in (10, 11)


def test_a_stream_that_nobody_asks_after_stops_and_leaves_nothing(client, library, monkeypatch):
    url = f"/photos/{id_of(library, 'old')}/video?from=0"
    monkeypatch.setattr(conversions, "FORGOTTEN_SECONDS", -1)
    client.get(url)
    while (response := client.get(f"{url}&offset=1")).status_code == 200:
        assert "Stream-Length" not in response.headers
        time.sleep(0.02)
    assert response.status_code == 410 and not list((library.path / "videos").iterdir())


def test_damaged_sound_is_a_moments_silence(tmp_path):
    data = save_video(tmp_path / "a.mkv", shot(seconds=2, size=(96, 64)), sound="ac3").read_bytes()
    with av.open(tmp_path / "a.mkv") as container:
        packets = [bytes(each) for each in container.demux(audio=0)][20:40]
    for packet in packets:
        data = data.replace(packet, packet[:4] + b"\xff" + packet[5:])
    (tmp_path / "a.mkv").write_bytes(data)
    convert(tmp_path / "a.mkv", tmp_path / "out", Recipe("mp4"), 1_000_000, lambda done: None)
    assert contents(tmp_path / "out")[2] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("recipe", [Recipe("mp4"), Recipe("mp4", True, True)])
@pytest.mark.parametrize(("codec", "header"), [("libx264", b"\x06"), ("libx265", b"\x4e\x01")])
def test_a_position_between_the_pictures_is_not_copied(tmp_path, codec, header, recipe):
    note, other = b"sixteen byte idS 49.1989 N 16.6071 E", b"\xc8\x05\0\0\x03\x01ok"
    unit = header + bytes([5, len(note)]) + note + other + b"\x80"
    plain = save_video(tmp_path / "plain.mp4", codec=codec)
    with av.open(plain) as source, av.open(tmp_path / "noted.mp4", "w") as noted:
        stream = noted.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            longer = av.Packet(len(unit).to_bytes(4) + unit + bytes(packet))
            longer.pts, longer.dts, longer.time_base = packet.pts, packet.dts, packet.time_base
            longer.duration, longer.is_keyframe, longer.stream = packet.duration, packet.is_keyframe, stream
            noted.mux(longer)
    convert(tmp_path / "noted.mp4", tmp_path / "out", recipe, 1_000_000, lambda done: None)
    copy = (tmp_path / "out").read_bytes()
    assert b"49.1989" not in copy and copy.count(other) == 10 * recipe.keeps_picture
    for one, same in zip(contents(copy)[1], contents(plain)[1], strict=True):
        assert one.time == same.time
        assert difference(*(each.to_ndarray(format="rgb24") for each in (one, same))) < 6


def test_the_cache_is_bounded_and_forgets_what_has_left_the_library(client, library, photos, monkeypatch):
    folder = library.path / "videos"
    for name in ("old", "camcorder"):
        codecs, pictures, _ = contents(played(client, f"/photos/{id_of(library, name)}/video").data)
        assert (codecs, len(pictures)) == (["h264", "aac"], 20)
    before = set(folder.iterdir())
    monkeypatch.setattr(conversions, "MOST_BYTES", 500_000)
    assert len(contents(played(client, f"/photos/{id_of(library, 'film')}/video?convert").data)[1]) == len(
        film()
    )
    assert (
        before.isdisjoint(folder.iterdir())
        and sum(each.stat().st_size for each in folder.iterdir()) < 500_000
    )
    monkeypatch.setattr(conversions, "MOST_BYTES", 10_000)
    assert "too long" in client.get(f"/api/photos/{id_of(library, 'old')}/video").json["error"]
    library.remove_folder(photos)
    assert not list(folder.iterdir())


def test_a_conversion_that_fails_says_so(client, library, monkeypatch):
    monkeypatch.setattr(conversions.sys, "executable", "false")
    response = played(client, f"/api/photos/{id_of(library, 'camcorder')}/video")
    assert (response.status_code, response.json["error"]) == (400, conversions.CRASHED)
    assert not list((library.path / "videos").iterdir())


def test_clips_play_and_are_hidden_with_their_stills(library, with_token):
    viewer, operator = with_token("viewer"), with_token("operator")
    for photo_id in [id_of(library, name) for name in ("IMG_1", "motion", "film")]:
        assert len(contents(played(viewer, f"/api/photos/{photo_id}/video").data)[1]) >= 10
        library.corrections.hide_photos([photo_id])
        for url in ("video", "thumbnail?at=1", "preview?at=1"):
            assert viewer.get(f"/api/photos/{photo_id}/{url}").status_code == 404
            assert operator.get(f"/api/photos/{photo_id}/{url}").status_code == 200
    assert operator.get(f"/api/photos/{photo_id}/video").headers["Cache-Control"].startswith("private, no-")


def test_what_is_handed_out_has_no_position(client, with_token, library, photos):
    video, live = (library.photos.get(id_of(library, name)) for name in ("film", "IMG_1"))
    url = with_token("operator").post("/api/shares", json={"photos": [video.id, live.id]}).json["url"]
    shared = played(client, f"{url}/1/video")
    assert "Last-Modified" not in shared.headers and client.get(f"{url}/2/video").status_code == 404
    with av.open(photos / "film.mp4") as original, av.open(io.BytesIO(shared.data)) as copy:
        assert "location" in original.metadata and "location" not in copy.metadata

    def zipped(contents):
        return zipfile.ZipFile(
            io.BytesIO(b"".join(Archive([video, live], library.pictures, library.playback, contents)))
        )

    assert zipped("resized").read("film.mp4") == shared.data
    assert zipped("originals").namelist() == ["film.mp4", "IMG_1.jpg", "IMG_1.MOV"]


def test_a_clip_keeps_the_name_of_its_own_still_in_a_zip(library):
    live = library.photos.get(id_of(library, "IMG_1"))
    archive = Archive([replace(live, live=False), live], library.pictures, library.playback, "originals")
    names = zipfile.ZipFile(io.BytesIO(b"".join(archive))).namelist()
    assert names == ["IMG_1.jpg", "IMG_1 (2).jpg", "IMG_1 (2).MOV"]


def test_a_link_tells_nothing_by_its_errors(client, with_token, library, photos):
    ids = [id_of(library, name) for name in ("camcorder", "film")]
    url = with_token("operator").post("/api/shares", json={"photos": ids}).json["url"]
    (library.path / "videos").write_text("in the way of the cache")
    (photos / "film.mp4").unlink()
    shutil.rmtree(library.path / "thumbnails")
    for part in "1/video", "2/video", "2/thumbnail", "2/preview":
        response = played(client, f"{url}/{part}")
        assert response.status_code == 404
        assert library.path.name not in response.text and f"photo {ids[1]}" not in response.text
