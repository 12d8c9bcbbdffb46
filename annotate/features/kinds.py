"""The kinds of visual word, in one table. Each is imported when first used, to keep start-up short."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

from annotate.arrays import Pixels
from annotate.codebook import Codebook
from annotate.description import Description

FEATURE_SETS = ("full", "sift")
DEFAULT_FEATURES = "full"

KINDS = {
    "full": ("annotate.features.patch_words", "PatchWords"),
    "sift": ("annotate.features.dense.words", "DenseWords"),
    "dog": ("annotate.features.dog_words", "DogWords"),
    "keypoints": ("annotate.matching.keypoints", "KeypointWords"),
}


class Features(Protocol):
    """`Keypoints` for the kind "keypoints", and a `Description` for the others."""

    def to_bytes(self) -> bytes: ...


class Extractor(Protocol):
    def __init__(self, codebook: Codebook, model_dir: Path | None = None) -> None: ...

    def describe(self, photos: Sequence[Pixels]) -> Sequence[Features]:
        """Deterministic, safe to call from several threads, and the same whatever else is in the batch."""

    @classmethod
    def train_codebook(cls, photos: Iterable[Pixels], model_dir: Path | None = None) -> Codebook:
        """Seeded. Reads the photos once, and keeps a bounded sample of their descriptors."""


class WordExtractor(Extractor, Protocol):
    """Every kind but "keypoints"."""

    def describe(self, photos: Sequence[Pixels], regions: bool = True) -> Sequence[Description]:
        """Without `regions` it is quicker, and serves annotators only: each photo is one region."""


def extractor_type(kind: str) -> type[Extractor]:
    module, name = KINDS[kind]
    found: type[Extractor] = getattr(import_module(module), name)
    return found


def extractor(codebook: Codebook, model_dir: Path | None = None) -> Extractor:
    return extractor_type(codebook.kind)(codebook, model_dir)
