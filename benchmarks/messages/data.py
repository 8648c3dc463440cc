"""What the parts share. Each part yields a table's header, and then its rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any, TypeVar

from benchmarks.accuracy.runs import Result
from benchmarks.harness import Row, by_class, read_rows
from benchmarks.project import Project
from intently_models.engine import Answer, Model

T = TypeVar("T")
Table = Iterator[Sequence[object]]
EXAMPLES = {
    "sofmattress": "train",
    "cfpb_product": "train_10",
    "airline_tweets": "train_10",
    "metatool": "train_3",
}
SHOTS = 5


@dataclass
class Data:
    folder: Path
    cases: Path
    model: Model
    split: str
    most: int | None
    _projects: dict[str, Project] = field(default_factory=dict)

    def examples(self, name: str) -> dict[str, list[str]]:
        if name.startswith("xsid"):
            return {
                label: texts[:SHOTS]
                for label, texts in by_class(read_rows(self.folder, name, "valid")).items()
            }
        return by_class(read_rows(self.folder, name, EXAMPLES.get(name, "train_5")))

    def project(self, name: str) -> Project:
        if name not in self._projects:
            self._projects[name] = Project(self.model, self.examples(name))
        return self._projects[name]

    def queries(self, name: str, most: int | None = None) -> list[Row]:
        """With those that are out of scope, unless a number is asked for."""
        if name == "sofmattress":  # it has no `valid`, so its even rows serve
            return read_rows(self.folder, name, "test")[:: 1 if self.split == "test" else 2]
        rows = read_rows(self.folder, name, self.split)
        if name in ("clinc150", "banking50", "metatool") and not most:
            rows += read_rows(self.folder, name, f"oos_{self.split}")
        return self.sample(rows, most)

    def json_rows(self, name: str, split: str, top: str = "benchmarks") -> list[Any]:
        with (self.folder / top / name / f"{split}.jsonl").open(encoding="utf-8") as lines:
            return list(map(json.loads, lines))

    def sample(self, rows: list[T], most: int | None = None) -> list[T]:
        return Random(0).sample(rows, min(filter(None, [len(rows), most, self.most])))


def percent(flags: Iterable[bool]) -> float:
    return 100.0 * mean(flags)


def answered(rows: Sequence[Row], answers: Sequence[Answer]) -> float:
    return percent(answer.label == row.label for row, answer in zip(rows, answers, strict=True))


def results(project: Project, rows: Sequence[Row], uses_matcher: bool = True) -> list[Result]:
    answers = project.ask([row.text for row in rows], uses_matcher)
    return [
        Result(row.label is not None, one.ranking[0].label == row.label, one.confidence, bool(one.label), {})
        for row, one in zip(rows, answers, strict=True)
    ]
