"""What the keyword index holds of a photo's text."""

import re
from collections import Counter

from annotate.wording import fold, words
from indexer.records import Photo

FIELD = "text"
LEAST_WEIGHT = 0.8
"""Of a word that stands once, in small print. One that is both large and repeated weighs 1."""
LARGE_PRINT = 0.1
"""A line's thickness, as a share of the photo's shorter side."""
OFTEN = 4

_AMOUNT = re.compile(r"(?<!\d)(?<!\d[.,])(\d{1,3}(?:[.,'’]\d{3})+|\d+)[.,] ?(\d\d)(?![.,]?\d)")


def amounts(text: str) -> list[str]:
    """As terms that no word can be: "$1,190.50" and "1.190,50 €" both give "1190.50"."""
    return [re.sub(r"\D", "", whole) + f".{cents}" for whole, cents in _AMOUNT.findall(fold(text))]


def indexed_text(photo: Photo) -> list[tuple[list[str], float]]:
    """All the words as one value, since a phrase may run on to the next line; then the terms that weigh more.

    So a shop's sign comes before a mention of the shop, and a receipt's total before an equal price.
    """
    if not photo.lines:
        return []
    running, counts, sizes = [], Counter[str](), dict[str, float]()
    for line in photo.lines:
        running += (own := words(line.text))
        thickness = min(line.box[2] * photo.width, line.box[3] * photo.height)
        for term in (*own, *amounts(line.text)):
            counts[term] += 1
            sizes[term] = max(sizes.get(term, 0), thickness / min(photo.width, photo.height))
    values = [(running, LEAST_WEIGHT)]
    for term, count in counts.items():
        prominence = (min(1, sizes[term] / LARGE_PRINT) + min(1, (count - 1) / (OFTEN - 1))) / 2
        values.append(([term], round(LEAST_WEIGHT + (1 - LEAST_WEIGHT) * prominence, 2)))
    return values
