"""A field's terms, to be searched by any part of them. Whoosh would have to walk all of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from annotate.arrays import Array


def write_terms(terms: Iterable[str]) -> Array:
    return np.frombuffer("".join(f"\n{term}" for term in sorted(terms)).encode() + b"\n", np.uint8)


class TermList:
    """One segment's. It is one string, in which each term stands between two line breaks."""

    def __init__(self, written: Array) -> None:
        self.text = written.tobytes().decode()

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.text.split("\n")[1:-1])


class FieldTerms:
    """It may hold terms that only overruled documents have, so none of them is ever shown."""

    def __init__(self, lists: Sequence[TermList]) -> None:
        self._lists = [each for each in lists if len(each.text) > 1]

    def __bool__(self) -> bool:
        return bool(self._lists)

    def __contains__(self, term: str) -> bool:
        return any(term in each.terms for each in self._lists)

    def starting(self, prefix: str) -> list[str]:
        pattern = re.compile(f"\n({re.escape(prefix)}.*)")
        return sorted({term for each in self._lists for term in pattern.findall(each.text)})

    def holding(self, fragment: str) -> Iterator[str]:
        pattern = re.compile(f"{re.escape(fragment)}.*")
        for each in self._lists:
            for match in pattern.finditer(each.text):
                yield each.text[each.text.rfind("\n", 0, match.start()) + 1 : match.end()]
