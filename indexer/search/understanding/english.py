"""Which words are ordinary English, which are only names, and what a slip of the finger may have meant.

`english.txt.gz` is made from SCOWL by `benchmarks/shipped/english.py`; `NOTICE` has its terms.
"""

import gzip
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from string import ascii_lowercase

FILE = Path(__file__).with_name("english.txt.gz")
NAME_MARK = "*"
"""Ends the line of a word that is written only with a capital."""
RARE_MARK = "?"
"""Ends the line of a word that is no slip, but is too rare to cast doubt on a name."""
VOWELS = "aeiouy"
LONGEST_WORD = 40


def is_ordinary(word: str) -> bool:
    """Of a folded word: "rose" and "turkey" are, "anna" and "paris" are not."""
    return _has_line(word)


def is_only_a_name(word: str) -> bool:
    return _has_line(word + NAME_MARK)


def is_listed(word: str) -> bool:
    return any(_has_line(word + mark) for mark in ("", NAME_MARK, RARE_MARK))


def slips(word: str, least_for_any_letter: int = 0) -> set[str]:
    """All that is one letter away: one too many, one too few, one wrong, or two in the wrong order.

    In a word of fewer letters than `least_for_any_letter`, only a vowel counts as wrong, for another vowel.
    """
    if len(word) > LONGEST_WORD:
        return set()
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    letters = ascii_lowercase if len(word) >= least_for_any_letter else VOWELS
    return {
        *(start + end[1:] for start, end in cuts),
        *(start + end[1:2] + end[:1] + end[2:] for start, end in cuts),
        *(start + letter + end for start, end in cuts for letter in ascii_lowercase),
        *(start + letter + end[1:] for start, end in cuts[:-1] if end[0] in letters for letter in letters),
    } - {word}


@lru_cache(maxsize=4096)
def _has_line(line: str) -> bool:
    """Bisects the sorted text itself, since splitting it into a set would take longer than a search does."""
    text, wanted = _text(), line.encode()

    def line_at(position: int) -> bytes:
        return text[text.rfind(b"\n", 0, position) + 1 : text.find(b"\n", position)]

    return line_at(bisect_left(range(len(text) - 1), wanted, key=line_at)) == wanted


@cache
def _text() -> bytes:
    return gzip.decompress(FILE.read_bytes())
