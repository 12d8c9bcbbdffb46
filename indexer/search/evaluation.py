"""Evaluates a query's tree on one generation of the index. A score above 0 is a match."""

import copy
import re
import weakref
from collections.abc import Sequence
from functools import cache
from typing import Self

import numpy as np

from annotate.arrays import Array
from annotate.wording import forms, words
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.search.documents import SCHEMA
from indexer.search.facets import facet_table
from indexer.search.meaning import Meaning
from indexer.search.plain_words import PlainWords, either
from indexer.search.shots import shot_index, unwanted
from indexer.search.stacks import stack_scores
from indexer.search.tag_names import TagNames
from indexer.search.tree import And, Exactly, Node, Not, Or, Phrase, Plain, QueryError, Within
from indexer.search.writing.matching import TextMatcher

LONGEST_TAG = 5
"""Words in a run that are tried together as one tag's name."""
MAX_EXPANSION = 2000
"""The words that a prefix may stand for."""
SMALLEST_SCORE = 1e-30
STRAY_WORD = 0.3
"""Where a word names a thing, its match in a camera's name or a folder's counts for this much less."""
NAMING_FIELDS = ("keyword", "person")
STRAY_FIELDS = tuple(field for field in SCHEMA.word_fields if field not in NAMING_FIELDS)
_POSSESSIVE = re.compile(r"(?<=\w)['\u2019][sS]\b")


