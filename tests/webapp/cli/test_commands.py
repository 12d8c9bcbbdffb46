"""The commands, as people and scripts run them."""

import json
import shutil
from pathlib import Path

import pytest

from tests.painting import save_photo
from webapp.cli import output, progress
from webapp.security.credentials import CredentialFile


def names(results):
    return sorted(hit["path"].replace("\\", "/").rpartition("/")[2] for hit in results["hits"])


def test_index_reports_a_bad_file_and_remembers_its_options(run, run_json, photos):
    save_photo(photos / "new.jpg", "kite", 40)
    save_photo(photos / "drafts" / "draft.jpg", "kite", 41)
    (photos / "broken.jpg").write_bytes(b"not a photo")
    (photos / "balls" / "ball-1.jpg").rename(photos / "moved.jpg")
    result = run("index", "--json", "--exclude", "drafts", "--jobs", 1)
    report = json.loads(result.stdout)
    assert [report[key] for key in ("added", "changed", "moved", "removed", "unchanged")] == [1, 0, 1, 0, 17]
    assert [problem["path"] for problem in report["failed"]] == [str(photos / "broken.jpg")]
    assert "Indexing" in result.stderr
    assert f"1 could not be read:\n  {photos / 'broken.jpg'}: " in run("index").stdout
    assert run_json("status")["excluded"] == ["drafts"]
    assert run_json("index", "--exclude", "")["added"] == 1


@pytest.mark.parametrize(
    ("arguments", "total"),
    [
        (["-ball"], 12),
        (["-ball -kite"], 6),
        (["-ball", "--limit", "1", "-kite"], 6),
        (["holiday", "-folder:balls"], 2),
        ([""], 18),
        (["nothing"], 0),
    ],
)
def test_a_query_may_start_with_a_dash(run_json, arguments, total):
    assert run_json("search", *arguments)["total"] == total


def test_commands_and_the_api_give_the_same_json(run_json, client, photos):
    assert run_json("search", "kite", "--sort", "oldest") == client.get("/api/search?q=kite&sort=oldest").json
    assert run_json("show", 3) == client.get("/api/photos/3").json
    assert run_json("duplicates") == client.get("/api/duplicates").json
    example = photos / "kites" / "kite-2.jpg"
    with example.open("rb") as file:
        fields = {"image": file, "box": "0.1,0.1,0.8,0.8", "q": "-ball", "limit": 3}
        expected = client.post("/api/similar", data=fields).json
    assert (
        run_json("similar", example, "--box", "0.1,0.1,0.8,0.8", "--query", "-ball", "--limit", 3) == expected
    )
    assert expected["hits"][0]["path"] == str(example)


def test_the_library_is_named_before_or_after_the_command(run, empty_library, tmp_path):
    other = ["--library", empty_library.path]
    for arguments in [*other, "status"], ["status", *other]:
        assert json.loads(run(*arguments, "--json").stdout)["photos"] == 0
    for place in range(3):
        arguments = ["folders", "list"]
        arguments[place:place] = [*other, "--json", "--model-dir", tmp_path]
        assert json.loads(run(*arguments).stdout) == []
    assert json.loads(run("status", "--json").stdout)["photos"] == 18


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["serach", "dog"], 2, "Did you mean 'search'"),
        (["search"], 2, "Missing argument"),
        (["search", "dog", "--limt", "5"], 2, "--limit"),
        (["search", "dog", "--limit", "1001"], 2, "1000"),
        (["similar", "1", "--box", "1,2,3"], 2, "four numbers"),
        (["serve", "--json"], 2, "No such option"),
        (["teach", "zork"], 2, "NAME with photos"),
        (["teach", "zork", "1", "--not", "1"], 2, "both"),
        (["export", "--model-tags"], 2, "--xmp"),
        (["search", "taken:soon"], 1, "not a date"),
        (["show", "999"], 1, "no photo 999"),
        (["similar", "absent.jpg"], 1, "no file absent.jpg"),
        (["index", "absent"], 1, "absent"),
        (["models", "remove", "absent"], 1, "no model"),
        (["token", "add", "script"], 1, "password first"),
    ],
)
def test_exit_statuses(run, arguments, status, said):
    result = run(*arguments, status=status)
    assert said in result.stderr
    assert result.stdout == ""


def test_status_says_where_the_concept_list_is(run_json, library):
    own = shutil.copyfile(run_json("status")["concept_list"], library.path / "concepts.csv")
    assert run_json("status")["concept_list"] == str(own)


def test_a_failure_is_json_too(run_json):
    assert run_json("show", 999, status=1) == {"error": "The library has no photo 999."}


