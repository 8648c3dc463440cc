"""From graphs without weights to the files that are served. It needs no PyTorch."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from tokenizers import Tokenizer

from intently_models.artifact.folder import write_manifest
from intently_models.artifact.graphs import Graphs
from intently_models.artifact.manifest import Manifest
from intently_models.artifact.tensors import Arrays
from intently_models.errors import ModelError
from intently_models.onnx.quantisation import quantise
from intently_models.runtime.background import encode_background
from intently_models.runtime.onnx_backend import OnnxBackend
from intently_models.runtime.prepared import (
    BACKGROUND,
    ENCODER_GRAPH,
    MATCHER_ENCODER_GRAPH,
    MATCHER_GRAPH,
    TOKENIZER,
    WIDTHS,
)
from intently_models.text.tokenization import TextReader


def assemble(graphs: Graphs, weights: Arrays, manifest: Manifest, into: Path) -> None:
    """A weight's name begins with its part of the model, as in `weights.safetensors`.

    The tokenizer is there already.
    """
    for name, encoder in (
        (ENCODER_GRAPH, manifest.encoder),
        (MATCHER_ENCODER_GRAPH, manifest.matcher_encoder),
        (MATCHER_GRAPH, None),
    ):
        if name in graphs:
            model = onnx.load_from_string(graphs[name])
            _fill(model, weights)
            if encoder and encoder.precision == "int8":
                quantise(model)
            onnx.save(model, into / name)
    # `explain` multiplies the product of two tokens' keys by it, as the matcher does.
    key_scale = float(np.exp(weights.get("matcher.log_scale", 0)))
    widths = json.loads(graphs[WIDTHS]) | {"key_scale": key_scale}
    (into / WIDTHS).write_text(json.dumps(widths), "utf-8")
    write_manifest(into, manifest)
    reader = TextReader(Tokenizer.from_file(str(into / TOKENIZER)), manifest.encoder, 1)
    np.save(into / BACKGROUND, encode_background(reader, OnnxBackend(into), widths["grid_step"]))


def _fill(model: onnx.ModelProto, weights: Arrays) -> None:
    """Turns the inputs that are weights into constants, and computes what depends on them alone."""
    graph, opsets = model.graph, {opset.domain: opset.version for opset in model.opset_import}
    inputs = [declared for declared in graph.input if "." not in declared.name]
    values = dict(_weights_of(graph, weights))
    literals, nodes = {}, []
    for node in graph.node:
        known = [name for name in node.input if name in values]
        if node.op_type == "Constant":
            literals[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        if known and all(name in values or name in literals for name in node.input):
            results = ReferenceEvaluator(node, opsets=opsets).run(None, literals | values)
            values.update(zip(node.output, map(np.asarray, results), strict=True))
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    constants = [numpy_helper.from_array(value, name) for name, value in values.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, inputs, graph.output, constants))


def _weights_of(graph: onnx.GraphProto, weights: Arrays) -> Arrays:
    found = {}
    for declared in (one for one in graph.input if "." in one.name):
        name, kind = declared.name, declared.type.tensor_type
        if name not in weights or list(weights[name].shape) != [axis.dim_value for axis in kind.shape.dim]:
            raise ModelError(f"The model's weights do not fit its networks, at {name!r}.")
        found[name] = weights[name].astype(helper.tensor_dtype_to_np_dtype(kind.elem_type), copy=False)
    return found
