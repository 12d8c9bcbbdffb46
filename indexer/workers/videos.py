"""What a worker does with a video: each chosen frame goes to the analysers as a photo would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from annotate.arrays import Pixels
from annotate.errors import SightwordsError
from indexer.analysers.analyser import Describer
from indexer.catalog.frames import Frame, join_frames
from indexer.catalog.identities import Identity
from indexer.files.decoding import WORKING_SIDE
from indexer.files.thumbnails import encode_thumbnail
from indexer.files.video.choice import Look, chosen_frames, cover_among
from indexer.files.video.opening import NO_PICTURE, Video, open_video
from indexer.files.video.seeking import frame_at, has_one_clock
from indexer.files.video.shaping import Shaper

CUT_SHORT = "The file lacks its end: only {reached:.1f} of its {stated:.1f} seconds are there."
DAMAGED = "Part of the video is damaged."
SLACK_SECONDS = 0.5
"""Between the duration that an undamaged file states and the end of its last frame."""

Describers = Mapping[str, tuple[Describer, int]]
"""By key, each with the side of the pictures that it needs."""


@dataclass(frozen=True)
class Watched:
    identity: Identity
    duration: float
    notes: tuple[str, ...]
    cover: float
    thumbnails: dict[float, bytes] = field(repr=False)
    """Of each frame, by its second."""
    records: dict[str, bytes] = field(repr=False)


def watch(path: Path, describers: Describers) -> Watched:
    """Reads the file once, hashing it on the way, and describes the frames that it chooses."""
    found: dict[str, list[Frame]] = {key: [] for key in describers}
    looks: dict[float, Look] = {}
    thumbnails: dict[float, bytes] = {}
    with open_video(path) as video:
        video.file.follows = True
        shaper = Shaper(video, max([WORKING_SIDE, *(side for _, side in describers.values())]))
        for stills in chosen_frames(video, shaper):
            for key, frame in _described({still.at: still.pixels for still in stills}, describers):
                found[key].append(frame)
            looks |= {still.at: still.look for still in stills}
            thumbnails |= {
                still.at: encode_thumbnail(_within(still.pixels, WORKING_SIDE)) for still in stills
            }
        if not looks:
            raise SightwordsError(NO_PICTURE)
        identity = Identity(video.file.content(), video.size, *shaper.size)
        duration, notes = _duration(video)
    cover = list(looks)[cover_among(list(looks.values()))]
    records = {key: join_frames(frames, cover) for key, frames in found.items()}
    return Watched(identity, duration, notes, cover, thumbnails, records)


def revisit(
    path: Path, seconds: Sequence[float], duration: float, describers: Describers
) -> dict[str, bytes]:
    """The records of frames that were chosen before, the cover first. Little else of the file is read."""
    found: dict[str, list[Frame]] = {key: [] for key in describers}
    with open_video(path) as video:
        if not has_one_clock(video, duration):
            return watch(path, describers).records
        shaper = Shaper(video, max(side for _, side in describers.values()))
        for second in sorted(seconds):
            if (decoded := frame_at(video, second)) is not None:
                for key, frame in _described({second: shaper.pixels(decoded)}, describers):
                    found[key].append(frame)
    if not all(found.values()):
        raise SightwordsError(NO_PICTURE)
    return {key: join_frames(frames, seconds[0]) for key, frames in found.items()}


def _described(pictures: Mapping[float, Pixels], describers: Describers) -> Iterator[tuple[str, Frame]]:
    for key, (describer, side) in describers.items():
        findings = describer.describe([_within(pixels, side) for pixels in pictures.values()])
        yield from ((key, Frame(at, each.to_bytes())) for at, each in zip(pictures, findings, strict=True))


def _within(pixels: Pixels, side: int) -> Pixels:
    if max(pixels.shape) <= side:
        return pixels
    image = Image.fromarray(pixels)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return np.array(image)


def _duration(video: Video) -> tuple[float, tuple[str, ...]]:
    """Of a video that has been read to its end, and what there is to say of it."""
    stated, reached = video.stated_duration, video.reached
    slack = SLACK_SECONDS + video.frame_seconds
    if reached < stated - slack:
        return round(reached, 3), (CUT_SHORT.format(reached=reached, stated=stated),)
    duration = stated if stated and reached < stated + slack else reached
    return round(duration, 3), (DAMAGED,) if video.is_damaged else ()
