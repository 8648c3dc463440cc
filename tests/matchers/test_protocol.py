"""The papers' benchmarks keep what is trained on, tuned on and tested apart."""

import gzip
import json
from random import Random

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.papers.arsc import Task, accuracies, read_training_tasks
from benchmarks.papers.kgml import difference
from benchmarks.papers.learners import INNER_STEPS, Maml
from benchmarks.papers.results import Rates, Results
from benchmarks.papers.splits import read_split


@pytest.fixture
def splits(tmp_path):
    rows = [{"text": f"{label} {place}", "label": str(label)} for label in range(12) for place in range(20)]
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/liu.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return [read_split(tmp_path, "liu", seed) for seed in range(3)]


def texts(classes):
    return {text for one in classes for text in one.examples}


def labels(classes):
    return frozenset(text.split()[0] for text in texts(classes))


def test_no_split_tests_a_class_that_it_trained_on_or_that_any_tuned_on(splits):
    tuned_on = labels(one for split in splits for one in split.valid)
    for split in splits:
        assert len(labels(split.test)) == len(labels(split.train)) == 4
        assert not labels(split.test) & (labels(split.train) | tuned_on)
    assert len({labels(split.test) for split in splits}) == 3


def test_generalised_queries_are_new_and_of_their_targets(splits):
    for split in splits:
        episodes = split.generalised(36, Random(0))
        assert len({query for one in episodes for query in one.queries}) == 36
        for episode in episodes:
            assert not set(episode.queries) & texts([*split.train, *split.valid, *episode.support])
            for query, target in zip(episode.queries, episode.targets, strict=True):
                assert labels([episode.support[target]]) == {query.split()[0]}


def test_tuning_chooses_the_best_rate_and_resumes_without_running_again(tmp_path):
    choices, tried = [Rates(rate, rate, rate) for rate in (1e-5, 3e-5, 1e-4)], []

    def validate(rates):
        tried.append(rates)
        return {"accuracy": -abs(rates.encoder - 4e-5)}

    for _ in range(2):
        assert Results(tmp_path / "runs.jsonl").tune(validate, choices, method="one") == choices[1]
    assert tried == choices


def test_accuracies_are_means_over_tasks():
    targets, answers = (
        [torch.tensor([1, 1, 1, 0]), torch.tensor([1, 0])],
        [torch.ones(4), torch.tensor([1, 0])],
    )
    assert accuracies(targets, answers) == {"accuracy": 87.5, "balanced": 75.0}


def test_a_training_task_holds_no_tested_review_and_remembers_its_classes_sizes(tmp_path):
    rows = [{"text": str(place), "label": str(int(place >= 10))} for place in range(40)]
    (tmp_path / "train").mkdir()
    (tmp_path / "train/toys.t2.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, rows)).encode())
    )
    [task] = read_training_tasks(tmp_path, 12, tested={"0", "39"})
    assert (task.domain, task.sizes, list(map(len, task.classes))) == ("toys", [9, 29], [9, 12])
    assert not {"0", "39"} & set(task.texts)


def test_queries_follow_the_classes_sizes_and_are_never_their_own_support():
    task = Task("toys", [[f"{target} {place}" for place in range(8)] for target in (0, 1)], [10, 90])
    episode = task.draw(1000, Random(0))
    assert [int(query[0]) for query in episode.queries] == episode.targets
    assert sum(episode.targets) == pytest.approx(900, abs=30)
    assert not set(episode.queries) & set(episode.support_texts)


def test_maml_takes_the_gradient_at_the_adapted_weights():
    torch.manual_seed(0)
    support, queries, labels = torch.randn(10, 6), torch.randn(4, 6), torch.tensor([0.0] * 5 + [1.0] * 5)
    maml, adapted = Maml(0.5, torch.zeros(6), weight_decay=0), torch.nn.Linear(6, 1)
    maml.weight.data, maml.bias.data = adapted.weight[0].detach().clone(), adapted.bias[0].detach().clone()
    inner = torch.optim.SGD(adapted.parameters(), 0.5)
    for _ in range(INNER_STEPS):
        binary_cross_entropy_with_logits(adapted(support)[:, 0], labels).backward()
        inner.step()
        inner.zero_grad()
    targets = torch.tensor([0, 1, 1, 1])
    binary_cross_entropy_with_logits(adapted(queries)[:, 0], targets.float()).backward()
    maml.loss(maml(support, queries, None), targets).backward()
    torch.testing.assert_close(
        (maml.weight.grad, maml.bias.grad), (adapted.weight.grad[0], adapted.bias.grad[0])
    )


def test_a_difference_is_paired_by_seed():
    ours = [{"seed": 0, "accuracy": 81}, {"seed": 1, "accuracy": 93}]
    control = [{"seed": 1, "accuracy": 90}, {"seed": 0, "accuracy": 80}]
    assert difference(ours, control) == "+2.00 ± 1.00"
