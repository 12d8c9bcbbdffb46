"""The scrubber, the map, selecting everything, and handing photos out."""

import io
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.steps import (
    PHONE,
    assert_accessible,
    middle,
    search,
    settled,
    shown_ids,
    tagged,
    tiles,
    wait_until,
)
from tests.placing import PARIS, ROME, place
from webapp.security.credentials import CredentialFile


@pytest.fixture
def short_pages(monkeypatch):
    """Eighteen photos then behave as thousands do."""
    monkeypatch.setattr("webapp.pages.listings.PAGE", 3)
    monkeypatch.setattr("webapp.pages.listings.MAX_LIMIT", 6)


@pytest.fixture
def tile_server():
    asked, tile = [], io.BytesIO()
    Image.new("RGB", (256, 256), "wheat").save(tile, "PNG")

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Referer"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tile.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_the_scrubber_jumps_to_a_month_and_the_list_runs_on_both_ways(open_page, library, short_pages):
    page = open_page(library, viewport={"width": 800, "height": 400})
    page.goto("/search")
    slider = page.get_by_role("slider", name="Month")
    expect(slider).to_have_attribute("aria-valuetext", "June 2019")
    assert_accessible(page)
    box = slider.bounding_box()
    page.mouse.click(box["x"] + 10, box["y"] + 0.8 * box["height"])
    expect(page.get_by_role("heading", name="June 2015")).to_be_in_viewport()
    expect(slider).to_have_attribute("aria-valuetext", "June 2015")
    slider.press("ArrowUp")
    expect(page.get_by_role("heading", name="June 2016")).to_be_in_viewport()

    def scrolls_to_the_top():
        page.mouse.wheel(0, -2000)
        return not page.locator("#earlier").count()

    wait_until(page, scrolls_to_the_top)
    expect(tiles(page).first).to_have_id("at-0")
    shown = shown_ids(page)
    assert shown == library.searcher.ranked_ids("").tolist()[: len(shown)]
    assert page.locator(".month").all_inner_texts()[:5] == [f"June {year}" for year in range(2019, 2014, -1)]


def test_the_map_clusters_results_and_asks_no_other_server(page, site, library):
    paris, rome = place(library, "folder:kites", PARIS), place(library, "folder:balls", ROME)
    library.corrections.hide_photos(rome[:1])
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/search?q=-folder:fences")
    page.get_by_role("link", name="Show on a map").click()
    expect(page.locator(".cluster")).to_have_text(["6", "5"])
    expect(page.locator(".town", has_text="Milan")).to_be_attached()
    expect(page.locator("#map canvas")).to_be_visible()
    expect(page.locator(".cluster img").first).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_role("link", name="Search this area")).to_be_hidden()
    assert_accessible(page)

    page.mouse.move(*middle(page.locator(".cluster").first))
    page.mouse.wheel(0, -900)
    expect(page.locator(".cluster")).to_have_text(["6"])
    page.reload()
    expect(page.locator(".cluster")).to_have_text(["6"])
    page.get_by_role("link", name="Search this area").click()
    expect(page.get_by_label("Search your photos")).to_have_value(re.compile(r"^-folder:fences area:\S+$"))
    assert set(shown_ids(page)) == set(paris)
    page.go_back()
    page.get_by_role("link", name="6 photos").click()
    expect(tiles(page)).to_have_count(6)
    assert all(url.startswith(site.url) for url in asked)

    page.get_by_role("link", name="Map", exact=True).click()
    search(page, "name:ball-3")
    page.get_by_role("link", name="1 photo").click()
    expect(page.get_by_role("heading", name="ball-3.jpg")).to_be_visible()


def test_a_phone_shows_photos_on_both_sides_of_the_world(phone, library):
    place(library, "folder:kites", (-17.7, 178.0))
    place(library, "folder:balls", (-13.8, -172.1))
    phone.goto("/map")
    expect(phone.locator(".cluster")).to_have_count(2)
    for marker in phone.locator(".cluster").all():
        expect(marker).to_be_in_viewport(ratio=1)


def test_a_marker_answers_the_keyboard_after_a_drag(page, library):
    place(library, "name:ball-3", ROME)
    page.goto("/map")
    page.mouse.move(*(start := middle(page.locator(".cluster"))))
    page.mouse.down()
    page.mouse.move(start[0] + 40, start[1], steps=4)
    with page.expect_response("**/api/map?*"):
        page.mouse.up()
    page.wait_for_timeout(300)
    assert "/map" in page.url
    page.get_by_role("link", name="1 photo").press("Enter")
    expect(page.get_by_role("heading", name="ball-3.jpg")).to_be_visible()


