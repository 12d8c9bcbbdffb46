"""What the pages do at their edges, without a browser."""

import html
import io
import os
import re
import sys
from urllib.parse import urlencode

import pytest
from PIL import Image

from tests.browser.steps import photo_id
from tests.painting import save_photo
from tests.webapp.forms import post
from webapp.pages import listings
from webapp.pages.lessons import Draft

FRAGMENT = {"HX-Request": "true", "HX-Request-Type": "partial"}


def tile_ids(response):
    return [int(found) for found in re.findall(r'class="open" href="/photos/(\d+)', response.text)]


def link(response, element_id):
    found = re.search(rf'<a [^>]*id="{element_id}"[^>]*>', response.text)
    return found and html.unescape(re.search(r'href="([^"]*)', found[0])[1])


def test_no_query_gives_an_error_page(client):
    for query in "(", 'a "b', "OR", "taken:never", "tag:", "*", "x" * 5000, "\0", "<script>":
        for url in "/search?", "/search/completions?", "/similar?photo=1&", "/teach/examples?name=x&":
            response = client.get(url + urlencode({"q": query}))
            assert response.status_code == 200, (url, query)
            assert "<script>" not in response.text


def test_a_bad_address_gets_a_page_that_says_why(client):
    for url, status in [
        ("/photos/999", 404),
        ("/photos/999/thumbnail", 404),
        ("/search?at=x", 400),
        ("/search?sort=size", 400),
        ("/search.csv?q=(", 400),
        ("/similar", 400),
        ("/similar?upload=gone", 404),
        ("/similar/uploads/gone", 404),
        ("/similar?photo=1&box=0,0,2,2", 400),
        ("/similar?photo=1&more=999", 404),
        ("/teach/lesson?name=&yes=1", 400),
        ("/teach/lesson?name=x&yes=1&regions=1.x", 400),
        ("/teach/lesson?name=x&yes=1&regions=1.200", 400),
        ("/tags?page=0", 400),
        ("/library/models/export?name=none", 404),
    ]:
        response = client.get(url)
        assert response.status_code == status, url
        assert re.search(r'id="error"[^>]*>\w+', response.text), url


def test_a_page_far_down_a_listing_is_bounded_and_links_both_ways(client, library, monkeypatch):
    monkeypatch.setattr(listings, "PAGE", 1)
    monkeypatch.setattr(listings, "MAX_LIMIT", 6)
    order = [hit.photo.id for hit in library.search("").hits]
    assert tile_ids(client.get("/search?at=3")) == order[:5]
    deep = client.get("/search?at=12")
    assert tile_ids(deep) == order[11:14]
    assert "at=10#at-10" in deep.text
    assert tile_ids(client.get("/search?at=11&earlier=yes", headers=FRAGMENT)) == order[10:11]
    assert tile_ids(client.get(link(deep, "more"), headers=FRAGMENT)) == order[14:15]
    assert tile_ids(client.get("/search?at=500")) == order[:1]


def test_stepping_goes_on_after_a_correction_takes_the_photo_out(client, library):
    first, second, third = (hit.photo.id for hit in library.search("tag:holiday").hits)
    library.corrections.set("holiday", [second], False)
    page = client.get(f"/photos/{second}?q=tag:holiday&at=1")
    assert link(page, "previous") == f"/photos/{first}?q=tag:holiday&at=0"
    assert link(page, "next") == f"/photos/{third}?q=tag:holiday&at=1"
    assert link(client.get(link(page, "next")), "next") is None


@pytest.mark.parametrize(
    ("query", "narrowed"), [("", "taken:2016"), ("a b", "a b taken:2016"), ("a OR b", "(a OR b) taken:2016")]
)
def test_a_facet_narrows_the_whole_query_and_comes_off_again(query, narrowed):
    search = listings.KeywordSearch(query).narrowed("taken:2016")
    assert search.query == narrowed
    assert search.without("taken:2016").query.strip("()") == query
    assert search.without("taken:201") is None


def test_a_viewer_sees_no_hidden_photo_and_no_operator_page(client, library, passwords):
    hidden, other = photo_id(library, "kite-0"), photo_id(library, "kite-1")
    library.corrections.hide_photos([hidden])
    post(client, "/sign-in", password=passwords["viewer"])

    for url in (
        "/",
        "/search",
        "/tags",
        f"/similar?photo={other}",
        f"/photos/{other}?hidden=yes&at=1",
    ):
        response = client.get(url)
        assert response.status_code == 200
        assert not re.search(
            rf"/photos/{hidden}\b|/corrections|/teach|/library", response.text.replace(str(library.path), "")
        )
    assert "kite-0" not in client.get("/search.csv").text
    for ending in "", "/thumbnail", "/preview", "/detail", "/download", "/similar":
        assert client.get(f"/photos/{hidden}{ending}").status_code == 404
    for url in (
        f"/similar?photo={hidden}",
        f"/similar?photo={other}&less={hidden}",
        f"/similar/match/{hidden}?photo={other}",
    ):
        assert client.get(url).status_code == 404
    for url in (
        "/duplicates",
        "/hidden",
        "/library",
        "/library/job",
        "/teach",
        "/teach/lesson?name=x&yes=1",
        "/teach/start?name=x",
    ):
        assert client.get(url).status_code == 403


