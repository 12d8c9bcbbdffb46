"""Finds the lines in which a photo's text matched, to quote and outline them."""

from collections.abc import Sequence

from annotate.wording import words
from indexer.records import Line
from indexer.search.text_terms import amounts
from indexer.search.writing.spellings import Spelling

LONGEST_QUOTE = 60


def passage(lines: Sequence[Line], spellings: Sequence[Spelling]) -> Line | None:
    """The first place that has the closest spelling. Several lines become one."""
    running = [(word, number) for number, line in enumerate(lines) for word in words(line.text)]
    present = {word for word, _ in running}
    for spelling in spellings:
        choices = [set(choice) for choice in spelling.choices]
        if len(choices) == 1 and any("." in term for term in choices[0]):
            # A total is more telling than the price that it repeats.
            having = [line for line in lines if choices[0].intersection(amounts(line.text))]
            if having:
                line = min(having, key=lambda line: (not _is_total(line), len(line.text)))
                return _joined([line], next(iter(choices[0])).partition(".")[0])
        if any(map(present.isdisjoint, choices)):
            continue
        for start in range(len(running) - len(choices) + 1):
            if all(running[start + offset][0] in choice for offset, choice in enumerate(choices)):
                (word, first), (_, last) = running[start], running[start + len(choices) - 1]
                return _joined([line for line in lines[first : last + 1] if line.at == lines[first].at], word)
    return None


def _is_total(line: Line) -> bool:
    return "total" in words(line.text)


def _joined(lines: Sequence[Line], word: str) -> Line:
    left, top = (min(line.box[axis] for line in lines) for axis in (0, 1))
    right, bottom = (max(line.box[axis] + line.box[axis + 2] for line in lines) for axis in (0, 1))
    box = left, top, round(right - left, 5), round(bottom - top, 5)
    return Line(_around(" ".join(line.text for line in lines), word), box, lines[0].at)


def _around(text: str, word: str) -> str:
    """Short enough to quote, from a little before the word."""
    if len(text) <= LONGEST_QUOTE:
        return text
    end = next((end for end in range(len(text) + 1) if word in words(text[max(0, end - 40) : end])), 0)
    start = max(0, min(end - len(word) - LONGEST_QUOTE // 4, len(text) - LONGEST_QUOTE))
    cut = text[start : start + LONGEST_QUOTE].strip()
    return ("…" if start else "") + cut + ("…" if start + LONGEST_QUOTE < len(text) else "")
