"""The details and names that people entered for a photo, as they stand in its line of an export."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.catalog.merging import fields_of
from indexer.catalog.people import Naming, clean_person_name
from indexer.files.metadata import fields
from indexer.metadata import CHAIN, DETAIL_FIELDS, Detail, Metadata, Person
from indexer.typed_details import typed_caption, typed_date, typed_place, typed_rating

KEYS = (*get_args(Detail), "people", "not_there")
ROUNDING = 0.001


def details_record(details: Mapping[Detail, Metadata], namings: Sequence[Naming]) -> dict[str, Any]:
    """A detail that is null was removed. One that is left out is the file's."""
    record: dict[str, Any] = {detail: _written(detail, value) for detail, value in details.items()}
    if named := [vars(each.person) for each in namings if each.present]:
        record["people"] = named
    if absent := [each.person.name for each in namings if not each.present]:
        record["not_there"] = absent
    return record


def _written(detail: Detail, value: Metadata) -> Any:
    if detail == "place":
        return {
            name: each for name, each in fields_of(value, detail).items() if each not in (None, ())
        } or None
    return {"taken": value.taken_as_known(), "caption": value.description, "rating": value.rating}[detail]


def read_details(record: Mapping[str, Any]) -> dict[Detail, Metadata]:
    return {detail: _read(detail, record[detail]) for detail in DETAIL_FIELDS if detail in record}


def _read(detail: Detail, value: Any) -> Metadata:
    match detail, value:
        case _, None:
            return Metadata()
        case "taken", str():
            return typed_date(value)
        case "caption", str():
            return typed_caption(value)
        case "place", str():
            return typed_place(value)
        case "place", dict():
            return _place(value)
        case "rating", int() | float() if not isinstance(value, bool) and value % 1 == 0:
            return typed_rating(int(value))
    raise SightwordsError(
        f'"{detail}" must be {"a whole number" if detail == "rating" else "text"}, or null.'
    )


def _place(record: dict[str, Any]) -> Metadata:
    if unknown := sorted(record.keys() - DETAIL_FIELDS["place"]):
        raise SightwordsError(f'a place has no "{unknown[0][:40]}".')
    latitude, longitude = record.get("latitude"), record.get("longitude")
    if (latitude, longitude) != (None, None) and not (
        _within(latitude, -90, 90) and _within(longitude, -180, 180)
    ):
        raise SightwordsError('"latitude" and "longitude" must both be degrees on Earth.')
    others = record.get("other_places") or []
    links = {link: record[link] for link in CHAIN if record.get(link) is not None}
    if not isinstance(others, list) or not all(isinstance(name, str) for name in (*others, *links.values())):
        raise SightwordsError("a place's names must be texts.")
    names: dict[str, Any] = {link: fields.text(name) for link, name in links.items()}
    return Metadata(latitude=latitude, longitude=longitude, other_places=fields.keywords(others), **names)


def read_namings(named: Sequence[Any], absent: Sequence[str]) -> tuple[Naming, ...]:
    return (
        *(Naming(_person(each), True) for each in named),
        *(Naming(Person(clean_person_name(name)), False) for name in absent),
    )


def _person(record: Any) -> Person:
    match record:
        case str(name):
            return Person(clean_person_name(name))
        case {"name": str(name), **rest} if rest.keys() <= {"box"}:
            return Person(clean_person_name(name), _box(rest.get("box")))
    raise SightwordsError('each of "people" needs a "name", and may have a "box".')


def _box(sides: Any) -> Box | None:
    if sides is None:
        return None
    if isinstance(sides, list) and len(sides) == 4 and all(_within(side, 0, 1) for side in sides):
        x, y, width, height = map(float, sides)
        if min(width, height) > 0 and max(x + width, y + height) <= 1 + ROUNDING:
            return x, y, width, height
    raise SightwordsError('a "box" is X, Y, W and H, as fractions of the photo.')


def _within(value: Any, least: float, most: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most
