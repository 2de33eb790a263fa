"""A small ONNX graph writer whose matrix products are 8-bit."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from nightdesk_memory.encoders.network import Array

CONTRIB = "com.microsoft"
# Weights up to 64 keep the pairwise sums of processors without VNNI from saturating.
WEIGHT_RANGE = 64


class Graph:
    """Values are named by strings; an array or number in their place becomes a constant."""

    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.constants: list[onnx.TensorProto] = []

    def input(self, name: str, dtype: type, *shape: int | str) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array.astype("f4") if array.dtype == "f8" else array, name))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [self.constant(i) for i in inputs], [name], **attributes))
        return name

    def lookup(self, table: Array, ids: str) -> str:
        """Rows of an embedding table, which is kept in half precision."""
        return self.op("Cast", self.op("Gather", table.astype("f2"), ids), to=onnx.TensorProto.FLOAT)

    def linear(self, x: str, layer: str, smooth: bool = False) -> str:
        """x times a layer's weights. `smooth` scales each token first, for inputs in which a few tokens are huge."""
        weight = self.weights[f"{layer}.weight"].T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-8) / WEIGHT_RANGE
        packed = np.round(weight / scale).astype("i1")
        bias = [self.weights[f"{layer}.bias"]] if f"{layer}.bias" in self.weights else []
        if not smooth:
            return self.op("DynamicQuantizeMatMul", x, packed, scale, "", *bias, domain=CONTRIB)
        size = self.op("Add", self.op("ReduceMax", self.op("Abs", x), axes=[-1]), 1e-6)
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, size), packed, scale, domain=CONTRIB)
        product = self.op("Mul", product, size)
        return self.op("Add", product, *bias) if bias else product

    def exact_linear(self, x: str, layer: str) -> str:
        return self.op("Add", self.op("MatMul", x, self.weights[f"{layer}.weight"].T), self.weights[f"{layer}.bias"])

    def norm(self, x: str, layer: str, epsilon: float) -> str:
        weight, bias = self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]
        return self.op("LayerNormalization", x, weight, bias, epsilon=epsilon)

    def split_heads(self, x: str, heads: int, order: tuple[int, ...] = (0, 2, 1, 3)) -> str:
        return self.op("Transpose", self.op("Reshape", x, [0, 0, heads, -1]), perm=order)

    def attend(self, scores: str, values: str) -> str:
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), values)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])

    def save(self, path: Path, outputs: list[str]) -> None:
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, path.stem, self.inputs, results, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        # Weights in a file of their own are mapped, not copied, when the model loads.
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")
