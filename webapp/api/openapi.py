"""The OpenAPI description, generated from the routes' signatures and the dataclasses that they return."""

import inspect
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from webapp.api.routes import BODY_METHODS, Argument, Route, Routes
from webapp.documents import Error, members

Schema = dict[str, Any]

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def describe(topics: Sequence[Routes]) -> Schema:
    schemas: dict[str, Schema] = {}
    paths: dict[str, Schema] = {}
    for topic in topics:
        for route in topic.routes:
            operation = {"tags": [topic.topic], **_operation(route, schemas)}
            paths.setdefault(f"/api{route.path}", {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Sightwords",
            "version": version("sightwords"),
            "description": "A server with a password needs a bearer token. One without answers on loopback.",
        },
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schemas: dict[str, Schema]) -> Schema:
    summary, _, details = (inspect.getdoc(route.function) or "").partition("\n\n")
    answer = {"schema": _schema(route.returns, schemas)} if route.media_type == "application/json" else {}
    in_body = [one for one in route.arguments if route.method in BODY_METHODS and not route.in_path(one)]
    operation: Schema = {
        "operationId": route.function.__name__,
        "summary": summary,
        "description": f"{details} Role: {route.role}.".strip(),
        "x-role": route.role,
        "parameters": [
            {
                "name": argument.name,
                "in": "path" if route.in_path(argument) else "query",
                "required": argument.required,
                "description": argument.parameter.description,
                "schema": _argument_schema(argument),
            }
            for argument in route.arguments
            if argument not in in_body
        ],
        "responses": {
            str(route.status): {"description": summary, "content": {route.media_type: answer}},
            "4XX": {
                "description": "Why the request was refused.",
                "content": {"application/json": {"schema": _schema(Error, schemas)}},
            },
        },
    }
    if in_body:
        operation["requestBody"] = _body(in_body)
    return operation


def _argument_schema(argument: Argument) -> Schema:
    has_default = isinstance(argument.default, str | int)
    return {**argument.parameter.schema, **({"default": argument.default} if has_default else {})}


def _body(arguments: list[Argument]) -> Schema:
    def content(fields: list[Argument]) -> Schema:
        properties = {
            field.name: {"description": field.parameter.description, **_argument_schema(field)}
            for field in fields
        }
        return {"schema": _object(properties, [field.name for field in fields if field.required])}

    files = [argument for argument in arguments if argument.parameter.is_file]
    media = {"multipart/form-data": content(arguments)} if files else {}
    if not any(file.required for file in files):
        media["application/json"] = content([argument for argument in arguments if argument not in files])
    return {"required": any(argument.required for argument in arguments), "content": media}


def _object(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def _schema(kind: Any, schemas: dict[str, Schema]) -> Schema:
    """The JSON Schema of what `to_json` makes of a type. Dataclasses are added to `schemas`."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return {}
    if kind in SCALARS:
        return {"type": SCALARS[kind]}
    if origin is Literal:
        return {"type": "string", "enum": list(parts)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(part, schemas) for part in parts]}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema(parts[1], schemas)}
    if origin in (list, tuple, Sequence):
        is_fixed = origin is tuple and ... not in parts
        length = {"minItems": len(parts), "maxItems": len(parts)} if is_fixed else {}
        return {"type": "array", "items": _schema(parts[0], schemas), **length}
    if kind.__name__ not in schemas:
        properties = {name: _schema(member, schemas) for name, member in members(kind).items()}
        schemas[kind.__name__] = _object(properties, list(properties))
    return {"$ref": f"#/components/schemas/{kind.__name__}"}
