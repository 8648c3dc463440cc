"""The matcher's own encoder: its training, its export, and when it reads a query."""

from unittest.mock import patch

import numpy as np
import pytest
import torch

from intently_models.artifact.folder import pack, unpack
from intently_models.engine import Engine, Model, Options
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.runtime.onnx_backend import OnnxBackend
from intently_models.training.adaptation import Adaptation, Adapter
from intently_models.training.loop import Run
from intently_models.training.recipe import train
from intently_models.training.simulation import ExportedModel, SimulatedProject
from tests.support.tiny import tiny_domain, tiny_encoder, tiny_recipe, tiny_task

TEXTS = [text for texts in tiny_task(3, seed=5).values() for text in texts]
CLOSE = ["parcel pin", "rain song", "pizza flight", "wake doctor", "please help"]


def extend(base, folder, **own):
    train(
        [tiny_domain()], folder, tiny_recipe("unused", base=str(base), trials=100, matcher_encoder=own), Run()
    )
    return folder


@pytest.fixture(scope="module")
def extended(trained, tmp_path_factory):
    encoder = tiny_encoder(tmp_path_factory.mktemp("second"), layers=3)
    tuning = {"steps": 20, "rate": 3e-3, "keep": 1}
    return extend(
        trained, tmp_path_factory.mktemp("extended"), encoder=str(encoder), tuning=tuning, margin=0.4
    )


@pytest.fixture(scope="module")
def exported(extended):
    return ExportedModel.of(Network.load(extended))


def test_the_base_is_kept_and_the_folder_stands_alone(trained, extended, tmp_path):
    unpack(pack(extended), tmp_path)
    base, network = Network.load(trained), Network.load(tmp_path)
    assert all(torch.equal(one, network.state_dict()[name]) for name, one in base.state_dict().items())
    assert network.matcher_encoder.files == tmp_path / "matcher_encoder"


def test_it_learns_the_classes_and_is_exported_as_trained(extended, exported):
    wanted = Network.load(extended).matcher_encoder.vectors(TEXTS).detach().numpy()
    runtime = exported.runtime
    assert runtime.format.matcher_vectors(runtime.encode(TEXTS)) == pytest.approx(wanted, abs=0.03)
    labels = np.array([name for name, texts in tiny_task(3, seed=5).items() for _ in texts])
    nearest = (wanted @ wanted.T - np.eye(len(TEXTS))).argmax(1)
    assert (labels[nearest] == labels).mean() > 0.7


def test_a_text_has_one_encoding_alone_in_a_batch_and_as_a_query(exported):
    runtime = exported.runtime
    queries = [Engine().read(Model("test", runtime), [text])[0].readings[0].encoding for text in TEXTS]
    alone = [runtime.with_matcher_vectors([query])[0].states for query in queries]
    assert alone == [encoding.states for encoding in runtime.encode(TEXTS)]
    assert runtime.encode([]) == []


def test_it_reads_only_close_queries_and_counts_in_their_answers(exported):
    index, outcomes = SimulatedProject(exported, tiny_domain()).index, set()
    for text in TEXTS + CLOSE:
        [explained] = Engine().classify(index, Options(top_k=8, explain=True), [text])
        first, second, *_ = sorted((one.stages.prior for one in explained.answer.ranking), reverse=True)
        with patch.object(OnnxBackend, "encode_for_matcher", return_value=np.ones((1, 32), "f")) as spy:
            [misled] = Engine().classify(index, Options(), [text])
        assert (
            spy.called == (first - second < 0.4) == (misled.answer.confidence != explained.answer.confidence)
        )
        outcomes.add(spy.called)
    assert outcomes == {False, True}


def test_a_retrain_keeps_a_share_of_each_encoders_change(extended):
    adapter = Adapter(extended, tiny_domain(seed=3), Run())

    def weights(network):
        encoders = network.encoder, network.matcher_encoder.encoder
        return [torch.nn.utils.parameters_to_vector(one.parameters()).detach() for one in encoders]

    base = weights(adapter.base_network())
    whole, half = (
        weights(adapter.adapt(adapter.domain, Adaptation(steps=5, rate=3e-3, keep=keep), Run()).network)
        for keep in (1, 0.5)
    )
    for start, far, near in zip(base, whole, half, strict=True):
        assert (far - start).abs().max() > 1e-3
        assert torch.allclose(near, (start + far) / 2, atol=1e-5)


def test_a_retrain_tunes_its_top_layer_and_keeps_the_others_exactly(extended, tmp_path):
    adapter = Adapter(extended, tiny_domain(seed=3), Run())
    adapter.fit_on_all([0.0, 0.0], tmp_path, Adaptation(steps=5, rate=3e-3, rounds=1), Run())
    before, after = (Network.load(one).matcher_encoder.encoder.state_dict() for one in (extended, tmp_path))
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed and all(name.startswith("encoder.layer.2.") for name in changed)


def test_another_model_takes_it_as_it_is(trained, extended, tmp_path):
    taken = Network.load(extend(trained, tmp_path / "taken", tuned_encoder=str(extended), max_tokens=20))
    assert taken.manifest.matcher_encoder.max_tokens == 20
    assert torch.equal(
        taken.matcher_encoder.vectors(TEXTS), Network.load(extended).matcher_encoder.vectors(TEXTS)
    )
    with pytest.raises(ModelError, match="has no encoder of its own"):
        extend(trained, tmp_path / "none", tuned_encoder=str(trained))
