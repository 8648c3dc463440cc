"""Tables 1 and 2 of the KGML paper, and the knowledge embeddings: `python -m benchmarks.papers.kgml DATA`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random
from statistics import mean, stdev
from typing import Annotated, Literal

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn.functional import normalize

from benchmarks.papers import arsc, reviews
from benchmarks.papers.learners import LAYER_WIDTH, Episodes, LayeredMetric, Learner, Maml, Metric
from benchmarks.papers.results import DEFAULT_OUT, Data, Fields, Out, Results, Show, summary, table
from intently.settings import Settings
from intently_models.knowledge import Knowledge
from intently_models.knowledge.facts import Facts, read_facts, read_part
from intently_models.matchers import MATCHERS
from intently_models.matchers.relation import SERVING_OPTIONS
from intently_models.training.episodes import Episode
from intently_models.training.knowledge_tables import learn_embeddings, learn_knowledge
from intently_models.training.loop import Run

ENCODER = "intfloat/e5-small-v2"
VALIDATION_DOMAINS = ("camera_photo", "magazines", "software", "toys_games")
REVIEWS_PER_CLASS = 300
EPISODES_PER_TASK = 400
N_QUERY = 10
SEEDS = 3

Inputs = Literal["encoder", "words"]


def served(name: str, rate: float, centre: Tensor, **options: bool) -> Learner:
    """As `intently train` builds it."""
    matcher = MATCHERS[name](len(centre), **SERVING_OPTIONS, **options)
    matcher.start_from(centre[None])
    return Metric(matcher, rate)


def published(name: str, rate: float, centre: Tensor) -> Learner:
    return LayeredMetric(MATCHERS[name](LAYER_WIDTH), rate, centre)


@dataclass(frozen=True)
class Method:
    build: Callable[[float, Tensor], Learner]  # from a setting, and the training reviews' mean vector
    settings: tuple[float, ...]  # rates or weight decays, of which the validation domains choose one
    paper: float | None = None
    inputs: Inputs = "encoder"


KGML, CONTROLS = "KGML", ("Replacement", "Relation network, the ablation")
METHODS = {
    KGML: Method(partial(served, "kgml"), (3e-3,), 87.93),
    CONTROLS[0]: Method(partial(served, "kgml", replacement=True), (3e-3,), 86.40),
    CONTROLS[1]: Method(partial(served, "relation"), (3e-3,), 86.09),
    "Relation network, in the paper's form": Method(partial(published, "relation"), (3e-4, 3e-3)),
    "Induction network": Method(partial(published, "induction"), (3e-4, 3e-3), 85.63),
    "Prototypical network": Method(partial(published, "proto"), (3e-4, 3e-3), 68.15),
    "Matching network": Method(partial(published, "matching"), (3e-4, 3e-3), 65.73),
    "P-MAML": Method(partial(Maml, weight_decay=3e-5), (0.3, 1, 3, 10), 86.65),
    "MAML": Method(partial(Maml, weight_decay=3e-5), (0.3, 1, 3), 78.33, "words"),
    "Bag of words": Method(lambda decay, centre: Maml(0, centre, decay), (1e-5, 3e-5), inputs="words"),
}


class Experiment:
    """Reads and encodes only when a run needs it."""

    def __init__(self, data: Path, encoder: str) -> None:
        self.encoder, self.nell, self.cache_dir = encoder, data / "papers/nell", Settings().cache_dir
        self.test_domains, self.tests = zip(*arsc.read_test_tasks(data / "papers/arsc"), strict=True)
        tested = {text for episode in self.tests for text in episode.texts}
        self.tasks = arsc.read_training_tasks(data / "papers/arsc", REVIEWS_PER_CLASS, tested)
        self.texts = sorted(tested.union(*(task.texts for task in self.tasks)))
        self.rows = {text: row for row, text in enumerate(self.texts)}

        random = Random(0)
        held_out = [task for task in self.tasks if task.domain in VALIDATION_DOMAINS]
        episodes = [task.draw(100, random) for task in held_out for _ in range(40)]
        self.validation = Split(self, [task for task in self.tasks if task not in held_out], episodes)
        self.test = Split(self, self.tasks, self.tests)

    @cached_property
    def facts(self) -> Facts:
        return read_facts(self.nell)

    @cached_property
    def knowledge(self) -> Knowledge:
        return learn_knowledge(self.facts, self.cache_dir, Run())

    @cached_property
    def vectors(self) -> Tensor:
        return reviews.mean_vectors(self.encoder, self.texts, self.cache_dir)

    def embeddings(self) -> Fields:
        valid, test = read_part(self.nell, "valid"), read_part(self.nell, "test")
        model = learn_embeddings(self.facts, self.cache_dir, Run())
        return model.rank(test, [*self.facts.triples, *valid, *test])._asdict()

    def retrieval(self, weighted: bool) -> Fields:
        """The mean cosine of two test tasks' knowledge vectors."""
        knowledge = self.test.knowledge if weighted else self.knowledge
        vectors = normalize(
            torch.from_numpy(np.array([knowledge.embed(e.support_texts) for e in self.tests]))
        )
        cosines = vectors @ vectors.T
        same = torch.tensor([[a == b for a in self.test_domains] for b in self.test_domains])
        others = ~torch.eye(len(same), dtype=torch.bool)
        return {"between": cosines[~same].mean().item(), "within": cosines[same & others].mean().item()}


