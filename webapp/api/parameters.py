"""The kinds of argument that routes take. One declaration both reads a value and describes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.records import MAX_LIMIT, Sort
from indexer.search.by_example import records as visual
from webapp import arguments
from webapp.context import visible_photo

TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    description: str
    schema: Mapping[str, Any]
    parse: Callable[[str, list[Any]], object]
    """From its name and the values given for it: texts, or files if `is_file`."""

    @property
    def is_file(self) -> bool:
        return "contentMediaType" in self.schema


def _single(description: str, schema: Mapping[str, Any], parse: Callable[[str, Any], object]) -> Parameter:
    def read(name: str, values: list[Any]) -> object:
        if len(values) > 1:
            raise SightwordsError(f"{name} takes one value, not {len(values)}.")
        return parse(name, values[0])

    return Parameter(description, schema, read)


def text(description: str) -> Parameter:
    return _single(description, {"type": "string"}, lambda _, value: arguments.parse_text(value))


def path(description: str) -> Parameter:
    return _single(description, {"type": "string"}, lambda _, value: arguments.parse_path(value))


def integer(description: str, highest: int = arguments.MAX_ID) -> Parameter:
    schema = {"type": "integer", "minimum": 0, "maximum": highest}
    return _single(description, schema, lambda name, value: arguments.parse_integer(name, value, 0, highest))


def choice(description: str, choices: tuple[str, ...]) -> Parameter:
    schema = {"type": "string", "enum": list(choices)}
    return _single(description, schema, lambda name, value: arguments.parse_choice(name, value, choices))


def flag(description: str) -> Parameter:
    def parse(name: str, value: str) -> bool:
        return TRUTHS[arguments.parse_choice(name, value, tuple(TRUTHS))]

    return _single(description, {"type": "boolean"}, parse)


def file(description: str) -> Parameter:
    schema = {"type": "string", "contentMediaType": "application/octet-stream"}
    return _single(description, schema, lambda _, value: value.read())


def photo_id(description: str) -> Parameter:
    def parse(name: str, value: str) -> int:
        return visible_photo(arguments.parse_id(value, name)).id

    return _single(description, {"type": "integer", "minimum": 0}, parse)


def integers(description: str) -> Parameter:
    schema = {"type": "array", "items": {"type": "integer", "minimum": 0}, "maxItems": MAX_LIMIT}
    return Parameter(description, schema, lambda name, values: arguments.parse_ids(values, name))


def photo_ids(description: str) -> Parameter:
    def parse(name: str, values: list[str]) -> list[int]:
        return [visible_photo(photo_id).id for photo_id in arguments.parse_ids(values, name)]

    return replace(integers(description), parse=parse)


Query = Annotated[str, text("A query. An empty one is every photo.")]
Limit = Annotated[int, integer("How many to return.", MAX_LIMIT)]
Offset = Annotated[int, integer("How many to skip.")]
Order = Annotated[Sort, choice("The order of the hits.", arguments.SORTS)]
Mode = Annotated[
    visual.Mode, choice("The very `object`, the same kind of `scene`, or both (`auto`).", visual.MODES)
]
Region = Annotated[
    Box | None,
    _single(
        "`X,Y,W,H`: the part of the example to look for, as fractions of it.",
        {"type": "string"},
        lambda _, value: arguments.parse_box(value),
    ),
]
PhotoId = Annotated[int, photo_id("A photo's id.")]
