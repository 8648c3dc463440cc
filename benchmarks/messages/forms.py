"""Hard cases of many kinds, and conversations."""

import json
from email import message_from_bytes
from statistics import mean

from benchmarks.harness import Row, by_class
from benchmarks.messages.data import Data, Table, percent
from benchmarks.project import Project

SURE = 0.9


def cases(data: Data) -> Table:
    """Small bots, each with texts of one kind. A text with a `content_type` is a raw mail."""
    yield ["hard cases", "texts", "right", f"wrong at {SURE} or more"]
    rows = []
    for bot in json.loads(data.cases.read_bytes()):
        items = [
            message_from_bytes(case["text"].encode()) if "content_type" in case else case["text"]
            for case in bot["texts"]
        ]
        pairs = list(zip(Project(data.model, bot["classes"]).ask(items), bot["texts"], strict=True))
        wrong = [answer for answer, case in pairs if answer.label != case["expect"]]
        rows.append([len(pairs), len(pairs) - len(wrong), sum(answer.confidence >= SURE for answer in wrong)])
        yield [bot["kind"], *rows[-1]]
    total, *counts = map(sum, zip(*rows, strict=True))
    yield ["all, in percent", total, *(100 * count / total for count in counts)]


def conversations(data: Data) -> Table:
    kinds = ("closing", "follow_up", "switch")
    yield ["conversations: the right `label`", *kinds, "mean"]
    examples, rows = (data.json_rows("sgd", split, "conversations") for split in ("train_5", data.split))
    project = Project(data.model, by_class(Row(row["text"], row["label"]) for row in examples))
    for name, start in {"all the messages": 0, "the last message alone": -1}.items():
        pairs = list(zip(project.ask([row["messages"][start:] for row in rows]), rows, strict=True))
        shares = [
            percent(one.label == row["label"] for one, row in pairs if row["kind"] == kind) for kind in kinds
        ]
        yield [name, *shares, mean(shares)]
