import pytest
from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, tiles, wait_until
from tests.filming import film, jpeg_of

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
