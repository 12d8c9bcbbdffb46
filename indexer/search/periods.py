"""The values of `taken:`: a year, month or day, a time of any year, a range of those, or none."""

import calendar
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache, lru_cache

from indexer.indexes.documents import MISSING
from indexer.metadata import seconds_of
from indexer.records import Photo
from indexer.search.tree import Bounds, QueryError

HELP = "a year, month or day, a range such as 2019-06..2020, summer, july-14 or none"
# The calendar module's names follow the locale, and a query must not.
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
SEASONS = ("winter", "spring", "summer", "autumn")
"""Three whole months each, from December on in the north."""
FEASTS = ("easter", "thanksgiving")
SOUTHERN_COUNTRIES = frozenset({
    "Argentina", "Australia", "Bolivia", "Botswana", "Brazil", "Chile", "Fiji", "Madagascar", "Mauritius",
    "Mozambique", "Namibia", "New Zealand", "Paraguay", "Peru", "South Africa", "Uruguay", "Zambia",
    "Zimbabwe",
})  # fmt: skip
"""For a photo that names its country but has no position."""
LEAP_YEAR = 2000

_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)
_DAY_OF_ANY_YEAR = re.compile(r"([a-z]{3,})(?:-(\d\d?))?", re.ASCII)


def taken_bounds(text: str) -> Bounds:
    text = text.lower().replace("fall", "autumn")
    if text == "none":
        return (("taken", MISSING, MISSING + 1),)
    for column, names in (("season", SEASONS), ("feast", FEASTS)):
        if text in names:
            return ((column, names.index(text), names.index(text) + 1),)
    first, dots, last = text.partition("..")
    if not (first or last):
        raise QueryError(f"taken: needs {HELP}.")
    if first[:1].isalpha() or last[:1].isalpha():
        least, beyond = _days(first or "january")[0], _days((last or "december") if dots else first)[1] + 1
        least, beyond = (0, 1300) if least == beyond else (least, beyond)  # all the way round
        return ("first_day", least, beyond), ("last_day", least, beyond)
    start = _period(first)[0] if first else datetime.min
    end = _period(last if dots else first)[1] if last or not dots else datetime.max
    if start >= end:
        raise QueryError(f"taken:{text} ends before it starts.")
    return ("taken", seconds_of(start), seconds_of(end)), ("taken_until", seconds_of(start), seconds_of(end))


def taken_reason(photo: Photo) -> str:
    known = photo.metadata.taken_as_known()
    return f"taken {known.partition('T')[0]}" if known else "undated"


def last_of_month(year: int, month: int) -> date:
    return date(year, month, calendar.monthrange(year, month)[1])


@cache
def feast_days(name: str, year: int) -> tuple[date, date]:
    """The first and last day of Western Easter's long weekend, or of the United States' Thanksgiving."""
    if name == "thanksgiving":
        thursday = date(year, 11, 22) + timedelta((calendar.THURSDAY - date(year, 11, 22).weekday()) % 7)
        return thursday, thursday
    # The Gregorian computus: the Sunday after the first full moon of spring, by the church's tables.
    century, golden = year // 100, year % 19
    moon = (19 * golden + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
    moon -= moon == 29 or (moon == 28 and golden > 10)
    full_moon = date(year, 3, 21) + timedelta(moon)
    sunday = full_moon + timedelta(7 - full_moon.isoweekday() % 7)
    return sunday - timedelta(2), sunday + timedelta(1)


def _period(text: str) -> tuple[datetime, datetime]:
    try:
        if not (match := _DATE.fullmatch(text)):
            raise ValueError(text)
        year, month, day = (int(part or 1) for part in match.groups())
        start = datetime(year, month, day)
        if match[3]:
            return start, start + timedelta(days=1)
        if match[2]:
            return start, datetime(year + month // 12, month % 12 + 1, 1)
        return start, datetime(year + 1, 1, 1)
    except (ValueError, OverflowError):
        raise _no_date(text) from None


def _days(text: str) -> tuple[int, int]:
    """The first and last day of a month or day of any year, each as 100 times its month and its day."""
    match = _DAY_OF_ANY_YEAR.fullmatch(text)
    month = match and next((at for at, name in enumerate(MONTHS, 1) if name.startswith(match[1])), None)
    if not (match and month and 1 <= int(match[2] or 1) <= last_of_month(LEAP_YEAR, month).day):
        raise _no_date(text)
    return 100 * month + int(match[2] or 1), 100 * month + int(match[2] or 31)


def _no_date(text: str) -> QueryError:
    return QueryError(f'"{text}" is not a date. Write it as 2019, 2019-06, 2019-06-30, june or june-30.')


@lru_cache(maxsize=8)
@lru_cache(1)  # each column of a photo asks
def _known_days(taken: str, precision: str | None) -> tuple[date, date]:
    """The first and last day on which it can have been: a photo of "1985" is not one of 1 January."""
    first = datetime.fromisoformat(taken).date()
    if precision in ("year", "month"):
        return first, last_of_month(first.year, 12 if precision == "year" else first.month)
    return first, first


def _column(number: Callable[[Photo, date, date], int | None]) -> Callable[[Photo], int | None]:
    def of(photo: Photo) -> int | None:
        return (
            number(photo, *_known_days(photo.taken, photo.metadata.taken_precision)) if photo.taken else None
        )

    return of


def _season(photo: Photo, first: date, last: date) -> int | None:
    latitude = photo.metadata.latitude
    is_southern = photo.metadata.country in SOUTHERN_COUNTRIES if latitude is None else latitude < 0
    return (first.month // 3 + 2 * is_southern) % 4 if first.month == last.month else None


def _feast(photo: Photo, first: date, last: date) -> int | None:
    spans = (feast_days(name, first.year) for name in FEASTS)
    return next((at for at, (start, end) in enumerate(spans) if start <= first and last <= end), None)


COLUMNS = {
    "taken": _column(lambda photo, first, last: photo.moment),
    "taken_until": _column(lambda photo, first, last: photo.moment + (last - first).days * 24 * 3600),
    "first_day": _column(
        lambda _, first, last: 100 * first.month + first.day if first.month == last.month else None
    ),
    "last_day": _column(lambda _, first, last: 100 * last.month + last.day),
    "month": _column(lambda _, first, last: 12 * first.year + first.month - 1),
    "season": _column(_season),
    "feast": _column(_feast),
}
