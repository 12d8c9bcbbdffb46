"""The concept list: what can be tagged, what else each concept is called, and what it is a kind of."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.tables import Row, read_table
from annotate.wording import forms, name_key

SHIPPED_CONCEPTS = Path(__file__).with_name("concepts.csv")
MAX_LOOKS = 10_000  # every photo is compared with each of them; the shipped list has about 1,500

OPTIONAL_COLUMNS = ("kind", "parent", "synonyms", "looks", "commonplace")
COMMONPLACE = {"": 0, "no": 0, "yes": 1, "very": 2}
KINDS = {
    "thing": "an object, found in a region",
    "stuff": "background without a shape of its own, found in a region",
    "scene": "a place, event or kind of picture, read from the whole photo",
    "group": "a heading, shown only when nothing under it is",
    "ignored": "never a tag; its looks keep what they describe from being mistaken for something else",
}


@dataclass(frozen=True)
class Concept:
    name: str
    kind: str = "thing"
    parents: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    looks: tuple[str, ...] = ()
    """Further phrases by which the text model knows it. A search for one of them does not mean it."""
    commonplace: int = 0
    """1 if it is in all sorts of photos, as a cup is, and 2 if in very many, as a person is."""

    @property
    def is_thing(self) -> bool:
        """A heading counts, since most are of things."""
        return self.kind in ("thing", "group")

    @property
    def phrases(self) -> tuple[str, ...]:
        """All that the text model is told of it."""
        own = () if self.kind == "ignored" and self.looks else (self.name,)
        return tuple(dict.fromkeys(own + self.looks))


class ConceptList:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.all = tuple(concepts)
        self.by_name = {concept.name: concept for concept in self.all}
        self.names = tuple(concept.name for concept in self.all if concept.kind != "ignored")

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        """Each once, though several concepts may share a look: a pasture is both a field and grass."""
        return tuple(dict.fromkeys(phrase for concept in self.all for phrase in concept.phrases))

    def named(self, phrase: str) -> tuple[str, ...]:
        """The concepts that have this phrase as their name or a synonym, in any case and number."""
        return next((tuple(self._called[key]) for key in forms(name_key(phrase)) if key in self._called), ())

    def knows(self, phrase: str) -> bool:
        """Whether it is the name of a concept or one of its looks, such as "puppy", however spelt."""
        return not self._look_keys.isdisjoint(forms(name_key(phrase)))

    def covered(self, phrase: str) -> tuple[str, ...]:
        """The concepts that a typed phrase means: those that it names, then everything under them."""
        return _reach(self.named(phrase), self._children)

    def descendants(self, name: str) -> tuple[str, ...]:
        return _reach([name], self._children)[1:]

    def ancestors(self, name: str) -> tuple[str, ...]:
        return _reach([name], self._parents)[1:]

    @cached_property
    def _called(self) -> dict[str, list[str]]:
        called: dict[str, list[str]] = {}
        for name in self.names:
            for key in dict.fromkeys(map(name_key, (name, *self.by_name[name].synonyms))):
                called.setdefault(key, []).append(name)
        return called

    @cached_property
    def _look_keys(self) -> frozenset[str]:
        return frozenset(name_key(phrase) for name in self.names for phrase in self.by_name[name].phrases)

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        return {concept.name: list(concept.parents) for concept in self.all}

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for name in self.names:
            for parent in self.by_name[name].parents:
                children.setdefault(parent, []).append(name)
        return children


def _reach(start: Iterable[str], links: dict[str, list[str]]) -> tuple[str, ...]:
    found = list(start)
    seen = set(found)
    for name in found:
        fresh = [linked for linked in links.get(name, ()) if linked not in seen]
        seen.update(fresh)
        found += fresh
    return tuple(found)


def read_concept_list(path: Path | None = None) -> ConceptList:
    """The list in `path` if there is such a file, else the shipped one."""
    source = path if path is not None and path.exists() else SHIPPED_CONCEPTS
    rows: dict[str, Row] = {}
    for row in read_table(source, ["name"], OPTIONAL_COLUMNS):
        key = name_key(row["name"])
        if not key:
            raise SightwordsError(f"{source}, line {row.line}: this concept has no name.")
        if key in rows:
            raise SightwordsError(
                f'{source}, line {row.line}: "{row["name"]}" is on line {rows[key].line} too.'
            )
        rows[key] = row
    listed = [_concept(source, row, rows) for row in rows.values()]
    if any("commonplace" not in row for row in rows.values()):
        listed = as_commonplace_as_shipped(listed)
    concepts = ConceptList(listed)
    if len(concepts.phrases) > MAX_LOOKS:
        raise SightwordsError(f"{source} has more than the limit of {MAX_LOOKS:,} names and looks.")
    if source != SHIPPED_CONCEPTS:
        _refuse_loops(source, concepts, rows)
    return concepts


def _concept(source: Path, row: Row, rows: dict[str, Row]) -> Concept:
    kind = row.get("kind", "").casefold() or "thing"
    if kind not in KINDS:
        raise SightwordsError(f'{source}, line {row.line}: the kind "{kind}" is none of {", ".join(KINDS)}.')
    parents = []
    for parent in _items(row, "parent"):
        if name_key(parent) not in rows:
            raise SightwordsError(f'{source}, line {row.line}: the parent "{parent}" has no row of its own.')
        parents.append(_tidy(rows[name_key(parent)]["name"]))
    if (commonplace := COMMONPLACE.get(row.get("commonplace", "").casefold())) is None:
        raise SightwordsError(f'{source}, line {row.line}: "commonplace" must be yes, very or empty.')
    synonyms, looks = _items(row, "synonyms"), _items(row, "looks")
    return Concept(_tidy(row["name"]), kind, tuple(dict.fromkeys(parents)), synonyms, looks, commonplace)


def as_commonplace_as_shipped(concepts: Iterable[Concept]) -> list[Concept]:
    """For a list without that column, as those of release 0.1.0 are. Its sky would seldom be tagged."""
    shipped = {name_key(concept.name): concept.commonplace for concept in read_concept_list().all}
    return [replace(concept, commonplace=shipped.get(name_key(concept.name), 0)) for concept in concepts]


def _refuse_loops(source: Path, concepts: ConceptList, rows: dict[str, Row]) -> None:
    for concept in concepts.all:
        if any(concept.name in (parent, *concepts.ancestors(parent)) for parent in concept.parents):
            line = rows[name_key(concept.name)].line
            raise SightwordsError(f'{source}, line {line}: "{concept.name}" is a kind of itself.')


def _items(row: Row, column: str) -> tuple[str, ...]:
    return tuple(_tidy(item) for item in row.get(column, "").split(";") if item.strip())


def _tidy(text: str) -> str:
    return " ".join(text.split())
