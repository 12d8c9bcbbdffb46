"""What a library learns from its keywords and corrections, with no text model."""

from dataclasses import replace

import pytest

from tests.conftest import SIFT
from tests.painting import THINGS, save_photo

RETRAIN = replace(SIFT, retrain=True)


def learned(library, path):
    return [tag.name for tag in library.photos.find(path).tags if tag.source not in ("file", "user")]


def test_a_library_with_nothing_to_learn_from_tags_nothing(library):
    assert library.models.list() == ()


def test_keywords_in_any_spelling_teach_one_tag(empty_library, tmp_path):
    spellings = {
        "ball": ("Bola", "BOLA", "bóla"),
        "fence": ("Fences", "fence"),
        "kite": ("aeroplane", "plane"),
    }
    for thing in THINGS:
        for seed in range(8):
            keywords = [spellings[thing][seed % len(spellings[thing])], "holiday"] if seed < 7 else []
            save_photo(tmp_path / "p" / f"{thing}{seed}.jpg", thing, seed, keywords=keywords)
    empty_library.index([tmp_path / "p"], SIFT)
    ball, fence, kite = (learned(empty_library, tmp_path / "p" / f"{thing}7.jpg") for thing in THINGS)
    assert ball in (["Bola"], ["BOLA"], ["bóla"])
    assert (fence, kite) == (["fence"], ["airplane"])


@pytest.fixture
def corrected(library, photos):
    def ids(thing, seeds):
        return [library.photos.find(photos / f"{thing}s" / f"{thing}-{seed}.jpg").id for seed in seeds]

    library.corrections.set("toy", ids("ball", range(5)), True)
    library.corrections.set("toy", ids("fence", range(5)) + ids("kite", range(5)), False)
    return library


def test_corrections_teach_at_the_next_training(corrected, photos):
    corrected.index(options=RETRAIN)
    assert [learned(corrected, photos / f"{thing}s" / f"{thing}-5.jpg") for thing in THINGS] == [
        ["toy"],
        [],
        [],
    ]


def test_a_renamed_tag_is_learned_under_its_new_name(corrected, photos):
    corrected.tag_naming.rename("toy", "Rex's ball")
    corrected.index(options=RETRAIN)
    assert learned(corrected, photos / "balls" / "ball-5.jpg") == ["Rex's ball"]
