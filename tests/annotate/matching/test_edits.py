import itertools

import numpy as np
import pytest
from PIL import Image, ImageOps

from annotate.matching.edits import KnownMiniatures, Likeness, compare_pictures
from annotate.matching.miniature import MINIATURE_BYTES, miniature
from benchmarks.edits import EDITS, invoice, saved, thumbnail
from tests.painting import THINGS, paint


def painted(thing="ball", seed=0):
    return Image.fromarray(paint(thing, seed, (512, 384))[0])


@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_is_the_same_photo(kind):
    edited = EDITS[kind](painted(), np.random.default_rng(4))
    assert compare_pictures(thumbnail(painted()), thumbnail(edited)) is Likeness.SAME


@pytest.mark.parametrize("turn", Image.Transpose)
def test_every_turn_is_the_same_photo(turn):
    assert compare_pictures(thumbnail(painted()), thumbnail(painted().transpose(turn))) is Likeness.SAME


@pytest.mark.parametrize("thing", THINGS)
def test_other_shots_of_one_subject_differ(thing):
    shots = [thumbnail(painted(thing, seed)) for seed in range(4)]
    assert {compare_pictures(*pair) for pair in itertools.combinations(shots, 2)} == {Likeness.DIFFERENT}


def test_a_subject_that_moved_before_a_fixed_camera_is_not_an_edit():
    first, second = painted(), painted()
    first.paste(painted("kite").resize((80, 60)), (20, 300))
    second.paste(painted("kite").resize((80, 60)), (60, 300))
    assert compare_pictures(thumbnail(first), thumbnail(second)) is not Likeness.SAME


def test_a_straightened_photo_may_have_blank_corners():
    turned = painted().rotate(4, Image.Resampling.BICUBIC)
    assert compare_pictures(thumbnail(painted()), thumbnail(turned)) is Likeness.SAME


@pytest.mark.parametrize("shift", [12, 90])
def test_two_views_that_only_overlap_are_not_one_photo(shift):
    left, right = (thumbnail(painted().crop((x, 0, x + 420, 384))) for x in (0, shift))
    assert compare_pictures(left, right) is Likeness.DOUBTFUL


def test_invoices_on_one_template_are_not_one_invoice():
    random = np.random.default_rng(0)
    first, second = invoice(random, 9), invoice(random, 9)
    assert compare_pictures(thumbnail(first), thumbnail(saved(first, 50))) is Likeness.SAME
    assert compare_pictures(thumbnail(first), thumbnail(second)) is not Likeness.SAME
    known = miniature(thumbnail(first))
    assert KnownMiniatures(known[None]).closest(known) == [(0, Likeness.DOUBTFUL)]


@pytest.mark.parametrize("shape", [(384, 512, 3), (1, 1, 3), (2, 512, 3)])
def test_blank_pictures_cannot_be_told_apart(shape):
    dark, darker = np.full(shape, 9, np.uint8), np.full(shape, 7, np.uint8)
    assert compare_pictures(dark, darker) is Likeness.DOUBTFUL
    assert compare_pictures(dark, thumbnail(painted())) is Likeness.DIFFERENT
    assert compare_pictures(thumbnail(painted()), dark) is Likeness.DIFFERENT


def test_miniatures_propose_the_photo_even_when_turned_and_recoloured():
    known = KnownMiniatures(np.array([miniature(thumbnail(painted(seed=seed))) for seed in range(12)]))
    edited = ImageOps.grayscale(painted(seed=5)).transpose(Image.Transpose.ROTATE_90)
    assert known.closest(miniature(thumbnail(edited)))[0] == (5, Likeness.DOUBTFUL)
    assert known.closest(np.random.default_rng(0).integers(0, 256, MINIATURE_BYTES, np.uint8)) == []


def test_only_an_unchanged_miniature_is_the_same_by_itself():
    rows = np.random.default_rng(0).integers(0, 250, (3, MINIATURE_BYTES), np.uint8)
    assert KnownMiniatures(rows).closest(rows[1] + 1) == [(1, Likeness.SAME)]
    assert KnownMiniatures(rows).closest(rows[1] + 5) == [(1, Likeness.DOUBTFUL)]
    assert KnownMiniatures(rows[:0]).closest(rows[1]) == []
