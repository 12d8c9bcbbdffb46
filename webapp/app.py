"""The application factory."""

import hashlib
import mimetypes
from datetime import timedelta
from functools import cache
from pathlib import Path

from flask import Flask
from werkzeug.routing import IntegerConverter, Map

from indexer.library import Library
from webapp.api.blueprint import blueprint as api
from webapp.arguments import MAX_ID
from webapp.errors import register_error_handlers
from webapp.pages.blueprints import BLUEPRINTS
from webapp.security import csrf, gate, headers, limits, sign_in
from webapp.security.audiences import audiences
from webapp.security.credentials import CredentialFile
from webapp.security.throttle import Throttle
from webapp.templating import FlatEnvironment, remember_addresses, remember_fixed_parts

PACKAGE = Path(__file__).parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
"""The wheel holds templates/ and static/ inside this package; a checkout, beside it."""
SESSION_LIFETIME = timedelta(days=30)


class _IdConverter(IntegerConverter):
    regex = "[0-9]{1,10}"

    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, max=MAX_ID)


@cache
def _static_digest() -> str:
    """It is part of their addresses, so browsers may keep scripts and styles, and not ask at each page."""
    files = sorted(path for path in (ASSETS / "static").rglob("*") if path.is_file())
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()[:10]


def create_app(library: Library) -> Flask:
    # Windows' registry may call scripts plain text, which browsers then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(
        __name__,
        template_folder=ASSETS / "templates",
        static_folder=ASSETS / "static",
        static_url_path=f"/static/{_static_digest()}",
    )
    app.jinja_environment = FlatEnvironment
    remember_addresses(app)
    remember_fixed_parts(app)
    app.extensions["library"] = library
    library.catalog.read_by_mapping()
    app.teardown_request(lambda _: library.catalog.hand_on())
    app.url_map.converters["int"] = _IdConverter
    _protect(app, CredentialFile(library.path))
    register_error_handlers(app)
    for blueprint in (sign_in.blueprint, api, *BLUEPRINTS):
        app.register_blueprint(blueprint)
    app.extensions["audiences"] = audiences(app)
    return app


def _protect(app: Flask, credentials: CredentialFile) -> None:
    app.extensions.update(credentials=credentials, throttle=Throttle())
    app.config.update(
        SECRET_KEY=credentials.session_key(),
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=SESSION_LIFETIME,
        MAX_FORM_MEMORY_SIZE=limits.MAX_BODY_BYTES,
    )
    app.session_interface = headers.Sessions()
    app.before_request(limits.limit_body)
    app.before_request(gate.admit)
    app.after_request(headers.add_headers)
    for helper in csrf.csrf_token, gate.current_role, gate.is_operator, gate.is_signed_in, gate.may_use:
        app.add_template_global(helper)
