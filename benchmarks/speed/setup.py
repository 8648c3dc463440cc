"""What every part of the speed benchmark starts from, and how it takes and reports its timings."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TypeVar

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness import Client, Server, by_class, read_rows, serving
from intently.settings import Settings
from intently_models.runtime import Runtime, prepare

K = TypeVar("K")

TURN = 25  # texts that one contender answers before the next has its turn


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[object]]


@dataclass(frozen=True)
class Target:
    figure: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (
            (-np.inf if self.at_least is None else self.at_least)
            <= self.value
            <= (np.inf if self.at_most is None else self.at_most)
        )


@dataclass(frozen=True)
class Result:
    tables: list[Table]
    targets: list[Target] = field(default_factory=list)


@dataclass
class Setup:
    data: Path
    model: Path
    kept: Path  # a folder for the large databases, which outlive a run
    cpus: list[int]  # the first is the one core of every part but `clients`
    n_queries: int
    postgres: str | None

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        return by_class(read_rows(self.data, "banking77", "train_5"))

    @cached_property
    def queries(self) -> list[str]:
        texts = [row.text for row in read_rows(self.data, "banking77", "test")]
        return Random(0).sample(texts, self.n_queries)

    @cached_property
    def warm_up(self) -> list[str]:
        return Random(0).sample([row.text for row in read_rows(self.data, "banking77", "valid")], TURN)

    @cached_property
    def prepared(self) -> Path:
        settings = Settings()
        return prepare(self.model, settings.cache_dir, settings.encoder_dir)

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime(self.prepared)

    @contextmanager
    def banking77(self, cpus: Sequence[int] | None = None, **settings: object) -> Iterator[Server]:
        """A server that has learnt five examples of each class, and loaded their token states."""
        with serving(self.model, cpus, False, **settings) as server:
            with server.client() as client:
                client.teach(self.classes)
                if "shortlist_size" not in settings:
                    client.classify_all([texts[0] for texts in self.classes.values()])
            yield server


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def take_turns(
    contenders: Mapping[K, Callable[[str], object]], texts: Sequence[str], warm_up: Sequence[str] = ()
) -> dict[K, list[float]]:
    """Each contender's milliseconds for each text. Taking turns spreads the machine's moods over all."""
    for call in contenders.values():
        for text in warm_up:
            call(text)
    times: dict[K, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(texts), TURN):
        for name, call in contenders.items():
            times[name] += [milliseconds(call, text) for text in texts[start : start + TURN]]
    return times


def p50(times: Sequence[float]) -> float:
    return float(np.median(times))


def p99(times: Sequence[float]) -> float:
    return float(np.percentile(times, 99))


def stage_seconds(client: Client) -> dict[str, float]:
    """The server's own sums so far."""
    families = text_string_to_metric_families(client.call("GET", "/metrics"))
    samples = (sample for family in families for sample in family.samples)
    return {one.labels["stage"]: one.value for one in samples if one.name == "intently_stage_seconds_sum"}
