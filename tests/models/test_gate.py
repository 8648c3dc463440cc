from random import Random

import pytest

from intently_models.artifact.folder import WEIGHTS, read_manifest
from intently_models.training import gate
from intently_models.training.adaptation import Adaptation, fit_on_all
from intently_models.training.domains import Domain, Intent
from intently_models.training.gate import Result, Verdict, judge
from intently_models.training.loop import Run
from tests.support.tiny import TOPICS, tiny_domain


def regrouped():
    """The class is in a text's first word, which the base model loses among others that mean nothing here."""
    random = Random(0)
    words = [word for topic in TOPICS.values() for word in topic]

    def text(word):
        return " ".join([word, *random.sample(words, 10), *random.sample("efghijklmnop", 6)])

    return Domain("project", [Intent("", sorted({text(word) for _ in range(25)})) for word in "abcd"])


def test_a_retrain_that_helps_is_accepted_and_stands_alone(trained, tmp_path):
    adaptation = Adaptation(steps=40, rate=5e-3, typos=0)
    verdict = judge(trained, regrouped(), adaptation, Run())
    assert verdict.accepted
    assert verdict.after.accuracy > verdict.before.accuracy
    assert verdict.after.log_loss < verdict.before.log_loss

    verdict = Verdict.model_validate_json(verdict.model_dump_json())
    fit_on_all(trained, regrouped(), verdict.calibration, tmp_path, adaptation, Run())
    assert read_manifest(tmp_path).calibration == verdict.calibration != read_manifest(trained).calibration
    assert (tmp_path / WEIGHTS).read_bytes() != (trained / WEIGHTS).read_bytes()
    assert (tmp_path / "encoder" / "model.safetensors").is_file()


def test_a_retrain_that_harms_is_declined(trained):
    verdict = judge(trained, tiny_domain(seed=2), Adaptation(steps=10, rate=100), Run())
    assert not verdict.accepted
    assert verdict.after.accuracy < verdict.before.accuracy
    assert "is worse" in verdict.reason


@pytest.mark.parametrize(
    ("comparisons", "accepted"),
    [(["fixes"], True), (["harms"], False), (["slips", "fixes"], True), (["slips"] * 3, False)],
)
def test_a_loss_that_may_be_chance_is_compared_again_on_other_examples(
    trained, monkeypatch, comparisons, accepted
):
    right, wrong = Result(True, 0.9), Result(False, 0.1)
    changes = {
        "fixes": [(wrong, right)] * 3,
        "slips": [(wrong, right), (right, wrong), (right, wrong)],
        "harms": [(right, wrong)] * 8,
    }
    asked, left = [], list(comparisons)

    def compare(network, kept, held, *_):
        assert not any(text in kept.intents[label].examples for text, label in held)
        asked.extend(held)
        pairs = (changes[left.pop(0)] + [(right, right)] * len(held))[: len(held)]
        return *map(list, zip(*pairs, strict=True)), None

    monkeypatch.setattr(gate, "_compare", compare)
    verdict = judge(trained, tiny_domain(), Adaptation(), Run())
    assert (verdict.accepted, left) == (accepted, [])
    assert verdict.held_out == len(asked) == len(set(asked))


def test_a_small_project_is_not_judged(trained):
    verdict = judge(trained, tiny_domain(examples=3), Adaptation(), Run())
    assert (verdict.accepted, verdict.before) == (False, None)
    assert "too small" in verdict.reason
