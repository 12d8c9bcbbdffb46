"""Transformer layers as ONNX operators, in float32 or int8.

The int8 layers quantise weights by output channel and activations by tensor, on the fly. A few channels
of each activation are ten times the size of the rest, and would leave those only a few levels. So each
channel is first centred and shrunk, and the next weights undo it (SmoothQuant: Xiao et al., 2023).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.siglip.graph import Graph

WIDTH = 768
HEADS = 12
LAYERS = 12
EPSILON = 1e-6
SMOOTHING = 0.65
"""The share of each channel's unevenness that moves from the activations to the weights."""
LEAST_REACH = 0.3
"""A channel counts as at least this share of the median one: another photo may well wake it."""
LEAST_WEIGHT = 0.05
MEASURED = ":measured"
"""Ends the name of each value whose statistics the int8 layers need."""

Weights = Callable[[str], Array]
"""A tensor of the published model, by name."""
Statistics = Mapping[str, Array]
"""For each measured value, (2, channels): the mean, and the reach, which is the farthest from it."""


@dataclass(frozen=True)
class Linear:
    weight: Array
    """(inputs, outputs)"""
    bias: Array

    def reading(self, shift: Array, scale: Array) -> "Linear":
        """The same function of x, when it is given (x - shift) / scale."""
        return Linear(self.weight * scale[:, None], self.bias + shift @ self.weight)

    def writing(self, shift: Array, scale: Array) -> "Linear":
        """Gives (y - shift) / scale in place of y."""
        return Linear(self.weight / scale, (self.bias - shift) / scale)


class Layers:
    """Adds layers to a graph: in int8 when it has the statistics of their activations, else in float32."""

    def __init__(self, graph: Graph, weights: Weights, statistics: Statistics | None = None) -> None:
        self._graph, self._weights, self._statistics = graph, weights, statistics

    def stored(self, name: str) -> Linear:
        return Linear(self._weights(f"{name}.weight").T, self._weights(f"{name}.bias"))

    def exact(self, x: str, layer: Linear, output: str = "") -> str:
        return self._graph.apply(
            "Add", self._graph.apply("MatMul", x, layer.weight), layer.bias, output=output
        )

    def norm(self, x: str, name: str, output: str = "") -> str:
        gain, bias = self._weights(f"{name}.weight"), self._weights(f"{name}.bias")
        return self._graph.apply("LayerNormalization", x, gain, bias, epsilon=EPSILON, output=output)

    def encoder(self, x: str, name: str) -> str:
        """x is (batch, tokens, WIDTH)."""
        for number in range(LAYERS):
            layer = f"{name}.layers.{number}"
            x = self._graph.apply("Add", x, self._attention(x, f"{layer}.self_attn", f"{layer}.layer_norm1"))
            x = self._graph.apply("Add", x, self.perceptron(x, f"{layer}.mlp", f"{layer}.layer_norm2"))
        return x

    def perceptron(self, x: str, name: str, norm: str) -> str:
        x, (first,) = self._smoothed_norm(x, norm, [self.stored(f"{name}.fc1")])
        hidden = self._graph.apply("FastGelu", self._linear(x, first), output=name + MEASURED)
        second = self.stored(f"{name}.fc2")
        if self._statistics is None:
            return self.exact(hidden, second)
        # Nothing folds through the GELU, so this scale is a step of its own, and the mean stays in.
        mean, scale = self._smoothing(hidden, [second])
        smoothed = self._graph.apply("Mul", hidden, 1 / scale)
        return self._linear(smoothed, second.reading(0 * mean, scale), mean / scale)

    def _attention(self, x: str, name: str, norm: str) -> str:
        query, key, value, out = (self.stored(f"{name}.{part}_proj") for part in ("q", "k", "v", "out"))
        # Attention averages the values, so a shift and scale of the values passes through it.
        shift, scale = self._smoothing(name + MEASURED, [out])
        x, projections = self._smoothed_norm(x, norm, [query, key, value.writing(shift, scale)])
        projected = [self._linear(x, projection) for projection in projections]
        mixed = self._graph.apply("MultiHeadAttention", *projected, num_heads=HEADS, output=name + MEASURED)
        return self._linear(mixed, out.reading(shift, scale))

    def _smoothed_norm(self, x: str, name: str, readers: Sequence[Linear]) -> tuple[str, list[Linear]]:
        shift, scale = self._smoothing(name + MEASURED, readers)
        gain, bias = self._weights(f"{name}.weight") / scale, (self._weights(f"{name}.bias") - shift) / scale
        x = self._graph.apply("LayerNormalization", x, gain, bias, epsilon=EPSILON, output=name + MEASURED)
        return x, [reader.reading(shift, scale) for reader in readers]

    def _smoothing(self, value: str, readers: Sequence[Linear]) -> tuple[Array, Array]:
        """The shift and scale of each channel of a value."""
        if self._statistics is None:
            return np.zeros(WIDTH, np.float32), np.ones(WIDTH, np.float32)
        mean, reach = self._statistics[value].astype(np.float32)
        reach = np.maximum(reach, LEAST_REACH * np.median(reach))
        levels = np.hstack([reader.weight / _step(reader.weight) for reader in readers])
        size = np.sqrt(np.square(levels).mean(axis=1))
        size = np.maximum(size, LEAST_WEIGHT * np.median(size))
        return mean, reach**SMOOTHING / size ** (1 - SMOOTHING)

    def _linear(self, x: str, layer: Linear, mean: Array | None = None) -> str:
        """`mean` is that of x, if it is not centred: the bias then takes up the mean rounding error."""
        if self._statistics is None:
            return self.exact(x, layer)
        step = _step(layer.weight)
        levels = np.rint(layer.weight / step)
        bias = layer.bias if mean is None else layer.bias + mean @ (layer.weight - levels * step)
        return self._graph.apply("DynamicQuantizeMatMul", x, levels.astype(np.int8), step, "", bias)


def _step(weight: Array) -> Array:
    """The size of one int8 level in each output channel.

    Seven bits would spare processors without VNNI the slower kernel, but raise an embedding's error by half.
    """
    step: Array = np.maximum(np.abs(weight).max(axis=0), 1e-12) / 127
    return step
