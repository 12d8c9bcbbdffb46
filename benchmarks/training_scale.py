"""Fits the tuned annotator to synthetic descriptions of many photos and classes. Describing is not timed."""

import argparse
import time
import tracemalloc

import numpy as np

from annotate.codebook import shipped_codebook
from annotate.description import Description, quantise_direction
from annotate.learning.fitting import train_annotator
from annotate.learning.model_file import write_model
from benchmarks.support import print_table

TEST_PHOTOS = 2000
NOISE = 3.0
"""Against the spread of the classes."""


def synthesise(codebook, labels):
    random = np.random.default_rng(0)
    size, words = len(codebook.arrays["photo_axes"]), len(codebook.arrays["centroids"])
    spectrum = np.arange(1, size + 1) ** -0.3
    centres = random.normal(size=(labels.max() + 1, size))
    region_map = np.zeros((1, 1), np.uint8)
    return [
        Description(
            random.integers(words, size=(22, 22, 2), dtype=np.uint16),
            region_map,
            quantise_direction(random.normal(centres[label], NOISE) * spectrum),
        )
        for label in labels
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=50_000)
    parser.add_argument("--classes", type=int, default=100)
    options = parser.parse_args()
    codebook, photos = shipped_codebook("sift"), options.photos
    labels = np.arange(photos + TEST_PHOTOS) % options.classes
    descriptions = synthesise(codebook, labels)
    targets = np.where(np.eye(options.classes)[labels[:photos]], 1, -1).astype(np.int8)

    tracemalloc.start()
    start = time.process_time()
    annotator = train_annotator(
        codebook, descriptions[:photos], list(map(str, range(options.classes))), targets
    )
    fitted, peak = time.process_time(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    scores = annotator.scores(descriptions[photos:])
    row = {
        "photos": photos,
        "classes": options.classes,
        "fitting, CPU seconds": round(fitted - start),
        "memory, MB": peak >> 20,
        "tagging, CPU ms a photo": (time.process_time() - fitted) * 1000 / TEST_PHOTOS,
        "model, MB": len(write_model(annotator)) >> 20,
        "accuracy": float(np.mean(scores.argmax(axis=1) == labels[photos:])),
    }
    print_table(list(row), [list(row.values())])


if __name__ == "__main__":
    main()
