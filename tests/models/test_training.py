import json

import pytest
import torch
from typer.testing import CliRunner

from intently.cli import app
from intently_models.artifact import weight_updates
from intently_models.artifact.folder import WEIGHTS, read_manifest
from intently_models.errors import ModelError
from intently_models.network import Network
from intently_models.runtime import Candidate
from intently_models.training.domains import Domain, Intent
from intently_models.training.loop import Run, optimise
from intently_models.training.recipe import train
from intently_models.training.simulation import ExportedModel, SimulatedProject
from tests.support.tiny import tiny_domain, tiny_recipe, tiny_task


class Interrupted(Exception):
    pass


def test_a_tiny_model_learns_a_small_task(runtime):
    shortlist = [Candidate(runtime.encode(texts[:3])) for texts in tiny_task().values()]
    intents = [Intent("", texts[:3]) for texts in tiny_task().values()]
    project, together, alone = SimulatedProject(ExportedModel(runtime), Domain("tiny", intents)), [], []
    for target, texts in enumerate(tiny_task(seed=1).values()):
        together += [next(iter(ranking)) == target for ranking in project.confidences(texts)]
        alone += [runtime.match(query, shortlist)[:, 0].argmax() == target for query in runtime.encode(texts)]
    assert sum(together) / len(together) > 0.85
    assert sum(alone) / len(alone) > 0.4  # chance is one in eight


def test_a_run_interrupted_in_each_stage_ends_as_an_unbroken_one(encoder, trained, tmp_path):
    stops = [("encoder 2", 4), ("matcher", 30)]
    steps = []

    def progress(stage, done, total):
        if stops and (stage, done) == stops[0]:
            del stops[0]
            raise Interrupted
        if stage == "matcher" and done < total:
            steps.append(done)

    run = Run(progress=progress, checkpoint_seconds=0)
    for _ in range(2):
        with pytest.raises(Interrupted):
            train([tiny_domain()], tmp_path, tiny_recipe(encoder), run)
    train([tiny_domain()], tmp_path, tiny_recipe(encoder), run)

    assert steps == list(range(60))
    assert (tmp_path / WEIGHTS).read_bytes() == (trained / WEIGHTS).read_bytes()
    assert {path.name for path in tmp_path.iterdir()} == {"model.json", WEIGHTS, "encoder"}


def test_training_never_reads_an_excluded_text(encoder, tmp_path, monkeypatch):
    read = set()

    def recording(method):
        return lambda self, texts: read.update(texts) or method(self, texts)

    for name in ("encode", "vectors"):
        monkeypatch.setattr(Network, name, recording(getattr(Network, name)))
    tuning = {"steps": 6, "rounds": 2, "generated": 0.6, "clipped": 0.3}
    recipe = tiny_recipe(encoder, encoder_tuning=tuning, matcher_training={"steps": 1}, trials=100)
    train([tiny_domain()], tmp_path / "first", recipe, Run())
    own = set(tiny_task()["music"][:3]) | {"music"}
    generated = {text for text in read if text.endswith("?")}
    assert own <= read and len(generated) > 50

    read.clear()
    train(
        [tiny_domain()],
        tmp_path / "second",
        recipe,
        Run(),
        excluded=[f"{one.upper()}!" for one in own | generated],
    )
    assert read and read.isdisjoint(own | generated)


def test_a_recipes_later_fields_reach_the_folder(encoder, tmp_path):
    changes = {"mend_typos": True, "prior": {"sharpness": 4}, "out_of_scope_share": 0.3}
    train([tiny_domain()], tmp_path, tiny_recipe(encoder, **changes), Run())
    network = Network.load(tmp_path)
    assert (network.manifest.ridge.sharpness, network.manifest.out_of_scope_share) == (4, 0.3)
    assert network.reader.read("my playlsit").source == "my playlist"


def test_texts_that_share_a_row_do_not_see_each_other(trained):
    network = Network.load(trained)
    texts = ["pizza", "please help with my parcel now", "rain " * 40, "my card"]
    together = network.encode(texts)
    for text, mean in zip(texts, together.mean, strict=True):
        ids = torch.tensor([network.reader.read(text).tokens.ids])
        torch.testing.assert_close(mean, network.encoder(ids).last_hidden_state[0].mean(0))


@pytest.mark.parametrize("rank", [None, 4])
def test_an_update_restores_the_trained_weights(rank):
    torch.manual_seed(0)
    before = {"matrix": torch.randn(40, 60), "bias": torch.randn(40), "frozen": torch.randn(9, 9)}
    after = before | {
        "matrix": before["matrix"] + torch.randn(40, 3) @ torch.randn(3, 60) / 100,
        "bias": before["bias"] + 1,
    }
    update = weight_updates.compress(after, before, rank)
    assert not any(name.startswith("frozen") for name in update)
    assert sum(tensor.nbytes for tensor in update.values()) < (800 if rank else 3000)
    torch.testing.assert_close(weight_updates.restore(update, before), after, atol=2e-3, rtol=0)


def test_divergence_is_named():
    weight = torch.nn.Parameter(torch.ones(1))
    with pytest.raises(ModelError, match="diverged at step 1"):
        optimise("test", [(0.1, [weight])], 3, lambda random: (weight * torch.nan).sum(), Run())


def test_too_few_classes_are_refused(encoder, tmp_path):
    domain = Domain("small", [Intent("a", ["one", "two"]), Intent("b", ["three", "four"])])
    with pytest.raises(ModelError, match="four or more classes"):
        train([domain], tmp_path, tiny_recipe(encoder), Run())


def test_the_command_trains_from_a_file(encoder, tmp_path):
    rows = [{"text": text, "label": label} for label, texts in tiny_task().items() for text in texts]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "recipe.json").write_text('{"name": "mine", "trials": 100}')
    (tmp_path / "tests" / "food").mkdir(parents=True)
    (tmp_path / "tests" / "food" / "test.jsonl").write_text("\n".join(map(json.dumps, rows[:3])))
    flags = {"data": "data.jsonl", "out": "model", "recipe": "recipe.json", "exclude": "tests"}
    arguments = ["train", "--steps", "10", "--encoder", str(encoder)]
    arguments += [f"--{flag}={tmp_path / name}" for flag, name in flags.items()]

    result = CliRunner().invoke(app, arguments)
    assert "held-out classes" in result.output
    manifest = read_manifest(tmp_path / "model")
    assert (manifest.name, manifest.training["recipe"]["matcher_training"]["steps"]) == ("mine", 10)
    assert manifest.training["excluded_texts"] == 3

    result = CliRunner().invoke(app, [*arguments, "--matcher", "nonesuch"])
    assert result.exit_code == 1
    assert "There is no matcher 'nonesuch'" in result.output
