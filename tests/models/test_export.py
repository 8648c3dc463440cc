from random import Random

import numpy as np
import onnx
import pytest
import torch
from transformers import (
    DistilBertConfig,
    DistilBertModel,
    ModernBertConfig,
    ModernBertModel,
    MPNetConfig,
    MPNetModel,
)

from intently_models.artifact.hub import pin_encoder
from intently_models.artifact.manifest import Manifest, MatcherSpec
from intently_models.artifact.weights import read_weights
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.onnx.quantisation import round_weights, with_float_products
from intently_models.runtime import Candidate, Runtime
from intently_models.runtime.prepared import ENCODER_GRAPH, MATCHER_GRAPH, write_receipt
from intently_models.training.loop import Run
from intently_models.training.recipe import train
from intently_models.training.simulation import ExportedModel
from tests.support.tiny import FILLERS, tiny_domain, tiny_encoder, tiny_recipe

TEXTS = [" ".join(Random(n).choices(FILLERS, k=n % 19)) for n in range(60)] + ["the " * 90, "my " * 120]


def tiny_mpnet(folder):
    """No BERT, so it is exported through transformers' own forward pass."""
    tiny_encoder(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    MPNetModel(MPNetConfig(vocab_size=128, **sizes), add_pooling_layer=False).save_pretrained(folder)
    return folder


def tiny_distilbert(folder):
    tiny_encoder(folder)
    config = DistilBertConfig(vocab_size=128, dim=32, n_layers=1, n_heads=2, hidden_dim=64)
    DistilBertModel(config).save_pretrained(folder)
    return folder


def tiny_modernbert(folder):
    tiny_encoder(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    tokens = dict.fromkeys((f"{name}_token_id" for name in ("pad", "eos", "bos", "cls", "sep")), 0)
    ModernBertModel(ModernBertConfig(vocab_size=128, local_attention=16, **sizes, **tokens)).save_pretrained(
        folder
    )
    return folder


@pytest.mark.parametrize("make_encoder", [tiny_mpnet, tiny_distilbert, tiny_modernbert])
def test_the_layers_of_any_encoder_are_found_and_tuned(tmp_path, make_encoder):
    recipe = tiny_recipe(make_encoder(tmp_path / "encoder"), matcher_training={"steps": 1}, trials=100)
    train([tiny_domain()], tmp_path / "model", recipe, Run())
    changed = read_weights(tmp_path / "model")["encoder"]
    assert changed and all("layer" in name for name in changed)


@pytest.mark.parametrize(
    ("make_encoder", "precision", "tolerance"),
    [
        (tiny_encoder, "fp32", 1e-3),
        (tiny_encoder, "int8", 1e-2),
        (tiny_mpnet, "fp32", 1e-3),
        (tiny_mpnet, "int8", 1e-2),
        (tiny_modernbert, "fp32", 1e-3),
        (tiny_distilbert, "fp32", 1e-3),
        (tiny_distilbert, "int8", 1.5e-2),  # its random weights round a little worse
    ],
)
def test_the_export_encodes_as_pytorch_does_in_any_company(tmp_path, make_encoder, precision, tolerance):
    spec, files = pin_encoder(str(make_encoder(tmp_path)))
    encoder, matcher = spec.model_copy(update={"precision": precision}), MatcherSpec(name="mgimn")
    network = Network(Manifest(name="tiny", encoder=encoder, matcher=matcher), files)
    with torch.no_grad():
        for name, parameter in network.encoder.named_parameters():
            if not name.startswith("embeddings.") and "norm" not in name.lower():
                parameter.normal_(0, 0.2)  # as initialised, attention is even and biases are zero
        expected = network.encode(TEXTS).vectors.numpy()
    runtime = ExportedModel.of(network).runtime
    together = runtime.encode(TEXTS)
    assert np.array([one.vector for one in together]) == pytest.approx(expected, abs=tolerance)
    for text, encoding in zip(TEXTS, together, strict=True):
        [alone] = runtime.encode([text])
        assert (alone.text, alone.vector_bytes, alone.states) == (
            text,
            encoding.vector_bytes,
            encoding.states,
        )


def test_the_graphs_for_a_gpu_hold_standard_operators_and_compute_the_same(trained, tmp_path):
    export(Network.load(trained), tmp_path)
    write_receipt(tmp_path, "tiny")
    rounded = Runtime(tmp_path)
    for name in (ENCODER_GRAPH, MATCHER_GRAPH):
        (tmp_path / name).write_bytes(with_float_products(tmp_path / name))
        assert not [
            one for one in onnx.load(tmp_path / name).graph.node if one.domain or "Quant" in one.op_type
        ]
    scores = []
    for runtime in (rounded, Runtime(tmp_path)):
        query, *texts = runtime.encode(TEXTS[1:8])
        scores.append(
            [*query.vector, *runtime.match(query, [Candidate(texts[:3]), Candidate(texts[3:])])[:, 0]]
        )
    assert scores[1] == pytest.approx(scores[0], abs=0.02, rel=0.03)


@pytest.mark.parametrize("inputs", [1, 7, 384])
def test_no_pair_of_products_can_overflow_sixteen_bits(inputs):
    weights = np.random.default_rng(0).standard_t(3, (inputs, 500)).astype(np.float32)
    weights[:, 0], weights[:, 1], weights[:, 2] = 1, -1, 0
    rounded, scales = round_weights(weights)
    assert np.all(np.abs(rounded * scales - weights) <= 0.501 * scales)
    for one_sign in (rounded.clip(min=0), rounded.clip(max=0)):
        assert 255 * np.abs(np.add.reduceat(one_sign.astype(int), np.arange(0, inputs, 2))).max() < 2**15
