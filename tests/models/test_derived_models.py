"""Models that start from another's encoder: one with a tagger, and a distilled one."""

import pytest
import torch

from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.tags import RELEVANT
from intently_models.training.loop import Run
from intently_models.training.recipe import train
from intently_models.training.simulation import ExportedModel
from tests.support.tiny import tiny_domain, tiny_encoder, tiny_recipe, tiny_task

BRIEF = {"matcher_training": {"steps": 3}, "trials": 100}
TEXTS = [text for texts in tiny_task(3, seed=5).values() for text in texts]


def test_a_tagger_learns_on_an_unchanged_encoder_and_is_exported_as_trained(trained, encoder, tmp_path):
    changes = {
        "tagger": {"encoder_layer": 0, "width": 16},
        "tagger_training": {"messages": 600, "steps": 400, "rate": 0.01},
    }
    recipe = tiny_recipe(encoder, tuned_encoder=str(trained), **changes | BRIEF)
    train([tiny_domain()], tmp_path, recipe, Run())
    network = Network.load(tmp_path)
    assert torch.equal(network.encode(TEXTS).vectors, Network.load(trained).encode(TEXTS).vectors)

    runtime = ExportedModel.of(network).runtime
    *requests, padding = runtime.encode_windows([*TEXTS, "kind regards, and have a lovely weekend"])
    relevance = [one.tags[:, RELEVANT].mean() for one in (*requests, padding)]
    assert sum(relevance[:-1]) / len(requests) > relevance[-1]
    _, logits = network.tag(network.token_states([network.reader.read(TEXTS[0])]))
    assert requests[0].tags == pytest.approx(logits.sigmoid()[1:-1].detach().numpy(), abs=0.05)


def test_a_distilled_encoder_has_fewer_layers_and_comes_near_its_teacher(tmp_path):
    encoder, teacher = tiny_encoder(tmp_path / "encoder", layers=3), tmp_path / "teacher"
    train([tiny_domain()], teacher, tiny_recipe(encoder, **BRIEF), Run())
    wanted = Network.load(teacher).encode(TEXTS).vectors

    def distance(steps, layers=(2,)):
        student = {"layers": list(layers), "texts": 400, "steps": steps, "rate": 3e-3}
        recipe = tiny_recipe(encoder, tuned_encoder=str(teacher), distillation=student, **BRIEF)
        train([tiny_domain()], tmp_path / str(steps), recipe, Run())
        network = Network.load(tmp_path / str(steps))
        assert len(network.encoder.encoder.layer) == 1
        read = [network.reader.read(text) for text in TEXTS]
        first, second = (rows.detach() for rows in network.both_vectors(network.token_states(read)))
        runtime = ExportedModel.of(network).runtime
        assert runtime.format.features(runtime.encode(TEXTS)).seconds == pytest.approx(
            second.numpy(), abs=0.03
        )
        return (first @ first.T - wanted @ wanted.T).norm()

    assert distance(60) < 0.7 * distance(1)
    with pytest.raises(ModelError, match="not distinct ones of the encoder's 3"):
        distance(1, layers=(1, 3))
