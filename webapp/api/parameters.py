"""The kinds of argument that routes take, as Pydantic validators.

They use the parsers of the pages and the command line, so that all three refuse a value in the same words.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PlainValidator, ValidationInfo
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticCustomError

from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.records import MAX_LIMIT, Sort
from indexer.search.areas import parse_area
from indexer.search.by_example import records as visual
from webapp import arguments
from webapp.context import current_library, visible_photo

TRUTHS = {"true": True, "1": True, "false": False, "0": False}

Parser = Callable[[str, Any], object]
"""Takes an argument's name, and what was sent for it."""
_Ids = Annotated[list[NonNegativeInt], Field(max_length=MAX_LIMIT)]
_File = Annotated[str, Field(json_schema_extra={"contentMediaType": "application/octet-stream"})]


def repeated(description: str, sent_as: Any, parse: Parser) -> PlainValidator:
    """An argument that may be given several times. `sent_as` is its type in the OpenAPI description."""

    def validate(values: list[Any], info: ValidationInfo) -> object:
        try:
            if any(isinstance(value, str) == (sent_as is _File) for value in values):
                how = "as a file, in a multipart form" if sent_as is _File else "as text"
                raise SightwordsError(f"{info.field_name} must be sent {how}.")
            return parse(str(info.field_name), values)
        except SightwordsError as refusal:
            raise PydanticCustomError("refused", "Refused", {"refusal": refusal}) from None

    return PlainValidator(validate, Annotated[sent_as, Field(description=description)])


def _single(description: str, sent_as: Any, parse: Parser) -> PlainValidator:
    def parse_one(name: str, values: list[Any]) -> object:
        if len(values) > 1:
            raise SightwordsError(f"{name} takes one value, not {len(values)}.")
        return parse(name, values[0])

    return repeated(description, sent_as, parse_one)


def text(description: str) -> PlainValidator:
    return _single(description, str, lambda _, value: arguments.parse_text(value))


def path(description: str) -> PlainValidator:
    return _single(description, str, lambda _, value: arguments.parse_path(value))


def integer(description: str, highest: int = arguments.MAX_ID) -> PlainValidator:
    sent_as = Annotated[int, Field(ge=0, le=highest)]
    return _single(description, sent_as, lambda name, value: arguments.parse_integer(name, value, 0, highest))


def choice(description: str, choices: tuple[str, ...]) -> PlainValidator:
    return _single(
        description, Literal[choices], lambda name, value: arguments.parse_choice(name, value, choices)
    )


def flag(description: str) -> PlainValidator:
    return _single(
        description, bool, lambda name, value: TRUTHS[arguments.parse_choice(name, value, tuple(TRUTHS))]
    )


def box(description: str) -> PlainValidator:
    return _single(description, str, lambda _, value: arguments.parse_box(value))


def area(description: str) -> PlainValidator:
    return _single(description, str, lambda _, value: parse_area(value))


def file(description: str) -> PlainValidator:
    return _single(description, _File, lambda _, value: value.read())


def photo_id(description: str) -> PlainValidator:
    return _single(
        description, NonNegativeInt, lambda name, value: visible_photo(arguments.parse_id(value, name)).id
    )


def integers(description: str) -> PlainValidator:
    return repeated(description, _Ids, lambda name, values: arguments.parse_ids(values, name))


def photo_ids(description: str) -> PlainValidator:
    def parse(name: str, values: list[str]) -> list[int]:
        return [visible_photo(photo_id).id for photo_id in arguments.parse_ids(values, name)]

    return repeated(description, _Ids, parse)


def chosen_ids(photos: Sequence[int], query: str | None, one_a_stack: bool = False) -> Sequence[int]:
    """For a route that takes `SomePhotos` and `Matching`."""
    if query is None and not photos:
        raise SightwordsError("photos is missing.")
    if query is not None and photos:
        raise SightwordsError("Give either photos or q.")
    searcher = current_library().searcher
    return photos if query is None else (searcher.all_tiles if one_a_stack else searcher.all_hits)(query)


SomePhotos = Annotated[Sequence[int], photo_ids("The photos' ids.")]
Matching = Annotated[
    str | None, text("In place of `photos`, all the hits of this query. `*` is every photo.")
]
Query = Annotated[str, text("A query. An empty one is every photo.")]
Limit = Annotated[int, integer("How many to return.", MAX_LIMIT)]
Offset = Annotated[int, integer("How many to skip.")]
Order = Annotated[Sort, choice("The order of the hits.", arguments.SORTS)]
Mode = Annotated[
    visual.Mode, choice("The very `object`, the same kind of `scene`, or both (`auto`).", visual.MODES)
]
Region = Annotated[Box | None, box("`X,Y,W,H`: the part of the example to look for, as fractions of it.")]
Second = Annotated[
    float | None,
    _single(
        "The second of a library video whose frame is meant. Without it, its cover.",
        Annotated[float, Field(ge=0)],
        lambda name, value: arguments.parse_second(value, name),
    ),
]
PhotoId = Annotated[int, photo_id("A photo's id."), SkipJsonSchema()]
"""For the id in a route's path, which SpecTree describes from the path itself."""
