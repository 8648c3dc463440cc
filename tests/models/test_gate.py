from functools import cache
from random import Random
from unittest.mock import patch

import pytest

from intently_models.artifact.folder import WEIGHTS, read_manifest
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime.prepared import write_receipt
from intently_models.training import gate
from intently_models.training.adaptation import Adaptation, Adapter
from intently_models.training.domains import Domain, Intent
from intently_models.training.gate import Incumbent, Result, Verdict
from intently_models.training.head_training import with_shift
from intently_models.training.loop import Run
from intently_models.training.simulation import ExportedModel, Serving, SimulatedProject
from intently_models.training.torch_runtime import TorchRuntime
from tests.support.tiny import TOPICS, tiny_domain


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    @cache
    def prepare(folder):
        into = tmp_path_factory.mktemp("prepared")
        export(Network.load(folder), into)
        write_receipt(into, "test")
        return into

    return prepare


@pytest.fixture
def judge(trained, prepare):
    def judge(domain, adaptation, **options):
        return gate.judge(Adapter(trained, domain, Run()), adaptation, Run(), prepare, **options)

    return judge


def regrouped():
    """The class is in a text's first word, which only a tuned encoder tells from the rest."""
    random = Random(0)
    words = [word for topic in TOPICS.values() for word in topic]

    def text(word):
        return " ".join([word, *random.sample(words, 3), *random.sample("abcd".replace(word, ""), 3)])

    return Domain(
        "project",
        [Intent(f"intent_{n}", sorted({text(word) for _ in range(25)})) for n, word in enumerate("abcd")],
    )


def test_a_retrain_that_helps_is_accepted_and_stands_alone(trained, judge, tmp_path):
    adaptation = Adaptation(steps=60, rate=1e-2, typos=0)
    verdict = judge(regrouped(), adaptation)
    assert verdict.accepted
    assert verdict.after.accuracy > verdict.before.accuracy
    assert verdict.after.log_loss < verdict.before.log_loss

    verdict = Verdict.model_validate_json(verdict.model_dump_json())
    Adapter(trained, regrouped(), Run()).fit_on_all(verdict.confidence_shift, tmp_path, adaptation, Run())
    assert (
        read_manifest(tmp_path).head
        == with_shift(head := read_manifest(trained).head, verdict.confidence_shift)
        != head
    )
    assert (tmp_path / WEIGHTS).read_bytes() != (trained / WEIGHTS).read_bytes()
    assert (tmp_path / "encoder" / "model.safetensors").is_file()


def test_a_retrain_that_harms_is_declined(judge):
    verdict = judge(tiny_domain(seed=2), Adaptation(steps=10, rate=100))
    assert not verdict.accepted
    assert verdict.after.accuracy < verdict.before.accuracy
    assert "is worse" in verdict.reason


RIGHT, SURER, WRONG = Result(True, 0.7), Result(True, 0.9), Result(False, 0.1)


@pytest.mark.parametrize(
    ("changes", "accepted"),
    [
        ([(WRONG, RIGHT)] * 8 + [(SURER, RIGHT)] * 80, True),
        ([(RIGHT, WRONG)] * 8 + [(RIGHT, SURER)] * 80, False),
        ([(WRONG, RIGHT)] * 2 + [(RIGHT, WRONG)] * 3 + [(RIGHT, SURER)] * 80, True),
        ([(WRONG, RIGHT)] * 3 + [(RIGHT, WRONG)] * 2 + [(SURER, RIGHT)] * 80, False),
    ],
)
def test_accuracy_decides_either_way_unless_chance_explains_it(changes, accepted):
    old, new = zip(*changes, strict=True)
    assert gate._verdict(old, new, len(changes)).accepted == accepted


