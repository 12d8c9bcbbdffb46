import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, tiles, wait_until
from tests.filming import film, jpeg_of, save_video

PLAYS = "(video) => video.videoWidth > 0 && video.played.length > 0"


@pytest.fixture
def indexed(filmed):
    return filmed


def wait_until_playing(page):
    video = page.locator("video-player > video")
    wait_until(page, lambda: video.evaluate(PLAYS))
    return video


def test_a_hit_plays_from_its_moment_and_marks_the_others(page, library, monkeypatch):
    token = library.uploads.keep(jpeg_of(film()[50]))
    best = library.examples.similar(library.uploads.read(token)).hits[0]
    page.goto(f"/similar?upload={token}")
    expect(tiles(page).first.locator(".length")).to_have_text("0:06")
    assert tiles(page).first.locator("img").get_attribute("src").endswith(f"at={best.at}")
    tiles(page).first.locator(".open").click()
    video = wait_until_playing(page)
    assert video.evaluate("(video) => video.played.start(0)") == pytest.approx(best.at, abs=0.1)

    monkeypatch.setattr("indexer.search.reasons.Reasons.moments", lambda *_: {best.photo.id: (4.5, 1.5)})
    page.goto(f"/photos/{best.photo.id}?q=name:film&at=0")
    expect(page.locator(".moments a")).to_have_text(["0:01", "0:04"])
    wait_until_playing(page).evaluate("(video) => video.pause()")
    assert_accessible(page)
    page.locator(".moments a").first.click()
    wait_until(page, lambda: video.evaluate("(video) => video.played.start(0)") <= 1.6)
    page.locator("#like-it").click()
    assert 1.5 <= float(page.url.partition("second=")[2]) <= 6


def test_what_the_browser_cannot_play_is_converted_and_a_live_photo_plays(page, library):
    ids = {name: library.search(f"name:{name}").hits[0].photo.id for name in ("old", "IMG_1")}
    page.goto(f"/photos/{ids['old']}")
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert wait_until_playing(page).evaluate("(video) => video.duration") == pytest.approx(2, abs=0.2)
    expect(page.locator(".preparing")).to_be_hidden()

    page.goto(f"/photos/{ids['IMG_1']}")
    page.get_by_role("button", name="Live").click()
    expect(wait_until_playing(page)).to_be_hidden()
    expect(page.locator("#preview")).to_be_visible()


SHOWN = """(video) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(video, 0, 0, 1, 1);
    return [video.currentTime, canvas.getImageData(0, 0, 1, 1).data[1]];
}"""


def long_video(library, photos, sound=None):
    """The address of a video that no browser plays. Its grey level is its second."""
    frames = [np.full((48, 64, 3), number // 2, np.uint8) for number in range(400)]
    save_video(photos / "long.avi", frames, codec="mjpeg", rate=2, sound=sound)
    library.index()
    return f"/photos/{library.photos.find(photos / 'long.avi').id}"


def assert_plays_past(page, second):
    video = page.locator("video-player > video")
    wait_until(page, lambda: second + 0.2 < video.evaluate(SHOWN)[0] < second + 20)
    reached, level = video.evaluate(SHOWN)
    assert level == pytest.approx(reached, abs=3)
    return video


def test_a_long_video_plays_from_any_second_without_being_converted_whole(page, library, photos):
    page.goto(long_video(library, photos, "pcm_s16le") + "?t=100.5")
    video = assert_plays_past(page, 100.5)
    expect(page.locator(".preparing")).to_be_hidden()
    assert video.evaluate("(video) => video.duration") == pytest.approx(200, abs=1)
    for second in 20, 199:
        video.evaluate(f"(video) => video.currentTime = {second}")
        assert_plays_past(page, second)
    expect(video).to_have_js_property("ended", True)
    assert all("-from-" in path.name for path in (library.path / "videos").glob("*.mp4"))


def test_a_stream_that_was_stopped_goes_on_and_one_that_fails_gives_way(page, library, photos, monkeypatch):
    def stopping_the_first(photo, start, offset, streamed=library.playback.streamed):
        return None if start == 100 and offset >= 4000 else streamed(photo, start, offset)

    monkeypatch.setattr("indexer.pictures.playback.STREAM_BYTES", 4000)
    monkeypatch.setattr(library.playback, "streamed", stopping_the_first)
    page.goto(long_video(library, photos) + "?t=100")
    video = assert_plays_past(page, 100)
    wait_until(page, lambda: video.evaluate("(video) => video.buffered.end(0)") > 130)
    page.route("**/video?*from=*", lambda route: route.fulfill(body=b"\0\0\0\x08junk" * 9))
    video.evaluate("(video) => video.currentTime = 20")
    assert not assert_plays_past(page, 20).get_attribute("src").startswith("blob:")
    page.errors[:] = [each for each in page.errors if "410" not in each]
