"""Both networks from PyTorch to ONNX. Run as a child process, so that a server never imports torch."""

import json
import logging
import sys
import warnings
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from intently_models.errors import ModelError
from intently_models.folder import write_manifest
from intently_models.knowledge import save_knowledge
from intently_models.layout import Layout, lay_out
from intently_models.matchers.base import Matcher, Queries, Support
from intently_models.network import Network
from intently_models.runtime.prepared import ENCODER_GRAPH, MATCHER_GRAPH, TOKENIZER, WIDTHS


class EncoderGraph(nn.Module):
    """One text's ids -> its mean state, and all that the matcher computes from one text alone."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.encoder, self.matcher = network.encoder, network.matcher
        # Half of the file is this table, which needs no more precision.
        self.words = nn.Buffer(network.encoder.get_input_embeddings().weight.detach().half())

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states = self.encoder(inputs_embeds=self.words[ids].float()).last_hidden_state
        mean = states.mean(1)
        sentence = self.matcher.represent_sentences(states[:, 0], mean)
        return mean[0], sentence[0], self.matcher.represent_tokens(states)[0]


class MatcherGraph(nn.Module):
    """One query, which needs no padding, against a shortlist."""

    def __init__(self, matcher: Matcher) -> None:
        super().__init__()
        self.matcher = matcher

    def forward(self, tokens: Tensor, sentence: Tensor, cosines: Tensor, *support: Tensor) -> Tensor:
        mask = torch.ones_like(tokens[:, 0], dtype=torch.bool)
        queries = Queries(tokens[None], mask[None], sentence[None], cosines[None])
        scores: Tensor = self.matcher(queries, Support(*support))
        return scores[0]


def export(network: Network, into: Path) -> None:
    network = network.cpu().eval()
    matcher = network.matcher
    ids = torch.tensor([network.reader.read("a few words to trace").tokens.ids])
    _write(EncoderGraph(network), {"ids": (ids, [1])}, into / ENCODER_GRAPH)
    if network.manifest.encoder.precision == "int8":
        _quantise(into / ENCODER_GRAPH)
    _write(MatcherGraph(matcher), _matcher_inputs(matcher), into / MATCHER_GRAPH)
    widths = {
        "vector": network.dimension,
        "token": matcher.token_width,
        "sentence": matcher.sentence_width,
        "knowledge": matcher.knowledge_width,
        "key": matcher.key_width,
        "key_scale": matcher.key_scale(),
    }
    (into / WIDTHS).write_text(json.dumps(widths), encoding="utf-8")
    network.reader.tokenizer.save(str(into / TOKENIZER), pretty=False)
    save_knowledge(network.knowledge, into)
    write_manifest(into, network.manifest)


def _matcher_inputs(matcher: Matcher) -> dict[str, tuple[Tensor, list[int]]]:
    """Examples to trace with, each with the axes whose size varies."""
    lengths, sizes = [2, 4, 3, 5, 2, 6, 3], [2, 4, 1]
    tables = zip(Layout._fields, lay_out(lengths, sizes), strict=True)
    return {
        "query_tokens": (torch.ones(8, matcher.token_width), [0]),
        "query_sentence": (torch.ones(matcher.sentence_width), []),
        "cosines": (torch.ones(len(lengths)), [0]),
        "tokens": (torch.ones(sum(lengths), matcher.token_width), [0]),
        "sentences": (torch.ones(len(lengths), matcher.sentence_width), [0]),
        "is_descriptor": (torch.zeros(len(lengths)), [0]),
        "knowledge": (torch.ones(matcher.knowledge_width), []),
        **{name: (torch.from_numpy(table), list(range(table.ndim))) for name, table in tables},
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


def _quantise(path: Path) -> None:
    """Weights of seven bits, since a processor without VNNI sums pairs of products in 16."""
    logging.disable(logging.WARNING)  # advice on a preprocessing step that this graph does not need
    try:
        quantize_dynamic(
            path, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
    finally:
        logging.disable(logging.NOTSET)


def main(folder: str, into: str, encoder_dir: str | None = None) -> None:
    try:
        export(Network.load(Path(folder), Path(encoder_dir) if encoder_dir else None), Path(into))
    except ModelError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
