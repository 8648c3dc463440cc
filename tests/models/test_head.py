import numpy as np
import pytest
import torch

from intently_models.artifact.folder import default_manifest
from intently_models.errors import ModelError
from intently_models.scoring.features import PAIR_FEATURES, READING_FEATURES, USUAL
from intently_models.scoring.head import ASKS, NEITHER, Evidence, Head
from intently_models.training.head_training import Batch, fit_shift, train_head, with_shift
from intently_models.training.loop import Run
from intently_models.training.simulation import Trial


def trial(random, readings=2, classes=4, outcome=ASKS):
    """The right class has the highest score, and a query of no class fits less well."""
    shapes = (readings, classes, len(PAIR_FEATURES)), (readings, len(READING_FEATURES)), (readings, classes)
    pairs, rows, logits = (random.normal(0, 0.2, shape).astype("f") for shape in shapes)
    rows[:, [READING_FEATURES.index(name) for name in ("turn", "request", "clause")]] = 0
    rows[:, [READING_FEATURES.index(name) for name in USUAL]] = 1
    pairs[..., PAIR_FEATURES.index("scope score")] -= 2 * (outcome == NEITHER)
    right = np.eye(classes, dtype="f")[random.integers(classes)] * (outcome == ASKS)
    return Trial(Evidence(pairs, rows, logits + 2 * right), outcome, False, right, 0 * logits, 0 * right)


def in_scope(spec, evidence):
    judgement = Head.of(spec).judge(evidence)
    return judgement.trust @ judgement.outcome[:, ASKS]


def test_a_message_is_judged_alike_in_serving_and_in_a_padded_batch_of_training():
    random = np.random.default_rng(0)
    trials = [trial(random, 2, 3), trial(random, 5, 7)]
    together = Head.of(default_manifest().head, torch).judge(Batch.of(trials).evidence, torch)
    for served, trained in zip(
        Head.of(default_manifest().head).judge(trials[0].evidence), together, strict=True
    ):
        np.testing.assert_allclose(trained[0][tuple(map(slice, served.shape))], served, atol=1e-4)


def test_messages_of_any_shapes_are_judged_together_exactly_as_alone():
    head, random = Head.of(default_manifest().head), np.random.default_rng(2)
    messages = [trial(random, random.integers(1, 4), random.integers(1, 12)).evidence for _ in range(200)]
    for evidence, together in zip(messages, head.judge_each(messages), strict=True):
        np.testing.assert_equal(together, head.judge_each([evidence])[0])
        np.testing.assert_allclose(together.leading, head.judge(evidence).leading, atol=1e-6)


def test_the_order_of_readings_and_classes_changes_no_judgement():
    head, (pairs, rows, logits, _) = (
        Head.of(default_manifest().head),
        trial(np.random.default_rng(1), 3).evidence,
    )
    plain, turned = (
        head.judge(Evidence(pairs, rows, logits)),
        head.judge(Evidence(pairs[::-1, ::-1], rows[::-1], logits[::-1, ::-1])),
    )
    np.testing.assert_allclose(turned.leading[::-1, ::-1], plain.leading, atol=1e-5)
    np.testing.assert_allclose(turned.trust[::-1], plain.trust, atol=1e-5)


def test_it_learns_what_is_out_of_scope_and_a_project_shifts_that():
    random = np.random.default_rng(0)
    head = train_head(
        [trial(random, outcome=outcome) for outcome in [ASKS, ASKS, NEITHER] * 800], None, Run()
    )
    inside, outside = (trial(random, outcome=outcome).evidence for outcome in (ASKS, NEITHER))
    assert in_scope(head, inside) > 0.9 and in_scope(head, outside) < 0.1

    doubtful = [trial(random, outcome=NEITHER)._replace(outcome=ASKS) for _ in range(100)]
    assert in_scope(with_shift(head, fit_shift(head, doubtful)), outside) > in_scope(head, outside)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"features": ["luck"]}, "other features"), ({"weights": {"of_pairs": [[1.0]]}}, "wrong shape")],
)
def test_a_head_that_does_not_fit_is_refused(changes, message):
    with pytest.raises(ModelError, match=message):
        Head.of(default_manifest().head.model_copy(update=changes))
