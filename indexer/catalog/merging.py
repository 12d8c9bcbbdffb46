"""One `Metadata` for a photo, from what its copies' files say, what was inferred, and what people entered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from annotate.wording import name_key
from indexer.catalog.database import AMONG, Catalog, among
from indexer.metadata import CHAIN, DETAIL_FIELDS, KNOWN_PARTS, DateSource, Detail, Metadata, Person

_DOUBT = {source: rank for rank, source in enumerate((*get_args(DateSource), None))}


def fields_of(metadata: Metadata, detail: Detail) -> dict[str, Any]:
    return {name: getattr(metadata, name) for name in DETAIL_FIELDS[detail]}


def overruled(metadata: Metadata, details: Mapping[Detail, Metadata]) -> Metadata:
    for detail, source in details.items():
        metadata = replace(metadata, **fields_of(source, detail))
    return metadata


def stored_details(
    catalog: Catalog, table: Literal["overrides", "inferences"], photo_ids: Iterable[int]
) -> dict[int, dict[Detail, Metadata]]:
    found: dict[int, dict[Detail, Metadata]] = {}
    sql = f"SELECT photo_id, field, value FROM {table} WHERE photo_id {AMONG}"
    for photo_id, detail, value in catalog.read(sql, [among(photo_ids)]):
        found.setdefault(photo_id, {})[detail] = Metadata.from_json(value)
    return found


def stated(
    catalog: Catalog, photo_ids: Collection[int]
) -> Iterator[tuple[int, Metadata, Collection[Detail]]]:
    """Each photo that has a file: its metadata with nothing inferred, and the details that people entered."""
    copies, overrides = defaultdict(list), stored_details(catalog, "overrides", photo_ids)
    sql = f"SELECT photo_id, metadata FROM files WHERE photo_id {AMONG} ORDER BY folder_id, path"
    for photo_id, text in catalog.read(sql, [among(photo_ids)]):
        copies[photo_id].append(text)
    library_id = catalog.library_id()
    for photo_id, texts in copies.items():
        entered = overrides.get(photo_id, {})
        yield photo_id, overruled(merged(texts, library_id), entered), entered.keys()


def merged(texts: Sequence[str], library_id: str) -> Metadata:
    """From each copy's JSON. Copies differ only by their names and sidecars.

    Lists are joined, and the rest is the first given.
    """
    copies = [Metadata.from_json(text).without_export_of(library_id) for text in texts]
    if len(copies) == 1:
        return copies[0]
    given = {
        name: value
        for copy in reversed(copies)
        for name, value in vars(copy).items()
        if value != getattr(Metadata, name)
    }
    given["keywords"] = tuple(dict.fromkeys(keyword for copy in copies for keyword in copy.keywords))
    given["exported"] = tuple(dict.fromkeys(tag for copy in copies for tag in copy.exported))
    given["people"] = each_once(person for copy in copies for person in copy.people)
    surest: dict[Detail, Metadata] = {
        "taken": min(copies, key=_date_doubt),
        "place": max(copies, key=_place_detail),
    }
    return overruled(Metadata(**given), surest)


def _date_doubt(copy: Metadata) -> tuple[bool, int, int]:
    return not copy.taken, _DOUBT[copy.taken_source], -KNOWN_PARTS[copy.taken_precision or "second"]


def _place_detail(copy: Metadata) -> tuple[bool, int, int]:
    return copy.latitude is not None, sum(bool(getattr(copy, link)) for link in CHAIN), len(copy.other_places)


def each_once(people: Iterable[Person]) -> tuple[Person, ...]:
    """Each with the first spelling and the first box that is given for them."""
    found: dict[str, Person] = {}
    for person in people:
        first = found.setdefault(key := name_key(person.name), person)
        if person.box and not first.box:
            found[key] = Person(first.name, person.box)
    return tuple(found.values())
