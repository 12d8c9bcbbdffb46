"""Scores photos by their text for the leaves of one query, and tells which lines matched."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from annotate.arrays import Array
from annotate.wording import words
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.records import Line, Photo
from indexer.search.text_terms import FIELD
from indexer.search.tree import Node, Phrase, Plain, QueryError
from indexer.search.understanding.english import is_listed, is_ordinary
from indexer.search.writing.passages import passage
from indexer.search.writing.spellings import EXACT, RUN_TOGETHER, Spelling, exact_spellings, loose_spellings

# What plain words score at most, if they are only read.
NAMES_NO_THING = 0.85
"""A number, a code or a quotation. A file's name or caption still comes first."""
MAY_NAME_A_THING = 0.45
"""And less than any other hit, so that the word on a T-shirt comes after every photo of the thing."""
JUST_UNDER = 0.99
SEEN_BY_MODEL = 0.835
"""The weight of a word whose line is 3.5% of the photo's shorter side: 8 of the model's pixels."""
QUOTATION = 3
"""Words in a row. A Chinese character counts as half."""
FEWEST_DIGITS = 3
"""Fewer may only count things, as in "2 dogs"."""
SCATTERED = 0.7
"""The share that words keep when they do not stand together."""
SHORTEST_LOOSE = 4
SHORTEST_LOOSE_IF_PLAIN = 5
MOST_PIECES = 16
"""A longer run of plain words is only looked for as it stands."""
MAX_EXPANSION = 2000


@dataclass(frozen=True, eq=False)
class _Sought:
    """Words in a row: how they may stand in the index, and each photo's score for them."""

    spellings: list[Spelling]
    scores: Array


@dataclass(frozen=True, eq=False)
class _Found:
    """For one leaf."""

    scores: Array
    is_telling: Array | bool
    sought: list[_Sought]
    """All its words in a row, and then each piece."""
    passages: dict[int, list[Line]] = field(default_factory=dict)


