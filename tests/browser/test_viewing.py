"""The photo view under fingers, a mouse and quick keys."""

import itertools
import re
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.steps import middle, photo_id, shown_ids, tiles


class Fingers:
    """Touches that pass through Chromium's own gesture detection, on a clock that no load can slow."""

    def __init__(self, page):
        self.session, self.now = page.context.new_cdp_session(page), time.time()

    def _send(self, kind, points):
        self.now += 0.02
        touches = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
        self.session.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches, "timestamp": self.now}
        )

    def drag(self, starts, ends):
        self.now += 1
        self._send("touchStart", starts)
        for points in [
            *np.linspace(starts, ends, 5)[1:].tolist(),
            *[ends] * 5,
        ]:  # ends at rest, not in a fling
            self._send("touchMove", points)
        self._send("touchEnd", [])

    def tap(self, point, times=1):
        self.now += 1
        for _ in range(times):
            self._send("touchStart", [point])
            self._send("touchEnd", [])
            self.now += 0.06


def scale(page):
    return page.locator("#preview").bounding_box()["width"] / page.locator(".stage").bounding_box()["width"]


def expect_photo(page, number):
    expect(page.locator("#preview")).to_have_attribute("src", re.compile(f"/photos/{number}/"))


@pytest.fixture
def order(library):
    """Every photo is one region, tagged "all of it"."""
    ids = [hit.photo.id for hit in library.search("").hits]
    for each in ids[:3]:
        library.corrections.set(
            "all of it", [each], True, np.unique(library.photos.region_map(each)).tolist()
        )
    return ids


def test_fingers_zoom_the_photo_and_not_the_page_and_swiping_outlives_it(phone, order):
    phone.goto(f"/photos/{order[0]}?at=0")
    fingers, zoomed = Fingers(phone), phone.locator(".canvas.zoomed")
    fingers.drag([(170, 230), (220, 230)], [(120, 230), (270, 230)])
    assert scale(phone) == pytest.approx(3, abs=0.1)
    assert phone.evaluate("visualViewport.scale") == 1
    left = phone.locator("#preview").bounding_box()["x"]
    fingers.drag([(280, 230)], [(130, 230)])
    assert phone.locator("#preview").bounding_box()["x"] == pytest.approx(left - 150, abs=2)

    for count in 0, 1, 0:
        fingers.tap((200, 230), times=2)
        expect(zoomed).to_have_count(count)
    for button in "in", "in", "out", "out":
        fingers.tap(middle(phone.locator(f"#zoom-{button}")))
    expect(zoomed).to_have_count(0)
    expect_photo(phone, order[0])
    for (start, end), position in ((280, 130), 1), ((280, 130), 2), ((130, 280), 1):
        fingers.drag([(start, 300)], [(end, 300)])
        expect_photo(phone, order[position])


def test_a_tap_lights_a_region_and_its_name_searches(phone, order):
    phone.goto(f"/photos/{order[0]}?at=0")
    fingers, lit = Fingers(phone), phone.locator(".region.lit")
    phone.locator(".tags").get_by_role("link", name="all of it").tap()
    expect(lit).to_have_attribute("data-tag", "all of it")
    expect(lit).to_be_in_viewport(ratio=0.9)
    phone.evaluate("scrollTo(0, 0)")
    for count in 0, 1:
        fingers.tap((200, 230))
        expect(lit).to_have_count(count)
    fingers.tap(middle(phone.locator("#region-name")))
    expect(tiles(phone)).to_have_count(3)


def test_only_a_moving_mouse_tints_the_photo_and_a_double_click_zooms(page, order):
    page.goto("/search")
    tiles(page).first.dblclick()
    expect_photo(page, order[0])
    page.wait_for_load_state()
    lit = page.locator(".region.lit")
    assert lit.count() == 0
    page.clock.install()
    page.clock.pause_at(time.time() + 3600)
    page.mouse.move(360, 350, steps=3)
    expect(lit).to_have_count(1)
    page.clock.run_for(2000)
    assert lit.count() == 0
    page.mouse.dblclick(360, 350)
    page.clock.run_for(2000)
    assert scale(page) == pytest.approx(3)
    assert "/photos/" in page.url


def test_every_quick_step_counts_and_escape_finds_the_last_photo(open_page, site, library, order):
    page = open_page(library, viewport={"width": 390, "height": 400})
    page.goto("/search")
    with page.expect_event("load"):
        tiles(page).first.click()
    position = 0
    for moves in [1, 1, 1, 1, 1, -1], [-1, 1, 1], [1] * 20:
        buttons = {1: middle(page.locator("#next")), -1: (30, middle(page.locator("#next"))[1])}
        with site.held():
            for move, by_key in zip(moves, itertools.cycle([True, position == 0])):
                if by_key:
                    page.keyboard.press("ArrowRight" if move > 0 else "ArrowLeft")
                else:
                    page.mouse.click(*buttons[move])
        position = min(position + sum(moves), 17)
        expect_photo(page, order[position])
        expect(page).to_have_url(re.compile(rf"/photos/{order[position]}\?at={position}$"))
    page.keyboard.press("Escape")
    expect(tiles(page).last.get_by_role("link")).to_be_focused()
    expect(tiles(page).last).to_be_in_viewport()


def test_zooming_in_fetches_every_pixel(page, library, photos):
    Image.linear_gradient("L").resize((3000, 300)).save(photos / "panorama.jpg")
    library.index()
    page.goto(f"/photos/{photo_id(library, 'panorama')}")
    page.keyboard.press("+")
    assert page.locator("#detail").get_attribute("src") is None
    for _ in range(3):
        page.keyboard.press("+")
    expect(page.locator("#detail")).to_have_js_property("naturalWidth", 3000)
    assert page.locator("#detail").bounding_box() == page.locator("#preview").bounding_box()


def test_on_a_phone_more_like_this_leaves_results_and_whole_reasons_in_view(phone, site, library):
    phone.goto(f"/similar?photo={photo_id(library, 'ball-0')}")
    expect(tiles(phone).first).to_be_in_viewport(ratio=1)
    ids = shown_ids(phone)
    with site.held():
        for number in 8, 9:
            tiles(phone).nth(number).get_by_role("link", name="More like this").tap()
    expect(phone).to_have_url(re.compile(f"more={ids[8]}(,|%2C){ids[9]}"))
    expect(tiles(phone).first).to_be_in_viewport(ratio=1)

    phone.goto("/search?q=holiday+pinhole+taken:2015+york")
    for why in phone.locator(".why").all():
        assert why.evaluate("why => why.scrollWidth <= why.clientWidth && why.offsetTop >= 0")
    expect(phone.locator(".why")).to_have_count(3)
