import os
import subprocess
import sys

import numpy as np
import pytest

from annotate.arrays import unit_rows
from annotate.siglip import towers
from annotate.siglip.graph import Graph
from annotate.siglip.layers import MEASURED, WIDTH, Layers
from annotate.siglip.models import SIGLIP_1, SIGLIP_2
from annotate.siglip.runtime import onnxruntime
from annotate.siglip.towers import END_OF_TEXT, GRID, TEXT_TOKENS, ImageTower, TextTower
from tests.painting import paint


@pytest.fixture(scope="module")
def image_tower():
    return ImageTower(None, SIGLIP_2)


@pytest.fixture(scope="module")
def text_tower():
    return TextTower(None, SIGLIP_2)


def test_a_text_is_nearest_to_the_picture_that_it_describes(image_tower, text_tower):
    pictures = image_tower.embed([paint("ball")[0], paint("kite")[0], np.zeros((50, 70, 3), np.uint8)])
    texts = text_tower.embed(["a red circle on grass", "a yellow diamond on grass", "a plain black image"])
    assert (texts @ pictures.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_region_means_what_it_shows(image_tower, text_tower):
    top = np.zeros((GRID, GRID), np.float32)
    top[:2] = 1
    (tokens,) = image_tower.tokens([paint("ball", size=(320, 480))[0]])
    regions = image_tower.pool(tokens, np.stack([top, top[::-1]]))[1:]
    assert (regions @ text_tower.embed(["blue sky", "green grass"]).T).argmax(axis=1).tolist() == [0, 1]


def test_results_do_not_depend_on_the_batch(image_tower, text_tower):
    ball, kite = paint("ball")[0], paint("kite")[0]
    assert np.array_equal(image_tower.tokens([kite, ball])[1], image_tower.tokens([ball])[0])
    assert np.array_equal(text_tower.embed(["a tall ship at sea", "dog"])[1], text_tower.embed(["dog"])[0])
    assert image_tower.embed([]).shape == text_tower.embed([]).shape == (0, 768)


def test_the_kernels_for_processors_without_vnni_agree(text_tower, monkeypatch):
    monkeypatch.setattr(towers, "saturates", lambda folder: True)
    texts = ["a lighthouse in a storm"]
    assert TextTower(None, SIGLIP_2).embed(texts) @ text_tower.embed(texts).T > 0.995


def test_case_spacing_and_composition_do_not_change_the_tokens_but_accents_do(text_tower):
    assert text_tower.token_ids(" A  Dog\n") == [235250, 5929, END_OF_TEXT] + [0] * (TEXT_TOKENS - 3)
    assert text_tower.token_ids("И\u0306ога") == text_tower.token_ids("йога") != text_tower.token_ids("иога")


def test_the_first_model_keeps_its_own_tokens():
    assert TextTower(None, SIGLIP_1).token_ids("Hello,  World!") == [14647, 459] + [1] * (TEXT_TOKENS - 2)


def test_a_window_means_what_lies_in_it(image_tower, text_tower):
    windows = np.zeros((2, GRID, GRID), np.float32)
    windows[0, :2, 4:10] = windows[1, -2:, 4:10] = 1
    (tokens,) = image_tower.tokens([paint("ball", size=(320, 480))[0]])
    whole, top, bottom = image_tower.pool(tokens, windows)
    sky, grass = text_tower.embed(["blue sky", "green grass"])
    assert (top - bottom) @ (sky - grass) > 0
    assert np.allclose(whole, image_tower.pool(tokens)[0], atol=1e-5)


@pytest.mark.parametrize(
    "text", ["", "   ", "word " * 100_000, "\udcff\x00", "犬 🐕", "<eos><pad>"], ids=range(6)
)
def test_any_text_gives_a_unit_vector(text_tower, text):
    ids = text_tower.token_ids(text)
    assert len(ids) == TEXT_TOKENS and ids.count(END_OF_TEXT) == 1
    assert np.linalg.norm(text_tower.embed([text])) == pytest.approx(1, abs=1e-5)


def test_smoothing_keeps_a_layer_with_loud_channels_accurate(tmp_path):
    random = np.random.default_rng(0)
    gain = np.where(np.arange(WIDTH) < 4, 300, 1)
    weights = {
        "norm.weight": gain,
        "norm.bias": np.zeros(WIDTH),
        "mlp.fc1.weight": random.normal(0, 0.05, (64, WIDTH)) / gain,
        "mlp.fc1.bias": random.normal(size=64),
        "mlp.fc2.weight": random.normal(size=(WIDTH, 64)),
        "mlp.fc2.bias": np.zeros(WIDTH),
    }
    x = random.normal(size=(30, WIDTH)).astype(np.float32)

    def run(name, reach):
        graph = Graph(tmp_path / f"{name}.onnx")
        hidden = np.stack([np.full(64, 0.5), np.full(64, 4)])
        statistics = reach and {
            "norm" + MEASURED: np.stack([0 * gain, reach(gain)]),
            "mlp" + MEASURED: hidden,
        }
        layers = Layers(graph, lambda key: weights[key].astype(np.float32), statistics)
        graph.save({"x": x.shape}, {layers.perceptron("x", "mlp", "norm"): x.shape})
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.x64quantprecision", "1")
        session = onnxruntime.InferenceSession(tmp_path / f"{name}.onnx", options)
        return unit_rows(session.run(None, {"x": x})[0])

    exact = run("exact", None)
    assert (run("smoothed", lambda gain: 4 * gain) * exact).sum(axis=1).min() > 0.999
    assert (run("blind", np.ones_like) * exact).sum(axis=1).min() < 0.99


def test_the_runtime_makes_no_device_id_and_queues_no_usage_report(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(tmp_path))
    code = (
        "import os, sys, pathlib, annotate.siglip.towers as towers;"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1';"
        "towers.TextTower(pathlib.Path(sys.argv[1])).embed(['a dog'])"
    )
    subprocess.run([sys.executable, "-c", code, towers.prepare_model()], env=environment, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
