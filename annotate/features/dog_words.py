"""The annotation paper's words: SIFT at difference-of-Gaussians keypoints, and a k-means vocabulary."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from annotate.arrays import Array, Pixels, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.kmeans import Vocabulary, learn_centroids
from annotate.matching.detection import SIFT_LENGTH, detect
from annotate.sampling import even_sample
from annotate.segmentation import segment, undivided

WORDS = 1000
AREA = 320 * 240
MAX_KEYPOINTS = 600
SAMPLE_PHOTOS = 600
"""The paper learned its vocabulary from 60 photos of each of its ten classes."""


class DogWords:
    def __init__(self, codebook: Codebook, model_dir: Path | None = None) -> None:
        self._vocabulary = Vocabulary(codebook.arrays["centroids"])

    def describe(self, photos: Sequence[Pixels], regions: bool = True) -> list[Description]:
        return [self._describe(pixels, (segment if regions else undivided)(pixels)) for pixels in photos]

    def _describe(self, pixels: Pixels, region_map: Array) -> Description:
        frames, descriptors = detect(pixels, AREA, MAX_KEYPOINTS)
        height, width = pixels.shape[:2]
        positions = (frames[:, :2] * max(height, width) / (width, height) * 256).clip(0, 255)
        words = self._vocabulary.nearest(unit_rows(descriptors)).astype(np.uint16)[:, None]
        return Description(words, region_map, np.zeros(0, np.int8), positions.astype(np.uint8))

    @classmethod
    def train_codebook(cls, photos: Iterable[Pixels], model_dir: Path | None = None) -> Codebook:
        found = even_sample((detect(pixels, AREA, MAX_KEYPOINTS)[1] for pixels in photos), SAMPLE_PHOTOS)
        sample = np.concatenate([np.zeros((0, SIFT_LENGTH), np.uint8), *found])
        if not len(sample):
            raise SightwordsError("These photos have no keypoints to learn visual words from.")
        return Codebook("dog", {"centroids": learn_centroids(unit_rows(sample), WORDS).astype(np.float16)})
