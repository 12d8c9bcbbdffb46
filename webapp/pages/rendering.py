"""How views answer: with a page, a fragment of one, or a message and the way back."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from flask import flash, redirect, render_template, request
from werkzeug import Response

from annotate.errors import SightwordsError
from webapp.security.sign_in import local_url

Arguments = ParamSpec("Arguments")

LONGEST_MESSAGE = 300
"""Messages travel in the session cookie, which holds 4 KB."""


def render(template: str, **context: Any) -> Response:
    # A file's name need not be valid text.
    html = render_template(template, **context).encode(errors="replace")
    return Response(html, mimetype="text/html", headers={"Vary": "HX-Request-Type"})


def jpeg_response(etag: str, make: Callable[[], bytes]) -> Response:
    """A browser may ask each time that it shows a picture, so saying that it is unchanged must be cheap."""
    unchanged = request.if_none_match.contains_weak(etag)
    response = Response(status=304) if unchanged else Response(make(), mimetype="image/jpeg")
    response.set_etag(etag)
    return response


def wants_fragment() -> bool:
    return request.headers.get("HX-Request-Type") == "partial"


def announce(text: str, *, undo: int | None = None, failed: bool = False) -> None:
    """Shows a message on the next page, with an Undo button if there is a token for it."""
    message: Any = {"text": text[:LONGEST_MESSAGE], "undo": undo, "failed": failed}
    flash(message)


def go_back() -> Response:
    """To the page whose form was sent."""
    return redirect(local_url(re.sub(r"^\w+://[^/]*", "", request.referrer or "")), 303)


def form_view(view: Callable[Arguments, Response | None]) -> Callable[Arguments, Response]:
    """For a form's view. It returns to the form's page unless the view says where, and so does a refusal."""

    @wraps(view)
    def answer(*arguments: Arguments.args, **named: Arguments.kwargs) -> Response:
        try:
            return view(*arguments, **named) or go_back()
        except SightwordsError as error:
            announce(str(error), failed=True)
            return go_back()

    return answer
