"""The papers' benchmarks keep what is trained on, tuned on and tested apart."""

import json
from random import Random

import pytest
import torch

from benchmarks.papers.kgml import accuracies
from benchmarks.papers.results import Rates, Results
from benchmarks.papers.splits import read_split
from intently_models.training.episodes import Episode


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
    tasks = [Episode([], [], [1, 1, 1, 0]), Episode([], [], [1, 0])]
    assert accuracies(tasks, [torch.ones(4), torch.tensor([1, 0])]) == {"accuracy": 87.5, "balanced": 75.0}
