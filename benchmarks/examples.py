"""Search by example: phone shots, crops, examples that are not in the library, and similar scenes.

Objects are searched for in `auto` mode, among the covers and buildings alone and then among other photos too.
The settings of similar scenes were chosen on Imagenette's training photos.
"""

import io
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from annotate.features.kinds import DEFAULT_FEATURES, FEATURE_SETS
from benchmarks.support import arguments, print_table
from indexer.library import Library
from indexer.records import IndexOptions

TARGETS = ("covers/reference", "buildings")
DISTRACTORS = ("imagenette", "flickr", "assorted/train", "msrc", "camera")
MASKS = ("masks",)
SCENE_DEPTH = 20

Case = tuple[bytes, Path]
"""An example, and the photo that it should find."""


def shots(data: Path) -> list[Case]:
    return [
        (path.read_bytes(), data / "covers" / "reference" / f"{path.stem.partition('-')[0]}.jpg")
        for path in sorted((data / "covers" / "queries").glob("*.jpg"))
    ]


def crops(data: Path, seed: int) -> list[Case]:
    """From anywhere in each photo, plain sky included. Turning a crop leaves its corners black."""
    random, cases = np.random.default_rng(seed), []
    for path in sorted((data / "buildings").glob("*.jpg")):
        photo = Image.open(path).convert("RGB")
        size = np.array(photo.size) * np.sqrt(random.uniform(0.10, 0.25))
        corner = random.uniform(0, photo.size - size)
        crop = photo.crop((*corner, *(corner + size))).rotate(
            random.uniform(-25, 25), Image.Resampling.BICUBIC
        )
        buffer = io.BytesIO()
        crop.save(buffer, "JPEG", quality=50)
        cases.append((buffer.getvalue(), path))
    return cases


def is_first(library: Library, example: bytes, truth: Path) -> bool:
    return str(truth) in library.examples.similar(example, limit=1).hits[0].photo.paths


def is_verified(library: Library, example: bytes, query: str) -> bool:
    return library.examples.similar(example, query=query, limit=1).hits[0].outline is not None


def row(measure: str, outcomes: Sequence[bool]) -> tuple[str, str, float]:
    return measure, f"{sum(outcomes)} of {len(outcomes)}", float(np.mean(outcomes))


def same_object(library: Library, data: Path, seed: int) -> Iterator[tuple[str, str, float]]:
    among = f"among {library.count():,}"
    found, absent = [], []
    for example, truth in shots(data):
        found.append(is_first(library, example, truth))
        absent.append(is_verified(library, example, f"-(folder:reference name:{truth.stem})"))
    yield row(f"phone shots {among}, top-1", found)
    yield row(f"crops {among}, top-1", [is_first(library, *case) for case in crops(data, seed)])
    yield row(f"phone shots with their cover left out, {among}, verified", absent)


def absent_objects(library: Library, data: Path) -> Iterator[tuple[str, str, float]]:
    paths = sorted((data / "assorted" / "test").glob("*.jpg"))
    firsts = [library.examples.similar(path, limit=1).hits[0] for path in paths]
    among = f"assorted/test among {library.count():,}"
    yield row(f"{among}, verified", [hit.outline is not None for hit in firsts])
    yield row(f"{among}, led by a “perhaps”", [hit.why.startswith("perhaps") for hit in firsts])


def scenes(library: Library) -> Iterator[tuple[str, str, float]]:
    """Each photo is the example in turn, and the others of its class are right."""
    photos = library.photos.many(library.photos.ids())
    classes = np.array([Path(photo.path).parent.name for photo in photos])
    vectors = library.visual.vector_index().vectors(photo.id for photo in photos)
    nearest = np.argsort(2 * np.eye(len(photos)) - vectors @ vectors.T, axis=1)[:, :SCENE_DEPTH]
    yield row("Imagenette test, precision at 20, embedding alone", (classes == classes[nearest].T).ravel())
    right = [
        Path(hit.photo.path).parent.name == wanted
        for photo, wanted in zip(photos, classes, strict=True)
        for hit in library.examples.similar(photo.id, mode="scene", limit=SCENE_DEPTH).hits
    ]
    yield row("Imagenette test, precision at 20, `scene`", right)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--features", choices=FEATURE_SETS, default=DEFAULT_FEATURES)
    parser.add_argument("--libraries", type=Path, help="keep the three libraries here, for the next run")
    parser.add_argument("--seed", type=int, default=0, help="chooses the crops")
    given = parser.parse_args()
    data = given.data.resolve()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:

        def indexed(name: str, *folders: str) -> Library:
            library = Library(Path(given.libraries or scratch) / f"{given.features}-{name}")
            library.index(
                [data / folder for folder in folders],
                IndexOptions(given.features, text="none", excluded=MASKS),
            )
            return library

        header = (f"`{given.features}`", "count", "figure")
        print_table(header, same_object(indexed("targets", *TARGETS), data, given.seed))
        print_table(header, scenes(indexed("scenes", "imagenette/test")))
        large = indexed("all", *TARGETS, *DISTRACTORS)
        print_table(header, [*same_object(large, data, given.seed), *absent_objects(large, data)])


if __name__ == "__main__":
    main()
