"""Tables 1 and 2 of the KGML paper, and the knowledge embeddings: `python -m benchmarks.papers.kgml DATA`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from random import Random
from statistics import mean
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor

from benchmarks.papers import arsc
from benchmarks.papers.data import read_classes
from benchmarks.papers.episodic import encode_once, fit, predict, pretrained, with_matcher
from benchmarks.papers.results import (
    DEFAULT_OUT,
    Data,
    Fields,
    Full,
    Out,
    Rates,
    Results,
    Show,
    summary,
    table,
)
from intently.settings import Settings
from intently_models.knowledge import Knowledge
from intently_models.knowledge.facts import Facts, read_facts, read_part
from intently_models.training.episodes import Episode, random_episode
from intently_models.training.knowledge_tables import learn_embeddings, learn_knowledge
from intently_models.training.loop import Run, choose_device

# The matcher, its options, and the paper's accuracy.
METHODS: dict[str, tuple[str, Fields, float]] = {
    "Matching network": ("matching", {}, 65.73),
    "Prototypical network": ("proto", {}, 68.15),
    "Induction network": ("induction", {}, 85.63),
    "Relation network, the ablation": ("relation", {}, 86.09),
    "Replacement": ("kgml", {"replacement": True}, 86.40),
    "KGML": ("kgml", {}, 87.93),
}
QUOTED = {"MAML": 78.33, "ROBUSTTC-FSL": 83.12, "P-MAML": 86.65}
VALIDATION_DOMAINS = ("camera_photo", "magazines", "software", "toys_games")
SEEDS = 3
N_QUERY = 32
SAMPLED_SUPPORTS = 500


@dataclass(frozen=True)
class Protocol:
    encoder: str
    frozen: bool
    tokens: int
    reviews: int  # of each training task
    steps: int
    rates: tuple[Rates, ...]


QUICK = Protocol(
    encoder="intfloat/e5-small-v2",
    frozen=True,
    tokens=128,
    reviews=160,
    steps=500,
    rates=(Rates(3e-4, 2e-3, 1e-4), Rates(1e-3, 2e-3, 3e-4), Rates(3e-3, 5e-3, 3e-3)),
)
FULL = Protocol("google-bert/bert-base-uncased", False, 256, 10**6, 10_000, (Rates(1e-5, 1e-5, 1e-5),))


class Experiment:
    """Reads and encodes only when a run needs it."""

    def __init__(self, data: Path, protocol: Protocol, run: Run) -> None:
        self.data, self.protocol, self.run = data, protocol, run
        self.nell, self.cache_dir = data / "papers/nell", Settings().cache_dir
        self.tests = arsc.read_test_tasks(data / "papers/arsc")
        self.tasks = arsc.read_training_tasks(data / "papers/arsc", protocol.reviews, self.tests)
        self.base = pretrained(protocol.encoder, protocol.tokens, 1, run.device)

    @cached_property
    def facts(self) -> Facts:
        return read_facts(self.nell)

    @cached_property
    def knowledge(self) -> Knowledge:
        return learn_knowledge(self.facts, self.cache_dir, self.run)

    @cached_property
    def vectors(self) -> dict[str, Tensor]:
        texts = [text for one in self.tasks for text in one.texts]
        texts += [text for one in self.tests for text in one.texts]
        return arsc.cls_vectors(self.base, texts, self.cache_dir, self.run)

    def embeddings(self) -> Fields:
        valid, test = read_part(self.nell, "valid"), read_part(self.nell, "test")
        model = learn_embeddings(self.facts, self.cache_dir, self.run)
        return model.rank(test, [*self.facts.triples, *valid, *test])._asdict()

    def retrieval(self, support: str) -> Fields:
        random = Random(0)
        if support == "ARSC's test tasks":
            episodes = self.tests
        elif support == "ARSC's training episodes":
            episodes = [random.choice(self.tasks).draw(0, random) for _ in range(SAMPLED_SUPPORTS)]
        else:
            classes = read_classes(self.data / "benchmarks/hwu64/train.jsonl")
            episodes = [random_episode(classes, 2, 1, 1, random) for _ in range(SAMPLED_SUPPORTS)]
        counts = [len(self.knowledge.find(one.support_texts)) for one in episodes]
        found = np.array([self.knowledge.embed(one.support_texts) for one in episodes])[
            np.flatnonzero(counts)
        ]
        found /= np.linalg.norm(found, axis=1, keepdims=True)
        cosine = float((found @ found.T)[np.triu_indices(len(found), 1)].mean())
        return {"sets": len(counts), "no_match": counts.count(0), "concepts": mean(counts), "cosine": cosine}

    def validate(self, method: str, rates: Rates) -> Fields:
        held = [task for task in self.tasks if task.name.startswith(VALIDATION_DOMAINS)]
        random = Random(0)
        episodes = [task.draw(100, random) for task in held for _ in range(4)]
        return self._train_and_score(
            method, rates, 0, [one for one in self.tasks if one not in held], episodes
        )

    def test(self, method: str, rates: Rates, seed: int) -> Fields:
        return self._train_and_score(method, rates, seed, self.tasks, self.tests)

    def _train_and_score(
        self, method: str, rates: Rates, seed: int, tasks: Sequence[arsc.Task], episodes: Sequence[Episode]
    ) -> Fields:
        name, options, _ = METHODS[method]
        run = replace(self.run, seed=seed)
        network = with_matcher(self.base, name, options | {"pooling": "cls"}, run)
        network.knowledge = self.knowledge if method == "KGML" else None
        frozen = None
        if self.protocol.frozen:
            frozen = arsc.FrozenEncoder(self.vectors, [text for task in tasks for text in task.texts])

        def draw(random: Random) -> Episode:
            return random.choice(tasks).draw(N_QUERY, random)

        fit(network.train(), draw, self.protocol.steps, rates, run, frozen)
        encode = frozen or encode_once(network, (text for one in episodes for text in one.texts), run)
        return accuracies(episodes, [predict(network, one, encode, run) for one in episodes])


def accuracies(episodes: Sequence[Episode], answers: Sequence[Tensor]) -> Fields:
    """Means over the tasks. Balanced accuracy is the mean of a task's two recalls."""
    plain, balanced = [], []
    for episode, chosen in zip(episodes, answers, strict=True):
        targets = torch.tensor(episode.targets)
        right = (chosen == targets).float()
        plain.append(right.mean().item())
        balanced.append(mean(right[targets == target].mean().item() for target in set(episode.targets)))
    return {"accuracy": 100 * mean(plain), "balanced": 100 * mean(balanced)}


