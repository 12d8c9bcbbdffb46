"""Suggestions for a field that does not exist, and for a mistyped word."""

import difflib
import re
from collections.abc import Callable, Collection

from annotate.wording import name_key
from indexer.search.fields import TYPED_FIELDS
from indexer.search.query import WORDS, parse
from indexer.search.tree import QueryError
from indexer.search.understanding import english

SIMILARITY = 0.75
"""Lets two letters of eight be wrong."""
MOST_RESPELT = 8
SHORT_WORD = 4
"""Letters. Nearly any such word is a letter from another, and "Hund" finds dogs without being a hand."""
OTHER_NAMES = {
    "taken": "year date month day when time created season",
    "place": "city town country state region location where loc in at near",
    "person": "people who face faces with",
    "tag": "tags keyword keywords label labels album subject",
    "name": "file filename",
    "folder": "path dir directory",
    "camera": "make model device",
    "rating": "stars star rated",
    "type": "kind is",
    "caption": "title description creator author",
}
"""What other programs call each field."""
_FIELD_CALLED = {other: field for field, others in OTHER_NAMES.items() for other in others.split()}
_SPELLABLE = re.compile(r"(?<![\w*='’])[^\W\d_]{3,}(?![\w*:]|['’]t)")
_FALSE_FIELD = re.compile(r'"[^"]*"|(?<![^\s(-])(?P<name>[A-Za-z]+)(?::|=|:=)(?P<value>"[^"]*"|[^\s()"]+)')


def with_true_fields(query: str) -> str | None:
    """`year:2008` is `taken:2008`, and `before:2008` is said in plain words. None if nothing is amiss."""

    def mended(match: re.Match[str]) -> str:
        name, value = (match["name"] or "").lower(), match["value"]
        if not name or (name in (*TYPED_FIELDS, WORDS) and match[0][len(name)] == ":"):
            return match[0]
        if name in ("before", "after", "since", "until", "from"):
            return f"{name} {value}"
        if name == "ext":
            return f"name:{value}"
        near = sorted(english.slips(name) & TYPED_FIELDS.keys()) if not english.is_listed(name) else []
        field = name if name in TYPED_FIELDS else _FIELD_CALLED.get(name) or next(iter(near), None)
        if not field:
            return match[0]
        try:
            parse(f"{field}:{value}")
        except QueryError:
            return value.strip('"')  # such as date:yesterday
        return f"{field}:{value}"

    suggestion = _FALSE_FIELD.sub(mended, query)
    return suggestion if suggestion != query else None


def respelt(
    query: str,
    spellings: Callable[[], Collection[str]],
    is_unknown: Callable[[str], bool],
    is_doubtful: bool,
    has_hits: bool,
) -> str | None:
    """The query with each unknown word replaced by a near one that the library has; None if there is none.

    Unless the hits are doubtful, most of its words must be known: else it is likely in another language.
    """
    unknown = [is_unknown(name_key(word)) for word in _SPELLABLE.findall(query)[:MOST_RESPELT]]
    if not any(unknown) or (has_hits and not is_doubtful and 2 * sum(unknown) >= len(unknown)):
        return None

    def nearest(match: re.Match[str]) -> str:
        word = name_key(match[0])
        is_a_value = query[: match.start()].endswith(("taken:", "type:", "rating:"))
        if is_a_value or not is_unknown(word):
            return match[0]
        known = spellings()
        slips = [each for each in english.slips(word) if each in known and len(each) > 2]
        if has_hits and len(word) <= SHORT_WORD:
            return next((each for each in slips if sorted(each) == sorted(word)), match[0])
        if slips:  # two letters in the wrong order are the likeliest
            return min(slips, key=lambda each: (sorted(each) != sorted(word), each[0] != word[0], each))
        return next(iter(difflib.get_close_matches(word, known, 1, SIMILARITY)), match[0])

    suggestion = _SPELLABLE.sub(nearest, query, count=MOST_RESPELT)
    return suggestion if name_key(suggestion) != name_key(query) else None
