"""A sound file on a failing machine is never called damaged."""

import errno
import io
import subprocess
import sys
from pathlib import Path

import pytest
import rawpy
from PIL import Image

from annotate.errors import SightwordsError
from indexer.files import decoding
from indexer.files.decoding import decode
from indexer.files.metadata.gathering import read_metadata
from tests.photo_files import FORMATS, dng, quarters, saved


@pytest.fixture
def failing_share(monkeypatch):
    """Files whose name starts with "away" deliver their first 200 bytes, and then fail in the given way."""

    def fail(how):
        class File(io.FileIO):
            def read(self, count):
                if self.tell() < 200:
                    return super().read(min(count % 2**30, 200 - self.tell()))
                if how == "ends":
                    return b""
                raise OSError(errno.ESTALE, "Stale file handle")

        def open_file(path, *arguments, **options):
            return File(path) if path.name.startswith("away") else really_open(path, *arguments, **options)

        really_open = Path.open
        monkeypatch.setattr(Path, "open", open_file)

    return fail


@pytest.mark.parametrize("format", [*FORMATS, "RAW"])
@pytest.mark.parametrize("how", ["raises", "ends"])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_share_that_stops_delivering(format, how, streamed, sidecar, failing_share, monkeypatch):
    path = sidecar("away", dng() if format == "RAW" else saved(Image.effect_noise((64, 64), 40), format))
    monkeypatch.setattr(decoding, "STREAM_FROM_PIXELS", 0 if streamed else 10**9)
    failing_share(how)
    with pytest.raises(OSError, match="cannot be read"):
        decode(path)


def test_metadata_is_not_half_read_from_such_a_share(sidecar, failing_share):
    photo, beside = sidecar("away.jpg", saved(quarters())), sidecar("away.json", b" " * 999 + b"{}")
    failing_share("raises")
    with pytest.raises(OSError, match="Stale"):
        read_metadata(photo)
    with pytest.raises(OSError, match=r"its sidecar away\.json"):
        read_metadata(saved(quarters()), [beside])


def test_damage_is_not_blamed_on_the_machine(sidecar):
    with pytest.raises(SightwordsError) as raised:
        decode(sidecar("a.png", saved(quarters(), "PNG")[:60]))
    assert not isinstance(raised.value, OSError | MemoryError)


SHORT_OF_MEMORY = """
import pathlib, resource, sys, pillow_heif, rawpy, indexer.files.streaming
from indexer.files.decoding import decode
_, hard = resource.getrlimit(resource.RLIMIT_AS)
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    decode(path)
    for spare in (1, 4, 8):
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, hard))
        try:
            outcome = "noted" if decode(path).notes else "read"
        except MemoryError:
            outcome = "short"
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        print(outcome)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_want_of_memory_is_named_whichever_library_meets_it(tmp_path):
    image = quarters(2400, 1600)
    (tmp_path / "a.jpg").write_bytes(saved(image, progressive=True, subsampling=0))
    (tmp_path / "b.avif").write_bytes(saved(image, "AVIF", speed=10))
    (tmp_path / "c.dng").write_bytes(dng(2400, 1600))
    (tmp_path / "d.gif").write_bytes(saved(image, "GIF"))
    # A fixed threshold keeps the allocator from holding on to what the first decoding freed.
    environment = {
        "MALLOC_MMAP_THRESHOLD_": "65536",
        "MALLOC_ARENA_MAX": "1",
        "PYTHONPATH": ":".join(sys.path),
    }
    output = subprocess.check_output(
        [sys.executable, "-c", SHORT_OF_MEMORY, tmp_path], env=environment, text=True
    )
    assert output.split()[::3] == ["short"] * 4
    assert set(output.split()) <= {"short", "read"}


@pytest.mark.parametrize("refusal", [NotImplementedError("thumb type: 4"), rawpy.LibRawIOError()])
def test_a_raw_file_whose_preview_cannot_be_read_is_developed(refusal, monkeypatch):
    """rawpy raises the first for the H.265 preview of a CR3 that was shot in HDR."""

    class WithoutPreview(rawpy.RawPy):
        def extract_thumb(self):
            raise refusal

    monkeypatch.setattr(rawpy, "RawPy", WithoutPreview)
    decoded = decode(dng())
    assert (decoded.width, decoded.notes, decoded.pixels[0, 0].argmax()) == (640, (), 0)
