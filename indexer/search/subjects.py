"""What a run of plain words asks to see: one thing, several that must each be there, or a whole phrase."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotate.wording import words

LONGEST_NAME = 3
"""Words. A longer phrase is a sentence."""
MOST_THINGS = 4
LONGEST_LIST = 6
"""Words. A longer run is a sentence, even if it names nothing but things."""
DETERMINERS = frozenset({"a", "an", "the", "my", "our", "some"})
PUNCTUATION = frozenset(",&+")
CONNECTORS = PUNCTUATION | frozenset(
    {"and", "with", "plus", "on", "in", "at", "by", "near", "next", "to", "beside", "under"}
)
COLOURS = frozenset(
    {"black", "blue", "brown", "gray", "green", "grey", "orange", "pink", "purple", "red", "white", "yellow"}
)
NOUNS_IN_ING = frozenset(
    """awning bedding building ceiling clothing drawing duckling dumpling earring evening frosting icing
    lighting lightning morning painting pudding railing scaffolding seedling wedding""".split()  # noqa: SIM905
)
_PARTICIPLE = re.compile(r"[a-z]*[aeiouy][a-z]*ing")
_TOKEN = re.compile(r"[,&+]|[^\s,&+]+")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
# Skin tones and variation selectors are dropped, and so is all but the first of joined emoji.
_EMOJI = re.compile(
    "([\u231a-\u23ff\u2600-\u27bf\u2b50\U0001f000-\U0001faff])(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)*"
)


@dataclass(frozen=True)
class Sought:
    """A photo matches if it shows each of the things, or if it fits the whole phrase."""

    things: tuple[str, ...] = ()
    whole: str | None = None
    """None where the words can only be meant as the things. "Orange bowl" may be two things or one."""


def tidied(text: str) -> str:
    """As the model reads it best: in lower case, with its accents, and without a full stop."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split()).strip(" .。,")


def is_sentence(phrase: str) -> bool:
    return sum(word not in DETERMINERS for word in words(phrase)) > LONGEST_NAME


def is_activity(phrase: str, is_thing: Callable[[str], bool]) -> bool:
    """Such as "chopping wood" and "man running", but not "tall building" or "parking meter"."""
    run = [word for word in words(phrase) if word not in DETERMINERS]
    names = [" ".join(run[start:end]) for start in range(len(run)) for end in range(start + 2, len(run) + 1)]
    named = {word for name in names if is_thing(name) for word in name.split()}
    verbs = (word for word in run if _PARTICIPLE.fullmatch(word) and word not in NOUNS_IN_ING | named)
    return len(run) > 1 and any(verbs)


def subject_of(
    text: str,
    is_thing: Callable[[str], bool],
    is_compound: Callable[[Sequence[str]], bool],
    translations: Callable[[str], Sequence[str]],
) -> Sought:
    """`is_compound` says whether two things side by side may be one.

    `translations` gives the things that a phrase names in another language, if it does.
    """
    phrase = tidied(_spelt_out(text, is_thing))
    tokens = [token for token in _TOKEN.findall(phrase) if token not in DETERMINERS]
    for name in (phrase, " ".join(tokens)):
        if is_thing(name):
            return Sought((name,))
    things, has_unknown_word = _split(tokens, is_thing)
    if 1 < len(things) <= MOST_THINGS and len(words(phrase)) <= LONGEST_LIST:
        side_by_side = len(things) == 2 and " ".join(things) == " ".join(tokens)
        may_be_one = has_unknown_word or (side_by_side and (things[0] in COLOURS or is_compound(things)))
        may_be_one |= side_by_side and is_activity(phrase, is_thing)  # "eating carrots"
        return Sought(tuple(things), phrase if may_be_one else None)
    if not any(map(str.isalpha, phrase)):
        return Sought()
    if translated := tuple(translations(phrase)):
        return Sought(translated)
    return Sought(whole=phrase)


def _split(tokens: Sequence[str], is_thing: Callable[[str], bool]) -> tuple[list[str], bool]:
    """The things, each with the words that describe it, and whether any of those is no colour.

    A sentence has none, since its other words say how the things are related.
    """
    things: list[str] = []
    describing: list[str] = []
    has_unknown_word = follows_thing = False
    start = 0
    while start < len(tokens):
        ends = range(min(start + LONGEST_NAME, len(tokens)), start, -1)
        names = ((end, tokens[start:end]) for end in ends if PUNCTUATION.isdisjoint(tokens[start:end]))
        end = next((end for end, name in names if is_thing(" ".join(name))), None)
        token = tokens[start]
        if end:
            things.append(" ".join([*describing, *tokens[start:end]]))
            describing, follows_thing = [], True
        elif token not in CONNECTORS or (describing and describing[-1] in COLOURS):
            describing.append(token)
            has_unknown_word |= token not in COLOURS and token not in CONNECTORS
        else:
            things += [" ".join(describing)] if describing else []
            describing, follows_thing = [], False
        start = end or start + 1
    if describing and (follows_thing or describing[-1] in COLOURS):  # "dog asleep", "a woman in red"
        return [], True
    things += [" ".join(describing)] if describing else []
    if has_unknown_word and (len(tokens) > LONGEST_NAME or not any(map(is_thing, things))):
        return [], True
    return things, has_unknown_word


def _spelt_out(text: str, is_thing: Callable[[str], bool]) -> str:
    """With each emoji's name in its place, set apart as a thing of its own."""

    def name(match: re.Match[str]) -> str:
        full = unicodedata.name(match[1], "").lower()
        plain = re.sub(r"^(?:slice|ear|glass) of | (?:face|head|building)$", "", full)
        return f", {next(filter(is_thing, (plain, full.rpartition(' ')[2])), full)}, "

    spelt = _EMOJI.sub(name, _FLAG.sub(", flag, ", text))
    return text if spelt == text else re.sub(r"\s*,[\s,]*", ", ", spelt)
