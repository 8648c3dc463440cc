"""Whether a promised precision holds and what it answers; options, groups, and what patterns cost."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import mean, median, median_low

from benchmarks.harness import Row, hardware, markdown_table, pinned, serving
from benchmarks.messages.data import Data, Table, percent
from benchmarks.project import Project, load_model
from benchmarks.speed.setup import take_turns
from intently.errors import Invalid
from intently.quality.calibration import Observation, fit
from intently.schemas.evaluation import Calibrated
from intently_models.engine import Contents
from intently_models.scoring.platt import PlattScaling

SETS = ("hwu64", "banking77", "clinc150")
PRECISION, DRAWS, SAMPLE = 0.95, 100, 400
PATTERNS, TIMED_QUERIES = 1000, 600


def guarantee(data: Data) -> Table:
    """Each draw calibrates as the server does, and is measured on the other queries."""
    yield [
        *("a promised 95%", "draws that hold", "draws refused", "queries answered", "their precision"),
        *("unanswered, with the class in options", "options"),
    ]
    for name in SETS:
        project = data.project(name)
        rows, observations = observe(project, data.queries(name))
        held, answered, precisions, results = 0, [], [], []
        for seed in range(DRAWS):
            shuffled = Random(seed).sample(observations, len(observations))
            try:
                result = fit(shuffled[:SAMPLE], PRECISION)
            except Invalid:  # it promises nothing, and answers nothing
                held += 1
                answered.append(0.0)
                continue
            are_right = [row.is_right for row in shuffled[SAMPLE:] if is_answered(row, result)]
            held += mean(are_right) >= PRECISION
            answered.append(100 * len(are_right) / (len(shuffled) - SAMPLE))
            precisions.append(percent(are_right))
            results.append(result)
        figures = (
            [mean(precisions), *options(project, rows, observations, results)] if results else [None] * 3
        )
        yield [name, held, DRAWS - len(results), mean(answered), *figures]


def observe(project: Project, rows: Sequence[Row]) -> tuple[list[Row], list[Observation]]:
    answers = project.ask([row.text for row in rows], top_k=1, threshold=0)
    kept = [pair for pair in zip(rows, answers, strict=True) if pair[1].matched_by != "example"]
    return [row for row, _ in kept], [
        Observation.of(project.index, answer, [row.label]) for row, answer in kept
    ]


def is_answered(row: Observation, result: Calibrated) -> bool:
    score = row.score(PlattScaling(result.confidence_slope, result.confidence_intercept))
    return score is not None and score >= result.threshold


def options(
    project: Project, rows: Sequence[Row], observations: Sequence[Observation], results: Sequence[Calibrated]
) -> list[float]:
    """Of the in-scope queries that get no label under the draw of median coverage, with its settings."""
    coverage = median_low(result.guarantee.coverage for result in results)
    result = next(result for result in results if result.guarantee.coverage == coverage)
    unsure = [
        row
        for row, seen in zip(rows, observations, strict=True)
        if row.label and not is_answered(seen, result)
    ]
    before = project.index.project
    scaling = result.model_dump(include={"confidence_slope", "confidence_intercept"})
    project.index.apply(replace(before, threshold=result.threshold, **scaling), Contents())
    answers = project.ask([row.text for row in unsure])
    project.index.apply(before, Contents())
    return [
        percent(row.label in answer.options for row, answer in zip(unsure, answers, strict=True)),
        float(mean(len(answer.options) for answer in answers if answer.options)),
    ]


def groups(data: Data) -> Table:
    yield ["at the default threshold", "the right label", "the right group", "gain"]
    project, rows = data.project("hwu64"), data.queries("hwu64")
    classes = [
        replace(entry.stored, group=group_of(entry.stored.name)) for entry in project.index.classes.values()
    ]
    project.index.apply(project.index.project, Contents(classes))
    pairs = list(zip(rows, project.ask([row.text for row in rows]), strict=True))
    labels = percent(answer.label == row.label for row, answer in pairs)
    teams = percent(answer.group == group_of(row.label or "") for row, answer in pairs)
    yield ["hwu64, grouped by its names' first words", labels, teams, teams - labels]


def group_of(name: str) -> str:
    return name.partition("_")[0]


def patterns(data: Data) -> Table:
    """Over HTTP, on one core. No query matches a pattern, so each is searched to its end."""
    yield ["median ms", "no patterns", f"{PATTERNS:,} patterns", "slower, in %"]
    examples, cpus = data.examples("banking77"), sorted(os.sched_getaffinity(0))[:1]
    words = sorted(
        {word for texts in examples.values() for text in texts for word in text.split() if word.isalpha()}
    )
    shapes = (
        r"\b{word}-\d{{6}}\b",
        r"{word}\s+(?:no\.?|number)\s*#?{n}[a-z]{{2}}",
        r"\b{word}\b.*\bsection {n}\b",
    )
    made = [
        shapes[n % len(shapes)].format(word=word, n=n)
        for n, word in enumerate(islice(cycle(words), PATTERNS))
    ]
    texts = [row.text for row in data.queries("banking77", TIMED_QUERIES)]
    with (
        pinned(cpus),
        serving(data.model.id, cpus) as server,
        server.client("plain") as plain,
        server.client("patterns") as ruled,
    ):
        plain.teach(examples)
        classes = [
            {"name": name, "examples": own, "patterns": made[place :: len(examples)]}
            for place, (name, own) in enumerate(examples.items())
        ]
        ruled.call("POST", "/classes", classes)
        warm_up = [own[0] + " please" for own in examples.values()]
        times = take_turns({"plain": plain.classify, "patterns": ruled.classify}, texts, warm_up)
    without, with_patterns = map(median, times.values())
    yield ["banking77", without, with_patterns, 100 * (with_patterns / without - 1)]


PARTS = {part.__name__: part for part in (guarantee, groups, patterns)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="choose settings on valid")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    print(hardware("onnxruntime", "google-re2"))
    data = Data(args.data, Path(), load_model(args.model), args.split, None)
    for name in args.parts:
        header, *rows = PARTS[name](data)
        print(f"\n{markdown_table(list(map(str, header)), rows)}", flush=True)


if __name__ == "__main__":
    main()
