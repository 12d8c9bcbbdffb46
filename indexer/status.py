"""The state of a library: its folders, models, jobs and health."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from indexer.records import TextScope

Origin = Literal["installed", "learned", "taught"]


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    """update, rebuild, retrain or retag."""
    state: str
    """running, done, failed, cancelled or interrupted."""
    holder: str
    started: float
    finished: float | None
    stage: str
    done: int
    total: int
    rate: float
    """Steps a second in this stage."""
    counts: Mapping[str, int]
    error: str | None

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.rate if self.rate and self.total else None


@dataclass(frozen=True)
class Folder:
    path: str
    files: int
    available: bool


@dataclass(frozen=True)
class ModelInfo:
    name: str
    origin: Origin
    kind: str
    features: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Status:
    library: str
    concept_list: str
    """The file in use: the library's own, or else the shipped one."""
    features: str | None
    """None until the first run."""
    photos: int
    files: int
    hidden: int
    failed: int
    skipped: int
    disk_bytes: int
    excluded: tuple[str, ...]
    folders: tuple[Folder, ...]
    models: tuple[ModelInfo, ...]
    job: Job | None
    pending: Mapping[str, int]
    """For each analyser, the photos that are still due."""
    text: TextScope
    thorough: bool
    notice: str | None
    """Where a move to a newer image-text model stands."""


@dataclass(frozen=True)
class Checkup:
    problems: tuple[str, ...]
    """What is wrong now."""
    repaired: tuple[str, ...]
    """What was wrong before the repair."""
