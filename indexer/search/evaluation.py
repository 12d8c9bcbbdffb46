"""Evaluates a query's tree on one generation of the index. A score above 0 is a match."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array
from annotate.wording import forms, name_key, words
from indexer.catalog.photos import seconds_of
from indexer.search.documents import WORD_FIELDS
from indexer.search.generation import Generation
from indexer.search.query import And, Node, Not, Or, Phrase, Plain, Taken

if TYPE_CHECKING:
    from indexer.library import Library

LONGEST_TAG = 5
"""Words in a run that are tried together as one tag's name."""
SMALLEST_SCORE = 1e-6
_POSSESSIVE = re.compile(r"(?<=\w)['\u2019][sS]\b")


class QueryEvaluator:
    def __init__(self, library: "Library", generation: Generation) -> None:
        self._library = library
        self._generation = generation
        self._concepts = library.concept_list
        self._edits = library.corrections.edits()
        self.by_meaning = library.store.features == "full"
        self.found_by_words: dict[Plain, Array] = {}
        self.found: dict[Node, Array] = {}
        """The scores of each leaf, for telling why a photo matched."""

    def scores(self, node: Node, allowed: Array) -> Array:
        """float32 by photo id; 0 outside `allowed`."""
        match node:
            case Not(part):
                return np.asarray(allowed & (self.scores(part, allowed) == 0), np.float32)
            case Or(parts):
                return self._any(parts, allowed)
            case And(parts):
                return self._all(parts, allowed)
            case Taken(start, end):
                moments, dated = self._generation.moments, self._generation.dated
                found = (dated & (moments >= seconds_of(start)) & (moments < seconds_of(end))).astype(
                    np.float32
                )
            case Phrase():
                found = self._or_nothing(self._phrase(node))
            case Plain():
                found = self._plain(node, allowed)
        found = found * allowed  # not in place: `found_by_words` may hold this array
        self.found[node] = np.maximum(found, self.found[node]) if node in self.found else found
        return found

    def _any(self, parts: Sequence[Node], allowed: Array) -> Array:
        best = self.scores(parts[0], allowed)
        for part in parts[1:]:
            best = np.maximum(best, self.scores(part, allowed))
        return best

    def _all(self, parts: Sequence[Node], allowed: Array) -> Array:
        """The product of the parts' scores. Exact parts go first, and narrow what meaning has to search."""
        product = allowed.astype(np.float32)
        for part in sorted(parts, key=_has_plain_words):
            scores = self.scores(part, allowed)
            allowed = scores > 0
            product = np.maximum(product * scores, np.float32(SMALLEST_SCORE)) * allowed
        return product

    def tag_keys(self, key: str, below: bool = True) -> tuple[str, ...]:
        """The tags that a folded phrase stands for: itself, its synonyms and, if `below`, kinds of it."""
        concepts = self._concepts.covered(key) if below else self._concepts.named(key)
        return tuple(dict.fromkeys([*forms(key), *(name_key(self._edits.shown(name)) for name in concepts)]))

    def _or_nothing(self, scores: Array | None) -> Array:
        return np.zeros(self._generation.size, np.float32) if scores is None else scores

    def _phrase(self, phrase: Phrase, hints: bool = False, whole_only: bool = False) -> Array | None:
        generation, key = self._generation, " ".join(phrase.words)
        postings = []
        if phrase.field == "tag" or whole_only:  # tag: takes a whole name, as a facet counts it
            return self._tagged(key, hints, phrase.prefix)
        if phrase.field is None and (tagged := self._tagged(key, hints, phrase.prefix)) is not None:
            ids = np.flatnonzero(tagged > 0)
            postings.append((ids, tagged[ids]))
        for field in [phrase.field] if phrase.field else WORD_FIELDS:
            choices: list[Sequence[str]] = [forms(word) for word in phrase.words]
            if phrase.prefix:
                choices[-1] = [*choices[-1], *generation.expand(field, phrase.words[-1])]
            postings += generation.phrase(field, choices)
        return generation.scores(postings)

    def _tagged(self, key: str, hints: bool, prefix: bool) -> Array | None:
        generation, keys = self._generation, self.tag_keys(key)
        fields = ("tag", "hint") if hints else ("tag",)
        tagged = generation.scores(generation.postings(field, each) for field in fields for each in keys)
        if tagged is not None:
            tagged[self._rejecters(key)] = 0
        if not prefix:
            return tagged
        longer = generation.scores(generation.postings("tag", each) for each in generation.expand("tag", key))
        return tagged if longer is None else np.maximum(longer, self._or_nothing(tagged))

    def _rejecters(self, key: str) -> Array:
        """The photos on which a person rejected this tag or a synonym, unless they show this very name."""
        holders = self._generation.holders
        rejecters = holders("rejected", self.tag_keys(key, below=False))
        return np.setdiff1d(rejecters, holders("tag", forms(key))) if len(rejecters) else rejecters

    def _plain(self, leaf: Plain, allowed: Array) -> Array:
        found = self._or_nothing(self._all_words(words(leaf.text)))
        if (bare := _POSSESSIVE.sub("", leaf.text)) != leaf.text:  # "Anna's party" is found by the tag Anna
            found = np.maximum(found, self._or_nothing(self._all_words(words(bare))))
        self.found_by_words[leaf] = found
        if not (self.by_meaning and allowed.any()):
            return found
        open_to_meaning = self.unvetoed(leaf.text, allowed)
        fused = self._library.meaning.scores(leaf.text, found * open_to_meaning, open_to_meaning)
        return np.array(
            fused if open_to_meaning is allowed else np.where(open_to_meaning, fused, found), np.float32
        )

    def unvetoed(self, text: str, allowed: Array) -> Array:
        """Less the photos on which one of these words was rejected as a tag: meaning may not match those."""
        run = words(text)
        vetoed = np.concatenate([self._rejecters(" ".join(run[start:end])) for start, end in spans(run)])
        if len(vetoed):
            allowed = allowed.copy()
            allowed[vetoed] = False
        return allowed

    @property
    def is_doubtful(self) -> bool:
        """Whether a word or two matched by meaning alone, as a mistyped word can."""
        return any(
            len(leaf.text.split()) <= 2 and not found.any() for leaf, found in self.found_by_words.items()
        )

    def is_indexed(self, word: str) -> bool:
        return self._phrase(Phrase((word,)), hints=True) is not None

    def count_tagged(self, key: str, within: Array) -> int:
        """How many of these photos `tag:` finds."""
        ids, rejecters = self._generation.holders("tag", self.tag_keys(key)), self._rejecters(key)
        return int(np.count_nonzero(within.take(np.setdiff1d(ids, rejecters) if len(rejecters) else ids)))

    def _all_words(self, run: list[str]) -> Array | None:
        """Each word is found on its own, or with its neighbours as a tag. The score is the product."""
        covered: dict[int, Array | float] = {0: 1.0}
        for start, end in spans(run):
            if start in covered:
                piece = self._phrase(Phrase(tuple(run[start:end])), hints=True, whole_only=end - start > 1)
                if piece is not None:
                    piece *= covered[start]
                    covered[end] = np.maximum(piece, covered[end]) if end in covered else piece
        whole = covered.get(len(run))
        return whole if isinstance(whole, np.ndarray) else None


def spans(run: Sequence[str]) -> list[tuple[int, int]]:
    """(start, end) of each stretch of a run that could be a tag's name, by rising start."""
    ends = [range(start + 1, min(start + LONGEST_TAG, len(run)) + 1) for start in range(len(run))]
    return [(start, end) for start, each in enumerate(ends) for end in each]


def _has_plain_words(node: Node) -> bool:
    if isinstance(node, And | Or):
        return any(map(_has_plain_words, node.parts))
    return _has_plain_words(node.part) if isinstance(node, Not) else isinstance(node, Plain)
