"""How the time and the memory grow with classes, examples and projects."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from benchmarks.harness import Client, Server, read_rows, serving
from benchmarks.speed.large import BIG_CLASS, LargeDatabases
from benchmarks.speed.setup import Result, Setup, Table, Target, milliseconds, p50, p99, take_turns

N_CLASSES = (77, 1_000, 10_000, 100_000)
MILLION = 1_000_000
N_SHOTS = (100, 1_000)
BIG_CLASS_SIZES = (5, 5_000)
N_PROJECTS, CLASSES_A_PROJECT = 1_000, 20
SCORED_CLASSES = (10, 30, 77, 150, 300)  # the ridge's cost is cubic in them

RETRIEVED = "Retrieve, then classify"
ALL_CLASSES = "Score all classes"


@dataclass(frozen=True)
class _Loaded:
    server: Server
    client: Client
    seconds: float
    megabytes: float  # that the project has added


def build(setup: Setup) -> Result:
    """Only builds the large databases, so that a later run is short."""
    databases = LargeDatabases(setup)
    for build_one, sizes in (
        (databases.of_classes, N_CLASSES),
        (databases.of_examples, N_SHOTS),
        (databases.with_big_class, BIG_CLASS_SIZES),
    ):
        for size in sizes:
            build_one(size)
    databases.of_projects(N_PROJECTS, CLASSES_A_PROJECT)
    return Result([])


def with_classes(setup: Setup) -> Result:
    databases = LargeDatabases(setup)
    urls = {size: databases.of_classes(size) for size in N_CLASSES}
    few, _, many, most = N_CLASSES
    stored = _count_encodings(urls[most])
    with ExitStack() as stack:
        loaded = {size: stack.enter_context(_loading(setup, url)) for size, url in urls.items()}
        at_first = loaded[most].server.megabytes()
        encoded_again = _count_encodings(urls[most]) - stored
        calls = {size: one.client.classify for size, one in loaded.items()}
        times = take_turns(calls, setup.queries, setup.warm_up)
        again = take_turns(calls, setup.queries)
        adding = {size: partial(_add_and_classify, one.client) for size, one in loaded.items()}
        try:
            added = take_turns(adding, setup.queries[:50])
        finally:
            for one in loaded.values():
                for item in one.client.call("GET", "/classes", q="added:")["items"]:
                    one.client.call("DELETE", f"/classes/{quote(item['name'], safe='')}")
        memory = {size: round(one.server.megabytes()) for size, one in loaded.items()}
    header = [
        "classes",
        "p50, ms",
        "p99, ms",
        "p50 asked again",
        "add a class and classify, ms",
        "load, s",
        "MB",
    ]
    rows: list[list[object]] = [
        [n, p50(times[n]), p99(times[n]), p50(again[n]), p50(added[n]), loaded[n].seconds, memory[n]]
        for n in N_CLASSES
    ]
    return Result(
        [Table(RETRIEVED, header, rows)],
        [
            Target("the median at 10,000 classes over 77", p50(times[many]) / p50(times[few]), at_most=1.5),
            Target("the median at 100,000 classes over 77", p50(times[most]) / p50(times[few]), at_most=1.5),
            Target("memory at 100,000 classes, once loaded, MB", at_first, at_most=1200),
            Target("the same after the queries, with their cached encodings", memory[most], at_most=1200),
            Target("adding a class, 100,000 classes over 77", p50(added[most]) / p50(added[few]), at_most=3),
            Target("seconds to load 100,000 classes", loaded[most].seconds, at_most=10),
            Target("texts encoded again at that restart", encoded_again, at_most=0),
            *_tenfold("classes", loaded[many], loaded[most]),
        ],
    )


def with_a_million(setup: Setup) -> Result:
    """It takes 24 GB of disk and 10 GB of memory. It loads first, or the other connection would time out."""
    urls = {size: LargeDatabases(setup).of_classes(size) for size in (MILLION, N_CLASSES[0])}
    with ExitStack() as stack:
        loaded = {size: stack.enter_context(_loading(setup, url)) for size, url in urls.items()}
        times = take_turns(
            {size: one.client.classify for size, one in loaded.items()}, setup.queries, setup.warm_up
        )
        rows: list[list[object]] = [
            [size, p50(times[size]), p99(times[size]), one.seconds, round(one.server.megabytes())]
            for size, one in loaded.items()
        ]
    return Result([Table("A million classes", ["classes", "p50, ms", "p99, ms", "load, s", "MB"], rows)])


def with_examples(setup: Setup) -> Result:
    databases = LargeDatabases(setup)
    with ExitStack() as stack:
        fewer, more = (stack.enter_context(_loading(setup, databases.of_examples(size))) for size in N_SHOTS)
        urls = {size: databases.with_big_class(size) for size in BIG_CLASS_SIZES}
        calls = {
            size: stack.enter_context(_loading(setup, url)).client.classify for size, url in urls.items()
        }
        texts = [row.text for row in read_rows(setup.data, "banking77", "test") if row.label == BIG_CLASS]
        for classify in calls.values():
            rankings = {text: classify(text, top_k=10)["ranking"] for text in texts}
            texts = [text for text in texts if BIG_CLASS in (entry["label"] for entry in rankings[text])]
        small, big = (p50(own) for own in take_turns(calls, texts * 8).values())
    loads: list[list[object]] = [
        [size, one.seconds, round(one.megabytes)] for size, one in zip(N_SHOTS, (fewer, more), strict=True)
    ]
    return Result(
        [Table("Loading 77 classes", ["examples a class", "load, s", "MB added"], loads)],
        [
            Target("a class of 5,000 examples on the shortlist, over one of five", big / small, at_most=1.5),
            *_tenfold("examples", fewer, more),
        ],
    )


def with_projects(setup: Setup) -> Result:
    url = LargeDatabases(setup).of_projects(N_PROJECTS, CLASSES_A_PROJECT)
    with serving(setup.model, database_url=url) as server, server.client() as client:
        for number in range(N_PROJECTS):
            client.project = f"p{number}"
            client.classify_all(setup.warm_up[:4])
        figure = f"memory with {N_PROJECTS:,} projects of {CLASSES_A_PROJECT} classes in use, MB"
        return Result([], [Target(figure, server.megabytes(), at_most=2000)])


def without_retrieval(setup: Setup) -> Result:
    """A shortlist as long as the project, drawn from the 1,000 classes."""
    url, rows = LargeDatabases(setup).of_classes(N_CLASSES[1]), []
    for size in SCORED_CLASSES:
        with _loading(setup, url, shortlist_size=size) as loaded:
            texts = setup.queries[: max(5, 500 // size)]
            rows.append([size, p50(take_turns({size: loaded.client.classify}, texts, texts)[size])])
    return Result([Table(ALL_CLASSES, ["classes", "p50, ms"], [list(row) for row in rows])])


@contextmanager
def _loading(setup: Setup, url: str, **settings: object) -> Iterator[_Loaded]:
    """The project is left for the first query to load, so that this can be timed apart from the start."""
    settings |= {"database_url": url, "preload": "none", "max_classes": 2 * max(N_CLASSES)}
    with serving(setup.model, None, False, **settings) as server, server.client() as client:
        before = server.megabytes()
        seconds = milliseconds(client.classify, setup.warm_up[0]) / 1000
        yield _Loaded(server, client, seconds, server.megabytes() - before)


def _tenfold(what: str, fewer: _Loaded, more: _Loaded) -> list[Target]:
    return [
        Target(f"loading ten times the {what}: time", more.seconds / fewer.seconds, at_most=12),
        Target(f"loading ten times the {what}: memory", more.megabytes / fewer.megabytes, at_most=12),
    ]


def _add_and_classify(client: Client, text: str) -> None:
    name = f"added: {text.strip()[:200]}"
    client.call("POST", "/classes", {"name": name, "examples": [f"{text} ({n})" for n in range(5)]})
    assert client.classify(f"{text} (0)")["ranking"][0]["label"] == name


def _count_encodings(url: str) -> int:
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
        return int(connection.execute("SELECT count(*) FROM encodings").fetchone()[0])
