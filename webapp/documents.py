"""The JSON that the API and the commands' `--json` have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, get_type_hints

from annotate.tag import Box, Tag
from indexer import records
from indexer.metadata import Detail, Metadata, Person
from indexer.results import Facet, Hit, Results, Understood
from indexer.search.by_example import records as visual
from indexer.search.duplicates.records import Copy, CopyKind, DuplicateGroup
from webapp.arguments import spell_marks

if TYPE_CHECKING:
    from indexer.learning.teacher import Teacher
    from indexer.search.portraits import Portraits

INTERNAL: dict[type, tuple[str, ...]] = {
    Metadata: ("private", "exported", "unexported", "orientation", "live_id", "burst_id", "motion")
}
"""Fields that no answer has. They would tell a viewer what was once locked away, hidden or withdrawn."""


@dataclass(frozen=True)
class ErrorDocument:
    error: str


@dataclass(frozen=True)
class PhotoDocument:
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
    kind: records.Kind
    duration: float | None
    live: bool
    people: tuple[Person, ...]
    rating: int | None
    text: str
    lines: tuple[records.Line, ...]
    corrected: tuple[Detail, ...]
    inferred: tuple[Detail, ...]
    stack: tuple[int, ...]


@dataclass(frozen=True)
class HitDocument(PhotoDocument):
    score: float
    why: str
    verified: bool
    outline: tuple[visual.Point, ...] | None
    at: float | None
    moments: tuple[float, ...]
    box: Box | None
    guess: bool


@dataclass(frozen=True)
class ResultsDocument:
    total: int
    hits: list[HitDocument]
    nearest: list[HitDocument]
    facets: Mapping[str, tuple[Facet, ...]]
    suggestion: str | None
    message: str | None
    understood: tuple[Understood, ...]


@dataclass(frozen=True)
class CopyDocument:
    id: int
    path: str
    kind: CopyKind
    best: bool
    spare: bool
    width: int
    height: int
    size: int


@dataclass(frozen=True)
class DuplicateGroupDocument:
    best: str
    copies: list[CopyDocument]
    spare_bytes: int
    why: str


@dataclass(frozen=True)
class DuplicatesDocument:
    total: int
    groups: list[DuplicateGroupDocument]


@dataclass(frozen=True)
class StackFileDocument:
    id: int
    path: str
    role: records.StackRole
    leads: bool


@dataclass(frozen=True)
class StackDocument:
    files: list[StackFileDocument]


@dataclass(frozen=True)
class ChangeDocument:
    undo: int


@dataclass(frozen=True)
class ConceptDocument:
    name: str
    yes: tuple[int, ...]
    no: tuple[int, ...]
    regions: str


@dataclass(frozen=True)
class PortraitDocument:
    name: str
    count: int
    query: str
    photo: int


@dataclass(frozen=True)
class PeopleDocument:
    total: int
    people: list[PortraitDocument]


def photo(record: records.Photo) -> PhotoDocument:
    return PhotoDocument(**_photo_fields(record))


def _photo_fields(record: records.Photo) -> dict[str, Any]:
    return {name: getattr(record, name) for name in members(PhotoDocument)}


def hits(found: Iterable[Hit]) -> list[HitDocument]:
    return [
        HitDocument(
            **_photo_fields(hit.photo),
            score=hit.score,
            why=hit.why,
            verified=bool(hit.outline),
            outline=hit.outline,
            at=hit.at,
            moments=hit.moments,
            box=hit.box,
            guess=hit.guess,
        )
        for hit in found
    ]


def results(found: Results) -> ResultsDocument:
    return ResultsDocument(
        found.total,
        hits(found.hits),
        hits(found.nearest),
        found.facets,
        found.suggestion,
        found.message,
        found.understood,
    )


def duplicates(groups: Sequence[DuplicateGroup], page: slice = slice(None)) -> DuplicatesDocument:
    return DuplicatesDocument(len(groups), [_duplicate_group(group) for group in groups[page]])


def _duplicate_group(group: DuplicateGroup) -> DuplicateGroupDocument:
    def copy(found: Copy) -> CopyDocument:
        of = found.photo
        return CopyDocument(
            of.id, found.path, found.kind, found.path == group.best, found.spare, of.width, of.height, of.size
        )

    return DuplicateGroupDocument(
        group.best, [copy(found) for found in group.copies], group.spare_bytes, group.why
    )


def stack(files: Iterable[records.StackFile]) -> StackDocument:
    return StackDocument(
        [StackFileDocument(each.photo.id, each.photo.path, each.role, each.leads) for each in files]
    )


def people(portraits: "Portraits", page: slice) -> PeopleDocument:
    everyone = portraits.everyone()
    shown = [
        PortraitDocument(person.value, person.count, person.query, cover.id)
        for person, cover in portraits.of(everyone[page])
    ]
    return PeopleDocument(len(everyone), shown)


def concept(teaching: "Teacher", name: str) -> ConceptDocument:
    examples = teaching.examples(name)
    return ConceptDocument(name, examples.yes, examples.no, spell_marks(examples.regions))


def concepts(teaching: "Teacher") -> list[ConceptDocument]:
    return [concept(teaching, name) for name in teaching.list()]


@cache
def members(kind: type) -> dict[str, Any]:
    """The types of a dataclass's fields and properties, by name."""
    properties = {name: member.fget for name, member in vars(kind).items() if isinstance(member, property)}
    found = get_type_hints(kind) | {name: get_type_hints(get)["return"] for name, get in properties.items()}
    return {name: each for name, each in found.items() if name not in INTERNAL.get(kind, ())}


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
