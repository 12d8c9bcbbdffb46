"""Gathers the API's routes."""

from flask import Blueprint


def create_api() -> Blueprint:
    return Blueprint("api", __name__, url_prefix="/api")
