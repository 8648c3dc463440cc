"""What unlabelled queries are worth, through a real server: finding intents, labelling, retraining."""

import argparse
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import mannwhitneyu

from benchmarks.harness import Client, Row, Server, by_class, hardware, markdown_table, read_rows, serving
from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.service import Service
from intently.serving.queries import Served
from intently.settings import Settings
from intently.store.plan import Draft
from intently_models.engine import Options

PILE, OUT_OF_SCOPE, DISCOVERED, LABELLED = 3000, 600, 2000, 200
SETS = ("banking77", "hwu64", "clinc150")

Table = Iterator[Sequence[object]]


class Setup:
    def __init__(self, data: Path, server: Server, split: str, sets: Sequence[str] | None) -> None:
        self.data, self.server, self.split, self.sets = data, server, split, sets
        self.out_of_scope = [row.text for row in read_rows(data, "clinc150", "oos_test")]
        if split == "valid":  # the test's rows are kept for the report
            self.out_of_scope = [
                row.text for one in ("oos_train", "oos_valid") for row in read_rows(data, "clinc150", one)
            ]
        self.in_pile = len(self.out_of_scope) * OUT_OF_SCOPE // 1000

    def unlabelled(self, name: str, count: int) -> list[Row]:
        stored = set(read_rows(self.data, name, "train_5"))
        rows = {
            row.text.strip(): row.label for row in read_rows(self.data, name, "train") if row not in stored
        }
        return [Row(*pair) for pair in Random(0).sample(list(rows.items()), count)]

    def project(self, name: str, title: str, pile: Sequence[str], taught: bool = True) -> Client:
        client = self.server.client(f"{title}-{name}")
        client.call("PATCH", f"/projects/{client.project}", {"log_redact": False})  # labels are found by text
        if taught:
            client.teach(by_class(read_rows(self.data, name, "train_5")))
        if pile:
            client.call("POST", "/queries", {"texts": pile})
        return client

    def mixed_pile(self, name: str) -> list[Row]:
        return self.unlabelled(name, PILE) + [Row(text, None) for text in self.out_of_scope[: self.in_pile]]

    def score(self, client: Client, name: str) -> tuple[float, float]:
        """Accuracy, and the AUROC against the out-of-scope rows that are not in the pile."""
        rows = read_rows(self.data, name, self.split)
        answers = client.classify_all([row.text for row in rows] + self.out_of_scope[self.in_pile :])
        right = [one["ranking"][0]["label"] == row.label for row, one in zip(rows, answers, strict=False)]
        inside, outside = np.split([one["confidence"] for one in answers], [len(rows)])
        return 100 * mean(right), float(
            100 * mannwhitneyu(inside, outside).statistic / len(inside) / len(outside)
        )


def retraining(setup: Setup) -> Table:
    yield ["a retrain on the pile", "accuracy before", "after", "gain", "AUROC before", "after", "seconds"]
    for name in setup.sets or (*SETS, "stackoverflow"):
        with setup.project(name, "retrain", [row.text for row in setup.mixed_pile(name)]) as client:
            before, started = setup.score(client, name), time.perf_counter()
            job = client.call("POST", "/admin/retrain")
            while job["status"] in ("queued", "running"):
                time.sleep(1)
                job = client.call("GET", f"/admin/jobs/{job['id']}")
            seconds, after = round(time.perf_counter() - started), setup.score(client, name)
        print(f"{name}: {job['error'] or job['metrics']['reason']}")
        yield [name, before[0], after[0], after[0] - before[0], before[1], after[1], seconds]


def discovery(setup: Setup) -> Table:
    yield ["finding intents", "classes", "groups found", "accuracy", "seconds"]
    for name in setup.sets or SETS:
        labels = dict(setup.unlabelled(name, DISCOVERED))
        with setup.project(name, "discover", list(labels), taught=False) as client:
            started = time.perf_counter()
            groups = client.call("POST", "/discover")["groups"]
            seconds = time.perf_counter() - started
        classes = list(dict.fromkeys(labels.values()))
        members = [[labels[one["text"]] for one in group["queries"]] for group in groups]
        counts = np.array([[own.count(label) for label in classes] for own in members])
        paired = counts[linear_sum_assignment(-counts)].sum()
        yield [name, len(classes), len(groups), 100 * paired / len(labels), seconds]


