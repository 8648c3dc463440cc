"""The backend on ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from intently_models.arrays import Floats
from intently_models.errors import ModelError
from intently_models.packing import Packing, SupportLayout
from intently_models.runtime.backend import EncoderOutput, MatcherInput
from intently_models.runtime.prepared import ENCODER_GRAPH, MATCHER_ENCODER_GRAPH, MATCHER_GRAPH

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_SLOWER_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]  # on a CPU, their parts are faster apart


class OnnxBackend:
    def __init__(self, prepared: Path, threads: int = 1, device: str = "cpu") -> None:
        if PROVIDERS.get(device) not in onnxruntime.get_available_providers():
            raise ModelError(
                f"ONNX Runtime cannot serve from the device {device!r}. Choose cpu, "
                "or for cuda install onnxruntime-gpu in place of onnxruntime."
            )
        if device == "cuda":
            # pip's CUDA libraries are not on the loader's path, and serving imports no torch to load them.
            onnxruntime.preload_dlls()
        self._encoder = _Session(prepared / ENCODER_GRAPH, threads, device)
        self._matcher = _Session(prepared / MATCHER_GRAPH, threads, device)
        if (prepared / MATCHER_ENCODER_GRAPH).is_file():
            self._matcher_encoder = _Session(prepared / MATCHER_ENCODER_GRAPH, threads, device)

    def encode(self, texts: Packing) -> EncoderOutput:
        return EncoderOutput(*self._encoder.run(texts._asdict()))

    def encode_for_matcher(self, texts: Packing) -> Floats:
        return self._matcher_encoder.run(texts._asdict())[0]

    def match(self, inputs: MatcherInput, layout: SupportLayout) -> Floats:
        return self._matcher.run(inputs._asdict() | layout._asdict())[0]


class _Session:
    def __init__(self, path: Path, threads: int, device: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it keeps a plan for each input shape, and ours seldom repeat
        options.log_severity_level = 3
        source: Path | bytes = path
        if device != "cpu":
            # Imported here, since a CPU's start has no time to import onnx.
            from intently_models.onnx.quantisation import with_float_products

            source = with_float_products(path)
        # By default a provider that fails is replaced by the CPU's, and one that cannot load is left out.
        no_device = (
            f"ONNX Runtime cannot serve from the device {device!r}. Check `nvidia-smi`, and that the CUDA "
            "and cuDNN libraries are those that onnxruntime-gpu needs. Or choose cpu."
        )
        try:
            self._session = onnxruntime.InferenceSession(
                source,
                options,
                [PROVIDERS[device]],
                disabled_optimizers=_SLOWER_FUSIONS,
                enable_fallback=False,
            )
        except RuntimeError as error:
            if device == "cpu":
                raise
            raise ModelError(f"{no_device} It says: {str(error).strip()[:500]}") from error
        if PROVIDERS[device] not in self._session.get_providers():
            raise ModelError(no_device)
        self._session.disable_fallback()
        self._inputs = [node.name for node in self._session.get_inputs()]

    def run(self, offered: Mapping[str, NDArray[Any]]) -> list[Floats]:
        """The export dropped the inputs that the network does not use."""
        outputs: list[Floats] = self._session.run(None, {name: offered[name] for name in self._inputs})
        return outputs
