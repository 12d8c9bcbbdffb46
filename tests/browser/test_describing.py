import re

from playwright.sync_api import expect

from indexer.metadata import Person
from tests.browser.steps import assert_accessible, shown_ids, tiles, wait_until
from tests.describing import found, say


def test_rate_and_correct_one_photo(page, library):
    page.goto("/photos/1")
    page.keyboard.press("4")
    expect(page.get_by_role("button", name="4 stars")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Change the date").click()
    page.keyboard.type("Jume 1985\n")
    expect(page.locator("#toast")).to_contain_text("is not a date")
    expect(page.get_by_label("Date", exact=True)).to_have_value("Jume 1985")
    page.get_by_label("Date", exact=True).fill("June 1985")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator(".facts")).to_contain_text(re.compile(r"June 1985\s*Corrected here"))
    assert library.photos.get(1).rating == 4  # the year's digits were no ratings

    page.get_by_label("Change the place").click()
    page.keyboard.type("Hallst")
    expect(page.locator("#place-names option[value^=Hallstatt]")).to_have_count(1)
    page.keyboard.type("att, Austria\n")
    expect(page.locator("#toast")).to_contain_text("Hallstatt, Upper Austria, Austria")
    page.get_by_label("Change the place").click()
    page.locator("#edit-place").get_by_role("button", name="Use the file's").click()
    expect(page.locator(".facts")).to_contain_text("No place")
    page.keyboard.press("0")
    expect(page.locator(".stars .lit")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".stars .lit")).to_have_count(4)


def test_ratings_that_are_typed_ahead_reach_their_own_photos(page, library):
    ids = found(library, "", "newest")[:4]
    page.goto(f"/photos/{ids[0]}?at=0")
    held = []
    page.route("**/details", lambda route: held.append(route), times=1)
    for key in ("3", "ArrowRight", "4", "ArrowRight", "ArrowRight", "1", "5"):
        page.keyboard.press(key)
    wait_until(page, lambda: held)
    held[0].continue_()
    expect(page.locator(".stars .lit")).to_have_count(5)
    assert [photo.rating for photo in library.photos.many(ids)] == [3, 4, None, 5]


def test_name_someone_and_mark_the_face(page, library):
    say(library, 1, people=(Person("Bo"),))
    page.goto("/photos/1")
    page.get_by_label("Name someone").fill("<b>Zoë</b>")
    page.keyboard.press("Enter")
    page.get_by_label("Mark the face of <b>Zoë</b>").click()
    frame = page.locator("#box-frame").bounding_box()
    page.mouse.move(frame["x"] + frame["width"] / 4, frame["y"] + frame["height"] / 4)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2)
    page.mouse.up()
    page.get_by_label("Take Bo off this photo").click()
    expect(page.locator(".people s")).to_have_text("Bo")
    (person,) = library.photos.get(1).people
    assert (person.name, [round(side, 2) for side in person.box]) == ("<b>Zoë</b>", [0.25] * 4)

    page.goto("/people")
    assert_accessible(page)
    page.get_by_role("link", name="<b>Zoë</b>").click()
    expect(tiles(page)).to_have_count(1)


def test_a_selection_is_rated_named_and_dated(page, library):
    page.goto("/search?q=name:kite")
    chosen = sorted(shown_ids(page)[:2])

    def select():
        for photo_id in chosen:
            page.locator(f'.pick[value="{photo_id}"]').check()

    select()
    page.keyboard.press("5")
    expect(page.locator("#toast")).to_contain_text("Gave 2 photos 5 stars")
    for label, typed, said in (("Name someone", "Anna", "Named Anna"), ("Date", "1999", "Dated 2 photos")):
        select()
        page.locator("#selection").get_by_text("Details").click()
        page.get_by_label(label, exact=True).fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text(said)
    assert found(library, "rating:5 person:anna taken:1999") == chosen
    assert {photo.corrected for photo in library.photos.many(chosen)} == {("rating", "taken")}


def test_a_menu_opens_out_to_every_place(page, library):
    for photo_id in range(1, 16):
        say(library, photo_id, town=f"Town {chr(96 + photo_id)}")
    page.goto("/search")
    page.get_by_text("Places", exact=True).click()
    page.get_by_role("link", name="All places").click()
    expect(page.locator("#values-place a")).to_have_count(15)
    page.get_by_label("Find among the places").fill("town o")
    expect(page.locator("#values-place a")).to_have_count(1)
    page.locator("#values-place a").click()
    expect(tiles(page)).to_have_count(1)
