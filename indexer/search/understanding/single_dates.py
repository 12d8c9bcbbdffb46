"""The ways of writing one date, as a table of patterns. Each gives every time that its words can mean."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from indexer.search.periods import MONTHS
from indexer.search.understanding import times
from indexer.search.understanding.times import DAY, HOLIDAYS, Period, Yearly
from indexer.search.understanding.wording import COUNTS

Times = Sequence[Period | Yearly]
Match = re.Match[str]

FIRST_YEAR = 1850
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DECADES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_AMOUNTS = {"a": 1, "a couple of": 2, "couple of": 2, "few": 3} | {
    name: at for at, name in enumerate(COUNTS, 1)
}

YEAR = r"(?:18|19|20)\d\d"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|sept|{'|'.join(name[:3] for name in MONTHS)})"
_DAY = rf"(?P<day>[0-3]?\d(?:st|nd|rd|th)?|{'|'.join(ORDINALS)})"
_LAST_DAY = r"(?: ?(?:-|to|and) ?(?P<last>[0-3]?\d)(?:st|nd|rd|th)?)?"
_WEEKDAY = f"(?P<weekday>{'|'.join(WEEKDAYS)})"
_AMOUNT = rf"(?P<amount>\d{{1,3}}|{'|'.join(_AMOUNTS)})"
_UNIT = "(?P<unit>day|week|month|year|yr)s?"


def full_year(digits: str, today: date) -> int:
    """Two digits mean the latest such year. Raises ValueError for a year that no photo can have."""
    year = int(digits) if len(digits) == 4 else today.year - (today.year - int(digits)) % 100
    if not FIRST_YEAR <= year <= today.year + 1:
        raise ValueError(digits)
    return year


def _year(match: Match, today: date) -> Times:
    year = full_year(match["year"], today)
    return [times.years(year, year)]


def _span_of_years(match: Match, today: date) -> Times:
    first = full_year(match["first"], today)
    last = first + (int(match["last"]) - first) % 100
    return [times.years(first, full_year(str(last), today))]


def _decade(match: Match, today: date) -> Times:
    """The twenties are those of either century."""
    digits = match["digits"] or str(20 + 10 * DECADES.index(match[0]))
    firsts = [full_year(digits, today), *[1920] * (digits == "20" and today.year >= 2020)]
    return [replace(times.years(first, first + 9), own_label=f"{first}s") for first in firsts]


def _year_first(match: Match, today: date) -> Times:
    year, month = full_year(match["year"], today), int(match["month"])
    if not 1 <= month <= 12:
        raise ValueError(month)
    day = match.groupdict().get("day")
    return [_one_day(date(year, month, int(day))) if day else times.month(month).of(year)]


def _day_or_month_first(match: Match, today: date) -> Times:
    """6/5/2019 is in May or in June, but those who write dots put the day first."""
    year, one, other = full_year(match["year"], today), int(match["one"]), int(match["other"])
    days = []
    for month, day in dict.fromkeys([(other, one), (one, other)]):
        with suppress(ValueError):
            days.append(_one_day(date(year, month, day)))
    return days[:1] if match["mark"] == "." else days


def _named_month(match: Match, today: date) -> Times:
    month = times.month(_month_number(match))
    is_whole = match["month"] in MONTHS
    return [replace(month, doubt="verb" if match[0] in ("may", "march") else None if is_whole else "month")]


def _named_day(match: Match, today: date) -> Times:
    month, said = _month_number(match), match["day"]
    day = ORDINALS.index(said) + 1 if said in ORDINALS else int(said.rstrip("stndrh"))
    last = int(match["last"] or day)
    if last < day:
        raise ValueError(last)
    days = times.days_of_any_year((month, day), (month, last))
    return [days.of(full_year(match["year"], today)) if match["year"] else days]


def _month_number(match: Match) -> int:
    return [name[:3] for name in MONTHS].index(match["month"][:3]) + 1


def _season(match: Match, today: date) -> Times:
    season = times.season(match["season"].replace("fall", "autumn"))
    return [replace(season, doubt="verb") if match[0] in ("spring", "fall") else season]


def _holiday(match: Match, today: date) -> Times:
    return [next(each for pattern, each in HOLIDAYS.items() if re.fullmatch(pattern, match[0]))]


def _unit_before(unit: str, count: int, today: date) -> Period:
    """The whole day, week, month or year that was so many of them ago."""
    if unit in ("year", "yr"):
        return times.years(today.year - count, today.year - count)
    if unit == "month":
        first = times.months_later(today, -count)
        return times.month(first.month).of(first.year)
    if unit == "week":
        monday = today - (today.weekday() + 7 * count) * DAY
        return Period(monday, monday + 6 * DAY)
    return _one_day(today - count * DAY)


def _amount(match: Match) -> int:
    return _AMOUNTS.get(match["amount"]) or int(match["amount"] or 1)


def _ago(match: Match, today: date) -> Times:
    unit, amount = match["unit"], _amount(match)
    if match["amount"] == "few":
        return [Period(_unit_before(unit, 5, today).first, _unit_before(unit, 2, today).last)]
    period = _unit_before(unit, amount, today)
    return [_one_day(today.replace(year=period.first.year)) if match["today"] else period]


def _seasons_ago(match: Match, today: date) -> Times:
    then = date(today.year - _amount(match) + 1, today.month, 1)
    return [
        replace(times.season(match["season"]).latest(then, is_over=True), own_label=match[0].capitalize())
    ]


def _around(match: Match, today: date) -> Times:
    year = full_year(match["year"] or match["ish"], today)
    return [times.years(year - 1, year + 1)]


def _part_of_year(match: Match, today: date) -> Times:
    months, before = (3, int(match["quarter"]) - 1) if match["quarter"] else (6, match["half"][0] in "s2")
    first = date(full_year(match["year"], today), 1 + months * before, 1)
    return [Period(first, times.months_later(first, months) - DAY)]


def _day_of_any_year(match: Match, today: date) -> Times:
    one, other = int(match["one"]), int(match["other"])
    return [
        times.days_of_any_year(day, day)
        for day in dict.fromkeys([(other, one), (one, other)])
        if day[0] <= 12
    ]


def _up_to_today(match: Match, today: date) -> Times:
    unit, amount = match["unit"], _amount(match)
    if unit in ("day", "week"):
        return [Period(today - amount * (7 if unit == "week" else 1) * DAY, today)]
    start = _unit_before("month", amount * (1 if unit == "month" else 12), today)
    return [Period(min(start.first + (today.day - 1) * DAY, start.last), today)]


def _weekend(match: Match, today: date) -> Times:
    is_now = match["which"] == "this" and today.weekday() >= 5
    sunday = _unit_before("week", not is_now, today).last
    return [Period(sunday - DAY, sunday)]


def _weekday(match: Match, today: date) -> Times:
    return [_one_day(today - ((today.weekday() - WEEKDAYS.index(match["weekday"]) - 1) % 7 + 1) * DAY)]


def _one_day(day: date) -> Period:
    return Period(day, day)


PATTERNS: dict[str, Callable[[Match, date], Times]] = {
    rf"(?:the )?(?:year )?(?P<year>{YEAR})": _year,
    r"'(?P<year>\d\d)": _year,
    rf"(?P<year>{YEAR})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?": _year_first,
    rf"(?P<year>{YEAR})(?P<month>\d\d)(?P<day>\d\d)": _year_first,
    rf"(?P<month>\d\d|\d(?!\.))[-/.](?P<year>{YEAR})": _year_first,
    rf"(?P<first>{YEAR})[-/](?P<last>\d\d)": _span_of_years,
    rf"(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>{YEAR}|\d\d)": _day_or_month_first,
    rf"'?(?P<digits>(?:18|19|20)?\d0)'?s|{'|'.join(DECADES)}": _decade,
    _MONTH: _named_month,
    rf"(?:{_WEEKDAY} )?(?:the )?{_DAY}{_LAST_DAY}[- ]?(?:of )?{_MONTH}(?:[- ](?P<year>\d\d))?": _named_day,
    rf"(?:{_WEEKDAY} )?{_MONTH} (?:the )?{_DAY}{_LAST_DAY}(?: (?P<year>\d\d))?": _named_day,
    "(?P<season>spring|summer|autumn|fall|winter)(?: ?time)?": _season,
    "|".join(HOLIDAYS): _holiday,
    "today|this (?:morning|afternoon|evening)|tonight": lambda _, today: [_one_day(today)],
    "yesterday": lambda _, today: [_one_day(today - DAY)],
    "last night": lambda _, today: [Period(today - DAY, today)],
    "(?P<unit>day|week|month|year) before (?:last|yesterday)": lambda match, today: [
        _unit_before(match["unit"], 2, today)
    ],
    "(?:earlier )?(?P<which>last|this|previous) (?P<unit>week|month|year)(?:'?s)?": lambda match, today: [
        _unit_before(match["unit"], match["which"] != "this", today)
    ],
    f"(?:about |a )?{_AMOUNT} {_UNIT} (?:ago|back)(?P<today> today)?": _ago,
    f"{_AMOUNT} (?P<season>spring|summer|autumn|winter)s ago": _seasons_ago,
    rf"(?:around|about|roughly|circa|ca?) (?P<year>{YEAR})|(?P<ish>{YEAR})-?ish": _around,
    rf"(?:q(?P<quarter>[1-4])|(?P<half>first|second|1st|2nd) half)(?: of)? (?P<year>{YEAR})": _part_of_year,
    r"(?<=on )(?P<one>\d\d?)/(?P<other>\d\d?)": _day_of_any_year,
    f"(?:(?:the |this )?past|(?:the )?last) (?:{_AMOUNT} )?{_UNIT}": _up_to_today,
    "(?P<which>last|this) weekend": _weekend,
    f"last {_WEEKDAY}": _weekday,
    "on this day": lambda _, today: [
        times.days_of_any_year((today.month, today.day), (today.month, today.day))
    ],
}
"""Of those that match, the longest counts, and of those the first. Each may raise ValueError."""
