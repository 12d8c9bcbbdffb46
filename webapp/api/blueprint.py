"""Gathers the API's routes, and serves their description."""

from typing import Any

from flask import Blueprint
from werkzeug import Response

from webapp.api import correcting, operating, photos, searching, taught_tags
from webapp.api.openapi import describe
from webapp.api.routes import Route, Routes
from webapp.security.gate import open_to

_own = Routes("Description")
TOPICS = (searching.routes, photos.routes, correcting.routes, taught_tags.routes, operating.routes, _own)


@_own.add("GET", "/openapi.json", "viewer")
def openapi() -> dict[str, Any]:
    """This description."""
    return describe(TOPICS)


def create_api() -> Blueprint:
    blueprint = Blueprint("api", __name__, url_prefix="/api")
    for topic in TOPICS:
        for route in topic.routes:
            _register(blueprint, route)
    return blueprint


def _register(blueprint: Blueprint, route: Route) -> None:
    @open_to(route.role)
    def view(**path_values: int) -> Response:
        return route.answer({name: [str(value)] for name, value in path_values.items()})

    rule = route.path.replace("{", "<int:").replace("}", ">")
    blueprint.add_url_rule(rule, route.function.__name__, view, methods=[route.method])