def test_a_tiff_is_shown_as_a_jpeg_and_downloads_as_it_is(client, library, photos):
    Image.new("RGB", (90, 60), "teal").save(photos / "scan.tif")
    library.index()
    scan = library.photos.find(photos / "scan.tif")
    assert Image.open(io.BytesIO(client.get(f"/photos/{scan.id}/preview").data)).format == "JPEG"
    with client.get(f"/photos/{scan.id}/download") as download:
        assert download.data == (photos / "scan.tif").read_bytes()
        assert download.headers["Content-Disposition"] == "attachment; filename=scan.tif"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_markup_or_not_text_stay_text(client, library, photos):
    folder = photos / os.fsdecode(b'caf\xe9 "<i>')
    path = save_photo(
        folder / os.fsdecode(b"<i>\xff\n.jpg"), "ball", 30, keywords=("<i>", "=1+1"), camera="<i>"
    )
    (folder / "<i>.jpg").write_bytes(b"broken")
    library.index()
    odd = library.photos.find(path).id
    for url in "/", "/search?q=caf*", "/search/completions?q=i", "/tags", "/library", f"/photos/{odd}":
        response = client.get(url)
        assert response.status_code == 200
        assert "<i>" not in response.text
    for field_link in re.findall(r'href="(/search\?q=[^"]+)', client.get(f"/photos/{odd}").text):
        assert odd in tile_ids(client.get(html.unescape(field_link))), field_link
    with client.get(f"/photos/{odd}/download") as download:
        assert download.data == path.read_bytes()


def test_a_refused_form_returns_to_its_page_with_the_reason(client):
    for path, fields, message in [
        ("/corrections", {"name": "dog"}, "Select a photo"),
        ("/corrections", {"name": "!", "photo": "1"}, "letter or a digit"),
        ("/corrections/undo", {"token": "77"}, "too old"),
        ("/library/folders", {"path": "\0"}, "cannot be a path"),
        ("/library/folders/remove", {"folder": "elsewhere"}, "no longer"),
        ("/library/models", {"model": "absent.npz"}, "not a model file"),
        ("/similar", {}, "Choose a picture"),
    ]:
        assert re.search(rf'toast failed">\s*<span>[^<]*{message}', post(client, path, **fields).text), path


def test_a_folder_is_relocated_and_removed(client, library, photos):
    moved = photos.rename(photos.with_name("moved"))
    assert "cannot be reached" in client.get("/library").text
    post(client, "/library/folders/relocate", folder=str(photos), new=f' "{moved}" ')
    assert library.pictures.original(1).is_relative_to(moved)
    assert "Where are your photos?" in post(client, "/library/folders/remove", folder=str(moved)).text


def test_a_lesson_says_only_what_it_changes_and_saving_keeps_other_corrections(app, client, library):
    kites = [photo_id(library, f"kite-{seed}") for seed in range(4)]
    ball = photo_id(library, "ball-0")
    library.corrections.set("zorb", kites[:2], True, regions=[0])
    with app.test_request_context():
        draft = Draft.known("zorb")
        assert draft.url() == "/teach/lesson?name=zorb"
        draft = (
            draft.judged([kites[0]], None).toggled(kites[1], 0).judged([kites[2]], True).toggled(kites[2], 1)
        )
    library.corrections.set("zorb", [kites[3]], True)
    post(client, "/teach/save", **draft.parameters(), **{f"answer-{ball}": "no"})
    saved = library.teaching.examples("zorb")
    assert (set(saved.yes), saved.no, saved.regions) == ({*kites[1:]}, (ball,), {kites[2]: (1,)})


def test_only_half_a_word_is_finished_and_the_page_says_so_typed_or_entered(client, library):
    library.corrections.set("pigallery", [1], True)
    for headers in {"HX-Request": "true", "HX-Source": "form#search"}, {}:
        for query in "holi", "ball+holi", "new+y", "tag:holi":
            page = client.get(f"/search?q={query}", headers=headers).text
            assert "Showing <strong>" in page and "Nothing matched" not in page, query
        for query in "holiday", "new", "kite", "xyz", "pig", "words:holi", "ball+in":
            assert "Showing <strong>" not in client.get(f"/search?q={query}", headers=headers).text, query
    assert 'href="/search?q=words:holi"' in client.get("/search?q=holi").text


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("beach, sun,fun, ", {"beach", "sun", "fun"}),
        ("海、山; Sea;sea", {"海", "山", "sea"}),
        ('“Paris, Texas”, 1,000 steps, 12" single', {"Paris, Texas", "1,000 steps", '12" single'}),
        ("Washington, DC", {"Washington, DC"}),
    ],
)
def test_a_list_of_names_makes_several_tags_and_one_step_to_undo(client, library, typed, names):
    kite = photo_id(library, "kite-1")
    library.corrections.set("Washington, DC", [photo_id(library, "ball-1")], True)
    page = post(client, "/corrections", name=typed, photo=kite)
    assert {tag.name for tag in library.photos.get(kite).tags} == names
    post(client, "/corrections/undo", token=re.search(r'name="token" value="(\d+)', page.text)[1])
    assert library.photos.get(kite).tags == ()


def test_a_rejection_says_whether_there_was_anything_to_reject(client, library):
    plain, on_holiday = photo_id(library, "kite-1"), photo_id(library, "kite-0")
    for name, photo, said, rejected in [
        ("holidya", on_holiday, "No photo has the tag “holidya”", ()),
        ("holiday, holidya", on_holiday, "No photo has the tag “holidya”", ()),
        ("holiday", plain, "There was no “holiday” to take off", ("holiday",)),
        ("holiday", on_holiday, "Rejected “holiday” on 1 photo", ("holiday",)),
    ]:
        assert said in post(client, "/corrections", name=name, photo=photo, verdict="no").text
        assert library.photos.get(photo).rejected == rejected


def test_browsers_may_keep_scripts_whatever_becomes_of_the_session(client, passwords):
    script = re.search(r'src="(/static/[0-9a-f]{10}/js/main.js)"', client.get("/sign-in").text)[1]
    with client.get(script) as response:
        assert response.status_code == 200
        assert response.cache_control.immutable and "Cookie" not in response.vary
    assert not client.get(script.replace("main", "absent")).cache_control.immutable
