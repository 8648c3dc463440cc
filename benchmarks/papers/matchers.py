"""Train and serve every matcher as a user would: `python -m benchmarks.papers.matchers DATA`."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from random import Random

import typer

from benchmarks.harness import by_class, read_rows, serving
from benchmarks.papers.data import BERT_TINY
from benchmarks.papers.results import DEFAULT_OUT, Data, Fields, Out, Results, Show, table
from intently.settings import Settings
from intently_models.knowledge.facts import read_facts
from intently_models.matchers import MATCHERS
from intently_models.training.knowledge_tables import learn_embeddings
from intently_models.training.loop import Run

INTENTLY = [sys.executable, "-m", "intently"]
STEPS = 400
N_QUERIES = 400
SHORTLIST = 10


def train(data: Path, matcher: str, model: Path) -> float:
    """The command's CPU seconds."""
    flags = [f"--data={data / 'corpus/vira.jsonl'}", f"--matcher={matcher}", f"--encoder={BERT_TINY}"]
    if matcher == "kgml":
        learn_embeddings(read_facts(data / "papers/nell"), Settings().cache_dir, Run())
        flags.append(f"--knowledge={data / 'papers/nell'}")
    before = os.times()
    subprocess.run([*INTENTLY, "train", *flags, f"--steps={STEPS}", f"--out={model}"], check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure(data: Path, matcher: str) -> Fields:
    queries = Random(0).sample(read_rows(data, "hwu64", "test"), N_QUERIES)
    with tempfile.TemporaryDirectory() as scratch:
        seconds = train(data, matcher, Path(scratch, "model"))
        with serving(Path(scratch, "model"), cache_dir=scratch) as server, server.client() as client:
            client.teach(by_class(read_rows(data, "hwu64", "train_5")))
            answers = client.classify_all([text for text, _ in queries], explain=True, top_k=SHORTLIST)
    own = together = chance = 0.0
    for (_, label), answer in zip(queries, answers, strict=True):
        ranking = answer["ranking"]
        # From the end, so that a tie never borrows the ranking's order.
        own += max(reversed(ranking), key=lambda entry: entry["stages"]["matcher"])["label"] == label
        together += ranking[0]["label"] == label
        chance += any(entry["label"] == label for entry in ranking) / len(ranking)
    counts = {"own": own, "together": together, "chance": chance}
    return {"cpu_seconds": seconds} | {name: 100 * count / N_QUERIES for name, count in counts.items()}


def tables(results: Results) -> list[str]:
    header = ["matcher", "training, CPU seconds", "its own score", "chance", "with the prior"]
    rows = [
        [f"`{row['matcher']}`", round(row["cpu_seconds"])]
        + [f"{row[field]:.1f}" for field in ("own", "chance", "together")]
        for matcher in MATCHERS
        for row in results.find(matcher=matcher)
    ]
    return [table("Accuracy on hwu64:", header, rows)]


def main(data: Data, out: Out = DEFAULT_OUT, show: Show = False) -> None:
    results = Results(out / "matchers.jsonl")
    for matcher in [] if show else MATCHERS:
        results.once(partial(measure, data, matcher), matcher=matcher)
    typer.echo("\n".join(tables(results)))


if __name__ == "__main__":
    typer.run(main)
