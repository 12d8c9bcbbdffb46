"""Checks both towers, in float32 and int8, against Transformers, and times them on one core.

    python -m benchmarks.towers --data DIR [--photos N] [--recall]

It needs torch, transformers, sentencepiece and protobuf, which Sightwords itself does not.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import SiglipImageProcessorPil, SiglipModel, SiglipTokenizer

from annotate.arrays import Array, Pixels, unit_rows
from annotate.siglip.store import REPOSITORY, REVISION, prepare_model
from annotate.siglip.towers import DIMENSIONS, TEXT_TOKENS, ImageTower, TextTower
from annotate.tables import read_table
from benchmarks.support import arguments, print_table
from indexer.files.decoding import decode

AWKWARD_TEXTS = ("dog", "Café  au LAIT!", "a 2019 e-bike's brakes", "word " * 100)


class Reference:
    def __init__(self) -> None:
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        self.model = SiglipModel.from_pretrained(REPOSITORY, revision=REVISION).eval()
        self.processor = SiglipImageProcessorPil.from_pretrained(REPOSITORY, revision=REVISION)
        self.tokenizer = SiglipTokenizer.from_pretrained(REPOSITORY, revision=REVISION)

    def photo(self, pixels: Pixels) -> Array:
        """The embedding, and under it the patch tokens."""
        seen = self.model.vision_model(**self.processor(images=pixels, return_tensors="pt"))
        return np.vstack([seen.pooler_output.numpy(), seen.last_hidden_state[0].numpy()])

    def text(self, text: str) -> Array:
        ids = self.tokenizer(text, padding="max_length", max_length=TEXT_TOKENS, truncation=True).input_ids
        return self.model.text_model(torch.tensor([ids])).pooler_output[0].numpy()


class Converted:
    def __init__(self, folder: Path) -> None:
        self.images, self.texts = ImageTower(folder), TextTower(folder)

    def photo(self, pixels: Pixels) -> Array:
        (tokens,) = self.images.tokens([pixels])
        return np.vstack([self.images.pool(tokens), tokens.reshape(-1, DIMENSIONS)])

    def text(self, text: str) -> Array:
        return self.texts.embed([text])[0]


def timed(function: Callable[..., Array], inputs: Sequence[object]) -> tuple[Array, str]:
    """The unit results, and the median milliseconds of processor time."""
    results, seconds = [], []
    for one in inputs:
        start = time.process_time()
        results.append(function(one))
        seconds.append(time.process_time() - start)
    return unit_rows(np.array(results)), f"{1000 * np.median(seconds):.0f}"


def agreement(ours: Array, theirs: Array) -> str:
    cosines = (ours * theirs).sum(axis=-1)
    return f"{cosines.mean():.4f} ({np.percentile(cosines, 1):.4f})"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--photos", type=int, default=24)
    parser.add_argument(
        "--recall", action="store_true", help="also rank all the Flickr photos by each caption"
    )
    options = parser.parse_args()
    flickr = options.data / "flickr"
    rows = read_table(flickr / "captions.csv", ("path", "caption"))
    photos = [decode(flickr / row["path"]).pixels for row in rows[: options.photos]]
    texts = [*(row["caption"] for row in rows[: options.photos]), *AWKWARD_TEXTS]
    builds = {precision: Converted(prepare_model(precision=precision)) for precision in ("float32", "int8")}

    reference = Reference()
    (seen, photo_ms), (read, text_ms) = timed(reference.photo, photos), timed(reference.text, texts)
    table = [["Transformers", "", "", "", photo_ms, text_ms]]
    for name, towers in builds.items():
        (images, photo_ms), (phrases, text_ms) = timed(towers.photo, photos), timed(towers.text, texts)
        pairs = (images[:, 0], seen[:, 0]), (images[:, 1:], seen[:, 1:]), (phrases, read)
        table.append([name, *(agreement(*pair) for pair in pairs), photo_ms, text_ms])
    print("Cosines with Transformers: the mean (and the first percentile).\n")
    print_table(["build", "photo", "patch tokens", "text", "ms a photo", "ms a text"], table)
    if options.recall:
        recalls = []
        for name, towers in builds.items():
            images = np.vstack([towers.images.embed([decode(flickr / row["path"]).pixels]) for row in rows])
            cosines = towers.texts.embed([row["caption"] for row in rows]) @ images.T
            recalls.append([name, float(np.mean(cosines.argmax(axis=1) == np.arange(len(rows))))])
        print_table(["build", "Flickr recall at 1, embeddings alone"], recalls)


if __name__ == "__main__":
    main()
