"""The tables of docs/benchmarks.md. Each asks for the runs that it needs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Protocol

from benchmarks.accuracy import figures
from benchmarks.accuracy.figures import accuracy
from benchmarks.accuracy.runs import CROWDED_CLASSES, STAGES, Result, Run, added_later
from benchmarks.harness import markdown_table

SETS = ("banking77", "clinc150", "hwu64")
BOT = "sofmattress"
LANGUAGES = ("de", "tr", "ar", "zh")


class Source(Protocol):
    data: Path

    def results(self, run: Run) -> list[Result]: ...

    def seconds(self, run: Run) -> float: ...


def _row(source: Source, title: str, run_on: Callable[[str], Run], stage: str | None = None) -> list[object]:
    cells = [accuracy(source.results(run_on(name)), stage) for name in SETS]
    return [title, *cells, mean(cells)]


def _with_bot(source: Source, title: str, run_on: Callable[[str], Run]) -> list[object]:
    results = source.results(run_on(BOT))
    return [*_row(source, title, run_on), f"{accuracy(results):.1f} ({accuracy(results[1::2]):.1f})"]


def _systems(source: Source, *systems: str) -> str:
    rows = [_with_bot(source, system, partial(Run, system=system)) for system in systems]
    return markdown_table(["", *SETS, "mean", f"{BOT} (odd rows)"], rows)


def stages(source: Source) -> str:
    rows = [_row(source, f"{stage} alone", Run, stage) for stage in STAGES]
    rows.append(_row(source, "the answer", Run))
    rows += [
        _row(source, f"the answer, with `{one}`", partial(Run, variant=one)) for one in ("bm25", "hybrid")
    ]
    rows.append(_row(source, "the answer, with names like `intent_017`", partial(Run, variant="numbered")))
    rows.append(
        _row(source, "the answer, with each query's longest word mistyped", partial(Run, variant="mistyped"))
    )
    return markdown_table(["", *SETS, "mean"], rows)


def shots(source: Source) -> str:
    rows = [_row(source, str(count), partial(Run, shots=count)) for count in (1, 5, 10)]
    return markdown_table(["examples a class", *SETS, "mean"], rows)


def out_of_scope(source: Source) -> str:
    runs = {name: Run(name) for name in ("clinc150", "banking50", BOT)}
    runs["clinc150, with 100 out-of-scope examples stored"] = Run("clinc150", variant="out-of-scope")
    runs |= {f"{name}, `accurate`": Run(name, "accurate") for name in ("clinc150", BOT)}
    return _confidence(source, runs)


def shapes(source: Source) -> str:
    runs = {
        f"{ways or 150} × {count}": Run("clinc150", shots=count, ways=ways)
        for ways in (1, 10, None)
        for count in (1, 5, 100)
    }
    runs[f"{CROWDED_CLASSES:,} × 5"] = Run("clinc150", variant="crowded")
    return _confidence(source, runs, "classes × examples")


def _confidence(source: Source, runs: dict[str, Run], corner: str = "") -> str:
    measures = (figures.auroc, figures.answered, figures.out_of_scope_recall, figures.calibration_error)
    rows = [[title, *(measure(source.results(run)) for measure in measures)] for title, run in runs.items()]
    return markdown_table([corner, "AUROC", "in scope, answered right", "out of scope, refused", "ECE"], rows)


def languages(source: Source) -> str:
    rows = []
    for title, examples in {"in the query's language": None, "in English": "xsid_en"}.items():
        runs = [Run(f"xsid_{one}", "multilingual", examples_from=examples) for one in (*LANGUAGES, "en")]
        *foreign, english = (accuracy(source.results(run)) for run in runs)
        rows.append([title, *foreign, mean(foreign), english])
    return markdown_table(["examples", *LANGUAGES, "mean", "en"], rows)


def retraining(source: Source) -> str:
    retrained = partial(Run, variant="retrained")
    rows = [_with_bot(source, "before", Run), _with_bot(source, "retrained", retrained)]
    rows.append([*_row(source, "its prior alone", retrained, "prior"), None])
    *seconds, bot_seconds = (round(source.seconds(retrained(name))) for name in (*SETS, BOT))
    rows.append(["seconds", *seconds, None, bot_seconds])

    base = Run("hwu64")
    later = added_later(base.classes(source.data))
    places = [place for place, row in enumerate(base.queries(source.data)) if row.label in later]
    before, after = (
        accuracy([source.results(run)[place] for place in places])
        for run in (base, Run("hwu64", variant="half-retrained"))
    )
    note = f"Half of hwu64, added after a retrain on the rest: {after:.1f}, against {before:.1f} without."
    return f"{markdown_table(['', *SETS, 'mean', f'{BOT} (odd rows)'], rows)}\n\n{note}"


TABLES: dict[str, Callable[[Source], str]] = {
    "stages": stages,
    "shots": shots,
    "models": lambda source: _systems(source, "fast", "tiny", "accurate"),
    "out-of-scope": out_of_scope,
    "shapes": shapes,
    "languages": languages,
    "retraining": retraining,
    "semantic-router": lambda source: _systems(source, "semantic-router"),
    "setfit": lambda source: _systems(source, "setfit"),
}
