"""What a long message costs, on one core."""

import os
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.harness import pinned, serving
from benchmarks.messages.data import Data, Table
from benchmarks.messages.mails import Mails
from benchmarks.speed.setup import take_turns
from intently_models.engine import Engine, Options, Query, Turn


def latency(data: Data) -> Table:
    yield ["median ms", "a short query", "a mail of 200 words", "ratio"]
    index, mails, cpus = (
        data.project("banking77").index,
        Mails(data.split),
        sorted(os.sched_getaffinity(0))[:1],
    )
    queries = [row.text for row in data.queries("banking77", 200)]
    in_mail = {text: mails.around(text, words=200) for text in queries}

    def ask_in_mail(ask: Callable[[str], object], text: str) -> object:
        return ask(in_mail[text])

    with pinned(cpus), serving(data.model.id, cpus) as server, server.client() as client:
        client.teach(data.examples("banking77"))
        ways: dict[str, Callable[[str], object]] = {
            "over HTTP": client.classify,
            "the engine alone": lambda text: Engine().classify(index, Options(), [text]),
        }
        for way, ask in ways.items():
            times = take_turns({"short": ask, "long": partial(ask_in_mail, ask)}, queries)
            short, long = map(median, times.values())
            yield [way, short, long, long / short]


def growth(data: Data) -> Table:
    yield ["median ms, in the engine", "the usual size", "ten times that", "ratio"]
    index, mails = data.project("banking77").index, Mails(data.split)
    texts = [row.text for row in data.queries("banking77", 100)]

    def mail(text: str, times: int) -> Query:
        return Query("\n\n".join(mails.around(text, words=200) for _ in range(times)))

    def conversation(text: str, times: int) -> Query:
        turns = (
            Turn(("user", "assistant")[place % 2], texts[place % len(texts)], place)
            for place in range(10 * times)
        )
        return Query(text, earlier=tuple(turns), turn=10 * times)

    def ask(queries: dict[str, Query], text: str) -> object:
        return Engine().classify(index, Options(), [queries[text]])

    for name, make in {"a mail of 200 words": mail, "a conversation of 11 messages": conversation}.items():
        sizes = {
            str(times): partial(ask, {text: make(text, times) for text in texts[:25]}) for times in (1, 10)
        }
        usual, large = map(median, take_turns(sizes, texts[:25]).values())
        yield [name, usual, large, large / usual]
