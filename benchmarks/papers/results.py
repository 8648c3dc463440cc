"""Finished runs, one a line, so that a command goes on from where it stopped."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated, Any, NamedTuple

import typer

from benchmarks.harness import markdown_table

Fields = dict[str, Any]
Data = Annotated[
    Path, typer.Argument(help="The folder that holds benchmarks/, corpus/ and papers/.", exists=True)
]
Out = Annotated[
    Path, typer.Option(help="The folder of finished runs. Those that it holds are not run again.")
]
Show = Annotated[bool, typer.Option("--show", help="Run nothing, and print the tables of the finished runs.")]
Full = Annotated[bool, typer.Option("--full", help="The paper's whole protocol, which wants a GPU.")]
DEFAULT_OUT = Path("runs/papers")


class Rates(NamedTuple):
    encoder: float
    matcher: float
    projections: float


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        lines = path.read_text(encoding="utf-8").splitlines() if path.is_file() else []
        self._rows: list[Fields] = [json.loads(line) for line in lines]

    def find(self, **key: Any) -> list[Fields]:
        return [row for row in self._rows if key.items() <= row.items()]

    def once(self, measure: Callable[[], Fields], **key: Any) -> Fields:
        if found := self.find(**key):
            return found[0]
        start = time.process_time()
        measured = measure()
        row = key | {"cpu_seconds": time.process_time() - start} | measured
        row = {name: float(f"{one:.5g}") if isinstance(one, float) else one for name, one in row.items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        typer.echo(row, err=True)
        self._rows.append(row)
        return row

    def tune(self, validate: Callable[[Rates], Fields], choices: Sequence[Rates], **key: Any) -> Rates:
        def accuracy(rates: Rates) -> float:
            row = self.once(partial(validate, rates), stage="tuning", rate=rates.encoder, **key)
            return float(row["accuracy"])

        return max(choices, key=accuracy) if len(choices) > 1 else choices[0]


def summary(rows: Sequence[Fields], field: str, paper: float | None = None) -> str:
    """The mean, the standard deviation of several runs, and in brackets the paper's figure."""
    values = [row[field] for row in rows]
    text = f"{mean(values):.1f}" if values else "not run"
    if len(values) > 1:
        text += f" ± {stdev(values):.1f}"
    return text if paper is None else f"{text} ({paper:.2f})"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return f"{title}\n\n{markdown_table(header, rows)}\n"
