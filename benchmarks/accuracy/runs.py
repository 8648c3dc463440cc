"""Each run teaches a system one data set's examples, and records its answers to the test queries."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks.harness import Client, Row, by_class, read_rows
from benchmarks.peers import PEERS
from intently_models.training.grammar import Grammar
from intently_models.training.noise import mistype

Classes = dict[str, list[str]]
STAGES = ("retrieval", "prior", "matcher")
SAMPLED_CLASSES = 50
CROWDED_CLASSES = 1000


class Result(NamedTuple):
    """Of one query. A peer has no threshold and no stages."""

    in_scope: bool
    right: bool  # the first of the ranking
    confidence: float
    answered: bool
    stages: dict[str, bool]  # whether each would have been right alone


@dataclass(frozen=True)
class Run:
    dataset: str
    system: str = "fast"  # a built-in model, or a peer
    shots: int = 5
    variant: str = ""  # a key of VARIANTS, a retriever, "numbered" or "mistyped"
    examples_from: str | None = None  # another data set with the same classes
    ways: int | None = None  # the classes of each of several small projects, in place of one with them all

    @property
    def name(self) -> str:
        parts = (self.system, self.dataset, self.shots, self.variant, self.examples_from, self.ways)
        return "-".join(str(part) for part in parts if part)

    def classes(self, data: Path) -> Classes:
        name = self.examples_from or self.dataset
        if name == "sofmattress":  # a real bot, with all the examples that it had
            return by_class(read_rows(data, name, "train"))
        split = "train_5" if self.shots <= 5 else "train_10" if self.shots <= 10 else "train"
        split = "valid" if name.startswith("xsid") else split
        return {label: texts[: self.shots] for label, texts in by_class(read_rows(data, name, split)).items()}

    def queries(self, data: Path) -> list[Row]:
        has_extra = (data / "benchmarks" / self.dataset / "oos_test.jsonl").exists()
        return [
            row
            for split in ("test", "oos_test")[: 1 + has_extra]
            for row in read_rows(data, self.dataset, split)
        ]


def ask_peer(run: Run, data: Path) -> tuple[list[Result], float]:
    """Also returns the processor seconds that fitting took."""
    peer, rows = PEERS[run.system](), run.queries(data)
    start = time.process_time()
    peer.fit(run.classes(data))
    seconds = time.process_time() - start
    pairs = zip(rows, peer.predict([row.text for row in rows]), strict=True)
    return [
        Result(row.label is not None, label == row.label, score, True, {}) for row, (label, score) in pairs
    ], seconds


def ask_intently(run: Run, data: Path, client: Client) -> tuple[list[Result], float]:
    """Also returns the seconds that teaching took, with any retrain."""
    classes, rows = run.classes(data), run.queries(data)
    if run.ways:
        return _ask_small_projects(run.ways, classes, rows, client), 0.0
    if run.variant == "numbered":
        names = {label: f"intent_{number:03}" for number, label in enumerate(classes)}
        classes = {names[label]: texts for label, texts in classes.items()}
        rows = [Row(text, names.get(label or "")) for text, label in rows]
    if run.variant == "mistyped":
        random = Random(0)
        rows = [Row(_mistype_longest(text, random), label) for text, label in rows]
    start = time.perf_counter()
    VARIANTS.get(run.variant, _teach)(client, classes, run, data)
    seconds = time.perf_counter() - start
    options: dict[str, object] = {"retriever": run.variant} if run.variant in ("bm25", "hybrid") else {}
    if run in (Run(run.dataset), Run(run.dataset, variant="retrained")):
        options = {"explain": True, "top_k": 10}
    answers = client.classify_all([row.text for row in rows], **options)
    client.call("DELETE", f"/projects/{client.project}")
    return [_result(row, answer) for row, answer in zip(rows, answers, strict=True)], seconds


def _mistype_longest(text: str, random: Random) -> str:
    longest = max(text.split(), key=len)
    return text.replace(longest, mistype(longest, random), 1)


def _ask_small_projects(ways: int, classes: Classes, rows: list[Row], client: Client) -> list[Result]:
    """Each gets its own classes' queries, and a quarter as many that are out of scope."""
    random = Random(0)
    results: list[Result] = []
    labels = random.sample(sorted(classes), SAMPLED_CLASSES)
    strangers = [row for row in rows if row.label is None]
    for members in (labels[start : start + ways] for start in range(0, len(labels), ways)):
        client.teach({label: classes[label] for label in members})
        own = [row for row in rows if row.label in members]
        own += random.sample(strangers, len(own) // 4)
        results += map(_result, own, client.classify_all([row.text for row in own]))
        client.call("DELETE", f"/projects/{client.project}")
    return results


def added_later(classes: Classes) -> list[str]:
    return sorted(classes)[1::2]


def _result(row: Row, answer: Any) -> Result:
    ranking = answer["ranking"]
    stages = {
        stage: max(ranking, key=lambda entry: entry["stages"][stage])["label"] == row.label
        for stage in STAGES
        if ranking[0].get("stages")
    }
    right = ranking[0]["label"] == row.label
    return Result(row.label is not None, right, answer["confidence"], answer["label"] is not None, stages)


def _teach(client: Client, classes: Classes, run: Run, data: Path) -> None:
    client.teach(classes)


def _teach_out_of_scope(client: Client, classes: Classes, run: Run, data: Path) -> None:
    client.teach(classes)
    texts = [row.text for row in read_rows(data, run.dataset, "oos_train")]
    client.call("POST", "/examples", {"label": None, "texts": texts})


def _teach_among_others(client: Client, classes: Classes, run: Run, data: Path) -> None:
    """No labelled set is so large, so made-up classes fill the project. No query belongs to one."""
    grammar, random, crowd = Grammar(), Random(0), dict(classes)
    while len(crowd) < CROWDED_CLASSES:
        (intent,) = grammar.requests(1, run.shots, random)
        crowd.setdefault(intent.name, list(intent.examples))
    client.teach(crowd)


def _retrain(client: Client, classes: Classes, run: Run, data: Path) -> None:
    client.teach(classes)
    _run_job(client, run, seed=0)


def _run_job(client: Client, run: Run, seed: int) -> bool:
    job = client.call("POST", "/admin/retrain", {"seed": seed})
    while job["status"] in ("queued", "running"):
        time.sleep(1)
        job = client.call("GET", f"/admin/jobs/{job['id']}")
    if job["status"] != "succeeded":
        raise RuntimeError(f"The retrain ended as {job['status']}: {job['error']}")
    print(f"{run.name}: {job['metrics']['reason']}")
    return bool(job["activated"])


def _retrain_on_half(client: Client, classes: Classes, run: Run, data: Path) -> None:
    later = added_later(classes)
    client.teach({label: texts for label, texts in classes.items() if label not in later})
    # A declined retrain would leave nothing to compare.
    if not any(_run_job(client, run, seed) for seed in range(5)):
        raise RuntimeError("The gate declined every retrain.")
    client.teach({label: classes[label] for label in later})


VARIANTS: dict[str, Callable[[Client, Classes, Run, Path], None]] = {
    "out-of-scope": _teach_out_of_scope,
    "crowded": _teach_among_others,
    "retrained": _retrain,
    "half-retrained": _retrain_on_half,
}
