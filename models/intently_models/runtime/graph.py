"""One exported network in an ONNX Runtime session."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from intently_models.encoding import Floats
from intently_models.errors import ModelError

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_SLOWER_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]  # on a CPU, their parts are faster apart


class Graph:
    def __init__(self, path: Path, threads: int, device: str) -> None:
        if PROVIDERS.get(device) not in onnxruntime.get_available_providers():
            raise ModelError(
                f"ONNX Runtime cannot serve from the device {device!r}. Choose cpu, "
                "or for cuda install onnxruntime-gpu in place of onnxruntime."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it keeps a plan for each input shape, and ours seldom repeat
        options.log_severity_level = 3
        source: Path | bytes = path
        if device != "cpu":
            from intently_models.int8 import with_float_products  # a CPU's start has no time to import onnx

            source = with_float_products(path)
        self._session = onnxruntime.InferenceSession(
            source, options, [PROVIDERS[device]], disabled_optimizers=_SLOWER_FUSIONS
        )
        self._inputs = [node.name for node in self._session.get_inputs()]

    def run(self, offered: Mapping[str, NDArray[Any]]) -> list[Floats]:
        """The export dropped the inputs that the network does not use."""
        outputs: list[Floats] = self._session.run(None, {name: offered[name] for name in self._inputs})
        return outputs
