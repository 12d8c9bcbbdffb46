"""Gathers the API's routes, and serves their description."""

from flask import Blueprint, current_app, jsonify
from werkzeug import Response

from webapp.api import (
    browsing,
    correcting,
    describing,
    handing_out,
    operating,
    photos,
    saved_searches,
    searching,
    stacks,
    taught_tags,
)
from webapp.api.routes import Routes, spectree

_own = Routes("Description")


@_own.add("GET", "/openapi.json", "viewer")
def openapi() -> Response:
    """This description."""
    description = spectree.spec
    for operations in description["paths"].values():
        for operation in operations.values():
            endpoint = f"api.{operation['tags'][0]}.{operation['operationId']}"
            operation["x-role"] = current_app.extensions["audiences"][endpoint]
    # SpecTree lists each query's model as well, though nothing refers to it.
    schemas = description["components"]["schemas"]
    description["components"]["schemas"] = {
        name: schemas[name] for name in schemas if not name.endswith("Query")
    }
    return jsonify(description)


blueprint = Blueprint("api", __name__, url_prefix="/api")
for topic in (
    searching,
    browsing,
    photos,
    correcting,
    describing,
    stacks,
    saved_searches,
    handing_out,
    taught_tags,
    operating,
):
    blueprint.register_blueprint(topic.routes)
blueprint.register_blueprint(_own)
