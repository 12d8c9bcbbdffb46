"""Every route, with each request and response checked against the OpenAPI description."""

import io
import os
import sys
from fnmatch import fnmatch

import jsonschema
import openapi_spec_validator
import pytest
from PIL import Image

from tests.filming import save_video
from tests.painting import save_photo
from tests.webapp.api.described import resolve


class Api:
    """Calls an operation by its id, as a client generated from the description would."""

    def __init__(self, client):
        self._client = client
        self.description = client.get("/api/openapi.json").json
        self.unused = {
            operation["operationId"]: (method, path, operation)
            for path, methods in self.description["paths"].items()
            for method, operation in methods.items()
        }
        self._operations = dict(self.unused)

    def __getattr__(self, name):
        return lambda refused=None, **fields: self._call(name, refused, fields)

    def _check(self, value, schema):
        strict = {
            name: each | {"additionalProperties": False} if "properties" in each else each
            for name, each in self.description["components"]["schemas"].items()
        }
        jsonschema.Draft202012Validator(schema | {"components": {"schemas": strict}}).validate(value)

    def _call(self, name, refused, fields):
        method, path, operation = self._operations[name]
        placed = {
            one["name"]: fields.pop(one["name"]) for one in operation["parameters"] if one["name"] in fields
        }
        body = {}
        if "image" in fields:
            schema = operation["requestBody"]["content"]["multipart/form-data"]["schema"]
            assert fields.keys() <= resolve(self.description, schema)["properties"].keys()
            body = {"data": fields | {"image": (io.BytesIO(fields["image"]), "example")}}
        elif fields:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self._check(fields, schema)
            body = {"json": fields}
        url = path.format(id=placed.pop("id", None))
        answer = self._client.open(url, method=method, query_string=placed, **body)

        assert answer.status_code == refused if refused else answer.status_code < 300, answer.data
        ((media_type, content),) = operation["responses"]["4XX" if refused else str(answer.status_code)][
            "content"
        ].items()
        assert fnmatch(answer.mimetype, media_type)
        if not refused:
            self.unused.pop(name, None)
        if "schema" not in content:
            return answer.data
        self._check(answer.json, content["schema"])
        return answer.json


@pytest.fixture
def api(client):
    return Api(client)


def ids(api, query):
    return sorted(hit["id"] for hit in api.search(q=query)["hits"])


def assert_covered(api, topic):
    assert [name for name, (*_, operation) in api.unused.items() if operation["tags"] == [topic]] == []


