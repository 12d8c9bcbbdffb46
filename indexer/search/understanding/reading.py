"""Finds all that can be read in a sentence, and the query for each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from indexer.files.places.names import country_name, other_names
from indexer.search.query import words_query
from indexer.search.understanding import english
from indexer.search.understanding.as_written import as_written
from indexer.search.understanding.dates import DateReader
from indexer.search.understanding.doubts import Certainty, Neighbours
from indexer.search.understanding.filler import with_filler_as_links
from indexer.search.understanding.kinds import read_kind
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.names import read_names
from indexer.search.understanding.sentence import Sentence, Word, WordReading
from indexer.search.understanding.slips import with_slips_put_right
from indexer.search.understanding.wording import REQUEST, SET_PHRASES, VAGUE

LONGEST_CONCEPT = 3
_SET_PHRASES = "|".join(SET_PHRASES)


class SentenceReader:
    def __init__(self, typed: Sequence[Word], lexicon: Lexicon, today: date) -> None:
        self._lexicon = lexicon
        sentence = with_slips_put_right(typed, lexicon)
        candidates, keys = self._candidates(sentence, today)
        self.sentence = Sentence(
            [replace(word, key=keys.get(at, word.key)) for at, word in enumerate(sentence.words)],
            sentence.is_foreign,
        )
        neighbours = Neighbours(self.sentence, candidates, lexicon)
        self.is_description = neighbours.is_description
        self.readings = [
            each for rivals in candidates.values() if (each := self._decided(rivals, neighbours))
        ]
        self.outline = with_filler_as_links(self.sentence, self.readings)

    def _candidates(
        self, sentence: Sentence, today: date
    ) -> tuple[dict[int, list[WordReading]], dict[int, str]]:
        """From left to right, the longest readings at each word; and other keys for some words.

        A request counts as "photos", and a set phrase as nothing that a rule knows.
        """
        at = request[1] if (request := sentence.match(REQUEST, 0)) else 0
        dates, candidates, keys = DateReader(sentence, today), {}, dict.fromkeys(range(at), "photos")
        while at < len(sentence.words):
            kind = read_kind(sentence, at, self._lexicon)
            found = [
                each for each in (dates.read(at), kind, *read_names(sentence, at, self._lexicon)) if each
            ]
            end = max((each.end for each in found), default=at)
            set_end = self._end_of_set_phrase(sentence, at)
            if set_end > end or (set_end == end > at and not kind):
                keys |= dict.fromkeys(range(at, end := set_end), "")
            elif found:
                candidates[at] = [each for each in found if each.end == end]
            elif vague := sentence.match(VAGUE, at):
                keys |= dict.fromkeys(range(at, end := vague[1]), "photos")
            at = max(end, at + 1)
        return candidates, keys

    def absent_places(self) -> Iterator[str]:
        """Names of places, as typed, that no photo has. They stay words: a photo may look like Japan."""
        sentence, lexicon = self.sentence, self._lexicon
        read = {at for each in self.readings for at in range(each.start, each.end)}
        for at in () if self.is_description else range(len(sentence.words)):
            key = sentence.key(at)
            if at in read or not key.isalpha() or english.is_ordinary(key) or lexicon.is_indexed(key):
                continue
            for start, end in ((at - 1, at + 1), (at, at + 2), (at, at + 1)):
                name = " ".join(map(sentence.key, range(start, end)))
                is_led = (
                    end - start == 1
                    and sentence.key(at - 1) in ("in", "near")
                    and english.is_only_a_name(key)
                )
                if name == name.strip() and (is_led or country_name(name) or other_names(name)):
                    read.update(range(start, end))
                    yield name.title()
                    break

    def _end_of_set_phrase(self, sentence: Sentence, at: int) -> int:
        """A concept of several words is one too: a Christmas tree is no date."""
        if found := sentence.match(_SET_PHRASES, at):
            return found[1]
        for end in range(min(at + LONGEST_CONCEPT, len(sentence.words)), at + 1, -1):
            keys = [sentence.key(each) for each in range(at, end)]
            if all(keys) and self._lexicon.concept_list.named(" ".join(keys)):
                return end
        return at

    def _decided(self, rivals: Sequence[WordReading], neighbours: Neighbours) -> WordReading | None:
        certainties = [neighbours.certainty(each) for each in rivals]
        best = max(certainties)
        least = best if best == Certainty.CUED else Certainty.EITHER
        kept = [each for each, certainty in zip(rivals, certainties, strict=True) if certainty >= least]
        if not kept:
            return None
        first = kept[0]
        typed = " ".join(word.text for word in self.sentence.words[first.start : first.end]).strip(",;.?! ")
        alternatives = [query for each in kept for query in each.alternatives]
        label = " or ".join(dict.fromkeys(each.label for each in kept))
        if best == Certainty.EITHER:
            alternatives.append(words_query(typed))
            label += f", or “{typed}”"
        else:
            alternatives += [
                query for each in kept for query in as_written(each, self.sentence, self._lexicon)
            ]
        return replace(first, alternatives=tuple(dict.fromkeys(alternatives)), label=label)
