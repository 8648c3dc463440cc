"""One query at a time, and batches, beside the peers."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from statistics import mean

from benchmarks import peers
from benchmarks.harness import MAX_BATCH, by_class, read_rows, serving
from benchmarks.speed.setup import (
    Result,
    Setup,
    Table,
    Target,
    milliseconds,
    p50,
    p99,
    stage_seconds,
    take_turns,
)
from intently import Classifier
from intently_models.artifact.folder import find_model

SIDE_BY_SIDE = "One core, banking77"
OURS, TINY, LIBRARY = "Intently, over HTTP", "Intently's `tiny`, over HTTP", "Intently, as a library"
FLOOR = "Intently's int8 encoder alone"

_FIRST_ANSWER = """
import json, sys, time
classes, started = json.load(sys.stdin), time.perf_counter()
from intently import Classifier
Classifier(classes, model=sys.argv[1]).classify("has my new card been sent yet?")
print(time.perf_counter() - started)
"""

Labeller = Callable[[Sequence[str]], Sequence[object]]


def beside_peers(setup: Setup) -> Result:
    import torch

    torch.set_num_threads(1)
    bare, setfit = peers.BareEncoder(), peers.SetFit(iterations=0)
    others: list[peers.Peer] = [bare, setfit, peers.SetFitOnOnnx(), peers.SemanticRouter()]
    others += [peers.SemanticRouterOnFastEmbed(), peers.Model2Vec()]
    for peer in others:
        peer.fit(setup.classes)
    library = Classifier(setup.classes, model=setup.model)
    with (
        setup.banking77() as server,
        server.client() as client,
        replace(setup, model=find_model("tiny")).banking77() as tiny_server,
        tiny_server.client() as tiny,
    ):
        singly: dict[str, Callable[[str], object]] = {OURS: client.classify, TINY: tiny.classify}
        singly |= {LIBRARY: library.classify} | {one.name: partial(_alone, one.predict) for one in others}
        singly[bare.name] = partial(_alone, bare.encode)
        singly[FLOOR] = partial(_alone, setup.runtime.encode_whole)
        take_turns(singly, setup.warm_up)
        before = stage_seconds(client)
        times = take_turns(singly, setup.queries)
        stages = {name: 1000 * (total - before.get(name, 0)) for name, total in stage_seconds(client).items()}
        batched: dict[str, Labeller] = {
            OURS: lambda texts: [one["ranking"][0]["label"] for one in client.classify_all(texts)],
            TINY: lambda texts: [one["ranking"][0]["label"] for one in tiny.classify_all(texts)],
            LIBRARY: lambda texts: [one.ranking[0].label for one in library.classify_batch(texts)],
            **{one.name: partial(_labels, one) for one in others},
        }
        rates, accuracies = _in_batches(batched, setup)
        megabytes = server.megabytes()

    ours = times[OURS]
    stages.pop("load")
    stages["HTTP, JSON, log, metrics and the client"] = sum(ours) - sum(stages.values())
    speed = {name: p50(times[bare.name]) / p50(own) for name, own in times.items()}
    header = [
        "",
        "p50, ms",
        "p99, ms",
        "speed over the bare encoder's",
        "texts a second in batches",
        "accuracy",
    ]
    rows: list[list[object]] = [
        [name, p50(own), p99(own), speed[name], rates.get(name), accuracies.get(name)]
        for name, own in times.items()
    ]
    return Result(
        [
            Table(SIDE_BY_SIDE, header, rows),
            Table(
                "A query's stages",
                ["stage", "mean, ms", "share, %"],
                [[name, total / len(ours), round(100 * total / sum(ours))] for name, total in stages.items()],
            ),
        ],
        [
            Target("the bare encoder's median over /classify's", speed[OURS], at_least=2.5),
            Target("the same for `tiny`", speed[TINY], at_least=3.5),
            Target("the same for the library", speed[LIBRARY], at_least=3.2),
            Target("p99 over p50, one client", p99(ours) / p50(ours), at_most=2.5),
            Target("texts a second in batches, over SetFit's", rates[OURS] / rates[setfit.name], at_least=3),
            Target("memory with banking77, MB", megabytes, at_most=400),
        ],
    )


def on_complaints(setup: Setup) -> Result:
    """Intently reads all of a complaint. The bare encoder can read 512 tokens, and is usually cut at 128."""
    import torch

    torch.set_num_threads(1)
    whole, cut = "bare PyTorch encoder, up to 512 tokens", "bare PyTorch encoder, up to 128 tokens"
    rows = Random(0).sample(read_rows(setup.data, "cfpb_product", "test"), setup.n_queries // 4)
    texts = [row.text for row in rows]
    with serving(setup.model) as server, server.client() as client:
        client.teach(by_class(read_rows(setup.data, "cfpb_product", "train_10")))
        contenders: dict[str, Callable[[str], object]] = {OURS: client.classify}
        for name, max_tokens in {whole: 512, cut: 128}.items():
            contenders[name] = partial(_alone, peers.BareEncoder(max_tokens=max_tokens).encode)
        times = take_turns(contenders, texts, setup.warm_up)
    table: list[list[object]] = [[name, p50(own), p99(own)] for name, own in times.items()]
    speed = p50(times[whole]) / p50(times[OURS])
    return Result(
        [Table("One core, cfpb_product's complaints", ["", "p50, ms", "p99, ms"], table)],
        [Target("on complaints, the bare encoder's median over /classify's", speed, at_least=1.5)],
    )


def start_and_long_texts(setup: Setup) -> Result:
    assert setup.prepared.is_dir()  # so that no start is timed with an export in it
    starts = []
    for _ in range(3):
        with serving(setup.model) as server:
            starts.append(server.start_seconds)
    few = dict(list(setup.classes.items())[:3])
    of_few, of_all = (p50([_first_answer(setup, own) for _ in range(3)]) for own in (few, setup.classes))
    prose = " ".join(row.text for row in read_rows(setup.data, "banking77", "test"))
    with setup.banking77() as server, server.client() as client:
        times = {
            size: p50([milliseconds(client.classify, prose[:size]) for _ in range(3)])
            for size in (1000, 10_000, 100_000)
        }
    return Result(
        [
            Table("From `import intently` to an answer", ["classes", "s"], [[3, of_few], [77, of_all]]),
            Table("Long texts", ["characters", "p50, ms"], [list(pair) for pair in times.items()]),
        ],
        [
            Target("seconds from `import intently` to an answer, 3 classes", of_few, at_most=2),
            Target("seconds until ready", p50(starts), at_most=3),
            Target("100,000 characters over 10,000", times[100_000] / times[10_000], at_most=11),
        ],
    )


def _first_answer(setup: Setup, classes: peers.Classes) -> float:
    command = [sys.executable, "-c", _FIRST_ANSWER, str(setup.model)]
    return float(subprocess.check_output(command, input=json.dumps(classes), text=True))


def _alone(call: Callable[[Sequence[str]], object], text: str) -> object:
    return call([text])


def _labels(peer: peers.Peer, texts: Sequence[str]) -> list[str]:
    return [one.label for one in peer.predict(texts)]


def _in_batches(contenders: dict[str, Labeller], setup: Setup) -> tuple[dict[str, int], dict[str, float]]:
    """Each one's texts a second, and its accuracy on them."""
    texts, truth = setup.queries, dict(read_rows(setup.data, "banking77", "test"))
    spent = dict.fromkeys(contenders, 0.0)
    given: dict[str, list[object]] = {name: [] for name in contenders}

    def ask(name: str, batch: list[str]) -> None:
        given[name] += contenders[name](batch)

    for start in range(0, len(texts), MAX_BATCH):
        for name in contenders:
            spent[name] += milliseconds(ask, name, texts[start : start + MAX_BATCH])
    accuracies = {
        name: 100.0 * mean(label == truth[text] for label, text in zip(own, texts, strict=True))
        for name, own in given.items()
    }
    return {name: round(1000 * len(texts) / total) for name, total in spent.items()}, accuracies
