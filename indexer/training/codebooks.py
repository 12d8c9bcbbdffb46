"""Learns codebooks from a folder of photos. They need no labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotate.arrays import Pixels
from annotate.codebook import Codebook, needs_model, write_codebooks
from annotate.errors import SightwordsError
from annotate.features.kinds import extractor_type
from annotate.siglip.store import prepare_model
from indexer.files.scanning import scan
from indexer.records import Progress, no_progress
from indexer.training.describing import read_pictures

DEFAULT_KINDS = ("keypoints", "sift", "full")
MOST_PHOTOS = 5000
"""No kind keeps descriptors from more, so a larger folder is sampled before any photo is read."""


@dataclass(frozen=True)
class Learned:
    codebooks: tuple[Codebook, ...]
    photos: int
    failed: dict[Path, str]

    @property
    def data(self) -> bytes:
        """The codebook file."""
        return write_codebooks(self.codebooks)


def train_codebooks(
    folder: Path,
    kinds: Sequence[str] = DEFAULT_KINDS,
    model_dir: Path | None = None,
    progress: Progress = no_progress,
) -> Learned:
    if not folder.is_dir():
        raise SightwordsError(f"{folder} is not a folder.")
    found = scan(str(folder.absolute()), follow_links=True)
    if not found.files:
        raise SightwordsError(f"{folder} has no photos. {found.unreadable.get('', '')}".strip())
    photos = [folder / path for path in sorted(found.files)][:: math.ceil(len(found.files) / MOST_PHOTOS)]
    if any(map(needs_model, kinds)):
        # First, so that a failed download does not throw away minutes of other work.
        model_dir = prepare_model(model_dir, progress)
    failed: dict[Path, str] = {}

    def pictures(kind: str) -> Iterator[Pixels]:
        yield from read_pictures(photos, f"Reading photos for the {kind} codebook", failed, progress)
        if len(failed) == len(photos):
            raise SightwordsError(f"No photo in {folder} can be read. {photos[0].name}: {failed[photos[0]]}")
        progress(f"Learning the {kind} codebook", 0, 0)

    codebooks = [
        extractor_type(kind).train_codebook(pictures(kind), model_dir) for kind in dict.fromkeys(kinds)
    ]
    unlisted = {folder / path: reason for path, reason in found.unreadable.items()}
    return Learned(tuple(codebooks), len(photos) - len(failed), failed | unlisted)
