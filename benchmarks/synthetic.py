"""Grows a real library to any size by perturbing its photos' stored features.

The real photos stay among the made ones, so examples and phrases have true matches. Made photos have no
thumbnails; each has a file of one byte, or none, and a few have a second copy.
"""

import json
import os
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from annotate.description import quantise_direction
from annotate.matching.keypoints import Keypoints
from annotate.tables import read_table
from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import place_of
from indexer.jobs.stacking import Stacking
from indexer.library import Library
from indexer.metadata import Metadata, Person
from indexer.records import IndexReport

SOURCES = (
    "assorted",
    "flickr/images",
    "imagenette/test",
    "covers/reference",
    "buildings",
    "camera",
    "msrc/*/images",
)
BATCH = 5000
FOLDER_PHOTOS = 200
COPIED_EVERY = 100
CACHED_PAGES = 16_384
"""Random content hashes touch every page of their index."""
MTIME_NS = 1_600_000_000 * 10**9
# Many of these are ordinary words too.
GIVEN_NAMES = "Anna Tom Rose Bill May Mark Summer Hunter Sandy Daisy Will Zoë".split()  # noqa: SIM905
SURNAMES = "Berg Novak Brown White Green Young Hill Field Park Wood Black Chen".split()  # noqa: SIM905


def made_up_metadata(album: int, number: int) -> Metadata:
    """Every second album is from a real place but for a few photos, and every third photo is of someone."""
    name = f"{GIVEN_NAMES[number // 3 % 12]} {SURNAMES[number // 36 % 12]}"
    return replace(
        _places()[album // 2 % len(_places())] if album % 2 and number % 20 != 10 else Metadata(),
        taken=f"{2000 + album % 26}-{1 + album % 12:02}-{1 + number % 28:02}"
        # An album of the same month has another time, or its photos would be looked at as possible stacks.
        f"T{album // 156 % 24:02}:{number % 60:02}:{album // 3744 * 5 % 60:02}",
        taken_source="exif",
        taken_precision="second",
        camera=f"Camera M{album % 9}",
        people=() if number % 3 else (Person(name, (0.4, 0.3, 0.05 + number % 11 / 50, 0.2)),),
        rating=None if number % 7 else 1 + number % 5,
    )


@cache
def _places() -> list[Metadata]:
    rows = read_table(Path(__file__).with_name("spots.csv"), ["latitude", "longitude"])
    spots = [(float(row["latitude"]), float(row["longitude"])) for row in rows]
    return [with_places(Metadata(latitude=spot[0], longitude=spot[1]), place_of(*spot)) for spot in spots]


def real_library(data: Path, work: Path) -> Path:
    path = work / "real"
    if not path.exists():
        library = Library(path)
        library.index([folder for source in SOURCES for folder in sorted(data.glob(source))])
        library.close()
    return path


def grown_library(real: Path, size: int, with_files: bool) -> Path:
    """Beside the real one, and kept for the next run."""
    path, root = real.with_name(f"library-{size}"), real.with_name(f"photos-{size}")
    if not path.exists():
        shutil.copytree(real, path)
    root.mkdir(exist_ok=True)
    library = Library(path)
    maker = _Maker(library, root, with_files)
    while (count := library.count()) < size:
        with library.catalog.write() as db:
            for number in range(count, min(count + BATCH, size)):
                maker.add(number)
            db.execute("UPDATE models SET tagged_through = ?", [library.store.latest_serial()])
            library.catalog.set_setting("learned", library.catalog.setting("learned") | {"photos": size})
            library.catalog.set_setting("learned_through", library.store.latest_serial())
    Stacking(library.catalog, library.pictures.thumbnail, IndexReport()).catch_up()
    library.sync_indexes()
    library.close()
    return path


class _Maker:
    def __init__(self, library: Library, root: Path, with_files: bool) -> None:
        self._library, self._root, self._with_files = library, root, with_files
        self._folder_id = library.folders.add(root)
        self._random = np.random.default_rng(library.count())
        sql = "SELECT DISTINCT photo_id FROM files WHERE folder_id != ?"
        self._ids = [photo_id for (photo_id,) in library.catalog.read(sql, [self._folder_id])]
        self._keys = [library.store.active[name] for name in ("scene", "keypoints")]
        self._descriptions = library.store.descriptions(self._ids)
        records = library.store.records(self._keys[1], self._ids)
        self._keypoints = {photo_id: Keypoints.from_bytes(record) for photo_id, record in records.items()}
        self._tags = {each: self._stored_tags(each) for each in self._ids}
        later = set(library.store.active.values()).difference(self._keys)
        self._later_records = {key: library.store.records(key, self._ids) for key in later}
        library.catalog.read(f"PRAGMA cache_size = {CACHED_PAGES}")

    def _stored_tags(self, photo_id: int) -> dict[int, list[list]]:
        rows = self._library.catalog.read("SELECT model_id, tags FROM tags WHERE photo_id = ?", [photo_id])
        return {model_id: json.loads(text) for model_id, text in rows}

    def add(self, number: int) -> None:
        random, db = self._random, self._library.catalog.connection
        source, other = (self._ids[each] for each in random.integers(len(self._ids), size=2))
        keypoints = self._keypoints_of(source, other)
        photo_id = db.execute(
            "INSERT INTO photos (content, width, height, size) VALUES (?, ?, ?, 1)",
            [random.bytes(16), *keypoints.shape.tolist()],
        ).lastrowid
        self._add_files(photo_id, number)
        db.execute(
            "INSERT INTO miniatures VALUES (?, ?, ?)",
            [photo_id, keypoints.miniature.tobytes(), random.bytes(16)],
        )
        for model_id, tags in self._tags[source].items():
            powers = random.uniform(0.8, 1.25, len(tags)).tolist()
            rows = [
                [row[0], round(row[1] ** power, 4), *row[2:]] for row, power in zip(tags, powers, strict=True)
            ]
            text = json.dumps(rows, separators=(",", ":"))
            db.execute("INSERT INTO tags VALUES (?, ?, ?)", [photo_id, model_id, text])
        records = dict(zip(self._keys, (self._description(source, other), keypoints.to_bytes()), strict=True))
        records |= {key: own[source] for key, own in self._later_records.items() if source in own}
        db.executemany(
            "INSERT INTO features (photo_id, analyser, data) VALUES (?, ?, ?)",
            [(photo_id, *record) for record in records.items()],
        )

    def _add_files(self, photo_id: int, number: int) -> None:
        album = number // FOLDER_PHOTOS
        own = f"{2000 + album % 26}/album {album}/IMG_{number % 10_000:04}.jpg"
        metadata = made_up_metadata(album, number).to_json()
        for relative in [own] if number % COPIED_EVERY else [own, f"backup/IMG_{number}.jpg"]:
            if self._with_files:
                (self._root / relative).parent.mkdir(parents=True, exist_ok=True)
                (self._root / relative).write_bytes(b"-")
                os.utime(self._root / relative, ns=(MTIME_NS, MTIME_NS))
            self._library.catalog.connection.execute(
                "INSERT INTO files VALUES (?, ?, ?, 1, ?, 0, ?)",
                [self._folder_id, relative.encode(), photo_id, MTIME_NS, metadata],
            )

    def _description(self, source: int, other: int) -> bytes:
        """About as far from its source as two photos of one kind of thing are from each other."""
        description = self._descriptions[source]
        noise = self._random.standard_normal(len(description.embedding)) / np.sqrt(len(description.embedding))
        vector = description.vector + 0.3 * self._descriptions[other].vector + 0.5 * noise
        return replace(description, embedding=quantise_direction(vector)).to_bytes()

    def _keypoints_of(self, source: int, other: int) -> Keypoints:
        """Real words, so that lists have real lengths, with signatures and places that match nothing."""
        random, own = self._random, self._keypoints[source]
        pooled = np.concatenate([own.words, self._keypoints[other].words])
        count = len(own.words)
        return replace(
            own,
            words=np.sort(random.permutation(pooled)[:count]),
            signatures=random.integers(0, 2**64, count, np.uint64),
            geometry=own.geometry[:, random.permutation(count)],
            miniature=random.permutation(own.miniature),
        )
