"""A list longer than the 1,000 photos that one response may hold."""

import os
import re
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from indexer.library import Library
from tests.browser.steps import forgive_failed_requests, shown_ids, tiles
from tests.conftest import SIFT

PHOTOS = 1130


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Tiny, so that they are quick to describe."""
    home, rng = tmp_path_factory.mktemp("many"), np.random.default_rng(0)
    (home / "photos").mkdir()
    for number in range(PHOTOS):
        size = (int(rng.integers(6, 17)), 8)
        Image.new("RGB", size, tuple(rng.integers(0, 256, 3))).save(home / "photos" / f"{number}.png")
        os.utime(home / "photos" / f"{number}.png", (1e9 + number, 1e9 + number))
    with closing(Library(home / "library")) as library:
        library.index([home / "photos"], SIFT)
        yield library


@pytest.fixture
def page(open_page, many):
    """Tiles need no pictures to take their places."""
    page = open_page(many)
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.send("Network.setBlockedURLs", {"urls": ["*/thumbnail*"]})
    yield page
    forgive_failed_requests(page)


def top_of(page, position):
    return page.locator(f"#at-{position}").bounding_box()["y"]


def scroll_to(page, position):
    page.locator(f"#at-{position}").evaluate("tile => tile.scrollIntoView()")


def test_scrolling_to_the_end_outlasts_a_failure_and_never_jumps(page, site, many):
    order = [hit.photo.id for offset in (0, 1000) for hit in many.search("", offset=offset, limit=1000).hits]
    page.goto("/search?at=840")
    page.route("**/search?*", lambda route: route.abort(), times=1)
    scroll_to(page, 959)
    expect(page.locator("#toast")).to_contain_text("did not answer")
    expect(tiles(page)).to_have_count(1020)
    expect(page.locator("#toast")).to_be_empty()
    scroll_to(page, 1019)
    expect(tiles(page)).to_have_count(1080)

    # The scrolling never rests, so the place that was last noted lies far behind when the last photos come.
    page.evaluate("""() => new Promise((resolve) => {
      function nudge() {
        if (!document.getElementById("more")) return resolve();
        scrollBy(0, 40);
        requestAnimationFrame(nudge);
      }
      document.addEventListener("htmx:before:swap", () => { window.before = scrollY; });
      nudge();
    })""")
    assert page.evaluate("scrollY - before") >= 0
    assert page.eval_on_selector_all(".open", "all => all.map((a) => +a.pathname.split('/')[2])") == order


def test_past_a_thousand_the_place_survives_typing_a_change_and_the_photo_view(page, site, many):
    page.goto("/search?at=1035")
    expect(page.get_by_role("link", name="Earlier photos")).to_have_count(1)
    assert tiles(page).first.get_attribute("id") == "at-960"
    page.evaluate("scrollBy(0, 130)")
    place = pytest.approx(top_of(page, 1040), abs=2)

    page.keyboard.press("/")
    with site.held():
        page.keyboard.type("1000.png")
        assert top_of(page, 1040) == place
    expect(page).to_have_url(re.compile("q=1000.png"))
    with page.expect_event("load"):
        page.evaluate("history.back()")
    assert top_of(page, 1040) == place

    page.locator("#at-1036 .pick").dispatch_event("click")
    page.get_by_label("Name of a tag").fill("far down")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Tagged 1 photo")
    assert top_of(page, 1040) == place

    first = shown_ids(page, "#at-1036 > .open")
    with page.expect_event("load"):
        page.locator("#at-1036 > .open").dispatch_event("click")
    assert [hit.photo.id for hit in many.search('tag:"far down"').hits] == first
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("at=1037"))
    page.keyboard.press("Escape")
    expect(page.locator("#at-1037 > .open")).to_be_focused()
    assert top_of(page, 1040) == place
