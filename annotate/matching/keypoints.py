"""What is kept of a photo for finding the same object in it, and for finding its copies."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from annotate.arrays import Array, Pixels, pack, unpack
from annotate.codebook import Codebook
from annotate.matching.detection import SIFT_LENGTH, detect
from annotate.matching.miniature import miniature
from annotate.matching.quantiser import Quantiser, learn_codebook
from annotate.sampling import even_sample

PHOTO_AREA = 256 * 192
"""A quarter of a working picture: the finest octave is the first detail that a copy or a snapshot loses."""
PHOTO_KEYPOINTS = 300
"""Each takes 13 bytes in the catalog and 6 in the inverted file."""
TRAINING_KEYPOINTS = 500
TRAINING_PHOTOS = 5000
SIZE_STEPS = 6
"""Diameters are stored in this many steps an octave."""


@dataclass(frozen=True, eq=False)
class Keypoints:
    words: Array
    """uint16 (n,), ascending."""
    signatures: Array
    """uint64 (n,)."""
    geometry: Array
    """uint8 (4, n): x and y in 256ths of the photo, steps of diameter, and angle in 256ths of a turn."""
    shape: Array
    """uint16 (2,): the width and height of the picture that was described."""
    miniature: Array
    """uint8: see `annotate.matching.miniature`."""

    @property
    def extent(self) -> Array:
        """Width and height in units of the longer side."""
        extent: Array = self.shape / self.shape.max()
        return extent

    @cached_property
    def frames(self) -> Array:
        """(n, 4), as `detect` gave them."""
        frames = np.add(self.geometry.T, (0.5, 0.5, 0, 0))
        frames *= (*self.extent / 256, -1 / SIZE_STEPS, math.tau / 256)
        frames[:, 2] = np.exp2(frames[:, 2])
        return np.ascontiguousarray(frames, np.float32)

    def to_bytes(self) -> bytes:
        # The gaps between sorted words, high bytes apart from low, compress to little over a byte each.
        gaps = np.diff(self.words, prepend=0).astype("<u2").view(np.uint8).reshape(-1, 2).T
        return pack(gaps, self.geometry, self.miniature, self.shape, self.signatures)

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        gaps, geometry, small, shape, signatures = unpack(record)
        words = np.cumsum(gaps[0] + 256 * gaps[1].astype(np.uint16), dtype=np.uint16)
        return cls(words, signatures, geometry, shape, small)


def _geometry_of(frames: Array, extent: Array) -> Array:
    places = np.clip(frames[:, :2] / extent * 256, 0, 255)
    sizes = np.clip(np.rint(-SIZE_STEPS * np.log2(frames[:, 2])), 0, 255)
    angles = np.rint(frames[:, 3] * (256 / math.tau)) % 256
    return np.vstack([places.T, sizes, angles]).astype(np.uint8)


class KeypointWords:
    def __init__(self, codebook: Codebook, model_dir: Path | None = None) -> None:
        self.quantiser = Quantiser(codebook)

    def describe(self, photos: Sequence[Pixels]) -> list[Keypoints]:
        return [self._describe(pixels) for pixels in photos]

    def _describe(self, pixels: Pixels) -> Keypoints:
        frames, descriptors = detect(pixels, PHOTO_AREA, PHOTO_KEYPOINTS)
        vectors = self.quantiser.project(descriptors)
        words = self.quantiser.words(vectors)
        order = np.argsort(words[:, 0], kind="stable")
        shape = np.array(pixels.shape[1::-1], np.uint16)
        return Keypoints(
            words[order, 0],
            self.quantiser.signatures(vectors, words)[order, 0],
            _geometry_of(frames[order], shape / shape.max()),
            shape,
            miniature(pixels),
        )

    @classmethod
    def train_codebook(cls, photos: Iterable[Pixels], model_dir: Path | None = None) -> Codebook:
        found = (detect(pixels, PHOTO_AREA, TRAINING_KEYPOINTS)[1] for pixels in photos)
        sample = np.concatenate([np.zeros((0, SIFT_LENGTH), np.uint8), *even_sample(found, TRAINING_PHOTOS)])
        return learn_codebook(np.random.default_rng(0).permutation(sample))
