"""The query language, parsed into a tree.

Whoosh's parser is not used: it guesses at malformed queries where users need a hint, and it does not keep a
run of plain words together, which a search by meaning needs.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from annotate.errors import SightwordsError
from annotate.wording import words

MAX_LENGTH = 2000
MAX_DEPTH = 20
MAX_LEAVES = 64

FIELDS = {
    "tag": "a tag or keyword",
    "name": "the file's name",
    "folder": "a folder that it is in",
    "camera": "the camera",
    "place": "the town or country",
    "taken": "a year, month or day, or a range such as 2019-06..2020",
}
FACET_FIELDS = {"tag": "tag", "year": "taken", "place": "place", "folder": "folder", "camera": "camera"}
"""Each kind of facet, and the query field that narrows by it."""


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
class Taken:
    start: datetime
    end: datetime
    """The first moment that is too late."""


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


Node = Plain | Phrase | Taken | Not | And | Or

_QUOTES = '"“”„«»'  # phones type the curly ones
_TOKEN = re.compile(
    rf"""(?P<operator>[()]|(?:AND|OR|NOT)(?![^\s()])|-(?=[^\s)-]))
    |(?:(?P<field>(?i:{"|".join(FIELDS)})):\s*)?
     (?:[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)(?P<closed>[{_QUOTES}]\*?)?|(?P<word>[^\s(){_QUOTES}]+))""",
    re.VERBOSE | re.ASCII,
)
_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)


def parse(query: str) -> Node:
    if len(query) > MAX_LENGTH:
        raise QueryError(f"A query can have {MAX_LENGTH:,} characters at most.")
    tokens = _tokens(" ".join(query.encode(errors="replace").decode().split()))
    if sum(not isinstance(token, str) for token in tokens) > MAX_LEAVES:
        raise QueryError(f"A query can have {MAX_LEAVES} parts at most.")
    if not tokens:
        if query.strip(" *\t\r\n"):
            raise QueryError("A query needs a letter or a digit.")
        return And(())
    parser = _Parser(tokens)
    tree = parser.alternatives(0)
    if parser.tokens:
        raise QueryError("A closing bracket has no opening one.")
    return tree


def field_query(field: str, value: str) -> str:
    """The query for a value of a field, whatever the value holds."""
    if re.fullmatch(r"\w+", value):
        return f"{field}:{value}"
    return f'{field}:"{" ".join(re.sub(f"[{_QUOTES}]", " ", value).split())}"'


def leaves(node: Node) -> list[Plain | Phrase | Taken]:
    """Those that a hit can match: none under a NOT."""
    if isinstance(node, And | Or):
        return [leaf for part in node.parts for leaf in leaves(part)]
    return [] if isinstance(node, Not) else [node]


def _tokens(query: str) -> list[str | Node]:
    """Operators as strings, and leaves. An operator that takes one word ends the run of words after it."""
    tokens: list[str | Node] = []
    in_run = False
    for match in _TOKEN.finditer(query):
        word = match["word"]
        if match["operator"]:
            tokens.append(match["operator"])
        elif match["field"] or word is None or "*" in word.strip("*") or (word.endswith("*") and words(word)):
            tokens.append(_exact_leaf(match))
        elif word[:-1].lower() in FIELDS and word.endswith(":"):
            raise QueryError(f"{word} needs a value right after it: {FIELDS[word[:-1].lower()]}.")
        elif in_run and isinstance(last := tokens[-1], Plain):
            tokens[-1] = Plain(f"{last.text} {word}")
            continue
        elif words(word):
            in_run = tokens[-1:] != ["-"]
            tokens.append(Plain(word))
            continue
        in_run = False
    return tokens


def _exact_leaf(match: re.Match[str]) -> Node:
    field = match["field"] and match["field"].lower()
    if match["word"] is None and not match["closed"]:
        raise QueryError("A quotation mark is not closed.")
    text = match["word"] or match["quoted"]
    if field == "taken":
        return _taken(text)
    if match["word"] and "*" in text.rstrip("*"):
        raise QueryError("A * can only end a word, as in sun*.")
    if not (folded := words(text)):
        raise QueryError(f"{match[0]} needs a letter or a digit.")
    return Phrase(tuple(folded), field, prefix=match[0].endswith("*"))


def _taken(text: str) -> Taken:
    first, dots, last = text.partition("..")
    if not (first or last):
        raise QueryError(f"taken: needs {FIELDS['taken']}.")
    start = _period(first)[0] if first else datetime.min
    end = _period(last if dots else first)[1] if last or not dots else datetime.max
    if start >= end:
        raise QueryError(f"taken:{text} ends before it starts.")
    return Taken(start, end)


def _period(text: str) -> tuple[datetime, datetime]:
    try:
        if not (match := _DATE.fullmatch(text)):
            raise ValueError(text)
        year, month, day = (int(part or 1) for part in match.groups())
        start = datetime(year, month, day)
        if match[3]:
            return start, start + timedelta(days=1)
        if match[2]:
            return start, datetime(year + month // 12, month % 12 + 1, 1)
        return start, datetime(year + 1, 1, 1)
    except (ValueError, OverflowError):
        raise QueryError(f'"{text}" is not a date. Write it as 2019, 2019-06 or 2019-06-30.') from None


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
