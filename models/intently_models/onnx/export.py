"""The networks from PyTorch to ONNX. As a program, it writes the built-in models' graphs."""

import io
import json
import sys
import warnings
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from intently_models.artifact.folder import built_in_models
from intently_models.artifact.graphs import Graphs, write_graphs
from intently_models.artifact.weight_updates import as_arrays
from intently_models.knowledge import save_knowledge
from intently_models.matchers.base import Matcher, Queries, Support
from intently_models.network import Network
from intently_models.onnx.assembly import assemble
from intently_models.onnx.packed_encoder import EncoderGraph, encoder_graph
from intently_models.packing import Packing, SupportLayout, lay_out, pack_ids
from intently_models.runtime.prepared import (
    ENCODER_GRAPH,
    MATCHER_ENCODER_GRAPH,
    MATCHER_GRAPH,
    MATCHER_TOKENIZER,
    TOKENIZER,
    WIDTHS,
)


class MatcherGraph(nn.Module):
    """One query, which needs no padding, against a shortlist."""

    def __init__(self, matcher: Matcher) -> None:
        super().__init__()
        self.matcher = matcher

    def forward(self, tokens: Tensor, sentence: Tensor, cosines: Tensor, *support: Tensor) -> Tensor:
        mask = torch.ones_like(tokens[:, 0], dtype=torch.bool)
        queries = Queries(tokens[None], mask[None], sentence[None], cosines[None])
        return self.matcher.outputs(queries, Support(*support))[0]


class MatcherEncoderGraph(nn.Module):
    """Names the weights as the model folder does."""

    def __init__(self, graph: EncoderGraph) -> None:
        super().__init__()
        self.matcher_encoder, self.inner = graph.encoder, graph

    def forward(self, *packing: Tensor) -> tuple[Tensor, ...]:
        outputs: tuple[Tensor, ...] = self.inner(*packing)
        return outputs


def export(network: Network, into: Path) -> None:
    graphs = trace(network)
    parts = nn.ModuleDict({"encoder": network.encoder})
    parts.update({str(part): head for part, head in network.heads().items()})
    network.reader.tokenizer.save(str(into / TOKENIZER), pretty=False)
    if own := network.matcher_encoder:
        parts["matcher_encoder"] = own.encoder
        own.tokenizer.save(str(into / MATCHER_TOKENIZER), pretty=False)
    assemble(graphs, as_arrays(parts.state_dict()), network.manifest, into)
    save_knowledge(network.knowledge, into)


def trace(network: Network) -> Graphs:
    """Each weight is an input of its graph."""
    network = network.cpu().eval()
    matcher = network.matcher
    encoder = encoder_graph(network.encoder, network)
    graphs = {
        ENCODER_GRAPH: _trace_encoder(encoder, network.reader.tokenizer),
        MATCHER_GRAPH: _trace(MatcherGraph(matcher), _matcher_inputs(matcher)),
    }
    widths = {
        "vector": network.dimension,
        "matcher_vector": 0,
        "matcher_grid_step": 1,
        "token": matcher.token_width,
        "sentence": matcher.sentence_width,
        "knowledge": matcher.knowledge_width,
        "key": matcher.key_width,
        "grid_step": encoder.grid_step,
    }
    if own := network.matcher_encoder:
        graph = encoder_graph(own.encoder)
        graphs[MATCHER_ENCODER_GRAPH] = _trace_encoder(MatcherEncoderGraph(graph), own.tokenizer)
        widths |= {"matcher_vector": own.dimension, "matcher_grid_step": graph.grid_step}
    return graphs | {WIDTHS: json.dumps(widths).encode()}


def _trace_encoder(graph: nn.Module, tokenizer: Tokenizer) -> bytes:
    ids = tokenizer.encode("a few words to trace").ids
    return _trace(graph, _varying(pack_ids([ids] * 3, len(ids))))


def _matcher_inputs(matcher: Matcher) -> dict[str, tuple[Tensor, list[int]]]:
    """Examples to trace with, each with the axes whose size varies."""
    lengths, sizes = [2, 4, 3, 5, 2, 6, 3], [2, 4, 1]
    return {
        "query_tokens": (torch.ones(8, matcher.token_width), [0]),
        "query_sentence": (torch.ones(matcher.sentence_width), []),
        "cosines": (torch.ones(len(lengths)), [0]),
        "tokens": (torch.ones(sum(lengths), matcher.token_width), [0]),
        "sentences": (torch.ones(len(lengths), matcher.sentence_width), [0]),
        "is_descriptor": (torch.zeros(len(lengths)), [0]),
        "knowledge": (torch.ones(matcher.knowledge_width), []),
        **_varying(lay_out(lengths, sizes)),
    }


def _varying(tables: SupportLayout | Packing) -> dict[str, tuple[Tensor, list[int]]]:
    return {
        name: (torch.from_numpy(table), list(range(table.ndim))) for name, table in tables._asdict().items()
    }


def _trace(graph: nn.Module, inputs: dict[str, tuple[Tensor, list[int]]]) -> bytes:
    traced = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            graph.eval(),
            tuple(example for example, _ in inputs.values()),
            traced,  # type: ignore[arg-type]
            export_params=False,
            do_constant_folding=False,
            input_names=list(inputs),
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in axes} for name, (_, axes) in inputs.items()
            },
            opset_version=20,
            dynamo=False,  # tracing takes a second, and torch.export ten times that
        )
    return traced.getvalue()


def main(*names: str) -> None:
    for name, folder in built_in_models().items():
        if name in names or not names:
            write_graphs(folder, trace(Network.load(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
