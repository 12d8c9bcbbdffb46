"""What the browser tests do again and again."""

import io
import re

from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.painting import paint

PATIENCE_MS = 60_000
"""Only a failing test waits this long, however busy the machine is."""
POLL_MS = 20
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    serious = {
        violation["id"]: [node["html"] for node in violation["nodes"]]
        for violation in found
        if violation["impact"] in ("serious", "critical")
    }
    assert serious == {}


def photo_id(library, name):
    """Of the photo whose file is `name`.jpg."""
    return next(
        photo.id for photo in library.photos.many(library.photos.ids()) if photo.path.endswith(f"{name}.jpg")
    )


def tiles(page):
    return page.locator("#grid > .tile")


def shown_ids(page, selector="#grid > .tile > .open"):
    links = [link.get_attribute("href") for link in page.locator(selector).all()]
    return [int(link.split("/")[2].split("?")[0]) for link in links]


def search(page, query):
    box = page.get_by_label("Search your photos")
    box.fill(query)
    with page.expect_event("load"):
        box.press("Enter")


def tagged(library, name):
    return {hit.photo.id for hit in library.search(f'tag:"{name}"').hits}


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def settled(page):
    """Waits until no request for <main> is on its way or in the queue."""
    expect(page.locator("main.htmx-request")).to_have_count(0)


def wait_until(page, condition):
    """For what `expect` cannot see."""
    for _ in range(PATIENCE_MS // POLL_MS):
        if condition():
            return
        page.wait_for_timeout(POLL_MS)
    raise AssertionError("It never happened.")


def forgive_failed_requests(page):
    page.errors[:] = [each for each in page.errors if not re.search("Failed to (load resource|fetch)", each)]


def as_upload(pixels):
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, "PNG")
    return {"name": "example.png", "mimeType": "image/png", "buffer": data.getvalue()}


def crop_of(thing, seed):
    """The part of a painted photo that its thing fills."""
    pixels, labels = paint(thing, seed)
    rows, columns = (labels > 2).nonzero()
    return pixels[rows.min() : rows.max(), columns.min() : columns.max()]
