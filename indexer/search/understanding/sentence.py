"""The words of a question, and what may be read in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from annotate.wording import fold, words
from indexer.search.understanding.wording import LINKS

Subject = Literal["date", "place", "person", "type", "rating"]
Doubt = Literal["month", "verb", "season", "holiday", "decade", "name", "surname", "type"]
"""The way in which words can mean something else. A "verb" is may, march, spring or fall."""

# A comma between two digits is part of a number, and any other ends a word. "Italy2019" is two.
_WORD = re.compile(
    r"(?P<text>[A-Za-z][a-z]{3,}(?=(?:19|20)\d\d(?!\S))|(?:[^\s,;]|(?<=\d),(?=\d{1,3}\b))+)(?P<comma>\s*[,;])?"
)
_TRIMMED = re.compile(r"(?P<word>.*?)(?P<possessive>(?<=[^\W\d])'s|(?<=s)')?[.?!:]*")
_APOSTROPHES = str.maketrans("‘’`´–—", "''''--")


@dataclass(frozen=True)
class Word:
    text: str
    """As it was typed, with its punctuation."""
    start: int
    end: int
    """In the query."""
    key: str = ""
    """Folded and trimmed. It is empty for a word that must not be read."""
    is_possessive: bool = False
    """Its key has lost an 's."""
    ends_clause: bool = False
    is_put_right: bool = False
    """Its key is what it was likely meant to be."""
    is_query: bool = False
    """The text is a fielded term, a quoted phrase or a bracket, and stays as it is."""

    @property
    def is_link(self) -> bool:
        return self.key in LINKS or not (self.is_query or words(self.text))


@dataclass(frozen=True)
class WordReading:
    """What the words from `start` up to `end` may mean."""

    start: int
    end: int
    subject: Subject
    alternatives: tuple[str, ...]
    """Queries, of which a photo must match one."""
    label: str
    doubt: Doubt | None = None
    unit: str = ""
    """No photo has two dates of one unit, so "2017 and 2021" means either."""


def split_words(text: str, start: int) -> Iterator[Word]:
    """`start` is where the text stands in the query."""
    for match in _WORD.finditer(text):
        parts = _TRIMMED.fullmatch(fold(match["text"].translate(_APOSTROPHES)).strip())
        assert parts
        key = {"&": "and", "+": "and"}.get(parts["word"], parts["word"])
        first, last = match.span("text")
        yield Word(
            match[0], start + first, start + last, key, bool(parts["possessive"]), bool(match["comma"])
        )


class Sentence:
    def __init__(self, words: Sequence[Word], is_foreign: bool = False) -> None:
        """In a foreign sentence, what looks like a slip or part of a name is likely one of its words."""
        self.words, self.is_foreign = words, is_foreign

    def key(self, at: int) -> str:
        return self.words[at].key if 0 <= at < len(self.words) else ""

    @cached_property
    def _spelt(self) -> list[str]:
        return [(word.key or "\0") + "'s" * word.is_possessive for word in self.words]

    @cached_property
    def text(self) -> str:
        """The keys, each with its 's and followed by a space: what patterns are matched against."""
        return "".join(f"{key} " for key in self._spelt)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each word starts in `text`, and then its length."""
        return [0, *accumulate(len(key) + 1 for key in self._spelt)]

    def word_at(self, offset: int) -> int | None:
        """The number of words before this offset of `text`, if a word ends there."""
        return self.offsets.index(offset + 1) if offset + 1 in self.offsets else None

    def match(self, pattern: str, at: int) -> tuple[re.Match[str], int] | None:
        """A match of whole words from this one on, and the number of the word after it."""
        match = re.compile(rf"(?:{pattern})(?= )").match(self.text, self.offsets[at])
        end = match and self.word_at(match.end())
        return (match, end) if match and end else None
