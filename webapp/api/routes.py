"""Makes a route of a plain function: its signature says what it reads, and what it answers."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_type_hints

from flask import jsonify, request
from werkzeug import Response
from werkzeug.exceptions import UnsupportedMediaType

from annotate.errors import SightwordsError
from webapp.api.parameters import Parameter
from webapp.documents import to_json
from webapp.security.credentials import Role

Function = TypeVar("Function", bound=Callable[..., object])

BODY_METHODS = ("POST", "PUT", "PATCH")
FORM_TYPES = ("multipart/form-data", "application/x-www-form-urlencoded")


@dataclass(frozen=True)
class Argument:
    name: str
    parameter: Parameter
    default: object

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    """Below /api, with an argument's name in braces where it stands in the path."""
    role: Role
    function: Callable[..., object]
    arguments: tuple[Argument, ...]
    returns: Any
    media_type: str
    status: int

    def in_path(self, argument: Argument) -> bool:
        return f"{{{argument.name}}}" in self.path

    def answer(self, path_values: dict[str, list[str]]) -> Response:
        given = self._given() | path_values
        values = {}
        for argument in self.arguments:
            if found := [value for value in given.get(argument.name, []) if value != ""]:
                if any(argument.parameter.is_file == isinstance(value, str) for value in found):
                    how = "as a file, in a multipart form" if argument.parameter.is_file else "as text"
                    raise SightwordsError(f"{argument.name} must be sent {how}.")
                values[argument.name] = argument.parameter.parse(argument.name, found)
            elif argument.required:
                raise SightwordsError(f"{argument.name} is missing.")
        result = self.function(**values)
        if isinstance(result, Response):
            return result
        response = jsonify(to_json(result))
        response.status_code = self.status
        return response

    def _given(self) -> dict[str, list[Any]]:
        given: dict[str, list[Any]] = dict(request.args.lists())
        if self.method not in BODY_METHODS:
            return given
        if request.mimetype in FORM_TYPES:
            body: dict[str, list[Any]] = {**dict(request.form.lists()), **dict(request.files.lists())}
        elif not request.get_data():
            body = {}
        elif request.is_json:
            body = _json_fields(request.get_data())
        else:
            raise UnsupportedMediaType("Send application/json, or a form.")
        known = [argument.name for argument in self.arguments]
        if strange := [name for name in body if name not in known]:
            # Left unsaid, a misspelt field would make a change other than the one that was meant.
            raise SightwordsError(
                f"There is no field {strange[0][:40]!r}. The fields are: {', '.join(known) or 'none'}. "
                "JSON needs the header `Content-Type: application/json`."
            )
        return given | body


def _json_fields(data: bytes) -> dict[str, list[Any]]:
    """Spells a JSON object as a form would, so that one parser serves both."""
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise SightwordsError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise SightwordsError("The body must be a JSON object.")
    return {
        name: [_spell(name, item) for item in (value if isinstance(value, list) else [value])]
        for name, value in fields.items()
    }


def _spell(name: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise SightwordsError(f"{name[:40]} must be a plain value, or a list of them.")
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


@dataclass
class Routes:
    """The routes of one topic."""

    topic: str
    routes: list[Route] = field(default_factory=list)

    def add(
        self, method: str, path: str, role: Role, *, media_type: str = "application/json", status: int = 200
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            hints = get_type_hints(function, include_extras=True)
            arguments = tuple(
                Argument(name, hints[name].__metadata__[0], parameter.default)
                for name, parameter in inspect.signature(function).parameters.items()
            )
            self.routes.append(
                Route(method, path, role, function, arguments, hints["return"], media_type, status)
            )
            return function

        return register
