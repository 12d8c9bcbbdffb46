"""A parsed query."""

from dataclasses import dataclass

from annotate.errors import SightwordsError

Bounds = tuple[tuple[str, int, int], ...]
"""For each column, its name, its least value, and the first value that is too great.

Where the least is the greater, the range runs round, as December to February does.
"""


class QueryError(SightwordsError):
    """Its message is a hint on how to mend the query."""


@dataclass(frozen=True)
class Plain:
    """A run of plain words, as typed."""

    text: str


@dataclass(frozen=True)
class Phrase:
    """Folded words that stand together in one value: of a field, or of any if that is None."""

    words: tuple[str, ...]
    field: str | None = None
    prefix: bool = False


@dataclass(frozen=True)
class Exactly:
    """One whole value of a field that has a facet: York, and not New York."""

    field: str
    value: str


@dataclass(frozen=True)
class Within:
    """A field's numbers lie within bounds."""

    field: str
    bounds: Bounds


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class And:
    """With no parts, every photo."""

    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Node", ...]


Leaf = Plain | Phrase | Exactly | Within
Node = Leaf | Not | And | Or


def leaves(node: Node) -> list[Leaf]:
    """Those that a hit can match: none under a NOT."""
    if isinstance(node, And | Or):
        return [leaf for part in node.parts for leaf in leaves(part)]
    return [] if isinstance(node, Not) else [node]
