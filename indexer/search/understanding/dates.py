"""Reads a date, with its year, its "last" or "early", and the range that it may be an end of."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache

from indexer.search.periods import LEAP_YEAR, MONTHS, SEASONS
from indexer.search.understanding import times
from indexer.search.understanding.sentence import Doubt, Sentence, WordReading
from indexer.search.understanding.single_dates import DECADES, PATTERNS, WEEKDAYS, Times, full_year
from indexer.search.understanding.times import DAY, Period, Yearly
from indexer.search.understanding.wording import INDEFINITE, LINKS

Found = tuple[Times, int]
"""What some words can mean, and the offset at which they end in the sentence's text."""

DATE_WORDS = frozenset({
    *MONTHS, *SEASONS, *WEEKDAYS, *DECADES, "christmas", "halloween", "easter", "thanksgiving", "valentine",
    "valentines", "yesterday", "undated",
})  # fmt: skip
"""Those in which a slip is put right."""
_SIGN_OF_A_DATE = re.compile(
    rf"\d|\b(?:{'|'.join(name[:3] for name in DATE_WORDS)}|fall|xmas|nye|hogmanay|fawkes|new|last|past"
    r"|this|ago|back|day|date|night|year|week|to(?:day|night)|previous)"
)
_UNDATED = r"undated|(?:no|without|without a|missing|unknown) dates?(?: taken)?"
_OPEN_RANGE = (
    r"(?:(?P<before>before|prior to|pre|older than|earlier than)|(?P<until>until|till|up to|up until)"
    r"|(?P<after>after|post|newer than|later than)|since)[- ](?:the (?!last|past))?"
)
_ONWARDS = (
    r"(?: onwards?| on(?= $)|(?: to | until |-| - )(?:now|present)"
    r"| (?:and|or) (?:later|after|newer|(?P<until>earlier|before|older)))(?= )"
)
_THIRD = r"(?:(?P<early>early|(?:beginning|start) of)|(?P<late>late|end of)|mid|middle of)[- ](?:the |in )?"
_NUMBERED = (
    r"img|dsc[nf]?|frame|no|nr|#|number|code|pin|size|model|windows|room|route|flight|bib|runner|page"
    r"|invoice|order"
)
_MEASURES = r"(?:pieces?|px|pixels|m|met(?:re|er)s?|ft|feet|km|miles?|steps|calories|dollars|euros|pounds|x)"


