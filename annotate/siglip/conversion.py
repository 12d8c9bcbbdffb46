"""The graphs that are made from the published weights: image tower, pooling head and text tower.

Similar tokens are not merged. That would blur the patch tokens, which regions depend on, for little speed.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from annotate.arrays import Array
from annotate.siglip.graph import Graph
from annotate.siglip.layers import HEADS, WIDTH, Layers, Linear, Statistics, Weights
from annotate.siglip.models import ImageTextModel, Precision
from annotate.siglip.tokenising import tokenizer_type

STATISTICS = "activations.npz"
"""An artefact of each model, made by `python -m benchmarks.shipped.activations`."""
TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
ROWS_AT_ONCE = 8000


def convert(
    model: ImageTextModel,
    source: Path,
    target: Path,
    precision: Precision,
    progress: Callable[[int, int], None],
) -> None:
    def weights(name: str) -> Array:
        # Opened for each tensor, so that the pages of the large file do not pile up in this process.
        with safe_open(source / "model.safetensors", "numpy") as file:
            tensor: Array = file.get_tensor(name)
        return tensor

    statistics = dict(np.load(model.artefact(STATISTICS))) if precision != "float32" else None
    progress(0, 2)
    _write_image_tower(target / "image.onnx", weights, statistics)
    if precision == "gpu":
        _write_image_tower(target / "image-gpu.onnx", weights, None)
    _write_pooling_head(target / "pooling.onnx", weights)
    progress(1, 2)
    _write_text_tower(target / "text.onnx", weights, statistics)
    _write_token_vectors(target / "token_vectors.npy", source / "model.safetensors")
    tokenizer_type(model).convert(source / "tokenizer.json", target)
    _write_probe(target / "probe.onnx")
    progress(2, 2)


def _write_image_tower(path: Path, weights: Weights, statistics: Statistics | None) -> None:
    """From patches of 16 x 16 x RGB values in -1..1 to their tokens."""
    graph = Graph(path)
    layers = Layers(graph, weights, statistics)
    kernel = weights("vision_model.embeddings.patch_embedding.weight")
    positions = weights("vision_model.embeddings.position_embedding.weight")
    bias = positions + weights("vision_model.embeddings.patch_embedding.bias")
    x = layers.exact("patches", Linear(kernel.transpose(2, 3, 1, 0).reshape(-1, WIDTH), bias))
    layers.norm(layers.encoder(x, "vision_model.encoder"), "vision_model.post_layernorm", output="tokens")
    graph.save({"patches": ["batch", len(positions), kernel[0].size]}, {"tokens": ["batch", "n", WIDTH]})


def _write_pooling_head(path: Path, weights: Weights) -> None:
    """From one photo's tokens to an embedding for each row of biases, which are added to the attention.

    The head has one fixed query, so its keys fold into a vector for each attention head, and it can
    average the tokens before it projects them: 8 million multiplications a region, not 240 million.
    """
    graph = Graph(path)
    layers = Layers(graph, weights)
    size = WIDTH // HEADS
    to_query, to_key, to_value = weights("vision_model.head.attention.in_proj_weight").reshape(
        3, HEADS, size, -1
    )
    query_bias, _, value_bias = weights("vision_model.head.attention.in_proj_bias").reshape(3, HEADS, size)
    query = to_query @ weights("vision_model.head.probe").ravel() + query_bias
    probes = np.einsum("hs,hsw->wh", query, to_key) / size**0.5

    logits = graph.apply("Transpose", graph.apply("MatMul", "tokens", probes), perm=[1, 0])
    logits = graph.apply("Add", graph.apply("Unsqueeze", logits, np.array([1], np.int64)), "biases")
    averages = graph.apply("MatMul", graph.apply("Softmax", logits), "tokens")
    values = graph.apply("Transpose", graph.apply("MatMul", averages, to_value.mT), perm=[1, 0, 2])
    out = layers.stored("vision_model.head.attention.out_proj")
    x = graph.apply("Reshape", values, np.array([-1, WIDTH], np.int64))
    x = layers.exact(x, Linear(out.weight, out.bias + value_bias.ravel() @ out.weight))
    refined = layers.perceptron(x, "vision_model.head.mlp", "vision_model.head.layernorm")
    graph.apply("Add", x, refined, output="embeddings")
    graph.save({"tokens": ["n", WIDTH], "biases": ["regions", "n"]}, {"embeddings": ["regions", WIDTH]})


def _write_text_tower(path: Path, weights: Weights, statistics: Statistics | None) -> None:
    """From the vectors of a padded text's tokens to its embedding, which is read at the last position."""
    graph = Graph(path)
    layers = Layers(graph, weights, statistics)
    positions = weights("text_model.embeddings.position_embedding.weight")
    x = layers.encoder(graph.apply("Add", "vectors", positions), "text_model.encoder")
    last = layers.norm(
        graph.apply("Gather", x, np.array(-1, np.int64), axis=1), "text_model.final_layer_norm"
    )
    layers.exact(last, layers.stored("text_model.head"), output="embeddings")
    graph.save({"vectors": ["batch", len(positions), WIDTH]}, {"embeddings": ["batch", WIDTH]})


def _write_token_vectors(path: Path, weights_file: Path) -> None:
    """Outside the graph, so that a query reads only the rows of its own tokens.

    The table is half of the published model, so it is copied a few rows at a time.
    """
    with safe_open(weights_file, "numpy") as file:
        rows = file.get_slice(TOKEN_TABLE).get_shape()[0]
    with path.open("wb") as table:
        header = {"descr": "<f2", "fortran_order": False, "shape": (rows, WIDTH)}
        np.lib.format.write_array_header_1_0(table, header)
        for start in range(0, rows, ROWS_AT_ONCE):
            with safe_open(weights_file, "numpy") as file:
                table.write(file.get_slice(TOKEN_TABLE)[start : start + ROWS_AT_ONCE].astype("<f2").data)


def _write_probe(path: Path) -> None:
    """The mean of each row, by an int8 layer whose weights are all at the highest level."""
    graph = Graph(path)
    levels, step = np.full((WIDTH, 16), 127, np.int8), np.full(16, 1 / (127 * WIDTH), np.float32)
    graph.apply("DynamicQuantizeMatMul", "ones", levels, step, output="means")
    graph.save({"ones": ["n", WIDTH]}, {"means": ["n", 16]})
