"""Makes a small picture of the usual HEIC photo with FFmpeg, in half of libheif's time.

Its HEVC decoder is the quicker one, and each tile is reduced before it is turned into RGB.
"""

import math
from collections.abc import Iterator, Sequence
from typing import IO

import av
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from PIL import Image

from indexer.files.containers.blocks import Size
from indexer.files.containers.boxes import TiledPicture

THREADS = 4
"""As many as libheif uses."""
MATRICES = {
    1: Colorspace.ITU709,
    2: Colorspace.ITU601,  # unspecified
    5: Colorspace.ITU601,
    6: Colorspace.ITU601,
    9: Colorspace.BT2020,
}
"""By H.273's number."""
EXACT_MEANS = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def decode_tiles(file: IO[bytes], picture: TiledPicture, target: Size) -> Image.Image | None:
    """RGB, as it is stored and in the size of `target`. None leaves the file to libheif, as damage does."""
    try:
        return _joined(_frames(file, picture.tiles), picture, target)
    except (av.FFmpegError, LookupError, ValueError):
        return None


def _frames(file: IO[bytes], tiles: Sequence[int]) -> Iterator[VideoFrame]:
    """FFmpeg shows each tile as a stream. One decoder serves them all, since starting one takes time."""
    file.seek(0)
    with av.open(file, "r", format="mov") as container:
        # The tracks of an animation are numbered like items, and hold other pictures.
        if any(stream.frames > 1 for stream in container.streams.video):
            raise ValueError("the file is also an animation")
        by_item = {stream.id: stream for stream in container.streams.video if stream.codec_context}
        streams = tuple(by_item[tile] for tile in tiles)
        (codec, settings), *others = {(s.codec_context.name, s.codec_context.extradata) for s in streams}
        if others or codec != "hevc":
            raise ValueError("the tiles are not all of one kind of HEVC")
        coded = {packet.stream_index: bytes(packet) for packet in container.demux(streams) if packet.size}
        coded_tiles = [coded[stream.index] for stream in streams]
    decoder = av.CodecContext.create("hevc", "r")
    decoder.extradata, decoder.options = settings, {"err_detect": "explode"}
    decoder.thread_count, decoder.thread_type = min(THREADS, len(tiles)), "FRAME"
    for tile in coded_tiles:
        yield from decoder.decode(av.Packet(tile))
    yield from decoder.decode(None)


def _joined(frames: Iterator[VideoFrame], picture: TiledPicture, target: Size) -> Image.Image:
    (width, height), reformatter = picture.size, VideoReformatter()
    # Averaging goes only as far as twice the target, and a sharper filter does the rest.
    scale = 2 * target[0] / width
    for number, frame in zip(range(len(picture.tiles)), frames, strict=True):
        columns, rows = math.ceil(width / frame.width), math.ceil(height / frame.height)
        if columns * rows != len(picture.tiles):
            raise ValueError("the tiles do not cover the picture")
        across, down = math.ceil(frame.width * scale), math.ceil(frame.height * scale)
        if number == 0:
            mosaic = Image.new("RGB", (columns * across, rows * down))
            shown = 0, 0, width * across / frame.width, height * down / frame.height
        matrix, is_full_range = picture.matrix or (frame.colorspace, frame.color_range == ColorRange.JPEG)
        tile = reformatter.reformat(
            frame,
            across,
            down,
            "rgb24",
            src_colorspace=MATRICES[matrix],
            src_color_range=ColorRange.JPEG if is_full_range else ColorRange.MPEG,
            interpolation=EXACT_MEANS,
            threads=1,
        )
        mosaic.paste(
            Image.fromarray(tile.to_ndarray()), (number % columns * across, number // columns * down)
        )
    return mosaic.resize(target, Image.Resampling.LANCZOS, shown)
