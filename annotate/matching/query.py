"""The keypoints of an example, kept in more detail than a library can afford for every photo."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.detection import detect
from annotate.matching.keypoints import Keypoints
from annotate.matching.miniature import COLOUR_SIDE, miniature, planes
from annotate.matching.quantiser import WORDS, Quantiser
from annotate.tag import Box

EXAMPLE_AREA = 400 * 300
"""More than a library photo gets, since the object may fill only part of a snapshot."""
EXAMPLE_KEYPOINTS = 1000
ENLARGED = 64
"""A stored miniature is enlarged to this side before a box is cut from it."""
CHOICES = 5
"""Each keypoint looks under this many words, as noise often carries a descriptor into the next one."""


@dataclass(frozen=True, eq=False)
class View:
    """The example as it is, or its mirror image."""

    frames: Array
    vectors: Array
    words: Array
    """(n, CHOICES), as are the signatures."""
    signatures: Array
    extent: Array
    colours: Array
    """(8, 8, 3), as `planes` gives them."""
    mirrored: bool

    @cached_property
    def by_word(self) -> tuple[Array, Array]:
        """Places in the flattened `words`, sorted by word, and where each word's places start."""
        words = self.words.ravel()
        return np.argsort(words, kind="stable"), np.append(0, np.bincount(words, minlength=WORDS).cumsum())


Query = tuple[View, View]


def query_from_pixels(quantiser: Quantiser, pixels: Pixels) -> Query:
    frames, descriptors = detect(pixels, EXAMPLE_AREA, EXAMPLE_KEYPOINTS)
    colours = planes(miniature(pixels), COLOUR_SIDE)
    return _views(quantiser, frames, quantiser.project(descriptors), np.array(pixels.shape[1::-1]), colours)


def query_from_keypoints(quantiser: Quantiser, keypoints: Keypoints, box: Box) -> Query:
    """The part of a library photo that lies in a box, as if it had been cut out."""
    corner, size = np.reshape(box, (2, 2)) * keypoints.extent
    frames = keypoints.frames.copy()
    frames[:, :2] -= corner
    inside = ((frames[:, :2] >= 0) & (frames[:, :2] <= size)).all(axis=1)
    frames = frames[inside]
    frames[:, :3] /= size.max()
    vectors = quantiser.reconstruct(keypoints.words[inside], keypoints.signatures[inside])
    part = cut(planes(keypoints.miniature, ENLARGED), box)
    colours = cv2.resize(part, (COLOUR_SIDE, COLOUR_SIDE), interpolation=cv2.INTER_AREA)
    return _views(quantiser, frames, vectors, size, colours)


def cut(picture: Array, box: Box) -> Array:
    """What lies in the box: at least one pixel."""
    (left, top), (width, height) = (np.reshape(box, (2, 2)) * picture.shape[1::-1]).astype(int)
    return np.ascontiguousarray(picture[top : top + max(height, 1), left : left + max(width, 1)])


def _views(quantiser: Quantiser, frames: Array, vectors: Array, size: Array, colours: Array) -> Query:
    extent = size / size.max()

    def view(frames: Array, vectors: Array, colours: Array, mirrored: bool) -> View:
        words = quantiser.words(vectors, CHOICES)
        return View(frames, vectors, words, quantiser.signatures(vectors, words), extent, colours, mirrored)

    flipped = (frames * [-1, 1, 1, -1] + [extent[0], 0, 0, np.pi]).astype(np.float32)
    return view(frames, vectors, colours, False), view(
        flipped, quantiser.mirror(vectors), colours[:, ::-1], True
    )
