"""A small builder of ONNX graphs that writes each weight to disk as it comes, to keep memory low."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from annotate.arrays import Array

Shapes = Mapping[str, Sequence[int | str]]

RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention"}
"""Fused operators of ONNX Runtime's own domain."""
PAGE = 4096
"""Weights start on a page boundary, so that the runtime can map them into memory."""


class Graph:
    """Values are known by their names: each call returns the name of its result."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._weights_path = path.with_suffix(".weights")
        self._weights_path.write_bytes(b"")
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def apply(self, operator: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"{operator}_{len(self._nodes)}"
        domain = "com.microsoft" if operator in RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], output, domain=domain, **attributes))
        return output

    def save(self, inputs: Shapes, outputs: Shapes) -> None:
        """All inputs and outputs are float32."""

        def declared(shapes: Shapes) -> list[onnx.ValueInfoProto]:
            return [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in shapes.items()]

        graph = helper.make_graph(
            self._nodes, self._path.stem, declared(inputs), declared(outputs), self._constants
        )
        operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=9)
        self._path.write_bytes(model.SerializeToString())

    def _constant(self, array: Array) -> str:
        name = f"constant_{len(self._constants)}"
        if array.nbytes < PAGE:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        with self._weights_path.open("ab") as file:
            file.write(bytes(-file.tell() % PAGE))
            place = {"location": self._weights_path.name, "offset": file.tell(), "length": array.nbytes}
            file.write(np.ascontiguousarray(array).data)
        self._constants.append(
            onnx.TensorProto(
                name=name,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                dims=array.shape,
                data_location=onnx.TensorProto.EXTERNAL,
                external_data=[onnx.StringStringEntryProto(key=k, value=str(v)) for k, v in place.items()],
            )
        )
        return name
