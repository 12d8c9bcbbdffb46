"""What every analyser declares.

An analyser finds parts in a picture: its regions and windows, its keypoints, its lines of text. All that
it finds in one photo is one record. Importing an analyser loads nothing heavy: only `load` does.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from annotate.arrays import Array, Pixels
from annotate.codebook import Codebook, kind_of, shipped_codebook
from annotate.description import Description
from annotate.features.kinds import extractor
from indexer.records import Line, Photo, Progress


@dataclass(frozen=True, eq=False)
class Version:
    """An analyser with its model and its codebook."""

    analyser: str
    key: str
    """Equal keys mean equal records. It starts with a word and a hyphen, and is safe as a folder's name."""
    codebook: Codebook | None = None


@dataclass(frozen=True)
class Wishes:
    """What an analyser chooses its version from."""

    features: str
    """The feature set."""
    codebooks: Mapping[str, Codebook]
    """Those given with this run, by kind."""
    earlier: Sequence[str]
    """The keys that this analyser has in the library, the latest choice first."""
    chosen: Mapping[str, str]
    """The keys of the analysers above it in the table."""
    setting: Callable[[str], Any]
    """The value of a remembered option, or None."""


class Findings(Protocol):
    def to_bytes(self) -> bytes:
        """A zlib stream, such as `annotate.arrays.pack` makes: its checksum is how damage is found."""


class Describer(Protocol):
    def describe(self, photos: Sequence[Pixels]) -> Sequence[Findings]:
        """Deterministic, and the same whatever else is in the batch."""


class DuePhoto(NamedTuple):
    photo: Photo
    scenes: Sequence[Description]
    """The still's, or that of one frame of a video. Empty if its features could not be computed."""


class Plan(NamedTuple):
    promise: float
    """Photos with more go first."""
    side: int
    """The longer side of the picture that this photo needs."""
    seconds: tuple[float, ...] = ()
    """Of a video, the frames that are worth it. Each frame is planned as a photo, and this sums them up."""


@dataclass(frozen=True)
class Triage:
    """How an analyser that is too costly for every photo spends its time. It needs a priority of its own."""

    option: str
    """The remembered option that says how much it takes on."""
    plan: Callable[[Sequence[DuePhoto], Codebook, Any], Sequence[Plan | None]]
    """Is also given the scenes' codebook and the option's value. None passes a photo over."""
    passed_over: bytes
    """The record of such a photo."""
    in_full: tuple[str, ...] = ()
    """The option's values with which a video is taken whole, where others take it in part."""


def prepare_model_of(version: Version, model_dir: Path | None, progress: Progress) -> None:
    """Download and convert the image-text model that the version's codebook needs, if any."""
    if version.codebook and version.codebook.model:
        from annotate.siglip.store import prepare_model

        prepare_model(model_dir, progress, model=version.codebook.model)


@dataclass(frozen=True)
class Analyser:
    name: str
    activity: str
    """What it does, for a person who waits: "reading text"."""
    priority: int
    """Those with the lowest run together on each new file.

    The others follow in later passes, in this order.
    """
    choose: Callable[[Wishes], str | Codebook | None]
    """The key of the version to use, or a new codebook, whose key that is. None switches the analyser off."""
    load: Callable[[Version, Path | None], Describer]
    """Runs once in each worker, and is given the folder of local models."""
    prepare: Callable[[Version, Path | None, Progress], None] = prepare_model_of
    """Runs before any worker starts."""
    side: int | None = None
    """The longer side of the pictures that it needs. None is the working size."""
    on_thumbnails: bool = False
    """It is shown a still's thumbnail. So it can wait until many new photos are searchable, and no original
    is then read again.
    """
    batch: int | None = None
    """The most files to send a worker at once, where each takes long or fills much memory."""
    triage: Triage | None = None
    adds_to: str | None = None
    """The analyser whose codebook it shares, and whose taggers read its records too.

    Its key is then its name, a hyphen, and the other's key.
    """
    vectors: Callable[[bytes], Array] | None = None
    """For the vector index: a record's parts, as int8 rows."""
    words: Callable[[bytes], Array] | None = None
    """A record's visual words. The vector index counts the photos that use each."""
    windows: Callable[[bytes], Array] | None = None
    """For the vector index: the codes of a record's windows, however many."""
    has_keypoints: bool = False
    """Its records are `Keypoints`, for the inverted file."""
    lines: Callable[[bytes], Sequence[Line]] | None = None
    """For the keyword index: a record's lines of words."""


def shared_key(analyser: Analyser, key: str) -> str:
    """The key under which its codebook is kept."""
    return key.removeprefix(f"{analyser.name}-") if analyser.adds_to else key


def choose_codebook(kind: str, wishes: Wishes) -> str | Codebook:
    """One given with this run, else the one that the library has, else the shipped one."""
    earlier = next((key for key in wishes.earlier if kind_of(key) == kind), None)
    return wishes.codebooks.get(kind) or earlier or shipped_codebook(kind)


def load_extractor(version: Version, model_dir: Path | None) -> Describer:
    assert version.codebook
    return extractor(version.codebook, model_dir)
