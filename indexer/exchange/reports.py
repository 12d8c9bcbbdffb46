"""What an export or an import did."""

from dataclasses import dataclass, field

from indexer.records import Problem


@dataclass(frozen=True)
class BackupReport:
    path: str
    damaged: tuple[str, ...]
    """What was damaged in the library, and is left out of the backup."""


@dataclass(frozen=True)
class Exported:
    path: str
    format: str
    photos: int
    left_out: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class SidecarChange:
    path: str
    added: tuple[str, ...]
    removed: tuple[str, ...]


@dataclass
class SidecarReport:
    written: int = 0
    unchanged: int = 0
    failed: list[Problem] = field(default_factory=list)
    """Sidecars that were left as they are, with the reason."""
    changes: list[SidecarChange] = field(default_factory=list)
    dry_run: bool = False
    """Nothing was written: the rest says what would be."""


@dataclass
class ImportReport:
    photos: int = 0
    """Of those that the file names, the photos that are in the library."""
    tags: int = 0
    """Confirmations and rejections that are new to it."""
    details: int = 0
    """Dates, places, captions, ratings, people's names and places in stacks that are new to it."""
    unchanged: int = 0
    """Those of both kinds that it had already."""
    renamed: int = 0
    hidden: int = 0
    """Photos and tags."""
    concepts: int = 0
    unmatched: list[Problem] = field(default_factory=list)
    """Photos that are not in the library, and concepts that lack their examples."""
    kept: list[Problem] = field(default_factory=list)
    """Where the library and the file disagree, the library's word stands."""
