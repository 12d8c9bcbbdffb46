"""How typed and stored text is compared: case, accents and plurals do not matter."""

import re
import unicodedata
from functools import lru_cache

# Latin, Hebrew and Arabic marks, and emoji variation selectors. Other scripts' marks change the word.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Scripts without spaces, and emoji, give one word a character: 東京 is then a phrase within 東京タワー.
_SINGLES = "\u0e00-\u0eff\u2600-\u27bf\u3041-\u30ff\u3400-\u9fff\U0001f000-\U0001faff\U00020000-\U0003ffff"
_WORD = re.compile(rf"[{_SINGLES}]|(?:[^\W_{_SINGLES}]|[\u0900-\u0dff])+(?:[+#]+(?![\w+#]))?")
_WORD_AND_NUMBER = re.compile(r"([^\W\d]{3,})(\d+)|(\d+)([^\W\d]{3,})")
LONGEST_WORD = 100

_IRREGULAR_PLURALS = {
    "cactus": "cacti", "calf": "calves", "child": "children", "foot": "feet", "fungus": "fungi",
    "goose": "geese", "half": "halves", "knife": "knives", "leaf": "leaves", "loaf": "loaves",
    "man": "men", "mouse": "mice", "ox": "oxen", "person": "people", "scarf": "scarves",
    "shelf": "shelves", "bookshelf": "bookshelves", "snowman": "snowmen", "tooth": "teeth",
    "wife": "wives", "wolf": "wolves", "woman": "women",
}  # fmt: skip
_IRREGULAR = _IRREGULAR_PLURALS | {plural: singular for singular, plural in _IRREGULAR_PLURALS.items()}
_TAKES_ES = ("s", "x", "z", "ch", "sh", "o")
# Each looks like the plural of a word that means something else.
_NOT_PLURALS = frozenset({"news", "glasses", "shorts", "goods", "paris", "mars", "lens", "this"})


def fold(text: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """Folded words. "Italy2019" is two; "D90" and "C++" are one each."""
    found = []
    for word in _WORD.findall(text.lower() if text.isascii() else fold(text)):
        joined = _WORD_AND_NUMBER.fullmatch(word)
        found += [part for part in joined.groups() if part] if joined else [word]
    return [word[:LONGEST_WORD] for word in found]


@lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """Equal for names that differ only in case, accents and punctuation."""
    return " ".join(words(name))


@lru_cache(maxsize=8192)
def forms(key: str) -> tuple[str, ...]:
    """A folded word or phrase, then the English singulars and plurals of its last word."""
    start, space, word = key.rpartition(" ")
    others = [_IRREGULAR[word]] if word in _IRREGULAR else []
    if len(word) > 2 and word.isascii() and word.isalpha():
        others += [plural for plural in _plurals(word) if plural not in _NOT_PLURALS]
        if word not in _NOT_PLURALS:
            guesses = (word[:-1], word[:-2], word[:-3] + "y")
            others += [singular for singular in guesses if len(singular) > 2 and word in _plurals(singular)]
    return (key, *(start + space + other for other in dict.fromkeys(others)))


def _plurals(word: str) -> list[str]:
    if word.endswith("y") and word[-2] not in "aeiou":
        return [word[:-1] + "ies"]
    if word.endswith(_TAKES_ES):
        return [word + "es", word + "s"] if word.endswith("o") else [word + "es"]
    return [word + "s"]


def keywords(name: str) -> list[str]:
    """A class may carry several, as in "ram, tup"."""
    return list(dict.fromkeys(part.strip() for part in name.split(",") if part.strip()))
