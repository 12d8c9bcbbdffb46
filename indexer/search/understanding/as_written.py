"""People also put a year, place or name in keywords, folders and titles, and those photos count too."""

from collections.abc import Iterator, Sequence

from annotate.wording import words
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.sentence import Sentence, WordReading
from indexer.search.understanding.wording import WHEN_LEADS

MOST_IN_ONE_FOLDER = 0.5
"""A folder that holds more of the library, such as "Backup 2021", says nothing of its photos."""
_LABELS = ("tag", "keyword", "folder")
_LONGER_PLACES = ("new", "new south", "north", "south")


def as_written(reading: WordReading, sentence: Sentence, lexicon: Lexicon) -> Iterator[str]:
    """Further alternatives for a reading: only those that some photo of the library matches."""
    said = words(" ".join(word.key for word in sentence.words[reading.start : reading.end]))
    is_alone = reading.end - reading.start == len(sentence.words)
    is_led = sentence.key(reading.start - 1) in WHEN_LEADS
    if said:
        fields = _fields(reading, said, is_alone, is_led, lexicon)
        yield from lexicon.written(said, fields, 1 if is_alone else MOST_IN_ONE_FOLDER)
    is_a_day = len(said) == 3 and said[2].isdigit() and ".." not in reading.alternatives[0]
    if reading.subject == "date" and is_a_day and lexicon.has_text:
        yield f'text:"{" ".join(said)}"'  # as on a receipt, in any of its spellings


def _fields(
    reading: WordReading, said: Sequence[str], is_alone: bool, is_led: bool, lexicon: Lexicon
) -> Sequence[str]:
    subject, is_one_date_word = reading.subject, reading.subject == "date" and len(said) == 1
    if is_one_date_word and is_led:  # "in 2019"
        return ()
    if subject == "type":  # the folder "Photos and videos" has both
        return ("tag",)
    if subject == "rating":
        return ("tag", "folder")
    if subject == "place" and any(lexicon.names(" ".join((start, *said))) for start in _LONGER_PLACES):
        return ("tag",)  # York is not in the folder New York
    if reading.doubt:  # Rose is not in the keyword "rose garden", nor in the model's tag for the flower
        is_a_thing = subject != "date" and lexicon.concept_list.named(" ".join(said))
        return () if is_a_thing else ("tag",) if subject == "person" else ("tag", "folder")
    if is_alone:
        return (*_LABELS, "caption", "name", "text")
    if subject == "person":  # a photo by Anna, or in her folder, need not show her
        return ("tag",)
    return _LABELS if is_one_date_word else (*_LABELS, "caption", "name")  # IMG_2019 is a name
