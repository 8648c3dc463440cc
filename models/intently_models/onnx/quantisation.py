"""Turns an ONNX graph's products with weights into products of bytes.

Each token is scaled by its own largest value. ONNX Runtime's dynamic quantisation has one scale for the whole
input: it loses more accuracy, and the other texts of its batch would change a text's answer.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from intently_models.arrays import Floats

CONTRIB = "com.microsoft"


def round_weights(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """[inputs, outputs] -> bytes, and a scale for each output.

    An x86 processor without VNNI adds two neighbouring products in 16 bits, which hold 255 * 128 at most.
    So the scale keeps each such pair's sum within 128. That costs less than dropping a bit of every weight.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    scales = np.maximum(np.abs(weights).max(0), np.abs(pairs).max(0)).clip(1e-12) / 127
    return np.rint(weights / scales).astype(np.int8), scales


def quantise(model: onnx.ModelProto) -> None:
    _Rewriter(model.graph).rewrite()
    model.opset_import.append(helper.make_opsetid(CONTRIB, 1))


def with_float_products(path: Path) -> bytes:
    """The same weights in plain products, for a GPU: ONNX Runtime would run the others on the CPU."""
    model = onnx.load(path)
    graph, constants = model.graph, {tensor.name: tensor for tensor in model.graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMulIntegerToFloat":
            rows, weights, _, scales, _ = node.input
            restored = (
                numpy_helper.to_array(constants[weights]) * numpy_helper.to_array(constants[scales]) * 127
            )
            constants[weights].CopyFrom(numpy_helper.from_array(restored, weights))
            node.CopyFrom(
                helper.make_node("MatMul", [rows.removesuffix("/bytes"), weights], list(node.output))
            )
    inputs, outputs = ([one.name for one in ends] for ends in (graph.input, graph.output))
    return bytes(Extractor(model).extract_model(inputs, outputs).SerializeToString())  # less the dead nodes


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._nodes: list[onnx.NodeProto] = []
        self._rounded: dict[str, tuple[str, str]] = {}
        self._last_axis = self._constant("int8/last_axis", np.array([-1], np.int64))
        self._step = self._constant("int8/step", np.float32(1 / 127))
        self._zero = self._constant("int8/zero", np.uint8(128))

    def rewrite(self) -> None:
        for node in self._graph.node:
            weights = self._constants.get(node.input[1]) if node.op_type in ("Gemm", "MatMul") else None
            if weights and len(weights.dims) == 2:
                self._multiply(node, numpy_helper.to_array(weights))
            else:
                self._nodes.append(node)
        used = {name for node in self._nodes for name in node.input}
        kept = [tensor for name, tensor in self._constants.items() if name in used]
        inputs, outputs = self._graph.input, self._graph.output
        self._graph.CopyFrom(helper.make_graph(self._nodes, self._graph.name, inputs, outputs, kept))

    def _multiply(self, node: onnx.NodeProto, weights: Floats) -> None:
        source, _, *bias = node.input
        [name] = node.output
        transposed = any(one.name == "transB" and one.i for one in node.attribute)
        rounded, scales = round_weights(weights.T if transposed else weights)
        rows, largest = self._round_rows(source)
        constants = self._constant(f"{name}/weights", rounded), self._constant(f"{name}/scales", scales / 127)
        inputs = [rows, constants[0], largest, constants[1], self._zero]
        product = self._node("MatMulIntegerToFloat", inputs, f"{name}/product" if bias else name, CONTRIB)
        if bias:  # the operator would add its own before it applies the rows' scales
            self._node("Add", [product, *bias], name)

    def _round_rows(self, name: str) -> tuple[str, str]:
        if name not in self._rounded:
            sizes = self._node("Abs", [name], f"{name}/sizes")
            largest = self._node("ReduceMax", [sizes, self._last_axis], f"{name}/largest")
            scaled = self._node("Div", [name, largest], f"{name}/scaled")
            rows = self._node("QuantizeLinear", [scaled, self._step, self._zero], f"{name}/bytes")
            self._rounded[name] = rows, largest
        return self._rounded[name]

    def _node(self, kind: str, inputs: list[str], output: str, domain: str | None = None) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [output], domain=domain))
        return output

    def _constant(self, name: str, value: Any) -> str:
        self._constants[name] = numpy_helper.from_array(np.asarray(value), name)
        return name
