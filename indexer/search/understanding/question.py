"""From a typed query to the fielded one that it means."""

import re
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from annotate.wording import words
from indexer.results import Understood
from indexer.search.query import WORDS, Lexeme, lexemes, parse, quoted, tidy, tree_of, words_query
from indexer.search.tree import And, Node, Or, Plain
from indexer.search.understanding.clauses import Clauses, Piece
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.reading import SentenceReader
from indexer.search.understanding.sentence import Word, split_words
from indexer.search.understanding.wording import PHOTOS

PARTS_OF_A_READING = 4
"""A reading has alternatives, so the fielded query may have this many times the parts of a typed one."""
ANY_TYPE = "(type:photo OR type:video)"
"""What is left of a sentence that has only filler, such as "all my photos"."""


@dataclass(frozen=True)
class Question:
    fielded: str
    """With no word left to understand."""
    tree: Node
    understood: tuple[Understood, ...] = ()
    remark: str | None = None

    @property
    def asks_for_nothing(self) -> bool:
        """It is blank or mere filler, so every photo matches."""
        return _is_unconditional(self.tree)


def _is_unconditional(node: Node) -> bool:
    if isinstance(node, Or):
        return node == parse(ANY_TYPE) or any(map(_is_unconditional, node.parts))
    return isinstance(node, And) and all(map(_is_unconditional, node.parts))


def understand(query: str, lexicon: Lexicon, today: date) -> Question:
    """Raises `QueryError` for a malformed query."""
    query = tidy(query)
    tree = tree_of(found := lexemes(query))
    if not any(isinstance(each.value, Plain) and not each.is_literal for each in found):
        return Question(query, tree)
    rewriter = _Rewriter(query, found, lexicon, today)
    fielded = rewriter.group()
    absent = " or ".join(dict.fromkeys(rewriter.absent_places))
    remark = f"No photo is known to be from {absent}, so that was searched for as a word." if absent else None
    if not rewriter.has_changed:
        return Question(query, tree, remark=remark)
    understood = tuple(rewriter.understood[at] for at in sorted(rewriter.understood))
    tree = tree_of(lexemes(fielded), PARTS_OF_A_READING)
    return Question(fielded, tree, understood, remark)


