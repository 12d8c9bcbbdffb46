"""A photo as the search for stacks sees it: by its files' own word, so that no correction breaks a stack."""

import re
import zlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from annotate.wording import name_key
from indexer.catalog.stack_clues import Clue, StoredStill
from indexer.files.shot_names import FileName, read_name
from indexer.metadata import seconds_of

METHOD = 1
"""Raise it when the same files may be stacked otherwise."""
OWN_CLOCKS = ("exif", "xmp", "iptc")
CORRECTED_CLOCKS = ("sidecar", "google-photos")
ZONE_STEP, FURTHEST_ZONE, LAG = 900, 14 * 3600, 2
"""In seconds. A camera may stamp the two files of one shot as much as `LAG` apart."""
NAMING_LAG = 60
SERIES_GAP = 4
"""In seconds. Shots with no longer rest between them are one series, and are judged together."""
SCANNERS = re.compile(r"scan|perfection|fastfoto|lide|frontier|noritsu|opticfilm|officejet|pixma|\bmfc\b")


@dataclass(frozen=True, eq=False)
class KnownStill(StoredStill):
    @cached_property
    def names(self) -> list[FileName]:
        """One for each exact copy."""
        return [read_name(path) for path in self.paths]

    @cached_property
    def keys(self) -> set[str]:
        return {name.key for name in self.names}

    @cached_property
    def camera(self) -> str | None:
        return name_key(self.said.camera) if self.said.camera else None

    @cached_property
    def moment(self) -> int | None:
        """The second of the shot. A date in a name may be that of a download, unless a camera made it."""
        said = self.said
        is_of_shot = said.taken_source in (*OWN_CLOCKS, *CORRECTED_CLOCKS) or (
            said.taken_source == "file-name" and said.camera
        )
        if not (said.taken and is_of_shot and said.taken_precision == "second"):
            return None
        return seconds_of(datetime.fromisoformat(said.taken))

    @cached_property
    def is_marked_as_edit(self) -> bool:
        """Samsung's editor marks nothing, but names its file by the time at which it was saved."""
        if self.said.raw or self.moment is None:
            return not self.said.raw and all(name.is_edit for name in self.names)
        moment = self.moment
        return all(
            name.is_edit
            or (name.saved is not None and not is_zone_apart(seconds_of(name.saved), moment, NAMING_LAG))
            for name in self.names
        )

    @property
    def is_scan(self) -> bool:
        return bool(self.camera and SCANNERS.search(self.camera))

    @cached_property
    def burst(self) -> str | None:
        """The camera's own name for the burst that this frame is from."""
        return self.said.burst_id or next(filter(None, (name.burst for name in self.names)), None)

    @property
    def pixels(self) -> int:
        return self.size[0] * self.size[1]

    def clues(self) -> set[Clue]:
        said = self.said
        telling = said.taken, said.taken_source, said.camera, said.screenshot, said.orientation, said.burst_id
        signature = _number((METHOD, self.content, self.paths, telling))
        return {Clue(_number(key), self.moment, signature) for key in self.keys}


def is_zone_apart(one: int, other: int, lag: int = LAG) -> bool:
    """Whether two times may be one instant on the clocks of two zones."""
    apart = abs(one - other) + lag
    return apart <= FURTHEST_ZONE + 2 * lag and apart % ZONE_STEP <= 2 * lag


def _number(value: object) -> int:
    """A chance likeness costs only a comparison."""
    return zlib.crc32(ascii(value).encode())
