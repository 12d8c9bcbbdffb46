"""What passes between the library and its callers: photos, and the options and report of a job."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, get_args

from annotate.records import record
from annotate.tag import Box, Tag
from indexer.metadata import Detail, Metadata, Person

Sort = Literal["relevance", "newest", "oldest", "rating"]
Kind = Literal["photo", "video"]
TextScope = Literal["likely", "all", "none"]
"""The photos whose text is read."""
StackRole = Literal["copy", "raw", "original", "edit"]
"""What a file is to its shot. The later leads the earlier."""
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done, and the steps in all (0 when that is unknown)."""

TEXT_SCOPES: tuple[TextScope, ...] = get_args(TextScope)
MAX_LIMIT = 1000
MOST_STARS = 5
PROMPT_TRIES = 3
"""A file that has stopped a worker this often waits an hour for its next try, then four, and so on."""
LONGEST_RETRY_SECONDS = 30 * 24 * 3600
REMEMBERED_OPTIONS = ("excluded", "follow_links", "text", "thorough")


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


@record
class Line:
    """A part of a photo that consists of words."""

    text: str
    box: Box
    at: float | None = None
    """The second of a video."""


@dataclass(frozen=True)
class StackPlace:
    """Where a file stands among those that were found to belong with it."""

    files: tuple[int, ...]
    """The visible photos of its stack, itself too, in the order in which they were taken."""
    stack: int | None
    shot: int | None
    """These two are equal for the files of one stack or shot. They may tell of hidden photos."""
    position: int
    role: StackRole
    precedence: int
    leads: bool
    """By a person's choice."""
    is_split_off: bool


@record
class Photo:
    id: int
    content: str
    """The hash of its bytes, in hex. It changes when the file is edited."""
    paths: tuple[str, ...]
    """Every copy, absolute, as `os.fsdecode` gives them."""
    folders: tuple[str, ...]
    """Each copy's folder, from the root's own name down, joined by "/"."""
    width: int
    height: int
    size: int
    moment: int
    """When it was taken, else its file time, in local seconds since 1970."""
    metadata: Metadata
    """What its files say, with what was inferred and what people entered in its place."""
    tags: tuple[Tag, ...]
    """The shown tags, surest first, after people's corrections."""
    hints: tuple[Tag, ...]
    """Tags too unsure to show, if they were asked for."""
    rejected: tuple[str, ...]
    notes: tuple[str, ...]
    hidden: bool
    lines: tuple[Line, ...] = ()
    """The words that analysers found in the picture."""
    kind: Kind = "photo"
    duration: float | None = None
    """A video's, in seconds."""
    live: bool = False
    """It is a still with a clip: a Live Photo or a motion photo."""
    corrected: tuple[Detail, ...] = ()
    """The details that a person entered."""
    inferred: tuple[Detail, ...] = ()
    """The details that come from other photos."""
    named: tuple[str, ...] = ()
    """Those of `people` whom a person named here."""
    not_there: tuple[str, ...] = ()
    """Names in its files that a person took off it."""
    stacking: StackPlace | None = None

    @property
    def path(self) -> str:
        return self.paths[0]

    @property
    def stack(self) -> tuple[int, ...]:
        """The other visible photos of its stack."""
        return tuple(each for each in self.stacking.files if each != self.id) if self.stacking else ()

    @property
    def taken(self) -> str | None:
        return self.metadata.taken

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def people(self) -> tuple[Person, ...]:
        return self.metadata.people

    @property
    def rating(self) -> int | None:
        return self.metadata.rating


@dataclass(frozen=True)
class StackFile:
    photo: Photo
    role: StackRole
    leads: bool


@dataclass(frozen=True)
class Problem:
    path: str
    reason: str


@dataclass(frozen=True)
class Failure:
    """Why a file could not be analysed."""

    reason: str
    cause: Literal["file", "machine", "unknown"] = "file"
    """Unknown for a crash or a hang, which a bad file causes, but so do low memory and a stalled drive."""

    def retry_after(self, tries: int) -> float | None:
        """The time from which to try the unchanged file again: 0 for the next run, and None for never."""
        if self.cause == "file":
            return None
        if self.cause == "machine" or tries < PROMPT_TRIES:
            return 0
        return time.time() + min(3600 * 4.0 ** min(tries - PROMPT_TRIES, 10), LONGEST_RETRY_SECONDS)


@dataclass(frozen=True)
class IndexOptions:
    """The library remembers `features`, `codebook` and the `REMEMBERED_OPTIONS`. None keeps what it has."""

    features: str | None = None
    codebook: str | None = None
    excluded: tuple[str, ...] | None = None
    follow_links: bool | None = None
    text: TextScope | None = None
    thorough: bool | None = None
    retrain: bool = False
    rebuild: bool = False
    jobs: int | None = None
    cluster: str | None = None
    scan: bool = True
    """False only brings features and tags up to date with the models."""
    later_passes: bool = True
    """False leaves them to the next job, where someone waits for less. Reading text can take hours."""
    settle_seconds: float = 0
    """A file written more recently than this is left for the next scan."""
    download: bool = True
    """False where nobody has asked for a model's download, as in a rescan."""


@dataclass
class IndexReport:
    """Counts of files."""

    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    waiting: int = 0
    """Still being written, so left for the next scan."""
    retrained: bool = False
    failed: list[Problem] = field(default_factory=list)
    """Photos and folders that could not be read."""
    skipped: list[Problem] = field(default_factory=list)
    """Pictures in other formats, links that lead outside, and the like."""
    notes: list[Problem] = field(default_factory=list)
    """Indexed, with something to know."""
