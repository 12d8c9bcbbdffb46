"""Passwords, sessions, tokens and roles."""

import os
import re

import pytest
from werkzeug.exceptions import TooManyRequests

from annotate.errors import SightwordsError
from tests.webapp.api.described import operations
from tests.webapp.forms import form_token, sign_in
from webapp.security import throttle
from webapp.security.credentials import CredentialFile
from webapp.security.sign_in import local_url


def routes(app):
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in ("static", "access.sign_in", "access.sign_out"):
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield method, re.sub("<.*?>", "1", rule.rule)


def test_with_a_password_no_route_answers_a_stranger_even_on_loopback(app, client, passwords):
    for method, path in routes(app):
        answer = client.open(path, method=method)
        if path.startswith("/shared/"):  # without a link's secret
            assert answer.status_code == 404
        elif path.startswith("/api/"):
            assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
        else:
            assert (answer.status_code, answer.location.partition("?")[0]) == (303, "/sign-in")


def test_signing_in_returns_to_the_page_and_signing_out_ends_it(client, passwords):
    assert client.get("/photos/1?q=ball").location == "/sign-in?next=/photos/1?q%3Dball"
    assert sign_in(client, "not the password").status_code == 401
    assert sign_in(client, passwords["operator"], "/photos/1?q=ball").location == "/photos/1?q=ball"
    assert client.get("/api/folders").status_code == 200
    client.post("/sign-out", data={"csrf_token": form_token(client, "/")})
    assert client.get("/api/folders").status_code == 401


@pytest.mark.parametrize("target", ["//x.example", "/\\x.example", "https://x.example", "/\t/x.example", ""])
def test_signing_in_never_leads_to_another_site(target):
    assert local_url(target) == "/"


def test_any_name_is_served_with_a_password_and_tls_secures_the_cookie(client, passwords):
    answer = sign_in(client, passwords["viewer"], base_url="https://photos.example")
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert "Strict-Transport-Security" in answer.headers
    assert client.get("/api/search", base_url="https://photos.example").json["total"] == 18


def test_a_cookie_alone_changes_nothing_through_the_api(client, passwords):
    sign_in(client, passwords["operator"])
    assert client.post("/api/photos/hide", json={"photos": [1]}).status_code == 403
    headers = {"X-CSRF-Token": form_token(client, "/")}
    assert client.post("/api/photos/hide", json={"photos": [1]}, headers=headers).status_code == 200


def test_a_new_password_ends_that_roles_sessions(app, library, passwords):
    clients = {role: app.test_client() for role in passwords}
    for role, client in clients.items():
        sign_in(client, passwords[role])
    CredentialFile(library.path).set_password("viewer", passwords["viewer"])
    assert clients["viewer"].get("/api/search").status_code == 401
    assert clients["operator"].get("/api/search").status_code == 200


def test_a_token_works_until_it_is_removed(client, library, with_token):
    operator = with_token("operator")
    assert operator.post("/api/photos/hide", json={"photos": [1]}).status_code == 200
    for wrong in "Bearer", "Bearer sw_nö", "Basic eDp5":
        assert client.get("/api/search", headers={"Authorization": wrong}).status_code == 401
    CredentialFile(library.path).remove_token("operator")
    assert operator.get("/api/search").status_code == 401


def test_a_viewer_can_only_search(app, client, library, passwords):
    sign_in(client, passwords["viewer"])
    headers = {"X-CSRF-Token": form_token(client, "/")}
    allowed = {
        path
        for method, path in routes(app)
        if method != "GET" and client.open(path, method=method, headers=headers).status_code != 403
    }
    assert allowed == {"/api/similar", "/api/photos/1/match", "/similar"}
    for route in (route for route in operations(client) if route.role == "operator"):
        assert client.open(route.path.format(id=1), method=route.method, headers=headers).status_code == 403
    assert client.get("/library").status_code == 403
    assert set(client.get("/api/status").json) == {"features", "photos", "busy", "pending"}


