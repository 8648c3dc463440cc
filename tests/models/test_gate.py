from random import Random
from unittest.mock import patch

import pytest

from intently_models.artifact.folder import WEIGHTS, read_manifest
from intently_models.network import Network
from intently_models.training import gate
from intently_models.training.adaptation import Adaptation, fit_on_all
from intently_models.training.domains import Domain, Intent
from intently_models.training.gate import Incumbent, Result, Verdict
from intently_models.training.head_training import with_shift
from intently_models.training.loop import Run
from intently_models.training.simulation import ExportedModel, Serving
from tests.support.tiny import TOPICS, tiny_domain


def judge(base, *arguments, **options):
    return gate.judge(
        base, *arguments, lambda folder: ExportedModel.of(Network.load(folder)).runtime, **options
    )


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


def test_a_retrain_that_helps_is_accepted_and_stands_alone(trained, tmp_path):
    adaptation = Adaptation(steps=60, rate=1e-2, typos=0)
    verdict = judge(trained, regrouped(), adaptation, Run())
    assert verdict.accepted
    assert verdict.after.accuracy > verdict.before.accuracy
    assert verdict.after.log_loss < verdict.before.log_loss

    verdict = Verdict.model_validate_json(verdict.model_dump_json())
    fit_on_all(trained, regrouped(), verdict.confidence_shift, tmp_path, adaptation, Run())
    assert (
        read_manifest(tmp_path).head
        == with_shift(head := read_manifest(trained).head, verdict.confidence_shift)
        != head
    )
    assert (tmp_path / WEIGHTS).read_bytes() != (trained / WEIGHTS).read_bytes()
    assert (tmp_path / "encoder" / "model.safetensors").is_file()


def test_a_retrain_that_harms_is_declined(trained):
    verdict = judge(trained, tiny_domain(seed=2), Adaptation(steps=10, rate=100), Run())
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


def test_the_rival_is_the_model_that_serves(trained, tmp_path):
    brief, thorough = Adaptation(steps=2, rate=1e-4, typos=0), Adaptation(steps=60, rate=1e-2, typos=0)
    base = judge(trained, regrouped(), brief, Run()).before
    fit_on_all(trained, regrouped(), [0.0, 0.0], tmp_path, thorough, Run())
    incumbent = Incumbent(tmp_path, lambda text: True, thorough, used_queries=False)
    verdict = judge(trained, regrouped(), brief, Run(), incumbent=incumbent)
    assert verdict.before.accuracy > base.accuracy
    assert not verdict.accepted


def test_overlapping_labels_are_judged_as_they_are_served(trained):
    intents = tiny_domain(examples=20).intents
    both = Intent("either", [*intents[0].examples, *intents[1].examples])
    domain, brief = Domain("project", [*intents, both]), Adaptation(steps=2, rate=1e-5)
    with patch.object(gate, "_of_overlapping_labels", side_effect=gate._of_overlapping_labels) as spy:
        judge(trained, domain, brief, Run(), serving=Serving(multi_label=True))
    rankings = [ranking for (ranking, labels, _), _ in spy.call_args_list if len(labels) == 2]
    assert max(sum(ranking.values()) for ranking in rankings) > 1.2
    assert gate._of_overlapping_labels({0: 0.9, 1: 0.2, 2: 0.1}, [0, 1], 1) == (False, pytest.approx(0.162))


def test_a_small_project_is_not_judged(trained):
    verdict = judge(trained, tiny_domain(examples=3), Adaptation(), Run())
    assert (verdict.accepted, verdict.before) == (False, None)
    assert "too small" in verdict.reason
