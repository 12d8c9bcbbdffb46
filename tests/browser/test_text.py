import pytest
from playwright.sync_api import expect

from indexer.records import IndexOptions
from tests import lettering
from tests.browser.steps import assert_accessible, middle, search, tiles


def test_text_is_switched_on_found_outlined_and_copied(open_page, empty_library, tmp_path):
    (tmp_path / "p").mkdir()
    lettering.page("Corner Bakery", "<i>Rye</i>\t4.20", "Total\t190.50").save(tmp_path / "p" / "receipt.png")
    empty_library.index([tmp_path / "p"], IndexOptions(features="sift", jobs=1))
    page = open_page(empty_library, permissions=["clipboard-read", "clipboard-write"])
    page.goto("/library")
    page.get_by_label("Read the text in").select_option("all")
    page.locator("#text-reading").get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    empty_library.jobs.wait()
    page.goto("/library")
    expect(page.get_by_label("Read the text in")).to_have_value("all")

    search(page, "190,50")
    expect(tiles(page).locator(".why")).to_have_text("reads “Total 190.50”")
    expect(tiles(page).locator(".outline")).to_be_visible()
    tiles(page).locator(".open").click()
    lines = page.locator(".transcript > *")
    expect(lines).to_have_text(["Corner Bakery", "<i>Rye</i> 4.20", "Total 190.50"])
    assert_accessible(page)
    lines.last.hover()
    assert middle(page.locator("#line-marker")) == pytest.approx(middle(page.locator("#passage")), abs=1)
    lines.first.hover()
    assert middle(page.locator("#line-marker"))[1] < middle(page.locator("#passage"))[1]
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()").strip() == empty_library.photos.get(1).text
