"""Numbered pages, for lists of things other than photos."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import urlencode

from flask import request

from webapp.arguments import MAX_ID, parse_integer

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    entries: Sequence[Item]
    total: int
    number: int
    last: int

    def url(self, number: int) -> str:
        return "?" + urlencode(request.args.to_dict() | {"page": number})


def requested_page(entries: Sequence[Item], size: int) -> Page[Item]:
    last = max(math.ceil(len(entries) / size), 1)
    number = min(parse_integer("page", request.args.get("page") or "1", 1, MAX_ID), last)
    return Page(entries[(number - 1) * size : number * size], len(entries), number, last)
