"""Queries of one line: accuracy, "none of these", confidence, tools and overlapping labels."""

from collections.abc import Sequence
from random import Random
from statistics import mean

from benchmarks.accuracy import figures
from benchmarks.accuracy.runs import Result
from benchmarks.harness import Row, by_class
from benchmarks.messages.data import Data, Table, results
from benchmarks.project import Project
from intently_models.scoring.platt import PlattScaling

LABELLED = 100


def clean(data: Data) -> Table:
    yield ["clean queries", "accuracy", "without MGIMN", "answered", "AUROC", "without MGIMN", "refused"]
    names = ("banking77", "clinc150", "hwu64", "banking50", "sofmattress")
    sets = {name: (data.project(name), data.queries(name)) for name in names}
    sets["sofmattress, odd rows"] = data.project("sofmattress"), data.queries("sofmattress")[1::2]
    sets["banking77, names alone"] = (
        Project(data.model, dict.fromkeys(data.examples("banking77"), ())),
        sets["banking77"][1],
    )
    for name, (project, rows) in sets.items():
        on, off = (results(project, rows, use) for use in (True, False))
        row = [name, figures.accuracy(on), figures.accuracy(off), figures.answered(on)]
        if all(result.in_scope for result in on):
            yield [*row, None, None, None]
        else:
            yield [*row, figures.auroc(on), figures.auroc(off), figures.out_of_scope_recall(on)]


def confidence(data: Data) -> Table:
    """The labelled queries are drawn from the set's own, and the error is of the others."""
    yield [
        "ECE",
        "as it comes",
        "with the true `out_of_scope_share`",
        f"fitted to {LABELLED} labelled queries",
    ]
    for name in ("clinc150", "banking50", "sofmattress", "banking77", "stackoverflow"):
        rows, project = data.queries(name), data.project(name)
        plain = results(project, rows)
        project.set_share(mean(row.label is None for row in rows))
        told = results(project, rows)
        project.set_share(None)
        draws = [Random(seed).sample(plain, len(plain)) for seed in range(20)]
        fitted = mean(_fitted_error(draw[:LABELLED], draw[LABELLED:]) for draw in draws)
        yield [name, figures.calibration_error(plain), figures.calibration_error(told), fitted]


def _fitted_error(labelled: Sequence[Result], others: Sequence[Result]) -> float:
    fitted = PlattScaling.fit([one.confidence for one in labelled], [one.right for one in labelled])
    return figures.calibration_error(
        [result._replace(confidence=fitted.apply(result.confidence)) for result in others]
    )


def tools(data: Data) -> Table:
    yield ["metatool", "accuracy", "answered", "refused"]
    descriptions = {row["label"]: row["text"] for row in data.json_rows("metatool", "descriptions")}
    described = Project(data.model, dict.fromkeys(descriptions, ()), descriptions)
    for name, project in {
        "from descriptions": described,
        "from three examples": data.project("metatool"),
    }.items():
        own = results(project, data.queries("metatool"))
        yield [name, figures.accuracy(own), figures.answered(own), figures.out_of_scope_recall(own)]


def overlapping(data: Data) -> Table:
    yield ["`multi_label`", "micro F1"]
    train, rows = (data.json_rows("nlupp_banking", split) for split in ("train", data.split))
    classes = by_class(Row(row["text"], label) for row in train for label in row["labels"])
    answers = Project(data.model, classes, multi_label=True).ask([row["text"] for row in rows], multi=True)
    given = {(place, one.label) for place, answer in enumerate(answers) for one in answer.intents or ()}
    truth = {(place, label) for place, row in enumerate(rows) for label in row["labels"]}
    yield ["nlupp_banking", 200 * len(given & truth) / (len(given) + len(truth))]
