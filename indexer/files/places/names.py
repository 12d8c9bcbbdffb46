"""The other names by which people know a place. Two small tables hold them, so a search may load them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from annotate.wording import name_key


@dataclass(frozen=True)
class _Tables:
    countries: dict[str, str]
    """The usual name, by the code of two letters and by the `name_key` of every name."""
    names: dict[str, tuple[str, ...]]
    """All of a place's names, by the `name_key` of each."""


def other_names(name: str) -> tuple[str, ...]:
    """Any name of a country, region or city gives the rest: "Roma" for Rome, "UK" for the United Kingdom.

    Some abbreviations, such as US and LA, are also ordinary words when they are not in capitals.
    """
    key = name_key(name)
    return tuple(other for other in _tables().names.get(key, ()) if name_key(other) != key)


def usual_name(name: str) -> str:
    return _tables().names.get(name_key(name), (name,))[0]


def country_name(code_or_name: str) -> str | None:
    """The usual English name, from a code in capitals or from any other name."""
    countries = _tables().countries
    return countries.get(code_or_name) or countries.get(name_key(code_or_name))


def state_name(code: str) -> str | None:
    """From the abbreviation that follows a town in an address, such as TX."""
    return next((name for known, name in _rows("states.txt") if known == code.upper()), None)


@cache
def _tables() -> _Tables:
    countries = {code: names for code, *names in _rows("countries.txt")}
    places = [*countries.values(), *_rows("other_names.txt")]
    # Where a name is one place's usual name and another's alias, the first meaning holds.
    names = {name_key(name): tuple(row) for row in places for name in row[1:]}
    names |= {name_key(row[0]): tuple(row) for row in places}
    usual = {name_key(name): row[0] for row in countries.values() for name in row}
    return _Tables(usual | {code: row[0] for code, row in countries.items()}, names)


@cache
def _rows(file_name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(file_name).read_text("utf-8").splitlines()
    return [line.split("|") for line in lines if line and not line.startswith("#")]
