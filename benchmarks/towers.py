"""Checks both towers, in float32 and int8, against Transformers, and times them on one core.

    python -m benchmarks.towers --data DIR --reference PYTHON [--model NAME] [--photos N]

PYTHON belongs to another environment, with torch, transformers, pillow, sentencepiece and protobuf:
Transformers needs an older `tokenizers` than Sightwords does.
"""

import json
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels, unit_rows
from annotate.siglip.models import DEFAULT_MODEL, MODELS, ImageTextModel
from annotate.siglip.store import prepare_model
from annotate.siglip.towers import DIMENSIONS, ImageTower, TextTower
from annotate.tables import read_table
from benchmarks.support import arguments, print_table
from indexer.files.decoding import decode

AWKWARD_TEXTS = (
    "dog", "Café au LAIT!", "a 2019 e-bike's brakes", " ".join(["word"] * 100), "йога", "Straße", "İstanbul",
    "ΟΔΟΣ", "犬と猫", "강아지", "สุนัข", "कुत्ता", "כלב", "chó con", "🐕", "🏖️", "👩🏽‍🚒", "🇨🇿 🍺", "𒀀",
)  # fmt: skip
PRECISIONS = ("float32", "int8")


@dataclass(frozen=True)
class Outputs:
    photos: Array
    """For each photo: its embedding, and under it the patch tokens."""
    texts: Array
    token_ids: Array
    """Of the texts that are only tokenised."""
    seconds: Sequence[float]
    """Of processor time, for a photo and for a text."""


def reference(
    python: str,
    model: ImageTextModel,
    photos: Sequence[Pixels],
    texts: Sequence[str],
    more_texts: Sequence[str],
) -> Outputs:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "photos.npz"), *photos)
        Path(folder, "texts.json").write_text(json.dumps(texts))
        Path(folder, "more_texts.json").write_text(json.dumps(more_texts))
        script = Path(__file__).with_name("towers_reference.py")
        subprocess.run([python, "-P", script, folder, model.repository, model.revision], check=True)
        with np.load(Path(folder, "reference.npz")) as arrays:
            return Outputs(**arrays)


def converted(
    folder: Path,
    model: ImageTextModel,
    photos: Sequence[Pixels],
    texts: Sequence[str],
    more_texts: Sequence[str],
) -> Outputs:
    image_tower, text_tower = ImageTower(folder, model), TextTower(folder, model)
    start = time.process_time()
    seen = [np.vstack([image_tower.pool(t), t.reshape(-1, DIMENSIONS)]) for t in image_tower.tokens(photos)]
    middle = time.process_time()
    read = text_tower.embed(texts)
    seconds = (middle - start) / len(photos), (time.process_time() - middle) / len(texts)
    return Outputs(
        np.array(seen), read, np.array([text_tower.token_ids(text) for text in more_texts]), seconds
    )


def comparison(ours: Outputs, theirs: Outputs) -> list[str]:
    images = (unit_rows(ours.photos) * unit_rows(theirs.photos)).sum(axis=-1)
    texts = (unit_rows(ours.texts) * unit_rows(theirs.texts)).sum(axis=-1)
    cosines = [f"{c.mean():.4f} ({np.percentile(c, 1):.4f})" for c in (images[:, 0], images[:, 1:], texts)]
    alike = (ours.token_ids == theirs.token_ids).all(axis=1)
    return [*cosines, f"{alike.sum()} of {len(alike)}"] + [
        f"{1000 * seconds:.0f}" for seconds in ours.seconds
    ]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--reference", metavar="PYTHON", required=True)
    parser.add_argument("--photos", type=int, default=24)
    parser.add_argument("--model", choices=MODELS, default=DEFAULT_MODEL.name)
    options = parser.parse_args()
    model = MODELS[options.model]
    held_out = sorted((options.data / "assorted" / "test").glob("*.jpg"))
    photos = [decode(file).pixels for file in held_out[:: len(held_out) // options.photos][: options.photos]]
    translated = read_table(options.data / "flickr" / "languages.csv", ("caption",))
    # Sightwords also joins runs of spaces and composes accents, so Transformers is given tidy texts.
    sentences = [" ".join(unicodedata.normalize("NFC", row["caption"]).split()) for row in translated]
    texts = [*sentences[:: len(sentences) // options.photos], *AWKWARD_TEXTS]
    more_texts = [*sentences, *AWKWARD_TEXTS]

    folders = {precision: prepare_model(precision=precision, model=model) for precision in PRECISIONS}
    theirs = reference(options.reference, model, photos, texts, more_texts)
    runs = {"Transformers": theirs} | {
        name: converted(path, model, photos, texts, more_texts) for name, path in folders.items()
    }
    print("Cosines with Transformers: the mean (and the first percentile).\n")
    print_table(
        ["build", "photo", "patch tokens", "text", "same tokens", "ms a photo", "ms a text"],
        ([name, *comparison(run, theirs)] for name, run in runs.items()),
    )


if __name__ == "__main__":
    main()
