"""Gathers a request's arguments from its URL and its body, which may be JSON or a form."""

import json
from collections.abc import Mapping
from typing import Any

from flask import request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import UnsupportedMediaType

from annotate.errors import SightwordsError

BODY_METHODS = ("POST", "PUT", "PATCH")
FORM_TYPES = ("multipart/form-data", "application/x-www-form-urlencoded")


def read_arguments(model: type[BaseModel], path: Mapping[str, int]) -> dict[str, Any]:
    """The values of the model's fields. An empty value counts as none, as an empty box in a form does."""
    body = _body() if request.method in BODY_METHODS else {}
    if unknown := [name for name in body if name not in model.model_fields]:
        # Left unsaid, a misspelt field would make a change other than the one that was meant.
        known = ", ".join(model.model_fields) or "none"
        raise SightwordsError(
            f"There is no field {unknown[0][:40]!r}. The fields are: {known}. "
            "JSON needs the header `Content-Type: application/json`."
        )
    given = dict(request.args.lists()) | body | {name: [str(value)] for name, value in path.items()}
    filled = {name: kept for name, values in given.items() if (kept := [one for one in values if one != ""])}
    try:
        return vars(model.model_validate(filled))
    except ValidationError as errors:
        first = errors.errors()[0]
        if first["type"] == "missing":
            raise SightwordsError(f"{first['loc'][0]} is missing.") from None
        raise first["ctx"]["refusal"] from None


def _body() -> dict[str, list[Any]]:
    if request.mimetype in FORM_TYPES:
        return {**dict(request.form.lists()), **dict(request.files.lists())}
    if not request.get_data():
        return {}
    if not request.is_json:
        raise UnsupportedMediaType("Send application/json, or a form.")
    try:
        fields = json.loads(request.get_data())
    except (ValueError, RecursionError) as error:
        raise SightwordsError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise SightwordsError("The body must be a JSON object.")
    return {
        name: [_as_form_text(name, item) for item in (value if isinstance(value, list) else [value])]
        for name, value in fields.items()
    }


def _as_form_text(name: str, value: object) -> str:
    """Spells a JSON value as a form would, so that one parser serves both."""
    if isinstance(value, list | dict):
        raise SightwordsError(f"{name[:40]} must be a plain value, or a list of them.")
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
