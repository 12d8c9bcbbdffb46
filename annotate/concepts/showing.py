"""Which of a photo's candidate tags are shown: a handful that are sure and agree with each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotate.arrays import Array
from annotate.concepts.chances import LIKELY
from annotate.concepts.concept_list import ConceptList
from annotate.regions.maps import box_overlap
from annotate.tag import SHOWN_SCORE, Tag

MOST_SHOWN = 10
MOST_HINTS = 24
LEAST_HINT = 0.04
SPARE_HINT = 0.8
"""A hint is spare if one of its kinds has this share of its score, since a search for it finds the kind."""
SURE = 0.75
"""The chance from which a listed concept is shown. A wrong tag annoys more than a wrong hit far down."""
SQUEEZED = (0.45, SHOWN_SCORE - 0.001)
"""A hint must score under SHOWN_SCORE. So chances from the first of these up to 1 are stored between both."""
SAME_PLACE = 0.6
"""The share of their joint area that two boxes must have in common, to be about the same thing."""


def sifted(candidates: Sequence[Tag], concepts: ConceptList) -> list[Tag]:
    """Surest first. A sure tag that is not shown becomes a hint, unless a shown one already implies it."""
    shown: list[Tag] = []
    hints: list[Tag] = []
    for tag in sorted(candidates, key=lambda tag: -tag.score):
        least = SURE if tag.name in concepts.by_name else SHOWN_SCORE
        sure = tag.score >= least and not any(_rivals(tag, other, concepts) for other in shown)
        (shown if sure else hints).append(tag)
    implied = {ancestor for tag in shown for ancestor in concepts.ancestors(tag.name)}
    shown = [tag for tag in shown if not (tag.name in implied and _kind(tag, concepts) == "group")]
    # Where there are too many, those go first that a search finds anyway through a kind of them.
    spare = [tag for tag in reversed(shown) if tag.name in implied][: max(len(shown) - MOST_SHOWN, 0)]
    shown = [tag for tag in shown if tag not in spare]
    hints = [tag for tag in shown[MOST_SHOWN:] + hints if tag.name not in implied]
    hints.sort(key=lambda tag: -tag.score)
    by_kinds = {above: tag.score for tag in reversed(hints) for above in concepts.ancestors(tag.name)}
    hints = [
        tag for tag in hints if by_kinds.get(tag.name, 0) < SPARE_HINT * tag.score or tag.score >= LIKELY
    ]
    return [*shown[:MOST_SHOWN], *map(_squeezed, hints[:MOST_HINTS])]


def as_hint(tag: Tag) -> Tag:
    """A stored tag that gives way to one that a person taught. Plain words find it next, in its order."""
    chance = with_chance(tag).score
    return _squeezed(replace(tag, score=min(chance, LIKELY + chance / 100)))


def with_chance(tag: Tag) -> Tag:
    """A stored tag or hint, with its chance as its score."""
    return tag if tag.score >= SHOWN_SCORE else replace(tag, score=float(hint_chances(np.array(tag.score))))


def _squeezed(tag: Tag) -> Tag:
    """It keeps its box, for the hit that it may give."""
    return replace(tag, score=float(np.interp(tag.score, (0, SQUEEZED[0], 1), (0, *SQUEEZED))), regions=())


def hint_chances(scores: Array) -> Array:
    """From the stored scores of hints."""
    return np.asarray(np.interp(scores, (0, *SQUEEZED), (0, SQUEEZED[0], 1)), np.float32)


def _kind(tag: Tag, concepts: ConceptList) -> str | None:
    return concepts.by_name[tag.name].kind if tag.name in concepts.by_name else None


def _rivals(tag: Tag, surer: Tag, concepts: ConceptList) -> bool:
    """Two guesses at the same thing: soccer and rugby for one game, or cow and horse for one animal."""
    kind = _kind(tag, concepts)
    if kind != _kind(surer, concepts) or kind in (None, "group"):
        return False
    above, above_surer = concepts.ancestors(tag.name), concepts.ancestors(surer.name)
    if surer.name in above or tag.name in above_surer:
        return False
    siblings = not set(concepts.by_name[tag.name].parents).isdisjoint(concepts.by_name[surer.name].parents)
    if kind == "scene":
        return siblings
    related = siblings if kind == "stuff" else not set(above).isdisjoint(above_surer)
    return related and bool(tag.box and surer.box and box_overlap(tag.box, surer.box) > SAME_PLACE)
