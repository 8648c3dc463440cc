"""Each part yields a table's header, and then its rows."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any, TypeVar

from benchmarks.accuracy import figures
from benchmarks.accuracy.runs import Result
from benchmarks.harness import Row, by_class, pinned, read_rows, serving
from benchmarks.messages.mails import Mails
from benchmarks.messages.other_languages import PHRASES
from benchmarks.project import Project
from benchmarks.speed.setup import take_turns
from intently_models.engine import Answer, Model
from intently_models.scoring.platt import PlattScaling

T = TypeVar("T")
Table = Iterator[Sequence[object]]
MAILS = PAIRS = 600
LABELLED = 100
BOTH = ("banking77", "clinc150")


@dataclass
class Data:
    folder: Path
    model: Model
    split: str
    most: int | None
    _projects: dict[str, Project] = field(default_factory=dict)

    def project(self, name: str) -> Project:
        if name not in self._projects:
            rows = read_rows(self.folder, name, "train" if name == "sofmattress" else "train_5")
            self._projects[name] = Project(self.model, by_class(rows))
        return self._projects[name]

    def queries(self, name: str, most: int | None = None) -> list[Row]:
        """With those that are out of scope, unless a number is asked for."""
        if name == "sofmattress":  # it has no `valid`, so its even rows serve
            return read_rows(self.folder, name, "test")[:: 1 if self.split == "test" else 2]
        rows = read_rows(self.folder, name, self.split)
        if name in ("clinc150", "banking50") and not most:
            rows += read_rows(self.folder, name, f"oos_{self.split}")
        return self.sample(rows, most)

    def json_rows(self, name: str, split: str) -> list[Any]:
        with (self.folder / "benchmarks" / name / f"{split}.jsonl").open(encoding="utf-8") as lines:
            return list(map(json.loads, lines))

    def sample(self, rows: list[T], most: int | None = None) -> list[T]:
        return Random(0).sample(rows, min(filter(None, [len(rows), most, self.most])))


def percent(flags: Iterable[bool]) -> float:
    return 100.0 * mean(flags)


def answered(rows: Sequence[Row], answers: Sequence[Answer]) -> float:
    return percent(answer.label == row.label for row, answer in zip(rows, answers, strict=True))


def _results(rows: Sequence[Row], answers: Sequence[Answer]) -> list[Result]:
    return [
        Result(row.label is not None, one.ranking[0].label == row.label, one.confidence, bool(one.label), {})
        for row, one in zip(rows, answers, strict=True)
    ]


def clean(data: Data) -> Table:
    yield [
        "clean queries",
        "accuracy",
        "without MGIMN",
        "answered",
        "AUROC",
        "without MGIMN",
        "refused",
        "ECE",
    ]
    for name in (*BOTH, "hwu64", "stackoverflow", "banking50", "sofmattress", "banking77, names alone"):
        dataset = name.partition(",")[0]
        rows, project = data.queries(dataset), data.project(dataset)
        if name != dataset:
            project = Project(data.model, dict.fromkeys(project.index.ids_by_name, ()))
        on, off = (_results(rows, project.ask([row.text for row in rows], use)) for use in (True, False))
        row: list[object] = [name, figures.accuracy(on), figures.accuracy(off), figures.answered(on)]
        if all(one.in_scope for one in on):
            yield [*row, None, None, None, None]
        else:
            refused, error = figures.out_of_scope_recall(on), figures.calibration_error(on)
            yield [*row, figures.auroc(on), figures.auroc(off), refused, error]


def scaling(data: Data) -> Table:
    """The labelled queries are drawn from the set's own, and the error is of the others."""
    yield ["ECE", "as it comes", f"scaled on {LABELLED} labelled queries"]
    for name in ("clinc150", "banking50", "sofmattress", "banking77", "stackoverflow"):
        rows, project = data.queries(name), data.project(name)
        results = _results(rows, project.ask([row.text for row in rows]))
        # A fit takes the place of a narrow field's discount.
        unscaled = [one._replace(confidence=project.index.scaling.undo(one.confidence)) for one in results]
        draws = [Random(seed).sample(unscaled, len(unscaled)) for seed in range(20)]
        scaled = mean(_scaled_error(one[:LABELLED], one[LABELLED:]) for one in draws)
        yield [name, figures.calibration_error(results), scaled]


def _scaled_error(labelled: Sequence[Result], others: Sequence[Result]) -> float:
    fitted = PlattScaling.fit([one.confidence for one in labelled], [one.right for one in labelled])
    return figures.calibration_error(
        [one._replace(confidence=fitted.apply(one.confidence)) for one in others]
    )


def mail(data: Data) -> Table:
    yield [
        "answered",
        "the query alone",
        "in a mail",
        "ratio",
        "without MGIMN",
        "mails with no query, refused",
    ]
    for name in ("banking77", "hwu64"):
        rows = [row for row in data.queries(name, MAILS) if not str(row.label).startswith("general_")]
        mails, project = Mails(data.split), data.project(name)
        texts = [
            mails.around(row.text, other.text) for row, other in zip(rows, rows[1:] + rows[:1], strict=True)
        ]
        alone = answered(rows, project.ask([row.text for row in rows]))
        on, off = (answered(rows, project.ask(texts, use)) for use in (True, False))
        empty = project.ask([mails.around("") for _ in range(100)])
        yield [name, alone, on, 100 * on / alone, 100 * off / alone, percent(not one.label for one in empty)]


