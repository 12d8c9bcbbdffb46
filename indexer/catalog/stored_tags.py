"""A photo's tags as the catalog stores them, and as they are shown."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from annotate.tag import SHOWN_SCORE, Source, Tag
from indexer.catalog.tag_edits import TagEdits


def encode_tags(tags: Iterable[Tag]) -> str:
    rows = [
        [tag.name, round(float(tag.score), 4), tag.source]
        + (_place_of(tag) if tag.box or tag.moments else [])
        for tag in tags
    ]
    return json.dumps(rows, separators=(",", ":"))


def _place_of(tag: Tag) -> list[object]:
    box = tag.box and [round(float(side), 3) for side in tag.box]
    return [box, [int(region) for region in tag.regions], *([tag.moments] if tag.moments else [])]


def decode_tags(text: str, least_score: float = 0) -> list[Tag]:
    """A fainter one is kept if it has a video's moments, which a surer tag of its name may lack."""
    return [
        _placed_tag(*row) if len(row) > 3 else Tag(*row)
        for row in json.loads(text)
        if row[1] >= least_score or len(row) > 5
    ]


def _placed_tag(name: str, score: float, source: Source, box: Any, regions: Any, moments: Any = ()) -> Tag:
    return Tag(name, score, source, box and tuple(box), tuple(regions), tuple(moments))


def one_for_each_name(tags: Iterable[Tag], edits: TagEdits) -> list[Tag]:
    """The first under each shown name, which takes its place in the photo from a later one if it has none."""
    best: dict[str, Tag] = {}
    for tag in tags:
        if (reading := edits.reading(tag.name)) is None:
            continue
        name, key = reading
        if key not in best:
            best[key] = tag if name == tag.name else replace(tag, name=name)
        elif tag.box and not best[key].box and tag.score >= SHOWN_SCORE:
            best[key] = replace(best[key], box=tag.box, regions=tag.regions, moments=tag.moments)
        elif tag.moments and not best[key].moments and not best[key].box:
            best[key] = replace(best[key], moments=tag.moments)
    return list(best.values())
