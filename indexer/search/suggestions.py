"""Completion of the word that is being typed."""

import re
from itertools import islice

from annotate.wording import name_key
from indexer.results import Completion, Understood
from indexer.search.facets import FacetTable
from indexer.search.fields import FACETS, TYPED_FIELDS
from indexer.search.query import MAX_LENGTH, WORDS, field_query, words_query
from indexer.search.understanding import english
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.wording import LINKS

_BEING_TYPED = re.compile(
    rf"""(?:\b(?P<field>{"|".join(TYPED_FIELDS)}):=?)?(?:"(?P<quoted>[^"]*)|(?P<word>[^\s()":-][^\s()":]*))?$"""
)


def complete(text: str, table: FacetTable, limit: int) -> list[Completion]:
    match = _BEING_TYPED.search(text) if len(text) <= MAX_LENGTH else None
    if match is None or (text.count('"') % 2 == 1) != (match["quoted"] is not None):
        return []
    before, field = text[: match.start()], match["field"]
    if before.lower().endswith(f"{WORDS}:"):
        return []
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


def stump_of(text: str) -> str | None:
    """Its last word, unless that is whole: "bea" may become "beach", but "pig" is no "pigallery"."""
    if not (match := re.search(r"(?<![\w'’])[^\W\d_]+$", text[:MAX_LENGTH])) or match.end() != len(text):
        return None
    key = name_key(match[0])
    return None if key in LINKS or (len(key) > 2 and english.is_ordinary(key)) else match[0]


def finish(text: str, stump: str, table: FacetTable, lexicon: Lexicon) -> Understood | None:
    """The query with the likeliest end of its stump, unless that is a whole word of the library's."""
    before = text.removesuffix(stump)
    if lexicon.is_indexed(name_key(stump)) or lexicon.concept_list.named(stump):
        return None
    likeliest = next((each for each in complete(text, table, 8) if each.count), None)
    literal = f'{before}"{stump}"' if before.endswith((":", "=")) else f"{before}{WORDS}:{stump}"
    if not likeliest:
        return None
    query, as_tag = likeliest.query, field_query("tag", likeliest.label)
    if query.endswith(as_tag) and not before.endswith(":"):  # the word itself also finds by meaning
        query = f"{query.removesuffix(as_tag)}{words_query(likeliest.label)}"
    return Understood(stump, query, likeliest.label, literal)
