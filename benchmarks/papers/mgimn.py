"""Tables 2 to 6 of the MGIMN paper: `python -m benchmarks.papers.mgimn DATA`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from benchmarks.papers.data import BERT_TINY
from benchmarks.papers.episodic import accuracy, encode_once, fit, pretrained, with_matcher
from benchmarks.papers.mgimn_tables import (
    ABLATIONS,
    METHODS,
    PAPER_ABLATIONS,
    PAPER_RETRIEVAL,
    RANDOM_START,
    tables,
)
from benchmarks.papers.results import DEFAULT_OUT, Data, Fields, Full, Out, Rates, Results, Show
from benchmarks.papers.retrieval import compare_retrievers
from benchmarks.papers.shapes import keep_kernels, round_episode
from benchmarks.papers.splits import FILES, N_SHOT, Split, read_split, some_queries
from benchmarks.papers.start import start_as_an_alignment_distance
from intently_models.network import Network
from intently_models.training.domains import Intent
from intently_models.training.episodes import Episode, random_episode
from intently_models.training.loop import Run, choose_device


@dataclass(frozen=True)
class Effort:
    """What one data set is given, with every method."""

    splits: int
    steps: int
    episodes: int  # that are scored, for each number of classes
    queries: dict[int, int]  # of a scored episode, by its number of classes
    generalised_queries: int
    tuned_on: str | None = None  # another data set, whose learning rates it takes


@dataclass(frozen=True)
class Protocol:
    shortcuts: bool  # no dropout, fixed word embeddings, and a start as a distance
    efforts: dict[str, Effort]
    ablated_splits: int
    seeds: int
    tokens: int
    training_queries: int  # for each class
    tuning_steps: int
    validation_episodes: int
    rates: tuple[Rates, ...]


QUICK = Protocol(
    shortcuts=True,
    efforts={
        "clinc150": Effort(3, 1500, 500, {5: 5, 10: 5}, 900),
        "liu": Effort(3, 1500, 500, {5: 5, 10: 5}, 540),
        **dict.fromkeys(("huffpost", "amazon", "stackfaq"), Effort(1, 300, 500, {5: 5, 10: 5}, 200, "liu")),
    },
    ablated_splits=1,
    seeds=1,
    tokens=24,
    training_queries=2,
    tuning_steps=200,
    validation_episodes=100,
    rates=(Rates(1e-4, 1e-3, 2e-5), Rates(2e-4, 2e-3, 4e-5)),
)
FULL = Protocol(
    shortcuts=False,
    efforts=dict.fromkeys(FILES, Effort(5, 10_000, 500, {5: 25, 10: 50}, 1250)),
    ablated_splits=5,
    seeds=3,
    tokens=64,
    training_queries=5,
    tuning_steps=10_000,
    validation_episodes=500,
    rates=tuple(Rates(rate, rate, rate) for rate in (1e-5, 3e-5, 1e-4)),
)


class Experiment:
    def __init__(self, data: Path, protocol: Protocol, run: Run) -> None:
        self.data, self.protocol, self.run = data, protocol, run
        self.base = pretrained(BERT_TINY, protocol.tokens + 2, protocol.tokens, run.device)
        self._settings = cache(self._draw_settings)

    def validate(self, dataset: str, method: str, rates: Rates) -> Fields:
        split = read_split(self.data, dataset, 0)
        network = self._train(split, method, rates, self.protocol.tuning_steps, 0)
        draw, random = self._drawing(split.valid, 10, 1), Random(0)
        episodes = [draw(random) for _ in range(self.protocol.validation_episodes)]
        encode = encode_once(network, (text for one in episodes for text in one.texts), self.run)
        return {"accuracy": accuracy(network, episodes, encode, self.run)}

    def test(self, dataset: str, method: str, rates: Rates, split_seed: int, seed: int) -> Fields:
        split, steps = read_split(self.data, dataset, split_seed), self.protocol.efforts[dataset].steps
        network = self._train(split, method, rates, steps, 100 * split_seed + seed)
        settings = self._settings(dataset, split_seed)
        texts = (text for episodes in settings.values() for one in episodes for text in one.texts)
        encode = encode_once(network, texts, self.run)
        fields = {name: accuracy(network, episodes, encode, self.run) for name, episodes in settings.items()}
        if method == "MGIMN" and dataset in PAPER_RETRIEVAL:
            fields |= compare_retrievers(network, self.base, settings["generalised"], encode, self.run)
        return fields

    def _train(self, split: Split, method: str, rates: Rates, steps: int, seed: int) -> Network:
        run = replace(self.run, seed=seed)
        network = with_matcher(self.base, *(METHODS | ABLATIONS)[method], run)
        network.train(not self.protocol.shortcuts)
        if self.protocol.shortcuts:
            network.encoder.get_submodule("embeddings.word_embeddings").requires_grad_(False)
            if method != RANDOM_START and start_as_an_alignment_distance(network.matcher):
                rates = rates._replace(matcher=rates.projections)
        fit(network, self._drawing(split.train, 5, self.protocol.training_queries), steps, rates, run)
        return network

    def _drawing(self, classes: Sequence[Intent], n_way: int, n_query: int) -> Callable[[Random], Episode]:
        draw = partial(random_episode, classes, n_way, N_SHOT, n_query)
        return partial(round_episode, draw, self.base) if self.protocol.shortcuts else draw

    def _draw_settings(self, dataset: str, split_seed: int) -> dict[str, list[Episode]]:
        """The test episodes, which are the same for every method."""
        split, effort = read_split(self.data, dataset, split_seed), self.protocol.efforts[dataset]
        settings = {"generalised": split.generalised(effort.generalised_queries, Random(0))}
        for n_way, n_query in effort.queries.items():
            draw, random = self._drawing(split.test, n_way, math.ceil(n_query / n_way)), Random(0)
            settings[f"{n_way}-way"] = [
                some_queries(draw(random), n_query, random) for _ in range(effort.episodes)
            ]
        return settings


def measure(experiment: Experiment, results: Results, datasets: list[str], methods: list[str]) -> None:
    protocol = experiment.protocol
    for dataset, method in product(datasets, methods):
        effort, splits = protocol.efforts[dataset], protocol.efforts[dataset].splits
        if method in ABLATIONS:
            splits = min(splits, protocol.ablated_splits) if dataset in PAPER_ABLATIONS else 0
        tuned = {
            "dataset": effort.tuned_on or dataset,
            "method": "MGIMN" if method in ABLATIONS.keys() - {RANDOM_START} else method,
        }
        validate = partial(experiment.validate, tuned["dataset"], tuned["method"])
        for split, seed in product(range(splits), range(protocol.seeds)):
            rates = results.tune(validate, protocol.rates, **tuned, steps=protocol.tuning_steps)
            key = {"dataset": dataset, "method": method, "split": split, "seed": seed, "steps": effort.steps}
            test = partial(experiment.test, dataset, method, rates, split, seed)
            results.once(test, stage="test", **key, rate=rates.encoder)


def main(
    data: Data,
    out: Out = DEFAULT_OUT,
    full: Full = False,
    dataset: Annotated[list[str] | None, typer.Option(help=f"Only this of {', '.join(FILES)}.")] = None,
    method: Annotated[list[str] | None, typer.Option(help="Only this row of the tables.")] = None,
    splits: Annotated[int | None, typer.Option(help="How many splits of the classes.", min=1)] = None,
    steps: Annotated[int | None, typer.Option(help="Training episodes for each run.", min=1)] = None,
    show: Show = False,
) -> None:
    datasets, methods = dataset or list(FILES), method or [*METHODS, *ABLATIONS]
    for chosen, known in ((datasets, list(FILES)), (methods, [*METHODS, *ABLATIONS])):
        if unknown := set(chosen) - set(known):
            raise typer.BadParameter(f"{unknown.pop()} is not one of {', '.join(known)}.")
    protocol = FULL if full else QUICK
    efforts = {
        name: replace(effort, splits=splits or effort.splits, steps=steps or effort.steps)
        for name, effort in protocol.efforts.items()
    }
    protocol = replace(protocol, efforts=efforts, ablated_splits=splits or protocol.ablated_splits)
    results = Results(out / ("mgimn-full.jsonl" if full else "mgimn.jsonl"))
    if not show:
        keep_kernels()
        measure(Experiment(data, protocol, Run(device=choose_device())), results, datasets, methods)
    typer.echo("\n".join(tables(results, {name: one.steps for name, one in efforts.items()})))


if __name__ == "__main__":
    typer.run(main)
