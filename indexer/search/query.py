"""The query language, parsed into a tree.

Whoosh's parser is not used: it guesses at malformed queries where users need a hint, and it does not keep a
run of plain words together, which a search by meaning needs.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from annotate.wording import fold, words
from indexer.search.fields import TYPED_FIELDS
from indexer.search.tree import And, Exactly, Node, Not, Or, Phrase, Plain, QueryError, Within

MAX_LENGTH = 2000
MAX_DEPTH = 20
MAX_LEAVES = 64
WORDS = "words"
"""`words:` is no field. What follows it is plain words, in which no date, place or the like is understood."""

_QUOTES = '"“”„«»'  # phones type the curly ones
_TOKEN = re.compile(
    rf"""(?P<operator>[()]|(?:AND|OR|NOT)(?![^\s()])|-(?=[^\s)-]))
    |(?:(?P<field>(?i:{"|".join([*TYPED_FIELDS, WORDS])})):(?P<exactly>=)?\s*)?
     (?:[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)(?P<closed>[{_QUOTES}]\*?)?|(?P<word>[^\s(){_QUOTES}]+))""",
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class Lexeme:
    """An operator, a leaf or one plain word, and where it stands in a tidy query."""

    value: str | Node
    start: int
    end: int
    is_literal: bool = False
    """Plain words that follow `words:`."""


def parse(query: str) -> Node:
    return tree_of(lexemes(tidy(query)))


def tidy(query: str) -> str:
    """Valid text with single spaces."""
    if len(query) > MAX_LENGTH:
        raise QueryError(f"A query can have {MAX_LENGTH:,} characters at most.")
    return " ".join(query.encode(errors="replace").decode().split())


def lexemes(query: str) -> list[Lexeme]:
    found = list(_lexemes(query))
    if not found and query.strip(" *"):
        raise QueryError("A query needs a letter or a digit.")
    return found


def tree_of(found: Sequence[Lexeme], allowance: int = 1) -> Node:
    """A query that no person typed may be given several times the limits."""
    tokens = _with_runs_joined(found)
    if sum(not isinstance(token, str) for token in tokens) > allowance * MAX_LEAVES:
        raise QueryError(f"A query can have {MAX_LEAVES} parts at most.")
    if not tokens:
        return And(())
    parser = _Parser(tokens)
    tree = parser.alternatives((1 - allowance) * MAX_DEPTH)
    if parser.tokens:
        raise QueryError("A closing bracket has no opening one.")
    return tree


@lru_cache(4096)
def field_query(field: str, value: str) -> str:
    """The query for the photos that have this very value of a field, whatever the value holds."""
    is_exact = (facet := TYPED_FIELDS[field].facet) and facet.exact
    return f"{field}:{'=' if is_exact else ''}{quoted(value)}"


def words_query(text: str) -> str:
    """The query for these plain words, with no date, place, "no" or operator read in them."""
    return f"{WORDS}:{quoted(text)}"


def quoted(value: str) -> str:
    """Fit to follow a field's name."""
    return value if re.fullmatch(r"\w+", value) else f'"{_quotable(value)}"'


def exact_key(value: str) -> str:
    """Equal for the values that one `field:=value` finds."""
    return fold(_quotable(value)).replace("\ufffd", "?")  # a byte that is not text is shown as either


def _quotable(value: str) -> str:
    return " ".join(re.sub(f"[{_QUOTES}]", " ", value).split())


def _lexemes(query: str) -> Iterator[Lexeme]:
    """Punctuation that stands alone is kept only within a run of plain words."""
    in_run = follows_minus = False
    for match in _TOKEN.finditer(query):
        word, value = match["word"], None
        if match["operator"]:
            value = match["operator"]
        elif match["field"] or word is None or "*" in word.strip("*") or (word.endswith("*") and words(word)):
            value = _exact_leaf(match)
        elif word[:-1].lower() in TYPED_FIELDS and word.endswith(":"):
            raise QueryError(f"{word} needs a value right after it: {TYPED_FIELDS[word[:-1].lower()].help}.")
        elif in_run or words(word):
            value = Plain(word)
        if value:
            yield Lexeme(value, *match.span(), is_literal=isinstance(value, Plain) and bool(match["field"]))
            in_run, follows_minus = isinstance(value, Plain) and not follows_minus, value == "-"


def _with_runs_joined(found: Sequence[Lexeme]) -> list[str | Node]:
    """Operators as strings, and leaves. An operator that takes one word ends the run of words after it."""
    tokens: list[str | Node] = []
    for value in (lexeme.value for lexeme in found):
        last = tokens[-1] if tokens and tokens[-2:-1] != ["-"] else None
        if isinstance(value, Plain) and isinstance(last, Plain):
            tokens[-1] = Plain(f"{last.text} {value.text}")
        else:
            tokens.append(value)
    return tokens


def _exact_leaf(match: re.Match[str]) -> Node:
    field = match["field"] and match["field"].lower()
    if match["word"] is None and not match["closed"]:
        raise QueryError("A quotation mark is not closed.")
    text = match["word"] or match["quoted"]
    if field in TYPED_FIELDS:
        if bounds := TYPED_FIELDS[field].bounds:
            return Within(field, bounds(text))
        if match["exactly"] and (facet := TYPED_FIELDS[field].facet) and facet.exact:
            return Exactly(field, exact_key(text))
    if match["word"] and "*" in text.rstrip("*"):
        raise QueryError("A * can only end a word, as in sun*.")
    if not (folded := words(TYPED_FIELDS[field].spelling(text) if field in TYPED_FIELDS else text)):
        raise QueryError(f"{match[0]} needs a letter or a digit.")
    return (
        Plain(text.strip()) if field == WORDS else Phrase(tuple(folded), field, prefix=match[0].endswith("*"))
    )


class _Parser:
    """NOT binds tightest, then AND, which may be left out, then OR."""

    def __init__(self, tokens: list[str | Node]) -> None:
        self.tokens = tokens[::-1]

    def _take(self, *operators: str) -> bool:
        taken = bool(self.tokens) and self.tokens[-1] in operators
        if taken:
            self.tokens.pop()
        return taken

    def alternatives(self, depth: int) -> Node:
        parts = [self._conjunction(depth)]
        while self._take("OR"):
            parts.append(self._conjunction(depth))
        return Or(tuple(parts)) if len(parts) > 1 else parts[0]

    def _conjunction(self, depth: int) -> Node:
        parts = [self._operand(depth)]
        while self.tokens and self.tokens[-1] not in ("OR", ")"):
            self._take("AND")
            parts.append(self._operand(depth))
        return And(tuple(parts)) if len(parts) > 1 else parts[0]

    def _operand(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise QueryError(f"Brackets and NOTs can be nested {MAX_DEPTH} deep at most.")
        if self._take("NOT", "-"):
            return Not(self._operand(depth + 1))
        if self._take("("):
            inside = self.alternatives(depth + 1)
            if not self._take(")"):
                raise QueryError("A bracket is not closed.")
            return inside
        if not self.tokens:
            raise QueryError("The query ends where a word should follow.")
        token = self.tokens.pop()
        if isinstance(token, str):
            raise QueryError(f"A word is missing before {token}.")
        return token
