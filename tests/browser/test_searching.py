import csv
import re

from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, photo_id, search, shown_ids, tiles
from tests.painting import save_photo
from webapp.pages import listings


def test_typing_completes_and_shows_results_and_back_undoes_it_in_one_step(page):
    page.goto("/")
    assert_accessible(page)
    box = page.get_by_label("Search your photos")
    page.keyboard.press("/")
    page.keyboard.type("holi")
    expect(page.get_by_role("option")).to_have_text([re.compile(r"holiday\s+3")])
    expect(tiles(page)).to_have_count(3)
    assert_accessible(page)

    box.fill("kite (")
    expect(page.locator("#hint")).not_to_be_empty()
    expect(tiles(page)).to_have_count(3)
    box.fill("kite")
    expect(tiles(page)).to_have_count(6)
    expect(page.locator("#hint")).to_be_empty()
    expect(page).to_have_url(re.compile(r"/search\?q=kite$"))

    page.go_back()
    expect(page.get_by_role("heading", name="Recent photos")).to_be_visible()
    box.fill("new y")
    expect(page.get_by_role("option", name="New York")).to_be_visible()
    box.press("ArrowDown")
    with page.expect_navigation(url=re.compile("York")):
        box.press("Enter")
    expect(box).to_have_value('tag:"New York"')


def test_did_you_mean_facets_order_and_csv(page, library):
    page.goto("/search?q=holidey")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Nothing matched")
    page.locator("main").get_by_role("link", name="holiday").click()
    expect(tiles(page)).to_have_count(3)

    search(page, "kite OR ball")
    page.locator("summary", has_text="Years").click()
    page.get_by_role("link", name="2017").click()
    expect(tiles(page)).to_have_count(2)
    page.locator("summary", has_text="Best match").click()
    page.get_by_role("link", name="Oldest first").click()
    expect(page.get_by_role("heading", name="June 2017")).to_be_visible()
    oldest_first = [photo_id(library, "ball-2"), photo_id(library, "kite-2")]
    assert shown_ids(page) == oldest_first

    page.get_by_label("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [int(row["id"]) for row in rows] == oldest_first


def test_rows_are_justified_before_any_picture_loads(open_page, library, photos):
    for seed, size in enumerate([(120, 240), (300, 120), (200, 200), (160, 240), (320, 180)] * 2):
        save_photo(photos / "shapes" / f"{seed}.jpg", "ball", 20 + seed, size=size)
    library.index()
    page = open_page(library)
    page.route("**/thumbnail*", lambda route: None)
    page.goto("/search?q=shapes", wait_until="domcontentloaded")
    expect(page.locator("#grid")).to_have_css("display", "flex")
    grid, boxes = page.locator("#grid").bounding_box(), [tile.bounding_box() for tile in tiles(page).all()]

    for photo, box in zip(library.photos.many(shown_ids(page)), boxes, strict=True):
        assert abs(box["width"] / box["height"] - photo.width / photo.height) < 0.02
    first_row = [box for box in boxes if box["y"] == boxes[0]["y"]]
    assert 1 < len(first_row) < len(boxes)
    assert abs(first_row[-1]["x"] + first_row[-1]["width"] - grid["x"] - grid["width"]) < 1
    page.unroute_all(behavior="ignoreErrors")


def test_endless_scroll_the_photo_view_and_back_to_the_same_place(open_page, library, monkeypatch):
    monkeypatch.setattr(listings, "PAGE", 4)
    page = open_page(library, viewport={"width": 390, "height": 400}, color_scheme="dark")
    page.goto("/search")
    expect(tiles(page)).to_have_count(18)
    expect(page.locator(".month")).to_have_count(6)
    order = [hit.photo.id for hit in library.search("").hits]
    assert shown_ids(page) == order
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(page)

    tile = tiles(page).nth(13)
    tile.evaluate("tile => tile.scrollIntoView()")
    place = tile.bounding_box()
    tile.click()
    expect(page).to_have_url(re.compile(rf"/photos/{order[13]}\?"))
    page.wait_for_load_state()
    for key, position in ("ArrowRight", 14), ("ArrowRight", 15), ("ArrowLeft", 14):
        page.keyboard.press(key)
        expect(page.locator("#preview")).to_have_attribute("src", re.compile(f"/photos/{order[position]}/"))
    expect(page).to_have_url(re.compile(rf"/photos/{order[14]}\?"))
    page.keyboard.press("+")
    assert page.locator("#preview").bounding_box()["width"] > 1.5 * 390
    expect(page.locator(".panel .tile").first).to_be_visible()
    assert_accessible(page)

    with page.expect_event("load"):
        page.keyboard.press("Escape")
    assert abs(tile.bounding_box()["y"] - place["y"]) < 2


def test_a_chip_shows_what_was_understood_and_a_click_makes_it_words_again(page):
    page.goto("/")
    page.get_by_label("Search your photos").fill("kites from june 2017")
    chips = page.get_by_role("list", name="Understood as").get_by_role("link")
    expect(chips).to_have_text([re.compile("June 2017")])
    expect(tiles(page)).to_have_count(1)
    assert_accessible(page)
    page.keyboard.press("Escape")
    chips.click()
    expect(page.get_by_label("Search your photos")).to_have_value('kites from words:"june 2017"')
    expect(chips).to_have_count(0)


def test_typing_keeps_the_order_and_leaves_the_facets_uncovered(page):
    page.goto("/search?q=kite&sort=oldest")
    box = page.get_by_label("Search your photos")
    box.fill("holi")
    expect(tiles(page)).to_have_count(3)
    expect(page.get_by_role("option")).to_be_visible()
    completions, facets = (page.locator(each).bounding_box() for each in ("#completions", ".facets"))
    assert completions["y"] + completions["height"] <= facets["y"] + 1
    expect(page).to_have_url(re.compile("sort=oldest"))
    search(page, "ball")
    expect(page.locator("summary", has_text="Oldest first")).to_be_visible()
