"""For every route: who may use it, and how long a browser may keep its answer."""

import re

import pytest

from tests.webapp.api.described import operations
from tests.webapp.forms import form_token, sign_in
from webapp.security.audiences import API_TWINS, OPEN_TO_ANYONE

PICTURES = ("/thumbnail", "/preview", "/detail")


def address(rule, token="1"):
    return re.sub("<.*?>", "1", rule.rule.replace("<token>", token))


@pytest.fixture
def viewer(client, passwords):
    sign_in(client, passwords["viewer"])
    client.environ_base["HTTP_X_CSRF_TOKEN"] = form_token(client, "/")
    return client


def test_a_viewer_is_refused_a_page_just_when_the_api_refuses_its_twin(app, viewer):
    refused = {}
    for route in operations(viewer):
        refused[route.name] = viewer.open(route.path.format(id=1), method=route.method).status_code == 403
        assert refused[route.name] == (route.role == "operator"), route.name
    assert API_TWINS.keys() <= app.view_functions.keys()
    for rule in app.url_map.iter_rules():
        if not rule.rule.startswith("/api/") and rule.endpoint not in OPEN_TO_ANYONE:
            expected = refused[API_TWINS[rule.endpoint]] if rule.endpoint in API_TWINS else True
            for method in rule.methods:
                assert (viewer.open(address(rule), method=method).status_code == 403) == expected, rule
    assert viewer.get("/duplicates").status_code == 403


def test_the_menu_offers_a_viewer_only_what_opens(viewer):
    menu = re.search(r'<nav id="rail".*?</nav>', viewer.get("/").text, re.DOTALL)[0]
    links = re.findall(r'<a href="(/[^"]*)"', menu)
    assert "/tags" in links
    assert {viewer.get(link).status_code for link in links} == {200}


def test_with_no_password_only_versioned_pictures_are_reused_unasked(app, client, library):
    token = library.shares.add([1]).token
    for rule in app.url_map.iter_rules():
        if "GET" in rule.methods and rule.endpoint != "static":
            kept = "max-age=3600" if rule.rule.endswith(PICTURES) else "no-cache"
            assert client.get(address(rule, token) + "?v=1").headers["Cache-Control"] == f"private, {kept}", (
                rule
            )
    assert client.get("/photos/1/thumbnail").headers["Cache-Control"] == "private, no-cache"


def test_with_a_password_only_pictures_are_stored(app, with_token, library):
    operator, token = with_token("operator"), library.shares.add([1]).token
    for rule in app.url_map.iter_rules():
        if "GET" in rule.methods and rule.endpoint != "static":
            kept = "no-cache" if rule.rule.endswith(PICTURES) else "no-store"
            assert (
                operator.get(address(rule, token) + "?v=1").headers["Cache-Control"] == f"private, {kept}"
            ), rule


@pytest.mark.parametrize("url", ["/photos/1/thumbnail", "/photos/1/preview", "/api/photos/1/preview"])
def test_a_stored_picture_is_confirmed_only_while_it_may_be_seen(url, viewer, library):
    stored = {"If-None-Match": viewer.get(url).headers["ETag"]}
    assert viewer.get(url, headers=stored).status_code == 304
    assert viewer.get(url.replace("1", "2"), headers=stored).status_code == 200
    library.corrections.hide_photos([1])
    assert viewer.get(url, headers=stored).status_code == 404
    library.corrections.hide_photos([1], False)
    assert viewer.post("/sign-out").headers["Clear-Site-Data"] == '"cache"'
    assert viewer.get(url, headers=stored).status_code in (303, 401)


def test_the_thumbnail_that_stands_in_for_a_preview_is_not_kept(client, photos):
    photos.rename(photos.with_name("unplugged"))
    stand_in = client.get("/photos/1/preview")
    assert stand_in.data == client.get("/photos/1/thumbnail").data
    assert "ETag" not in stand_in.headers


def test_a_viewer_learns_nothing_of_hidden_tags_or_of_a_photo_having_been_locked(viewer, library):
    photo_id = library.search("tag:holiday").hits[0].photo.id
    for name, verdict in (("surprise", True), ("quarrel", False)):
        library.corrections.set(name, [photo_id], verdict)
    library.exchange.export_sidecars()
    library.index()
    for name in ("surprise", "quarrel", "holiday"):
        library.tag_naming.hide(name)
    for url in (f"/api/photos/{photo_id}", f"/photos/{photo_id}", "/api/search"):
        assert not re.findall('(?i)surprise|quarrel|holiday|"private"', viewer.get(url).text), url