def test_tags_are_corrected_renamed_hidden_and_undone(run, run_json, photos):
    first, second = photos / "balls" / "ball-1.jpg", photos / "balls" / "ball-2.jpg"
    run("tag", "add", "toy", first, run_json("show", second)["id"])
    run("tag", "add", "toy", photos / "balls" / "ball-3.jpg", "absent.jpg", status=1)
    rejection = run_json("tag", "remove", "toy", second)
    assert names(run_json("search", "tag:toy")) == ["ball-1.jpg"]
    run("tag", "undo", rejection["undo"])
    run("tag", "rename", "toy", "plaything")
    assert names(run_json("search", "tag:plaything")) == ["ball-1.jpg", "ball-2.jpg"]
    run("tag", "hide", "plaything")
    assert "plaything" not in run("tag", "list").stdout
    run("tag", "hide", "plaything", "--show")
    assert "plaything  1.000  user" in run("show", first).stdout


def test_a_concept_is_taught_refined_exported_and_deleted(run, run_json, photos, tmp_path):
    kites = [run_json("show", photos / "kites" / f"kite-{seed}.jpg")["id"] for seed in range(5)]
    run("teach", "zork", *kites[:3], "--not", photos / "balls" / "ball-0.jpg")
    refined = run_json("teach", "zork", kites[3], "--not", kites[0])
    assert (sorted(refined["yes"]), len(refined["no"])) == (sorted(kites[1:4]), 2)
    assert [concept["name"] for concept in run_json("teach", "--list")] == ["zork"]
    run("teach", "zork", "--export", tmp_path / "mine.npz")
    run("teach", "zork", "--export", tmp_path / "mine.npz", status=1)
    run("teach", "zork", "--delete")
    assert run_json("teach", "--list") == []
    assert run_json("models", "add", tmp_path / "mine.npz")["names"] == ["zork"]
    run("models", "remove", "mine")
    assert "mine" not in [model["name"] for model in run_json("models", "list")]


def test_folders_are_relocated_and_removed(run, run_json, photos, tmp_path):
    moved = photos.rename(tmp_path / "moved")
    assert "offline" in run("folders", "list").stdout
    run("folders", "relocate", photos, moved)
    assert run_json("folders", "list") == [{"path": str(moved), "files": 18, "available": True}]
    assert run_json("folders", "remove", moved)["removed"] == 18


def test_check_fails_until_it_has_repaired(run_json, library):
    library.thumbnails.discard(library.photos.contents([1])[1])
    assert run_json("check", status=1)["problems"] == ["Photos without a sound thumbnail: 1 (ids 1)."]
    assert run_json("check", "--repair")["repaired"] == ["Photos without a sound thumbnail: 1 (ids 1)."]
    assert run_json("check")["ok"]


def test_backup_export_and_import(run, run_json, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    backup = ["--library", run_json("backup")["path"]]
    run("tag", "add", "toy", 1)
    assert run_json("import", run_json("export")["path"], *backup)["tags"] == 1
    assert [hit["id"] for hit in run_json("search", "tag:toy", *backup)["hits"]] == [1]
    assert run_json("export", "all.csv")["photos"] == 18
    assert run_json("export", "--xmp")["written"] == len(list(tmp_path.rglob("*.xmp"))) > 0


def test_a_backup_revives_no_password_token_or_link(run, run_json, library, passwords, tmp_path):
    token, link = run("token", "add", "frame").stdout.strip(), library.shares.add([1]).token
    folder = Path(run_json("backup", tmp_path / "backup")["path"])
    restored = CredentialFile(folder)
    assert link.encode() not in (folder / "catalog.sqlite").read_bytes()
    assert library.shares.photo_id(link, 1) == 1
    assert restored.read().required
    assert not any(map(restored.read().role_of_password, ["", *passwords.values()]))
    assert not restored.read().role_of_stamp(restored.read().stamp("operator"))
    assert "sightwords password" in run("serve", "--library", folder, status=1).output

    run("password", "--library", folder, input="a new password\n")
    assert (restored.read().locked, list(restored.read().passwords)) == (False, ["operator"])
    assert restored.read().role_of_token(token) is None


def test_passwords_and_tokens(run, run_json, library):
    file = CredentialFile(library.path)
    run("password", input="short\n", status=1)
    assert run_json("password", input="open sesame\r\n")["passwords"] == ["operator"]
    assert file.read().role_of_password("open sesame") == "operator"
    token = run("token", "add", "script").stdout.strip()
    assert file.read().role_of_token(token) == "viewer"
    assert [(each["name"], each["role"]) for each in run_json("token", "list")] == [("script", "viewer")]
    run("password", "--remove")
    assert (file.read().required, file.read().tokens) == (False, [])


def test_text_cannot_steer_the_terminal():
    assert output.printable("a\x1b]0;b\x07\x9b\u202e\udcff\n東") == r"a\x1b]0;b\x07\x9b\u202e\xff\n東"
    assert output.table(("a", "b"), [("東京", 0.5), ("e\u0301", None)]) == [
        "a     b",
        "東京  0.500",
        "e\u0301     -",
    ]


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_progress_gives_the_rate_and_time_left(terminal, monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    with progress.progress_bar() as report:
        report("[/bold]\x07", 100, 1000)
        now[0] = 20
        report("[/bold]\x07", 300, 1000)
    printed = capsys.readouterr()
    assert r"[/bold]\x07" in printed.err
    assert "300/1,000, 10.0/s, 0:01:10 left" in printed.err
    assert printed.out == ""
