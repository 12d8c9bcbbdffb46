"""Reads the dates, places, captions and ratings that people type, alike for every interface."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

from annotate.errors import SightwordsError
from indexer.catalog.details import DetailEdit, Shift, dated
from indexer.files.metadata import fields
from indexer.files.metadata.dated_names import MONTH_NUMBERS
from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import place_of
from indexer.files.places.lookup import named_place
from indexer.metadata import EARLIEST_YEAR, KNOWN_PARTS, Detail, Metadata
from indexer.records import MOST_STARS

NONE = "none"
LONGEST_PLACE = 200
FURTHEST_AHEAD = timedelta(days=2)  # a photo from a zone that is ahead of this computer's

_CLOCK = r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[^\W\d]+)\.?", r"(?P<year>\d{4})"
_DATES = (
    rf"{_YEAR}(?:[-/.:](?P<month>\d\d?)(?:[-/.:](?P<day>\d\d?){_CLOCK})?)?",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}{_CLOCK}",
    # With slashes, only a day above 12 tells which comes first.
    rf"(?P<day>1[3-9]|[23]\d)/(?P<month>\d\d?)/{_YEAR}{_CLOCK}",
    rf"(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)/{_YEAR}{_CLOCK}",
    rf"{_DAY} {_MONTH},? {_YEAR}{_CLOCK}",
    rf"{_MONTH} {_DAY},? {_YEAR}{_CLOCK}",
    rf"{_MONTH},? {_YEAR}",
)
_SHIFT = re.compile(
    r"([-+−]) ?(?:(\d{1,4}) ?y(?:ears?)? ?)?(?:(\d{1,6}) ?d(?:ays?)? ?)?(?:(\d{1,6}) ?h(?:ours?)? ?)?"
    r"(?:(\d{1,6}) ?m(?:in|inutes?)? ?)?(?:(\d{1,6}) ?s(?:ec|econds?)?)?"
)
_SIXTIETHS = r"([0-5]?\d(?:\.\d+)?)"
_DEGREES = (
    rf"""([-+−]?\d{{1,3}}(?:\.\d+)?)(?:[°º]| ?deg)? ?(?:{_SIXTIETHS}['′’] ?(?:{_SIXTIETHS}["″”] ?)?)?"""
)
_HEMISPHERES_FIRST = re.compile(r"^([NS]) ?(\d.*?)[,; ]+([EW]) ?(\d.*)", re.IGNORECASE)
_POSITION = re.compile(rf"\(?{_DEGREES}([NS])?(?: ?[,;] ?| ){_DEGREES}([EW])?\)?", re.IGNORECASE)


def typed_edit(
    taken: str | None = None,
    place: str | None = None,
    caption: str | None = None,
    rating: int | None = None,
    reset: Collection[Detail] = (),
) -> DetailEdit:
    """What is None stays as it is. "none", or no text at all, says that the photo has no such detail."""
    given: dict[Detail, object] = {"taken": taken, "place": place, "caption": caption, "rating": rating}
    if both := [detail for detail in reset if given[detail] is not None]:
        raise SightwordsError(f"{both[0]} cannot be both set and reset.")
    if not reset and all(value is None for value in given.values()):
        raise SightwordsError("Give a date, a place, a caption or a rating.")
    values: dict[Detail, Metadata] = {}
    shift = None if taken is None else _shift(taken)
    if taken is not None and shift is None:
        values["taken"] = Metadata() if _is_none(taken) else past_date(taken)
    if place is not None:
        values["place"] = Metadata() if _is_none(place) else typed_place(place)
    if caption is not None:
        values["caption"] = Metadata() if _is_none(caption) else typed_caption(caption)
    if rating is not None:
        values["rating"] = typed_rating(rating)
    return DetailEdit(values, shift, tuple(dict.fromkeys(reset)))


def _is_none(text: str) -> bool:
    return text.strip().lower() in ("", NONE)


def past_date(text: str) -> Metadata:
    found = typed_date(text)
    if datetime.fromisoformat(str(found.taken)) > datetime.now() + FURTHEST_AHEAD:
        raise SightwordsError(f"{text.strip()} has not come yet.")
    return found


def typed_date(text: str) -> Metadata:
    """As precise as it is written: a year, a month, a day, or a day with its time."""
    plain = " ".join(text.lower().split())
    for match in filter(None, (re.fullmatch(pattern, plain) for pattern in _DATES)):
        found = match.groupdict()
        found["month"] = MONTH_NUMBERS.get(found["month"], found["month"])
        with suppress(ValueError):
            keys = ("year", "month", "day", "hour", "minute", "second")
            parts = [int(found[key]) for key in keys if found.get(key)]
            year, month, day, hour, minute, second = (*parts, *(0, 1, 1, 0, 0, 0)[len(parts) :])
            if year >= EARLIEST_YEAR:
                precision = list(KNOWN_PARTS)[min(len(parts), len(KNOWN_PARTS)) - 1]
                return dated(datetime(year, month, day, hour, minute, second), precision)
    raise SightwordsError(
        f"{text[:40]!r} is not a date. Write 1985, 1985-06, 1985-06-30 or 1985-06-30 14:05, "
        "or a shift such as +2h or -1y 3d."
    )


def _shift(text: str) -> Shift | None:
    match = _SHIFT.fullmatch(" ".join(text.lower().split()))
    if not match or not any(match.groups()[1:]):
        return None
    sign = 1 if match[1] == "+" else -1
    years, days, hours, minutes, seconds = (sign * int(number) for number in match.groups("0")[1:])
    return Shift(years, timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds))


def typed_place(text: str) -> Metadata:
    """A position, or a name. A name in quotation marks is kept as it is, and not looked up."""
    if len(text) > LONGEST_PLACE:
        raise SightwordsError(f"A place can have {LONGEST_PLACE} characters at most.")
    plain = " ".join((fields.text(text) or "").split())
    if match := _POSITION.fullmatch(_HEMISPHERES_FIRST.sub(r"\2 \1, \4 \3", plain)):
        latitude, longitude = _degrees(*match.groups("0")[:4]), _degrees(*match.groups("0")[4:])
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise SightwordsError(f"{plain} is not on Earth. Give the latitude first, as in 41.9, 12.48.")
        return with_places(Metadata(latitude=latitude, longitude=longitude), place_of(latitude, longitude))
    if not any(map(str.isalpha, plain)) or len(re.findall(r"\d°", plain)) > 1:
        raise SightwordsError(f"{plain[:40]!r} is neither a name nor a position such as 41.9, 12.48.")
    if quoted := re.fullmatch(r'["“„](.+)["”“]', plain):
        return Metadata(district=quoted[1].strip())
    return named_place(plain)


def _degrees(whole: str, minutes: str, seconds: str, hemisphere: str) -> float:
    size = float(whole.lstrip("+-−")) + float(minutes) / 60 + float(seconds) / 3600
    return round(-size if whole[0] in "-−" or hemisphere.upper() in "SW" else size, 6)


def typed_caption(text: str) -> Metadata:
    if len(text) > fields.MAX_TEXT:
        raise SightwordsError(f"A caption can have {fields.MAX_TEXT:,} characters at most.")
    return Metadata(description=fields.text(text.replace("\0", "")))


def typed_rating(stars: int) -> Metadata:
    if not 0 <= stars <= MOST_STARS:
        raise SightwordsError(f"A rating is from 0 to {MOST_STARS} stars, not {stars}.")
    return Metadata(rating=stars or None)
