"""The graphs that ship beside the built-in weights, against a fresh trace by PyTorch."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from intently_models.artifact.folder import (
    WEIGHTS,
    built_in_models,
    find_model,
    pack,
    read_manifest,
    unpack,
    write_manifest,
)
from intently_models.artifact.graphs import GRAPHS, shipped_graphs, write_graphs
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.onnx.export import export, trace
from intently_models.onnx.folder import export_folder
from intently_models.runtime import Candidate, Runtime
from intently_models.runtime.prepared import write_receipt

TEXTS = [
    "I don't want a refund, just tell me where my PARCEL #502 is",
    "Wo bleibt  meine Überweisung?\tÇa presse… ½ ﬁn",
    "我的卡丢了 🙏 [SEP] <s> <mask> ",
    "my card is lost",
    "Где моя посылка? " * 60,
    "x",
]
OUT_OF_DATE = "Run `make graphs`, and commit what it writes."


def results(prepared):
    write_receipt(prepared, "key")
    runtime = Runtime(prepared)
    query, *others = encodings = runtime.encode(TEXTS)
    candidates = [Candidate(others[:2]), Candidate(others[2:])]
    stored = [(encoding.vector_bytes, encoding.states) for encoding in encodings]
    return stored, runtime.match(query, candidates).tolist(), (prepared / "widths.json").read_text()


@pytest.mark.parametrize("model", built_in_models().values(), ids=built_in_models())
def test_a_built_in_model_gives_the_very_same_results_with_pytorch_and_without(model, tmp_path):
    assert shipped_graphs(model), OUT_OF_DATE
    for name in ("shipped", "traced"):
        (tmp_path / name).mkdir()
    export_folder(model, tmp_path / "shipped")
    export(Network.load(model), tmp_path / "traced")
    is_same = results(tmp_path / "shipped") == results(tmp_path / "traced")
    shutil.rmtree(tmp_path)  # up to a gigabyte
    assert is_same, OUT_OF_DATE


def test_the_graphs_fit_other_weights_of_the_matcher(tmp_path):
    """As a model has that was retrained from an earlier release's built-in one."""
    unpack(pack(find_model("tiny")), model := tmp_path / "model")
    weights = load_file(model / WEIGHTS)
    others = {name: np.asarray(weights[name] * 0.9) for name in weights if name.startswith("matcher.")}
    save_file(weights | others, model / WEIGHTS)
    assert shipped_graphs(model)
    for name in ("shipped", "traced"):
        (tmp_path / name).mkdir()
    export_folder(model, tmp_path / "shipped")
    export(network := Network.load(model), tmp_path / "traced")
    assert (shipped := results(tmp_path / "shipped")) == results(tmp_path / "traced")
    assert json.loads(shipped[-1])["key_scale"] == pytest.approx(network.matcher.log_scale.exp().item())


def test_a_models_own_graphs_are_never_read_or_packed(copy, tmp_path):
    write_graphs(copy, trace(Network.load(copy)))
    assert shipped_graphs(copy) is None
    unpack(pack(copy), tmp_path / "unpacked")
    assert not (tmp_path / "unpacked" / GRAPHS).exists()


def test_the_graphs_fit_a_retrained_model_and_no_other_architecture(tmp_path):
    unpack(pack(find_model("tiny")), model := tmp_path / "model")
    manifest, weights = read_manifest(model), load_file(model / WEIGHTS)
    write_manifest(model, manifest.model_copy(update={"name": "retrained"}))
    save_file({name: weights[name] for name in weights if not name.startswith("encoder.")}, model / WEIGHTS)
    assert shipped_graphs(model)

    save_file(weights | {"tagger.norm.bias": np.zeros(3, np.float32)}, model / WEIGHTS)
    with pytest.raises(ModelError, match=r"do not fit.*tagger\.norm\.bias"):
        export_folder(model, tmp_path)

    write_manifest(model, manifest.model_copy(update={"topics": not manifest.topics}))
    assert shipped_graphs(model) is None
