"""Joins a sentence's readings and other words by its "or", "no" and "without", and drops the filler."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from annotate.wording import forms
from indexer.search.query import words_query
from indexer.search.understanding.filler import NOBODY
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.sentence import Sentence, WordReading
from indexer.search.understanding.wording import ARTICLES, COLOURS, NEGATIONS, PHOTOS


@dataclass(frozen=True)
class Piece:
    """Some words of a sentence: one link, the words between links, a typed query, or a filter."""

    start: int
    end: int
    role: str
    """A reading's subject, or "link", "words", "query", "not" or "either" for two subjects."""
    alternatives: tuple[str, ...] = ()
    label: str = ""
    unit: str = ""

    @property
    def is_filter(self) -> bool:
        return self.role not in ("link", "words", "query")

    @property
    def query(self) -> str:
        grouped = " OR ".join(self.alternatives)
        return f"({grouped})" if len(self.alternatives) > 1 else grouped


class Clauses:
    def __init__(self, sentence: Sentence, is_description: bool, lexicon: Lexicon) -> None:
        self._sentence, self._key = sentence, sentence.key
        self._is_description, self._lexicon = is_description, lexicon

    def of(self, readings: Sequence[WordReading]) -> list[list[Piece]]:
        """The pieces of each clause, of which a photo must match one."""
        clauses = self._split(self._pieces(readings))
        return [self._without_filler(self._negated(self._with_alternatives(each))) for each in clauses]

    def typed(self, start: int, end: int) -> str:
        return " ".join(word.text for word in self._sentence.words[start:end]).strip(",; ")

    def _pieces(self, readings: Sequence[WordReading]) -> list[Piece]:
        starts, pieces = {each.start: each for each in readings}, list[Piece]()
        for at, word in enumerate(self._sentence.words):
            last = pieces[-1] if pieces else Piece(0, 0, "link")
            if at < last.end:
                continue
            if read := starts.get(at):
                pieces.append(Piece(at, read.end, read.subject, read.alternatives, read.label, read.unit))
            elif word.is_query:
                pieces.append(Piece(at, at + 1, "query", (word.text,), word.text))
            elif word.key == NOBODY and not self._is_description:
                pieces.append(
                    Piece(at, at + 1 + (word.text.lower() == "no"), "not", ("-people",), "not people")
                )
            elif word.is_link:
                pieces.append(Piece(at, at + 1, "link", label="not" if word.key in NEGATIONS else word.key))
            elif last.role == "words" and not self._sentence.words[at - 1].ends_clause:
                pieces[-1] = replace(last, end=at + 1)
            else:
                pieces.append(Piece(at, at + 1, "words"))
        return pieces

    def _split(self, pieces: list[Piece]) -> list[list[Piece]]:
        """There are two clauses in "Anna in Paris or Tom in Rome", but one in "Anna in Paris or Rome"."""
        for at, piece in enumerate(pieces):
            if piece.role == "link" and piece.label == "or" and not self._is_description:
                left, right = (
                    [each.role for each in side if each.role != "link"] for side in (pieces[:at], pieces[at:])
                )
                if len(left) > 1 and len(right) > 1 and left[-1] != right[0] and left[-1] in right[1:]:
                    return [pieces[:at], *self._split(pieces[at + 1 :])]
        return [pieces]

    def _with_alternatives(self, pieces: list[Piece]) -> list[Piece]:
        """From the right, so that the commas of "Paris, Rome or Nice" take on its "or"."""
        pieces, at = list(pieces), len(pieces) - 1
        while at >= 0:
            left = pieces[at]
            right_at = next((n for n in range(at + 1, len(pieces)) if pieces[n].role != "link"), None)
            if left.role != "link" and right_at is not None:
                links = [each.label for each in pieces[at + 1 : right_at]]
                if joined := self._either(left, links, pieces[right_at]):
                    pieces[at : right_at + 1] = joined
            at -= 1
        return pieces

    def _either(self, left: Piece, links: list[str], right: Piece) -> list[Piece] | None:
        has_comma = ARTICLES.issuperset(links) and self._sentence.words[left.end - 1].ends_clause
        is_a_list = has_comma and right.unit == "list" and right.role in (left.role, "either")
        if "not" in links or not (
            links[:1] == ["or"] or is_a_list or self._exclude_each_other(left, links, right)
        ):
            return None
        rest = []
        if "words" in (left.role, right.role) and self._is_description:
            return None
        if left.role == right.role == "words" and self._key(left.end - 1) in COLOURS:
            # "A red or blue car" is one of two cars, but "black or white" is only said of something.
            if right.end - right.start < 2 or self._key(right.start) not in COLOURS:
                return None
            text = f"{self.typed(left.start, left.end)} {self.typed(right.start + 1, right.end)}"
            left = replace(left, alternatives=(_plain(text),), label=text)
        elif (
            right.role == "words" and right.end - right.start > 1 and self._key(right.end - 1).endswith("ing")
        ):
            right, rest = replace(right, end=right.end - 1), [replace(right, start=right.end - 1)]
        left, right = self._as_query(left), self._as_query(right)
        role = left.role if left.role == right.role and left.is_filter else "either"
        alternatives = tuple(dict.fromkeys(left.alternatives + right.alternatives))
        unit = "list" if links else right.unit
        return [
            Piece(left.start, right.end, role, alternatives, f"{left.label} or {right.label}", unit),
            *rest,
        ]

    def _exclude_each_other(self, left: Piece, links: list[str], right: Piece) -> bool:
        """No photo is of both "2017 and 2021", or of "Paris and Rome"."""
        if left.role != right.role or links[:1] not in ([], ["and"]):
            return False
        if left.role == "date":
            is_repeated = right.unit in (left.unit, "list") and left.unit != ""
            return is_repeated and not any(
                ".." in each.alternatives[0] for each in (left, right) if not links
            )
        if left.role == "place" and links:
            return not self._lexicon.share_a_photo(left.alternatives[0], right.alternatives[0])
        return left.role == "type" and bool(links)

    def _as_query(self, piece: Piece) -> Piece:
        text = self.typed(piece.start, piece.end).rstrip(".?!")
        return piece if piece.alternatives else replace(piece, alternatives=(_plain(text),), label=text)

    def _negated(self, pieces: list[Piece]) -> list[Piece]:
        done: list[Piece] = []
        remaining = list(pieces)
        while remaining:
            piece = remaining.pop(0)
            # In "without dogs and cats", the "and" repeats the "without".
            goes_on = bool(done) and done[-1].role == "not" and piece.label == "and" and piece.role == "link"
            count = next((at for at, each in enumerate(remaining) if each.role != "link"), None)
            if count is None or not (goes_on or (piece.role, piece.label) == ("link", "not")):
                done.append(piece)
                continue
            target, links = remaining[count], [each.label for each in remaining[:count]]
            if (
                "not" in links
                or (goes_on and (target.role != done[-1].unit or links))
                or not self._can_negate(piece, target)
            ):
                done.append(piece)
                continue
            target, *rest = self._cut(target)
            remaining[: count + 1] = rest
            target = self._as_query(target)
            is_one_term = re.fullmatch(r'[^-\s"]\S*|\S+"[^"]*"', target.query) or len(target.alternatives) > 1
            query = f"-{target.query}" if is_one_term else f"-({target.query})"
            done.append(Piece(piece.start, target.end, "not", (query,), f"not {target.label}", target.role))
        return done

    def _can_negate(self, negation: Piece, target: Piece) -> bool:
        """In a description, only at its end: it is "not far from" in the middle of one."""
        if not self._is_description or target.role != "words":
            return True
        words = self._sentence.words
        is_last = all(word.is_link for word in words[target.end :])
        is_a_thing = self._lexicon.concept_list.named(self.typed(target.start, target.end))
        is_brief = sum(not word.is_link for word in words[: negation.start]) <= 2
        return is_last and (is_brief or (bool(is_a_thing) and self._key(negation.start) != "not"))

    def _cut(self, target: Piece) -> list[Piece]:
        """In "no people beach", what is not wanted ends at the plural."""
        if target.role == "words":
            for at in range(target.start, target.end - 1):
                key, named = self._key(at), self._lexicon.concept_list.named
                is_plural = key == "people" or (key.endswith("s") and key[:-1] in forms(key))
                if is_plural and named(key) and named(self.typed(at + 1, target.end)):
                    return [replace(target, end=at + 1), replace(target, start=at + 1)]
        return [target]

    def _without_filler(self, pieces: list[Piece]) -> list[Piece]:
        """Links go where they lead to a filter or stand at an end, and so does "photos"."""
        if all(each.role in ("link", "words") for each in pieces):
            asks = any(each.label in PHOTOS for each in pieces[: 3 if self._is_description else None])
            has_words = any(each.role == "words" for each in pieces)
            asks_for_all = len(pieces) > 1 and pieces[-1].label in PHOTOS
            if not asks or not (has_words or asks_for_all):
                return pieces
        groups = [list(group) for _, group in groupby(pieces, lambda each: each.role == "link")]
        kept: list[Piece] = []
        for group, following in pairwise([*groups, []]):
            if group[0].role != "link":
                kept += group
            elif any(each.label == "not" for each in group) or (
                following and following[0].role == "words" and any(each.role == "words" for each in kept)
            ):
                kept += [each for each in group if self._is_description or each.label not in PHOTOS]
        return kept


def _plain(text: str) -> str:
    is_safe = re.fullmatch(r"[^\W_]+(?: [^\W_]+)*", text) and not {"AND", "OR", "NOT"} & set(text.split())
    return text if is_safe else words_query(text)
