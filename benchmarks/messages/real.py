"""Messages that people really wrote."""

from collections.abc import Sequence
from statistics import mean, stdev

from benchmarks.accuracy import figures
from benchmarks.harness import by_class, read_rows
from benchmarks.messages.data import Data, Table, percent, results
from benchmarks.project import Project

REAL = ("cfpb_product", "airline_tweets", "stackoverflow")


def real(data: Data) -> Table:
    from benchmarks.messages.baseline import PlainBaseline  # it alone needs PyTorch

    yield [
        "accuracy",
        "Intently",
        "the plain baseline",
        "gain",
        "its standard error",
        "without MGIMN",
        "ECE",
        "negated",
    ]
    baseline, gains = PlainBaseline(), []
    for name in (*REAL, "xsid_de"):
        project, classes = data.project(name), data.examples(name)
        rows = [row for row in data.queries(name) if row.text not in classes.get(row.label or "", ())]
        ours, texts = results(project, rows), [row.text for row in rows]
        theirs = [
            label == row.label for row, label in zip(rows, baseline.predict(classes, texts), strict=True)
        ]
        changes = [100.0 * (result.right - was_right) for result, was_right in zip(ours, theirs, strict=True)]
        gains.append(mean(changes))
        yield [
            *(name, figures.accuracy(ours), percent(theirs), gains[-1], stdev(changes) / len(rows) ** 0.5),
            figures.accuracy(results(project, rows, uses_matcher=False)),
            figures.calibration_error(ours),
            percent(bool(answer.negated) for answer in project.ask(texts)),
        ]
    yield ["the mean of the first three", None, None, mean(gains[: len(REAL)]), *[None] * 4]


def reports(data: Data) -> Table:
    yield ["issue reports", "macro F1 of `label`", "of the first in `ranking`"]
    for name in ("issues_react", "issues_opencv"):
        train = read_rows(data.folder, name, "train")
        folds = [(train, read_rows(data.folder, name, "test"))]
        if data.split == "valid":
            folds = [
                ([row for place, row in enumerate(train) if place % 3 != fold], train[fold::3])
                for fold in range(3)
            ]
        truth = [row.label for _, rows in folds for row in rows]
        answers = [
            answer
            for own, rows in folds
            for answer in Project(data.model, by_class(own)).ask([row.text for row in rows])
        ]
        yield [
            name,
            _macro_f1(truth, [answer.label for answer in answers]),
            _macro_f1(truth, [answer.ranking[0].label for answer in answers]),
        ]


def _macro_f1(truth: list[str | None], given: Sequence[str | None]) -> float:
    pairs = list(zip(truth, given, strict=True))
    return mean(200 * pairs.count((one, one)) / (truth.count(one) + given.count(one)) for one in set(truth))
