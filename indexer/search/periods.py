"""The values of `taken:`: a year, month or day, or a range of them."""

import re
from datetime import datetime, timedelta

from indexer.catalog.photos import seconds_of
from indexer.search.tree import Bounds, QueryError

HELP = "a year, month or day, or a range such as 2019-06..2020"
_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)


def taken_bounds(text: str) -> Bounds:
    first, dots, last = text.partition("..")
    if not (first or last):
        raise QueryError(f"taken: needs {HELP}.")
    start = _period(first)[0] if first else datetime.min
    end = _period(last if dots else first)[1] if last or not dots else datetime.max
    if start >= end:
        raise QueryError(f"taken:{text} ends before it starts.")
    return (("taken", seconds_of(start), seconds_of(end)),)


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
        raise QueryError(f'"{text}" is not a date. Write it as 2019, 2019-06 or 2019-06-30.') from None
