"""Tables 1 and 2 of the KGML paper, and the knowledge embeddings: `python -m benchmarks.papers.kgml DATA`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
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

ENCODER = "intfloat/e5-base-v2"
FOLDS = 3  # of the training domains
REVIEWS_PER_CLASS = 300
EPISODES_PER_TASK = 400
N_QUERY = 10
VALIDATION_EPISODES, VALIDATION_QUERIES = 40, 100  # of a task
SEEDS = 3

Inputs = Literal["encoder", "words"]


def served(name: str, rate: float, centre: Tensor, reads_names: bool = True, **options: bool) -> Learner:
    """As `intently train` builds it."""
    matcher = MATCHERS[name](len(centre), **SERVING_OPTIONS, **options)
    matcher.start_from(centre[None])
    return Metric(matcher, rate, reads_names)


def published(name: str, rate: float, centre: Tensor) -> Learner:
    return LayeredMetric(MATCHERS[name](LAYER_WIDTH), rate, centre)


@dataclass(frozen=True)
class Method:
    build: Callable[[float, Tensor], Learner]  # from a setting, and the training reviews' mean vector
    settings: tuple[float, ...]  # rates or weight decays, of which cross-validation chooses one
    paper: float | None = None
    inputs: Inputs = "encoder"


KGML, CONTROLS = "KGML", ("Replacement", "Relation network, the ablation")
METHODS = {
    KGML: Method(partial(served, "kgml"), (3e-3,), 87.93),
    CONTROLS[0]: Method(partial(served, "kgml", replacement=True), (3e-3,), 86.40),
    CONTROLS[1]: Method(partial(served, "relation"), (3e-3,), 86.09),
    "KGML, without the classes' names": Method(partial(served, "kgml", reads_names=False), (3e-3,)),
    "Relation network, in the paper's form": Method(partial(published, "relation"), (3e-4, 3e-3)),
    "Induction network": Method(partial(published, "induction"), (3e-4, 3e-3), 85.63),
    "Prototypical network": Method(partial(published, "proto"), (3e-4, 3e-3), 68.15),
    "Matching network": Method(partial(published, "matching"), (3e-4, 3e-3), 65.73),
    "P-MAML": Method(partial(Maml, weight_decay=3e-5), (1, 3, 10), 86.65),
    "MAML": Method(partial(Maml, weight_decay=3e-5), (3, 10), 78.33, "words"),
    "Bag of words": Method(lambda decay, centre: Maml(0, centre, decay), (1e-5,), inputs="words"),
}


class Experiment:
    """Reads and encodes only when a run needs it."""

    def __init__(self, data: Path, encoder: str) -> None:
        self.encoder, self.nell, self.cache_dir = encoder, data / "papers/nell", Settings().cache_dir
        self.test_domains, self.tests = zip(*arsc.read_test_tasks(data / "papers/arsc"), strict=True)
        tested = {text for episode in self.tests for text in episode.texts}
        self.tasks = arsc.read_training_tasks(data / "papers/arsc", REVIEWS_PER_CLASS, tested)
        self.training_texts = [text for task in self.tasks for text in task.texts]
        self.texts = sorted(tested.union(self.training_texts, arsc.NAMES))
        self._row_of = {text: row for row, text in enumerate(self.texts)}

    @cached_property
    def facts(self) -> Facts:
        return read_facts(self.nell)

    @cached_property
    def plain_knowledge(self) -> Knowledge:
        return learn_knowledge(self.facts, self.cache_dir, Run())

    @cached_property
    def knowledge(self) -> Knowledge:
        return self.plain_knowledge.with_background(self.training_texts)

    @cached_property
    def vectors(self) -> Tensor:
        return reviews.mean_vectors(self.encoder, self.texts, self.cache_dir)

    @cached_property
    def words(self) -> Tensor:
        return reviews.tf_idf(self.texts, self.training_texts)

    @cached_property
    def training(self) -> list[Episodes]:
        """For each task. Every method and seed draws its batches from these."""
        return self._draw(EPISODES_PER_TASK, N_QUERY, Random(0))

    @cached_property
    def validation(self) -> list[Episodes]:
        return self._draw(VALIDATION_EPISODES, VALIDATION_QUERIES, Random(1))

    def cross_validate(self, method: Method, setting: float) -> Fields:
        """Each training task is scored by a learner that saw no task of its domain."""
        domains = sorted({task.domain for task in self.tasks})
        folds = [domains.index(task.domain) % FOLDS for task in self.tasks]
        targets, answers = [], []
        for fold in range(FOLDS):
            held_out = list(compress(self.validation, [own == fold for own in folds]))
            training = list(compress(self.training, [own != fold for own in folds]))
            targets += [episodes.targets for episodes in held_out]
            answers += self._answer(method, setting, training, held_out, seed=fold)
        return arsc.accuracies(targets, answers)

    def test(self, method: Method, setting: float, seed: int) -> Fields:
        tests = [self._stack([episode]) for episode in self.tests]
        answers = self._answer(method, setting, self.training, tests, seed)
        return arsc.accuracies([episodes.targets for episodes in tests], answers)

    def always_positive(self) -> Fields:
        targets = [torch.tensor(episode.targets) for episode in self.tests]
        return arsc.accuracies(targets, [torch.full_like(own, arsc.POSITIVE) for own in targets])

    def embeddings(self) -> Fields:
        valid, test = read_part(self.nell, "valid"), read_part(self.nell, "test")
        model = learn_embeddings(self.facts, self.cache_dir, Run())
        return model.rank(test, [*self.facts.triples, *valid, *test])._asdict()

    def retrieval(self, weighted: bool) -> Fields:
        """The mean cosine of two test tasks' knowledge vectors."""
        knowledge = self.knowledge if weighted else self.plain_knowledge
        vectors = normalize(
            torch.from_numpy(np.array([knowledge.embed(e.support_texts) for e in self.tests]))
        )
        cosines = vectors @ vectors.T
        same = torch.tensor([[a == b for a in self.test_domains] for b in self.test_domains])
        others = ~torch.eye(len(same), dtype=torch.bool)
        return {"between": cosines[~same].mean().item(), "within": cosines[same & others].mean().item()}

    def _answer(
        self, method: Method, setting: float, training: list[Episodes], scored: list[Episodes], seed: int
    ) -> list[Tensor]:
        vectors = self.words if method.inputs == "words" else self.vectors
        torch.manual_seed(seed)
        learner = method.build(setting, vectors[self._rows(self.training_texts)].mean(0))
        vectors = learner.prepare(vectors)
        learner.fit(vectors, Episodes(*map(torch.cat, zip(*training, strict=True))), Run(seed))
        with torch.no_grad():
            return [learner.score(vectors, episodes).argmax(-1) for episodes in scored]

    def _draw(self, count: int, n_query: int, random: Random) -> list[Episodes]:
        return [self._stack([task.draw(n_query, random) for _ in range(count)]) for task in self.tasks]

    def _rows(self, texts: Sequence[str]) -> list[int]:
        return [self._row_of[text] for text in texts]

    def _stack(self, episodes: Sequence[Episode]) -> Episodes:
        named = [zip(episode.support, arsc.NAMES, strict=True) for episode in episodes]
        return Episodes(
            torch.tensor([[self._rows([*intent.examples, name]) for intent, name in own] for own in named]),
            torch.tensor([self._rows(episode.queries) for episode in episodes]),
            torch.from_numpy(np.array([self.knowledge.embed(episode.support_texts) for episode in episodes])),
            torch.tensor([episode.targets for episode in episodes]),
        )


def tune(experiment: Experiment, results: Results, name: str) -> float:
    def accuracy(setting: float) -> float:
        validate = partial(experiment.cross_validate, METHODS[name], setting)
        row = results.once(validate, stage="tuning", method=name, setting=setting, encoder=experiment.encoder)
        return float(row["accuracy"])

    return max(METHODS[name].settings, key=accuracy)


def measure(experiment: Experiment, results: Results) -> None:
    settings = {name: tune(experiment, results, name) for name in METHODS}
    results.once(experiment.embeddings, stage="embeddings")
    for weighted in (False, True):
        results.once(partial(experiment.retrieval, weighted), stage="retrieval", weighted=weighted)
    results.once(experiment.always_positive, stage="always positive")
    for name, setting in settings.items():
        for seed in range(SEEDS):
            test = partial(experiment.test, METHODS[name], setting, seed)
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
