"""The networks from PyTorch to ONNX. Run as a child process, so that a server never imports torch."""

import json
import shutil
import sys
import warnings
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from intently_models.artifact.folder import write_manifest
from intently_models.artifact.manifest import EncoderSpec
from intently_models.errors import DISK_FULL, ModelError
from intently_models.knowledge import save_knowledge
from intently_models.matchers.base import Matcher, Queries, Support
from intently_models.network import Network
from intently_models.onnx.packed_encoder import EncoderGraph, encoder_graph
from intently_models.onnx.quantisation import quantise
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


def export(network: Network, into: Path) -> None:
    network = network.cpu().eval()
    matcher = network.matcher
    encoder = encoder_graph(network.encoder, network)
    _write_encoder(encoder, network.reader.tokenizer, network.manifest.encoder, into / ENCODER_GRAPH)
    _write(MatcherGraph(matcher), _matcher_inputs(matcher), into / MATCHER_GRAPH)
    widths = {
        "vector": network.dimension,
        "matcher_vector": 0,
        "matcher_grid_step": 1,
        "token": matcher.token_width,
        "sentence": matcher.sentence_width,
        "knowledge": matcher.knowledge_width,
        "key": matcher.key_width,
        "key_scale": matcher.key_scale(),
        "grid_step": encoder.grid_step,
    }
    if own := network.matcher_encoder:
        graph = encoder_graph(own.encoder)
        _write_encoder(graph, own.tokenizer, own.spec, into / MATCHER_ENCODER_GRAPH)
        own.tokenizer.save(str(into / MATCHER_TOKENIZER), pretty=False)
        widths |= {"matcher_vector": own.dimension, "matcher_grid_step": graph.grid_step}
    (into / WIDTHS).write_text(json.dumps(widths), encoding="utf-8")
    network.reader.tokenizer.save(str(into / TOKENIZER), pretty=False)
    save_knowledge(network.knowledge, into)
    write_manifest(into, network.manifest)


def _write_encoder(graph: EncoderGraph, tokenizer: Tokenizer, spec: EncoderSpec, path: Path) -> None:
    ids = tokenizer.encode("a few words to trace").ids
    _write(graph, _varying(pack_ids([ids] * 3, len(ids))), path)
    if spec.precision == "int8":
        quantise(path)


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


def _write(graph: nn.Module, inputs: dict[str, tuple[Tensor, list[int]]], path: Path) -> None:
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            graph.eval(),
            tuple(example for example, _ in inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in axes} for name, (_, axes) in inputs.items()
            },
            opset_version=20,
            dynamo=False,  # tracing takes a second, and torch.export ten times that
        )


def main(folder: str, into: str, encoder_dir: str | None = None) -> None:
    try:
        export(Network.load(Path(folder), Path(encoder_dir) if encoder_dir else None), Path(into))
    except ModelError as error:
        print(error)
        sys.exit(1)
    except (OSError, RuntimeError) as error:  # PyTorch's writer raises either
        if not (shutil.disk_usage(into).free < 2**20 or getattr(error, "errno", None) in DISK_FULL):
            raise
        print(f"The disk of {into} is full. Make room there, or set INTENTLY_CACHE_DIR.")
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