def test_the_description_is_valid_and_has_every_route(app, api):
    openapi_spec_validator.validate(api.description)
    served = {
        (method.lower(), rule.rule.replace("<int:id>", "{id}"))
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith("/api/")
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert served == {
        (method, path) for path, methods in api.description["paths"].items() for method in methods
    }


def test_search(api, photos, library):
    found = api.search(q="folder:kites -taken:2015", sort="newest", limit=2, offset=1, facets=True)
    assert found["total"] == 5
    assert [hit["path"] for hit in found["hits"]] == [str(photos / "kites" / f"kite-{n}.jpg") for n in (3, 2)]
    assert [facet["value"] for facet in found["facets"]["year"]] == [
        "2019",
        "2018",
        "2017",
        "2016",
        "Undated",
    ]
    assert api.search(q="holidsy")["suggestion"] == "holiday"
    assert api.search(q="(dog", refused=400)["error"]
    assert "holiday" in [completion["label"] for completion in api.complete(q="hol")["completions"]]
    assert {"value": "holiday", "count": 3, "query": "tag:holiday"} in api.list_tags()["tags"]

    original = photos / "balls" / "ball-2.jpg"
    wanted, crop = library.photos.find(original).id, io.BytesIO()
    Image.open(original).crop((40, 30, 280, 210)).save(crop, "PNG")
    best = api.similar(image=crop.getvalue(), limit=3)["hits"][0]
    assert (best["id"], best["verified"]) == (wanted, True)
    assert best["outline"][0] == pytest.approx([0.125, 0.125], abs=0.03)
    assert len(api.match(id=wanted, image=crop.getvalue())["pairs"]) > 10
    alike = api.similar(
        photo=wanted, mode="scene", box="0,0,1,1", q="folder:kites", less=ids(api, "fence")[:1]
    )
    assert {hit["id"] for hit in alike["hits"]} == set(ids(api, "folder:kites"))

    Image.open(original).resize((240, 180)).save(photos / "small.jpg")
    library.index()
    (group,) = api.duplicates()["groups"]
    assert [(copy["path"], copy["best"]) for copy in group["copies"]] == [
        (str(original), True),
        (str(photos / "small.jpg"), False),
    ]
    assert (group["why"], group["copies"][1]["spare"]) == ("It has the most pixels.", True)
    assert [each["value"] for each in api.list_facet(kind="camera")["values"]] == ["Pinhole One"]
    assert_covered(api, "Search")


def test_photos(api, photos, library):
    path = photos / "balls" / "ball-0.jpg"
    photo = api.get_photo(id=library.photos.find(path).id)
    assert (photo["path"], photo["paths"], photo["width"], photo["height"]) == (
        str(path),
        [str(path)],
        320,
        240,
    )
    assert photo["taken"] == "2015-06-10T12:00:00"
    assert {
        "name": "holiday",
        "score": 1,
        "source": "file",
        "box": None,
        "regions": [],
        "moments": [],
    } in photo["tags"]
    assert api.get_regions(id=photo["id"])["rows"] == library.photos.region_map(photo["id"]).tolist()
    for picture in api.get_thumbnail, api.get_preview:
        assert Image.open(io.BytesIO(picture(id=photo["id"]))).size == (320, 240)
    assert api.get_original(id=photo["id"]) == path.read_bytes()
    for unknown in 999, 10**30, "..%2Fcatalog.sqlite":
        api.get_original(id=unknown, refused=404)
    api.get_video(id=photo["id"], refused=404)
    save_video(photos / "film.mp4")
    library.index()
    assert api.get_video(id=library.photos.find(photos / "film.mp4").id) == (photos / "film.mp4").read_bytes()
    assert_covered(api, "Photos")


def test_corrections(api):
    api.correct(name="toy", photos=[1, 2])
    rejection = api.correct(name="toy", photos=[2], verdict="no")
    assert (ids(api, "tag:toy"), api.get_photo(id=2)["rejected"]) == ([1], ["toy"])
    api.undo(**rejection)
    assert set(ids(api, "tag:toy")) == {1, 2}
    api.undo(**rejection, refused=404)
    api.correct(name="corner", photos=[1], regions=[0])
    assert next(tag["box"] for tag in api.get_photo(id=1)["tags"] if tag["name"] == "corner")

    api.rename_tag(name="toy", to="play/thing")
    api.hide_tag(name="holiday")
    assert api.list_tag_edits() == {"renamed": {"toy": "play/thing"}, "hidden": ["holiday"]}
    assert ids(api, "tag:holiday") == []
    api.hide_tag(name="holiday", hidden=False)
    assert len(ids(api, "tag:holiday")) == 3

    api.hide_photos(photos=[1])
    assert [photo["id"] for photo in api.list_hidden_photos()["photos"]] == [1]
    assert ids(api, 'tag:"play/thing"') == [2]
    api.restore_tag(name="toy")
    assert ids(api, "tag:toy") == [2]
    assert_covered(api, "Corrections")


def test_teaching(api):
    kites, balls = ids(api, "folder:kites"), ids(api, "folder:balls")
    preview = api.preview_concept(yes=kites[:3], no=balls[:2], limit=6)
    assert preview["hits"][0]["id"] in kites
    assert preview["unsure"]
    assert api.list_concepts() == {"concepts": []}

    concept = {"name": "zork", "yes": kites[:4], "no": balls[:2], "regions": f"{kites[0]}.0.1"}
    saved = api.save_concept(**concept)
    assert saved == concept | {"undo": saved["undo"]}
    assert api.list_concepts() == {"concepts": [concept]}
    assert set(kites[:4]) <= set(ids(api, "tag:zork"))

    api.correct(name="zork", photos=[kites[5]])
    replaced = api.save_concept(name="zork", yes=kites[:2])
    assert (replaced["yes"], replaced["no"]) == (sorted([*kites[:2], kites[5]]), [])
    api.undo(undo=replaced["undo"])
    assert api.list_concepts() == {"concepts": [concept | {"yes": sorted([*kites[:4], kites[5]])}]}
    assert api.delete_concept(name="zork") == {"concepts": []}
    api.delete_concept(name="zork", refused=404)
    assert_covered(api, "Teaching")


def test_operation(api, library, tmp_path):
    more = tmp_path / "more"
    save_photo(more / "new.jpg", "kite", 40)
    (more / "broken.jpg").write_bytes(b"not a photo")
    assert len(api.add_folder(path=str(more))["folders"]) == 2
    library.jobs.wait()
    status = api.status()
    assert (status["photos"], status["failed"], status["busy"]) == (19, 1, False)
    assert [problem["path"] for problem in api.list_problems()["problems"]] == [str(more / "broken.jpg")]
    api.relocate_folder(old=str(more), new=str(more.rename(tmp_path / "moved")))
    assert api.list_folders()["folders"][1] == {
        "path": str(tmp_path / "moved"),
        "files": 1,
        "available": True,
    }
    assert len(api.remove_folder(path=str(tmp_path / "moved"))["folders"]) == 1

    with library.jobs.exclusive():
        assert api.start_job(kind="update")["busy"]
    library.jobs.wait()
    job = api.list_jobs(limit=1)["jobs"][0]
    assert (job["kind"], job["state"], job["counts"]["unchanged"]) == ("update", "done", 18)
    assert api.cancel_job() == {"cancelled": False}

    api.save_concept(name="zork", yes=ids(api, "folder:kites")[:3])
    (tmp_path / "mine.npz").write_bytes(api.export_model(name="zork"))
    assert api.add_model(path=str(tmp_path / "mine.npz"))["names"] == ["zork"]
    assert "mine" in [model["name"] for model in api.list_models()["models"]]
    assert "mine" not in [model["name"] for model in api.remove_model(name="mine")["models"]]
    assert_covered(api, "Operation")


@pytest.mark.parametrize(
    ("path", "request_", "status", "said"),
    [
        ("/api/similar", {}, 400, "one example"),
        ("/api/similar", {"data": {"image": "x.jpg"}}, 400, "as a file"),
        ("/api/similar", {"data": {"photo": 1, "box": "10,10,200,200"}}, 400, "fractions"),
        ("/api/similar", {"data": {"photo": 1, "limit": 1001}}, 400, "0 to 1000"),
        ("/api/similar", {"data": {"photo": 1, "mode": "best"}}, 400, "auto, object, scene"),
        (
            "/api/corrections",
            {"json": {"name": "a", "photos": [1], "verdct": "no"}},
            400,
            "no field 'verdct'",
        ),
        ("/api/corrections", {"json": {"name": "a", "photos": []}}, 400, "photos is missing"),
        ("/api/corrections", {"json": {"name": "a", "photos": [1, 99]}}, 404, "no photo 99"),
        ("/api/corrections", {"json": [1]}, 400, "JSON object"),
        (
            "/api/corrections",
            {"data": "[" * 100_000, "content_type": "application/json"},
            400,
            "not valid JSON",
        ),
        ("/api/corrections", {"data": "{}", "content_type": "text/plain"}, 415, "application/json"),
        ("/api/search", {}, 405, "not allowed"),
    ],
)
def test_a_refusal_names_its_cause(client, path, request_, status, said):
    answer = client.post(path, **request_)
    assert answer.status_code == status
    assert said in answer.json["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such names.")
def test_any_file_name_stays_text_in_json_headers_and_the_terminal(client, library, photos, run, run_json):
    name = os.fsdecode(b'odd "\r\nSet-Cookie: a=b \x1b[31m[bold]\xff.jpg')
    save_photo(photos / name, "kite", 41)
    library.index()
    (hit,) = client.get("/api/search?q=name:odd").json["hits"]
    assert hit["path"] == str(photos / name) == run_json("show", photos / name)["path"]
    download = client.get(f"/api/photos/{hit['id']}/original")
    assert (download.data, download.headers.get("Set-Cookie")) == ((photos / name).read_bytes(), None)
    assert download.headers["Content-Disposition"].isprintable()
    for command in ("search", "name:odd"), ("show", hit["id"]):
        assert r'odd "\r\nSet-Cookie: a=b \x1b[31m[bold]\xff.jpg' in run(*command).stdout
