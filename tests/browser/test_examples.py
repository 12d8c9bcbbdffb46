import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.steps import as_upload, assert_accessible, crop_of, photo_id, shown_ids, tiles

SEND_FILE = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "example.png", { type: "image/png" }));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  document.body.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def matches(page):
    return shown_ids(page, ".tile:has(.outline) > .open")


@pytest.mark.parametrize("kind", ["paste", "drop"])
def test_a_pasted_or_dropped_picture_is_found(page, library, kind):
    page.goto("/search")
    with page.expect_event("load"):
        page.evaluate(SEND_FILE, [kind, list(as_upload(crop_of("kite", 3))["buffer"])])
    assert matches(page) == [photo_id(library, "kite-3")]
    assert library.count() == 18


def test_a_box_picks_one_of_two_things_and_survives_reload(page, library):
    example = np.full((200, 400, 3), 128, np.uint8)
    for left, crop in (20, crop_of("ball", 1)), (220, crop_of("kite", 4)):
        example[15 : 15 + crop.shape[0], left : left + crop.shape[1]] = crop
    ball, kite = photo_id(library, "ball-1"), photo_id(library, "kite-4")
    page.goto("/")
    with page.expect_event("load"):
        page.locator("#upload").set_input_files(as_upload(example))
    assert set(matches(page)) == {ball, kite}
    assert_accessible(page)

    frame = page.locator("#box-frame").bounding_box()
    page.mouse.move(frame["x"] + frame["width"] / 2, frame["y"] + 2)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] + 30, frame["y"] + frame["height"] + 30, steps=3)
    page.mouse.up()
    expect(page.get_by_role("link", name="Use the whole picture")).to_be_visible()
    assert matches(page) == [kite]
    page.reload()
    assert matches(page) == [kite]

    page.get_by_role("link", name="Match", exact=True).click()
    expect(page.get_by_role("heading", name="The same object")).to_be_visible()
    assert page.locator(".match line").count() >= 8
    assert_accessible(page)
    page.go_back()
    page.go_back()
    expect(page.locator(".tile .outline")).to_have_count(2)


def test_narrowing_and_more_like_this(page, library):
    page.goto(f"/photos/{photo_id(library, 'ball-0')}")
    page.get_by_role("link", name="Search by this photo").click()
    page.get_by_label("Narrow by keywords").fill("kite OR fence")
    page.keyboard.press("Enter")
    expect(tiles(page)).to_have_count(12)
    before = shown_ids(page)

    tiles(page).last.hover()
    tiles(page).last.get_by_role("link", name="More like this").click()
    expect(page.get_by_role("list", name="More like").get_by_role("img")).to_have_count(1)
    expect(page).to_have_url(re.compile(f"more={before[-1]}"))
    assert shown_ids(page)[-1] != before[-1]

    page.get_by_label("Narrow by keywords").fill("kite (")
    page.keyboard.press("Enter")
    expect(page.locator("#narrowing-hint")).to_be_visible()


def test_a_file_that_is_no_picture_gets_a_message(page):
    page.goto("/search?q=kite")
    page.locator("#upload").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"notes"})
    expect(page.locator(".toast.failed")).to_be_visible()
    expect(tiles(page)).to_have_count(6)


def test_duplicates(open_page, library, photos):
    shutil.copy(photos / "kites" / "kite-1.jpg", photos / "again.jpg")
    library.index()
    page = open_page(library)
    page.goto("/duplicates")
    expect(page.locator(".copies .badge")).to_have_text(["Best", "Exact copy"])
    expect(page.locator(".reason").first).to_contain_text("Why the best: It is older than its exact copy.")
    assert_accessible(page)
