"""A network that answers queries where it is trained, with no export."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn

from intently_models.arrays import Floats
from intently_models.network import Network
from intently_models.onnx.export import MatcherGraph
from intently_models.onnx.packed_encoder import EncoderGraph, encoder_graph
from intently_models.packing import Packing, SupportLayout
from intently_models.runtime import Encoding, Runtime
from intently_models.runtime.backend import EncoderOutput, MatcherInput
from intently_models.runtime.inference import Window
from intently_models.training.loop import Run


class TorchRuntime(Runtime):
    """It encodes each text once, so it is for a bounded number of them."""

    def __init__(self, network: Network, prepared: Path, run: Run) -> None:
        """`prepared` is the export of a model with the same settings and tokenizers."""
        super().__init__(prepared, TorchBackend(network, run))
        self._windows: dict[str, Window] = {}
        self._encodings: dict[str, Encoding] = {}

    def _load_background(self, stored: Path) -> Floats:
        return self._encode_background()  # the export is of other weights

    def encode_windows(self, texts: Sequence[str]) -> list[Window]:
        new = super().encode_windows([text for text in texts if text not in self._windows])
        self._windows |= {window.text: window for window in new}
        return [self._windows[text] for text in texts]

    def with_matcher_vectors(self, encodings: Sequence[Encoding]) -> list[Encoding]:
        new = super().with_matcher_vectors([own for own in encodings if own.text not in self._encodings])
        self._encodings |= {encoding.text: encoding for encoding in new}
        return [self._encodings[encoding.text] for encoding in encodings]


class TorchBackend:
    """It runs a copy of the modules that an export traces, in the precision of training."""

    def __init__(self, network: Network, run: Run) -> None:
        self._run = run
        self._encoder = self._for_inference(encoder_graph(network.encoder, network))
        self._matcher = copy.deepcopy(MatcherGraph(network.matcher)).eval()
        if own := network.matcher_encoder:
            self._matcher_encoder = self._for_inference(encoder_graph(own.encoder))

    def encode(self, texts: Packing) -> EncoderOutput:
        with self._run.autocast():
            return EncoderOutput(*self._call(self._encoder, texts))

    def encode_for_matcher(self, texts: Packing) -> Floats:
        with self._run.autocast():
            return self._call(self._matcher_encoder, texts)[0]

    def match(self, inputs: MatcherInput, layout: SupportLayout) -> Floats:
        return self._call(self._matcher, [*inputs, *layout])[0]

    def _for_inference(self, graph: EncoderGraph) -> EncoderGraph:
        """A copy whose large weights are converted once, where each pass would do it again."""
        table = graph.encoder.get_input_embeddings().weight
        converted = {id(table): nn.Parameter(table.half())}
        for module in graph.encoder.modules():
            if isinstance(module, nn.Linear) and self._run.has_bfloat16():
                converted |= {id(own): nn.Parameter(own.bfloat16()) for own in module.parameters()}
        return copy.deepcopy(graph, converted).eval()

    def _call(self, graph: nn.Module, arrays: Iterable[NDArray[Any]]) -> list[Floats]:
        # The graphs make tensors on the default device. Setting one slows every operation.
        on_device = nullcontext() if self._run.device == "cpu" else torch.device(self._run.device)
        with torch.inference_mode(), on_device:
            outputs = graph(*map(torch.tensor, arrays))
        parts = outputs if isinstance(outputs, tuple) else [outputs]
        return [part.float().numpy(force=True) for part in parts]