def test_with_unlabelled_queries_a_rise_in_log_loss_must_be_beyond_chance():
    def accepted(changes, has_unlabelled):
        return gate._verdict(*zip(*changes, strict=True), len(changes), has_unlabelled).accepted

    mixed = [(RIGHT, SURER)] * 30 + [(SURER, RIGHT)] * 36
    assert (accepted(mixed, has_unlabelled=False), accepted(mixed, has_unlabelled=True)) == (False, True)
    assert not accepted([(SURER, RIGHT)] * 66, has_unlabelled=True)


def test_wider_margins_alone_are_no_loss():
    def log_loss(odds):
        held = [("text", [0])] * 8 + [("text", [1])] * 2
        results = gate._at_best_sharpness([{0: odds, 1: 1}] * 10, held, gate._of_one_label)
        return gate._figures(results).log_loss

    assert log_loss(64) == pytest.approx(log_loss(4), abs=0.01)


def test_the_rival_is_the_model_that_serves(trained, judge, tmp_path):
    brief, thorough = Adaptation(steps=2, rate=1e-4, typos=0), Adaptation(steps=60, rate=1e-2, typos=0)
    base = judge(regrouped(), brief).before
    Adapter(trained, regrouped(), Run()).fit_on_all([0.0, 0.0], tmp_path, thorough, Run())
    incumbent = Incumbent(tmp_path, lambda text: True, thorough, used_queries=False)
    verdict = judge(regrouped(), brief, incumbent=incumbent)
    assert verdict.before.accuracy > base.accuracy
    assert not verdict.accepted


def test_overlapping_labels_are_judged_as_they_are_served(judge):
    intents = tiny_domain(examples=20).intents
    both = Intent("either", [*intents[0].examples, *intents[1].examples])
    domain, brief = Domain("project", [*intents, both]), Adaptation(steps=2, rate=1e-5)
    with patch.object(gate, "_of_overlapping_labels", side_effect=gate._of_overlapping_labels) as spy:
        judge(domain, brief, serving=Serving(multi_label=True))
    rankings = [ranking for (ranking, labels, _), _ in spy.call_args_list if len(labels) == 2]
    assert max(sum(ranking.values()) for ranking in rankings) > 1.2
    assert gate._of_overlapping_labels({0: 0.9, 1: 0.2, 2: 0.1}, [0, 1], 1) == (False, pytest.approx(0.162))


def test_a_small_project_is_not_judged(judge):
    verdict = judge(tiny_domain(examples=3), Adaptation())
    assert (verdict.accepted, verdict.before) == (False, None)
    assert "too small" in verdict.reason


@pytest.mark.parametrize(
    ("examples", "held_out"), [(80, 8 * 16), (40, 8 * 16), (10, 2 * 8 * 4), (4, 2 * 8 * 2)]
)
def test_a_smaller_project_holds_out_more_and_then_compares_twice(judge, examples, held_out):
    intents = [Intent(topic, [f"{topic} {number}" for number in range(examples)]) for topic in TOPICS]
    assert judge(Domain("project", intents), Adaptation(steps=1)).held_out == held_out


def test_the_gate_leaves_no_trace_in_the_final_model(trained, prepare, tmp_path):
    adaptation = Adaptation(steps=3, rate=1e-2)
    judged, fresh = (Adapter(trained, tiny_domain(), Run()) for _ in range(2))
    assert gate.judge(judged, adaptation, Run(), prepare).after
    judged.fit_on_all([0.0, 0.0], tmp_path / "judged", adaptation, Run())
    fresh.fit_on_all([0.0, 0.0], tmp_path / "fresh", adaptation, Run())
    assert (tmp_path / "judged" / WEIGHTS).read_bytes() == (tmp_path / "fresh" / WEIGHTS).read_bytes()


def test_pytorch_answers_as_the_export_does(trained, prepare):
    network, texts = Network.load(trained), [intent.examples[0] for intent in tiny_domain(seed=5).intents]
    models = ExportedModel.of(network), ExportedModel(TorchRuntime(network, prepare(trained), Run()))
    served, judged = (SimulatedProject(model, tiny_domain()).confidences(texts * 2) for model in models)
    assert judged == [pytest.approx(ranking, abs=0.03) for ranking in served]
