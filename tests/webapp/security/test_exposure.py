"""Who gets in: the host, proxies, other sites, headers and sizes."""

import io
import re

import pytest

from indexer.library import Library
from tests.webapp.forms import form_token
from webapp.app import create_app
from webapp.security import limits
from webapp.security.addresses import client_network, is_loopback

CORRECTION = {"name": "toy", "photos": [1]}


def user_tags(library):
    return [tag.name for tag in library.photos.get(1).tags if tag.source == "user"]


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8765", "127.0.0.1:8765", "[::1]:8765", "[::1]"])
def test_loopback_needs_no_password(client, host):
    assert client.get("/api/status", headers={"Host": host}).json["photos"] == 18


def test_any_other_name_or_address_needs_a_password(client):
    hosts = ["photos.example", "localhost.example", "127.0.0.1.example:8765", "192.0.2.1", "0.0.0.0:8765"]
    for path in "/", "/api/search", "/photos/1/thumbnail", "/sign-in", "/nothing":
        answers = [client.get(path, headers={"Host": host}) for host in hosts]
        answers.append(client.get(path, environ_overrides={"REMOTE_ADDR": "192.0.2.1"}))
        for answer in answers:
            assert answer.status_code == 403
            assert "sightwords password" in answer.text
            assert str(client.application.extensions["library"].path.parent) not in answer.text


def test_a_malformed_host_is_refused(client):
    assert client.get("/api/status", environ_overrides={"HTTP_HOST": "localhost@x"}).status_code == 400


@pytest.mark.parametrize("header", ["Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP"])
def test_a_proxy_does_not_get_in_without_a_password(client, header):
    assert client.get("/api/search", headers={header: "127.0.0.1"}).status_code == 403


def test_a_proxy_that_adds_no_header_is_known_by_its_protocol(client):
    old = {"SERVER_PROTOCOL": "HTTP/1.0"}
    assert (
        client.get("/api/search", headers={"Connection": "close"}, environ_overrides=old).status_code == 403
    )
    assert client.get("/api/search", environ_overrides=old).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_changes_nothing(client, library, headers):
    assert client.post("/api/corrections", data=CORRECTION, headers=headers).status_code == 403
    assert client.post("/api/corrections", json=CORRECTION, headers=headers).status_code == 403
    assert user_tags(library) == []


@pytest.mark.parametrize("headers", [{}, {"Origin": "http://localhost"}, {"Sec-Fetch-Site": "same-origin"}])
def test_programs_and_the_site_itself_need_no_token_for_the_api(client, library, headers):
    assert client.post("/api/corrections", json=CORRECTION, headers=headers).status_code == 200
    assert user_tags(library) == ["toy"]


def test_every_form_needs_the_token(app, client, library):
    forms = [rule for rule in app.url_map.iter_rules() if "POST" in rule.methods and "/api/" not in rule.rule]
    assert len(forms) > 10
    token = form_token(client, "/photos/1")
    for rule in forms:
        for sent in "", "wrông":
            assert client.post(re.sub("<.*?>", "1", rule.rule), data={"csrf_token": sent}).status_code == 403

    form = {"name": "toy", "photo": 1, "verdict": "yes", "csrf_token": token}
    assert app.test_client().post("/corrections", data=form).status_code == 403, "another session's token"
    assert client.post("/corrections", data=form).status_code == 303
    assert user_tags(library) == ["toy"]


@pytest.mark.parametrize("path", ["/", "/api/search", "/photos/1/thumbnail?v=1", "/nothing", "/api/nothing"])
def test_every_answer_restricts_the_browser(client, path):
    answer = client.get(path)
    policy = answer.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert answer.cache_control.private
    assert "Access-Control-Allow-Origin" not in answer.headers


def test_each_library_has_a_secret_of_its_own_that_lasts(app, library, empty_library):
    assert len(app.secret_key) == 64
    assert create_app(Library(library.path)).secret_key == app.secret_key
    assert create_app(empty_library).secret_key != app.secret_key


class Unread(io.BytesIO):
    def read(self, *_):
        raise AssertionError("The body was read.")

    readinto = read


@pytest.mark.parametrize(
    ("content_type", "limit", "said"),
    [
        ("multipart/form-data; boundary=x", limits.MAX_UPLOAD_BYTES, "256 MB"),
        ("application/json", limits.MAX_BODY_BYTES, "1 MB"),
        ("application/x-www-form-urlencoded", limits.MAX_BODY_BYTES, "1 MB"),
    ],
)
def test_a_body_past_its_limit_is_refused_unread(client, content_type, limit, said):
    environ = {"wsgi.input": Unread(), "CONTENT_LENGTH": str(limit + 1), "CONTENT_TYPE": content_type}
    answer = client.post("/api/similar", environ_overrides=environ)
    assert answer.status_code == 413
    assert said in answer.json["error"]


def test_addresses():
    assert all(map(is_loopback, ["127.0.0.2", "::1", "::ffff:127.0.0.1", "localhost."]))
    assert not any(map(is_loopback, ["", "0.0.0.0", "::", "192.0.2.1", "localhost.example"]))
    assert client_network("2001:db8::1") == client_network("2001:db8::2") != client_network("2001:db8:1::1")
    assert client_network("::ffff:192.0.2.1") == client_network("192.0.2.1") != client_network("192.0.2.2")


@pytest.mark.parametrize(
    ("referrer", "target"),
    [
        ("http://localhost/photos/1?q=a", "/photos/1?q=a"),
        ("http://localhost//x.example", "/"),
        ("http://[", "/"),
    ],
)
def test_a_form_returns_only_to_this_site(client, referrer, target):
    token = form_token(client, "/photos/1")
    assert (
        client.post("/corrections", data={"csrf_token": token}, headers={"Referer": referrer}).location
        == target
    )