def test_the_operator_may_name_a_tile_server(open_page, site, library, tile_server):
    place(library, "folder:kites", PARIS)
    (origin, asked), page = tile_server, open_page(library, **PHONE)
    page.goto("/map?q=folder:kites")
    page.get_by_text("Background").click()
    page.get_by_label("Address of the tile server").fill("tiles.example; script-src *")
    page.get_by_label("Credit").fill("<b>Makers")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("looks like")
    page.get_by_label("Address of the tile server").fill(origin + "/{z}/{x}/{y}.png")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    expect(page.locator(".credit")).to_have_text("<b>Makers")
    assert {(path[:4], referrer) for path, referrer in asked} == {("/11/", site.url + "/")}
    assert origin not in page.request.get("/search").headers["content-security-policy"]


def test_all_results_are_selected_downloaded_and_tagged(open_page, library, short_pages):
    page = open_page(library, viewport={"width": 1100, "height": 300})
    page.route("**/search?*at=6*", lambda route: None)  # so the last photos are never on the page
    page.goto("/search?q=taken:2015..2018")
    expect(tiles(page)).to_have_count(6)
    page.locator(".pick").first.check()
    page.get_by_label("All 12").check()
    page.locator(".pick").nth(1).uncheck()
    expect(page.locator("#selected-count")).to_have_text("11")
    wanted = set(library.searcher.all_hits("taken:2015..2018")) - {shown_ids(page)[1]}
    page.get_by_label("Download the selection").click()
    with page.expect_download() as download:
        page.locator("#selection").get_by_role("link", name="Originals").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert set(archive.namelist()) == {
            each.path.rpartition("/")[2] for each in library.photos.many(wanted)
        }
    page.get_by_label("Name of a tag").fill("early")
    page.get_by_role("button", name="Add tag").click()
    expect(page.get_by_role("status")).to_contain_text("11 photos")
    settled(page)
    assert tagged(library, "early") == wanted


@pytest.mark.parametrize("width", [390, 780])
def test_every_menu_opens_within_the_screen(open_page, library, width):
    page = open_page(library, viewport={"width": width, "height": 800})
    page.goto("/search?q=folder:kites")
    for bar in ".facets", "#selection":
        for menu in page.locator(f"{bar} .menu").all():
            menu.locator("summary").click()
            expect(menu.locator(".popup")).to_be_in_viewport(ratio=0.99)
            page.keyboard.press("Escape")
        page.locator(".pick").first.check()


def test_a_search_is_saved_in_the_sidebar(page):
    page.goto("/search?q=folder:kites&sort=oldest")
    page.get_by_label("Save this search").click()
    expect(page.get_by_label("Name of the search")).to_be_focused()
    page.keyboard.type("<Kites>\n")
    expect(page.get_by_role("status")).to_contain_text("Saved as")
    page.goto("/")
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="<Kites>").click()
    expect(page).to_have_url(re.compile("q=folder:kites&sort=oldest"))
    page.get_by_label("Saved").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("link", name="<Kites>")).to_have_count(0)


def test_a_link_is_made_followed_on_a_phone_and_withdrawn(open_page, library):
    CredentialFile(library.path).set_password("operator", "open sesame")
    holder, page = open_page(library, **PHONE), open_page(library)
    page.goto("/search?q=folder:kites")
    page.get_by_label("Password").fill("open sesame")
    page.get_by_label("Password").press("Enter")
    page.locator(".pick").first.check()
    page.get_by_label("All 6").check()
    page.get_by_label("Share", exact=True).click()
    page.get_by_label("Title of the link").fill("Windy day")
    page.get_by_label("Title of the link").press("Enter")
    link = page.get_by_label("Address of the link").input_value()
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == link
    expect(page.locator("#rail [aria-current]")).to_have_text("Library")
    assert_accessible(page)

    holder.goto(link)
    expect(holder.get_by_role("heading", name="Windy day")).to_be_visible()
    assert_accessible(holder)
    holder.get_by_role("link", name="Photo 2").tap()
    holder.wait_for_url(link + "/2")
    for _ in range(3):
        holder.keyboard.press("ArrowRight")
    expect(holder).to_have_url(link + "/5")
    settled(holder)
    holder.get_by_label("Zoom in").tap()
    assert holder.locator("#preview").bounding_box()["width"] > 1.5 * PHONE["viewport"]["width"]
    assert_accessible(holder)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("heading", name="No share links")).to_be_visible()
    assert holder.request.get(link).status == 404