class TextMatcher:
    def __init__(
        self,
        generation: KeywordGeneration,
        is_thing: Callable[[str], bool],
        elsewhere: Callable[[Phrase], Array | None],
    ) -> None:
        """`is_thing` is given folded words. `elsewhere` scores words in all other fields and the tags."""
        self._generation, self._is_thing, self._elsewhere = generation, is_thing, elsewhere
        self._terms = generation.field_terms(FIELD)
        self._found: dict[Node, _Found] = {}

    def scores(self, leaf: Node, otherwise: Array) -> Array:
        """By photo id, given what the leaf scores without the text."""
        if not (self._terms and isinstance(leaf, Plain | Phrase)):
            return otherwise
        if isinstance(leaf, Phrase) and leaf.field not in (FIELD, None):
            return otherwise
        if leaf not in self._found:
            self._found[leaf] = self._plain(leaf.text) if isinstance(leaf, Plain) else self._phrase(leaf)
        found = self._found[leaf]
        if isinstance(leaf, Phrase) and leaf.field:
            return found.scores
        modest = min(MAY_NAME_A_THING, JUST_UNDER * float(otherwise.min(where=otherwise > 0, initial=1)))
        ceilings: Array = np.where(found.is_telling, np.float32(NAMES_NO_THING), np.float32(modest))
        if (misled := self._misled(leaf, found)) is not None:
            otherwise = otherwise * ~misled
        return np.asarray(np.maximum(otherwise, found.scores * ceilings))

    def _misled(self, leaf: Plain | Phrase, found: _Found) -> Array | None:
        """The model reads too, and takes a thing's name in large letters for the thing. People do not."""
        run = tuple(words(leaf.text)) if isinstance(leaf, Plain) else leaf.words
        is_listed_thing = self._is_thing(" ".join(run))
        if not (is_listed_thing or (len(run) < QUOTATION and all(map(is_ordinary, run)))):
            return None
        large: Array = found.sought[0].scores >= SEEN_BY_MODEL
        if not large.any() or (named := self._elsewhere(Phrase(run))) is None:
            return large
        return np.asarray(large & (named < 1 if is_listed_thing else named == 0))

    def has_read(self, leaf: Node) -> bool:
        """Whether some photo has the leaf's words as they were typed, so that they are no slip."""
        return leaf in self._found and bool((self._found[leaf].scores > RUN_TOGETHER).any())

    def passages(self, leaf: Node, photo: Photo) -> list[Line]:
        """What the photo reads where the leaf matched. Nothing if it did not match the text."""
        found = self._found.get(leaf)
        if not (found and found.scores[photo.id]):
            return []
        if photo.id not in found.passages:
            whole, *pieces = found.sought
            matched = [whole] if whole.scores[photo.id] else [one for one in pieces if one.scores[photo.id]]
            found.passages[photo.id] = [
                line for each in matched if (line := passage(photo.lines, each.spellings))
            ]
        return found.passages[photo.id]

    def _telling(self, run: Sequence[str], whole: _Sought) -> Array | bool:
        """Where the match cannot be a mere mention of a thing."""
        if self._is_thing(key := " ".join(run)):
            return False
        if (digits := sum(map(str.isdigit, key))) >= FEWEST_DIGITS:
            return True
        length = sum(1 if word.isascii() or len(word) > 1 else 0.5 for word in run)
        return (length >= QUOTATION or (digits > 0 and len(key) > digits)) and whole.scores > 0

    def _phrase(self, phrase: Phrase) -> _Found:
        if phrase.prefix:
            sought = self._seek_prefix(phrase)
        else:
            loose = loose_spellings(phrase.words, self._terms, SHORTEST_LOOSE) if phrase.field else []
            sought = self._scored(exact_spellings(phrase.words, self._terms) + loose)
        return _Found(sought.scores, self._telling(phrase.words, sought), [sought])

    def _seek_prefix(self, phrase: Phrase) -> _Sought:
        endings = self._terms.starting(phrase.words[-1])
        if len(endings) > MAX_EXPANSION:
            if phrase.field:
                raise QueryError(
                    f"{phrase.words[-1]}* stands for over {MAX_EXPANSION:,} words. Type more of the word."
                )
            endings = [phrase.words[-1]]  # the other fields can still answer
        return self._scored([Spelling([*([word] for word in phrase.words[:-1]), endings], EXACT)])

    def _plain(self, text: str) -> _Found:
        """The words stand together; or each is read; or some are, and the rest are found elsewhere.

        A piece is what stands between spaces, so 190.50 and 東京 stay whole.
        """
        pieces = [run for piece in text.split() if (run := words(piece))]
        run = [word for piece in pieces for word in piece]
        whole = self._seek_plain(run)
        if not 1 < len(pieces) <= MOST_PIECES:
            return _Found(whole.scores, self._telling(run, whole), [whole])
        apart = [self._seek_plain(piece) for piece in pieces]
        read = reduce(np.minimum, (each.scores for each in apart))
        if (mixed := self._mixed(pieces, apart)) is not None:
            read = np.maximum(read, mixed)
        return _Found(np.maximum(whole.scores, SCATTERED * read), self._telling(run, whole), [whole, *apart])

    def _mixed(self, pieces: Sequence[list[str]], apart: Sequence[_Sought]) -> Array | None:
        """For "receipt 190.50". Little words do not count here, or "in the" would complete any sentence."""
        counted = [each.scores * (not _is_little(piece)) for piece, each in zip(pieces, apart, strict=True)]
        if not (scores := reduce(np.maximum, counted)).any():
            return None
        for piece, own in zip(pieces, counted, strict=True):
            other = self._elsewhere(Phrase(tuple(piece)))
            scores = np.minimum(scores, own if other is None else np.maximum(own, other))
        return scores

    def _seek_plain(self, run: Sequence[str]) -> _Sought:
        """A real word is taken to be read rightly: whoever types "party" does not want "parts"."""
        loose = [
            Spelling(
                [[t for t in choice if t in run or not is_listed(t)] for choice in each.choices],
                each.closeness,
            )
            for each in loose_spellings(run, self._terms, SHORTEST_LOOSE_IF_PLAIN)
        ]
        return self._scored(exact_spellings(run, self._terms) + loose)

    def _scored(self, spellings: list[Spelling]) -> _Sought:
        scores = self._generation.scores(self._postings(spellings))
        return _Sought(spellings, np.zeros(self._generation.size, np.float32) if scores is None else scores)

    def _postings(self, spellings: list[Spelling]) -> Iterator[tuple[Array, Array]]:
        tried = []
        for spelling in spellings:
            present = [[term for term in choice if term in self._terms] for choice in spelling.choices]
            if all(present) and present not in tried:
                tried.append(present)
                for ids, weights in self._generation.phrase(FIELD, present):
                    yield ids, weights * np.float32(spelling.closeness)


def _is_little(piece: Sequence[str]) -> bool:
    joined = "".join(piece)
    return joined.isascii() and len(joined) < (FEWEST_DIGITS if joined.isdigit() else 4)
