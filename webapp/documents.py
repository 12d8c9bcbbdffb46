"""The JSON that the API and the commands' `--json` have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, get_type_hints

from annotate.tag import Tag
from indexer import records
from indexer.files.metadata.record import Metadata
from indexer.search.by_example import records as visual
from webapp.arguments import spell_marks

if TYPE_CHECKING:
    from indexer.library import Library


@dataclass(frozen=True)
class Error:
    error: str


@dataclass(frozen=True)
class Photo:
    id: int
    path: str
    paths: tuple[str, ...]
    width: int
    height: int
    taken: str | None
    tags: tuple[Tag, ...]
    rejected: tuple[str, ...]
    hidden: bool
    size: int
    metadata: Metadata
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Hit(Photo):
    score: float
    why: str
    verified: bool
    outline: tuple[visual.Point, ...] | None


@dataclass(frozen=True)
class Results:
    total: int
    hits: list[Hit]
    nearest: list[Hit]
    facets: Mapping[str, tuple[records.Facet, ...]]
    suggestion: str | None
    message: str | None


@dataclass(frozen=True)
class Copy:
    id: int
    path: str
    kind: visual.CopyKind
    best: bool
    width: int
    height: int
    size: int


@dataclass(frozen=True)
class DuplicateGroup:
    best: str
    copies: list[Copy]
    spare_bytes: int


@dataclass(frozen=True)
class Duplicates:
    total: int
    groups: list[DuplicateGroup]


@dataclass(frozen=True)
class Change:
    undo: int


@dataclass(frozen=True)
class Concept:
    name: str
    yes: tuple[int, ...]
    no: tuple[int, ...]
    regions: str


def photo(record: records.Photo) -> Photo:
    return Photo(**_photo_fields(record))


def _photo_fields(record: records.Photo) -> dict[str, Any]:
    return {name: getattr(record, name) for name in members(Photo)}


def hits(found: Iterable[records.Hit]) -> list[Hit]:
    return [
        Hit(
            **_photo_fields(hit.photo),
            score=hit.score,
            why=hit.why,
            verified=bool(hit.outline),
            outline=hit.outline,
        )
        for hit in found
    ]


def results(found: records.Results) -> Results:
    return Results(
        found.total, hits(found.hits), hits(found.nearest), found.facets, found.suggestion, found.message
    )


def duplicate_group(group: visual.DuplicateGroup) -> DuplicateGroup:
    def copy(found: visual.Copy) -> Copy:
        of = found.photo
        return Copy(of.id, found.path, found.kind, found.path == group.best, of.width, of.height, of.size)

    return DuplicateGroup(group.best, [copy(found) for found in group.copies], group.spare_bytes)


def concept(library: "Library", name: str) -> Concept:
    examples = library.teaching.examples(name)
    return Concept(name, examples.yes, examples.no, spell_marks(examples.regions))


def concepts(library: "Library") -> list[Concept]:
    return [concept(library, name) for name in library.teaching.list()]


@cache
def members(kind: type) -> dict[str, Any]:
    """The types of a dataclass's fields and properties, by name."""
    properties = {name: member.fget for name, member in vars(kind).items() if isinstance(member, property)}
    return get_type_hints(kind) | {name: get_type_hints(get)["return"] for name, get in properties.items()}


def to_json(value: Any) -> Any:
    """Dataclasses become objects. Unlike `dataclasses.asdict`, it copies no text or number."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    kind: type = type(value)
    return {name: to_json(getattr(value, name)) for name in members(kind)}
