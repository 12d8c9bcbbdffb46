"""Puts a photo's tags in a sidecar's keyword lists, in place of those that an earlier export put there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from indexer.exchange.xmp_editing import XmpPacket
from indexer.files.metadata import fields
from indexer.files.metadata.exported import (
    FLAT,
    GUESS_HEADING,
    KEYWORD_LISTS,
    RECORD,
    SEPARATORS,
    Addition,
    levels,
    separate,
)
from indexer.metadata import ExportedTag

LOOK_ALIKES = {"|": "\N{BROKEN BAR}", "/": "\N{DIVISION SLASH}"}
"""A hierarchical list has no way to quote its separator, so a name that holds it gets one of these."""


@dataclass(frozen=True)
class Rewritten:
    packet: bytes
    added: tuple[str, ...]
    removed: tuple[str, ...]


def with_tags(packet: bytes, tags: Sequence[ExportedTag], stays: Callable[[ExportedTag], bool]) -> Rewritten:
    """Other programs' keywords are never touched. `stays` chooses which exported tags to keep."""
    xmp = XmpPacket(packet)
    before = {name: xmp.items(name) for name in (*KEYWORD_LISTS, RECORD)}
    theirs, earlier = separate(before)
    kept = [addition.tag for addition in earlier if stays(addition.tag)]
    # Of two tags of one name the later counts, so that a library takes over a tag that it has confirmed.
    tags = list({tag.name.casefold(): tag for tag in (*kept, *tags)}.values())
    carried = _carried_over(theirs) if tags else []
    known = {name: _names(name, theirs[name], carried) for name in KEYWORD_LISTS}
    known[FLAT] = set().union(*known.values())
    additions = []
    for tag in tags:
        items = {name: _item(name, tag) for name in KEYWORD_LISTS}
        new = {
            name: item for name, item in items.items() if levels(name, item)[-1].casefold() not in known[name]
        }
        if new and not (tag.is_guess and len(new) < len(items)):
            additions.append(Addition(tag, new))
    if not additions:
        carried = []
    after = {
        name: theirs[name] + [one.items[name] for one in carried + additions if name in one.items]
        for name in KEYWORD_LISTS
    }
    after[RECORD] = [addition.to_json() for addition in carried + additions]
    if all(set(before[name]) == set(after[name]) for name in after):
        return Rewritten(packet, (), ())
    return Rewritten(
        xmp.with_lists(after),
        added=tuple(item for item in after[FLAT] if item not in before[FLAT]),
        removed=tuple(item for item in before[FLAT] if item not in after[FLAT]),
    )


def _names(keyword_list: str, items: Sequence[str], carried: Sequence[Addition]) -> set[str]:
    items = [*items, *(one.items[keyword_list] for one in carried if keyword_list in one.items)]
    return {level.casefold() for item in items for level in levels(keyword_list, item)}


def _item(keyword_list: str, tag: ExportedTag) -> str:
    # Cleaning drops what XML cannot hold, such as U+FFFF.
    name = fields.text(tag.name) or ""
    return _joined(keyword_list, [GUESS_HEADING, name] if tag.is_guess and keyword_list != FLAT else [name])


def _joined(keyword_list: str, path: Sequence[str]) -> str:
    if separator := SEPARATORS.get(keyword_list):
        return separator.join(level.replace(separator, LOOK_ALIKES[separator]) for level in path)
    return path[-1]


def _carried_over(theirs: Mapping[str, Sequence[str]]) -> list[Addition]:
    """Copies of other programs' keywords, for the hierarchical lists that have none.

    A program reads only the list that it prefers, so a new list with our tags alone would hide the rest.
    """
    paths = [levels(name, item) for name in SEPARATORS for item in theirs[name]]
    placed = {level for path in paths for level in path}
    paths += [item.split("|") for item in theirs[FLAT] if item not in placed]
    empty = [name for name in SEPARATORS if not theirs[name]]
    return [
        Addition(ExportedTag(path[-1], 1.0, "file", ""), {name: _joined(name, path) for name in empty})
        for path in dict.fromkeys(map(tuple, paths))
        if empty and path[-1]
    ]
