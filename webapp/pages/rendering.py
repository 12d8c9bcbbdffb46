"""How views answer: with a page, a fragment of one, or a message and the way back."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import islice
from typing import Any, ParamSpec

from flask import flash, get_flashed_messages, redirect, render_template, request
from werkzeug import Response

from annotate.errors import SightwordsError
from webapp.security.csrf import TOKEN_FIELD
from webapp.security.gate import current_role
from webapp.security.sign_in import local_url

Arguments = ParamSpec("Arguments")

MOST_OFFERED = 2000
LONGEST_MESSAGE = 400
LONGEST_FORM = 2000
"""Messages travel in the session cookie, which holds 4 KB."""


def render(template: str, **context: Any) -> Response:
    # A file's name need not be valid text.
    html = render_template(template, **context).encode(errors="replace")
    return Response(html, mimetype="text/html", headers={"Vary": "HX-Request-Type"})


def offered(values: Iterable[str]) -> Response:
    """The options of a field's <datalist>."""
    return render("parts/options.html", values=islice(values, MOST_OFFERED))


def wants_fragment() -> bool:
    return request.headers.get("HX-Request-Type") == "partial"


def announce(text: str, *, undo: int | None = None) -> None:
    """Shows a message on the next page, with an Undo button if there is a token for it."""
    message: Any = {"text": text[:LONGEST_MESSAGE], "undo": undo}
    flash(message)


def latest_message() -> Any:
    """A page that is fetched in the background shows none, so it leaves them for one that will."""
    in_background = "HX-Request" in request.headers and "HX-Boosted" not in request.headers
    return None if in_background or not current_role() else next(reversed(get_flashed_messages()), None)


def refused(field: str) -> str:
    """What the form that has just been refused held, for its page to fill in again."""
    return str((latest_message() or {}).get("fields", {}).get(field, ""))


def refused_photos() -> set[int]:
    return {int(each) for each in re.findall(r"[0-9]{1,10}", refused("photo"))}


def _refuse(cause: str) -> Response:
    message: Any = {"text": cause[:LONGEST_MESSAGE], "failed": True}
    if "HX-Request" in request.headers:  # the page stays as it is, with all that was typed or ticked
        response = render("parts/toast.html", latest_message=lambda: message)
        response.headers["HX-Reswap"] = "none"
        return response
    kept: dict[str, str] = message.setdefault("fields", {})
    for field in set(request.values) - {TOKEN_FIELD}:
        value = ",".join(request.values.getlist(field))
        if len(ascii([kept, field, value])) <= LONGEST_FORM:
            kept[field] = value
    flash(message)
    return go_back()


def go_back() -> Response:
    """To the page whose form was sent."""
    return redirect(local_url(re.sub(r"^\w+://[^/]*", "", request.referrer or "")), 303)


def form_view(view: Callable[Arguments, Response | None]) -> Callable[Arguments, Response]:
    """For a form's view. It returns to the form's page unless the view says where. A refusal says why."""

    @wraps(view)
    def answer(*arguments: Arguments.args, **named: Arguments.kwargs) -> Response:
        try:
            return view(*arguments, **named) or go_back()
        except SightwordsError as error:
            return _refuse(error.cause)

    return answer
