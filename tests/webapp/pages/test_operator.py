"""The operator's pages at their edges, without a browser."""

import ast
import re
import shutil
from pathlib import Path

import pytest

from annotate.errors import SightwordsError
from indexer.learning.examples import LessonExamples
from tests.painting import save_photo
from tests.webapp.forms import post
from webapp.app import create_app

ROOT = Path(__file__).parents[3]


def test_no_form_starts_a_first_run_without_a_choice_of_features(empty_library, photos):
    client = create_app(empty_library).test_client()
    page = post(client, "/library/folders", path=str(photos / "absent"), features="sift").text
    assert 'value="sift" checked' in page and f'value="{photos / "absent"}"' in page
    empty_library.folders.add(photos)
    for path, fields in ("folders", {"path": str(photos)}), ("jobs", {"kind": "update"}), ("features", {}):
        assert "First choose" in post(client, f"/library/{path}", **fields).text
    assert not empty_library.jobs.busy and empty_library.jobs.history() == []


def test_an_exported_model_is_added_back_under_its_own_file_name(client, library, tmp_path):
    library.teaching.save("zorb", LessonExamples((1, 2)))
    for name, added in ("zorb", "zorb (added)"), ("zorb", "zorb (added)"), ("(library)", "(library) (added)"):
        (tmp_path / f"{name}.npz").write_bytes(client.get("/library/models/export?name=zorb").data)
        assert f"Added “{added}”" in post(client, "/library/models", model=str(tmp_path / f"{name}.npz")).text
    assert [model.origin for model in library.models.list()] == ["taught", "installed", "installed"]


def test_a_folder_has_not_moved_to_where_its_photos_are_not(library, photos, tmp_path):
    for number, path in enumerate(photos.rglob("*.jpg")):
        save_photo(tmp_path / "namesakes" / path.relative_to(photos), "ball", 50 + number, size=(64, 48))
    (tmp_path / "empty").mkdir()
    for unrelated in tmp_path / "namesakes", tmp_path / "empty", tmp_path, photos / "kites":
        with pytest.raises(SightwordsError, match="0 of the 18 looked for"):
            library.relocate_folder(photos, unrelated)
    moved = photos.rename(tmp_path / "moved")
    shutil.rmtree(moved / "kites")
    library.relocate_folder(photos, moved)
    assert [*library.folders.roots().values()] == [moved]


def test_a_library_of_hidden_photos_says_so_to_the_operator_alone(library, with_token):
    library.corrections.hide_photos(library.photos.ids())
    operator, viewer = with_token("operator"), with_token("viewer")
    for url in "/", "/search":
        assert "Every photo is hidden" in operator.get(url).text
        assert "is hidden" not in viewer.get(url).text


def test_errors_are_worded_for_a_page(client, library, photos, monkeypatch):
    with library.jobs.exclusive():
        busy = post(client, "/library/folders/remove", folder=str(photos)).text
    assert "A job is running. Wait for it, or cancel it.</span>" in busy
    assert "no model named &#34;x&#34;.</p>" in client.get("/library/models/export?name=x").text
    assert "There is no page at this address" in client.get("/nowhere").text
    monkeypatch.setattr(library.jobs, "_do", lambda *_: {}["key"])
    with pytest.raises(KeyError):
        library.index()
    assert "Sightwords met a fault of its own (KeyError)" in client.get("/").text


def test_an_error_speaks_of_commands_only_as_advice():
    """But for those that only a command can meet."""
    of_commands = re.compile("training|exchange|library_folder|--cluster")
    found = [
        f"{path.relative_to(ROOT)}: {text}"
        for package in ("annotate", "indexer", "webapp/pages")
        for path in (ROOT / package).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "").endswith("Error")
        if re.search(r"`sightwords|[ '\"]--[a-z]", text := ast.unparse(call))
    ]
    assert [each for each in found if not of_commands.search(each)] == []