class Split:
    """Tasks to train on, and episodes of other domains to score."""

    def __init__(self, experiment: Experiment, tasks: Sequence[arsc.Task], scored: Sequence[Episode]) -> None:
        self.experiment, self.tasks, self.scored = experiment, tasks, scored
        self.texts = [text for task in tasks for text in task.texts]

    @cached_property
    def knowledge(self) -> Knowledge:
        return self.experiment.knowledge.with_background(self.texts)

    @cached_property
    def words(self) -> Tensor:
        return reviews.tf_idf(self.experiment.texts, self.texts)

    @cached_property
    def training(self) -> Episodes:
        """Every method and seed draws its batches from these."""
        random = Random(0)
        return self._stack(
            [task.draw(N_QUERY, random) for task in self.tasks for _ in range(EPISODES_PER_TASK)]
        )

    def train_and_score(self, method: Method, setting: float, seed: int = 0) -> Fields:
        vectors = self.words if method.inputs == "words" else self.experiment.vectors
        torch.manual_seed(seed)
        learner = method.build(setting, vectors[self._rows(self.texts)].mean(0))
        vectors = learner.prepare(vectors)
        learner.fit(vectors, self.training, Run(seed))
        with torch.no_grad():
            answers = [learner.score(vectors, self._stack([episode]))[0].argmax(1) for episode in self.scored]
        return arsc.accuracies(self.scored, answers)

    def _rows(self, texts: Sequence[str]) -> list[int]:
        return [self.experiment.rows[text] for text in texts]

    def _stack(self, episodes: Sequence[Episode]) -> Episodes:
        return Episodes(
            torch.tensor([self._rows(episode.support_texts) for episode in episodes]),
            torch.tensor([self._rows(episode.queries) for episode in episodes]),
            torch.from_numpy(np.array([self.knowledge.embed(episode.support_texts) for episode in episodes])),
            torch.tensor([episode.targets for episode in episodes]),
        )


def tune(experiment: Experiment, results: Results, name: str) -> float:
    def accuracy(setting: float) -> float:
        validate = partial(experiment.validation.train_and_score, METHODS[name], setting)
        row = results.once(validate, stage="tuning", method=name, setting=setting, encoder=experiment.encoder)
        return float(row["accuracy"])

    return max(METHODS[name].settings, key=accuracy)


def measure(experiment: Experiment, results: Results) -> None:
    settings = {name: tune(experiment, results, name) for name in METHODS}
    results.once(experiment.embeddings, stage="embeddings")
    for weighted in (False, True):
        results.once(partial(experiment.retrieval, weighted), stage="retrieval", weighted=weighted)
    positive = [torch.full([len(episode.queries)], arsc.POSITIVE) for episode in experiment.tests]
    results.once(partial(arsc.accuracies, experiment.tests, positive), stage="always positive")
    for name, setting in settings.items():
        for seed in range(SEEDS):
            test = partial(experiment.test.train_and_score, METHODS[name], setting, seed)
            results.once(
                test, stage="test", method=name, seed=seed, setting=setting, encoder=experiment.encoder
            )


def difference(rows: Sequence[Fields], others: Sequence[Fields]) -> str:
    """Of accuracy, with its standard error. Runs of one seed see the same episodes, so they are paired."""
    gains = [a["accuracy"] - b["accuracy"] for a in rows for b in others if a["seed"] == b["seed"]]
    return f"{mean(gains):+.2f} ± {stdev(gains) / len(gains) ** 0.5:.2f}" if len(gains) > 1 else "not run"


def tables(results: Results, encoder: str) -> list[str]:
    def line(name: str, rows: list[Fields], paper: float | None = None) -> list[str]:
        return [name, summary(rows, "accuracy", paper), summary(rows, "balanced")]

    runs = {name: results.find(stage="test", method=name, encoder=encoder) for name in METHODS}
    lines = [line(name, runs[name], method.paper) for name, method in METHODS.items()]
    lines.append(line('Always "positive"', results.find(stage="always positive")))
    gains = [[control, difference(runs[KGML], runs[control])] for control in CONTROLS]
    ranks = [
        [row["triples"], f"{row['mrr']:.3f}", f"{row['hits_at_10']:.3f}"]
        for row in results.find(stage="embeddings")
    ]
    cosines = [
        ["weighted" if row["weighted"] else "plain", f"{row['between']:.2f}", f"{row['within']:.2f}"]
        for row in results.find(stage="retrieval")
    ]
    return [
        table("Tables 1 and 2, ARSC:", ["method", "accuracy (the paper's)", "balanced accuracy"], lines),
        table("What the knowledge adds:", ["against", "accuracy ± its standard error"], gains),
        table("Knowledge embeddings:", ["test triples", "filtered MRR", "filtered hits at 10"], ranks),
        table("Cosines of knowledge vectors:", ["mean", "between domains", "within a domain"], cosines),
    ]


def main(
    data: Data,
    out: Out = DEFAULT_OUT,
    encoder: Annotated[str, typer.Option(help="Another BERT-like model's name.")] = ENCODER,
    show: Show = False,
) -> None:
    results = Results(out / "kgml.jsonl")
    if not show:
        measure(Experiment(data, encoder), results)
    typer.echo("\n".join(tables(results, encoder)))


if __name__ == "__main__":
    typer.run(main)
