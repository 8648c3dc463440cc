"""The encoder on OpenVINO, behind the same `Backend` as ONNX Runtime."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.setup import Result, Setup, Table, p50, p99, take_turns
from intently_models.arrays import Floats
from intently_models.onnx.quantisation import with_float_products
from intently_models.packing import Packing
from intently_models.runtime import Runtime
from intently_models.runtime.backend import EncoderOutput
from intently_models.runtime.onnx_backend import OnnxBackend
from intently_models.runtime.prepared import ENCODER_GRAPH


class OpenVinoEncoder(OnnxBackend):
    def __init__(self, prepared: Path, graph: bytes, precision: str) -> None:
        import openvino

        super().__init__(prepared)
        core, settings = openvino.Core(), {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision}
        compiled = core.compile_model(core.read_model(graph), "CPU", settings)
        self._request, self._names = (
            compiled.create_infer_request(),
            [one.any_name for one in compiled.inputs],
        )

    def encode(self, texts: Packing) -> EncoderOutput:
        return EncoderOutput(
            *self._request.infer({name: getattr(texts, name) for name in self._names}).values()
        )


def against_openvino(setup: Setup) -> Result:
    path = setup.prepared / ENCODER_GRAPH
    floats = with_float_products(path)
    graphs = {
        "the int8 graph": (path.read_bytes(), "f32"),
        "fp32": (floats, "f32"),
        "bfloat16": (floats, "bf16"),
    }
    runtimes = {"ONNX Runtime, int8": setup.runtime} | {
        f"OpenVINO, {name}": Runtime(setup.prepared, OpenVinoEncoder(setup.prepared, *graph))
        for name, graph in graphs.items()
    }
    texts = setup.queries[:200]
    times = take_turns({name: partial(_vector, one) for name, one in runtimes.items()}, texts, texts)
    rows: list[list[object]] = []
    for name, runtime in runtimes.items():
        cosine = min(
            float(np.dot(_vector(runtime, text), _vector(setup.runtime, text))) for text in texts[:50]
        )
        rows.append([name, p50(times[name]), p99(times[name]), f"{cosine:.4f}"])
    return Result(
        [Table("The encoder alone", ["", "p50, ms", "p99, ms", "lowest cosine with the first"], rows)]
    )


def _vector(runtime: Runtime, text: str) -> Floats:
    return runtime.encode_whole([text])[0].vector
