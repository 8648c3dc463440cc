"""Tables 2 to 6 of the MGIMN paper: `python -m benchmarks.papers.mgimn DATA`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Annotated

import torch
import typer

from benchmarks.papers.data import BERT_TINY
from benchmarks.papers.episodic import accuracy, encode_once, fit, pretrained, with_matcher
from benchmarks.papers.mgimn_tables import ABLATED, ABLATIONS, METHODS, PAPER_RETRIEVAL, tables
from benchmarks.papers.results import DEFAULT_OUT, Data, Fields, Full, Out, Rates, Results, Show
from benchmarks.papers.retrieval import compare_retrievers
from benchmarks.papers.shapes import keep_kernels, round_episode
from benchmarks.papers.splits import FILES, N_SHOT, Split, read_split
from intently_models.matchers.mgimn import Mgimn
from intently_models.network import Network
from intently_models.training.domains import Intent
from intently_models.training.episodes import Episode, random_episode
from intently_models.training.loop import Run, choose_device


@dataclass(frozen=True)
class Protocol:
    shortcuts: bool  # no dropout, fixed word embeddings, F starts as the identity, one tuning for all data
    splits: int
    seeds: int
    tokens: int
    steps: int
    tuning_steps: int
    rates: tuple[Rates, ...]
    episodes: int
    queries: dict[int, int]  # for each class of an episode, by its number of classes
    generalised_queries: int


QUICK = Protocol(
    shortcuts=True,
    splits=3,
    seeds=1,
    tokens=20,
    steps=400,
    tuning_steps=120,
    rates=(Rates(2e-4, 1e-3, 2e-4), Rates(5e-4, 2e-3, 5e-4)),
    episodes=100,
    queries={5: 2, 10: 1},
    generalised_queries=280,
)
FULL = Protocol(
    shortcuts=False,
    splits=5,
    seeds=3,
    tokens=64,
    steps=10_000,
    tuning_steps=10_000,
    rates=tuple(Rates(rate, rate, rate) for rate in (1e-5, 3e-5, 1e-4)),
    episodes=500,
    queries={5: 5, 10: 5},
    generalised_queries=1250,
)


class Experiment:
    def __init__(self, data: Path, protocol: Protocol, run: Run) -> None:
        self.data, self.protocol, self.run = data, protocol, run
        self.base = pretrained(BERT_TINY, protocol.tokens + 2, protocol.tokens, run.device)

    def validate(self, dataset: str, method: str, rates: Rates) -> Fields:
        split = read_split(self.data, dataset, 0)
        network = self._train(split, method, rates, self.protocol.tuning_steps, 0)
        episodes = self._episodes(split.valid, 5)
        encode = encode_once(network, (text for one in episodes for text in one.texts), self.run)
        return {"accuracy": accuracy(network, episodes, encode, self.run)}

    def test(self, dataset: str, method: str, rates: Rates, split_seed: int, seed: int) -> Fields:
        split = read_split(self.data, dataset, split_seed)
        network = self._train(split, method, rates, self.protocol.steps, 100 * split_seed + seed)
        generalised = split.generalised(self.protocol.generalised_queries, Random(0))
        settings = {f"{n_way}-way": self._episodes(split.test, n_way) for n_way in self.protocol.queries}
        settings["generalised"] = [generalised]
        texts = (text for episodes in settings.values() for one in episodes for text in one.texts)
        encode = encode_once(network, texts, self.run)
        fields = {name: accuracy(network, episodes, encode, self.run) for name, episodes in settings.items()}
        if method == "MGIMN" and dataset in PAPER_RETRIEVAL:
            fields |= compare_retrievers(network, self.base, generalised, encode, self.run)
        return fields

    def _train(self, split: Split, method: str, rates: Rates, steps: int, seed: int) -> Network:
        run = replace(self.run, seed=seed)
        network = with_matcher(self.base, *(METHODS | ABLATIONS)[method], run)
        network.train(not self.protocol.shortcuts)
        if self.protocol.shortcuts:
            network.encoder.get_submodule("embeddings.word_embeddings").requires_grad_(False)
            if isinstance(network.matcher, Mgimn):
                _align_as_the_encoder_does(network.matcher)
        fit(network, self._drawing(split.train, 5), steps, rates, run)
        return network

    def _drawing(self, classes: Sequence[Intent], n_way: int) -> Callable[[Random], Episode]:
        draw = partial(random_episode, classes, n_way, N_SHOT, self.protocol.queries[n_way])
        return partial(round_episode, draw, self.base) if self.protocol.shortcuts else draw

    def _episodes(self, classes: Sequence[Intent], n_way: int) -> list[Episode]:
        """The same for every method."""
        draw, random = self._drawing(classes, n_way), Random(0)
        return [draw(random) for _ in range(self.protocol.episodes)]


@torch.no_grad()
def _align_as_the_encoder_does(matcher: Mgimn) -> None:
    """MLMAN aligns the encoder's states themselves. A random F would first have to learn to."""
    torch.nn.init.eye_(matcher.key.weight)
    matcher.key.bias.zero_()
    matcher.log_scale += 0.7  # GELU halves the products


def measure(experiment: Experiment, results: Results, datasets: list[str], methods: list[str]) -> None:
    protocol = experiment.protocol
    for split, seed, dataset, method in product(
        range(protocol.splits), range(protocol.seeds), datasets, methods
    ):
        if method in ABLATIONS and dataset not in ABLATED:
            continue
        tuned = {
            "dataset": "clinc150" if protocol.shortcuts else dataset,
            "method": "MGIMN" if method in ABLATIONS else method,
        }
        validate = partial(experiment.validate, tuned["dataset"], tuned["method"])
        rates = results.tune(validate, protocol.rates, **tuned, steps=protocol.tuning_steps)
        key = {"dataset": dataset, "method": method, "split": split, "seed": seed, "steps": protocol.steps}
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
    protocol = replace(protocol, splits=splits or protocol.splits, steps=steps or protocol.steps)
    results = Results(out / ("mgimn-full.jsonl" if full else "mgimn.jsonl"))
    if not show:
        keep_kernels()
        measure(Experiment(data, protocol, Run(device=choose_device())), results, datasets, methods)
    typer.echo("\n".join(tables(results, protocol.steps)))


if __name__ == "__main__":
    typer.run(main)
