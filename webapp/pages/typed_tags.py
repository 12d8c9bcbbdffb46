"""What a person means by the text in a field for a tag's name."""

import re
from collections.abc import Sequence

import numpy as np

from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.catalog.renaming import clean_name
from indexer.search.query import field_query, words_query
from indexer.search.searcher import Searcher

MOST_NAMES = 50
_NAME = re.compile(r'\s*["“]([^"“”]+)["”]\s*(?=[,;，、]|$)|((?:\d,\d|[^,;，、])+)')
"""A quoted name, or what lies between separators. The comma of 1,000 is none."""


def typed_names(text: str, searcher: Searcher) -> list[str]:
    """Commas and semicolons part names, except within quotes, or in a name that the library already has."""
    parts = [quoted or plain for quoted, plain in _NAME.findall(text) if (quoted or plain).strip()]
    if len(parts) > MOST_NAMES:
        raise SightwordsError(f"Give {MOST_NAMES} tags at most at a time.")
    if len(parts) > 1 and text.strip().casefold() in {tag.value.casefold() for tag in searcher.tag_counts()}:
        parts = [text]
    return list({name_key(part): clean_name(part) for part in parts or [text]}.values())


def any_to_reject(names: Sequence[str], photo_ids: Sequence[int], searcher: Searcher) -> bool:
    """Whether one of these photos has one of these tags, or is found by its name.

    A name that is no tag of the library, and finds none of them, is taken for a slip of the hand.
    """
    found = False
    for name in names:
        tagged = searcher.matching(field_query("tag", name))
        by_name = searcher.matching(words_query(name_key(name)))
        here = any(np.isin(photo_ids, np.flatnonzero(mask)).any() for mask in (tagged, by_name))
        if not (here or tagged.any()):
            raise SightwordsError(f"No photo has the tag “{name}”, so nothing was rejected.")
        found |= here
    return found
