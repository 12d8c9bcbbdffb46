"""No press counts twice, none is lost, and nothing that was typed or ticked vanishes."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    forgive_failed_requests,
    middle,
    photo_id,
    settled,
    shown_ids,
    tagged,
    tiles,
)


def slow_double_click(page, control, meanwhile):
    """The page has changed under the pointer by the time of the second click."""
    page.mouse.move(*middle(control))
    for count in 1, 2:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#toast")).to_contain_text(meanwhile)
        settled(page)


def test_a_double_click_makes_one_change(page, site, library):
    ball = photo_id(library, "ball-0")
    page.goto(f"/photos/{ball}")
    slow_double_click(page, page.get_by_role("button", name="Reject").first, "Rejected")
    assert len(library.photos.get(ball).rejected) == 1
    slow_double_click(page, page.get_by_role("button", name="Undo"), "Undone.")
    assert site.posts == ["/corrections", "/corrections/undo"]
    assert f"/photos/{ball}" in page.url

    page.goto("/library")
    with site.held():
        page.get_by_role("button", name="Rebuild").dblclick()
        page.keyboard.press("Enter")
    expect(page.locator("#history > li").first).to_contain_text("Rebuild: done")
    assert site.posts.count("/library/jobs") == 1

    page.goto(f"/teach/lesson?name=zorb&yes={ball}")
    again = """form => {
      const prevented = [];
      addEventListener("submit", (event) => prevented.push(event.defaultPrevented));
      form.requestSubmit(); form.requestSubmit();
      return prevented;
    }"""
    assert page.locator("#save").evaluate(again) == [False, True]
    expect(page.locator("#toast")).to_contain_text("Saved")


def test_quick_changes_all_count_and_spare_a_half_typed_tag(page, site, library):
    ball = photo_id(library, "ball-0")
    page.goto(f"/photos/{ball}")
    field = page.get_by_label("Add a tag")
    with site.held():
        field.fill('beach, sun; "Paris, France"')
        field.press("Enter")
        for name in "holiday", "New York":
            page.get_by_role("button", name=f"Reject {name}").click()
        field.fill("half a wo")
    expect(page.locator(".tags s")).to_have_count(2)
    assert {tag.name for tag in library.photos.get(ball).tags} == {"beach", "sun", "Paris, France"}
    expect(field).to_have_value("half a wo")
    expect(field).to_be_focused()
    field.press("Enter")
    expect(field).to_have_value("")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_refused_form_keeps_what_was_typed_and_ticked(open_page, library, scripts):
    page = open_page(library, java_script_enabled=scripts)

    def refuse(label, text, cause):
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("#toast .failed")).to_contain_text(cause)
        expect(page.get_by_label(label)).to_have_value(text)
        expect(page.get_by_label(label)).to_be_visible()

    page.goto("/search?q=kite")
    for number in 1, 3:
        tiles(page).nth(number).get_by_role("checkbox").check()
    refuse("Name of a tag", "!?", "letter or a digit")
    assert shown_ids(page, ".tile:has(:checked) > .open") == shown_ids(page)[1:4:2]
    page.goto("/library")
    refuse("Path of a folder", "/no/such/folder", "cannot be read")
    refuse("Path of a model", "/no/such/model.npz", "model")
    page.goto("/teach")
    refuse("Name of the new tag", "?!", "letter or a digit")
    if scripts:
        page.goto("/similar?photo=1")
        page.get_by_text("Give the box as numbers").click()
        refuse("Left, top, width", "0,0,2,2", "within the photo")
        forgive_failed_requests(page)


def test_a_lesson_keeps_its_ticks_whichever_way_it_is_left(page, site, library):
    def said(side):
        return {
            int(each) for each in re.findall(r"\d+", parse_qs(urlsplit(page.url).query).get(side, [""])[0])
        }

    def look_for(query):
        page.get_by_label("Look for examples").fill(query)
        with page.expect_event("load"):
            page.keyboard.press("Enter")

    page.goto("/teach/examples?name=zorb&q=kite")
    kites = shown_ids(page)
    for number in range(3):
        tiles(page).nth(number).click()
    look_for("kite OR ball")
    assert set(shown_ids(page, ".tile:has(:checked) > .open")) == set(kites[:3])
    page.locator(f".pick[value='{kites[0]}']").uncheck()
    look_for("fence")
    expect(page.locator(".ticked")).to_have_text("2 ticked")
    with page.expect_event("load"):
        page.get_by_role("button", name="Continue").click()
    assert said("yes") == set(kites[1:3])

    for link in "This is not it", "Add examples", "Mark where it is":
        lesson = page.url
        answer = page.locator(".questions").get_by_label("No").last
        answer.check()
        asked = int(answer.get_attribute("name").removeprefix("answer-"))
        page.get_by_role("link", name=link, exact=True).first.click()
        expect(page).not_to_have_url(lesson)
        assert asked in said("no"), link
        if link == "Add examples":
            page.get_by_role("button", name="Continue").click()
        page.wait_for_load_state()

    with site.held():
        for number in 0, 1, 2, 1:
            page.locator(".segment").nth(number).press("Enter")
    page.reload()
    expect(page.locator(".segment.chosen")).to_have_count(2)
    page.locator(".segment").nth(0).press("Enter")
    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Save tag").click()
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert list(library.teaching.examples("zorb").regions.values()) == [(2,)]
    assert set(kites[1:3]) <= tagged(library, "zorb")
