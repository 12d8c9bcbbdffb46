"""Puts right a mistyped month or name, where it can hardly be anything else."""

from collections.abc import Sequence
from dataclasses import replace

from indexer.search.understanding import english
from indexer.search.understanding.dates import DATE_WORDS
from indexer.search.understanding.kinds import KIND_WORDS
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.sentence import Sentence, Word
from indexer.search.understanding.wording import PHOTOS, WHEN_LEADS

SHORTEST_SLIP = 5
SHORTEST_WITH_ANY_SLIP = 8
"""Letters. Among shorter names, another consonant makes another name: Parma is not Palma."""
SHORTEST_DATE_ALONE = 7
"""A shorter word needs a number or an "in" beside it: the German "Junge" is not June."""
LONGEST_WITH_OTHERS = 4
"""Words. In a longer sentence, a slip is put right only if every unknown word is one."""
MOST_UNKNOWN = 2
"""A sentence with more unknown words is taken to be in another language."""


def with_slips_put_right(typed: Sequence[Word], lexicon: Lexicon) -> Sentence:
    sentence = Sentence(typed)
    unknown = [at for at, word in enumerate(typed) if lexicon.is_unknown(word.key)]
    if len(unknown) > MOST_UNKNOWN:
        return Sentence(typed, is_foreign=True)
    meant = {at: key for at in unknown if (key := _meant(sentence, at, lexicon))}
    if len(meant) < len(unknown) and len(typed) > LONGEST_WITH_OTHERS:
        return Sentence(typed, is_foreign=len(unknown) > 1)
    return Sentence(
        [
            replace(word, key=meant[at], is_put_right=True) if at in meant else word
            for at, word in enumerate(typed)
        ]
    )


def _meant(sentence: Sentence, at: int, lexicon: Lexicon) -> str | None:
    """The one word that it is a slip from."""
    if len(sentence.key(at)) < SHORTEST_SLIP:
        return None
    near = english.slips(sentence.key(at), SHORTEST_WITH_ANY_SLIP)
    before, after = sentence.key(at - 1), sentence.key(at + 1)
    is_a_date = before in (*WHEN_LEADS, "last", "this") or any(map(str.isdigit, before + after))
    meant = {each for each in near & DATE_WORDS if is_a_date or len(each) >= SHORTEST_DATE_ALONE}
    meant |= near & (KIND_WORDS | PHOTOS)
    if not meant:
        meant = {each for each in lexicon.words_of_names(near) if not english.is_ordinary(each)}
        if meant and any(map(lexicon.concept_list.named, near)):
            return None
    return meant.pop() if len(meant) == 1 else None
