"""A new analyser is one file and one row. Here is one: it finds the colours of a photo's top and bottom."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pytest

from annotate.arrays import pack, unit_rows, unpack
from annotate.description import quantise_direction
from annotate.errors import SightwordsError
from indexer.analysers.analyser import Analyser
from indexer.analysers.table import ANALYSERS
from indexer.library import Library
from indexer.records import Line
from tests.painting import save_photo
from webapp.app import create_app

REGISTER = """
import sys

if "--process-name" in sys.orig_argv:
    from indexer.analysers.table import ANALYSERS
    from tests.indexer.test_analysers import COLOURS

    ANALYSERS["colours"] = COLOURS
"""


@dataclass
class Colours:
    rows: np.ndarray

    def to_bytes(self):
        return pack(self.rows)


class ColourFinder:
    def describe(self, photos):
        assert all(max(pixels.shape) == 64 for pixels in photos)
        return [
            Colours(np.array([quantise_direction(each[row].mean(axis=0)) for row in (0, -1)]))
            for each in photos
        ]


COLOURS = Analyser(
    name="colours",
    activity="measuring colours",
    priority=5,
    choose=lambda wishes: "colours-1",
    load=lambda version, model_dir: ColourFinder(),
    side=64,
    vectors=lambda record: unpack(record)[0],
    lines=lambda record: [Line(f"{len(unpack(record)[0])} colours", (0, 0, 1, 1))],
)


@pytest.fixture
def extended(library, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(REGISTER)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{__file__.rpartition('/tests/')[0]}")
    monkeypatch.setitem(ANALYSERS, "colours", COLOURS)
    with closing(Library(library.path)) as reopened:
        yield reopened


def test_a_slow_pass_runs_last_is_shown_as_due_and_resumes(extended, photos):
    save_photo(photos / "newcomer.jpg", seed=30)

    def cancel(stage, done, total):
        if stage == "Measuring colours":
            assert extended.search("newcomer").total == 1
            extended.jobs.cancel()

    with pytest.raises(SightwordsError, match="cancelled"):
        extended.index(progress=cancel)
    assert extended.status().pending == {"scene": 0, "keypoints": 0, "colours": 19}
    client = create_app(extended).test_client()
    assert client.get("/api/status").json["pending"]["colours"] == 19
    for page in ("/", "/search?q=holiday", "/library"):
        assert "measuring colours (19 photos)" in client.get(page).text
    assert extended.check().problems == ()

    extended.index()
    assert extended.status().pending["colours"] == 0
    assert "may be incomplete" not in client.get("/").text
    assert [line.text for line in extended.photos.get(1).lines] == ["2 colours"]
    index, everyone = extended.visual.vector_index("colours"), extended.searcher.matching("")
    for colour in ((90, 150, 235), (60, 140, 50)):  # a photo scores as its best part: its sky, or its grass
        assert index.similarities(unit_rows(np.array(colour)), everyone)[everyone].min() > 0.98