class _Rewriter:
    """Goes through a well-formed query. What stands between its AND, OR and brackets is one sentence."""

    def __init__(self, query: str, found: list[Lexeme], lexicon: Lexicon, today: date) -> None:
        self._query, self._remaining = query, found[::-1]
        self._lexicon, self._today = lexicon, today
        self.understood: dict[int, Understood] = {}
        """By where each starts in the query."""
        self.absent_places: list[str] = []
        self.has_changed = False
        self._negations = 0

    def group(self) -> str:
        """Up to a closing bracket or the end."""
        parts: list[str] = []
        while self._next() not in (None, ")"):
            if self._next() in ("AND", "OR"):
                parts.append(str(self._remaining.pop().value))
            sentence: list[Word] = []
            while self._next() not in (None, ")", "AND", "OR"):
                sentence += self._operand(whole_run=True)
            parts.append(self._rewritten(sentence))
        return " ".join(parts)

    def _next(self) -> str | Node | None:
        return self._remaining[-1].value if self._remaining else None

    def _operand(self, whole_run: bool) -> list[Word]:
        first = self._remaining.pop()
        if isinstance(first.value, Plain):
            run = [first]
            while whole_run and isinstance(self._next(), Plain):
                run.append(self._remaining.pop())
            return [
                word
                for is_literal, same in groupby(run, lambda each: each.is_literal)
                for word in self._words(list(same), is_literal)
            ]
        text, end = self._query[first.start : first.end], first.end
        if first.value == "(":
            text, end = f"({self.group()})", self._remaining.pop().end
        elif first.value in ("-", "NOT"):
            self._negations += 1
            inner = self._operand(whole_run=first.value == "NOT")
            is_query = len(inner) == 1 and inner[0].is_query and not inner[0].text.startswith("-")
            text, end = f"-{inner[0].text}" if is_query else f"-({self._rewritten(inner)})", inner[-1].end
            self._negations -= 1
        return [Word(text, first.start, end, is_query=True)]

    def _words(self, run: list[Lexeme], is_literal: bool) -> list[Word]:
        if is_literal:
            return [
                Word(each.value.text, each.start, each.end) for each in run if isinstance(each.value, Plain)
            ]
        return list(split_words(self._query[run[0].start : run[-1].end], run[0].start))

    def _rewritten(self, typed: list[Word]) -> str:
        if all(word.is_query for word in typed):
            return " ".join(word.text for word in typed)
        # A facet adds its term at the end, and must not change how the words before it are read.
        end = max(at for at, word in enumerate(typed) if not word.is_query) + 1
        end += end < len(typed) and typed[end - 1].is_link and typed[end - 1].key not in PHOTOS
        return " ".join([self._sentence(typed[:end]), *(word.text for word in typed[end:])])

    def _sentence(self, typed: list[Word]) -> str:
        reader = SentenceReader(typed, self._lexicon, self._today)
        clauses = Clauses(reader.outline, reader.is_description, self._lexicon).of(reader.readings)
        self.absent_places += reader.absent_places()
        kept = [piece for clause in clauses for piece in clause]
        if all(piece.role == "not" for piece in kept) and self._is_a_label(typed):
            return words_query(" ".join(word.text for word in typed))
        has_filters = any(piece.is_filter for piece in kept)
        self.has_changed |= has_filters or sum(piece.end - piece.start for piece in kept) < len(typed)
        phrase = self._whole_phrase(typed) if has_filters else None
        queries = [self._clause(clause, typed, phrase) for clause in clauses]
        return f"({' OR '.join(queries)})" if len(queries) > 1 else queries[0]

    def _is_a_label(self, typed: list[Word]) -> bool:
        """A tag or folder called "not sure" or "My Photos" would be lost among nearly all of the library."""
        said = words(" ".join(word.text for word in typed))
        is_plain = not any(word.is_query for word in typed)
        return is_plain and any(self._lexicon.written(said, ("tag", "folder")))

    def _whole_phrase(self, typed: list[Word]) -> tuple[str, ...] | None:
        """A keyword, title or folder with all the words in a row, as "Regatta 2017", is still found."""
        said = tuple(words(" ".join(word.text for word in typed if not word.is_query)))
        return said if len(said) > 1 and self._lexicon.has_phrase(said) else None

    def _clause(self, pieces: list[Piece], typed: list[Word], phrase: tuple[str, ...] | None) -> str:
        parts = []
        others = (piece for piece in pieces if not piece.is_filter)
        for is_query, same in groupby(others, lambda piece: piece.role == "query"):
            text = " ".join(word.text for piece in same for word in typed[piece.start : piece.end])
            if is_query:
                parts.append(text)
            elif words(text):
                parts.append(words_query(text.strip(",; ")))
        for piece in pieces:
            if piece.is_filter:
                is_all = piece.end - piece.start == len(typed) and piece.role not in ("not", "either")
                if phrase and not is_all:
                    piece = replace(piece, alternatives=(*piece.alternatives, f'"{" ".join(phrase)}"'))
                self._note(piece, typed[piece.start : piece.end])
                parts.append(piece.query)
        return " ".join(parts) or ANY_TYPE

    def _note(self, piece: Piece, typed: list[Word]) -> None:
        is_negated = self._negations % 2
        self.understood[typed[0].start] = Understood(
            self._query[typed[0].start : typed[-1].end].rstrip(".?!"),
            f"-({piece.query})" if is_negated else piece.query,
            f"not {piece.label}" if is_negated else piece.label,
            _kept_as_words(self._query, typed),
        )


def _kept_as_words(query: str, typed: list[Word]) -> str:
    runs = [list(run) for is_query, run in groupby(typed, lambda word: word.is_query) if not is_query]
    for run in reversed(runs):  # so that the words before keep their places
        before, text, after = query[: run[0].start], query[run[0].start : run[-1].end], query[run[-1].end :]
        literal = f"{WORDS}:" + quoted(re.sub(rf"(?i)\b{WORDS}:", "", text))
        query = f"{before}{' ' * (before[-1:] not in ' (-')}{literal}{' ' * (after[:1] not in ' )')}{after}"
    return query
