import torch
from torch.nn.functional import normalize

from intently_models.artifact.manifest import RidgeSpec
from intently_models.scoring import ridge
from intently_models.training.label_spreading import (
    MOST_PER_CLASS,
    guess_labels,
    has_loose_classes,
    may_belong,
)


def guesses_of(examples, labels, queries, is_near, is_loose=False):
    targets = torch.eye(is_near.shape[1])[labels]
    scores = ridge.predict(
        queries @ examples.T, examples @ examples.T, targets, RidgeSpec(sharpness=2), torch
    )
    return guess_labels(examples, labels, queries, is_near, scores, is_loose)


def test_skewed_queries_starve_no_class_and_strangers_get_no_label():
    generator = torch.Generator().manual_seed(0)
    centres = normalize(torch.randn(4, 64, generator=generator))

    def around(labels):
        return normalize(centres[labels] + 0.07 * torch.randn(len(labels), 64, generator=generator))

    labels = torch.arange(3).repeat_interleave(5)
    truth = torch.arange(4).repeat_interleave(torch.tensor([600, 30, 10, 50]))  # the last has no examples
    examples, queries = around(labels), around(truth)
    guesses = guesses_of(examples, labels, queries, may_belong(examples, labels, queries, 4))
    assert [set(truth[places].tolist()) for places in guesses.by_class] == [{0}, {1}, {2}]
    assert len(guesses.by_class[0]) == MOST_PER_CLASS and len(guesses.by_class[2]) >= 6
    assert set(range(640, 690)) <= set(guesses.far)


def test_small_talk_gets_no_label_from_classes_that_are_as_loose_as_it_is_near():
    generator = torch.Generator().manual_seed(0)
    centres = normalize(torch.randn(4, 64, generator=generator))
    centres[3] = normalize(centres[0] + 1.5 * centres[3], dim=0)
    labels = torch.arange(3).repeat_interleave(10)
    truth = torch.arange(4).repeat_interleave(torch.tensor([100, 100, 100, 60]))
    spreads = torch.tensor([0.2, 0.2, 0.2, 0.05])[:, None]
    examples, queries = (
        normalize(centres[own] + spreads[own] * torch.randn(len(own), 64, generator=generator))
        for own in (labels, truth)
    )
    has_label = may_belong(examples, labels, queries, 4).any(1)
    assert has_label[:300].sum() >= 225 and not has_label[300:].any()


def test_a_class_with_poor_examples_gets_its_share_of_even_queries(monkeypatch):
    generator = torch.Generator().manual_seed(0)
    centres = normalize(
        torch.randn(1, 64, generator=generator) + 0.3 * torch.randn(8, 64, generator=generator)
    )
    labels, truth = torch.arange(8).repeat_interleave(2), torch.arange(8).repeat_interleave(60)
    examples, queries = (
        normalize(centres[own] + spread * torch.randn(len(own), 64, generator=generator))
        for own, spread in ((labels, 0.05 + 0.015 * labels[:, None]), (truth, 0.07))
    )

    def smallest_class():
        is_near = torch.ones(len(truth), 9, dtype=torch.bool)
        return min(map(len, guesses_of(examples, labels, queries, is_near).by_class))

    balanced = smallest_class()
    monkeypatch.setattr("intently_models.training.label_spreading.MOST_BALANCE", 0)
    assert balanced > smallest_class()


def test_classes_of_subjects_are_told_apart_by_what_does_not_vary_within_them():
    generator = torch.Generator().manual_seed(0)
    subjects, wordings = (normalize(torch.randn(n, 64, generator=generator)) for n in (4, 12))
    labels, truth = torch.arange(4).repeat_interleave(6), torch.arange(4).repeat_interleave(150)

    def about(own, wording):
        worded = wordings[torch.randint(len(wordings), [len(own)], generator=generator)]
        return normalize(
            subjects[own] + wording * worded + 0.1 * torch.randn(len(own), 64, generator=generator)
        )

    examples, queries = about(labels, 2), about(truth, 2)
    assert has_loose_classes(examples, labels, 4) and not has_loose_classes(about(labels, 0.2), labels, 4)

    def wrong_guesses(is_loose):
        is_near = torch.ones(len(truth), 5, dtype=torch.bool)
        guesses = guesses_of(examples, labels, queries, is_near, is_loose)
        return sum((truth[places] != label).sum() for label, places in enumerate(guesses.by_class))

    assert wrong_guesses(True) < 0.6 * wrong_guesses(False)
