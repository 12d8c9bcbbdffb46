"""Random queries on a library that keeps changing, against a plain evaluation of each photo in turn."""

import random
from dataclasses import dataclass, field, replace
from itertools import pairwise

import pytest

from annotate.tag import Tag
from indexer.catalog.identities import Identity
from indexer.catalog.stored_tags import encode_tags
from indexer.indexes import keyword_index
from indexer.library import Library
from indexer.metadata import Metadata

# None of these is a concept, so a tag means itself alone.
WORDS = ["alda", "alto", "brim", "brio", "cusp", "dorp", "the", "x"]


@dataclass
class Truth:
    name: list
    folder: list
    year: int | None
    tags: dict
    rejected: set = field(default_factory=set)
    hidden: bool = False

    def shown(self):
        return {tag: score for tag, score in self.tags.items() if tag not in self.rejected}

    def word(self, word):
        return max(self.shown().get(word, 0), 0.9 * (word in self.name), 0.8 * (word in self.folder))


def random_query(rng, depth=0):
    """The text, and a function that scores a Truth."""
    one, other = rng.choices(WORDS, k=2)
    year = rng.randrange(2015, 2020)
    leaves = [
        (one, lambda photo: photo.word(one)),
        (f"{one} {other}", lambda photo: photo.word(one) * photo.word(other)),
        (f"tag:{one}", lambda photo: photo.shown().get(one, 0)),
        (f"folder:{one}", lambda photo: 0.8 * (one in photo.folder)),
        (f"{one[:2]}*", lambda photo: max(photo.word(word) for word in WORDS if word.startswith(one[:2]))),
        (f'name:"{one} {other}"', lambda photo: 0.9 * ((one, other) in pairwise(photo.name))),
        (f"taken:{year}..{year + 1}", lambda photo: float(photo.year in (year, year + 1))),
    ]
    if depth == 3 or rng.random() < 0.25:
        return rng.choice(leaves)
    (left, first), (right, second) = random_query(rng, depth + 1), random_query(rng, depth + 1)
    return rng.choice(
        [
            (f"({left}) ({right})", lambda photo: first(photo) * second(photo)),
            (f"({left}) OR ({right})", lambda photo: max(first(photo), second(photo))),
            (f"({left}) -({right})", lambda photo: first(photo) * (not second(photo))),
            (f"NOT ({left})", lambda photo: float(not first(photo))),
        ]
    )


class Collection:
    """Changes the library and the truth alike."""

    def __init__(self, library, root, rng):
        self.library, self.rng = library, rng
        self.folder_id = library.folders.add(root)
        self.truths, self.places = {}, {}

    def add(self):
        rng = self.rng
        truth = Truth(rng.choices(WORDS, k=3), rng.choices(WORDS), rng.choice([None, *range(2015, 2021)]), {})
        content = rng.randbytes(16)
        place = self.folder_id, f"{truth.folder[0]}/{' '.join(truth.name)} 0{content.hex()}0.jpg".encode()
        metadata = Metadata(taken=truth.year and f"{truth.year}-03-04T05:06:07")
        photo_id = self.library.identities.save(None, Identity(content, 1, 1, 1))
        self.library.files.link(place, photo_id, (1, 1, 0), metadata)
        self.truths[photo_id], self.places[photo_id] = truth, place
        self.retag(photo_id)

    def retag(self, photo_id):
        tags = {
            word: self.rng.randrange(50, 100) / 100 for word in self.rng.sample(WORDS, self.rng.randrange(4))
        }
        self.truths[photo_id].tags = tags
        with self.library.catalog.write() as db:
            text = encode_tags(Tag(name, score, "annotator") for name, score in tags.items())
            db.execute("REPLACE INTO tags VALUES (?, 1, ?)", [photo_id, text])

    def delete(self, photo_id):
        self.library.files.drop([self.places[photo_id]])
        del self.truths[photo_id]

    def reject(self, photo_id):
        self.truths[photo_id].rejected.add(word := self.rng.choice(WORDS))
        self.library.corrections.set(word, [photo_id], False)

    def hide_or_show(self, photo_id):
        self.truths[photo_id].hidden ^= True
        self.library.corrections.hide_photos([photo_id], self.truths[photo_id].hidden)


@pytest.mark.parametrize("seed", [1, 2])
def test_results_equal_brute_force_after_deletions_and_updates(seed, tmp_path, monkeypatch):
    policy = replace(keyword_index.POLICY, most_photos=40, reader_writes_from=25)
    monkeypatch.setattr(keyword_index, "POLICY", policy)
    library = Library(tmp_path / "library")
    rng = random.Random(seed)
    (tmp_path / "root").mkdir()
    collection = Collection(library, tmp_path / "root", rng)
    changes = [collection.retag, collection.delete, collection.reject, collection.hide_or_show]
    queries_with_hits = 0
    for round_number in range(20):
        with library.catalog.write():
            for _ in range(rng.randrange(12) if round_number else 60):
                collection.add()
            for _ in range(rng.randrange(15)):
                rng.choice(changes)(rng.choice(sorted(collection.truths)))
        if rng.random() < 0.7:
            library.keywords.sync()
        for _ in range(15):
            text, score = random_query(rng)
            scores = {key: score(truth) for key, truth in collection.truths.items() if not truth.hidden}
            expected = {key: value for key, value in scores.items() if value}
            results = library.search(text, limit=1000)
            assert results.total == len(expected), text
            assert {hit.photo.id: hit.score for hit in results.hits} == pytest.approx(expected, abs=1e-3), (
                text
            )
            assert all(one.score >= other.score for one, other in pairwise(results.hits)), text
            assert library.search(text, limit=7, offset=3).hits == results.hits[3:10], text
            queries_with_hits += bool(expected)
    assert queries_with_hits > 200
    assert len(list(library.path.glob("keywords/*/*.segment"))) < 12
