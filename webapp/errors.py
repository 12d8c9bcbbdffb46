"""Turns every error into JSON for the API, and into a page for people."""

from flask import Flask, Response, jsonify, make_response, request, url_for
from werkzeug.exceptions import BadRequest, HTTPException, NotFound, Unauthorized

from annotate.errors import NotFoundError, SightwordsError
from webapp.pages.errors import error_page
from webapp.security.gate import is_api_request


def register_error_handlers(app: Flask) -> None:
    app.register_error_handler(HTTPException, _answer)
    app.register_error_handler(SightwordsError, lambda error: _answer(BadRequest(_worded(error))))
    app.register_error_handler(NotFoundError, lambda error: _answer(NotFound(_worded(error))))


def _worded(error: SightwordsError) -> str:
    return str(error) if is_api_request() else error.cause


def _answer(error: HTTPException) -> Response:
    status = error.code or 500
    if is_api_request():
        response = make_response(jsonify(error=error.description), status)
    elif isinstance(error, Unauthorized):
        return _ask_to_sign_in()
    else:
        is_stock = error.description == type(error).description
        response = make_response(error_page(status, None if is_stock else str(error.description)))
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _ask_to_sign_in() -> Response:
    if "HX-Request" in request.headers:
        # A redirect would put the sign-in page inside the fragment's target.
        return Response(status=401, headers={"HX-Refresh": "true"})
    query = request.query_string.decode(errors="replace")
    wanted = (request.path + "?" + query).removesuffix("?") if request.method == "GET" else None
    return Response(status=303, headers={"Location": url_for("access.sign_in", next=wanted)})
