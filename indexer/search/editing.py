"""Adds a term to a typed query, or takes one out, and leaves the rest as it was typed."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from indexer.search.query import Lexeme, lexemes, tidy
from indexer.search.tree import Plain

_NEGATIONS = ("-", "not", "no", "without", "except")


def narrowed(query: str, term: str) -> str:
    return before_a_term(query) + term


@lru_cache(64)
def before_a_term(query: str) -> str:
    # Side by side binds tighter than OR, which would leave one side of it as wide as before.
    query = tidy(query)
    found = lexemes(query)
    has_plain_or = any(found[at].value in (Plain("or"), Plain("Or")) for at in _outside_brackets(found))
    return f"({query}) " if has_plain_or or _has_alternatives(found) else f"{query} ".lstrip()


def without(query: str, term: str) -> str | None:
    """None unless every hit of the query must match this term: it is under no NOT and beside no OR."""
    query = tidy(query)
    if term not in query or _has_alternatives(found := lexemes(query)):
        return None
    said = ["", *(query[each.start : each.end] for each in found), ""]
    for at in _outside_brackets(found):
        before, itself, after = said[at : at + 3]
        if itself == term and before.lower() not in _NEGATIONS and "or" not in (before, after):
            first, last = (at - 1, at) if before == "AND" else (at, at + (after == "AND"))
            return _unbracketed(tidy(f"{query[: found[first].start]} {query[found[last].end :]}"))
    return None


def _outside_brackets(found: Sequence[Lexeme]) -> Iterator[int]:
    depth = 0
    for at, lexeme in enumerate(found):
        depth += (lexeme.value == "(") - (lexeme.value == ")")
        if not depth and lexeme.value != ")":
            yield at


def _has_alternatives(found: Sequence[Lexeme]) -> bool:
    return any(found[at].value == "OR" for at in _outside_brackets(found))


def _unbracketed(query: str) -> str:
    """Less the brackets that `narrowed` put round all of it."""
    found = lexemes(query)
    is_one_group = sum(each.value == "(" for each in found) == 1 and not any(
        True for _ in _outside_brackets(found)
    )
    return query[1:-1].strip() if is_one_group else query
