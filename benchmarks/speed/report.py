"""The results as JSON, as Markdown and as a plot. A part that is run again replaces its earlier results."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.harness import hardware, markdown_table
from benchmarks.speed.latency import SIDE_BY_SIDE
from benchmarks.speed.scale import ALL_CLASSES, RETRIEVED
from benchmarks.speed.setup import Result, Target


def save(out: Path, part: str, result: Result, model: str) -> None:
    out.mkdir(parents=True, exist_ok=True)
    path = out / "speed.json"
    parts = json.loads(path.read_bytes()) if path.exists() else {}
    parts[part] = {"model": model, "hardware": hardware("onnxruntime", "torch"), **asdict(result)}
    path.write_text(json.dumps(parts, indent=1) + "\n", encoding="utf-8")
    (out / "speed.md").write_text(markdown(list(parts.values())), encoding="utf-8")
    tables = {table["title"]: table["rows"] for one in parts.values() for table in one["tables"]}
    if {RETRIEVED, ALL_CLASSES} <= tables.keys():
        _plot({title: tables[title] for title in (ALL_CLASSES, RETRIEVED)}, out / "latency.svg")
    if SIDE_BY_SIDE in tables:
        _plot_peers(tables[SIDE_BY_SIDE], out / "peers.svg")


def markdown(results: list[dict[str, Any]]) -> str:
    sections = [
        f"### {table['title']}\n\n{markdown_table(table['header'], table['rows'], 2)}"
        for result in results
        for table in result["tables"]
    ]
    if targets := [_row(Target(**target)) for result in results for target in result["targets"]]:
        sections.append(
            f"### Targets\n\n{markdown_table(['figure', 'measured', 'target', 'met'], targets, 2)}"
        )
    return "\n\n".join(sections) + "\n"


def _row(target: Target) -> list[object]:
    bound = f"{target.at_most:,g} or less" if target.at_least is None else f"{target.at_least:,g} or more"
    value = round(target.value) if target.value > 100 else target.value
    return [target.figure, value, bound, "yes" if target.met else "**no**"]


def _plot(lines: dict[str, list[list[float]]], path: Path) -> None:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for title, rows in lines.items():
        axes.loglog([row[0] for row in rows], [row[1] for row in rows], "o-", label=title)
    axes.set(xlabel="classes", ylabel="median of POST /classify, ms")
    axes.set_ylim(bottom=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    _save(figure, path)


def _plot_peers(rows: list[list[Any]], path: Path) -> None:
    figure = Figure((7.2, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, median, *_, accuracy in rows:
        if accuracy is not None:
            marker = "o" if name.startswith("Intently") else "s"
            axes.semilogx(median, accuracy, marker, label=name.replace("`", ""))
    axes.set(xlabel="median of a query, ms", ylabel="accuracy on banking77, %")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", fontsize="small")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "intently"}):
        figure.savefig(path, metadata={"Date": None})
