"""Entries as JSON Lines, one object a line. docs/backup.md describes the format."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.matching.miniature import MINIATURE_BYTES
from annotate.tables import read_text
from annotate.wording import name_key
from indexer.catalog.corrections import StoredVerdict
from indexer.catalog.identities import Identity
from indexer.catalog.renaming import clean_name
from indexer.catalog.saved_searches import SavedSearch
from indexer.catalog.stacks import Apart, StackChoice
from indexer.catalog.tag_edits import Rename
from indexer.exchange import detail_records
from indexer.exchange.entries import Entries, PhotoEntry
from indexer.files.content import CONTENT_BYTES
from indexer.records import Photo, Sort

FORMAT = 2
MAX_MASK_CELLS = 1024 * 1024  # a segment map has a few thousand
PHOTO_KEYS = {
    *("type", "paths", "last_path", "hidden", "miniature", "stack"),
    *("confirmed", "rejected", "order", "masks"),
    *Identity.__annotations__,
    *detail_records.KEYS,
}
KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}

T = TypeVar("T")


def write_json_lines(entries: Entries, with_text: Iterable[Photo], path: Path) -> None:
    records = chain(_records(entries), map(_text_record, with_text))
    # A file name's odd bytes are lone surrogates, which this turns into the JSON escapes that restore them.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _records(entries: Entries) -> Iterator[dict[str, Any]]:
    yield {"type": "sightwords", "format": FORMAT}
    for rename in entries.renames:
        yield {"type": "rename", "name": rename.name, "to": rename.shown, "earlier": rename.earlier}
    yield from ({"type": "hidden_tag", "name": name} for name in entries.hidden_tags)
    yield from ({"type": "concept", "name": name} for name in entries.taught)
    yield from ({"type": "saved_search", **vars(search)} for search in entries.saved_searches)
    if entries.concept_list is not None:
        yield {"type": "concept_list", "csv": entries.concept_list}
    shown = {name_key(rename.name): name_key(rename.shown) for rename in entries.renames}
    yield from (_photo_record(photo, shown) for photo in entries.photos)


def _photo_record(photo: PhotoEntry, shown: Mapping[str, str]) -> dict[str, Any]:
    """`shown` leads from the key of a stored name to that of the tag which it was renamed to."""
    record: dict[str, Any] = {"type": "photo", "paths": photo.paths}
    record["confirmed"] = [said.name for said in photo.verdicts if said.confirmed]
    record["rejected"] = [said.name for said in photo.verdicts if not said.confirmed]
    keys = [name_key(said.name) for said in photo.verdicts]
    if len({shown.get(key, key) for key in keys}) < len(keys):  # on tags that were merged, the later counts
        record["order"] = [said.name for said in photo.verdicts]
    record["hidden"] = photo.hidden
    record |= detail_records.details_record(photo.details, photo.namings)
    if photo.stack_choice:
        record["stack"] = photo.stack_choice._asdict()
    if photo.last_path:
        record["last_path"] = photo.last_path
    if photo.identity:
        record |= vars(photo.identity) | {"content": photo.identity.content.hex()}
    if photo.miniature:
        record["miniature"] = base64.b64encode(photo.miniature).decode()
    masks = [{"name": one.name, "rows": _rows(one.mask)} for one in photo.verdicts if one.mask is not None]
    return record | {"masks": masks} if masks else record


def _text_record(photo: Photo) -> dict[str, Any]:
    return {"type": "text", "content": photo.content, "paths": photo.paths, "text": photo.text}


def _rows(mask: Array) -> list[str]:
    return [row.tobytes().decode() for row in mask.astype(np.uint8) + ord("0")]


def read_json_lines(path: Path) -> Entries:
    """The whole file is checked before anything is entered."""
    entries = Entries()
    # Not splitlines: it would also break at separators that JSON allows inside text.
    for number, line in enumerate(re.split("\r\n?|\n", read_text(path)), 1):
        try:
            if line := line.strip().lstrip("\ufeff"):
                _enter(json.loads(line, object_pairs_hook=_without_repeats), entries)
        except (json.JSONDecodeError, RecursionError) as error:
            raise SightwordsError(
                f"{path}, line {number}: this is not one whole JSON object. Nothing was imported."
            ) from error
        except (SightwordsError, ValueError) as error:
            raise SightwordsError(f"{path}, line {number}: {error} Nothing was imported.") from error
    return entries


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise SightwordsError("a key is given twice.")
    return record


def _enter(record: Any, entries: Entries) -> None:
    match _field(record, "type", str):
        case "sightwords":
            if _field(record, "format", int) > FORMAT:
                raise SightwordsError("a newer Sightwords wrote this file. Upgrade to import it.")
        case "rename":
            earlier = _texts(record, "earlier") if "earlier" in record else [_name(record)]
            entries.renames.append(
                Rename(_name(record), _name(record, "to"), tuple(map(clean_name, earlier)))
            )
        case "hidden_tag":
            entries.hidden_tags.append(_name(record))
        case "concept":
            entries.taught.append(_name(record))
        case "concept_list":
            entries.concept_list = _field(record, "csv", str)
        case "saved_search":
            entries.saved_searches.append(_saved_search(record))
        case "photo":
            entries.photos.append(_photo(record))
        case "text":
            pass  # it is for other programs: a library reads its photos itself
        case other:
            raise SightwordsError(f'"{other[:40]}" is not a type of record.')


def _saved_search(record: dict[str, Any]) -> SavedSearch:
    if (sort := record.get("sort") or "relevance") not in get_args(Sort):
        raise SightwordsError(f'"sort" must be one of {", ".join(get_args(Sort))}.')
    query = _field(record, "query", str).encode(errors="replace").decode()
    return SavedSearch(clean_name(_field(record, "name", str), "search"), query, cast(Sort, sort))


def _photo(record: dict[str, Any]) -> PhotoEntry:
    if unknown := sorted(set(record) - PHOTO_KEYS):
        raise SightwordsError(f'a photo has no "{unknown[0][:40]}". Its tags are "confirmed" or "rejected".')
    verdicts = _verdicts(record)
    paths, identity = tuple(_texts(record, "paths")), _identity(record)
    if not (paths or identity):
        raise SightwordsError('a photo needs "content" or "paths".')
    hidden, last_path = _field(record, "hidden", bool, False), _field(record, "last_path", str, "")
    details = detail_records.read_details(record)
    namings = detail_records.read_namings(_field(record, "people", list, []), _texts(record, "not_there"))
    return PhotoEntry(
        identity,
        paths,
        verdicts,
        hidden,
        last_path or None,
        _miniature(record),
        details,
        namings,
        _stack_choice(record),
    )


def _verdicts(record: dict[str, Any]) -> tuple[StoredVerdict, ...]:
    """Oldest first."""
    masks = {_name(mask): _mask(_texts(mask, "rows")) for mask in _field(record, "masks", list, [])}
    said = [
        StoredVerdict(name, True, masks.get(name)) for name in map(clean_name, _texts(record, "confirmed"))
    ]
    said += [StoredVerdict(clean_name(name), False) for name in _texts(record, "rejected")]
    places = {name_key(name): place for place, name in enumerate(_texts(record, "order"))}
    return tuple(sorted(said, key=lambda verdict: places.get(name_key(verdict.name), -1)))


def _stack_choice(record: dict[str, Any]) -> StackChoice | None:
    given = _field(record, "stack", dict, {})
    if given.keys() - {*StackChoice._fields} or given.get("apart") not in (None, *get_args(Apart)):
        raise SightwordsError('"stack" may have "apart", which is "shot" or "file", and "leads".')
    choice = StackChoice(given.get("apart"), _field(given, "leads", bool, False))
    return choice if any(choice) else None


def _miniature(record: dict[str, Any]) -> bytes:
    text = _field(record, "miniature", str, "")
    if text and not re.fullmatch(f"[A-Za-z0-9+/]{{{MINIATURE_BYTES * 4 // 3}}}", text):
        raise SightwordsError(f'"miniature" must be {MINIATURE_BYTES} bytes in Base64.')
    return base64.b64decode(text)


def _identity(record: dict[str, Any]) -> Identity | None:
    if not (content := _field(record, "content", str, "")):
        return None
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * CONTENT_BYTES}}}", content):
        raise SightwordsError(f'"content" must be {2 * CONTENT_BYTES} hexadecimal digits.')
    numbers = [_field(record, key, int) for key in ("size", "width", "height")]
    if not all(0 < number < 2**53 for number in numbers):
        raise SightwordsError('"size", "width" or "height" is out of range.')
    return Identity(bytes.fromhex(content), *numbers)


def _mask(rows: list[str]) -> Array:
    cells = "".join(rows)
    if len(set(map(len, rows))) != 1 or len(cells) > MAX_MASK_CELLS or set(cells) - {"0"} != {"1"}:
        raise SightwordsError(
            f"a mask needs rows of 0 and 1 of one length, with a 1, and {MAX_MASK_CELLS:,} cells at most."
        )
    mask: Array = np.frombuffer(cells.encode(), np.uint8).reshape(len(rows), -1) == ord("1")
    return mask


def _field(record: Any, key: str, kind: type[T], default: T | None = None) -> T:
    if not isinstance(record, dict):
        raise SightwordsError("a JSON object is needed here.")
    value = default if record.get(key) is None else record[key]
    if isinstance(value, float) and value.is_integer():  # JSON has one kind of number
        value = int(value)
    if not isinstance(value, kind):
        raise SightwordsError(f'"{key}" must be {KINDS[kind]}.')
    return value


def _name(record: Any, key: str = "name") -> str:
    return clean_name(_field(record, key, str))


def _texts(record: Any, key: str) -> list[str]:
    values = _field(record, key, list, [])
    if not all(isinstance(value, str) for value in values):
        raise SightwordsError(f'"{key}" must be a list of texts.')
    return values
