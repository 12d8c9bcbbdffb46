import pytest

from annotate.concepts.concept_list import read_concept_list
from annotate.concepts.showing import MOST_HINTS, MOST_SHOWN, sifted, with_chance
from annotate.tag import SHOWN_SCORE, Tag

CONCEPTS = read_concept_list()


def sift(*candidates):
    """Each is a name, a score and the strips that it covers. Returns the shown names, and the hints."""
    tags = sifted(
        [
            Tag(name, score, "region", (0, strips[0] / 40, 1, len(strips) / 40) if strips else None, strips)
            for name, score, strips in candidates
        ],
        CONCEPTS,
    )
    assert all(not tag.regions for tag in tags if tag.score < SHOWN_SCORE)
    return [[tag.name for tag in tags if (tag.score >= SHOWN_SCORE) == sure] for sure in (True, False)]


@pytest.mark.parametrize(
    ("candidates", "shown", "hints"),
    [
        ([("horse", 0.8, (1,)), ("cow", 0.9, (1,))], ["cow"], ["horse"]),
        ([("horse", 0.8, (3,)), ("cow", 0.9, (1, 2))], ["cow", "horse"], []),
        ([("soccer", 0.8, ()), ("rugby", 0.75, ())], ["soccer"], ["rugby"]),
        ([("lake", 0.8, (0,)), ("river", 0.75, (0,)), ("water", 0.9, (0,))], ["water", "lake"], ["river"]),
        ([("person", 0.9, (1,)), ("bicycle", 0.8, (1,))], ["person", "bicycle"], []),
        ([("animal", 0.99, (1,)), ("pet", 0.3, (1,)), ("dog", 0.9, (1,))], ["dog"], []),
        ([("animal", 0.9, (1,)), ("fox", 0.3, (1,))], ["animal"], ["fox"]),
        ([("Rex", 0.6, (1,)), ("dog", 0.6, (1,))], ["Rex"], ["dog"]),
        ([("pet", 0.3, (1,)), ("dog", 0.29, (1,))], [], ["dog"]),
        ([("Rex", 0.9, (1,)), ("dog", 0.8, (1,))], ["Rex", "dog"], []),
    ],
)
def test_what_is_shown(candidates, shown, hints):
    assert sift(*candidates) == [shown, hints]


def test_a_handful_is_shown_and_implied_tags_give_way_first():
    names = ["bird", "duck", "sky", "grass", "road", "fence", "rock", "bridge", "boat", "tree", "flag"]
    shown, hints = sift(*((name, 0.99 - n / 100, (n,)) for n, name in enumerate(names)))
    assert (shown, hints) == (names[1:], [])

    shown, hints = sift(*((f"tag {n}", 0.99 - n / 100, (n,)) for n in range(40)))
    assert (len(shown), len(hints)) == (MOST_SHOWN, MOST_HINTS)


@pytest.mark.parametrize("chance", [0.05, 0.45, 0.5, 0.69])
def test_a_hint_keeps_its_chance_under_the_score_of_shown_tags(chance):
    (hint,) = sifted([Tag("dog", chance, "text")], CONCEPTS)
    assert hint.score < SHOWN_SCORE
    assert with_chance(hint).score == pytest.approx(chance, abs=1e-5)
