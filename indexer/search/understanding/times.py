"""Stretches of time, and times that come round each year, with their queries and labels."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from indexer.search.periods import LEAP_YEAR, MONTHS, SEASONS, feast_days, last_of_month
from indexer.search.understanding.sentence import Doubt

DAY = timedelta(1)
MonthAndDay = tuple[int, int]


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    own_query: str = ""
    """For a season, which has other days in the south."""
    own_label: str = ""

    @property
    def query(self) -> str:
        return self.own_query or f"taken:{self._spelt(_iso, '..')}"

    @property
    def label(self) -> str:
        if self.own_label or (self.first != date.min and self.last != date.max):
            return self.own_label or self._spelt(_in_words, " to ")
        return f"{'Until' if self.first == date.min else 'From'} {self._spelt(_in_words, '')}"

    @property
    def parts(self) -> int:
        """1 if it is whole years, 2 if whole months, else 3."""
        if self.first.day != 1 or self.last != last_of_month(self.last.year, self.last.month):
            return 3
        return 1 if (self.first.month, self.last.month) == (1, 12) else 2

    def _spelt(self, spell: Callable[[date, int], str], link: str) -> str:
        ends = (
            "" if day in (date.min, date.max) else spell(day, self.parts) for day in (self.first, self.last)
        )
        return link.join(dict.fromkeys(ends))


@dataclass(frozen=True)
class Yearly:
    value: str
    """What follows `taken:`."""
    label: str
    days: Callable[[int], tuple[date, date]]
    """Its first and last day in a year. Raises ValueError for 29 February."""
    doubt: Doubt | None = None
    unit: str = "day"

    @property
    def query(self) -> str:
        return f"taken:{self.value}"

    def of(self, year: int) -> Period:
        if self.unit == "season":
            return Period(*self.days(year), f"{self.query} taken:{year}", f"{self.label} {year}")
        return Period(*self.days(year), own_label=f"{self.label} {year}" if self.unit == "holiday" else "")

    def latest(self, today: date, is_over: bool) -> Period:
        """The last one that has begun, or that has ended."""
        for year in range(today.year + 1, today.year - 9, -1):
            try:
                first, last = self.days(year)
            except ValueError:
                continue
            if (last + DAY if is_over else first) <= today:
                break
        if self.unit != "season":
            return self.of(year)
        # Twelve months that begin with a season hold each season of each hemisphere once.
        end = months_later(today, -(today.month % 3) + 3 * (not is_over))
        twelve_months = Period(months_later(end, -12), end - DAY)
        label = f"{'Last' if is_over else 'This'} {self.value}"
        return Period(first, last, f"{self.query} {twelve_months.query}", label)


def months_later(day: date, months: int) -> date:
    """The first day of that month."""
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def years(first: int, last: int) -> Period:
    return Period(date(first, 1, 1), date(last, 12, 31))


def month(number: int) -> Yearly:
    def days(year: int) -> tuple[date, date]:
        return date(year, number, 1), last_of_month(year, number)

    return Yearly(MONTHS[number - 1], MONTHS[number - 1].title(), days, unit="month")


def season(name: str) -> Yearly:
    def days(year: int) -> tuple[date, date]:
        first = months_later(date(year, 1, 1), 3 * SEASONS.index(name) - 1)
        return first, months_later(first, 3) - DAY

    return Yearly(name, name.title(), days, "season", "season")


def days_of_any_year(
    first: MonthAndDay, last: MonthAndDay, name: str = "", doubt: Doubt | None = None
) -> Yearly:
    """Days that run over the new year belong to the year in which they end."""

    def days(year: int) -> tuple[date, date]:
        return date(year - (first > last), *first), date(year, *last)

    ends = dict.fromkeys((date(LEAP_YEAR, *first), date(LEAP_YEAR, *last)))
    value = "..".join(f"{MONTHS[day.month - 1]}-{day.day}" for day in ends)
    label = " to ".join(f"{day.day} {MONTHS[day.month - 1].title()}" for day in ends)
    return Yearly(value, name or label, days, doubt, "holiday" if name else "day")


def _fixed(name: str, first: MonthAndDay, last: MonthAndDay | None = None, is_a_look: bool = False) -> Yearly:
    return days_of_any_year(first, last or first, name, "holiday" if is_a_look else None)


HOLIDAYS = {
    "(?:christmas|xmas) eve": _fixed("Christmas Eve", (12, 24)),
    "(?:christmas|xmas) (?:day|morning)": _fixed("Christmas Day", (12, 25)),
    "(?:christmas|xmas)(?: ?time)?": _fixed("Christmas", (12, 24), (12, 26), is_a_look=True),
    "boxing day": _fixed("Boxing Day", (12, 26)),
    "new year'?s? eve|nye|hogmanay": _fixed("New Year's Eve", (12, 31)),
    "new year'?s? day": _fixed("New Year's Day", (1, 1)),
    "new year'?s?": _fixed("New Year", (12, 31), (1, 1), is_a_look=True),
    "(?:st |saint )?valentine'?s? day": _fixed("Valentine's Day", (2, 14)),
    "(?:st |saint )?valentine'?s": _fixed("Valentine's Day", (2, 14), is_a_look=True),
    "(?:st|saint) (?:patrick|paddy)'?s day": _fixed("St Patrick's Day", (3, 17)),
    "april fool'?s(?: day)?": _fixed("April Fools' Day", (4, 1)),
    "may day": _fixed("May Day", (5, 1)),
    "independence day": _fixed("Independence Day", (7, 4)),
    "bastille day": _fixed("Bastille Day", (7, 14)),
    "hallowe'?en": _fixed("Halloween", (10, 31), is_a_look=True),
    "bonfire night|guy fawkes(?: night)?": _fixed("Bonfire Night", (11, 5)),
    "easter(?: sunday| monday| weekend)?": Yearly(
        "easter", "Easter", partial(feast_days, "easter"), "holiday", "holiday"
    ),
    "thanksgiving(?: day)?": Yearly(
        "thanksgiving", "Thanksgiving", partial(feast_days, "thanksgiving"), "holiday", "holiday"
    ),
}
"""By the pattern of its names, the longer first."""


def _iso(day: date, parts: int) -> str:
    return "-".join(day.isoformat().split("-")[:parts])


def _in_words(day: date, parts: int) -> str:
    return " ".join((str(day.day), MONTHS[day.month - 1].title(), str(day.year))[-parts:])