class QueryEvaluator:
    def __init__(self, generation: KeywordGeneration, names: TagNames, meaning: Meaning | None) -> None:
        self._generation, self._names, self.meaning = generation, names, meaning
        self.plain_words = PlainWords(meaning, names, generation.visible) if meaning else None
        self._guessing_for: QueryEvaluator | None = None
        self.found_by_words: dict[Plain, Array] = {}
        self.found: dict[Node, Array] = {}
        """The scores of each leaf, for telling why a photo matched."""
        # Weakly, or each query's arrays would wait for the garbage collector.
        weak = weakref.proxy(self)
        self.text = TextMatcher(
            generation,
            lambda key: weak.names_a_concept(key),
            lambda phrase: weak._anywhere(phrase, hints=True),
        )

    @property
    def _strict(self) -> "QueryEvaluator":
        return self._guessing_for or self

    @property
    def _guessing(self) -> bool:
        return self._guessing_for is not None

    def guessing(self) -> Self:
        """An evaluator for which every photo matches plain words, by its chance. Filters hold as before."""
        lenient = copy.copy(self)
        lenient._guessing_for, lenient.found_by_words, lenient.found = self, {}, {}
        return lenient

    def scores(self, node: Node, allowed: Array) -> Array:
        """float32 by photo id; 0 outside `allowed`."""
        match node:
            case Not(part) if shot_index(self._generation).has_any:
                versions = shot_index(self._generation).whole(allowed)
                matched = unwanted(
                    part, lambda leaf: self._strict.scores(leaf, versions) > 0, self._generation
                )
                return np.asarray(allowed & ~matched, np.float32)
            case Not(part):
                return np.asarray(allowed & (self._strict.scores(part, allowed) == 0), np.float32)
            case Or(parts):
                return self._any(parts, allowed)
            case And(parts):
                return self._all(parts, allowed)
            case Within("stack", bounds):
                found = stack_scores(bounds, self._generation)
            case Within(_, bounds):
                found = self._generation.within(bounds).astype(np.float32)
            case Exactly(field, value):
                terms = facet_table(self._generation).terms(field, value)
                found = self._or_nothing(
                    self._generation.scores(self._generation.postings("facet", t) for t in terms)
                )
            case Phrase(field="text"):
                found = self._or_nothing(None)
            case Phrase():
                found = self._or_nothing(self._phrase(node))
            case Plain():
                found = self._plain(node, allowed)
        with_text = self.text.scores(node, found)
        own = found * allowed  # not in place: `found_by_words` may hold this array
        self.found[node] = np.maximum(own, self.found[node]) if node in self.found else own
        return np.asarray(own if with_text is found else with_text * allowed)

    def _any(self, parts: Sequence[Node], allowed: Array) -> Array:
        best = self.scores(parts[0], allowed)
        for part in parts[1:]:
            best = np.maximum(best, self.scores(part, allowed))
        return best

    def _all(self, parts: Sequence[Node], allowed: Array) -> Array:
        """The product of the parts' scores. Exact parts go first, and may spare the model its work."""
        product = allowed.astype(np.float32)
        for part in sorted(parts, key=has_plain_words):
            scores = self.scores(part, allowed)
            allowed = scores > 0
            product = np.maximum(product * scores, np.float32(SMALLEST_SCORE)) * allowed
        return product

    def tag_keys(self, key: str, loosely: bool = False) -> tuple[str, ...]:
        """The tags that a folded phrase stands for.

        `loosely`, a plural may stand in for a tag that is missing.
        """
        keys = self._names.keys(key)
        postings = self._generation.postings
        return (
            (*keys, *forms(key))
            if loosely and not (postings("tag", key) or postings("keyword", key))
            else keys
        )

    def names_a_concept(self, key: str) -> bool:
        return bool(self._names.concepts(key))

    def _expanded(self, field: str, prefix: str) -> list[str]:
        if len(terms := self._generation.expand(field, prefix, MAX_EXPANSION)) > MAX_EXPANSION:
            raise QueryError(f"{prefix}* stands for over {MAX_EXPANSION:,} words. Type more of the word.")
        return terms

    def _word_forms(self, field: str, word: str) -> Sequence[str]:
        """Within a tag, a word that is itself in some tag is no plural of another: Andrea is not Andreas."""
        postings = self._generation.postings
        is_known = field == "keyword" and (postings("tag", word) or postings("keyword", word))
        return self._names.spellings(word) if is_known else forms(word)

    def _or_nothing(self, scores: Array | None) -> Array:
        return np.zeros(self._generation.size, np.float32) if scores is None else scores

    def _phrase(self, phrase: Phrase) -> Array | None:
        key = " ".join(phrase.words)
        if phrase.field == "tag":  # tag: takes a whole name, as a facet counts it
            return self._tagged(key, hints=False, prefix=phrase.prefix, loosely=False)
        if phrase.field:
            return self._in_fields(phrase, [phrase.field])
        return self._anywhere(phrase, hints=False)

    def _anywhere(self, phrase: Phrase, hints: bool) -> Array | None:
        """A thing outranks a stray word: an apple comes before a photo from an Apple phone."""
        key = " ".join(phrase.words)
        tagged = self._tagged(key, hints, phrase.prefix, loosely=True)
        if phrase.prefix or not self.names_a_concept(key):
            return _best(tagged, self._in_fields(phrase, SCHEMA.word_fields))
        named = _best(tagged, self._in_fields(phrase, NAMING_FIELDS))
        if (stray := self._in_fields(phrase, STRAY_FIELDS)) is None:
            return named
        return either(self._or_nothing(named), np.float32(STRAY_WORD) * stray)

    def _in_fields(self, phrase: Phrase, fields: Sequence[str]) -> Array | None:
        postings = []
        for field in fields:
            choices: list[Sequence[str]] = [self._word_forms(field, word) for word in phrase.words]
            if phrase.prefix:
                choices[-1] = [*choices[-1], *self._expanded(field, phrase.words[-1])]
            postings += self._generation.phrase(field, choices)
        return self._generation.scores(postings)

    def _tagged(self, key: str, hints: bool, prefix: bool, loosely: bool) -> Array | None:
        generation, keys = self._generation, self.tag_keys(key, loosely)
        postings = [generation.postings("tag", each) for each in keys]
        for ids, scores in filter(None, (generation.postings("hint", each) for each in keys if hints)):
            chances = self.plain_words.of_hints(key, scores, self._guessing) if self.plain_words else scores
            postings.append((ids, chances))
        if (tagged := generation.scores(postings)) is not None:
            tagged[self._rejecters(key)] = 0
        if not prefix:
            return tagged
        longer = generation.scores(generation.postings("tag", each) for each in self._expanded("tag", key))
        return tagged if longer is None else np.maximum(longer, self._or_nothing(tagged))

    def _rejecters(self, key: str) -> Array:
        """The photos on which a person rejected this tag or a synonym, unless they show this very name."""
        holders = self._generation.holders
        rejecters = holders("rejected", self._names.keys(key, below=False))
        return (
            np.setdiff1d(rejecters, holders("tag", self._names.spellings(key)))
            if len(rejecters)
            else rejecters
        )

    def _plain(self, leaf: Plain, allowed: Array) -> Array:
        by_words = cache(self._by_words)
        self.found_by_words[leaf] = by_words(leaf.text)
        if self.plain_words is None or not allowed.any():
            return by_words(leaf.text)
        return self.plain_words.scores(leaf.text, by_words, self._unvetoed, self._guessing)

    def _by_words(self, text: str) -> Array:
        found = self._all_words(words(text))
        if (bare := _POSSESSIVE.sub("", text)) != text:  # "Anna's party" is found by the tag Anna
            found = _best(found, self._all_words(words(bare)))
        return self._or_nothing(found)

    def _unvetoed(self, text: str) -> Array:
        """Less the photos on which one of these words was rejected as a tag: meaning may not match those."""
        run, allowed = words(text), self._generation.visible.copy()
        for start, end in spans(run):
            allowed[self._rejecters(" ".join(run[start:end]))] = False
        return allowed

    @property
    def is_doubtful(self) -> bool:
        """Whether a word or two matched by meaning alone, as a mistyped word can."""
        return any(
            len(leaf.text.split()) <= 2 and not (found.any() or self.text.has_read(leaf))
            for leaf, found in self.found_by_words.items()
        )

    def tagged(self, key: str) -> Array:
        """The ids of the photos that `tag:` finds."""
        ids, rejecters = self._generation.holders("tag", self.tag_keys(key)), self._rejecters(key)
        return ids[~np.isin(ids, rejecters, kind="table")] if len(rejecters) else ids

    def tagged_just_so(self, key: str) -> Array:
        """Those of `tagged` that have this very tag."""
        return self._generation.holders("tag", (key,))

    def _all_words(self, run: list[str]) -> Array | None:
        """Each word is found on its own, or with its neighbours as a tag. The score is the product.

        A listed compound stays one thing: a dog in a photo tagged "hot" is no hot dog.
        """
        compounds = [
            range(start, end)
            for start, end in spans(run)
            if end - start > 1 and self.names_a_concept(" ".join(run[start:end]))
        ]
        covered: dict[int, Array | float] = {0: 1.0}
        for start, end in spans(run):
            if start in covered:
                phrase = Phrase(tuple(run[start:end]))
                if end - start > 1:
                    piece = self._tagged(" ".join(phrase.words), hints=True, prefix=False, loosely=True)
                elif any(start in compound for compound in compounds):
                    piece = self._in_fields(phrase, SCHEMA.word_fields)
                    piece = piece if piece is None else piece * np.float32(STRAY_WORD) ** 0.5
                else:
                    piece = self._anywhere(phrase, hints=True)
                if piece is not None:
                    piece *= covered[start]
                    covered[end] = np.maximum(piece, covered[end]) if end in covered else piece
        whole = covered.get(len(run))
        return whole if isinstance(whole, np.ndarray) else None


def _best(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else np.maximum(first, second)


def spans(run: Sequence[str]) -> list[tuple[int, int]]:
    """(start, end) of each stretch of a run that could be a tag's name, by rising start."""
    ends = [range(start + 1, min(start + LONGEST_TAG, len(run)) + 1) for start in range(len(run))]
    return [(start, end) for start, each in enumerate(ends) for end in each]


def has_plain_words(node: Node) -> bool:
    if isinstance(node, And | Or):
        return any(map(has_plain_words, node.parts))
    return has_plain_words(node.part) if isinstance(node, Not) else isinstance(node, Plain)
