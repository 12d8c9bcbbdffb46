"""Words that say nothing of a picture beside a reading, as in "trip to Rome", and ways to say "not"."""

from collections.abc import Sequence
from dataclasses import replace

from indexer.search.understanding.sentence import Sentence, WordReading
from indexer.search.understanding.wording import ONE_PHOTO, TRIPS

NOBODY = "nobody"
_ANY_LINK = "of"
_COMPASS = "(?:north|south|east|west)+"
_PHOTO = f"(?:{'|'.join(ONE_PHOTO)})"
_TRIP = f"(?:{'|'.join(TRIPS)})"
# In these patterns, each word of a reading stands as its subject in angle brackets.
_NEGATIONS = (
    r"(?:outside(?: of)?|away from)(?= (?:the )?<place>)",
    r"(?:other than|apart from|hide|(?:photos|all|any\w+|every\w+) but)(?= (?:the |in |from )?<)",
    r"(?:do|does|did) ?n[o']?t (?:want|show|have|include|contain)|leave out|exclude",
)
_FILLER = (
    rf"{_TRIP}(?=.*<(?:place|season)>)|(?:(?<=<place> )|(?<=<season> )){_TRIP}",
    r"(?:weekend|week|days?|time)(?= (?:in <place>|we |i ))",
    rf"(?:{_COMPASS}|city|town|village|island|state|cent(?:re|er)) of(?= <place>)",
    rf"(?:{_COMPASS}ern|central|downtown|inside)(?= <place>)",
    r"(?<=<place> )(?:area|region|city|cent(?:re|er))(?! [a-z])",
    r"(?<=<person> )(?:alone|by (?:her|him)self|on (?:her|his) own)",
    r"(?:mr|mrs|ms|dr|aunt|uncle)(?= <person>)",
    r"(?:shot|made)(?= (?:in|on) <)",
    rf"(?<=> ){_PHOTO}(?= (?:of |from |<|$))|(?:^|(?<=^a )){_PHOTO}(?= (?:of|from|with) <)",
)
_MEANS = {"|".join(_NEGATIONS): "not", "nobody|no[- ]one": NOBODY, "and/or": "or", "not only": _ANY_LINK}


def with_filler_as_links(sentence: Sentence, readings: Sequence[WordReading]) -> Sentence:
    """Each of these phrases gets the key of the one small word that it amounts to."""
    words = list(sentence.words)
    for reading in readings:
        key = f"<{'season' if reading.unit == 'season' else reading.subject}>"
        for at in range(reading.start, reading.end):
            words[at] = replace(words[at], key=key, is_possessive=False)
    means = _MEANS | ({"|".join(_FILLER): _ANY_LINK} if readings else {})
    outline, at = Sentence(list(words)), 0
    while at < len(words):
        found = ((match[1], key) for pattern, key in means.items() if (match := outline.match(pattern, at)))
        end, key = next(found, (at + 1, ""))
        for each in range(at, end) if key else ():
            words[each] = replace(words[each], key=key if each == at else _ANY_LINK)
        at = end
    return Sentence(words)
