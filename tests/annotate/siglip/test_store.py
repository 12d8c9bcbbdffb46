"""Fetching and installing. The conversion itself runs once for real, and is replaced where it is slow."""

import hashlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from annotate.errors import SightwordsError
from annotate.siglip import conversion, store, towers
from annotate.siglip.models import DEFAULT_MODEL, MODELS
from annotate.siglip.store import download_notice, prepare_model
from annotate.siglip.towers import ImageTower, TextTower
from tests.painting import THINGS, paint

CONTENTS = {"tokenizer.json": b"{}", "model.safetensors": bytes(3_000_000)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A small stand-in for the published files."""
    (tmp_path / "copy").mkdir()
    for name, data in CONTENTS.items():
        (tmp_path / "copy" / name).write_bytes(data)
        monkeypatch.setitem(DEFAULT_MODEL.sha256, name, hashlib.sha256(data).hexdigest())
        monkeypatch.setitem(DEFAULT_MODEL.sizes, name, len(data))
    return tmp_path / "copy"


@pytest.fixture
def conversions(monkeypatch):
    done = []

    def convert(model, source, target, precision, progress):
        (target / "image.weights").write_bytes(b"weights")
        progress(1, 2)
        (target / "text.weights").write_bytes(b"weights")
        done.append(source)

    monkeypatch.setattr(conversion, "convert", convert)
    return done


def test_the_published_files_convert_to_a_model_that_is_a_model_dir_itself(tmp_path, monkeypatch):
    expected = TextTower().embed(["a boat"])
    paths = [
        hf_hub_download(DEFAULT_MODEL.repository, name, revision=DEFAULT_MODEL.revision)
        for name in DEFAULT_MODEL.sha256
    ]
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(store, "has_gpu_runtime", lambda: True)
    moved = prepare_model(Path(paths[0]).parent).rename(tmp_path / "moved")
    assert prepare_model(moved) == moved
    assert np.allclose(TextTower(moved).embed(["a boat"]), expected, atol=0.02)

    # The GPU's graph and its batches, here on the processor, are also the reference for the int8 tower.
    photos = [paint(thing)[0] for thing in THINGS]
    quantised = ImageTower(moved).embed(photos)
    batched = towers._Network(moved / "image-gpu.onnx")
    batched.batch = 2
    monkeypatch.setattr(towers, "_on_gpu", lambda path: batched)
    cosines = (ImageTower(moved).embed(photos) * quantised).sum(axis=1)
    # Flat paintings lose more to int8 than photos do, of which 99% keep a cosine of 0.99.
    assert cosines.min() > 0.98 and cosines.max() < 0.99999


def test_callers_at_once_share_one_conversion_and_leave_the_copy_alone(cache, copy, conversions):
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(prepare_model, [copy] * 4))
    assert folders == {prepare_model()}
    assert conversions == [copy]
    assert {path.name: path.read_bytes() for path in copy.iterdir()} == CONTENTS


def test_an_interrupted_conversion_starts_again(cache, copy, conversions):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepare_model(copy, interrupt)
    assert (prepare_model(copy) / "text.weights").exists()
    assert len([path for path in cache.iterdir() if path.is_dir()]) == 1


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"w")])
def test_a_damaged_conversion_is_made_again(cache, copy, conversions, damage):
    damage(prepare_model(copy) / "text.weights")
    assert (prepare_model(copy) / "text.weights").read_bytes() == b"weights"


def test_other_weights_and_other_folders_are_refused(cache, copy, conversions, tmp_path):
    (copy / "model.safetensors").write_bytes(b"version https://git-lfs")
    with pytest.raises(SightwordsError, match=r"model\.safetensors is damaged"):
        prepare_model(copy)
    with pytest.raises(SightwordsError, match=r"lacks tokenizer\.json and model\.safetensors"):
        prepare_model(tmp_path / "nowhere")
    assert not conversions


def test_one_folder_may_hold_both_models_and_a_folder_with_one_does_not_bar_the_other(
    cache, copy, conversions, tmp_path, monkeypatch
):
    (other,) = (model for model in MODELS.values() if model is not DEFAULT_MODEL)
    converted = tmp_path / "converted"
    converted.mkdir()
    (converted / "image.weights").write_bytes(b"weights")
    (converted / f"{other.build}.txt").write_text("int8\n7 image.weights")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)

    assert prepare_model(tmp_path, model=other) == converted
    assert download_notice(tmp_path, DEFAULT_MODEL) is download_notice(tmp_path, other) is None
    assert f"{DEFAULT_MODEL.repository}, 3 MB" in download_notice(converted, DEFAULT_MODEL)
    assert other.repository in download_notice(copy, other)

    cached = prepare_model(tmp_path, model=DEFAULT_MODEL)
    assert conversions == [copy]
    assert prepare_model(converted, model=DEFAULT_MODEL) == cached
    assert download_notice(converted, DEFAULT_MODEL) is None


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        data = CONTENTS.get(self.path.rpartition("/")[2], b"")
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", DEFAULT_MODEL.revision)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def download(tmp_path):
    """Downloads from a local hub that answers with a status, in a process with a cache of its own."""
    server = HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
    }

    def run(status):
        server.status = status
        code = "from annotate.siglip import store; print(store._download(store.DEFAULT_MODEL, print))"
        command = [sys.executable, "-c", code]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    yield run
    server.shutdown()
    server.server_close()


def test_a_download_says_why_it_failed_then_shows_progress_then_needs_no_hub(download):
    complaint = download(403).stderr.splitlines()[-1]
    assert "DownloadError" in complaint and "403" in complaint and "--features sift" in complaint
    *reports, folder = download(200).stdout.splitlines()
    assert reports[-1] == "Downloading the model 3000000 3000000"
    assert set(download(403).stdout.splitlines()) == {"Looking for the model 0 0", folder}
