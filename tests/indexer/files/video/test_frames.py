import http.server
import threading

import av
import numpy as np
import pytest
from PIL import Image

from annotate.errors import SightwordsError
from indexer.files import reading
from indexer.files.containers.blocks import ColourCoding
from indexer.files.content import content_of
from indexer.files.hdr import HLG, PQ, coded_to_srgb
from indexer.files.metadata.gathering import read_metadata
from indexer.files.video import choice, sampling
from indexer.files.video.opening import Video
from indexer.files.video.seeking import picture_at
from indexer.workers.videos import revisit, watch
from tests.filming import difference, film, save_sound, save_video, shot
from tests.painting import THINGS

FILM = film()


class Witness:
    """An analyser whose findings are the picture's mean colour."""

    def __init__(self):
        self.seen = []

    def describe(self, photos):
        self.seen += photos
        return [self] * len(photos)

    def to_bytes(self):
        return b"record"


def watched(path):
    witness = Witness()
    video = watch(path, {"key": (witness, 512)})
    return video, dict(zip(video.thumbnails, witness.seen, strict=True))


def shots_of(seconds, length=2):
    return sorted({int(second // length) for second in seconds})


@pytest.fixture
def as_large(monkeypatch):
    """Frames are passed over, as in a video of 1080p."""
    monkeypatch.setattr(sampling, "SMALL_PIXELS_A_SECOND", 0)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("film.mp4", {"sound": "aac"}),
        ("film.mov", {"codec": "libx265"}),
        ("film.m4v", {"format": "mp4", "container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("film.mkv", {"sound": "libopus"}),
        ("film.webm", {"codec": "libvpx-vp9", "container_options": {"live": "1"}}),
        ("film.avi", {"codec": "mjpeg", "sound": "pcm_s16le"}),
        ("film.AVI", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("film.mts", {"options": {"x264-params": "open-gop=1:keyint=10"}, "sound": "ac3"}),
        ("film.3gp", {"codec": "mpeg4"}),
        ("film.wmv", {"codec": "wmv2"}),
        ("film.jpg", {"format": "mp4"}),
    ],
)
def test_each_shot_gets_a_frame_that_seeking_finds_again(tmp_path, request, name, arguments, is_large):
    if is_large:
        request.getfixturevalue("as_large")
    path = save_video(tmp_path / name, FILM, **arguments)
    video, frames = watched(path)
    assert (video.identity.content, video.identity.size) == (content_of(path), path.stat().st_size)
    assert (video.identity.width, video.identity.height, video.notes) == (320, 240, ())
    assert video.duration == pytest.approx(6, abs=0.25)
    assert shots_of(frames) == [0, 1, 2] and len(frames) <= 5
    for second, pixels in frames.items():
        near = FILM[max(0, int(10 * second) - 2) : int(10 * second) + 2]
        assert min(difference(pixels, frame) for frame in near) < 9
        assert difference(picture_at(path, second, video.duration, 512), pixels) < 1


def test_a_cut_between_keyframes_is_found_without_decoding_everything(tmp_path, as_large, monkeypatch):
    frames = [*shot("ball", 0, 18), *shot("kite", 1, 3), *shot("fence", 2, 19)]
    path = save_video(tmp_path / "film.mp4", frames, options={"x264-params": "keyint=70:scenecut=0"})
    decoded, decode = [], Video.decode
    monkeypatch.setattr(
        Video, "decode", lambda video, packet: decoded.append(packet) or decode(video, packet)
    )
    assert any(18 <= second < 21 for second in watched(path)[1])
    assert len(decoded) < len(frames) / 4


def test_a_cut_just_after_a_keyframe_is_not_lost(tmp_path, as_large):
    plain = [np.full((240, 320, 3), (level, 80, 80), np.uint8) for level in range(72)]
    frames = [*plain, *shot("kite", 1, 6.8), *shot("fence", 2, 21)]
    path = save_video(tmp_path / "film.mp4", frames, options={"x264-params": "keyint=70:scenecut=0"})
    assert any(7.2 <= second < 14 for second in watched(path)[1])


def test_frames_that_repeat_or_are_blank_reach_no_analyser(tmp_path):
    black, still = [np.zeros((240, 320, 3), np.uint8)] * 20, shot(seconds=6, pan=0)
    frames = watched(save_video(tmp_path / "a.mp4", [*black, *still, *shot("kite", pan=0), *still]))[1]
    assert len(frames) == 2 and min(frames) > 2
    assert len(watched(save_video(tmp_path / "b.mp4", black))[1]) == 1


def test_the_cap_spreads_frames_over_the_whole_film(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "MOST_FRAMES", 6)
    monkeypatch.setattr(choice, "STRETCH", 8)
    frames = [frame for seed in range(24) for frame in shot(THINGS[seed % 3], seed, size=(96, 64))]
    seconds = list(watched(save_video(tmp_path / "film.mp4", frames))[1])
    assert len(seconds) == 6 and shots_of(seconds, 8) == [0, 1, 2]


def test_a_run_too_long_to_hold_is_still_sampled(tmp_path, as_large, monkeypatch):
    monkeypatch.setattr(sampling, "RUN_BYTES", 20_000)
    path = save_video(tmp_path / "film.mp4", FILM, options={"x264-params": "keyint=infinite:scenecut=0"})
    assert shots_of(watched(path)[1]) == [0, 1, 2]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_turned_upright(tmp_path, turns, mirrored):
    frames = shot(pan=0)
    path = save_video(
        tmp_path / "a.mov", frames, prepare=lambda stream: stream.set_display_rotation(90 * turns, mirrored)
    )
    video, seen = watched(path)
    upright = np.rot90(frames[0], turns)[:, :: -1 if mirrored else 1]
    assert (video.identity.height, video.identity.width) == upright.shape[:2]
    assert difference(*seen.values(), upright) < 9


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = av.AVRational(4, 3)

    video, seen = watched(save_video(tmp_path / "a.mts", shot(size=(240, 180), pan=0), prepare=widen))
    assert (video.identity.width, video.identity.height) == (320, 180)
    assert [pixels.shape for pixels in seen.values()] == [(180, 320, 3)]


def test_an_interlaced_frame_shows_one_moment(tmp_path):
    earlier, later = np.zeros((2, 96, 128, 3), np.uint8)
    earlier[:, :48], later[:, 80:] = 255, 255
    woven = np.where(np.arange(96)[:, None, None] % 2, later, earlier)
    path = save_video(tmp_path / "a.mts", [woven] * 5, options={"flags": "+ildct+ilme"})
    (pixels,) = watched(path)[1].values()
    assert difference(pixels, earlier) < 5


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_hdr_gets_the_colours_of_an_hdr_photo(tmp_path, transfer):
    def mark(stream):
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.color_primaries, encoder.color_trc = "yuv420p10le", 9, transfer

    signal = np.full((64, 64, 3), (130, 110, 90), np.uint8)
    (pixels,) = watched(save_video(tmp_path / "a.mov", [signal] * 2, codec="libx265", prepare=mark))[
        1
    ].values()
    expected = np.array(coded_to_srgb(Image.fromarray(signal), ColourCoding(9, transfer)))
    assert difference(pixels, expected) < 4 < difference(pixels, signal)


def test_times_follow_a_variable_frame_rate(tmp_path):
    seconds = [*np.arange(20) / 40, *(5 + np.arange(20) / 2), *(20 + np.arange(20) / 10)]
    frames = watched(save_video(tmp_path / "a.mp4", FILM, seconds=seconds))[1]
    assert {np.searchsorted([5, 20], second) for second in frames} == {0, 1, 2}
    for second, pixels in frames.items():
        assert difference(pixels, FILM[np.searchsorted(seconds, second) - 1]) < 9


def test_recordings_that_were_joined_run_on_one_clock(tmp_path):
    parts = [save_video(tmp_path / f"{n}.mts", FILM[20 * n : 20 * n + 20]).read_bytes() for n in range(3)]
    (path := tmp_path / "joined.mts").write_bytes(b"".join(parts))
    video, frames = watched(path)
    assert video.duration == pytest.approx(6, abs=0.25) and shots_of(frames) == [0, 1, 2]
    for second, pixels in frames.items():
        assert difference(picture_at(path, second, video.duration, 512), pixels) < 1


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv", "film.mts"])
def test_a_long_file_is_read_once_and_a_later_pass_reads_little(tmp_path, monkeypatch, as_large, name):
    noise = list(np.random.default_rng(0).integers(0, 256, (300, 120, 160, 3), np.uint8))
    options = {"preset": "ultrafast", "qp": "0", "g": "5"}
    path = save_video(tmp_path / name, noise, options=options, sound="aac")
    counts, read = [], reading._WatchedFile.read
    monkeypatch.setattr(
        reading._WatchedFile,
        "read",
        lambda file, size=-1: counts.append(len(data := read(file, size))) or data,
    )
    video = watched(path)[0]
    assert video.identity.content == content_of(path)
    assert 1 <= sum(counts) / path.stat().st_size < 1.2
    counts.clear()
    assert revisit(path, [video.cover], video.duration, {"key": (Witness(), 512)})
    assert sum(counts) / path.stat().st_size < 0.6


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_file_that_is_cut_short_gives_what_is_there_and_says_so(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = save_video(tmp_path / name, FILM, container_options=options, codec="mpeg4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video, frames = watched(path)
    assert video.notes and 2 < video.duration < 4.5 and shots_of(frames)[0] == 0


def test_files_without_a_picture_are_refused_with_the_cause(tmp_path):
    whole = save_video(tmp_path / "whole.mp4").read_bytes()
    start, end = whole.index(b"mdat") + 4, whole.index(b"moov") - 4
    for data, cause in [
        (whole[: len(whole) // 2], "damaged or cut short"),
        (whole[:start] + bytes(end - start) + whole[end:], "none of its frames"),
        (save_sound(tmp_path / "song.mp4").read_bytes(), "sound, but no picture"),
        (b"words", "not a video"),
        (b"", "empty"),
    ]:
        (path := tmp_path / "bad.mp4").write_bytes(data)
        with pytest.raises(SightwordsError, match=cause):
            watched(path)
        assert read_metadata(path).taken is None


@pytest.fixture
def own_server(tmp_path):
    """The address of a server on loopback, and the paths that it is asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_file_that_names_other_files_or_addresses_opens_none(tmp_path, own_server, monkeypatch):
    address, asked = own_server
    monkeypatch.chdir(tmp_path)
    other = save_video(tmp_path / "other.ts")
    lists = [
        text
        for name in (other.name, other, f"{address}/other.ts")
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{name}\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile '{name}'\n",
            f'<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"><BaseURL>{name}</BaseURL></MPD>',
        )
    ]
    path = tmp_path / "list.mp4"
    path.write_text(lists[1])
    with av.open(path) as followed:  # as FFmpeg would, left to itself
        assert followed.streams.video
    for text in lists:
        for disguise in (b"", b"\0\0\0\x08free"):
            path.write_bytes(disguise + text.encode())
            with pytest.raises(SightwordsError):
                watched(path)
            assert read_metadata(path).camera is None
    assert not asked
