"""The other ways in which an amount or a date is written."""

import re
from collections.abc import Iterator, Sequence

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_NAMED = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])}
_AMOUNT = re.compile(r"(\d{1,3}(?: \d{3})+|\d+) (\d\d)")
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d) (\d\d?) (\d\d?)", re.ASCII)
_YEAR_LAST = re.compile(r"(\w+) (\w+) ((?:19|20)?\d\d)", re.ASCII)


def amount_term(run: Sequence[str]) -> str | None:
    """Of folded words, which have lost their points and commas."""
    match = _AMOUNT.fullmatch(" ".join(run))
    return f"{match[1].replace(' ', '')}.{match[2]}" if match else None


def date_spellings(run: Sequence[str]) -> Iterator[list[list[str]]]:
    """For each way to write the date, the words that may stand in each place.

    03/04 stays apart from 04/03: whoever typed it has seen it, or shares the writer's habit.
    """
    if match := _YEAR_FIRST.fullmatch(" ".join(run)):
        year, readings = match[1], [(match[3], match[2], True), (match[3], match[2], False)]
    elif match := _YEAR_LAST.fullmatch(" ".join(run)):
        year, readings = match[3], [(match[1], match[2], True), (match[2], match[1], False)]
    else:
        return
    years = [year if len(year) == 4 else f"20{year}", year[-2:]]
    for day, month, day_first in readings:
        number = int(month) if month.isdigit() else _NAMED.get(month, 0)
        if day.isdigit() and 1 <= int(day) <= 31 and 1 <= number <= 12:
            days, months = _padded(int(day)), _padded(number)
            names = [name for name, named in _NAMED.items() if named == number]
            yield [days, months, years] if day_first else [months, days, years]
            yield from ([years[:1], months, days], [days, names, years], [names, days, years])
            yield [years[:1], ["年"], months, ["月"], days]


def _padded(number: int) -> list[str]:
    return sorted({str(number), f"{number:02}"})
