"""One frame of a video, by its second."""

import math
from collections.abc import Iterator

import av
from av.video.frame import VideoFrame

from annotate.arrays import Pixels
from annotate.errors import SightwordsError
from indexer.files.reading import Source
from indexer.files.video.opening import NO_PICTURE, Video, open_video
from indexer.files.video.shaping import Shaper

RUN_UPS = (0, 2, 30, math.inf)
"""Seconds. Without an index, as in an MTS file, a seek may end after the keyframe that is needed."""
NEAR = 0.5
"""Seconds before the wanted one, from which every frame is decoded."""


def picture_at(source: Source, second: float, side: int) -> Pixels:
    with open_video(source) as video:
        if (frame := frame_at(video, second)) is None:
            raise SightwordsError(NO_PICTURE)
        return Shaper(video, side).pixels(frame)


def frame_at(video: Video, second: float) -> VideoFrame | None:
    """The frame that shows then: the last that starts no later, or else the video's first."""
    for run_up in RUN_UPS:
        try:
            start = video.start + max(second - run_up, -1)
            video.container.seek(int(start / video.tick), stream=video.stream)
        except av.FFmpegError:
            continue
        found = None
        for frame in _decoded_for(video, second):
            starts = video.second_of(frame.pts)
            if starts <= second or (found is None and run_up > second):
                found = frame
            if starts + 0.9 * video.frame_seconds > second:
                break
        if found:
            return found
    return None


def _decoded_for(video: Video, second: float) -> Iterator[VideoFrame]:
    """From the next keyframe on, but for frames well before that second on which no other depends."""
    video.decoder.flush_buffers()
    started = False
    for packet in video.packets():
        if started := started or packet.is_keyframe:
            is_early = video.second_of(packet.pts) < second - NEAR
            video.decoder.skip_frame = "NONREF" if is_early else "DEFAULT"
            yield from video.decode(packet)
    yield from video.decode(None)
