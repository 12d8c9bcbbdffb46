"""Lessons with the real model, on coloured shapes. What a shape lies on is the bulk of each photo."""

import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from annotate.arrays import read_archive, write_archive
from annotate.errors import SightwordsError
from annotate.learning.model_file import read_model
from indexer.learning import lesson_photos
from indexer.learning.examples import LessonExamples
from indexer.library import Library
from indexer.records import IndexOptions
from tests.painting import paint

GROUNDS = range(6)
BLUE_STARS = {f"blue-star-{ground}" for ground in GROUNDS}


def draw(colour, shape, ground):
    picture = Image.fromarray(paint(("fence", "kite")[ground % 2], ground)[0])
    x, y = np.random.default_rng([ground, len(colour), len(shape)]).uniform((55, 55), (265, 185))
    radii = np.tile((52, 21), 5) if shape == "star" else np.full(40, 42)
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    corners = zip(x + radii * np.sin(angles), y - radii * np.cos(angles), strict=True)
    ImageDraw.Draw(picture).polygon(list(corners), colour, "white", 2)
    return picture


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("kinds")
    (home / "p").mkdir()
    for number, kind in enumerate(product(("blue", "red"), ("star", "circle"), GROUNDS)):
        draw(*kind).save(home / "p" / f"{'-'.join(map(str, kind))}.jpg", quality=92)
        if number in (4, 12):
            draw(*kind).resize((240, 180)).save(home / "p" / f"copy-{number}.jpg", quality=80)
    library = Library(home / "library")
    library.index([home / "p"], IndexOptions(jobs=1, text="none"))
    library.close()
    return home


@pytest.fixture
def library(home, tmp_path):
    library = Library(shutil.copytree(home / "library", tmp_path / "library"))
    yield library
    library.close()


def lesson(library, yes, no=()):
    ids = {stem(photo): photo.id for photo in library.photos.many(library.photos.ids())}
    return LessonExamples().joined_by([ids[each] for each in yes], [ids[each] for each in no])


def stem(photo):
    return Path(photo.path).stem


def tagged(library, name):
    """The score of each photo to which a model gave the tag."""
    return {
        stem(hit.photo): tag.score
        for hit in library.search(f'tag:"{name}"').hits
        for tag in hit.photo.tags
        if tag.name == name and tag.source != "user"
    }


THREE = "blue-star-0", "blue-star-1", "blue-star-2"
OTHERS = BLUE_STARS - {*THREE} | {"copy-4"}


@pytest.mark.parametrize("name", ["blue star", "blauer Stern"])
def test_a_name_and_its_examples_find_the_kind_and_not_its_class_or_its_setting(library, name):
    library.teaching.save(name, lesson(library, THREE))
    assert tagged(library, name).keys() == OTHERS


@pytest.mark.parametrize("name", ["zorblat", "giraffe"])
def test_a_name_that_does_not_fit_the_examples_is_not_heeded(library, name):
    examples = lesson(library, THREE, ["red-star-0", "blue-circle-1"])
    named, nameless = (
        {stem(hit.photo) for hit in library.teaching.preview(each, examples).found} for each in (name, "")
    )
    assert named == nameless >= OTHERS and len(named - OTHERS) <= 1


@pytest.mark.parametrize("sampled", [False, True])
def test_the_preview_is_what_gets_saved(library, monkeypatch, sampled):
    for name, size in [("SAMPLE", 10), ("LIKELIEST", 2)] * sampled:
        monkeypatch.setattr(lesson_photos, name, size)
    examples = lesson(library, THREE, ["red-star-1"])
    preview = library.teaching.preview("blue star", examples)
    library.teaching.save("blue star", examples)
    saved = tagged(library, "blue star")
    assert {stem(hit.photo): hit.score for hit in preview.found} == pytest.approx(saved, abs=1e-3)
    assert preview.total == len(saved) > 0 and max(saved.values()) < 0.995


def test_a_no_counts_against_the_photos_copy_and_leaves_the_rest_of_the_kind(library):
    stars = "blue-star-1", "blue-star-2", "red-star-3", "red-star-5"
    library.teaching.save("star", lesson(library, stars))
    assert "copy-12" in tagged(library, "star")
    library.teaching.save("star", lesson(library, stars, ["red-star-0"]))
    assert {"copy-12", "red-star-1", "blue-star-3"} & tagged(library, "star").keys() == {
        "red-star-1",
        "blue-star-3",
    }


def test_no_question_is_a_copy_of_another_or_of_an_answer(library, monkeypatch):
    monkeypatch.setattr(lesson_photos, "QUESTIONS", 100)
    asked = {
        stem(photo) for photo in library.teaching.preview("", lesson(library, THREE, ["red-star-0"])).unsure
    }
    assert "copy-12" not in asked and len(asked & {"blue-star-4", "copy-4"}) == 1 and len(asked) > 10


def test_a_taught_tag_overrules_the_librarys_own_of_that_name_until_it_is_deleted(library):
    own = tagged(library, "grass")
    assert len(own) > 10
    examples = lesson(library, THREE, ["red-star-0", "blue-circle-1"])
    previewed = {stem(hit.photo) for hit in library.teaching.preview("grass", examples).found}
    token = library.teaching.save("grass", examples)
    assert tagged(library, "grass").keys() == previewed < own.keys() | OTHERS
    assert library.search("tag:grass").total == len(previewed) + len(THREE) < len(own)
    assert library.search("grass").total >= len(own) - len(examples.no)
    library.teaching.delete("grass")
    library.corrections.undo(token)
    assert tagged(library, "grass") == own


@pytest.mark.parametrize("damaged", ["windows", "rejection_weights"])
def test_a_model_file_tags_as_the_library_did_and_a_damaged_one_is_refused(library, damaged):
    library.teaching.save("blue star", lesson(library, THREE, ["red-star-1"]))
    data, (photo,) = library.models.export("blue star"), lesson(library, ["blue-star-5"]).yes
    ((tag,),) = read_model(data).tag([library.store.descriptions([photo])[photo]])
    assert tag.score == pytest.approx(tagged(library, "blue star")["blue-star-5"], abs=1e-3)
    header, arrays = read_archive("model", data)
    with pytest.raises(SightwordsError, match="damaged"):
        read_model(write_archive("model", header, arrays | {damaged: arrays[damaged][:, 1:]}))


def test_a_taught_name_finds_what_was_taught_and_the_names_own_finds_are_guesses(library):
    def found(**options):
        return {stem(hit.photo) for hit in library.search("blue shape", **options).hits}

    circles = [f"blue-circle-{ground}" for ground in GROUNDS]
    unjudged = set(circles[3:])
    assert found() & unjudged
    library.teaching.save("blue shape", lesson(library, THREE, circles[:3]))
    assert found() >= {*THREE, *tagged(library, "blue shape")} and found().isdisjoint(unjudged)
    assert found(guesses=True) >= unjudged
