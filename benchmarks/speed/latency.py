"""One query at a time, and batches, beside the peers."""

from collections.abc import Callable, Sequence
from functools import partial

from benchmarks.harness import MAX_BATCH
from benchmarks.peers import BareEncoder, Peer, SemanticRouter, SetFit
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
from intently_models.artifact.folder import read_manifest

OURS = "Intently, over HTTP"
FLOOR = "Intently's int8 encoder alone"


def beside_peers(setup: Setup) -> Result:
    import torch

    torch.set_num_threads(1)
    encoder = read_manifest(setup.model).encoder.name
    peers: list[Peer] = [BareEncoder(encoder), SetFit(encoder, iterations=0), SemanticRouter(encoder)]
    for peer in peers:
        peer.fit(setup.classes)
    bare = peers[0]
    assert isinstance(bare, BareEncoder)
    in_process: dict[str, Callable[[Sequence[str]], object]] = {peer.name: peer.predict for peer in peers}
    in_process[FLOOR] = setup.runtime.encode

    with setup.banking77() as server, server.client() as client:
        singly: dict[str, Callable[[str], object]] = {OURS: client.classify}
        singly |= {
            name: partial(_alone, call) for name, call in (in_process | {bare.name: bare.encode}).items()
        }
        take_turns(singly, setup.warm_up)
        before = stage_seconds(client)
        times = take_turns(singly, setup.queries)
        stages = {name: 1000 * (total - before[name]) for name, total in stage_seconds(client).items()}
        batched = {OURS: client.classify_all, SetFit.name: in_process[SetFit.name], FLOOR: in_process[FLOOR]}
        rates = _rates(batched, setup.queries)
        megabytes = server.megabytes()

    ours = times[OURS]
    stages.pop("load")
    stages["HTTP, JSON, log, metrics and the client"] = sum(ours) - sum(stages.values())
    return Result(
        [
            Table(
                "One core, banking77",
                ["", "p50, ms", "p99, ms", "p50 over Intently's", f"texts a second, {MAX_BATCH} at a time"],
                [
                    [name, p50(own), p99(own), p50(own) / p50(ours), rates.get(name)]
                    for name, own in times.items()
                ],
            ),
            Table(
                "A query's stages",
                ["stage", "mean, ms", "share, %"],
                [[name, total / len(ours), round(100 * total / sum(ours))] for name, total in stages.items()],
            ),
        ],
        [
            Target(
                "the bare encoder's median over /classify's", p50(times[bare.name]) / p50(ours), at_least=2
            ),
            Target("p99 over p50, one client", p99(ours) / p50(ours), at_most=3),
            Target("texts a second in batches, over SetFit's", rates[OURS] / rates[SetFit.name], at_least=1),
            Target("memory with banking77, MB", megabytes, at_most=400),
        ],
    )


def start_and_long_texts(setup: Setup) -> Result:
    starts = []
    for _ in range(3):
        with setup.banking77() as server, server.client() as client:
            starts.append(server.start_seconds)
            # Each of these words is one token, and the encoder adds two.
            short, long = " ".join(["my card has not come yet"] * 21), " ".join(setup.queries * 2)[:10_000]
            assert not client.classify(short)["truncated"] and client.classify(f"{short} no")["truncated"]
            texts = {"128 tokens": short, f"{len(long):,} characters": long}
            calls = {name: partial(_ignoring, client.classify, text) for name, text in texts.items()}
            times = take_turns(calls, setup.warm_up)
    at_limit, past_it = (p50(own) for own in times.values())
    return Result(
        [Table("Long texts", ["text", "p50, ms"], [[name, p50(own)] for name, own in times.items()])],
        [
            Target("seconds until ready", p50(starts), at_most=3),
            Target("10,000 characters over 128 tokens", past_it / at_limit, at_most=2),
        ],
    )


def _alone(call: Callable[[Sequence[str]], object], text: str) -> object:
    return call([text])


def _ignoring(call: Callable[[str], object], text: str, _: str) -> object:
    return call(text)


def _rates(contenders: dict[str, Callable[[Sequence[str]], object]], texts: list[str]) -> dict[str, int]:
    spent = dict.fromkeys(contenders, 0.0)
    for start in range(0, len(texts), MAX_BATCH):
        for name, call in contenders.items():
            spent[name] += milliseconds(call, texts[start : start + MAX_BATCH])
    return {name: round(1000 * len(texts) / total) for name, total in spent.items()}
