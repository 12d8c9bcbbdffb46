import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.steps import assert_accessible, photo_id, shown_ids, tagged, tiles
from tests.painting import paint


def test_add_reject_and_undo_on_one_photo(page, library):
    ball = photo_id(library, "ball-0")
    page.goto(f"/photos/{ball}")
    page.get_by_label("Add a tag").fill("<b>red</b> & round")
    page.keyboard.press("Enter")
    expect(page.locator(".tags").get_by_role("link", name="<b>red</b> & round")).to_be_visible()

    page.get_by_role("button", name="Reject holiday").click()
    expect(page.locator(".tags s")).to_have_text("holiday")
    assert ball not in tagged(library, "holiday")
    assert_accessible(page)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".tags").get_by_role("link", name="holiday")).to_be_visible()
    assert ball in tagged(library, "holiday")


def test_tag_and_hide_a_selection(page, library):
    page.goto("/search?q=kite")
    kites = shown_ids(page)
    tiles(page).nth(1).get_by_role("checkbox").check()
    tiles(page).nth(3).click(modifiers=["Shift"])
    expect(page.locator("#selection")).to_contain_text("3 selected")
    assert_accessible(page)
    tiles(page).nth(3).get_by_role("checkbox").press("Enter")
    expect(page.get_by_label("Name of a tag")).to_be_focused()
    page.keyboard.type("windy")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Tagged 3 photos")
    assert tagged(library, "windy") == set(kites[1:4])

    tiles(page).first.get_by_role("checkbox").check()
    page.get_by_role("button", name="Hide").click()
    expect(tiles(page)).to_have_count(5)
    page.goto("/library")
    page.get_by_role("link", name="1 hidden").click()
    tiles(page).first.get_by_role("checkbox").check()
    page.get_by_role("button", name="Show again").click()
    expect(page.get_by_role("heading", name="No photo is hidden")).to_be_visible()
    assert library.search("kite").total == 6


def test_rename_and_hide_a_tag_everywhere(page, library):
    page.goto("/tags")
    page.get_by_label("Rename or hide holiday").click()
    assert_accessible(page)
    page.get_by_label("New name for holiday").fill("vacation")
    page.keyboard.press("Enter")
    page.get_by_label("Rename or hide vacation").click()
    assert len(tagged(library, "vacation")) == 3
    page.get_by_role("button", name="Hide this tag everywhere").click()
    expect(page.locator(".cover")).to_have_text([re.compile("New York")])
    page.get_by_role("button", name="Show vacation again").click()
    expect(page.locator(".cover")).to_have_count(2)


def test_a_chip_parts_merged_tags_again(phone, library):
    long_name = "a" * 150
    library.corrections.set(long_name, [photo_id(library, "kite-1")], True)
    library.tag_naming.rename(long_name, "holiday")
    phone.goto("/tags")
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    phone.get_by_title("Take it back").tap()
    expect(phone.locator(".cover")).to_have_count(3)
    assert (len(tagged(library, "holiday")), len(tagged(library, long_name))) == (3, 1)


def test_teach_answer_mark_save_and_delete(page, library):
    kites = {photo_id(library, f"kite-{seed}") for seed in range(6)}
    page.goto("/teach")
    page.get_by_label("Name of the new tag").fill("zorb")
    page.keyboard.press("Enter")
    page.get_by_label("Look for examples").fill("kite")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    tiles(page).nth(0).click()
    tiles(page).nth(1).click()
    assert_accessible(page)
    with page.expect_event("load"):
        page.get_by_role("button", name="Continue").click()
    assert_accessible(page)

    for question in page.locator(".questions fieldset").all():
        asked = int(question.get_by_label("Yes").get_attribute("name").removeprefix("answer-"))
        if asked in kites:
            question.get_by_label("Yes").check()
    with page.expect_event("load"):
        page.get_by_role("button", name="No to the rest").click()
    expect(page.locator(".minis li")).to_have_count(12)

    page.get_by_role("link", name="Mark where it is", exact=True).click()
    marked = int(re.search(r"regions/(\d+)", page.url)[1])
    page.locator(".segment").first.press("Enter")
    expect(page.locator(".segment.chosen")).to_have_count(1)
    page.locator(".segment.chosen").press("Enter")
    expect(page.locator(".segment.chosen")).to_have_count(0)
    drawing = page.locator(".marking image").bounding_box()
    x, y = centre_of_thing(library.photos.get(marked))
    page.mouse.click(drawing["x"] + x * drawing["width"], drawing["y"] + y * drawing["height"])
    expect(page.locator(".segment.chosen")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("link", name="Done").click()

    page.get_by_role("button", name="Save tag").click()
    expect(page.locator("#toast")).to_contain_text("Saved “zorb”")
    assert set(shown_ids(page)) == kites
    assert next(tag for tag in library.photos.get(marked).tags if tag.name == "zorb").box

    page.get_by_role("link", name="Teach").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export zorb").click()
    assert download.value.path().read_bytes() == library.models.export("zorb")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete zorb").click()
    expect(page.locator("#toast")).to_contain_text("Deleted")
    assert library.models.list() == ()


def centre_of_thing(photo):
    thing, seed = Path(photo.path).stem.split("-")
    rows, columns = (paint(thing, int(seed))[1] > 2).nonzero()
    return columns.mean() / photo.width, rows.mean() / photo.height
