"""How tags that Sightwords wrote to a sidecar are told from the keywords of other programs.

Beside the keyword lists, a sidecar gets a list of its own with one JSON object for each tag that was added:
what the tag was, which library wrote it, and the item that it became in each keyword list.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from annotate.tag import Source
from indexer.files.metadata import fields
from indexer.metadata import ExportedTag

NAMESPACE = "urn:sightwords:xmp:1/"
RECORD = "sightwords:Added"
FLAT = "dc:subject"
SEPARATORS = {"lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
"""The hierarchical lists, which programs prefer: darktable and Lightroom the first, digiKam the second."""
KEYWORD_LISTS = (FLAT, *SEPARATORS)
GUESS_HEADING = "Sightwords"
"""Models' tags stand under it, so that they can be told from people's in other programs too."""


@dataclass(frozen=True)
class Addition:
    tag: ExportedTag
    items: Mapping[str, str]
    """By keyword list. A list that had the keyword already is not among them."""

    def to_json(self) -> str:
        return json.dumps(vars(self.tag) | {"items": self.items})


def levels(keyword_list: str, item: str) -> list[str]:
    return item.split(SEPARATORS[keyword_list]) if keyword_list in SEPARATORS else [item]


def separate(properties: Mapping[str, Sequence[str]]) -> tuple[dict[str, list[str]], list[Addition]]:
    """Other programs' items in each keyword list, and what Sightwords added."""
    additions = [found for found in map(_addition, properties.get(RECORD, ())) if found]
    theirs: dict[str, list[str]] = {name: [] for name in KEYWORD_LISTS}
    our_levels = {item for one in additions if FLAT in one.items for item in one.items.values()}
    their_levels = set()
    for name in SEPARATORS:
        items = properties.get(name, ())
        ours = {addition.items.get(name) for addition in additions}
        if not ours.issuperset(map(str.strip, items)):
            # Another program now keeps this list, and with it the copies made of its keywords.
            ours = {addition.items.get(name) for addition in additions if addition.tag.library}
        for item in items:
            path = levels(name, item.strip())
            # The heading still marks a guess after a program has dropped the record.
            if len(path) == 2 and path[0] == GUESS_HEADING:
                our_levels.update(path)
            elif item.strip() not in ours:
                theirs[name].append(item)
                their_levels.update(path)
    # Editors write the flat list anew from every level of their hierarchy, so an item may be theirs too.
    our_levels -= their_levels
    theirs[FLAT] = [item for item in properties.get(FLAT, ()) if item.strip() not in our_levels]
    flat = {item.strip() for item in properties.get(FLAT, ())}
    # A tag that somebody has since removed in another program is gone.
    return theirs, [one for one in additions if FLAT not in one.items or one.items[FLAT] in flat]


def _addition(text: str) -> Addition | None:
    try:
        record = json.loads(text)
        name, score, items = fields.text(record["name"]), float(record["score"]), dict(record["items"])
        if name and 0 <= score <= 1 and record["source"] in get_args(Source):
            tag = ExportedTag(name[: fields.MAX_KEYWORD], score, record["source"], str(record["library"]))
            return Addition(tag, {str(key): str(item) for key, item in items.items()})
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        pass
    return None
