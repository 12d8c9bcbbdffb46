import threading

from playwright.sync_api import expect

from tests.browser.steps import (
    as_upload,
    assert_accessible,
    crop_of,
    forgive_failed_requests,
    photo_id,
    search,
    shown_ids,
    tiles,
)
from tests.painting import save_photo
from webapp.pages import listings
from webapp.security.credentials import CredentialFile


def test_update_finds_a_new_photo_and_reports_a_broken_one(page, photos):
    save_photo(photos / "latecomer.jpg", "ball", 9)
    (photos / "broken.jpg").write_bytes(b"not a photo")
    page.goto("/library")
    page.get_by_role("button", name="Update", exact=True).click()
    expect(page.locator("#history > li").first).to_contain_text("1 added")
    expect(page.get_by_role("button", name="Update", exact=True)).to_be_enabled()
    page.get_by_text("Could not be read").click()
    expect(page.get_by_text("broken.jpg").first).to_be_visible()
    assert_accessible(page)
    search(page, "latecomer")
    expect(tiles(page)).to_have_count(1)


def test_a_running_job_outlasts_failed_polls_and_a_slow_press_cancels_it(page, library, photos):
    save_photo(photos / "latecomer.jpg", "ball", 9)
    carry_on = threading.Event()
    library.jobs.start(progress=lambda *step: carry_on.wait())
    try:
        page.goto("/search")
        page.get_by_role("link", name="Updating").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        assert_accessible(page)
        for fail in (lambda route: route.abort()), (lambda route: route.fulfill(status=502)):
            page.route("**/library{,/*}", fail)
            expect(page.locator("#toast")).to_contain_text("did not answer")
            page.unroute_all()
            expect(page.locator("#toast")).to_be_empty()
        forgive_failed_requests(page)

        library.corrections.hide_photos([1])
        expect(page.get_by_role("link", name="1 hidden")).to_be_visible()
        page.get_by_role("button", name="Cancel").hover()
        page.mouse.down()
        for _ in range(2):
            page.wait_for_event("requestfinished", lambda request: request.url.endswith("/job"))
        page.mouse.up()
        expect(page.locator("#toast")).to_contain_text("Stopping")
        page.get_by_label("Path of a folder").fill("/half/a/pa")
    finally:
        carry_on.set()
    expect(page.locator("#history > li").first).to_contain_text("cancelled")
    expect(page.get_by_role("link", name="Updating")).to_have_count(0)
    page.keyboard.type("th")
    expect(page.get_by_label("Path of a folder")).to_have_value("/half/a/path")

    page.goto("/")
    expect(page.locator("#unfinished")).to_contain_text("was cancelled, so photos or tags may be missing")
    page.get_by_role("button", name="Carry on").click()
    expect(page.get_by_role("link", name="All 18 photos")).to_be_visible()
    expect(page.locator("#job, #unfinished")).to_have_count(0)


def test_a_viewer_signs_in_and_finds_nothing_to_edit(open_page, library):
    for role in "operator", "viewer":
        CredentialFile(library.path).set_password(role, f"the {role}'s password")
    page = open_page(library)
    page.goto("/search?q=kite")
    assert_accessible(page)
    page.get_by_label("password").fill("the viewer's password")
    page.keyboard.press("Enter")
    expect(tiles(page)).to_have_count(6)
    page.locator(".pick").first.check()
    expect(page.get_by_label("Download the selection")).to_be_visible()
    expect(page.locator("#selection button:not([type=reset])")).to_have_count(0)
    page.keyboard.press("Escape")
    tiles(page).first.click()
    expect(page.locator(".panel .tile").first).to_be_visible()
    expect(page.locator("form")).to_have_count(0)


def test_without_javascript(open_page, library, monkeypatch):
    monkeypatch.setattr(listings, "PAGE", 4)
    page = open_page(library, java_script_enabled=False)
    page.goto("/")
    search(page, "kite")
    expect(tiles(page)).to_have_count(4)
    page.get_by_role("link", name="More photos").click()
    expect(tiles(page)).to_have_count(6)

    first = shown_ids(page)[0]
    tiles(page).first.get_by_role("checkbox").check()
    page.get_by_label("Name of a tag").fill("windy")
    page.get_by_role("button", name="Add tag").click()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert [hit.photo.id for hit in library.search("windy").hits] == [first]

    page.get_by_title("Search by a picture").click()
    page.locator("#upload").set_input_files(as_upload(crop_of("ball", 2)))
    page.get_by_role("button", name="Find photos like it").click()
    expect(page.get_by_role("link", name="Match", exact=True)).to_be_visible()
    assert shown_ids(page)[0] == photo_id(library, "ball-2")


def test_after_signing_out_the_browser_shows_nothing_that_it_has_stored(open_page, library):
    CredentialFile(library.path).set_password("operator", "open sesame")
    page = open_page(library)
    page.goto("/photos/1")
    page.get_by_label("password").fill("open sesame")
    page.keyboard.press("Enter")
    preview = page.locator("#preview").get_attribute("src")
    page.wait_for_load_state()
    page.goto("/search")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("password")).to_be_visible()
    for step in page.go_back, page.go_back, lambda: page.goto(preview):
        step()
        expect(page.get_by_label("password")).to_be_visible()
