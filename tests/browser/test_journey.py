"""From an empty library to searching by tags that trained models gave."""

import json
import re

from click.testing import CliRunner
from playwright.sync_api import expect

from tests.browser.steps import as_upload, assert_accessible, crop_of, photo_id, search, shown_ids, tiles
from tests.painting import THINGS, save_labelled, save_photo
from webapp.cli import main


def train(*arguments):
    outcome = CliRunner().invoke(main, ["train", *map(str, arguments), "--features", "sift", "--json"])
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def test_train_index_search_and_find_a_crop(open_page, empty_library, tmp_path):
    for thing in THINGS:
        for seed in range(10, 16):
            save_photo(tmp_path / "classes" / thing / f"{seed}.jpg", thing, seed)
    labelled, masks = (
        save_labelled(tmp_path / "labelled", range(10, 16)),
        save_labelled(tmp_path / "masks", [16, 17]),
    )
    train("annotator", tmp_path / "classes", "--out", tmp_path / "things.npz")
    train("detectors", labelled, "--validation", masks, "--out", tmp_path / "regions.npz")
    names = {(thing, seed): f"x{seed}{number}" for number, thing in enumerate(THINGS) for seed in range(3)}
    for (thing, seed), name in names.items():
        save_photo(tmp_path / "photos" / f"{name}.jpg", thing, seed)

    page = open_page(empty_library)
    page.goto("/")
    assert_accessible(page)
    page.get_by_label("Path of a folder").fill(str(tmp_path / "absent"))
    page.get_by_label("Download nothing").check()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#toast")).to_contain_text("cannot be read")
    page.get_by_label("Path of a folder").fill(str(tmp_path / "photos"))
    expect(page.get_by_label("Download nothing")).to_be_checked()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("link", name="All 9 photos")).to_be_visible()
    expect(page.locator("#job")).to_have_count(0)

    page.get_by_role("link", name="Library").click()
    for model in "things", "regions":
        page.get_by_label("Path of a model file").fill(str(tmp_path / f"{model}.npz"))
        page.get_by_role("button", name="Add model").click()
        expect(page.locator("#toast")).to_contain_text(f"Added “{model}”")

    ids = {key: photo_id(empty_library, name) for key, name in names.items()}
    search(page, "kite")
    assert set(shown_ids(page)[:3]) == {ids["kite", seed] for seed in range(3)}
    expect(tiles(page).first).to_contain_text("tagged kite")
    search(page, "sky grass -tag:ball")
    assert set(shown_ids(page)) == {ids[thing, seed] for thing in ("fence", "kite") for seed in range(3)}

    page.goto(f"/photos/{ids['kite', 1]}")
    page.locator(".tags").get_by_role("link", name="sky").hover()
    expect(page.locator(".region.lit")).to_have_attribute("data-tag", "sky")
    assert_accessible(page)
    photo = page.locator(".canvas").bounding_box()
    page.mouse.click(photo["width"] * 0.03, photo["height"] * 0.85)
    expect(page).to_have_url(re.compile(r"q=tag:grass"))

    page.locator("#upload").set_input_files(as_upload(crop_of("fence", 2)))
    expect(tiles(page).first.get_by_role("link", name="Match", exact=True)).to_be_visible()
    assert shown_ids(page)[0] == ids["fence", 2]
