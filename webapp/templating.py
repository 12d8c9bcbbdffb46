"""Spares Jinja and Flask the work that they would repeat hundreds of times for one page."""

from collections.abc import Callable, MutableMapping
from functools import cache, lru_cache
from typing import Any

from flask import Flask, request, url_for
from flask.templating import Environment

CACHED_ADDRESSES = 4096


class FlatEnvironment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each import and include copies them, which takes long with Jinja's own chain of mappings."""
        return {**self.globals, **(d or {})}


def remember_addresses(app: Flask) -> None:
    @lru_cache(CACHED_ADDRESSES, typed=True)
    def built(root: str, endpoint: str, /, **values: Any) -> str:
        return url_for(endpoint, **values)

    def address(endpoint: str, /, **values: Any) -> str:
        return built(request.script_root, endpoint, **values)

    app.add_template_global(address, "url_for")


def remember_fixed_parts(app: Flask) -> None:
    """`{% call fixed("name") %}` is for what is alike on every page and for everyone. It is rendered once."""
    rendered: dict[tuple[str, str], str] = {}

    def fixed(name: str, caller: Callable[[], str]) -> str:
        if (key := (name, request.script_root)) not in rendered:
            rendered[key] = caller()
        return rendered[key]

    app.add_template_global(fixed)
    app.add_template_global(cache, "cached")
