"""Where two look-alike photos read differently.

That alone proves nothing, since the reader errs on a true copy too. It says where to compare the pixels
closely, even in pictures that would otherwise be judged by their thumbnails, or leniently.
"""

from collections.abc import Sequence

from annotate.tag import Box
from annotate.wording import words
from indexer.records import Line


def disputed_boxes(first: Sequence[Line], second: Sequence[Line]) -> list[Box]:
    """Those of the lines that only one of the two has. Spaces and punctuation do not count."""
    spelt = [[("".join(words(line.text)), line.box) for line in lines] for lines in (first, second)]
    shared = {letters for letters, _ in spelt[0]} & {letters for letters, _ in spelt[1]}
    return [box for lines in spelt for letters, box in lines if letters not in shared]