def test_to_a_viewer_a_hidden_photo_does_not_exist(app, library, photos, with_token):
    viewer, operator = with_token("viewer"), with_token("operator")
    path = photos / "balls" / "ball-1.jpg"
    hidden = library.photos.find(path).id
    other = library.photos.find(photos / "balls" / "ball-2.jpg").id
    library.corrections.set("secret", [hidden], True)
    library.corrections.hide_photos([hidden])

    for rule in app.url_map.iter_rules():
        if "<int:" in rule.rule and "GET" in rule.methods:
            url = re.sub("<.*?>", str(hidden), rule.rule)
            assert viewer.get(url, query_string={"photo": other}).status_code in (403, 404), rule
    for url in f"/similar?photo={hidden}", f"/similar/match/{other}?photo={hidden}":
        assert (viewer.get(url).status_code, operator.get(url).status_code) == (404, 200)
    for fields in {"photo": hidden}, {"photo": other, "more": [hidden]}, {"photo": other, "less": [hidden]}:
        assert viewer.post("/api/similar", json=fields).status_code == 404
    assert viewer.post(f"/api/photos/{hidden}/match", json={"photo": other}).status_code == 404
    with path.open("rb") as file:
        assert hidden not in [
            hit["id"] for hit in viewer.post("/api/similar", data={"image": file}).json["hits"]
        ]
    for url in "/api/search?facets=true", "/api/tags", "/api/complete?q=secr", "/api/search?q=secre", "/":
        assert "secret" not in viewer.get(url).text, url
    assert viewer.get("/api/status").json["photos"] == 17
    assert operator.get(f"/api/photos/{hidden}").json["hidden"]


def test_guessing_is_held_up_for_that_client_alone(app, client, passwords):
    for _ in range(throttle.FAILURES_PER_CLIENT - 1):
        assert sign_in(client, "a wrong guess").status_code == 401
    assert sign_in(client, passwords["viewer"]).status_code == 303, "which wins no more guesses"
    assert sign_in(client, "a wrong guess").status_code == 401
    refused = sign_in(client, passwords["operator"])
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= throttle.WINDOW_SECONDS
    elsewhere = {"REMOTE_ADDR": "192.0.2.1"}
    assert sign_in(app.test_client(), passwords["operator"], environ_overrides=elsewhere).status_code == 303


def test_guessing_from_many_addresses_is_held_up_for_a_while():
    now = [0.0]
    limit = throttle.Throttle(lambda: now[0])
    for client in range(throttle.FAILURES_IN_ALL):
        limit.begin(str(client))
    with pytest.raises(TooManyRequests):
        limit.begin("another")
    now[0] = throttle.WINDOW_SECONDS
    assert limit.begin("another") == (now[0], "another")


def test_secrets_are_stored_hashed_and_private(library):
    file = CredentialFile(library.path)
    file.set_password("operator", "cre\u0300me bru\u0302le\u0301e")
    token = file.add_token("script", "viewer")
    assert file.read().role_of_password("crème brûlée") == "operator"
    assert file.read().passwords["operator"].startswith("scrypt:32768:")
    assert token not in file.path.read_text()
    assert os.name != "posix" or file.path.stat().st_mode & 0o077 == 0


def test_passwords_that_would_weaken_the_server_are_refused(library, empty_library, passwords):
    with pytest.raises(SightwordsError, match="cannot share"):
        CredentialFile(library.path).set_password("viewer", passwords["operator"])
    with pytest.raises(SightwordsError, match="from 8"):
        CredentialFile(library.path).set_password("viewer", "short")
    with pytest.raises(SightwordsError, match="operator's password first"):
        CredentialFile(empty_library.path).set_password("viewer", "long enough")


@pytest.mark.parametrize("damage", ["", "[]", '{"passwords": {}}'])
def test_damaged_credentials_let_nobody_in(client, library, passwords, damage):
    CredentialFile(library.path).path.write_text(damage)
    answer = client.get("/api/search")
    assert answer.status_code == 400
    assert "credentials.json" in answer.json["error"]
