"""Whatever is sent or typed, the answer is a result or a refusal: never a 500 or a traceback."""

import io
import json
import re
from urllib.parse import urlencode

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.webapp.api.described import operations
from tests.webapp.forms import form_token

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), max_examples=150
)

PIECES = [
    "(",
    ")",
    '"',
    "-",
    "*",
    ":",
    "..",
    " ",
    " OR ",
    "NOT ",
    " AND ",
    "tag:",
    "taken:",
    "name:",
    "folder:",
]
PIECES += [
    "ball",
    "holiday",
    "2016",
    "0000",
    "9999-99",
    "\0",
    "\udcff",
    "\ud800",
    "東京",
    "\\",
    "~9",
    "%",
    "--",
]
NUMBERS = ["0", "1", "2", "-1", "1001", "1e3", "nan", "²", "9" * 30, "1,2", "1.0.1", "1.99", "true", "no"]
BOXES = ["0,0,1,1", "0.5,0.5,1e-300,1e-300", "0.999,0.999,0.001,0.001", "nan,0,1,1", "0,0,inf,1", "0,0,0,0"]

queries = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)
texts = queries | st.sampled_from(NUMBERS + BOXES) | st.just("x" * 5000)
anything = st.recursive(
    texts | st.none() | st.booleans() | st.integers() | st.floats(), st.lists, max_leaves=3
)
LIKELY = {
    "integer": st.integers(0, 20),
    "array": st.lists(st.integers(0, 19), max_size=3),
    "boolean": st.booleans(),
}
FIT = {"q": "holiday", "area": "40,0,50,10", "taken": "2019-06", "place": "Paris"}

# These would index whatever folder a random path names, or run a job for every example.
STARTS_JOBS = ("add_folder", "relocate_folder", "start_job")


@st.composite
def requests(draw, routes):
    """Mostly fit values, so that the odd one gets past the first check."""
    route = draw(st.sampled_from(routes))
    fields = {}
    for name, schema in route.arguments.items():
        if "contentMediaType" not in schema and (name in route.required or draw(st.booleans())):
            likely = (
                st.sampled_from(schema["enum"]) if "enum" in schema else LIKELY.get(schema["type"], texts)
            )
            likely = st.just(FIT[name]) | likely if name in FIT else likely
            fields[name] = draw(likely if draw(st.integers(0, 3)) else anything)
    return route, fields


def send(client, route, fields):
    url = route.path.format(id=len(str(fields.pop("id", None))))
    if route.method in ("POST", "PUT"):
        return client.open(url, method=route.method, json=fields)
    query = {name: str(value).encode(errors="surrogatepass") for name, value in fields.items()}
    return client.open(url, method=route.method, query_string=query)


def test_any_arguments(app, client):
    app.testing = True  # so that an exception fails the test with its traceback
    statuses = []

    @settings(seeded, max_examples=400)
    @given(requests([route for route in operations(client) if route.name not in STARTS_JOBS]))
    def call(request):
        answer = send(client, *request)
        statuses.append(answer.status_code)
        assert answer.status_code in (200, 201, 400, 404)
        if answer.is_json:
            json.dumps(answer.json, allow_nan=False)

    call()
    assert statuses.count(200) > len(statuses) / 5  # or the arguments hardly get past the checks


def test_any_query(app, client, run):
    app.testing = True

    @seeded
    @given(queries)
    def search(query):
        sent = {"q": query.encode(errors="surrogatepass"), "facets": 1}
        for path in "/api/search", "/api/complete":
            assert client.get(path, query_string=sent).status_code in (200, 400)
        assert run("search", "--limit", 1, query, status=None).exit_code in (0, 1, 2)

    search()


def test_any_words_after_a_command(run):
    commands = ["show", "similar", "tag add", "tag remove", "tag rename", "tag hide", "tag undo", "teach"]
    commands += ["teach --delete", "models add", "models remove", "folders remove", "import", "token remove"]

    @seeded
    @given(
        st.sampled_from(commands),
        st.lists(texts | st.sampled_from(["1", "~draft.jpg"]), min_size=1, max_size=2),
    )
    def call(command, words):
        # No system passes a zero byte, or half of a surrogate pair other than a stray byte's stand-in.
        words = [word.replace("\0", "").replace("\ud800", "") for word in words]
        assert run(*command.split(), *words, status=None).exit_code in (0, 1, 2)

    call()


def test_any_damage_to_an_upload(app, client, photos):
    app.testing = True
    whole = (photos / "balls" / "ball-0.jpg").read_bytes()

    @settings(seeded, max_examples=40)
    @given(st.integers(0, 1200), st.binary(max_size=8), st.none() | st.integers(0, len(whole)))
    def upload(at, patch, end):
        damaged = (whole[:at] + patch + whole[at + len(patch) :])[:end]
        assert client.post("/api/similar", data={"image": (io.BytesIO(damaged), "x")}).status_code in (
            200,
            400,
        )

    upload()


def test_any_arguments_to_a_page(app, client):
    app.testing = True
    pages = sorted(
        re.sub("<.*?>", "1", rule.rule)
        for rule in app.url_map.iter_rules()
        if "GET" in rule.methods and not rule.rule.startswith("/api/")
    )
    names = ["q", "sort", "offset", "page", "at", "photo", "upload", "mode", "box", "more", "less", "next"]
    names += ["name", "yes", "no", "regions", "skip", "t", "second", "find", "kind", "area", "all", "except"]
    values = texts | st.sampled_from(["1", "2,3", "object", "oldest"])

    @settings(seeded, max_examples=250)
    @given(st.sampled_from(pages), st.booleans(), st.dictionaries(st.sampled_from(names), values, max_size=2))
    def visit(page, complete, fields):
        needed = {"name": "zork", "yes": "1,2", "photo": "3"} if complete else {}
        query = {name: value.encode(errors="surrogatepass") for name, value in (needed | fields).items()}
        assert client.get(page, query_string=query).status_code < 500

    visit()


def test_any_fields_in_a_form(app, client):
    app.testing = True
    forms = sorted(
        rule.rule
        for rule in app.url_map.iter_rules()
        if "POST" in rule.methods and not rule.endpoint.startswith(("api.", "access.", "operator."))
    )
    names = ["name", "new_name", "person", "title", "photo", "q", "all", "except", "verdict", "token", "box"]
    names += ["taken", "place", "caption", "rating", "reset", "best", "share", "address", "back", "marked"]
    fit = {"csrf_token": form_token(client, "/"), "photo": "3", "yes": "1,2"}
    fit |= dict.fromkeys(("name", "person", "title"), "holiday")

    @seeded
    @given(st.sampled_from(forms), st.dictionaries(st.sampled_from(names), texts, max_size=2))
    def send_form(path, fields):
        sent = urlencode(fit | fields, errors="surrogatepass")
        answer = client.post(path, data=sent, content_type="application/x-www-form-urlencoded")
        assert answer.status_code == 303

    send_form()
