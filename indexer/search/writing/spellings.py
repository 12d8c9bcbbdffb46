"""How typed words may stand in the index, given that the reader drops spaces and mistakes letters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from annotate.wording import forms
from indexer.indexes.term_lists import FieldTerms
from indexer.search.writing.numbers import amount_term, date_spellings

# A term weighs from 0.8 to 1, so each kind of match ranks wholly after the one before.
EXACT = 1.0
ALIKE = 0.75
"""A plural, other spaces, or the same date written another way."""
RUN_TOGETHER = 0.55
MISREAD = 0.4

MOST_TERMS = 200
"""That one word may be run into, or misread as. The shortest are taken."""
MOST_RESPACINGS = 12
LONGEST = 60
"""Letters. A longer passage is found only as it stands: the work grows with the square of its length."""
LONG_NUMBER = 6
"""Digits. A shorter number within another is chance."""


@dataclass(frozen=True)
class Spelling:
    choices: Sequence[Sequence[str]]
    """For each place in a row, the terms that may stand there."""
    closeness: float


def exact_spellings(run: Sequence[str], terms: FieldTerms) -> list[Spelling]:
    """Those that a person would call the same words, closest first."""
    typed = [[word] for word in run]
    if amount := amount_term(run):  # 9.00 is less surely meant by 9:00, or by 1,009.00
        return [Spelling([[amount]], EXACT), Spelling(typed, ALIKE)]
    alike: list[Sequence[Sequence[str]]] = [[forms(word) for word in run], *date_spellings(run)]
    alike += [[[piece] for piece in pieces] for pieces in _respacings(run, terms)]
    return [Spelling(typed, EXACT), *(Spelling(choices, ALIKE) for choices in alike)]


def loose_spellings(run: Sequence[str], terms: FieldTerms, shortest: int) -> list[Spelling]:
    """Those that the reader may have made of them. Fewer letters than `shortest` fit too much."""
    joined = "".join(run)
    if not (LONG_NUMBER if joined.isdigit() else shortest) <= len(joined) <= LONGEST or amount_term(run):
        return []
    within = Spelling([_run_into(joined, terms, before=True, after=True)], RUN_TOGETHER)
    misread = Spelling([_misread(joined, terms)], MISREAD)
    if len(run) == 1:
        return [within, misread]
    ends = [[word] for word in run]
    ends[0] += _run_into(run[0], terms, before=True, after=False)
    ends[-1] += _run_into(run[-1], terms, before=False, after=True)
    each = [[*own, *_misread(word, terms)] for word, own in zip(run, ends, strict=True)]
    return [within, Spelling(ends, RUN_TOGETHER), misread, Spelling(each, MISREAD)]


def _respacings(run: Sequence[str], terms: FieldTerms) -> Iterator[list[str]]:
    """Other ways to cut the same letters into terms that the index has, with the longest pieces first."""
    joined, typed_cuts = "".join(run), set(accumulate(map(len, run)))
    if len(joined) > LONGEST or (joined.isdigit() and len(joined) < LONG_NUMBER):
        return iter(())
    # By the place from which they cut the rest, each with the number of cuts that were not typed.
    rests: dict[int, list[tuple[list[str], int]]] = {len(joined): [([], 0)]}
    for start in reversed(range(len(joined))):
        ways = [
            ([joined[start:end], *rest], cuts + (end not in typed_cuts))
            for end in range(len(joined), start, -1)
            if rests[end] and joined[start:end] in terms
            for rest, cuts in rests[end]
        ]
        ways = [way for way in ways if way[1] <= len(joined) // 4]
        rests[start] = sorted(ways, key=lambda way: (way[1], len(way[0])))[: MOST_RESPACINGS + 1]
    return islice((pieces for pieces, _ in rests[0] if pieces != list(run)), MOST_RESPACINGS)


def _run_into(word: str, terms: FieldTerms, before: bool, after: bool) -> list[str]:
    """The terms that hold the word and more. Digits beside a short number would make it another."""
    if len(word) < 2:
        return []
    digit = r"\D" if word.isdigit() and len(word) < 4 else "."
    pattern = (f"(.*{digit})?" if before else "") + re.escape(word) + (f"({digit}.*)?" if after else "")
    return _fitting(terms, [word], pattern, word)


def _misread(word: str, terms: FieldTerms) -> list[str]:
    """The terms with one character wrong, missing or added. In a number, only a letter is a misreading."""
    if len(word) < 4:
        return []
    cuts = [(re.escape(word[:at]), re.escape(word[at]), re.escape(word[at + 1 :])) for at in range(len(word))]
    if word.isdigit():
        patterns = [f"{start}[a-z]{end}" for start, _, end in cuts]
    else:
        patterns = [f"{start}.?{own}?{end}" for start, own, end in cuts] + [f"{re.escape(word)}."]
    middle = len(word) // 2  # one error leaves one half whole
    return _fitting(terms, [word[:middle], word[middle:]], "|".join(patterns), word)


def _fitting(terms: FieldTerms, fragments: Sequence[str], pattern: str, word: str) -> list[str]:
    fits = re.compile(pattern).fullmatch
    found = {term for fragment in fragments for term in terms.holding(fragment) if fits(term)}
    words = (term for term in found if term != word and "." not in term)  # the others are amounts
    return sorted(words, key=lambda term: (len(term), term))[:MOST_TERMS]
