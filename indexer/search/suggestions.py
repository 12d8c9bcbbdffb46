"""Completion while typing, and "did you mean"."""

import difflib
import re
from collections.abc import Callable, Collection
from itertools import islice

from annotate.wording import name_key
from indexer.records import Completion
from indexer.search.facets import FacetTable
from indexer.search.fields import FACETS, TYPED_FIELDS
from indexer.search.query import MAX_LENGTH

_BEING_TYPED = re.compile(
    rf"""(?:\b(?P<field>{"|".join(TYPED_FIELDS)}):=?)?(?:"(?P<quoted>[^"]*)|(?P<word>[^\s()":-][^\s()":]*))?$"""
)
_SPELLABLE = re.compile(r"(?<![\w*=])[^\W\d_]{4,}(?![\w*:])")
SIMILARITY = 0.75
"""Lets one letter of four be wrong."""


def complete(text: str, table: FacetTable, limit: int) -> list[Completion]:
    match = _BEING_TYPED.search(text) if len(text) <= MAX_LENGTH else None
    if match is None or (text.count('"') % 2 == 1) != (match["quoted"] is not None):
        return []
    before, field = text[: match.start()], match["field"]
    typed = name_key(match["quoted"] or match["word"] or "")
    if not (field or typed):
        return []
    # Plain words may be the start of a longer name, as in "golden retr".
    earlier = None if field or match["quoted"] else re.search(r"(?<![^\s(-])\w+ $", before)
    starts = [(before[: earlier.start()], f" {name_key(earlier[0])} {typed}")] if earlier else []
    values = (
        Completion(start + facet.query, facet.value, kind, facet.count)
        for start, wanted in [*starts, (before, f" {typed}")]
        for key, kind, facet in table.searchable
        if wanted in key and field in (None, FACETS[kind][0])
    )
    names = [name for name in TYPED_FIELDS if not field and name.startswith(typed)]
    fields = [Completion(f"{before}{name}:", f"{name}:", "field") for name in names]
    firsts: dict[tuple[str, str], Completion] = {}
    for completion in islice(values, 2 * limit):
        firsts.setdefault((completion.kind, completion.label), completion)
    return [*islice(firsts.values(), max(limit - len(fields), 0)), *fields]


def respell(
    query: str, spellings: Callable[[], Collection[str]], is_known: Callable[[str], bool]
) -> str | None:
    """The query with each unknown word replaced by a near one that the library has; None if there is none."""

    def nearest(match: re.Match[str]) -> str:
        word = name_key(match[0])
        if is_known(word):
            return match[0]
        return next(iter(difflib.get_close_matches(word, spellings(), 1, SIMILARITY)), match[0])

    respelt = _SPELLABLE.sub(nearest, query, count=8)
    return respelt if name_key(respelt) != name_key(query) else None
