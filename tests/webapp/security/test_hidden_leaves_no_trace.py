"""Whatever a viewer asks, a library with a hidden photo answers as if it had never had it."""

import shutil
from urllib.parse import quote

from indexer.typed_details import typed_edit
from tests.conftest import SIFT
from tests.painting import save_photo

QUERIES = (
    *("", "quentin", "quentn", "quen", "person:", "zarbo", "reykjavik", "reykjavk", "iceland", "europe"),
    *("1987", "surprise", "5 stars", "folder:", "secret*", "kite without quentin", "stack:19", "stack:any"),
)
BY_QUERY = ("/api/search?facets=true&guesses=true&q=", "/api/complete?q=", "/api/map?q=", "/search?q=")
OTHERS = (
    *("/", "/people", "/people/names", "/tags", "/map", "/trips", "/search.csv", "/photos/19", "/photos/1"),
    *("/api/people", "/api/tags", "/api/trips", "/api/status", "/api/photos/19/face?name=Quentin+Zarbo"),
    *(f"/api/facets?kind={kind}" for kind in ("person", "place", "year", "rating", "folder", "camera")),
)


def test_a_viewer_learns_nothing_of_a_hidden_photo(library, photos, with_token):
    viewer = with_token("viewer")
    urls = [*OTHERS, *(start + quote(query) for start in BY_QUERY for query in QUERIES)]

    def answers():
        return {url: viewer.get(url).text for url in urls}

    before = answers()
    path = photos / "secrets" / "kite-9.jpg"
    save_photo(path, "kite", 9, taken="1987:01:04 12:00:00", camera="Spy Two", keywords=("surprise",))
    shutil.copy(path, photos / "kites" / "kite-1-edited.jpg")
    library.index(options=SIFT)
    assert library.photos.find(path).id == 19
    library.people.set("Quentin Zarbo", [19], True)
    library.details.edit([19], typed_edit(place="Reykjavik", caption="A surprise", rating=5))
    library.sync_indexes()
    assert viewer.get("/api/search?q=quentin+in+iceland").json["total"] == 1
    library.corrections.hide_photos([19])
    assert [url for url, text in answers().items() if text != before[url]] == []
