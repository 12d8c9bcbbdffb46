"""Values that people type, read in the same way by the pages, the API and the command line."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar, get_args

from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.metadata import Detail
from indexer.pictures.playback import CODECS, COMMON_CODECS
from indexer.records import MAX_LIMIT, IndexOptions, Sort
from indexer.search.by_example.records import MODES, Mode

SORTS: tuple[Sort, ...] = get_args(Sort)
DETAILS: tuple[Detail, ...] = get_args(Detail)
VERDICTS = {"yes": True, "no": False, "none": None}
JOBS = {
    "update": IndexOptions(download=False),
    "rebuild": IndexOptions(rebuild=True, download=False),
    "retrain": IndexOptions(retrain=True, download=False),
}

DEFAULT_LIMIT = 50
MAX_ID = 2**31 - 1
"""Bounds ids and offsets, so that none overflows SQLite's or NumPy's integers."""
MAX_PATH_LENGTH = 4096
BOX_SLACK = 0.005
"""A box dragged to the edge of a photo may pass it by the rounding of its four numbers."""

Choice = TypeVar("Choice", bound=str)


def parse_text(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise SightwordsError(f"{text[:40]!r} holds bytes that are not UTF-8 text.")
    return text


def parse_path(text: str) -> str:
    """A path may hold any bytes but zero, which it spells as `os.fsdecode` does."""
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", text) or len(text) > MAX_PATH_LENGTH:
        raise SightwordsError(f"{text[:40]!r} cannot be a path.")
    return text


def parse_integer(name: str, text: str, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,18}\s*", text, re.ASCII) or not lowest <= int(text) <= highest:
        raise SightwordsError(f"{name} must be a whole number from {lowest} to {highest}, not {text[:40]!r}.")
    return int(text)


def parse_offset(text: str | None) -> int:
    return parse_integer("offset", text, 0, MAX_ID) if text else 0


def parse_id(text: str, name: str = "photo") -> int:
    return parse_integer(name, text, 0, MAX_ID)


def parse_ids(texts: list[str], name: str = "photo") -> list[int]:
    """Ids from a repeated field, each value of which may hold several, separated by commas."""
    parts = [part for text in texts for part in text.split(",") if part.strip()]
    if len(parts) > MAX_LIMIT:
        raise SightwordsError(f"{name} has {len(parts):,} values; the limit is {MAX_LIMIT:,}.")
    return list(dict.fromkeys(parse_id(part, name) for part in parts))


def parse_marks(text: str) -> dict[int, tuple[int, ...]]:
    """Marked regions by photo: `12.3.4,15.0` is regions 3 and 4 of photo 12, and region 0 of photo 15."""
    marks = ([parse_id(part, "regions") for part in mark.split(".")] for mark in text.split(",") if mark)
    return {photo_id: tuple(regions) for photo_id, *regions in marks}


def spell_marks(marks: Mapping[int, Sequence[int]]) -> str:
    return ",".join(".".join(map(str, (key, *regions))) for key, regions in marks.items() if regions)


def parse_choice(name: str, text: str | None, choices: tuple[Choice, ...]) -> Choice:
    """One of `choices`; the first when there is no text."""
    for choice in choices:
        if not text or choice == text.strip().lower():
            return choice
    raise SightwordsError(f"{name} must be one of {', '.join(choices)}, not {str(text)[:40]!r}.")


def parse_details(texts: Sequence[str]) -> list[Detail]:
    return [parse_choice("reset", text, DETAILS) for text in texts if text]


def parse_sort(text: str | None) -> Sort:
    return parse_choice("sort", text, SORTS)


def parse_mode(text: str | None) -> Mode:
    return parse_choice("mode", text, MODES)


def parse_second(text: str | None, name: str = "at") -> float | None:
    if text and not re.fullmatch(r"\s*[0-9]{1,7}(\.[0-9]{0,20})?\s*", text, re.ASCII):
        raise SightwordsError(f"{name} must be a number of seconds, such as 12.5, not {text[:40]!r}.")
    return float(text) if text else None


def parse_codecs(text: str | None) -> tuple[str, ...]:
    return tuple(parse_choice("codecs", name, CODECS) for name in text.split(",")) if text else COMMON_CODECS


def parse_box(text: str | None) -> Box | None:
    if not text:
        return None
    try:
        x, y, width, height = (float(part) for part in re.split(r"\s*,\s*|\s+", text.strip(" []()")))
    except ValueError:
        raise SightwordsError(f"box must be four numbers, X,Y,W,H, not {text[:60]!r}.") from None
    for start, length in (x, width), (y, height):
        if not (0 <= start < 1 and length > 0 and start + length <= 1 + BOX_SLACK):
            raise SightwordsError(
                f"box {text[:60]!r} does not lie within the photo. "
                "X, Y, W and H are fractions of its width and height, as in 0.25,0.25,0.5,0.5."
            )
    return x, y, min(width, 1 - x), min(height, 1 - y)
