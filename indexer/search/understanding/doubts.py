"""Decides by their neighbours whether words such as "rose", "may" and "summer" are a name or a date."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

from indexer.files.places.names import country_name
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.sentence import Sentence, WordReading
from indexer.search.understanding.wording import (
    ARTICLES,
    COLOURS,
    COUNTS,
    INDEFINITE,
    PHOTOS,
    TRIPS,
    WHEN_LEADS,
    WHERE_LEADS,
)

WORDS_OF_A_DESCRIPTION = 4


class Certainty(IntEnum):
    WORDS = 0
    """They are ordinary words here."""
    EITHER = 1
    """Both are likely, so both are searched."""
    LIKELY = 2
    CUED = 3
    """A neighbour says which of several readings is meant: "in May" is the month, "with May" the person."""


class Neighbours:
    def __init__(
        self, sentence: Sentence, candidates: Mapping[int, Sequence[WordReading]], lexicon: Lexicon
    ) -> None:
        """`candidates` has the readings that start at each word. They do not overlap."""
        self._sentence, self._key, self._lexicon = sentence, sentence.key, lexicon
        self._over = {at: each for each in candidates.values() for at in range(each[0].start, each[0].end)}
        self._content = {
            at
            for at, word in enumerate(sentence.words)
            if at not in self._over and not (word.is_link or word.is_query)
        }
        keys = [word.key for word in sentence.words]
        is_introduced = keys[0] in ARTICLES or keys[0] in COUNTS
        has_links = any(key in ARTICLES or key in WHERE_LEADS or key in ("on", "with", "of") for key in keys)
        sights = sum(self._is_a_sight(each[0]) or each[0].doubt == "surname" for each in candidates.values())
        # The choices of "a cup, a spoon or a fork" tell no more than one of them does.
        last_or = max((at for at, key in enumerate(keys) if key == "or"), default=0)
        choices = keys.count("or") + sum(word.ends_clause for word in sentence.words[:last_or])
        told = len(self._content) + sights + is_introduced - choices
        self.is_description = told >= WORDS_OF_A_DESCRIPTION + (0 if has_links else 2)
        """It tells what is in a picture, as a caption does, so "in the winter" is about the snow."""

    def certainty(self, reading: WordReading) -> Certainty:
        if reading.subject in ("place", "person"):
            return self._of_name(reading)
        if reading.subject == "date":
            return self._of_date(reading)
        before = self._key(reading.start - 1)
        if reading.subject == "rating" and self.is_description and before == "with":
            return Certainty.WORDS  # a flag with five stars
        if not reading.doubt:
            return Certainty.LIKELY
        is_alone = self._is_open_after(reading) and not (self.is_description and reading.start > 1)
        return Certainty.LIKELY if is_alone else Certainty.WORDS

    def _of_date(self, reading: WordReading) -> Certainty:
        doubt, before = reading.doubt, self._key(reading.start - 1)
        lead = self._lead(reading)
        if self.is_description and not self._lexicon.has_dates:
            return Certainty.WORDS
        if not doubt:
            return Certainty.CUED if lead in WHEN_LEADS else Certainty.LIKELY
        if doubt == "decade":
            is_a_style = not self._is_open_after(reading) and not (before == "the" and lead in WHEN_LEADS)
            return Certainty.WORDS if is_a_style else Certainty.LIKELY
        is_month = reading.unit == "month"
        if not is_month and (self.is_description or not self._lexicon.has_dates):
            return Certainty.WORDS
        if doubt == "season" and self._key(reading.end) in TRIPS:
            return Certainty.LIKELY
        # One is "at the march" and "from the spring", but "in the spring".
        is_led = lead in WHEN_LEADS and (
            before != "the" or (lead in ("in", "during", "over") and not is_month)
        )
        if is_led and (self._is_open_after(reading) or self._is_before_a_verb(reading)):
            return Certainty.CUED
        if doubt != "verb" and self._is_beside(reading.start - 1, "place") and self._is_scenery(reading.end):
            return Certainty.EITHER  # "Italy summer beach"
        if before in ARTICLES or not self._is_open_after(reading) or (is_month and self.is_description):
            return Certainty.WORDS
        if not self._content and self._has_company(reading):
            return Certainty.LIKELY
        is_last = reading.end == len(self._sentence.words)
        if is_month and is_last and self._key(reading.start) != "march":
            return Certainty.LIKELY
        if doubt == "verb" and not self._is_open_before(reading) and self._key(reading.start) != "spring":
            return Certainty.WORDS
        return Certainty.EITHER

    def _of_name(self, reading: WordReading) -> Certainty:
        before, is_open_after = self._key(reading.start - 1), self._is_open_after(reading)
        if before in INDEFINITE and (reading.doubt or not is_open_after):
            return Certainty.WORDS  # a London bus
        is_cued = (
            self._is_cued_place(reading) if reading.subject == "place" else self._is_cued_person(reading)
        )
        text = self._text(reading)
        if (
            self._sentence.is_foreign
            and self.is_description
            and self._sentence.words[reading.start].text.islower()
        ):
            return Certainty.WORDS
        if not reading.doubt or (reading.end > reading.start + 1 and country_name(text)):
            return Certainty.CUED if is_cued else Certainty.LIKELY
        if len(text) <= 2 and reading.subject == "place":  # US and LA
            is_meant = self._sentence.words[reading.start].text.isupper() or self._lead(reading) == "in"
            return Certainty.CUED if is_meant or (before == "the" and is_cued) else Certainty.WORDS
        if reading.subject == "person" and before in ("mr", "mrs", "ms", "dr", "aunt", "uncle"):
            return Certainty.CUED
        has_capital = self._has_capital(reading)
        if reading.end > reading.start + 1:
            return self._of_longer_name(reading, has_capital, is_cued)
        if before in ARTICLES:
            return Certainty.WORDS
        if has_capital and reading.start and (is_cued or not self.is_description):
            return Certainty.CUED if is_cued else Certainty.LIKELY
        if reading.doubt == "surname" or (self.is_description and (reading.start or not is_cued)):
            return Certainty.WORDS
        return self._of_ordinary_word(reading, has_capital, is_cued)

    def _of_longer_name(self, reading: WordReading, has_capital: bool, is_cued: bool) -> Certainty:
        """Such as Central Park and Old Town."""
        follows_the = self._key(reading.start - 1) in ARTICLES
        if has_capital or reading.subject == "person" or (is_cued and not follows_the):
            return Certainty.LIKELY
        return Certainty.WORDS if self.is_description else Certainty.EITHER

    def _of_ordinary_word(self, reading: WordReading, has_capital: bool, is_cued: bool) -> Certainty:
        text, before = self._text(reading), self._key(reading.start - 1)
        is_a_sight = self._is_a_sight(reading)
        is_an_activity = text.endswith("ing")
        if is_cued:
            is_unclear = is_a_sight and before in ("in", "at", "near", "with") and not is_an_activity
            return Certainty.EITHER if is_unclear else Certainty.CUED
        is_open_before, is_open_after = self._is_open_before(reading), self._is_open_after(reading)
        if is_an_activity and self._is_beside(reading.start - 1, "person"):
            return Certainty.WORDS  # Anna reading
        if is_open_before and is_open_after:
            is_named = has_capital and (not is_a_sight or len(self._sentence.words) > 1)
            is_placed = not is_a_sight and any(
                other.unit in ("period", "month", "season")
                or other.subject == "place"
                or self._is_listed(reading)
                for other in self._company(reading)
            )
            is_an_address = reading.subject == "place" and self._is_beside(reading.end, "place")
            return Certainty.LIKELY if is_named or is_placed or is_an_address else Certainty.EITHER
        is_a_country = reading.subject == "place" and country_name(text)
        if is_open_before and is_a_country and self._is_scenery(reading.end):
            return Certainty.EITHER
        follows_a_subject = self._is_scenery(reading.start - 1) or (
            is_a_country and self._lexicon.kinds_of_concept(before)
        )
        if is_open_after and not is_an_activity and follows_a_subject:
            return Certainty.EITHER
        return Certainty.WORDS

    def _is_a_sight(self, reading: WordReading) -> bool:
        """Whether the name is also something to see, as a rose is and "nice" is not."""
        text = self._text(reading)
        return reading.doubt == "name" and (text in COLOURS or bool(self._lexicon.kinds_of_concept(text)))

    def _is_cued_place(self, reading: WordReading) -> bool:
        is_whole = self._is_open_after(reading) or self._is_before_a_verb(reading)
        return is_whole and (self._lead(reading) in WHERE_LEADS or self._key(reading.end) in TRIPS)

    def _is_cued_person(self, reading: WordReading) -> bool:
        if self._sentence.words[reading.end - 1].is_possessive:
            return True
        if self._is_before_a_verb(reading):
            return self._is_open_before(reading)
        before, after = self._key(reading.start - 1), self._key(reading.end)
        is_led = before == "with" or (before == "of" and reading.start - 2 not in self._content)
        is_paired = any(
            link in ("and", "or", "with", "without", "not")
            and (self._is_beside(at, "person") or self._key(at) in ("me", "i"))
            for link, at in ((before, reading.start - 2), (after, reading.end + 1))
        )
        return (is_led or is_paired) and self._is_open_after(reading)

    def _text(self, reading: WordReading) -> str:
        return " ".join(map(self._key, range(reading.start, reading.end)))

    def _lead(self, reading: WordReading) -> str:
        """The word before, passing over a "the"."""
        return self._key(reading.start - 1 - (self._key(reading.start - 1) == "the"))

    def _has_capital(self, reading: WordReading) -> bool:
        """A capital says nothing where ordinary words have one too."""
        words = self._sentence.words
        is_usual = any(words[at].text[0].isupper() for at in self._content if at)
        return all(word.text[0].isupper() for word in words[reading.start : reading.end]) and not is_usual

    def _is_open_before(self, reading: WordReading) -> bool:
        """Whether the word before cannot be describing it, as "red" does a rose."""
        return reading.start - 1 not in self._content or self._sentence.words[reading.start - 1].ends_clause

    def _is_open_after(self, reading: WordReading) -> bool:
        """Whether it cannot be describing the word after, as "rose" does a garden, or be its verb."""
        after = self._key(reading.end)
        return (
            self._sentence.words[reading.end - 1].ends_clause
            or after in TRIPS
            or reading.end in self._over
            or (reading.end not in self._content and after not in ARTICLES)
        )

    def _is_before_a_verb(self, reading: WordReading) -> bool:
        after = self._key(reading.end)
        return after.endswith("ing") and len(after) > 5 and after not in ("clothing", "stuffing", "dressing")

    def _is_beside(self, at: int, subject: str) -> bool:
        return any(reading.subject == subject for reading in self._over.get(at, ()))

    def _is_listed(self, reading: WordReading) -> bool:
        return "or" in (self._key(reading.start - 1), self._key(reading.end))

    def _is_scenery(self, at: int) -> bool:
        return bool(self._lexicon.kinds_of_concept(self._key(at)) & {"scene", "stuff"})

    def _company(self, reading: WordReading) -> list[WordReading]:
        return [each[0] for each in self._over.values() if each[0].start != reading.start]

    def _has_company(self, reading: WordReading) -> bool:
        others = (word.is_query or word.key in PHOTOS for word in self._sentence.words)
        return bool(self._company(reading)) or (reading.doubt != "holiday" and any(others))
