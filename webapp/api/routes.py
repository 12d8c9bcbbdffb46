"""Registers the API's routes with Flask, and with SpecTree, which writes their OpenAPI description."""

from collections.abc import Callable
from importlib.metadata import version
from inspect import signature
from typing import Any, TypeVar, get_args

from flask import Blueprint, jsonify
from pydantic import BaseModel, create_model
from spectree import SpecTree
from spectree.plugins.flask_plugin import FlaskPlugin
from werkzeug import Response

from webapp.api.reading import BODY_METHODS, read_arguments
from webapp.api.schemas import Answers, SchemaWriter, schema_name
from webapp.documents import ErrorDocument, to_json
from webapp.security.credentials import Role

View = TypeVar("View", bound=Callable[..., object])


class _KeywordPlugin(FlaskPlugin):
    """Calls a view with its arguments by name.

    SpecTree's own plugin takes broken JSON for an empty object, reads a download into memory, and cannot
    answer with a file name that is not UTF-8.
    """

    def validate(self, *route: Any, **path: Any) -> Response | tuple[Response, int]:
        view, query, json, form, _headers, _cookies, answers, *_settings = route
        answer = view(**read_arguments(form or json or query, path))
        return answer if isinstance(answer, Response) else (jsonify(to_json(answer)), answers.status)


spectree = SpecTree(
    backend=_KeywordPlugin,
    model_adapter=SchemaWriter(),  # type: ignore[arg-type]
    naming_strategy=schema_name,
    nested_naming_strategy=lambda parent, child: child,
    validation_error_model=ErrorDocument,
    mode="strict",
    annotations=False,
    title="Sightwords",
    version=version("sightwords"),
    description="A server with a password needs a bearer token. One without answers on loopback.",
    security_schemes=[{"name": "token", "data": {"type": "http", "scheme": "bearer"}}],
    security=[{}, {"token": []}],
)


class Routes(Blueprint):
    """The routes of one topic."""

    def __init__(self, topic: str) -> None:
        super().__init__(topic, __name__)

    def add(
        self, method: str, rule: str, role: Role, *, media_type: str = "application/json", status: int = 200
    ) -> Callable[[View], View]:
        """The view's annotations say what it reads and answers, and its docstring what it does."""

        def register(view: View) -> View:
            returns = signature(view).return_annotation
            described = spectree.validate(
                **_argument_models(view, method),
                resp=Answers(status, None if returns is Response else returns, media_type),
                tags=[self.name],
                operation_id=view.__name__,
            )(view)
            vars(described)["role"] = role
            self.add_url_rule(rule, view_func=described, methods=[method])
            return view

        return register


def _argument_models(view: Callable[..., object], method: str) -> dict[str, Any]:
    """Pydantic models of a view's arguments, by the part of a request that holds them."""

    def model(suffix: str, fields: dict[str, Any]) -> type[BaseModel]:
        return create_model(view.__name__.title().replace("_", "") + suffix, **fields)

    fields = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in signature(view).parameters.items()
    }
    if method not in BODY_METHODS:
        return {"query": model("Query", fields)}
    # JSON cannot hold a file, so a route that takes one also describes a form.
    texts = {name: each for name, each in fields.items() if get_args(each[0])[0] not in (bytes, bytes | None)}
    return {"json": model("Body", texts), "form": model("Form", fields) if texts != fields else None}
