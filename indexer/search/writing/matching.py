"""Scores photos by their text for the leaves of one query, and tells which lines matched."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from annotate.arrays import Array
from annotate.wording import words
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.records import Line, Photo
from indexer.search.tree import Node, Phrase, Plain, QueryError
from indexer.search.writing.passages import passage
from indexer.search.writing.spellings import EXACT, Spelling, exact_spellings, loose_spellings
from indexer.search.writing.terms import FIELD

# What plain words score at most, if they are only read.
NAMES_A_THING = 0.2
"""Less than the weakest hint, so the word on a T-shirt comes after every photo of the thing."""
MAY_NAME_A_THING = 0.45
NAMES_NO_THING = 0.85
"""A number, a code or a quotation. A file's name or caption still comes first."""
QUOTATION = 3
"""Words in a row."""
SCATTERED = 0.7
"""The share that words keep when they do not stand together."""
SHORTEST_LOOSE = 4
SHORTEST_LOOSE_IF_PLAIN = 6
"""Whoever types "party" does not want every page that says "parts"."""
MOST_PIECES = 16
"""A longer run of plain words is only looked for as it stands."""
MAX_EXPANSION = 2000


@dataclass(frozen=True, eq=False)
class _Sought:
    """Words in a row: how they may stand in the index, and each photo's score for them."""

    spellings: list[Spelling]
    scores: Array


class TextMatcher:
    def __init__(
        self,
        generation: KeywordGeneration,
        is_thing: Callable[[str], bool],
        elsewhere: Callable[[Phrase], Array | None],
    ) -> None:
        """`is_thing` is given folded words. `elsewhere` scores words in all other fields and the tags."""
        self._generation, self._is_thing, self._elsewhere = generation, is_thing, elsewhere
        self._lexicon = generation.lexicon(FIELD)
        self._found: dict[Node, tuple[Array, list[_Sought]]] = {}

    def scores(self, leaf: Node) -> Array | None:
        """By photo id. None for a leaf that does not look at text, and in a library that has none."""
        if leaf not in self._found and self._lexicon:
            if isinstance(leaf, Plain):
                self._found[leaf] = self._plain(leaf.text)
            elif isinstance(leaf, Phrase) and leaf.field in (FIELD, None):
                sought = self._phrase(leaf)
                self._found[leaf] = sought.scores * (1 if leaf.field else self._ceiling(leaf.words)), [sought]
        return self._found[leaf][0] if leaf in self._found else None

    def passages(self, leaf: Node, photo: Photo) -> list[Line]:
        """What the photo reads where the leaf matched. Nothing if it did not match the text."""
        if leaf not in self._found or not self._found[leaf][0][photo.id]:
            return []
        whole, *pieces = self._found[leaf][1]
        matched = [whole] if whole.scores[photo.id] else [each for each in pieces if each.scores[photo.id]]
        return [line for each in matched if (line := passage(photo.lines, each.spellings))]

    def _ceiling(self, run: Sequence[str]) -> float:
        if self._is_thing(key := " ".join(run)):
            return NAMES_A_THING
        is_quotation = sum(1 if word.isascii() or len(word) > 1 else 0.5 for word in run) >= QUOTATION
        return NAMES_NO_THING if is_quotation or any(map(str.isdigit, key)) else MAY_NAME_A_THING

    def _phrase(self, phrase: Phrase) -> _Sought:
        if not phrase.prefix:
            return self._seek(phrase.words, SHORTEST_LOOSE if phrase.field else None)
        endings = self._lexicon.starting(phrase.words[-1])
        if len(endings) > MAX_EXPANSION:
            if phrase.field:
                raise QueryError(
                    f"{phrase.words[-1]}* stands for over {MAX_EXPANSION:,} words. Type more of the word."
                )
            endings = [phrase.words[-1]]  # the other fields can still answer
        return self._scored([Spelling([*([word] for word in phrase.words[:-1]), endings], EXACT)])

    def _plain(self, text: str) -> tuple[Array, list[_Sought]]:
        """The words stand together; or each is read; or some are, and the rest are found elsewhere.

        A piece is what stands between spaces, so 190.50 and 東京 stay whole.
        """
        pieces = [run for piece in text.split() if (run := words(piece))]
        run = [word for piece in pieces for word in piece]
        whole = self._seek_plain(run)
        scores = whole.scores * self._ceiling(run)
        if not 1 < len(pieces) <= MOST_PIECES:
            return scores, [whole]
        apart = [self._seek_plain(piece) for piece in pieces]
        read = reduce(np.minimum, (each.scores for each in apart))
        ceiling = min(self._ceiling(run), max(map(self._ceiling, pieces)))
        if (mixed := self._mixed(pieces, apart)) is not None:
            read = np.maximum(read, mixed)
        return np.maximum(scores, read * (SCATTERED * ceiling)), [whole, *apart]

    def _mixed(self, pieces: Sequence[list[str]], apart: Sequence[_Sought]) -> Array | None:
        """For "receipt 190.50". Little words do not count here, or "in the" would complete any sentence."""
        telling = [
            each.scores * (len(joined := "".join(piece)) > 3 or not (joined.isascii() and joined.isalpha()))
            for piece, each in zip(pieces, apart, strict=True)
        ]
        if not (scores := reduce(np.maximum, telling)).any():
            return None
        for piece, own in zip(pieces, telling, strict=True):
            other = self._elsewhere(Phrase(tuple(piece)))
            scores = np.minimum(scores, own if other is None else np.maximum(own, other))
        return scores

    def _seek_plain(self, run: Sequence[str]) -> _Sought:
        return self._seek(run, None if self._is_thing(" ".join(run)) else SHORTEST_LOOSE_IF_PLAIN)

    def _seek(self, run: Sequence[str], shortest_loose: int | None) -> _Sought:
        spellings = exact_spellings(run, self._lexicon)
        if shortest_loose:
            spellings += loose_spellings(run, self._lexicon, shortest_loose)
        return self._scored(spellings)

    def _scored(self, spellings: list[Spelling]) -> _Sought:
        scores = self._generation.scores(self._postings(spellings))
        return _Sought(spellings, np.zeros(self._generation.size, np.float32) if scores is None else scores)

    def _postings(self, spellings: list[Spelling]) -> Iterator[tuple[Array, Array]]:
        tried = []
        for spelling in spellings:
            present = [[term for term in choice if term in self._lexicon] for choice in spelling.choices]
            if all(present) and present not in tried:
                tried.append(present)
                for ids, weights in self._generation.phrase(FIELD, present):
                    yield ids, weights * np.float32(spelling.closeness)