def refusals(data: Data) -> Table:
    yield ["refusals", "answered with the declined class", "without MGIMN", "`negated` names it", "any label"]
    for name in BOTH:
        rows = data.sample(data.json_rows(name, f"negated_{data.split}"))
        on, off = (data.project(name).ask([row["text"] for row in rows], use) for use in (True, False))
        pairs = [list(zip(answers, (row["denies"] for row in rows), strict=True)) for answers in (on, off)]
        given = [percent(one.label == denied for one, denied in own) for own in pairs]
        named = percent(one.negated == denied for one, denied in pairs[0])
        yield [name, *given, named, percent(bool(one.label) for one in on)]


def several(data: Data) -> Table:
    yield ["`multi`", "two queries: exactly both classes", "without MGIMN", "single queries left whole"]
    for name in BOTH:
        rows, project = data.queries(name, 2 * PAIRS), data.project(name)
        texts, labels = zip(*Mails(data.split).pairs(rows, min(PAIRS, data.most or PAIRS)), strict=True)
        both = [
            percent(
                {one.label for one in answer.intents or ()} == wanted
                for answer, wanted in zip(answers, labels, strict=True)
            )
            for answers in (project.ask(texts, use, multi=True) for use in (True, False))
        ]
        singles = project.ask([row.text for row in rows], multi=True)
        yield [name, *both, percent(len(one.intents or ()) < 2 for one in singles)]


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
            one
            for own, rows in folds
            for one in Project(data.model, by_class(own)).ask([row.text for row in rows])
        ]
        yield [
            name,
            _macro_f1(truth, [one.label for one in answers]),
            _macro_f1(truth, [one.ranking[0].label for one in answers]),
        ]


def _macro_f1(truth: list[str | None], given: Sequence[str | None]) -> float:
    pairs = list(zip(truth, given, strict=True))
    return mean(200 * pairs.count((one, one)) / (truth.count(one) + given.count(one)) for one in set(truth))


def overlapping(data: Data) -> Table:
    yield ["`multi_label`", "micro F1"]
    train, rows = (data.json_rows("nlupp_banking", split) for split in ("train", data.split))
    classes = by_class(Row(row["text"], label) for row in train for label in row["labels"])
    answers = Project(data.model, classes, multi_label=True).ask([row["text"] for row in rows], multi=True)
    given = {(place, one.label) for place, answer in enumerate(answers) for one in answer.intents or ()}
    truth = {(place, label) for place, row in enumerate(rows) for label in row["labels"]}
    yield ["nlupp_banking", 200 * len(given & truth) / (len(given) + len(truth))]


def latency(data: Data) -> Table:
    yield ["median ms, on one core", "a short query", "a mail of 200 words", "ratio"]
    project, mails, cpus = data.project("banking77"), Mails(data.split), sorted(os.sched_getaffinity(0))[:1]
    queries = [row.text for row in data.queries("banking77", 200)]
    in_mail = {text: mails.around(text, words=200) for text in queries}

    def ask_in_mail(ask: Callable[[str], object], text: str) -> object:
        return ask(in_mail[text])

    with pinned(cpus), serving(data.model.id, cpus) as server, server.client() as client:
        client.teach(by_class(read_rows(data.folder, "banking77", "train_5")))
        ways: dict[str, Callable[[str], object]] = {
            "over HTTP": client.classify,
            "the engine alone": lambda text: project.ask([text]),
        }
        for way, ask in ways.items():
            times = take_turns({"short": ask, "long": partial(ask_in_mail, ask)}, queries)
            short, long = map(median, times.values())
            yield [way, short, long, long / short]


def languages(data: Data) -> Table:
    """For `multilingual`. The sentences around xSID's queries are few, so this is only a rough measure."""
    yield ["xSID", "answered alone", "in a mail", "a refusal is answered with its class", "without MGIMN"]
    for language, (before, after, refusal) in PHRASES.items():
        name = f"xsid_{language}"
        support = {
            label: texts[:5] for label, texts in by_class(read_rows(data.folder, name, "valid")).items()
        }
        rows, project = data.sample(read_rows(data.folder, name, "test"), 200), Project(data.model, support)
        mails = [f"{before}\n\n{row.text}\n\n{after}" for row in rows]
        declined = [refusal.format(row.text.rstrip(" .?!。？؟")) for row in rows]
        asked = [project.ask([row.text for row in rows]), project.ask(mails)]
        yield [
            language,
            *(answered(rows, one) for one in (*asked, project.ask(declined), project.ask(declined, False))),
        ]


PARTS: dict[str, Callable[[Data], Table]] = {
    part.__name__: part
    for part in (clean, scaling, mail, refusals, several, reports, overlapping, latency, languages)
}