def measure(experiment: Experiment, results: Results) -> None:
    results.once(experiment.embeddings, stage="embeddings")
    for support in ("ARSC's test tasks", "ARSC's training episodes", "two texts of hwu64"):
        results.once(partial(experiment.retrieval, support), stage="retrieval", support=support)
    positive = [torch.full([len(one.queries)], arsc.POSITIVE) for one in experiment.tests]
    results.once(partial(accuracies, experiment.tests, positive), stage="always positive")
    key = {"encoder": experiment.protocol.encoder, "steps": experiment.protocol.steps}
    for method in METHODS:
        validate = partial(experiment.validate, method)
        rates = results.tune(validate, experiment.protocol.rates, method=method, **key)
        for seed in range(SEEDS):
            test = partial(experiment.test, method, rates, seed)
            results.once(test, stage="test", method=method, seed=seed, rate=rates.encoder, **key)


def tables(results: Results, protocol: Protocol) -> list[str]:
    def line(name: str, rows: list[Fields], paper: str = "") -> list[str]:
        return [name, summary(rows, "accuracy"), summary(rows, "balanced"), paper]

    key = {"stage": "test", "encoder": protocol.encoder, "steps": protocol.steps}
    lines = [line('Always "positive"', results.find(stage="always positive"))]
    lines += [line(name, results.find(method=name, **key), f"{METHODS[name][2]:.2f}") for name in METHODS]
    lines += [[name, "quoted only", "", f"{paper:.2f}"] for name, paper in QUOTED.items()]
    ranks = [
        [row["triples"], f"{row['mrr']:.3f}", f"{row['hits_at_10']:.3f}"]
        for row in results.find(stage="embeddings")
    ]
    found = [
        [row["support"], row["sets"], row["no_match"], float(row["concepts"]), f"{row['cosine']:.2f}"]
        for row in results.find(stage="retrieval")
    ]
    return [
        table("Tables 1 and 2, ARSC:", ["method", "accuracy", "balanced accuracy", "the paper"], lines),
        table("Knowledge embeddings:", ["test triples", "filtered MRR", "filtered hits at 10"], ranks),
        table("Knowledge retrieval:", ["support", "sets", "with no match", "mean concepts", "cosine"], found),
    ]


def main(
    data: Data,
    out: Out = DEFAULT_OUT,
    full: Full = False,
    encoder: Annotated[str | None, typer.Option(help="Another BERT-like model's name.")] = None,
    show: Show = False,
) -> None:
    protocol = FULL if full else QUICK
    protocol = replace(protocol, encoder=encoder or protocol.encoder)
    results = Results(out / ("kgml-full.jsonl" if full else "kgml.jsonl"))
    if not show:
        measure(Experiment(data, protocol, Run(device=choose_device())), results)
    typer.echo("\n".join(tables(results, protocol)))


if __name__ == "__main__":
    typer.run(main)
