"""What one block of a file, or one sidecar, says, before it is weighed against the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from annotate.tag import Box
from indexer.files.containers.blocks import Size
from indexer.files.metadata.moments import Moment
from indexer.metadata import Metadata


@dataclass(frozen=True)
class Mention:
    """A person whom a block names."""

    name: str
    box: Box | None = None
    """As fractions of the picture on which it was drawn, which should be the stored one."""
    drawn_on: Size | None = None
    orientation: int | None = None
    """Of that picture, where the block says."""


@dataclass(frozen=True)
class Statement:
    said: Metadata = field(default_factory=Metadata)
    """Its rating is 0 where the block says that there is none."""
    taken: Moment | None = None
    created: Moment | None = None
    """When the file was made. For a scan that is not when the photo was taken."""
    modified: Moment | None = None
    instant: int | None = None
    """When the photo was taken, in Unix seconds, where the block knows no local time."""
    is_upload_time: bool = False
    """`instant` is only when Google Photos received the photo."""
    headline: str | None = None
    comment: str | None = None
    """From a field that programs fill more often than people do, so it is the last choice of caption."""
    mentions: tuple[Mention, ...] = ()
    meant_for: str | None = None
    """The extension of the file that a sidecar was written for, where it says so."""
    unexported: Mapping[str, "Statement"] = field(default_factory=dict)
    """By the id of each library that wrote details or names to it: what it would say without those."""
