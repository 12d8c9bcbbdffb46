"""The values of the fields that offer a few choices: `rating:` and `type:`."""

import re

from indexer.records import MOST_STARS, Photo
from indexer.search.tree import Bounds, QueryError

RATING_HELP = "stars from 0 (not rated) to 5, or a range such as 4.. or 1..3"
TYPE_HELP = "photo, video, raw or screenshot"
_TYPES = {"photo": ("video", 0), "video": ("video", 1), "raw": ("raw", 1), "screenshot": ("screenshot", 1)}
"""The column that tells each type, and its value there."""
_STARS = re.compile(rf"([0-{MOST_STARS}])?(\.\.([0-{MOST_STARS}])?)?")


def rating_bounds(text: str) -> Bounds:
    match = _STARS.fullmatch("0" if text.lower() == "none" else text)
    if not match or not (match[1] or match[3]):
        raise QueryError(f"rating: needs {RATING_HELP}.")
    # A photo that nobody rated is not a poor one, so "..2" starts at one star.
    fewest = int(match[1] or min(1, int(match[3])))
    most = int(match[3] or MOST_STARS) if match[2] else fewest
    if fewest > most:
        raise QueryError(f"rating:{text} ends before it starts.")
    return (("rating", fewest, most + 1),)


def rating_reason(photo: Photo) -> str:
    return f"{photo.rating} star{'s' * (photo.rating > 1)}" if photo.rating else "not rated"


def type_bounds(text: str) -> Bounds:
    if not (found := _TYPES.get(text.lower().removesuffix("s"))):
        raise QueryError(f"type: needs {TYPE_HELP}.")
    column, value = found
    return ((column, value, value + 1),)


def types_of(photo: Photo) -> list[str]:
    """From the widest to the narrowest."""
    return [photo.kind, *["raw"] * photo.metadata.raw, *["screenshot"] * photo.metadata.screenshot]