class DateReader:
    def __init__(self, sentence: Sentence, today: date) -> None:
        self._sentence, self._text, self._today = sentence, sentence.text, today
        self._may_have_dates = bool(_SIGN_OF_A_DATE.search(self._text))
        self._single = cache(self._longest_single)

    def read(self, at: int) -> WordReading | None:
        if not self._may_have_dates:
            return None
        sentence = self._sentence
        if undated := sentence.match(_UNDATED, at):
            return WordReading(at, undated[1], "date", ("taken:none",), "Undated")
        for way in (self._open_range, self._between, self._range, self._list, self._qualified):
            with suppress(ValueError, OverflowError):  # such as 31 June
                meant, offset = way(sentence.offsets[at])
                if meant and (end := sentence.word_at(offset)) and not self._is_a_number(at, end):
                    queries = tuple(each.query for each in meant)
                    label, doubt = " or ".join(each.label for each in meant), self._doubt(meant, at, end)
                    return WordReading(at, end, "date", queries, label, doubt, _unit(meant[0]))
        return None

    def _is_a_number(self, at: int, end: int) -> bool:
        """As in "room 2018", "2000 pieces" and "a 1957 Chevrolet"."""
        sentence = self._sentence
        before, after = sentence.key(at - 1), sentence.key(end)
        return (end == at + 1 and sentence.key(at).isdigit()) and bool(
            re.fullmatch(_NUMBERED, before)
            or re.fullmatch(_MEASURES, after)
            or (before in INDEFINITE and after and after not in LINKS)
        )

    def _doubt(self, meant: Times, at: int, end: int) -> Doubt | None:
        if isinstance(meant[0], Yearly):
            return meant[0].doubt if len(meant) == 1 else None
        return "decade" if end == at + 1 and re.fullmatch(r"\d{4}s", meant[0].own_label) else None

    def _words(self, pattern: str, offset: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, offset)

    def _longest_single(self, offset: int) -> Found:
        best: Found = [], offset
        for pattern, meaning in PATTERNS.items():
            # A word can hold both ends of a range, or a month and its year.
            match = self._words(rf"(?:{pattern})(?=[ /'-]|(?<=[a-z])\d)", offset)
            if match and match.end() > best[1]:
                with suppress(ValueError, OverflowError):
                    best = (meant, match.end()) if (meant := meaning(match, self._today)) else best
        return best

    def _qualified(self, offset: int) -> Found:
        if third := self._words(_THIRD, offset):
            meant, end = self._with_year(third.end())
            which = 0 if third["early"] else 2 if third["late"] else 1
            return [_third_of(each, which) for each in meant], end
        if latest := self._words(r"(?P<over>last|this past|past) |this ", offset):
            meant, end = self._single(latest.end())
            if (
                meant
                and isinstance(meant[0], Yearly)
                and not isinstance(self._with_year(latest.end())[0][0], Period)
            ):
                return [meant[0].latest(self._today, is_over=bool(latest["over"]))], end
        return self._with_year(offset)

    def _with_year(self, offset: int) -> Found:
        """As in "June 2019", "2019 June", "summer of '19" and "Christmas last year"."""
        meant, end = self._single(offset)
        link = self._words(r" of | in |[ /-]|", end)
        if len(meant) != 1 or not link:
            return meant, end
        first, (others, later_end) = meant[0], self._single(link.end())
        if isinstance(first, Period):
            if _is_one_year(first) and link[0] in (" ", "-") and others and isinstance(others[0], Yearly):
                is_sure = not others[0].doubt or self._is_followed_by_no_noun(later_end)
                return ([others[0].of(first.first.year)], later_end) if is_sure else (meant, end)
            return meant, end
        if both := self._words(r"(\d{4})[-/](?:\d\d)?(\d\d)(?= )", link.end()):
            year = full_year(both[1], self._today)
            if first.value in ("winter", "summer") and int(both[2]) == (year + 1) % 100:
                months = Period(*times.season("winter").days(year + 1))
                return [replace(months, own_query=f"{first.query} {months.query}")], both.end()
        if others and isinstance(others[0], Period) and _is_one_year(others[0]):
            return [first.of(others[0].first.year)], later_end
        # In "June 31" and "February 30", the number was meant as a day.
        short = self._words(r"\d\d(?= )", link.end())
        if short and not (first.unit == "month" and short[0] in ("30", "31")):
            return [first.of(full_year(short[0], self._today))], short.end()
        return meant, end

    def _is_followed_by_no_noun(self, offset: int) -> bool:
        following = self._text[offset:].split()[:1]
        return not following or following[0] in LINKS

    def _open_range(self, offset: int) -> Found:
        if link := self._words(_OPEN_RANGE, offset):
            meant, end = self._qualified(link.end())
        else:
            meant, end = self._qualified(offset)
            if not (link := self._words(_ONWARDS, end)):
                return [], offset
            end = link.end()
        said = link.groupdict()
        periods = [
            each.latest(self._today, is_over=False) if isinstance(each, Yearly) else each
            for each in meant
            if not (isinstance(each, Yearly) and each.unit == "season" and each.doubt == "verb")
        ]
        if said.get("before") or said["until"]:
            lasts = (each.last if said["until"] else each.first - DAY for each in periods)
            return [Period(date.min, last) for last in lasts], end
        firsts = (each.last + DAY if said.get("after") else each.first for each in periods)
        return [Period(first, date.max) for first in firsts], end

    def _between(self, offset: int) -> Found:
        start = self._words("between (?:the )?", offset)
        return self._range(start.end(), "|and") if start else ([], offset)

    def _range(self, offset: int, other_links: str = "") -> Found:
        starts, middle = self._qualified(offset)
        link = self._words(rf" (?:to|until|till|through|thru|-{other_links}) (?:the )?|-|\.\.", middle)
        if not (starts and link):
            return (starts, middle) if other_links and " and " in self._text[offset:middle] else ([], offset)
        ends, end = self._qualified(link.end())
        return [_joined(*pair) for pair in zip(starts, ends, strict=False)], end

    def _list(self, offset: int) -> Found:
        """In "June or July 2019", the year is that of both."""
        meant, end = self._single(offset)
        link = self._words(" (?:or |and )?|/", end)
        if not (meant and link and isinstance(meant[0], Yearly)):
            return [], offset
        others, end = listed if (listed := self._list(link.end()))[0] else self._qualified(link.end())
        following = self._single(link.end())[0]  # none before "early July" or "last July"
        if not (others and following) or _unit(following[0]) != meant[0].unit:
            return [], offset
        first = meant[0].of(others[0].last.year) if isinstance(others[0], Period) else meant[0]
        return [first, *others], end


def _unit(time: Period | Yearly) -> str:
    return time.unit if isinstance(time, Yearly) else "period"


def _is_one_year(period: Period) -> bool:
    return period.parts == 1 and period.first.year == period.last.year


def _joined(start: Period | Yearly, end: Period | Yearly) -> Period | Yearly:
    """An end that names no year takes the one that makes the range shortest."""
    if isinstance(start, Yearly):
        if isinstance(end, Yearly):
            first, last = start.days(LEAP_YEAR)[0], end.days(LEAP_YEAR)[1]
            return times.days_of_any_year((first.month, first.day), (last.month, last.day))
        start = start.latest(end.last, is_over=False)
    elif isinstance(end, Yearly):
        year = start.first.year
        end = end.of(year + (end.days(year)[1] < start.first))
    assert isinstance(end, Period)
    return Period(min(start.first, end.first), max(start.last, end.last))


def _third_of(time: Period | Yearly, which: int) -> Period | Yearly:
    """The early, middle or late part. They overlap, as people's ideas of them do."""
    if isinstance(time, Yearly):
        if time.unit != "month":
            return replace(time, doubt=None)
        part = _third_of(time.of(LEAP_YEAR), which)
        assert isinstance(part, Period)
        return times.days_of_any_year((part.first.month, part.first.day), (part.last.month, part.last.day))
    first, last = time.first, time.last
    if time.parts == 3 or time.own_query:
        return time
    if time.parts == 1 and first.year != last.year:
        start, end = _third(last.year - first.year, which)
        return times.years(first.year + start, first.year + end)
    if (months := 12 * (last.year - first.year) + last.month - first.month + 1) > 1:
        start, end = _third(months, which)
        return Period(times.months_later(first, start), times.months_later(first, end) - DAY)
    return Period(first + 9 * which * DAY, last if which == 2 else first + (9 * which + 11) * DAY)


def _third(length: int, which: int) -> tuple[int, int]:
    """Where it starts and ends, rounded outwards."""
    return length * which // 3, math.ceil(length * (which + 1) / 3)