def labelling(setup: Setup) -> Table:
    yield [f"accuracy after {LABELLED} labels", "at random", "from `/review/next`", "gain"]
    for name in setup.sets or SETS:
        labels = dict(setup.mixed_pile(name))
        scores = []
        for way in ("random", "next"):
            with setup.project(name, way, list(labels) if way == "next" else []) as client:
                chosen = Random(1).sample(list(labels), LABELLED)
                if way == "next":
                    chosen = [
                        one["text"] for one in client.call("GET", "/review/next", limit=LABELLED)["items"]
                    ]
                client.call("POST", "/import", [{"text": text, "label": labels[text]} for text in chosen])
                scores.append(setup.score(client, name)[0])
        yield [name, *scores, scores[1] - scores[0]]


def cost(setup: Setup) -> Table:
    """Past the first 10,000, a query is an earlier one with a number after it, and borrows its vector."""
    yield ["finding intents among", "seconds", "the server's peak, MB"]
    texts = list(dict.fromkeys(row.text for row in read_rows(setup.data, "clinc150", "train")))[:10_000]
    with TemporaryDirectory() as scratch, serving(database_url=f"sqlite:///{scratch}/pile.db") as server:
        with server.client() as client:
            client.call("POST", "/queries", {"texts": texts})
        for copies in (0, 9):
            _copy_queries(Path(scratch, "pile.db"), copies)
            with server.client() as client:
                started = time.perf_counter()
                found = client.call("POST", "/discover")
                seconds = time.perf_counter() - started
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
            yield [found["queries"], seconds, peak and int(peak[1]) // 1000]


def _copy_queries(path: Path, copies: int) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        names = [row[1] for row in connection.execute("PRAGMA table_info(logged_queries)") if row[1] != "id"]
        changed = {"text": "text || ' ' || :copy", "digest": "randomblob(16)"}
        values = ", ".join(changed.get(name, name) for name in names)
        for copy in range(copies):
            connection.execute(
                f"INSERT INTO logged_queries ({', '.join(names)}) "
                f"SELECT {values} FROM logged_queries ORDER BY id LIMIT 10000",
                {"copy": copy},
            )


def counting(setup: Setup) -> Table:
    yield ["microseconds", "a query, in process", "counting it for `/stats`"]
    rows = read_rows(setup.data, "banking77", "train_5")
    with (
        TemporaryDirectory() as scratch,
        Service(Settings(database_url=f"sqlite:///{scratch}/db")) as service,
    ):
        drafts = [NewClass(name=name, examples=texts) for name, texts in by_class(rows).items()]
        service.writer.store(Target(), Draft(drafts, [], "create"), lambda *_: None)
        view, times = service.indexes.current("default"), []
        for row in read_rows(setup.data, "banking77", "valid")[:300]:
            started = time.perf_counter()
            served = Served(view, service.queries.run(view.index, [row.text], Options()), {})
            answered = time.perf_counter()
            service.stats.observe(served)
            times.append([answered - started, time.perf_counter() - answered])
    yield ["median", *(1e6 * np.median(times, axis=0)).tolist()]


PARTS: dict[str, Callable[[Setup], Table]] = {
    part.__name__: part for part in (discovery, labelling, retraining, cost, counting)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, which holds benchmarks/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="choose settings on valid")
    args = parser.parse_args()
    print(hardware("onnxruntime", "torch"))
    with serving(trainer="retraining" in args.parts) as server:
        for name in args.parts:
            header, *rows = PARTS[name](Setup(args.data, server, args.split, args.sets))
            print(f"\n{markdown_table(list(map(str, header)), rows)}", flush=True)


if __name__ == "__main__":
    main()
