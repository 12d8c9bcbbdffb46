import re

import pytest
from playwright.sync_api import expect

from indexer.search.duplicates import background
from tests.browser.steps import assert_accessible, shown_ids, tiles
from tests.conftest import SIFT
from tests.shooting import BURST, SHARPEST, SHOT, ids_by_name, scene, shoot


@pytest.fixture
def indexed(indexed_stacks):
    return indexed_stacks


def test_open_a_stack_choose_its_leader_and_split_it(page, library):
    ids = ids_by_name(library)
    page.goto("/search")
    expect(tiles(page)).to_have_count(4)
    assert_accessible(page)
    tiles(page).first.locator(".open").click()
    stack = page.get_by_role("region", name="Stack")
    stack.get_by_role("link", name=BURST[0]).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(BURST[0])
    assert_accessible(page)
    stack.get_by_role("button", name="Lead with this").click()
    expect(stack.locator("[aria-current]")).to_contain_text("Leads")
    stack.get_by_role("button", name="Split").click()
    expect(stack).to_contain_text("It was split from a stack")
    page.get_by_role("button", name="Undo").click()
    expect(stack).to_contain_text("Stack of 5")

    page.goto("/search")
    assert shown_ids(page)[0] == ids[BURST[0]]
    page.get_by_role("link", name="Open stacks").click()
    expect(tiles(page)).to_have_count(len(ids))
    expect(page.locator(".stack-size")).to_have_count(0)
    page.get_by_role("link", name="Stacks are open").click()
    expect(tiles(page)).to_have_count(4)


def test_on_a_phone_a_tile_hides_its_stack_and_an_open_stack_one_file(phone, library):
    ids = ids_by_name(library)
    phone.goto("/search")
    phone.get_by_role("link", name="Open this stack of 5").tap()
    expect(tiles(phone)).to_have_count(len(BURST))
    phone.locator(f".pick[value='{ids[SHARPEST]}']").tap()
    phone.get_by_role("button", name="Hide", exact=True).tap()
    expect(phone.locator("#toast")).to_contain_text("Hid 1 photo ")
    assert library.photos.hidden_ids() == [ids[SHARPEST]]

    phone.goto("/search")
    phone.locator(f".pick[value='{ids[SHOT[2]]}']").tap()
    phone.get_by_role("button", name="Hide", exact=True).tap()
    expect(phone.locator("#toast")).to_contain_text("Hid 3 photos")
    expect(tiles(phone)).to_have_count(3)


def test_wait_for_duplicates_hide_the_spare_copy_and_undo(page, library, photos, monkeypatch):
    shoot(photos / "mail.jpg", scene("fence").reduce(2), camera=None)
    library.index([], SIFT)
    monkeypatch.setattr(background, "PATIENCE_SECONDS", 0)
    page.goto("/duplicates")
    monkeypatch.undo()
    expect(page.get_by_role("heading", level=1)).to_have_text("1 photo with copies")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="List of their paths").click()
    assert download.value.path().read_text() == f"{photos / 'mail.jpg'}\n"
    page.get_by_role("button", name="Hide the spare copies").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(re.compile("No duplicates"))
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("1 photo with copies")
