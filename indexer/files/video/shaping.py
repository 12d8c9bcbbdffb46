"""From a frame as it is stored to a picture as it is shown: upright, with square pixels, in sRGB."""

import struct
from functools import cache

import numpy as np
from av.filter import Graph
from av.sidedata.sidedata import Type
from av.video.frame import VideoFrame
from PIL import Image, ImageFilter

from annotate.arrays import Pixels
from indexer.files.containers.blocks import ColourCoding, Size
from indexer.files.hdr import coded_to_srgb, differs_from_srgb
from indexer.files.orientation import SIDEWAYS, STEPS
from indexer.files.video.opening import Video

NEARLY_SQUARE = 0.01
"""Programs that resize a video make up for their rounding with pixels such as 640:639."""
UNSPECIFIED = 2
HD_ROWS = 720
"""A video that names no colour matrix is taken as BT.709 from this height, as players do."""
TABLE_STEP = 5
"""In levels of 255, between the colours of a look-up table."""


class Shaper:
    """For the frames of one video. They all come out in the size of the first."""

    def __init__(self, video: Video, side: int, multiple: int = 1) -> None:
        """The longer side is at most `side`, and both are a `multiple`, which encoders need."""
        self._video, self._side, self._multiple = video, side, multiple
        self._graphs: dict[object, Graph] = {}
        self._orientation = 1
        self.size: Size = 0, 0
        """Of the whole picture, upright. It is known after the first frame."""

    def pixels(self, frame: VideoFrame) -> Pixels:
        pixels = np.array(self._filtered(frame, "rgb24").to_ndarray(), np.uint8)
        if differs_from_srgb(coding := coding_of(frame)):
            return np.array(Image.fromarray(pixels).filter(_table_to_srgb(coding)))
        return pixels

    def for_encoder(self, frame: VideoFrame) -> VideoFrame:
        """As 8-bit 4:2:0 in BT.709, which every browser plays."""
        if not differs_from_srgb(coding_of(frame)):
            return self._filtered(frame, "yuv420p")
        shown = VideoFrame.from_ndarray(self.pixels(frame), "rgb24")
        return shown.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")

    def _filtered(self, frame: VideoFrame, format: str) -> VideoFrame:
        # A recording may change its size half way, as a video call's does.
        kind = frame.width, frame.height, frame.format.name, frame.interlaced_frame, format
        if kind not in self._graphs:
            self._graphs = {kind: self._graph(frame, format)}
        self._graphs[kind].vpush(frame)
        return self._graphs[kind].vpull()

    def _graph(self, frame: VideoFrame, format: str) -> Graph:
        if self.size == (0, 0):
            self._orientation = orientation_of(frame)
            stretch = float(self._video.stream.sample_aspect_ratio or 1)
            stretch = stretch if abs(stretch - 1) > NEARLY_SQUARE else 1
            size = max(1, round(frame.width * stretch)), frame.height
            self.size = size[::-1] if self._orientation in SIDEWAYS else size
        swap, mirror_across, mirror_down = STEPS[self._orientation]
        scale = min(1, self._side / max(self.size)) / self._multiple
        width, height = (max(1, round(each * scale)) * self._multiple for each in self.size)
        scaling = f"{height}:{width}" if swap else f"{width}:{height}"
        if frame.colorspace == UNSPECIFIED and min(frame.width, frame.height) >= HD_ROWS:
            scaling += ":in_color_matrix=bt709"
        if format != "rgb24":
            scaling += ":out_color_matrix=bt709:out_range=tv"
        steps = [
            # The two fields were shot at different moments, so together they show whatever moves twice.
            *([("field", "top")] if frame.interlaced_frame else []),
            ("scale", f"{scaling}:flags=bicubic"),
            ("format", format),
            *([("transpose", "cclock_flip")] if swap else []),
            *([("hflip", None)] if mirror_across else []),
            *([("vflip", None)] if mirror_down else []),
        ]
        return filter_graph(self._video, frame, *steps)


def filter_graph(video: Video, like: VideoFrame, *steps: tuple[str, str | None]) -> Graph:
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(like, time_base=video.stream.time_base)
    graph.link_nodes(source, *(graph.add(*step) for step in steps), graph.add("buffersink")).configure()
    return graph


def coding_of(frame: VideoFrame) -> ColourCoding:
    return ColourCoding(frame.color_primaries, frame.color_trc)


def orientation_of(frame: VideoFrame) -> int:
    """EXIF's code for the frame's display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
    if (matrix := frame.side_data.get(Type.DISPLAYMATRIX)) is None:
        return 1
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    steps = (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)
    return next(code for code in STEPS if STEPS[code] == steps)


@cache
def _table_to_srgb(coding: ColourCoding) -> ImageFilter.Color3DLUT:
    """The conversion that HDR photos get, worked out once for a grid of colours, since frames are many."""
    levels = np.arange(0, 256, TABLE_STEP, dtype=np.uint8)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    colours = Image.fromarray(np.stack([red, green, blue], axis=-1).reshape(len(levels), -1, 3))
    converted = np.asarray(coded_to_srgb(colours, coding), np.float32) / 255
    return ImageFilter.Color3DLUT(len(levels), converted.ravel())
