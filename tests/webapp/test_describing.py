"""People, details and facets, through the API, the commands and the pages."""

import html
import re

import pytest

from indexer.metadata import Person
from tests.describing import COLOSSEUM, ROME, found, say
from tests.placing import place


def text(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def test_the_api_corrects_details_and_names(client):
    sent = {"photos": [1, 2], "taken": "1985-06", "place": "Paris, TX", "caption": "Fair", "rating": 3}
    token = client.post("/api/details", json=sent).json["undo"]
    client.post("/api/people", json={"name": "Anna", "photos": [1], "box": "0.1,0.2,0.3,0.4"})
    client.post("/api/people", json={"name": "Anna", "q": "caption:fair"})
    client.post("/api/details", json={"q": "person:anna", "reset": ["caption"]})
    photo = client.get("/api/photos/1").json
    assert (photo["rating"], photo["people"]) == (3, [{"name": "Anna", "box": [0.1, 0.2, 0.3, 0.4]}])
    assert (sorted(photo["corrected"]), photo["inferred"]) == (["place", "rating", "taken"], [])
    said = [photo["metadata"][name] for name in ("taken_source", "taken_precision", "region", "description")]
    assert said == ["user", "month", "Texas", None]
    client.post("/api/people/rename", json={"name": "anna", "to": "Anna Berg"})
    person = {"name": "Anna Berg", "count": 2, "query": 'person:="Anna Berg"', "photo": 1}
    assert client.get("/api/people").json == {"total": 1, "people": [person]}
    assert client.get("/api/photos/1/face?name=anna berg").mimetype == "image/jpeg"
    assert client.get("/api/photos/3/face?name=anna berg").status_code == 404
    assert client.get("/api/places?q=paris").json["places"][0] == "Paris, Île-de-France, France"
    client.post("/api/undo", json={"undo": token})
    assert client.get("/api/search?q=rating:3").json["total"] == 0
    assert "not a date" in client.post("/api/details", json={"photos": [1], "taken": "soon"}).json["error"]


def test_the_commands(library, run, run_json):
    said = run("edit", 1, 2, "--taken", "1985-06-30 12:00", "--place", "Roma", "--rating", 1).output
    assert "Dated 2 photos 30 June 1985. Placed 2 photos in Rome, Lazio, Italy. Gave 2 photos 1 star." in said
    run("edit", "--query", "place:rome", "--taken", "-2h")
    run("people", "add", "Anna", "--query", "rating:1")
    run("people", "add", "Anna", 2, "--box", "0,0,0.5,0.5")
    undo = run_json("people", "remove", "Anna", 1)["undo"]
    run("people", "rename", "Anna", "Anne")
    assert run_json("people", "list") == [{"name": "Anne", "count": 1, "query": "person:=Anne", "photo": 2}]
    run("tag", "undo", undo)
    shown = " ".join(run("show", 1).output.split())
    assert all(
        part in shown for part in ("taken 1985-06-30T10:00:00", "person Anna", "corrected place, rating")
    )
    assert "Give a date" in run("edit", 1, status=1).output
    assert "one photo" in run("people", "add", "Bo", 1, 2, "--box", "0,0,1,1", status=1).output


def test_show_prints_a_position_on_the_equator_and_nothing_internal(library, run):
    say(library, 1, latitude=0.0, longitude=32.5, burst_id="B-1", private=True)
    shown = " ".join(run("show", 1).output.split())
    assert "latitude 0.0 longitude 32.5" in shown
    assert not re.search("B-1|private|False", shown)


def test_nothing_of_a_hidden_photo_reaches_a_viewer(library, with_token):
    say(library, 1, ROME, taken="2021-05-01T11:00:00", people=(Person("Secret", (0, 0, 0.5, 0.5)),))
    say(library, 2, taken="2021-05-01T12:00:00")
    say(library, 3, COLOSSEUM, taken="2021-05-01T13:00:00")
    library.sync_indexes()
    viewer = with_token("viewer")
    urls = ["/people", "/people/names", "/api/people", "/api/complete?q=sec", "/api/complete?q=rom"]
    urls += ["/api/facets?kind=person", "/search/facets?kind=place", "/search", "/api/photos/2", "/photos/2"]
    assert all(re.search("Secret|Rome", viewer.get(url).text) for url in urls)
    assert viewer.post("/api/details", json={"photos": [2], "rating": 1}).status_code == 403
    assert "Change the" not in viewer.get("/photos/2").text
    library.corrections.hide_photos([1, 3])
    assert [url for url in urls if re.search(r"Secret|Rome|41\.89", viewer.get(url).text)] == []
    assert {viewer.get(f"{api}/photos/1/face?name=Secret").status_code for api in ("", "/api")} == {404}


def test_a_date_is_shown_as_far_as_it_is_known_with_its_source(library, client):
    say(library, 1, taken="1985-01-01T00:00:00", taken_precision="year", taken_source="folder-name")
    say(library, 2, taken="1985-01-01T00:00:00", taken_precision="month", taken_source="file-name")
    say(library, 3, taken="1985-02-03T04:05:06")
    say(library, 4, taken=None)
    assert "Date 1985 From the folder's name" in text(client.get("/photos/1"))
    assert "Date January 1985 From the file's name" in text(client.get("/photos/2"))
    assert "Date 3 February 1985 Sunday, 04:05 · From the camera" in text(client.get("/photos/3"))
    for sort, headings in (
        ("oldest", ["1985", "January 1985", "February 1985", "Undated"]),
        ("newest", ["February 1985", "January 1985", "1985", "Undated"]),
    ):
        page = client.get("/search", query_string={"q": "taken:1985 OR taken:none", "sort": sort}).text
        assert re.findall(r'class="month"[^>]*><h2>(.*?)<', page) == headings


@pytest.mark.parametrize("year", ["taken:2016", "2016"])
def test_a_chosen_year_leaves_the_others_on_offer(client, year):
    page = client.get(f"/search?q=name:ball+{year}").text
    links = dict(
        map(reversed, re.findall(r'class="choice" href="(.*?)"[^>]*>\s*<span class="grow">(.*?)<', page))
    )
    assert links["2016"] == "/search?q=name:ball"
    assert links["2018"] == "/search?q=name:ball+taken:2018"
    assert links["Undated"] == "/search?q=name:ball+taken:none"


def test_every_place_can_be_reached(library, client):
    for photo_id in range(1, 16):
        say(library, photo_id, town=f"Town {photo_id}")
    assert "All places" in client.get("/search").text
    assert text(client.get("/search/facets?kind=place")).count("Town") == 15
    assert text(client.get("/search/facets?kind=place&find=town+14")).count("Town") == 1
    listed = client.get("/api/facets?kind=place&q=-place:3&offset=12").json
    assert (listed["total"], len(listed["values"])) == (14, 2)
    assert len(found(library, listed["values"][0]["query"])) == 1


def test_photos_that_are_spread_thinly_stand_under_their_years(client, library):
    def headings():
        return re.findall(r'class="month"[^>]*><h2>(.*?)<', client.get("/search?q=taken:2021..2022").text)

    for number in range(6):
        place(library, f"name:ball-{number}", None, f"2021-0{number + 1}-10")
    assert headings()[::5] == ["June 2021", "January 2021"]
    place(library, "name:kite-0", None, "2022-03-10")
    assert headings() == ["2022", "2021"]
