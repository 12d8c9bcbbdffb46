"""Whether a picture is an edit of a known photo, or another photo that only has its name or its subject.

An edit keeps the photo's fine detail, down to each blade of grass, wherever it has not painted over it.
Another shot does not, because the camera or the subject has moved.
"""

from enum import Enum

import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.alignment import alignments
from annotate.matching.miniature import GREY_SIDE, orientations, patterns
from annotate.matching.overlay import Overlay, background_share, overlay

FLAT = 3.0
"""In levels of 255: a picture whose brightness varies less than this has nothing to be recognised by."""
LEAST_DETAIL = 0.01
"""A smaller share of detailed area, such as a moon in a black sky, is too little to judge by."""
SURELY_AGREEING, HARDLY_AGREEING = 0.75, 0.45
"""Of the detail that no caption covers."""
MOST_RETOUCHED, MOST_CAPTIONED = 0.015, 0.25
"""Shares of the area. With more replaced, the subject may have moved before a camera on a tripod."""
CONTAINED = 0.985
"""A crop lies inside its photo, and a photo inside its frame. Two shots each show what the other lacks."""
PAGE_BACKGROUND = 0.4
"""A picture with this much of one brightness may be a document or a screenshot."""
PAGE_WORST = 0.7
"""Edits of an invoice differ from it by up to 0.7, and invoices with other figures by 1.0 or more."""

CANDIDATES = 5
LEAST_CORRELATION = 0.7
"""Of two miniatures' patterns."""
SAME_CELL = 2
"""In levels of 255: saving a photo again seldom moves a cell of its miniature further."""
PAPER, COLOURLESS, MINIATURE_BACKGROUND = 200, 12, 0.25
"""A miniature shows no words. It may be of a page if it is mostly this bright, or if it has this little
colour and this share of one brightness."""


class Likeness(Enum):
    SAME = "same"
    DOUBTFUL = "doubtful"
    DIFFERENT = "different"


def compare_pictures(earlier: Pixels, later: Pixels) -> Likeness:
    """Whether the later of two thumbnails shows the earlier photo, however it was edited."""
    if np.array_equal(earlier, later):
        return Likeness.SAME
    if all(each[::4, ::4].std(axis=(0, 1)).max() < FLAT for each in (earlier, later)):
        return Likeness.DOUBTFUL
    found = Likeness.DIFFERENT
    for mapping in alignments(earlier, later):
        likeness = _judge(overlay(earlier, later, mapping))
        if likeness is Likeness.SAME:
            return likeness
        if likeness is Likeness.DOUBTFUL:
            found = likeness
    return found


def _judge(both: Overlay | None) -> Likeness:
    if both is None or both.detailed < LEAST_DETAIL:
        return Likeness.DOUBTFUL
    agreement = both.agreeing / max(both.detailed - both.added, LEAST_DETAIL)
    if agreement < HARDLY_AGREEING:
        return Likeness.DIFFERENT
    # On a form or a screenshot, a few other words make another document.
    other_words = both.background > PAGE_BACKGROUND and both.worst > PAGE_WORST
    same = (
        agreement >= SURELY_AGREEING
        and both.replaced <= MOST_RETOUCHED
        and both.added <= MOST_CAPTIONED
        and max(both.earlier_shown, both.later_shown) >= CONTAINED
        and not other_words
    )
    return Likeness.SAME if same else Likeness.DOUBTFUL


def _may_be_page(small: Array) -> bool:
    grey, colour = np.split(small, [GREY_SIDE**2])
    is_colourless = np.median(np.abs(colour - 128.0)) < COLOURLESS
    return bool(np.median(grey) > PAPER or (is_colourless and background_share(grey) > MINIATURE_BACKGROUND))


class KnownMiniatures:
    """The (n, MINIATURE_BYTES) miniatures of known photos, prepared once to be searched many times."""

    def __init__(self, miniatures: Array) -> None:
        self._miniatures = miniatures
        self._patterns = patterns(miniatures)

    def closest(self, later: Array) -> list[tuple[int, Likeness]]:
        """The few rows that may be the same picture, perhaps turned or recoloured, best first.

        Only a picture that looks unchanged is SAME. `compare_pictures` can settle the DOUBTFUL.
        """
        turned = orientations(later)
        correlations = (patterns(turned) @ self._patterns.T).max(axis=0)
        rows = np.flatnonzero(correlations >= LEAST_CORRELATION)
        rows = rows[np.argsort(-correlations[rows], kind="stable")[:CANDIDATES]]
        may_be_page = _may_be_page(later)
        differences = np.abs(self._miniatures[rows, None].astype(np.int16) - turned).max(axis=2).min(axis=1)
        return [
            (int(row), Likeness.DOUBTFUL if may_be_page or difference > SAME_CELL else Likeness.SAME)
            for row, difference in zip(rows, differences, strict=True)
        ]
