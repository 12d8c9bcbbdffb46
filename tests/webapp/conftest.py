"""Clients of the application, and a way to run commands."""

import json

import pytest
from click.testing import CliRunner

from webapp.app import create_app
from webapp.cli import main
from webapp.security import credentials
from webapp.security.credentials import CredentialFile


@pytest.fixture
def app(library):
    return create_app(library)


@pytest.fixture
def client(app):
    """On loopback, while there is no password."""
    return app.test_client()


@pytest.fixture
def passwords(library, monkeypatch):
    """Gives both roles a password, hashed cheaply, and returns them by role."""
    scrypt = credentials.generate_password_hash
    monkeypatch.setattr(credentials, "generate_password_hash", lambda text: scrypt(text, "scrypt:256:8:1"))
    chosen = {"operator": "open sesame", "viewer": "just looking"}
    for role, password in chosen.items():
        CredentialFile(library.path).set_password(role, password)
    return chosen


@pytest.fixture
def with_token(app, library, passwords):
    """`with_token(role)` is a client that sends a bearer token."""

    def make(role):
        client = app.test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = "Bearer " + CredentialFile(library.path).add_token(
            role, role
        )
        return client

    return make


@pytest.fixture
def run(library):
    """`run(*arguments)` runs a command on `library`, and checks its exit status."""

    def invoke(*arguments, status=0, input=None):
        result = CliRunner().invoke(
            main,
            [str(argument) for argument in arguments],
            input=input,
            env={"SIGHTWORDS_LIBRARY": str(library.path)},
            catch_exceptions=False,
        )
        assert status is None or result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def run_json(run):
    return lambda *arguments, **settings: json.loads(run(*arguments, "--json", **settings).stdout)
