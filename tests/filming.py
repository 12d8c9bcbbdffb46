"""Videos of painted scenes, written as devices write them."""

import io
import struct
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from tests.painting import THINGS, paint

RATE = 10
SIZE = (320, 240)
MOTION_XMP = b'<rdf:RDF><rdf:Description GCamera:MotionPhoto="1"/></rdf:RDF>'
PAN = 2
"""Pixels a frame."""


@cache
def _scene(thing, seed, size):
    return paint(thing, seed, size)[0]


def shot(thing="ball", seed=0, seconds=1.0, size=SIZE, pan=PAN):
    """The frames of a slow pan, to and fro."""
    scene = _scene(thing, seed, (size[0] + 40, size[1]))
    lefts = (abs((number * pan + 40) % 80 - 40) for number in range(round(seconds * RATE)))
    return [scene[:, left : left + size[0]] for left in lefts]


def save_video(
    path,
    frames=None,
    *,
    codec="libx264",
    format=None,
    rate=RATE,
    options=None,
    container_options=None,
    tags=None,
    sound=None,
    seconds=None,
    prepare=lambda stream: None,
):
    """`seconds` gives each frame's time. `sound` is a codec. `prepare` may change the stream first."""
    path, frames = Path(path), shot() if frames is None else frames
    path.parent.mkdir(parents=True, exist_ok=True)
    quick = {
        "libx264": {"preset": "veryfast"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    }
    quick["libvpx-vp9"] = quick["libvpx"] = {"deadline": "realtime", "cpu-used": "8"}
    with av.open(path, "w", format, container_options=container_options or {}) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, rate, quick.get(codec, {"qmax": "4"}) | (options or {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = "yuvj420p" if codec == "mjpeg" else "yuv420p", 1
        encoder.time_base = Fraction(1, 1000) if seconds else 1 / Fraction(rate)
        prepare(stream)
        tone = sound and output.add_stream(sound, 48000, layout="stereo")
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = round(1000 * seconds[number]) if seconds else number
            frame.time_base = encoder.time_base
            if encoder.flags & av.codec.context.Flags.interlaced_dct:
                frame = _as_fields(frame)
            output.mux(stream.encode(frame))
            if tone:
                output.mux(tone.encode(_tone(number, 48000 // rate)))
        for each in filter(None, (stream, tone)):
            output.mux(each.encode(None))
    return path


def _as_fields(frame):
    graph = av.filter.Graph()
    source = graph.add_buffer(frame, time_base=frame.time_base)
    steps = [graph.add("setfield", "tff"), graph.add("scale", "interl=1"), graph.add("format", "yuv420p")]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull()


def _tone(number, samples):
    wave = 0.3 * np.sin(np.arange(number * samples, (number + 1) * samples) / 20)
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = 48000, number * samples, Fraction(1, 48000)
    return frame


def save_sound(path):
    with av.open(path, "w", "mp4") as output:
        stream = output.add_stream("aac", 48000, layout="mono")
        output.mux(stream.encode(_tone(0, 24000)) + stream.encode(None))
    return path


def apple_tags(**tags):
    """Arguments for `save_video`: tags as an iPhone writes them."""
    named = {f"com.apple.quicktime.{name.replace('_', '.')}": value for name, value in tags.items()}
    return {"tags": named, "container_options": {"movflags": "use_metadata_tags"}}


def apple_note(live_id):
    """The maker note of a Live Photo's still."""
    text = live_id.encode() + b"\0"
    return b"Apple iOS\0\0\x01MM" + struct.pack(">HHHIII", 1, 0x11, 2, len(text), 32, 0) + text


def save_live_photo(folder, name="IMG_1", clip_name="IMG_1.MOV", live_id="AB-12-CD", seed=7):
    """The paths of its still and its clip."""
    frames, exif = shot("kite", seed), Image.Exif()
    if live_id:
        exif.get_ifd(IFD.Exif)[Base.MakerNote] = apple_note(live_id)
    clip = save_video(
        folder / clip_name, frames, **(apple_tags(content_identifier=live_id) if live_id else {})
    )
    Image.fromarray(frames[0]).save(folder / f"{name}.jpg", exif=exif)
    return folder / f"{name}.jpg", clip


def jpeg_of(pixels, **details):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=90, **details)
    return buffer.getvalue()


def film():
    """Six seconds: two each of a ball, a fence and a kite."""
    return [frame for seed, thing in enumerate(THINGS) for frame in shot(thing, 20 + seed, 2)]


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()
