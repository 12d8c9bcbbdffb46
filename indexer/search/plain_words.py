"""Scores a run of plain words by what photos show, and joins that with what their words say.

Filters play no part in judging a phrase, so a filter only ever removes hits.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, reduce

import numpy as np

from annotate.arrays import Array
from annotate.concepts.chances import LIKELY, LIKELY_BACKGROUND
from annotate.concepts.compounds import is_known_compound
from annotate.concepts.showing import LEAST_HINT, hint_chances
from annotate.tag import Box
from annotate.wording import forms, name_key
from indexer.catalog.store import Moments
from indexer.search.meaning import Meaning
from indexer.search.subjects import Sought, subject_of
from indexer.search.tag_names import TagNames

SMALLEST_CHANCE = np.float32(1e-30)


class PlainWords:
    """For one query. It remembers what the model said, since guesses and reasons ask again."""

    def __init__(self, meaning: Meaning, names: TagNames, visible: Array) -> None:
        self._meaning, self._names = meaning, names
        self._chances = cache(lambda phrase: meaning.chances(phrase, visible))
        self._subjects: dict[str, Sought] = {}

    def scores(
        self, text: str, by_words: Callable[[str], Array], unvetoed: Callable[[str], Array], guessing: bool
    ) -> Array:
        """By photo id. `by_words` matches a text with tags and fields, and `unvetoed` with corrections.

        When `guessing`, every photo gets its chance. Otherwise the unlikely ones get 0.
        """

        def shown(phrase: str) -> Array:
            is_tagged = self._is_taught(phrase) or (
                self._is_tagged(phrase) and self._meaning.tagger_sees_more
            )
            if is_tagged and not guessing:
                return by_words(phrase)
            chances = self._chances(phrase) * unvetoed(phrase)
            if is_tagged:  # the tagger has seen more of the photo, and did not even leave a hint
                return np.asarray(np.maximum(by_words(phrase), LEAST_HINT * chances / (LEAST_HINT + chances)))
            if not guessing:
                chances *= chances >= self._meaning.least_chance(phrase)
            return either(by_words(phrase), chances)

        if self._is_taught(text):
            return shown(text)
        subject, ways = self.subject(text), [by_words(text)]
        if subject.things:
            ways.append(_each(map(shown, subject.things)))
        if subject.whole:
            ways.append(shown(subject.whole))
        return reduce(np.maximum, ways)

    def of_hints(self, key: str, scores: Array, guessing: bool) -> Array:
        """From the stored scores of a name's hints to their chances, and 0 for those that give no hit."""
        if not self._is_tagged(key):
            return scores
        is_background = self._meaning.kind_of(self._names.concepts(key)[0]) == "stuff"
        chances = hint_chances(scores)
        return (
            chances if guessing else chances * (chances >= (LIKELY_BACKGROUND if is_background else LIKELY))
        )

    def boxes(self, text: str, photo_ids: Iterable[int], at: Moments) -> dict[int, Box]:
        """Where the first of its things is, or else the whole phrase."""
        subject = self.subject(text)
        phrase = subject.things[0] if subject.things else subject.whole
        return self._meaning.boxes(phrase, photo_ids, at) if phrase else {}

    def moments(self, text: str, video_ids: Sequence[int]) -> list[dict[int, tuple[float, ...]]]:
        """For the whole phrase, or else for each of its things: the seconds of each video that fit best."""
        subject, videos = self.subject(text), np.bincount(video_ids) > 0
        return [
            self._meaning.moments(each, videos)
            for each in ([subject.whole] if subject.whole else subject.things)
        ]

    def subject(self, text: str) -> Sought:
        if text not in self._subjects:
            phrasing = self._meaning.phrasing
            self._subjects[text] = subject_of(
                text, self._is_thing, phrasing.is_compound, phrasing.translations
            )
        return self._subjects[text]

    def _is_thing(self, phrase: str) -> bool:
        is_listed = self._names.concepts(name_key(phrase)) or self._meaning.concepts.knows(phrase)
        return bool(is_listed) or is_known_compound(phrase)

    def _is_tagged(self, phrase: str) -> bool:
        """Whether every photo's chance of showing it is already stored, as a tag or a hint."""
        concepts = self._names.concepts(name_key(phrase))
        return bool(concepts) and self._tagged_concepts.issuperset(concepts)

    def _is_taught(self, phrase: str) -> bool:
        """Its lesson has weighed the name against the examples, so the name alone gives only guesses.

        Not so for a concept that the library tags by itself, which five examples must not narrow.
        """
        return not (self._taught.isdisjoint(forms(name_key(phrase))) or self._is_tagged(phrase))

    @cached_property
    def _taught(self) -> frozenset[str]:
        return self._names.shown_keys(self._meaning.taught_names())

    @cached_property
    def _tagged_concepts(self) -> frozenset[str]:
        return frozenset(self._meaning.tagged_concepts())


def either(first: Array, second: Array) -> Array:
    """The chance that one of two independent signs is right."""
    joined: Array = first + second * (1 - first)
    return joined


def _each(chances: Iterable[Array]) -> Array:
    """Their product, kept above 0 where none is 0."""
    return reduce(
        lambda one, other: np.maximum(one * other, SMALLEST_CHANCE * (one > 0) * (other > 0)), chances
    )
